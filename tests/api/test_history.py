"""Every real run can be read afterwards, and the record of them stays bounded."""

import json

from dua_clean import api
from dua_clean.disposal import journal, run_record
from dua_clean.model.host import Host
from fixtures import projects
from fixtures.build import write
from tests.support.driver import document, run, sweep

STATE = ".local/state/dua-clean"


def test_a_quiet_sweep_that_skipped_everything_is_in_the_history_with_reasons(home, child):
    modules = projects.node(home / "busy")
    child(cwd=modules.parent)
    run("--dry-run")
    assert api.history() == []
    run("--apply", "--yes", "--quiet")
    [past] = document("history")["batches"]
    assert (
        "--apply --yes --quiet" in past["command"] and past["totals"] == {"skip": 1} and not past["entries"]
    )
    [stayed] = past["stayed"]
    assert stayed["path"] == str(modules) and stayed["reason"].startswith("in-use: ")
    assert "in-use: " in run("history").stdout and api.history()[0].stayed[0].path == str(modules)


def test_a_run_has_its_totals_beside_its_entries(home):
    modules = projects.node(home / "a", 400_000)
    write(home / "b", {"package.json": "{}", "node_modules/x/index.js": 1})
    sweep(home)
    [past] = api.history()
    assert [entry.path for entry in past.entries] == [str(modules)]
    assert past.totals == {"removed": 1, "review": 1} and past.freed_bytes > 300_000


def test_quiet_runs_take_bounded_room_and_push_out_no_removal(home):
    modules = projects.node(home / "a")
    sweep(home)
    for number in range(3000):
        run_record.write(Host.current(), f"29991231-000000-{number:06d}", "dua-clean --apply", [], [], "", {})
    assert sum(file.stat().st_size for file in (home / STATE).glob("*.jsonl*")) < 300_000
    first, *_, last = api.history()
    assert first.entries[0].path == str(modules) and last.batch.endswith("002999")


def test_a_full_journal_makes_room_and_still_opens_whole(home):
    line = {"version": 1, "time": "2026-01-01T00:00:00Z", "batch": "20260101-000000-000000", "path": "/old"}
    text = json.dumps(line | {"event": "removed"}) + "\n" + ("x" * 1023 + "\n") * 17_000
    write(home / STATE, {"journal.jsonl": text, "journal.jsonl.1": "older"})
    projects.node(home / "a")
    sweep(home)
    assert journal.length(Host.current()) < len(text) + 5000 and not (home / STATE / "journal.jsonl").exists()
    paths = [entry["path"] for batch in document("history", "--all")["batches"] for entry in batch["entries"]]
    assert paths == ["/old", str(home / "a/node_modules")]
