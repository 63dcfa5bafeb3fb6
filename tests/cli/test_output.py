"""What a person reads, on a terminal and through a pipe."""

import os
import re
import subprocess
import termios

import pytest

from dua_clean.api import summary
from dua_clean.cli.arguments import COMMANDS
from dua_clean.cli.main import main
from dua_clean.model import display
from dua_clean.model.candidate import Outcome, Result
from fixtures import projects, worktrees
from fixtures.build import backdate, repository, write
from tests.finders.artifacts import installs
from tests.support.driver import COMMAND, document, du, run, scan


def on_a_terminal(*words):
    master, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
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
def test_each_command_has_help_that_fits_80_columns(command, capsys):
    assert main([command, "--help"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "usage: dua-clean" in lines[0] and max(map(len, lines)) <= 80


def test_a_terminal_breaks_lines_between_words_and_never_in_a_command(home):
    write(home / "a-client-with-a-long-name/and-a-project-with-one/node_modules", {"x": 1})
    words = (
        "--dry-run",
        "--allow-review",
        "--mode",
        "quarantine",
        "a-client-with-a-long-name",
        "--kinds=artifacts",
        "--ignore-live",  # or a note counts other users' processes, which come and go
    )
    *prose, command = on_a_terminal(*words).splitlines()
    assert max(map(len, prose)) <= 80
    assert command.split() == ["dua-clean", *words[1:], "--apply"]
    assert set(" ".join(prose).split()) <= set(run(*words).stdout.replace(str(home), "~").split())


def test_why_says_each_thing_once(home):
    main = worktrees.cloned(home / "app", home / "origin.git")
    backdate(done := worktrees.added(main, "done"))
    assert "\n  worktree, " in run("why", done).stdout
    doubtful = write(home / "loose/node_modules", {"x": 1})
    assert run("why", doubtful).stdout.startswith(f"{doubtful}: review\n")


def test_what_other_programs_wrote_meanwhile_is_not_reported_as_a_loss(home):
    projects.node(home / "a")
    removed = [Result(candidate, Outcome.REMOVED) for candidate in scan(home).values()]
    assert "Free space" not in summary.sentences(removed, -4_600_000_000, "batch", "metric")[0]
    assert "Free space grew by 2.0 MB" in summary.sentences(removed, 2_000_000, "batch", "metric")[0]


def test_a_quarantine_and_its_restore_give_the_same_size(home):
    modules = projects.node(home / "a", 4_000_000)
    os.link(modules / "left/lib/index.js", home / "elsewhere")
    size = display.size(du(modules))
    assert f"quarantine 1 directory ({size})" in run("--dry-run", "--mode", "quarantine").stdout
    assert f"Quarantined 1 directory ({size})" in run("--apply", "--yes", "--mode", "quarantine").stdout
    assert size in run("restore").stdout


def test_a_build_that_git_does_not_ignore_is_named_with_what_would_offer_it(home):
    project = repository(home / "native", {"CMakeLists.txt": ""})
    cache = projects.CMAKE_CACHE.format(directory=project / "build", project=project)
    write(project, {"build/CMakeCache.txt": cache, "build/CMakeFiles/a.o": 1})
    said = run("--once").stdout
    assert f"Git does not ignore {project}/build" in said and ".gitignore" in said
    write(project, {".gitignore": "build\n"})
    assert scan(home)[project / "build"].ready


def test_an_install_is_ranked_by_what_it_frees_with_its_store(home):
    modules, file = installs.node(home / "a/linked", "pnpm")
    os.link(write(file.parent, {"large": 3_000_000}) / "large", home / ".local/share/pnpm/store/large")
    plain = projects.node(home / "b/plain", 1_000_000)
    said = run("--once").stdout
    assert said.index(str(modules)) < said.index(str(plain))
    assert re.search(r"frees 3\.\d MB together with pnpm's store", said)


def test_space_names_large_files_with_their_age_and_says_how_the_trash_is_emptied(home):
    write(home, {"Downloads/old.iso": 900_000, "core": 150_000, ".local/share/Trash/files/a": 500_000})
    backdate(home / "Downloads", 400)
    files = [(one["path"], one["sizeBytes"]) for one in document("space")["largestFiles"]]
    assert files == [(str(path), du(path)) for path in (home / "Downloads/old.iso", home / "core")]
    said = run("space").stdout
    assert re.search(r"1y .*/Downloads/old.iso\n +today .*/core\n", said) and "gio trash --empty" in said
