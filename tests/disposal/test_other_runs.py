"""`purge`, tombstones, the trash and the journal, among protections and other runs."""

import json
import os

import pytest

from fixtures import projects
from fixtures.build import write
from tests.support.driver import COMMAND, configure, document, in_own_mounts, patched, run, sweep


def test_purge_takes_only_what_it_listed_while_another_run_quarantines(home):
    first, second = (projects.node(home / name, in_git=False) for name in "ab")
    sweep("--mode", "quarantine", first.parent)
    words = [*COMMAND, "--apply", "--yes", "--quiet", "--mode", "quarantine", str(second.parent)]
    meanwhile = f"""import subprocess; once = [{words}]
sys.addaudithook(lambda event, _: event == "dua_clean.dispose" and once and subprocess.run(once.pop()))"""
    [batch] = document("purge", "--all", "--yes", command=patched(meanwhile))["batches"]
    run("restore")
    assert batch["paths"] == [str(first)] and second.exists() and not first.exists()


def test_purge_leaves_what_was_protected_since(home):
    kept, other = (projects.node(home / name, in_git=False) for name in "ab")
    sweep("--mode", "quarantine")
    configure('protect = ["~/a"]')
    assert "stays in quarantine" in run("purge", "--all", "--yes").stderr
    run("restore")
    assert kept.exists() and not other.exists()


@pytest.fixture
def tombstone(home):
    projects.node(home / "app")
    dying = "from dua_clean.disposal.delete import Deleter; Deleter._remove = lambda *_: os._exit(9)"
    run("--apply", "--yes", command=patched(dying), expect=9)
    return next(home.glob("app/.dua-clean-*"))


def test_tombstone_in_a_project_that_is_then_protected_stays(tombstone):
    run("keep", "app")
    assert "it stays" in run("purge", "--yes").stderr and (tombstone / "content/left").exists()
    run("keep", "--remove", "app")
    run("purge", "--yes")
    assert not tombstone.exists()


def test_tombstone_in_a_renamed_project_is_still_reported(home, tombstone):
    moved = tombstone.parent.rename(home / "renamed") / tombstone.name
    assert f"dua-clean purge --yes {moved}" in run("--once").stderr
    run("purge", "--yes", moved)
    assert not moved.exists()


def test_trash_on_an_overlay_refuses_and_copies_nothing(home):
    projects.node(home.parent / "lower/app", in_git=False)
    script = """cd ..; mkdir top; mount -t tmpfs none top; mkdir top/upper top/work
        layers=lowerdir=lower,upperdir=top/upper,workdir=top/work
        mount -t overlay none -o $layers,redirect_dir=nofollow "$HOME"
        cd "$HOME"; dua --apply --yes --mode trash --json || true
        test -e app/node_modules/left; test -z "$(find .local/share/Trash -type f)" """
    [entry] = json.loads(in_own_mounts(script).stdout)["entries"]
    assert entry["outcome"] == "refused" and entry["reasons"][0].startswith("other-filesystem")


def test_trashing_many_of_one_name_takes_a_fixed_number_of_tries_each(home):
    for number in range(60):
        write(home / f"p{number}/.ruff_cache", {"a": 1})
    note = "lambda e, a: e == 'open' and str(a[0]).endswith('.trashinfo') and os.write(2, b'.')"
    tries = run("--apply", "--yes", "--mode", "trash", first=f"sys.addaudithook({note})").stderr
    assert len(list(home.glob(".local/share/Trash/files/*"))) == 60 and len(tries) <= 2 * 60


def test_listing_and_history_read_only_the_end_of_a_huge_journal(home):
    journal = write(home / ".local/state/dua-clean", {"journal.jsonl": ""}) / "journal.jsonl"
    os.truncate(journal, 1 << 40)  # no run could read it all
    record = {"version": 1, "time": "2026-01-01T00:00:00Z", "batch": "b", "event": "removed", "path": "/a"}
    with journal.open("a") as file:
        print("\n" + json.dumps(record), file=file)
    assert document("--once")["problems"] == []
    shown = document("history")
    assert shown["batches"][0]["entries"][0]["path"] == "/a" and "--all" in shown["notes"][0]
