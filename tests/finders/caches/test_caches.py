from pathlib import Path

import pytest

from dua_clean.model.action import RemovePaths
from dua_clean.scan.caches import cache_finder as caches
from fixtures import stores
from fixtures.build import write
from tests.finders.orphans.test_orphans import scope, verdict
from tests.finders.orphans.test_orphans_doubts import found_behind

pytestmark = pytest.mark.usefixtures("inline")

SAFE = ("ready", "cache-safe", "cache")
# The tool, its default place, its variable, and the cache's path below what the variable names.
DISPOSABLE = [
    ("cargo", ".cargo/registry", "CARGO_HOME", "registry"),
    ("pip", ".cache/pip", "PIP_CACHE_DIR", ""),
    ("go-build", ".cache/go-build", "GOCACHE", ""),
    ("mise", ".cache/mise", "MISE_CACHE_DIR", ""),
]
each_cache = pytest.mark.parametrize(
    ("tool", "default", "variable", "below"), DISPOSABLE, ids=[row[0] for row in DISPOSABLE]
)
FAMILIAR = ("src/main.rs", "http/server.py", "wheels/my.whl", "db/a", "v2/api", "README", "tmp/a", "node/a")


def listed(**options):
    return {Path(found.path): verdict(found) for found in caches.find(scope(**options)).finds}


def asked(path):
    return verdict(caches.recognise([str(path)], scope())[str(path)])


@each_cache
def test_cache_at_its_default_place_is_safe(home, tool, default, variable, below):
    cache = stores.cache(home / default, tool)
    assert listed() == {cache: SAFE}
    assert asked(cache) == SAFE
    assert caches.recognise([str(cache.parent), str(cache / "anything")], scope()) == {}


@each_cache
def test_variable_moves_a_cache(home, monkeypatch, tool, default, variable, below):
    abandoned = stores.cache(home / default, tool)
    moved = stores.cache(home / "fast [disk]" / below, tool)
    monkeypatch.setenv(variable, f"{home}/fast [disk]/")
    assert listed() == {moved: SAFE, abandoned: SAFE}


@each_cache
@pytest.mark.parametrize("value", ["", "off", "."])
def test_variable_that_is_no_absolute_path_is_ignored(
    home, monkeypatch, value, tool, default, variable, below
):
    monkeypatch.setenv(variable, value)
    cache = stores.cache(home / default, tool)
    assert listed() == {cache: SAFE}


@each_cache
@pytest.mark.parametrize("is_moved", [False, True])
def test_strangers_and_familiar_names_are_no_part_of_it(
    home, monkeypatch, is_moved, tool, default, variable, below
):
    monkeypatch.setenv(variable, str(home / "moved"))
    cache = write(home / "moved" / below if is_moved else home / default, dict.fromkeys(FAMILIAR, "mine"))
    assert listed() == {} and asked(cache)[::2] == ("skip", "layout")
    stores.cache(cache, tool)
    [found] = caches.find(scope()).finds
    assert found.path == str(cache) and verdict(found) == SAFE
    assert not [
        name for name in FAMILIAR for part in found.action.paths if (cache / name).is_relative_to(part)
    ]


@each_cache
def test_moved_cache_that_is_a_project_is_refused(home, monkeypatch, tool, default, variable, below):
    mixed = write(stores.cache(home / "project" / below, tool), {"package.json": "{}"})
    monkeypatch.setenv(variable, str(home / "project"))
    assert listed() == {} and asked(mixed)[0] == "refused"
    assert str(mixed) in caches.find(scope()).notes[0]


@each_cache
def test_default_place_that_is_a_link_is_followed(home, tool, default, variable, below):
    target = stores.cache(home / "elsewhere", tool)
    (home / default).parent.mkdir()
    (home / default).symlink_to(target)
    assert listed() == {target: SAFE}


def test_nothing_is_reached_through_a_link_inside_it(home):
    cache = write(home / ".cache/go-build", {"00/00aa11-d": 1, "01/01aa11-d": 1, "01/notes": "mine"})
    outside = write(home / "elsewhere", {"02aa11-d": 1})
    (cache / "02").symlink_to(outside)
    (cache / "01/01bb22-a").symlink_to(outside / "02aa11-d")
    [found] = caches.find(scope()).finds
    assert found.action == RemovePaths((f"{cache}/00", f"{cache}/01/01aa11-d"))


def test_shared_cache_directory_is_refused_even_when_only_pip_has_used_it(home, monkeypatch):
    monkeypatch.setenv("PIP_CACHE_DIR", str(stores.cache(home / ".cache", "pip")))
    assert asked(home / ".cache")[::2] == ("refused", "shared")


def test_cache_that_would_take_another_tools_is_refused(home, monkeypatch):
    cache = write(home / ".cache/mise", {"aqua-registry/hooks/patch1": "x"})
    monkeypatch.setenv("PRE_COMMIT_HOME", str(cache / "aqua-registry/hooks"))
    assert asked(cache)[::2] == ("refused", "shared")


def test_common_names_need_a_sign_only_away_from_the_usual_place(home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "x"))
    monkeypatch.setenv("MISE_CACHE_DIR", str(home / "src"))
    usual, moved = (write(home / place, {"python/pyenv/a": 1}) for place in ("x/mise", "src"))
    assert listed() == {usual: SAFE} and asked(moved)[::2] == ("refused", "layout")


def test_cache_inside_a_repository_is_for_review(home, monkeypatch):
    write(home, {".git/": "", "app/.git/": ""})
    monkeypatch.setenv("PIP_CACHE_DIR", str(stores.cache(home / "pip", "pip")))
    monkeypatch.setenv("GOCACHE", str(stores.cache(home / "app/offline", "go-build")))
    assert listed() == {home / "pip": SAFE, home / "app/offline": ("ready", "review", "in-project")}


@pytest.mark.parametrize(
    ("platform", "place"),
    [
        ("linux", ".local/share/docker"),
        ("linux", ".cache/Homebrew"),
        ("darwin", "Library/Caches/Homebrew"),
        ("darwin", "Library/Containers/com.docker.docker/Data/vms"),
    ],
)
def test_store_that_is_left_to_its_tool_points_to_the_extras(home, platform, place):
    write(home / place, {"data": 10})
    [found] = caches.find(scope(platform=platform)).finds
    assert verdict(found)[0] == "skip" and found.reasons[0].text.endswith("run `dua-clean --kinds extras`")


def test_each_entry_of_gopath_that_holds_modules_is_listed(home, monkeypatch):
    monkeypatch.setenv("GOPATH", f"{home}/a:{home}/b:{home}/c")
    write(home, {"a/pkg/mod/cache/download/": "", "b/pkg/mod/cache/": "", "c/pkg/mod/cache/download/": ""})
    assert list(listed()) == [home / "a/pkg/mod", home / "c/pkg/mod"]


def test_macos_keeps_caches_in_library(home):
    expected = {
        stores.cache(home / "Library/Caches" / name, name): SAFE for name in ("pip", "go-build", "mise")
    }
    assert listed(platform="darwin") == expected
    assert listed(platform="linux") == {}


def test_unreadable_cache_is_held(home):
    (found,) = found_behind(stores.cache(home / ".cache/pip", "pip"), 0, caches).finds
    assert verdict(found)[::2] == ("hold", "unreadable")
