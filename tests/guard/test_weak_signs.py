"""Idle shells, editors, pagers and tmux sessions keep a candidate, unless the user overrules them."""

import os
import shlex
import shutil
import signal
import subprocess

import psutil
import pytest

from fixtures import projects
from fixtures.build import repository, write
from tests.support.driver import COMMAND, scan, until


@pytest.fixture
def tmux():
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    yield lambda *words, **options: subprocess.run(["tmux", *map(str, words)], check=True, **options)
    subprocess.run(["tmux", "kill-server"], capture_output=True)  # the scratch TMUX_TMPDIR's, which is ours


@pytest.fixture
def terminal(home):
    """Start a command on a terminal and type a line. `vim` and `less` only wait for input."""
    for name in ("vim", "less"):
        shutil.copy(shutil.which("bash"), write(home / "fake", {}) / name)
    master, slave = os.openpty()
    started = []

    def start(command, cwd, typed="", processes=1):
        words = shlex.split(command)
        env = os.environ | {"PATH": f"{home}/fake:{os.environ['PATH']}"}
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        started.append(subprocess.Popen(words, cwd=cwd, env=env, start_new_session=True, **streams))
        os.write(master, f"{typed}\n".encode() if typed else b"")
        head = psutil.Process(started[-1].pid)
        until(lambda: len({one.name() for one in (head, *head.children(recursive=True))}) == processes)

    yield start
    for process in started:
        for one in psutil.Process(process.pid).children(recursive=True):
            one.send_signal(signal.SIGKILL)
        process.kill()
        process.wait()
    os.close(master)
    os.close(slave)


def strength(path):
    candidate = scan(os.environ["HOME"])[path]
    return "weak" if candidate.can_be_overruled else candidate.verdict


@pytest.mark.parametrize(
    ("command", "typed", "processes", "expected"),
    [
        ("sh", "", 1, "weak"),
        ("bash --rcfile /dev/null -i", "", 1, "weak"),
        ("vim", "", 1, "weak"),
        ("less", "", 1, "weak"),
        ("sh", "vim", 2, "weak"),
        ("sh", "(cd /; exec sleep 600) &", 2, "skip"),
        ("sh -c 'read _'", "", 1, "skip"),
        ("sh /dev/stdin", "", 1, "skip"),
        ("vim -c 'read _' - node_modules/right/index.js", "", 1, "skip"),
        ("vim -c 'read _' - --headless", "", 1, "skip"),
    ],
)
def test_only_standing_in_a_project_is_weak(web, terminal, command, typed, processes, expected):
    terminal(command, web.parent, typed, processes)
    assert strength(web) == expected


def test_shell_that_reads_a_script_from_a_pipe_is_not_weak(web):
    with subprocess.Popen(["sh"], stdin=subprocess.PIPE, cwd=web.parent):
        assert strength(web) == "skip"


def test_shell_in_the_candidate_is_not_weak(web, terminal):
    terminal("sh", web / "left")
    assert strength(web) == "skip"


def test_strong_user_is_never_hidden_behind_a_weak_one(home, web, terminal, child):
    terminal("sh", web.parent)
    assert scan(home, ignore_idle=True)[web].ready
    server = child(cwd=web.parent)
    terminal("less", web.parent)
    candidate = scan(home, ignore_idle=True)[web]
    assert candidate.status == "skip" and f"(pid {server.pid})" in candidate.reasons[0].text


def test_tmux_session_named_after_the_project(home, web, tmux):
    others = [projects.node(home / "code" / name) for name in ("webapp", "ui", "db")]
    tmux("new-session", "-d", "-s", "ui_Web-2", "cat")
    tmux("new-session", "-d", "-s", "db", "cat")
    assert list(map(strength, (web, *others))) == ["weak", "ready", "ready", "weak"]
    assert "ui_Web-2" in scan(web.parent)[web].reasons[0].text


@pytest.mark.parametrize("root", ["", "code", "code/acme/shop/apps/site"])
@pytest.mark.parametrize(
    ("session", "status"), [("code", "ready"), ("acme", "skip"), ("shop", "skip"), ("apps", "ready")]
)
def test_tmux_session_counts_by_the_same_rule_whatever_dir_is(home, web, tmux, root, session, status):
    shop = repository(home / "code/acme/shop", {".gitignore": "node_modules\n", "apps/api/main.go": ""})
    site = projects.node(shop / "apps/site", in_git=False)
    tmux("new-session", "-d", "-s", session, "cat")
    assert scan(home / root)[site].status == status


def test_tmux_server_that_was_started_in_the_project_is_weak(web, tmux):
    tmux("new-session", "-d", "-s", "other", "-c", "/", "cat", cwd=web.parent)
    assert strength(web) in ("weak", "ready")  # some versions leave that directory


def test_own_tmux_session_holds_nothing(home, web, tmux):
    command = f"{shlex.join(COMMAND)} -0 > ~/part; mv ~/part ~/out"
    tmux("new-session", "-d", "-s", "web", "-c", web.parent, command)
    until((home / "out").exists)
    assert (home / "out").read_text() == f"{web}\0"


@pytest.mark.parametrize(("typed", "name"), [("vim", "vim"), ("sleep 600", "sleep")])
def test_reason_names_the_program_and_not_its_shell(home, terminal, typed, name):
    modules = projects.node(home / "p")
    terminal("sh", modules.parent, typed, 2)
    assert scan(home)[modules].reasons[0].text.startswith(f"{name} (pid")
