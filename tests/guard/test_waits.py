"""What never answers, or answers late, hangs nothing and is never acted on."""

import fcntl
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fixtures import projects
from fixtures.build import git, write
from fixtures.toolchains import link
from tests.support.driver import COMMAND, codes, in_own_mounts, listing, patched, run, sweep, until

DEAD = f"""mkdir -p ~/code/dead
{sys.executable} {Path(__file__).parents[1]}/support/dead_mount.py ~/code/dead ~/asked &
trap "kill $!" EXIT; until [ -e ~/asked ]; do kill -0 $!; sleep 0.01; done
"""
needs_fuse = pytest.mark.skipif(not os.access("/dev/fuse", os.W_OK), reason="needs FUSE")
# With a second thread, workers are spawned and not forked, as they always are on macOS.
SPAWNING = "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"
IMPATIENT = "\nfrom dua_clean.system import pool; pool.PATIENCE = 2"
either_start = pytest.mark.parametrize("start", ["", SPAWNING], ids=["forked", "spawned"])


@needs_fuse
@either_start
def test_dead_mount_is_a_problem_and_the_rest_is_swept(home, web, start):
    link(home / "bin", home / "code/dead/bin")
    write(home, {"run.py": patched(start + IMPATIENT)[-1], ".zshrc": "source ~/code/dead/env.sh"})
    done = json.loads(in_own_mounts(f"{DEAD} {sys.executable} run.py --apply --yes --json ~/code").stdout)
    assert [(entry["path"], entry["outcome"]) for entry in done["entries"]] == [(str(web), "removed")]
    assert any("dead" in problem and "no answer" in problem for problem in done["problems"])


@needs_fuse
@pytest.mark.parametrize(
    "words", ["--once -x ~/code", "--once -i dead ~/code", "--all --once -i ~/code/dead"]
)
def test_excluded_mount_is_never_touched(home, web, words):
    assert str(web) in in_own_mounts(f"{DEAD} dua {words}").stdout
    assert (home / "asked").read_text() == ""


@needs_fuse
def test_every_other_command_gets_past_a_dead_mount(home, web):
    commands = ("space", "--once --all --kinds worktrees", "--once ~/code/dead", "why ~/code/dead/x")
    script = "".join(f"dua {words} > out{n} 2>&1 & p{n}=$!\n" for n, words in enumerate(commands))
    script += "(export DUA_CLEAN_WALKER=python; dua space) > out4 2>&1 & p4=$!\n"
    in_own_mounts(DEAD + script + "wait $p0 $p1 $p2 $p3 $p4 || true")
    assert all("code/dead" in (home / f"out{n}").read_text() for n in range(5))


@needs_fuse
def test_ctrl_c_works_while_a_mount_is_silent(home, web):
    write(home, {"run.py": patched("import signal; signal.signal(2, signal.default_int_handler)")[-1]})
    script = f"{DEAD} {sys.executable} run.py --once ~/code & until [ -s ~/asked ]; do sleep 0.01; done"
    assert in_own_mounts(f"{script}; kill -INT $!; wait $! || echo $?").stdout == "130\n"


@either_start
@pytest.mark.parametrize("name", [".git/shallow", ".git/info/exclude", ".git/objects/info/alternates"])
def test_fifo_in_a_repository_holds_only_its_own(home, web, name, start):
    stuck = projects.node(home / "code/stuck")
    (stuck.parent / name).parent.mkdir(exist_ok=True)
    os.mkfifo(stuck.parent / name)
    found = listing(home, command=patched(start + IMPATIENT))
    assert (found[web]["status"], found[stuck]["status"]) == ("ready", "hold")


@either_start
def test_verdict_from_before_a_stop_is_sought_again(home, web, start):
    stop_once = f"""{start}
stops = [{signal.SIGSTOP:d}]
sys.addaudithook(lambda e, _: e == "dua_clean.dispose" and stops and os.kill(os.getpid(), stops.pop()))"""
    with subprocess.Popen(
        [*patched(stop_once), "--apply", "--yes", "--json"], stdout=subprocess.PIPE
    ) as process:
        os.waitpid(process.pid, os.WUNTRACED)
        git(web, "init", "-q")
        process.send_signal(signal.SIGCONT)
        [entry] = json.loads(process.communicate(timeout=120)[0])["entries"]
    assert (entry["outcome"], codes(entry)[0]) == ("refused", "repository") and web.exists()


def test_stopped_run_that_holds_a_lock_is_reported_and_not_waited_for(home, web):
    state = write(home / ".local/state/dua-clean", {"running": ""})
    with (state / "running").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "may be stopped" in run("--apply", "--yes", "--mode", "quarantine").stderr
    descriptor = os.open(state / "quarantine", os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    assert "may be stopped" in run("restore", expect=1).stderr
    os.close(descriptor)
    run("restore")
    assert web.exists()


def test_two_restores_at_once_both_tell_the_truth(home):
    installs = {str(projects.node(home / f"p{number}", in_git=False)) for number in range(30)}
    sweep("--mode", "quarantine")
    both = [subprocess.Popen([*COMMAND, "restore", "--json"], stdout=subprocess.PIPE) for _ in range(2)]
    said = [entry for one in both for entry in json.loads(one.communicate(timeout=120)[0])["entries"]]
    assert sorted(entry["path"] for entry in said if entry["outcome"] != "gone") == sorted(installs)
    until(lambda: all(map(os.path.exists, installs)))
