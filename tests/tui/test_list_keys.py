"""The list's keys beyond marking and deleting: filters, the mouse, keeping, overruling and goals."""

import json
import os
import subprocess

import psutil
import pytest

from fixtures import projects, worktrees
from fixtures.build import backdate, write
from tests.support.driver import configure, run, until
from tests.tui.journey import tui


async def test_details_after_a_confirmation_with_no_marks_are_the_rows(w):
    async with tui() as app:
        await app.press("G", "D", "i")
        assert ".gitignore has node_modules" in app.screen and "Mark something" not in app.screen


@pytest.mark.parametrize(
    ("typed", "rows"),
    [
        ("in-use", ["proj.v2/node_modules"]),
        (">600k", ["proj/node_modules"]),
        ("<80k", ["proj.v2/node_modules"]),
    ],
)
async def test_the_filter_matches_reasons_and_sizes(w, child, typed, rows):
    child(cwd=w / "proj.v2")
    async with tui() as app:
        await app.press("/", *typed, "enter")
        assert app.rows == rows


async def test_clicks_mark_fold_and_sort(w):
    async with tui() as app:
        await app.click("[ ]", "proj.v2")
        assert app.marks == {w / "proj.v2/node_modules"}
        await app.click("▸")
        assert "proj/node_modules" in app.rows
        await app.click("Frees")
        assert app.rows[0] == "proj.v2/node_modules"
        await app.click("disk space")
        assert "space: ~/w" in app.screen


async def test_a_refresh_of_all_overtakes_one_of_a_row_and_says_that_it_cleared_the_marks(w):
    async with tui() as app:
        await app.press("a")
        projects.node(w / "new")
        await app.pilot.press("r", "R")
        await app.press()
        assert "new/node_modules" in app.rows and app.marks == set()
        await app.press("a", "R")
        assert "cleared 6 marks" in app.screen


async def test_a_row_in_use_says_what_would_lift_that_at_80x24(home, child):
    name = "a-rather-long-client-name/and-its-deeply-nested/storefront"
    child(cwd=projects.node(home / "w" / name).parent)
    async with tui(size=(80, 24)) as app:
        row = next(line for line in app.screen.split("\n") if line.startswith(">"))
        assert "storefront/node_modules" in row and "in-use" in row
        await app.press("space")
        assert "Stop that process" in app.screen and app.marks == set()
        await app.press("I", "space")
        assert app.marks == set()


async def test_an_idle_shell_is_overruled_for_one_row(home):
    first, second = projects.node(home / "w/first", 50_000), projects.node(home / "w/second")
    master, slave = os.openpty()
    shells = [
        subprocess.Popen(
            "sh", cwd=one.parent, stdin=slave, stdout=slave, stderr=slave, start_new_session=True
        )
        for one in (first, second)
    ]
    try:
        until(lambda: all(psutil.Process(one.pid).status() == psutil.STATUS_SLEEPING for one in shells))
        async with tui() as app:
            await app.press("a")
            assert app.marks == set() and "Press I" in app.screen
            await app.press("I", "a", "D", "y")
        assert not first.exists() and second.exists()
    finally:
        for shell in shells:
            shell.kill()
            shell.wait()
        os.close(master)
        os.close(slave)


async def test_kinds_are_added_with_the_marks_in_place(home, w):
    write(home, {".npm/_cacache/index-v5/a": 5000})
    main = worktrees.cloned(w / "app", home / "origin.git")
    backdate(worktrees.added(main, "done"))
    async with tui() as app:
        await app.press("x")
        marks = app.marks
        await app.press("+", "a")
        assert "npm" in app.screen and "worktrees" not in app.screen
        await app.press("+", "w")
        assert "~/w/app worktrees" in app.screen and app.marks == marks


async def test_a_kept_project_outlasts_this_run_and_the_next_until_that_is_taken_back(w):
    config = configure("# Mine.\n")
    async with tui() as app:
        await app.press("a", "K", "p")
        assert app.rows == ["proj.v2/node_modules"] and app.marks == {w / "proj.v2/node_modules"}
        assert json.loads(run("keep", "--json").stdout)["protect"] == [str(w / "proj")]
        assert "# Mine." in config.read_text()
        await app.press("D", "y")
        assert (w / "proj/node_modules").exists() and not (w / "proj.v2/node_modules").exists()
        await app.press(".", "K", "enter", "a")
        assert len(app.marks) == 4 and "proj" not in config.read_text()


async def test_a_replay_keeps_nothing(home, w):
    run("--once=Kp", w)
    assert not (home / ".config").exists()


async def test_a_goal_gives_the_first_marks(home):
    for name, days in (("old", 90), ("older", 200), ("recent", 5)):
        backdate(projects.node(home / "w" / name, 400_000).parent, days)
    async with tui(options={"free": 600_000}) as app:
        assert app.marks == {home / "w/old/node_modules", home / "w/older/node_modules"}
        assert len(app.view.state.candidates) == 3 and "reaches the goal" in app.screen
    async with tui(options={"free": 10**9}) as app:
        assert len(app.marks) == 3 and "short" in app.screen
