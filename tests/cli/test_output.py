"""What a person reads, on a terminal and through a pipe."""

import os
import re
import subprocess

import pytest

from dua_clean.cli.arguments import COMMANDS
from dua_clean.cli.main import main
from fixtures import projects
from fixtures.build import write
from tests.support.driver import COMMAND, run


def on_a_terminal(*words):
    master, terminal = os.openpty()
    subprocess.run([*COMMAND, *words], stdout=terminal, env=os.environ | {"NO_COLOR": "1"}, check=True)
    shown = os.read(master, 1 << 16).decode()
    os.close(master), os.close(terminal)
    return shown


def test_terminal_is_short_and_a_pipe_has_every_row(home):
    projects.python(home / "code/api", 20_000_000)
    short, whole = on_a_terminal("--once"), run("--once").stdout
    assert (
        "~/code/api/ (4)" in short and "  .venv" in short and "2 smaller" in short and str(home) not in short
    )
    assert f"{home}/code/api/src/app/__pycache__" in whole and "smaller" not in whole
    assert "--all looks further" in short and "--all looks" not in run("--once", "--all").stdout


def test_quiet_prints_only_problems(home):
    modules = projects.node(home / "a")
    done = run("--apply", "--yes", "--quiet")
    assert done.stdout == done.stderr == "" and not modules.exists()
    write(projects.node(home / "b").parent, {".git/index": "torn"})
    assert "git-error" in run("--apply", "--yes", "--quiet", expect=1).stdout


def test_plan_previews_and_suggests_the_dry_run_and_apply_gives_its_date(home):
    modules = projects.node(home / "a")
    shown = run("plan", "-o", "plan.json").stdout
    assert str(modules) in shown and shown.index("apply plan.json\n") < shown.index("apply plan.json --yes")
    assert "The plan was written today" in run("apply", "plan.json").stdout


def test_advice_after_a_quarantine_is_a_command_that_frees_it(home):
    projects.node(home / "a")
    advice = re.search("`dua-clean (.*?)`", run("--apply", "--yes", "--mode", "quarantine").stdout)[1]
    run(*advice.split())
    assert not list(home.rglob("node_modules"))


@pytest.mark.parametrize(("unit", "shown"), [("gb", "0.05 GB"), ("gib", "0.05 GiB"), ("mib", "47.")])
def test_fixed_units_as_in_dua(home, unit, shown):
    projects.node(home / "a", 50_000_000)
    assert f"Total ready: {shown}" in run("--once", "-f", unit).stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(command, capsys):
    assert main([command, "--help"]) == 0
    assert "usage: dua-clean" in capsys.readouterr().out
