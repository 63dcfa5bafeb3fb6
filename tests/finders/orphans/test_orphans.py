"""Each store: where it is, and what becomes of its dead and its live state."""

import os
import pickle
from dataclasses import replace
from pathlib import Path

import pytest

from dua_clean.model.candidate import Candidate
from dua_clean.model.host import Host
from dua_clean.model.options import Config, Scope
from dua_clean.model.store import CheckoutStore
from dua_clean.model.usage import Usage
from dua_clean.scan.orphans import orphan_finder as orphans
from fixtures import stores
from fixtures.build import write

pytestmark = pytest.mark.usefixtures("inline")

SUPPORT = "Library/Application Support"
STORES = [
    ("hermes", stores.hermes, ".hermes/installs", "orphan"),
    ("bazel", stores.bazel, ".cache/bazel/_bazel_dev", "orphan"),
    ("pipenv", stores.pipenv, ".local/share/virtualenvs", "orphan"),
    ("virtualenvwrapper", stores.virtualenvwrapper, ".virtualenvs", "review"),
    ("poetry", stores.poetry, ".cache/pypoetry/virtualenvs", "orphan"),
    ("pixi", stores.pixi, ".cache/rattler/cache/envs", "orphan"),
    ("xcode", stores.xcode, "Library/Developer/Xcode/DerivedData", "orphan"),
    ("vscode", stores.editor, ".config/Code/User/workspaceStorage", "review"),
    ("cursor", stores.editor, ".config/Cursor/User/workspaceStorage", "review"),
]
each_store = pytest.mark.parametrize(("tool", "build", "place", "tier"), STORES, ids=[s[0] for s in STORES])


def scope(*described, platform="linux"):
    return Scope(replace(Host.current(), platform=platform), (), Config(stores=described))


def verdict(found):
    candidate = Candidate(found, Usage(), found.reasons)
    return candidate.status, candidate.tier, candidate.reasons[0].code


def listed(*described, **options):
    return {Path(found.path): verdict(found) for found in orphans.find(scope(*described, **options)).finds}


def asked(state, *described):
    return verdict(orphans.recognise([str(state)], scope(*described))[str(state)])


READY = ("ready", "orphan", "orphan")


@pytest.fixture
def trees(home):
    """A place from which every store, Hermes too, can prove a checkout gone."""
    return stores.checkout(home / "repo/.worktrees/live").parent


@each_store
def test_state_of_a_deleted_checkout_is_offered_and_a_live_one_is_not(home, trees, tool, build, place, tier):
    dead, live = build(home / place, trees / "gone"), build(home / place, trees / "live")
    (found,) = pickle.loads(pickle.dumps(orphans.find(scope()))).finds
    assert (found.path, found.rule, found.ecosystem, found.label) == (str(dead), tool, tool, "gone")
    assert found.root == str(home / place)
    assert verdict(found)[:2] == ("ready", tier)
    assert repr(orphans.recognise([str(dead)], scope())) == repr({str(dead): found})
    assert asked(live)[::2] == ("refused", "alive")


@each_store
def test_checkout_that_comes_back_is_noticed_by_the_recheck(home, trees, tool, build, place, tier):
    state = build(home / place, trees / "back")
    assert state in listed()
    stores.checkout(trees / "back")
    assert asked(state)[0] == "refused"


@each_store
def test_state_with_no_record_is_never_offered(home, tool, build, place, tier):
    state = write(home / place / "app-AAAAAAAA-py3.12", {"data": 10})
    assert listed() == {}
    assert asked(state)[::2] == ("refused", "no-record")


@each_store
def test_link_in_a_store_is_not_followed(home, trees, tool, build, place, tier):
    real = build(home / "elsewhere", trees / "gone")
    link = write(home / place, {}) / real.name
    link.symlink_to(real)
    assert listed() == {}
    assert asked(link)[::2] == ("refused", "symlink")


@pytest.mark.parametrize(
    ("build", "variable", "value", "place"),
    [
        (stores.hermes, "HERMES_HOME", "~/x", "x/installs"),
        (stores.hermes, "HERMES_HOME", "$HOME/x/profiles/work/", "x/installs"),
        (stores.hermes, "HERMES_HOME", "~/.hermes/profiles/work", ".hermes/installs"),
        (stores.hermes, "HERMES_HOME", "relative", ".hermes/installs"),
        (stores.bazel, "XDG_CACHE_HOME", "~/x", "x/bazel/_bazel_dev"),
        (stores.pipenv, "WORKON_HOME", "~/x", "x"),
        (stores.pipenv, "XDG_DATA_HOME", "~/x", "x/virtualenvs"),
        (stores.poetry, "POETRY_CACHE_DIR", "~/x", "x/virtualenvs"),
        (stores.poetry, "POETRY_VIRTUALENVS_PATH", "~/x", "x"),
        (stores.poetry, "WORKON_HOME", "~/.cache/pypoetry/virtualenvs", ".cache/pypoetry/virtualenvs"),
        (stores.pixi, "PIXI_CACHE_DIR", "~/x", "x/envs"),
        (stores.pixi, "RATTLER_CACHE_DIR", "~/x", "x/envs"),
        (stores.editor, "XDG_CONFIG_HOME", "~/x", "x/VSCodium/User/workspaceStorage"),
        (stores.editor, "VSCODE_PORTABLE", "~/x", "x/user-data/User/workspaceStorage"),
    ],
)
def test_variable_moves_a_store(home, trees, monkeypatch, build, variable, value, place):
    monkeypatch.setenv(variable, value)
    state = build(home / place, trees / "gone")
    assert listed()[state][0] == "ready"


@pytest.mark.parametrize(
    ("build", "place"),
    [
        (stores.bazel, "Library/Caches/bazel/_bazel_{user}"),
        (stores.poetry, "Library/Caches/pypoetry/virtualenvs"),
        (stores.pixi, "Library/Caches/rattler/cache/envs"),
        (stores.editor, f"{SUPPORT}/Code/User/workspaceStorage"),
        (stores.editor, f"{SUPPORT}/Cursor/User/workspaceStorage"),
    ],
)
def test_macos_has_its_own_places(home, trees, build, place):
    state = build(home / place.format(user=os.environ["USER"]), trees / "gone")
    assert listed(platform="darwin")[state][0] == "ready"
    assert listed(platform="linux") == {}


@pytest.mark.parametrize(
    ("build", "file", "text"),
    [
        (stores.pixi, ".pixi/config.toml", 'detached-environments = "~/x/envs"'),
        (
            stores.poetry,
            ".config/pypoetry/config.toml",
            'cache-dir = "~/x"\nvirtualenvs.path = "{cache-dir}/envs"',
        ),
    ],
)
def test_tool_config_moves_a_store(home, trees, build, file, text):
    write(home, {file: text})
    state = build(home / "x/envs", trees / "gone")
    assert listed() == {state: READY}


def test_broken_tool_config_is_a_problem_and_loses_no_usual_place(home, trees):
    write(home, {".pixi/config.toml": "= ="})
    state = stores.pixi(home / ".cache/rattler/cache/envs", trees / "gone")
    assert listed() == {state: READY}
    assert "config.toml is not valid TOML" in orphans.find(scope()).problems[0]


def test_store_behind_a_link_is_listed_once_by_its_physical_path(home, trees, monkeypatch):
    state = stores.pipenv(home / "disk/envs", trees / "gone")
    (home / ".virtualenvs").symlink_to(state.parent)
    monkeypatch.setenv("WORKON_HOME", str(state.parent))
    assert [found.path for found in orphans.find(scope()).finds] == [str(state)]


def test_only_the_children_of_a_store_are_recognised(home, trees):
    state = stores.hermes(home / ".hermes/installs", trees / "gone")
    others = [state.parent, state / "inputs", state.parent / "missing", f"{state.parent}/..", home]
    assert orphans.recognise(list(map(str, others)), scope()) == {}


def test_recheck_does_not_list_the_store(home, trees):
    state = stores.hermes(home / ".hermes/installs", trees / "gone")
    os.utime(state.parent, (1, 1))
    assert asked(state) == READY
    assert state.parent.stat().st_atime == 1


def test_described_store_reads_text_and_json_records(home, trees):
    text = CheckoutStore("plain", str(home / "a"), "meta/root", locks=("*.lock", "leases/"))
    keyed = CheckoutStore("keyed", str(home / "b"), "meta.json", key="root", review=True)
    for name in ("gone", "live"):
        write(home / "a" / name, {"meta/root": f"{trees / name}\n"})
        write(home / "b" / name, {"meta.json": f'{{"root": "{trees / name}"}}'})
    assert listed(text, keyed) == {home / "a/gone": READY, home / "b/gone": ("ready", "review", "config")}
    assert orphans.find(scope(text)).finds[0].locks == ("*.lock", "leases/*")


def test_described_store_cannot_loosen_a_built_in_one(home, trees):
    state = stores.hermes(home / ".hermes/installs", home / "gone")
    assert asked(state, CheckoutStore("mine", str(state.parent), "inputs/.project-root"))[0] == "hold"


def test_demo_home_has_orphans_and_one_state_to_review(home):
    stores.populate(home)
    tiers = [
        tier for status, tier, _ in listed(platform=Host.current().platform).values() if status == "ready"
    ]
    assert sorted(tiers) == ["orphan"] * 6 + ["review"]
