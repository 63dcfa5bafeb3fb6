"""Stores that their tool's own command empties."""

import os
import zipfile

import pytest

from fixtures import projects, stores
from fixtures.build import write
from fixtures.toolchains import link
from tests.finders.artifacts.installs import tool
from tests.support.driver import codes, du, listing, run, snapshot, sweep, verdicts, without

pytestmark = pytest.mark.usefixtures("inline")

KIND = ("--kinds", "caches")


@pytest.fixture
def store(home):
    return stores.cache(home / "go/pkg/mod", "go-modules", 100_000)


@pytest.fixture
def go(home, monkeypatch):
    """Gives a stand-in for Go its script."""
    monkeypatch.setenv("PATH", f"{home}/tools:{os.environ['PATH']}")
    return lambda script: (write(home / "tools", {"go": f"#!/bin/sh\n{script}\n"}) / "go").chmod(0o755)


def test_command_is_aimed_at_the_store_and_runs_after_the_projects(home, store, go):
    modules = projects.node(home / "zebra")
    go(f'[ ! -e {modules} ] && echo "$* $GOMODCACHE" > ~/words && rm -r {store}/cache')
    assert {entry["outcome"] for entry in sweep("--all").values()} == {"removed"}
    assert (home / "words").read_text() == f"clean -modcache {store}\n"


@pytest.mark.parametrize(
    ("script", "outcome", "said"),
    [
        ("echo it is locked >&2; exit 3", "failed", "it is locked"),
        ("sleep 1000", "failed", "no answer in"),
        ("true", "skip", "freed nothing"),
    ],
)
def test_command_that_fails_hangs_or_frees_nothing(store, go, script, outcome, said):
    go(script)
    impatient = "from dua_clean.disposal import command; command.PATIENCE = 1"
    entry = sweep(*KIND, first=impatient if "sleep" in script else "", expect=int(outcome == "failed"))[store]
    assert entry["outcome"] == outcome and said in entry["reasons"][0] and du(store) > 100_000


@pytest.mark.parametrize("mode", ["quarantine", "trash"])
def test_what_can_be_undone_runs_no_command(home, store, go, mode):
    go("touch ~/ran")
    assert codes(sweep(*KIND, "--mode", mode)[store])[0] == "own-command" and not (home / "ran").exists()


def test_without_its_tool_it_is_for_review_and_can_be_quarantined(home, monkeypatch, store):
    monkeypatch.setenv("PATH", str(home / "bin"))
    before = snapshot(store)
    assert verdicts(*KIND) == {store: "review"}
    assert sweep(*KIND, "--allow-review")[store]["outcome"] == "quarantined" and not snapshot(store)
    run("restore")
    assert snapshot(store) == before


def test_link_that_appears_after_the_plan_keeps_it(home, store, go):
    go("touch ~/ran")
    run("plan", "-o", "plan.json", *KIND)
    link(home / "code/app/third_party", store / "cache/download")
    run("apply", "plan.json", "--yes", expect=1)
    assert not (home / "ran").exists()


def test_stranger_that_a_command_would_leave_is_not_promised(home, monkeypatch):
    monkeypatch.setenv("PATH", f"{home}/tools:{os.environ['PATH']}")
    (write(home / "tools", {"ccache": "#!/bin/sh\n"}) / "ccache").chmod(0o755)
    cache = write(home / ".cache/ccache", {"a/b/1R": 100_000, "backup.tar": 900_000})
    assert 100_000 <= listing(*KIND)[cache]["reclaimBytes"] < 200_000


def test_store_behind_a_link_keeps_its_directory(home, go):
    go("touch ~/ran")
    link(home / "go/pkg/mod", store := stores.cache(home / "disk/modules", "go-modules"))
    assert sweep(*KIND)[store]["outcome"] == "removed"
    assert os.listdir(home / "go/pkg/mod") == [] and not (home / "ran").exists()


@pytest.mark.parametrize("stranger", ["", "notes.txt", "example.org/fork/m.go"])
def test_real_go_changes_nothing_outside_the_store_that_was_shown(home, monkeypatch, stranger):
    module = "example.org/m"
    listed = {"v1.0.0.info": '{"Version": "v1.0.0"}', "v1.0.0.mod": "module example.org/m"}
    with zipfile.ZipFile(write(home.parent / f"proxy/{module}/@v", listed) / "v1.0.0.zip", "w") as archive:
        archive.writestr(f"{module}@v1.0.0/m.go", "package m")
    monkeypatch.setenv("GOPROXY", (home.parent / "proxy").as_uri())
    monkeypatch.setenv("GONOSUMDB", "*")
    write(home, {".config/go/telemetry/mode": "off"})
    store, second = home / "go/pkg/mod", home / "second"
    tool(home, "go", "mod", "download", f"{module}@v1.0.0")
    tool(home, "go", "env", "-w", f"GOMODCACHE={second}")
    tool(home, "go", "mod", "download", f"{module}@v1.0.0")
    tool(home, "go", "env", "-w", "GOFLAGS=-cache")  # which would make any `go clean` take the build cache
    build_cache = stores.cache(home / ".cache/go-build", "go-build")
    write(store, {stranger: "mine"} if stranger else {})
    run("keep", second, build_cache)
    before = without(snapshot(home), store, home / ".local")

    found = sweep(*KIND)
    assert (found[store]["outcome"], found[second]["outcome"]) == ("removed", "refused")
    assert ("own-command" in codes(found[store])) == (not stranger)
    assert without(snapshot(home), store, home / ".local") == before
    left = {str(path.relative_to(store)) for path in store.rglob("*") if path.is_file()}
    assert left - {"cache/lock"} == {stranger} - {""}
