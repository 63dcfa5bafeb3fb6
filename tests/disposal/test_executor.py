"""Named paths, the order of a plan, and a tool's command under signals."""

import itertools
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from dua_clean.api.runs import Run
from dua_clean.cli.main import main
from dua_clean.disposal import journal, moves, named_paths, order
from dua_clean.disposal.delete import Deleter
from dua_clean.model.action import (
    Mode,
    RemovePaths,
    RemoveTree,
    RunCommand,
    Uninstall,
    commands_of,
    still_allowed,
)
from dua_clean.model.candidate import Candidate, Find, Item, Kind, Policy
from dua_clean.model.host import Host
from dua_clean.model.usage import Usage
from dua_clean.system.pool import InlinePool
from fixtures import stores
from fixtures.build import repository, write
from tests.disposal.salvaged import SWEEP, die_at, state
from tests.support.driver import document, has_ended, in_own_mounts, run, scope_for, snapshot, until

CACHES = (*SWEEP, "--kinds", "caches")


def delete(base, names):
    record = journal.Journal(Host.current(), journal.new_batch())
    named_paths.delete(moves.Parts(str(base), names), Deleter(InlinePool(object), record))


def test_wherever_a_trim_is_killed_its_paths_went_whole_and_in_order(home):
    names = ["unit/fingerprint", "deps/lib.rlib", "build/unit", "unit"]
    files = {"unit/fingerprint": 1, "unit/rest": 1, "deps/lib.rlib": 1, "build/unit/a": 1, "build/unit/b": 1}
    for step in itertools.count():
        target = write(home / f"target{step}", files | {"deps/live": 1})
        if not (pid := os.fork()):
            try:
                die_at(step)
                delete(target, names)
            finally:
                os._exit(0)
        was_killed = os.WIFSIGNALED(os.waitpid(pid, 0)[1])
        stays = [(target / name).exists() for name in names]
        assert (
            stays == sorted(stays)
            and (target / "build/unit/a").exists() == (target / "build/unit/b").exists()
        )
        if not was_killed:
            break
    assert step > 12 and not any(stays)
    run("purge", "--yes")
    assert not list(home.glob("*/.dua-clean-*")) and len(list(home.glob("*/deps/live"))) == step + 1


def test_named_paths_follow_no_link_and_stop_at_the_first_failure(home):
    outside, store = write(home / "outside", {"file": 1}), write(home / "store", {"later": 1})
    (store / "link").symlink_to(outside)
    with pytest.raises(OSError, match="link/file"):
        delete(store, ["absent", "link/file", "later"])
    assert (outside / "file").exists() and (store / "later").exists()


@pytest.fixture
def cache(home):
    """Its row names files and directories, and the stranger stays."""
    return write(home / ".cache/pip", {"http-v2/a/body": 5000, "selfcheck.json": "{}", "stranger": "mine"})


@pytest.mark.parametrize("mode", ["delete", "quarantine", "trash"])
def test_named_children_go_in_every_mode(home, cache, mode):
    (cache / "http-v2/a").chmod(0o555)
    whole = snapshot(cache)
    run(*CACHES, "--mode", mode)
    assert os.listdir(cache) == ["stranger"]
    if mode == "quarantine":
        write(cache, {"selfcheck.json": "newer"})
        assert "selfcheck.json" in run("restore", expect=1).stdout
        assert (cache / "selfcheck.json").read_text() == "newer" and (cache / "http-v2/a/body").exists()
        (cache / "selfcheck.json").unlink()
        run("restore", "--path", cache)
        assert snapshot(cache) == whole and not list(state().glob("quarantine/*"))
    elif mode == "trash":
        assert sorted(os.listdir(home / ".local/share/Trash/files")) == ["http-v2", "selfcheck.json"]


def test_version_2_quarantine_record_still_reads(home):
    sample = (Path(__file__).parents[2] / "fixtures/formats/quarantine-v2.json").read_text()
    batch = {"1.json": sample.replace("/home/a", str(home)), "1/pip/http-v2/a": 1, "1/pip/selfcheck.json": 1}
    write(state() / "quarantine/20261225-080000-000001", batch)
    cache = write(home / ".cache/pip", {})
    run("restore")
    assert sorted(os.listdir(cache)) == ["http-v2", "selfcheck.json"]


def test_command_that_is_left_with_no_names_never_runs_bare():
    confirmed = RunCommand((("tool", "clean"),), names=("a",), paths=("/store/b",))
    allowed = still_allowed(confirmed, replace(confirmed, names=("c",)))
    assert allowed.paths == ("/store/b",) and commands_of(allowed) == ()
    assert still_allowed(confirmed, RunCommand(confirmed.commands)) is None


def test_commands_run_after_projects_and_before_what_their_tools_need(home):
    (write(home / "versions/20/bin", {"manager": ""}) / "manager").chmod(0o755)
    host = replace(Host.current(), env={"PATH": f"{home}/versions/20/bin"})

    def item(name, action, **policy):
        find = Find(f"{home}/{name}", Kind.CACHE, "", "", "", "/", action=action, policy=Policy(**policy))
        return Item(Candidate(find, Usage(), ()), Mode.DELETE, 0)

    expected = [
        item("versions/18", Uninstall()),
        item("z/environment", RemoveTree(), salvaged=True),
        item("store", RunCommand((("manager", "prune"),))),
        item("versions/20", Uninstall()),
        item("a/stub", RemoveTree()),
        item("b/cache", RemovePaths(())),
    ]
    assert [one for [one] in order.in_order(reversed(expected), host)] == expected


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGKILL])
def test_signal_stops_a_stores_command(home, monkeypatch, number):
    if number is signal.SIGKILL and sys.platform != "linux":
        pytest.skip("only Linux can end it then")
    store = stores.cache(home / "go/pkg/mod", "go-modules", 100_000)
    script = "#!/bin/sh\nsleep 1000 &\necho $! > ~/child.new; mv ~/child.new ~/child\nwait\n"
    (write(home / "tools", {"go": script}) / "go").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/tools:{os.environ['PATH']}")
    if not (pid := os.fork()):
        try:
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            os._exit(main(list(CACHES)))
        finally:
            os._exit(70)
    until((home / "child").exists)
    os.kill(pid, number)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) in (-number, 128 + number)
    until(lambda: has_ended(int((home / "child").read_text())))
    if number is not signal.SIGKILL:
        [entry] = document("history")["batches"][0]["entries"]
        assert (entry["path"], entry["outcome"]) == (str(store), "failed")


def test_another_runs_deletion_is_called_under_way(home):
    tombstone = str(home / "p/.dua-clean-0123456789abcdef")
    with Run(scope_for(home)) as other:
        other.begin_disposal().journal.write("tombstone", path=f"{home}/p/build", tombstone=tombstone)
        write(Path(tombstone), {})
        for words in (["--once"], SWEEP, ["purge", "--yes"]):
            said = run(*words).stderr
            assert "under way" in said and "unfinished" not in said
    assert "unfinished" in run("--once").stderr


def test_worktrees_restore_on_a_full_disk_says_one_sentence_and_leaves_no_draft(home):
    seed = repository(home.parent / "seed", {"file": "text"})
    script = """mount -t tmpfs -o size=2m none "$HOME"; cd "$HOME"; cp -a "$MAIN" app
        git -C app worktree add -q ../feature
        dua --apply --yes --quiet --ignore-live --kinds worktrees --allow-review --mode quarantine
        cat /dev/zero > filler 2> /dev/null || true
        dua restore || ls app/.git; rm filler; dua restore --json; git -C feature status --short"""
    said = in_own_mounts(script, MAIN=seed).stdout
    assert "could not be copied: No space left on device)" in said and '"restored"' in said
    assert ".dua-clean" not in said
