"""Orphans and caches through the real command, down to the disk."""

import shutil

import pytest

from fixtures import stores
from fixtures.build import write
from tests.finders.orphans.test_orphans import each_store
from tests.support.driver import codes, listing, run, snapshot, sweep, unprivileged, without

pytestmark = pytest.mark.usefixtures("inline")

ORPHANS = ("--kinds", "orphans")
CACHES = ("--kinds", "caches")
FLOCK = "import fcntl; file = open(sys.argv[1], 'r+'); fcntl.flock(file, fcntl.LOCK_EX)"
FCNTL = "import fcntl; file = open(sys.argv[1], 'r+'); fcntl.lockf(file, fcntl.LOCK_EX)"


@pytest.fixture(autouse=True)
def xdg_cache(home, monkeypatch):
    """So that macOS looks where Linux does."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))


@each_store
def test_unreferenced_state_goes_and_referenced_state_stays(home, tool, build, place, tier):
    trees = stores.checkout(home / "repo/.worktrees/live").parent
    dead, live = build(home / place, trees / "gone"), build(home / place, trees / "live")
    before = snapshot(live.parent)
    sweep(*ORPHANS)
    assert dead.exists() == (tier == "review")
    sweep(*ORPHANS, "--allow-review")
    assert snapshot(live.parent) == without(before, dead)


def test_500_hermes_states_give_exactly_the_400_orphans(home):
    trees, installs = home / "repo/.worktrees", home / ".hermes/installs"
    dead = {stores.hermes(installs, trees / f"gone-{number}") for number in range(400)}
    live = {stores.hermes(installs, write(trees / f"live-{number}", {})) for number in range(100)}
    assert {path: entry["outcome"] for path, entry in sweep(*ORPHANS).items()} == dict.fromkeys(
        dead, "removed"
    )
    assert set(installs.iterdir()) == live


@pytest.mark.parametrize(
    "lock",
    [
        ".install.lock",
        "pm-runtime/.prepare.lock",
        "environments/g1/.leases/a1",
        "pm-runtime/generations/g1/.leases/a1",
        "leases/environments/g1/a1",
    ],
)
def test_hermes_state_stays_until_its_lock_or_lease_is_released(home, child, lock):
    state = write(stores.hermes(home / ".hermes/installs", home / ".hermes/gone"), {lock: ""})
    holder = child(FLOCK, state / lock)
    sweep(*ORPHANS)
    assert listing(*ORPHANS)[state]["status"] == "skip"
    holder.kill()
    holder.wait()
    assert sweep(*ORPHANS)[state]["outcome"] == "removed"


def test_lock_that_is_a_directory_holds_the_state(home):
    state = stores.hermes(home / ".hermes/installs", home / ".hermes/gone")
    (state / ".install.lock").unlink()
    (state / ".install.lock").mkdir()
    assert sweep(*ORPHANS, expect=1)[state]["outcome"] == "hold"


def test_lease_that_cannot_be_opened_holds_the_state(home):
    state = stores.hermes(home / ".hermes/installs", home / ".hermes/gone")
    (state / "environments/g1/.leases/stale").chmod(0)
    assert listing(*ORPHANS, prefix=unprivileged())[state]["status"] == "hold"


def test_locked_bazel_output_base_stays(home, child):
    state = stores.bazel(home / ".cache/bazel/_bazel_dev", home / "gone")
    child(FCNTL, state / "lock")
    sweep(*ORPHANS)
    assert listing(*ORPHANS)[state]["status"] == "skip"


def test_bazels_link_to_the_deleted_checkouts_git_directory_is_no_repository(home):
    dead, live = (stores.bazel(home / ".cache/bazel/_bazel_dev", home / name) for name in ("a", "b"))
    (dead / "execroot/_main/.git").symlink_to(home / "a/.git")
    (live / "execroot/_main/.git").symlink_to(write(home / "other/.git", {}))
    found = listing(*ORPHANS)
    assert (found[dead]["status"], found[live]["status"]) == ("ready", "refused")


def test_plan_does_not_remove_state_whose_checkout_came_back(home):
    state = stores.pipenv(home / ".local/share/virtualenvs", home / "app")
    run("plan", *ORPHANS, "-o", home / "plan.json")
    stores.checkout(home / "app")
    run("apply", home / "plan.json", "--yes", expect=1)
    assert state.exists()
    shutil.rmtree(home / "app")
    run("apply", home / "plan.json", "--yes")
    assert not state.exists()


def test_store_described_in_the_config_is_swept(home):
    config = '[[stores]]\nname = "mine"\nlocation = "~/.mine"\nrecord = "root"\n'
    write(home, {".config/dua-clean/config.toml": config, "live/": ""})
    write(home / ".mine", {"a/root": f"{home}/gone\n", "b/root": f"{home}/live\n", "c/data": ""})
    sweep(*ORPHANS)
    assert sorted(path.name for path in (home / ".mine").iterdir()) == ["b", "c"]


def test_sweep_removes_the_disposable_caches_only(home):
    going = [
        stores.cache(home / ".cache/pip", "pip") / "http-v2",
        stores.cache(home / ".cargo/registry", "cargo") / "cache",
    ]
    write(home, {".cargo/bin/rg": "x", ".cargo/git/db/a": "x", ".npm/_npx/a": "x", ".gradle/caches/a": "x"})
    write(home, {".cache/uv/a": "x", ".cache/pre-commit/patch1": "x", ".cache/unknown/a": "x"})
    before = snapshot(home)
    sweep(*CACHES)
    assert without(snapshot(home), home / ".local") == without(before, *going)


@pytest.mark.parametrize("lock", [".package-cache", ".package-cache-mutate"])
def test_registry_stays_while_cargo_holds_its_lock(home, child, lock):
    registry = stores.cache(home / ".cargo/registry", "cargo")
    child(FLOCK, write(home / ".cargo", {lock: ""}) / lock)
    sweep(*CACHES)
    assert listing(*CACHES)[registry]["status"] == "skip"


def test_gradle_cache_stays_while_a_daemon_runs(home, child):
    cache = stores.cache(home / ".gradle/caches", "gradle")
    child("", "org.gradle.launcher.daemon.bootstrap.GradleDaemon")
    sweep(*CACHES, "--allow-review")
    assert "in-use" in codes(listing(*CACHES)[cache])
