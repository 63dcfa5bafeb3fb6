"""The Git gate, on real repositories."""

import os
import shutil
import unicodedata

import pytest

from fixtures import projects
from fixtures.build import git, repository, write
from tests.support.driver import codes, judged, listing, unprivileged, verdicts

pytestmark = pytest.mark.usefixtures("inline")

NODE = {"package.json": "{}", "node_modules/a/index.js": "1"}


def project(home, ignore="node_modules\n", *init_options, **files):
    repository(home / "p", {"package.json": "{}", ".gitignore": ignore, **files}, *init_options)
    return write(home / "p", NODE) / "node_modules"


def stage(top, *rows):
    blob = git(top, "hash-object", "-w", "--stdin").strip()
    lines = (f"{mode} {blob} {number}\t{path}\0" for mode, number, path in rows)
    git(top, "update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)))


def outcome(path):
    verdict, reasons = judged(path)
    return verdict, next(iter(reasons & {"tracked", "not-ignored", "git-error"}), None)


READY, TRACKED, EXPOSED = ("ready", None), ("refused", "tracked"), ("refused", "not-ignored")
HELD = ("hold", "git-error")


@pytest.mark.parametrize(
    "ignore",
    ["node_modules", "/node_modules/", "node_modules/*", "node_modules/**", "*.js", "\ufeffnode_*\r\n"],
)
def test_ignored_by_name_or_through_its_content(home, ignore):
    assert outcome(project(home, ignore)) == READY


@pytest.mark.parametrize(
    "ignore", ["", "node_modules\t", "node_modules\n!node_modules/", "node_modules/*\n!a"]
)
def test_what_git_would_show_as_untracked_is_refused(home, ignore):
    assert outcome(project(home, ignore)) == EXPOSED


def test_gitkeep_negation_refuses(home):
    modules = write(project(home, "node_modules/*\n!.gitkeep"), {".gitkeep": ""})
    assert outcome(modules) == EXPOSED


@pytest.mark.parametrize("source", ["parent", "global", "configured", "exclude"])
def test_negation_overrides_a_weaker_file(home, source):
    repository(home / "p", {".gitignore": "node_modules" if source == "parent" else ""})
    name = {"global": ".config/git/ignore", "configured": "mine", "exclude": "p/.git/info/exclude"}.get(
        source
    )
    write(home, {name or "unused": "node_modules\n", ".gitconfig": ""})
    if source == "configured":
        write(home, {".gitconfig": "[core]\nexcludesFile = ~/mine\n"})
    modules = write(home / "p/sub", NODE) / "node_modules"
    assert outcome(modules) == READY
    write(home / "p/sub", {".gitignore": "!node_modules/"})
    assert outcome(modules) == EXPOSED


def test_symlinked_gitignore_is_not_followed(home):
    modules = project(home, "", real="node_modules")
    (home / "p/.gitignore").unlink()
    (home / "p/.gitignore").symlink_to("real")
    assert outcome(modules) == EXPOSED


def test_unreadable_gitignore_holds(home):
    repository(home / "p", {".gitignore": "node_modules", "sub/.gitignore": "!node_modules"})
    write(home / "p/sub", NODE)
    (home / "p/sub/.gitignore").chmod(0)
    assert verdicts(home, prefix=unprivileged()) == {home / "p/sub/node_modules": "hold"}


@pytest.mark.parametrize("name", [".gitignore", ".git/config", ".git/index"])
def test_fifo_holds_and_does_not_hang(home, name):
    modules = project(home)
    (home / "p" / name).unlink()
    os.mkfifo(home / "p" / name)
    assert verdicts(home) == {modules: "hold"}


def test_path_that_is_not_utf8(home):
    odd = os.fsdecode(b"caf\xe9")
    repository(home / "p", {".gitignore": "node_modules"})
    modules = write(home / "p" / odd, NODE) / "node_modules"
    assert outcome(modules) == READY
    git(home / "p", "add", "-f", odd)
    assert outcome(modules) == TRACKED


@pytest.mark.parametrize("version", ["2", "4"])
def test_force_added_file_refuses_its_directory(home, version):
    modules = project(home, **{"node_modules.txt": "", "node_modules-old/x": ""})
    git(home / "p", "update-index", "--index-version", version)
    assert outcome(modules) == READY
    git(home / "p", "add", "-f", "node_modules/a/index.js")
    assert outcome(modules) == TRACKED


def test_intent_to_add_refuses(home):
    modules = project(home)
    git(home / "p", "add", "-f", "-N", "node_modules/a/index.js")
    assert outcome(modules) == TRACKED


@pytest.mark.parametrize("number", [1, 2, 3])
def test_conflict_stage_refuses(home, number):
    modules = project(home)
    stage(home / "p", ("100644", number, "node_modules/conflicted"))
    assert outcome(modules) == TRACKED


@pytest.mark.parametrize("gitlink", ["sub", "SUB", "sub/node_modules", "sub/node_modules/a"])
def test_gitlink_above_at_or_below_refuses(home, gitlink):
    project(home)
    modules = write(home / "p/sub", NODE) / "node_modules"
    stage(home / "p", ("160000", 0, gitlink))
    assert outcome(modules) == TRACKED


def test_submodule_is_judged_by_its_own_repository(home):
    projects.node(home / "library")
    repository(home / "p", {})
    git(home / "p", "submodule", "add", "-q", str(home / "library"), "sub")
    assert outcome(write(home / "p/sub", NODE) / "node_modules") == READY


def test_outer_repository_that_tracks_it_refuses(home):
    repository(home / "outer", {f"p/{name}": text for name, text in NODE.items()})
    assert outcome(project(home / "outer")) == TRACKED


@pytest.mark.parametrize("ignore_case", ["true", "false"])
@pytest.mark.parametrize(
    "spelling", ["CAFÉ/Node_Modules/x", unicodedata.normalize("NFD", "café/node_modules/x")]
)
def test_case_and_unicode_form_are_folded(home, spelling, ignore_case):
    project(home)
    git(home / "p", "config", "core.ignorecase", ignore_case)
    modules = write(home / "p/café", NODE) / "node_modules"
    stage(home / "p", ("100644", 0, spelling), ("100644", 0, "NODE_MODULES/x"), ("100644", 0, "Z"))
    assert outcome(modules) == outcome(home / "p/node_modules") == TRACKED


@pytest.mark.parametrize("index", ["missing", "unstaged"])
def test_head_is_checked_when_the_index_has_nothing(home, index):
    modules = project(home)
    git(home / "p", "add", "-f", "node_modules")
    git(home / "p", "commit", "-qm", "Vendor")
    if index == "missing":
        (home / "p/.git/index").unlink()
    else:
        git(home / "p", "rm", "-rq", "--cached", "node_modules")
        git(home / "p", "write-tree")
    assert outcome(modules) == TRACKED


def test_repository_without_a_commit(home):
    write(home / "p", {".gitignore": "node_modules", **NODE})
    git(home / "p", "init", "-q")
    assert outcome(home / "p/node_modules") == READY


@pytest.mark.parametrize("length", [0, 11, 40, 100, -1])
def test_truncated_index_holds(home, length):
    modules, index = project(home), home / "p/.git/index"
    index.write_bytes(index.read_bytes()[:length])
    assert outcome(modules) == HELD


@pytest.mark.parametrize("damage", [{".git": "gitdir: /nowhere"}, {".git": "junk"}, {".git/": ""}])
def test_broken_git_is_not_taken_for_no_repository(home, damage):
    modules = projects.node(write(home / "p", damage), in_git=False)
    assert outcome(modules) == HELD


def test_missing_objects_hold(home):
    modules = project(home)
    (home / "p/.git/index").unlink()
    for objects in (home / "p/.git/objects").glob("??"):
        shutil.rmtree(objects)
    assert outcome(modules) == HELD


@pytest.mark.parametrize(
    ("init_options", "then"),
    [
        (["--object-format=sha256"], None),
        (["--ref-format=reftable"], None),
        ([], ["update-index", "--split-index"]),
        ([], ["sparse-checkout", "set", "--cone", "--sparse-index", "in"]),
        (["--separate-git-dir=../store"], None),
    ],
    ids=["sha256", "reftable", "split", "sparse", "separate"],
)
def test_other_formats_give_the_same_answers(home, init_options, then):
    try:
        modules = project(home, "node_modules", *init_options, **{"in/x": "", "out/x": ""})
    except RuntimeError:
        pytest.skip("this Git cannot make that format")
    if then:
        git(home / "p", *then)
    assert outcome(modules) == READY
    git(home / "p", "add", "-f", "--sparse", "node_modules")
    assert outcome(modules) == TRACKED


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_tracked_outside_the_sparse_cone_refuses(home, index):
    project(home, "", **{"in/x": "", "out/node_modules/vendored.js": ""})
    write(home / "p", {".gitignore": "node_modules"})
    git(home / "p", "sparse-checkout", "set", "--cone", index, "in")
    assert outcome(write(home / "p/out", NODE) / "node_modules") == TRACKED


def test_format_that_needs_git_holds_without_it(home):
    modules = project(home, "node_modules", "--object-format=sha256")
    plain = projects.node(home / "plain")
    assert verdicts(home, env=os.environ | {"PATH": "/nowhere"}) == {modules: "hold", plain: "ready"}


def test_fallback_runs_nothing_of_the_repositorys(home):
    modules = project(home, "node_modules", "--object-format=sha256", **{".gitattributes": "* filter=trap"})
    for setting in ("core.fsmonitor", "filter.trap.clean"):
        git(home / "p", "config", setting, f"touch {home}/ran")
    assert outcome(modules) == READY
    assert not (home / "ran").exists()


def test_moved_worktree(home):
    project(home)
    git(home / "p", "worktree", "add", "-q", str(home / "old"))
    (home / "old").rename(home / "new")
    modules = write(home / "new", NODE) / "node_modules"
    assert outcome(modules) == READY
    git(home / "new", "add", "-f", "node_modules")
    assert outcome(modules) == TRACKED


def test_work_tree_that_is_elsewhere_holds(home):
    modules = project(home)
    git(home / "p", "config", "core.worktree", str(write(home / "elsewhere", {})))
    assert outcome(modules) == HELD


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a repository away")
def test_someone_elses_repository_holds_until_it_is_trusted(home):
    modules = project(home)
    for path in (home / "p", home / "p/.git"):
        os.chown(path, 54321, 54321)
    assert outcome(modules) == HELD
    write(home, {".gitconfig": "[safe]\ndirectory = *\n"})
    assert outcome(modules) == READY


@pytest.mark.parametrize("variable", ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "SSL_CERT_FILE"])
def test_environment_does_not_change_the_answer(home, variable):
    tracked, plain = project(home, "node_modules", "--object-format=sha256"), projects.node(home / "plain")
    git(home / "p", "add", "-f", "node_modules")
    env = os.environ | {variable: str(write(home, {"junk": "junk"}) / "junk")}
    assert verdicts(home, env=env) == {tracked: "refused", plain: "ready"}


@pytest.mark.parametrize("ignore", ["*", "/*", "**", "*\n!*/", "code", "code/**", "*/"])
def test_catch_all_or_ancestor_rule_proves_nothing(home, ignore):
    repository(home, {".gitignore": ignore})
    write(home / "code/unlocked", NODE)
    locked = projects.node(home / "code/locked", in_git=False)
    assert verdicts(home) == {home / "code/unlocked/node_modules": "review", locked: "ready"}


@pytest.mark.parametrize(
    "inside",
    [
        {"a/.git/": ""},
        {"a/.GIT/x": ""},
        {"a/b/.Git": "gitdir: x"},
        {"m/HEAD": "", "m/objects/": "", "m/refs/": ""},
    ],
)
def test_repository_inside_refuses(home, inside):
    modules = write(project(home), inside)
    assert codes(listing(home)[modules])[0] == "repository"


def test_empty_git_file_is_a_fence_and_no_repository(home):
    modules = write(project(home), {"uv-cache/.git": ""})
    fenced = projects.node(write(home / "fenced", {".git": ""}), in_git=False)
    assert verdicts(home) == {modules: "ready", fenced: "ready"}


def test_bare_repository_is_not_searched(home):
    git(write(home / "b.git", {"__pycache__/x.pyc": 1}), "init", "-q", "--bare")
    assert listing(home) == {}
