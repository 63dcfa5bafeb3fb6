import ctypes
import gc
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from dua_clean.guard.links import Links
from dua_clean.guard.referrers import SYSTEM_COMMANDS
from dua_clean.model.host import Host
from dua_clean.scan import scanner
from dua_clean.system import processes, tmux
from fixtures.build import scratch_environment
from tests.fence import sitecustomize as fence
from tests.support import forked


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """More than there are processors, since many tests wait for a time-out, a tool or the screen."""
    return (yield) + 3


def pytest_collection_finish():
    gc.freeze()  # all that is loaded by now stays, so no collection need look at it
    gc.set_threshold(10_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    """A fork costs by the size of this process, so what a large test used goes back to the system."""
    own = psutil.Process()
    before = own.memory_info().rss
    result = yield
    if own.memory_info().rss > before + (4 << 20) and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        gc.collect()
        libc.malloc_trim(0)
    return result


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch):
    """Every test lives in a scratch home, with an environment that leads nowhere else."""
    scratch = tmp_path.resolve() / "home"
    scratch.mkdir()
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    # A short name, because tmux's socket path is limited to about 100 bytes.
    for name, value in scratch_environment(scratch, tmp_path_factory.mktemp("t")).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(scratch)
    # Every Python that a test starts puts up the same fence as this one, as it starts.
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(fence.__file__))
    monkeypatch.setenv(fence.VARIABLE, str(scratch.parent))
    return scratch


@pytest.fixture(scope="session")
def _own_libraries():
    """What this process had mapped before any test made a directory."""
    return processes.read(os.getpid(), Host.current()).mapped


@pytest.fixture(autouse=True)
def _apart_from_other_tests(home, monkeypatch, _own_libraries):
    """A running npm keeps npm's cache whatever its home, so one test must not see another's."""
    read, ours = processes.read, str(home.parent)

    def unless_another_tests(pid, host):
        process = read(pid, host)
        if not process or (pid != os.getpid() and process.variables.get(fence.VARIABLE, ours) != ours):
            return None
        return process._replace(mapped=process.mapped - _own_libraries)

    monkeypatch.setattr(processes, "read", unless_another_tests)


@pytest.fixture(autouse=True)
def _apart_from_the_machine(home, monkeypatch):
    """Older processes, the links in /usr/bin and a tmux with no server cannot lead into a new directory.

    Reading them is most of a small command's work, so only a new interpreter does.
    """
    pids, directories, sessions = psutil.pids, Links.command_directories, tmux.read
    older, sockets = set(pids()) - {os.getpid()}, Path(os.environ["TMUX_TMPDIR"])

    def sessions_if_any(program, env):
        is_usual = os.path.dirname(program or "") in SYSTEM_COMMANDS and "TMUX" not in env
        if is_usual and env.get("TMUX_TMPDIR") == str(sockets) and not any(sockets.glob("tmux-*")):
            return tmux.Sessions()
        return sessions(program, env)

    monkeypatch.setattr(psutil, "pids", lambda: [pid for pid in pids() if pid not in older])
    monkeypatch.setattr(tmux, "read", sessions_if_any)
    monkeypatch.setattr(
        Links,
        "command_directories",
        lambda links: [path for path in directories(links) if path not in SYSTEM_COMMANDS],
    )


@pytest.fixture(autouse=True)
def _without_waiting_for_the_disk(monkeypatch):
    """No test cuts the power. A new interpreter still flushes."""
    monkeypatch.setattr(os, "fsync", os.fstat)


@pytest.fixture
def inline(monkeypatch):
    """For tests of verdicts and not of processes: a forked command starts no workers."""
    monkeypatch.setattr(scanner, "Pool", forked.PoolWithoutWorkers)


@pytest.fixture
def child():
    """Start a Python child that runs `code`, and return once it has. It waits until the test ends."""
    started = []

    def start(code="", *arguments, executable=sys.executable, **options):
        script = f"import sys\n{code}\nprint(flush=True)\nsys.stdin.read()"
        options.setdefault("cwd", "/")
        command = [str(executable), "-c", script, *map(str, arguments)]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        started.append(process)
        assert process.stdout.readline() == b"\n"
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()
