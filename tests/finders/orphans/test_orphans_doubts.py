"""Checkouts that only look deleted, and records that only look like records."""

import json
import os
import plistlib
from pathlib import Path

import pytest

from dua_clean.model.store import CheckoutStore
from dua_clean.scan.orphans import orphan_finder
from dua_clean.tools.shared import absence
from fixtures import stores
from fixtures.build import write
from tests.finders.orphans.test_orphans import READY, asked, each_store, listed, scope, verdict
from tests.support.driver import without_privileges

pytestmark = pytest.mark.usefixtures("inline")

INSTALLS = ".hermes/installs"
VIRTUALENVS = ".local/share/virtualenvs"


@pytest.fixture
def code(home):
    return stores.checkout(home / "code/live").parent


@pytest.fixture
def described(home):
    return CheckoutStore("mine", str(home / "store"), "root")


def found_behind(directory, mode, finder=orphan_finder):
    """A finder's answer, from a process that `directory`'s mode applies to."""
    given = scope()
    directory.chmod(mode)
    try:
        return without_privileges(lambda: finder.find(given))
    finally:
        directory.chmod(0o700)


@each_store
@pytest.mark.parametrize(
    "checkout", ["bare/app", "bare/code/app", "dangling/app", "dangling/a/app", "file/app"]
)
def test_checkout_out_of_sight_is_not_proven_gone(home, tool, build, place, tier, checkout):
    write(home, {"bare/.DS_Store": "", "file": ""})
    (home / "dangling").symlink_to(home / "unplugged")
    state = build(home / place, home / checkout)
    expected = ("hold", "orphan") if tool == "hermes" else ("ready", "review")
    assert listed()[state] == (*expected, "unproven")


@each_store
def test_checkout_that_is_a_dangling_link_is_kept(home, tool, build, place, tier):
    link = write(home / "repo/.worktrees", {"other/": ""}) / "app"
    link.symlink_to(home / "unplugged")
    assert asked(build(home / place, link))[2] == ("unproven" if tool == "xcode" else "alive")


@each_store
def test_checkout_behind_a_permission_error_is_held(home, tool, build, place, tier):
    build(home / place, stores.checkout(home / "repo/.worktrees/app"))
    (found,) = found_behind(home / "repo", 0).finds
    assert verdict(found)[::2] == ("hold", "unreadable")


@each_store
def test_state_that_cannot_be_entered_is_held(home, code, tool, build, place, tier):
    (found,) = found_behind(build(home / place, code / "gone"), 0).finds
    assert verdict(found)[::2] == ("hold", "unreadable")


def test_parent_that_cannot_be_listed_proves_nothing(home, code):
    stores.pipenv(home / VIRTUALENVS, code / "gone")
    assert verdict(found_behind(code, 0o100).finds[0]) == ("ready", "review", "unproven")


def test_unreadable_store_is_a_problem(home):
    findings = found_behind(write(home / INSTALLS, {}), 0)
    assert findings.problems == (f"{home / INSTALLS}: cannot be read: Permission denied",)


def test_moving_hermes_installs_does_not_widen_its_data_root(home, code):
    write(home, {".hermes/": "", "installs/": ""})
    (home / INSTALLS).symlink_to(home / "installs")
    assert asked(stores.hermes(home / "installs", code / "gone"))[0] == "hold"
    assert asked(stores.hermes(home / "installs", home / ".hermes/gone")) == READY


def test_link_loop_on_the_checkouts_path_is_held(home):
    (home / "loop").symlink_to("loop")
    assert asked(stores.pipenv(home / VIRTUALENVS, home / "loop/app"))[0] == "hold"


def test_checkout_directly_under_the_root_may_be_a_containers(home):
    assert asked(stores.pipenv(home / VIRTUALENVS, Path("/no-such-workspace")))[1:] == ("review", "unproven")


def test_declared_volume_that_is_not_mounted_proves_nothing(home, monkeypatch):
    volume = write(home / "my disk", {"NOT_MOUNTED": ""})
    state = stores.pipenv(home / VIRTUALENVS, volume / "app")
    assert asked(state) == READY
    write(home, {"fstab": f"# disks\n/dev/sdz1 {home}/my\\040disk ext4 noauto 0 0\n"})
    monkeypatch.setattr(absence, "FSTAB", str(home / "fstab"))
    assert asked(state) == ("ready", "review", "unproven")


@pytest.mark.parametrize(
    ("checkout", "status"),
    [
        (".hermes/scratch/deep/clone", "ready"),
        ("repo/.worktrees/last", "ready"),
        ("repo/.worktrees/deeper/tree", "hold"),
        ("deleted-repo/.worktrees/tree", "hold"),
        ("repo/sibling", "hold"),
        (".hermes-other/clone", "hold"),
        (".hermes/dangling/clone", "hold"),
        (".hermes/outside/clone", "hold"),
        ("linked/.worktrees/tree", "hold"),
    ],
)
def test_hermes_proves_deletion_only_by_its_own_rule(home, checkout, status):
    write(home, {"repo/.worktrees/": "", "linked/": "", ".hermes/": ""})
    (home / ".hermes/dangling").symlink_to("unplugged")
    (home / ".hermes/outside").symlink_to(home / "repo")
    (home / "linked/.worktrees").symlink_to("unplugged")
    assert asked(stores.hermes(home / INSTALLS, home / checkout))[0] == status


@pytest.mark.parametrize(
    ("build", "place", "expected"),
    [
        (stores.hermes, INSTALLS, ("refused", "orphan", "mismatch")),
        (stores.bazel, ".cache/bazel/_bazel_dev", ("refused", "orphan", "mismatch")),
        (stores.pipenv, VIRTUALENVS, ("ready", "review", "hand-made")),
        (stores.poetry, ".cache/pypoetry/virtualenvs", ("refused", "orphan", "no-record")),
    ],
)
def test_record_that_does_not_hash_to_the_name_is_no_proof(home, build, place, expected):
    state = build(home / place, home / ".hermes/gone")
    write(home, {".hermes/other": ""})
    assert asked(state.rename(state.with_name("gone-AAAAAAAA-py3.12"))) == expected


@pytest.mark.parametrize(
    ("form", "encoding"),
    [("{}\n", "utf-8"), ("{}\r\n", "utf-8-sig"), ("{}\r\n", "utf-16"), (" {}/ \n\n", "utf-8")],
)
def test_record_reads_the_same_however_it_was_saved(home, form, encoding):
    live, gone = stores.checkout(home / ".hermes/café"), home / ".hermes/thé"
    states = {checkout: stores.hermes(home / INSTALLS, checkout) for checkout in (live, gone)}
    for checkout, state in states.items():
        write(state, {"inputs/.project-root": form.format(checkout).encode(encoding)})
    assert listed() == {states[gone]: READY}


@pytest.mark.parametrize("name", ["space ", "new\nline", "return\r", "100%20 [a]*", "a#b?c"])
def test_odd_name_is_not_mistaken_for_another(home, code, described, name):
    state = stores.pipenv(home / VIRTUALENVS, code / name)
    assert listed() == {state: READY}
    stores.checkout(code / name)
    stores.editor(home / ".config/Code/User/workspaceStorage", code / name)
    unhashed = write(home / "store/a", {"root": f"{code / name}\n"})
    assert listed() == {}
    assert asked(unhashed, described)[0] in ("refused", "hold")


def test_undecodable_record_is_proof_only_with_a_hash(home, code, described):
    checkout = code / os.fsdecode(b"caf\xe9")
    assert asked(stores.pipenv(home / VIRTUALENVS, checkout)) == READY
    assert asked(write(home / "store/a", {"root": bytes(checkout)}), described)[1:] == ("review", "garbled")


@pytest.mark.parametrize(
    "text", ["", " \n", "gone", "~/gone", "{}/a/../gone", "{}/go\0ne", "{}/gone\n{}/live"]
)
def test_record_that_is_not_one_absolute_path_is_held(home, code, described, text):
    state = write(home / "store/a", {"root": text.format(code, code)})
    assert listed(described) == {state: ("hold", "orphan", "bad-record")}


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("nowhere", path)])
def test_record_that_is_no_file_is_held(home, described, make):
    state = write(home / "store/a", {})
    make(state / "root")
    assert listed(described) == {state: ("hold", "orphan", "unreadable")}


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"folder": 1}', '{"folder": "/\\ud800"}', "[" * 10**5], ids=len
)
def test_broken_json_is_held(home, text):
    state = write(home / ".config/Code/User/workspaceStorage/a", {"workspace.json": text})
    assert asked(state)[::2] == ("hold", "bad-record")


@pytest.mark.parametrize(
    "uri", ["vscode-remote://ssh-remote%2Bbox{}", "file://server{}", "vscode-vfs://github{}", "untitled:{}"]
)
def test_remote_workspace_is_never_listed(home, code, uri):
    record = json.dumps({"folder": uri.format(code / "gone")})
    state = write(home / ".config/Code/User/workspaceStorage/a", {"workspace.json": record})
    assert listed() == {}
    assert asked(state)[::2] == ("refused", "remote")


def test_workspace_file_is_judged_like_a_folder(home, code):
    file = code / "all.code-workspace"
    record = json.dumps({"workspace": file.as_uri()})
    state = write(home / ".config/Code/User/workspaceStorage/a", {"workspace.json": record})
    assert listed() == {state: ("ready", "review", "history")}
    file.touch()
    assert listed() == {}


def test_xcode_record_may_be_binary_or_broken(home, code):
    record = plistlib.dumps({"WorkspacePath": str(code / "Gone.xcworkspace")}, fmt=plistlib.FMT_BINARY)
    state = write(home / "Library/Developer/Xcode/DerivedData/Gone-abc", {"info.plist": record})
    assert asked(state) == READY
    assert asked(write(state, {"info.plist": "<plist><dict>"}))[0] == "hold"


def test_pipenv_name_may_end_with_an_interpreter(home, code):
    state = stores.pipenv(home / VIRTUALENVS, code / "gone")
    assert asked(state.rename(f"{state}-python3.12")) == READY


def test_environment_with_editable_sources_is_for_review(home, code):
    state = write(stores.pipenv(home / VIRTUALENVS, code / "gone"), {"src/fork/patched.py": "x"})
    assert asked(state) == ("ready", "review", "sources")


def test_deleted_path_dependency_does_not_orphan_a_poetry_environment(home, code):
    state = stores.poetry(home / ".cache/pypoetry/virtualenvs", code / "live")
    write(state, {"lib/python3.12/site-packages/a_library.pth": f"import os\n{code}/gone\n"})
    assert asked(state)[::2] == ("refused", "alive")


def test_every_pixi_environment_must_be_orphaned(home, code):
    state = write(stores.pixi(home / ".cache/rattler/cache/envs", code / "gone"), {"envs/test/lib/": ""})
    assert asked(state) == ("ready", "review", "unclaimed")
    write(state, {"envs/test/conda-meta/pixi": json.dumps({"manifest_path": f"{code}/live/pixi.toml"})})
    assert listed() == {}
