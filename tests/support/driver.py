"""Runs the real command in a child process, and looks at the disk."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from dua_clean.guard.snapshot_taker import SnapshotTaker
from dua_clean.model.host import Host
from dua_clean.model.options import Options, Scope
from dua_clean.scan.scanner import Scanner
from dua_clean.system import config
from fixtures.build import write
from tests.support import forked

COMMAND = [sys.executable, "-m", "dua_clean"]
_SETPRIV = ("setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner")
_OUTER_PATH = os.environ.get("PATH", "")  # before any test scrubs it


def real_tool(name):
    """Put an installed program on this test's PATH and return it, or skip the test."""
    if not (program := shutil.which(name, path=_OUTER_PATH)):
        pytest.skip(f"needs {name}")
    link = Path(os.environ["TMPDIR"], "bin", name)
    if not link.is_symlink():
        link.symlink_to(program)
    return program


def unprivileged():
    """A command prefix under which permission bits bite, for root too."""
    if os.geteuid():
        return ()
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is missing")
    return _SETPRIV


def run(*arguments, prefix=(), command=None, first="", expect=0, **options):
    """Run dua-clean. `first` is Python code to run before it, and `expect=None` takes any exit status.

    With no `command` or other special need, it runs in a fork of this process, which has loaded it already.
    """
    words = list(map(str, arguments))
    is_plain = command is None and prefix in ((), _SETPRIV) and options.keys() <= {"env", "cwd"}
    if is_plain and sys.platform == "linux":
        done = forked.run(words, first=first, unprivileged=bool(prefix), **options)
    else:
        options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            [*prefix, *(command or (patched(first) if first else COMMAND)), *words],
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=120,
            **options,
        )
    assert "Traceback" not in done.stderr and "fault of its own" not in done.stderr, done.stderr
    assert expect in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
    return done


def without_privileges(function):
    """What `function` returns in a process that permission bits apply to."""
    return forked.call(function, unprivileged=bool(unprivileged()))


def document(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def entries(*arguments, **options):
    """The JSON entries of any command, by path."""
    return {Path(entry["path"]): entry for entry in document(*arguments, **options)["entries"]}


def listing(*arguments, **options):
    return entries("--once", *arguments, **options)


def sweep(*arguments, **options):
    return entries("--apply", "--yes", *arguments, **options)


def codes(entry):
    return [reason.partition(":")[0] for reason in entry["reasons"]]


def snapshot(directory):
    """Every name, mode, link target and byte under a directory."""
    found = {}
    for above, directories, files in os.walk(directory):
        for path in (Path(above, name) for name in directories + files):
            content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            found[path] = (path.lstat().st_mode, content)
    return found


def without(picture, *removed):
    return {path: value for path, value in picture.items() if not any(map(path.is_relative_to, removed))}


def verdicts(*arguments, **options):
    """What the listing says of each path: its status, or `review`."""
    found = listing(*arguments, **options)
    return {
        p: "review" if (e["status"], e["tier"]) == ("ready", "review") else e["status"]
        for p, e in found.items()
    }


def scope_for(*roots, **settings):
    host = Host.current()
    return Scope(host, tuple(map(str, roots)), config.load(host), Options(**settings))


def scan(*roots, **settings):
    """Scan inline, which is quicker than the command. Candidates by path."""
    scope = scope_for(*roots, **settings)
    with Scanner(scope, SnapshotTaker(scope).take(())) as scanner:
        return {Path(candidate.path): candidate for batch in scanner.scan() for candidate in batch}


def judged(path, root=None, **settings):
    """The verdict on one path, and its reason codes."""
    candidate = scan(root or Path.home(), **settings)[path]
    return candidate.verdict, {reason.code for reason in candidate.reasons}


def configure(text):
    return write(Path.home() / ".config/dua-clean", {"config.toml": text}) / "config.toml"


def du(*directories, options=()):
    """The bytes that these take together."""
    output = subprocess.run(["du", "-scB1", *options, *directories], capture_output=True, check=True).stdout
    return int(output.splitlines()[-1].split()[0])


def until(condition, limit=60):
    """Poll for something that another process does. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + limit
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def patched(code):
    """The command, with `code` run first. Forked workers inherit what it changes."""
    return [sys.executable, "-c", f"import os, sys\n{code}\nfrom dua_clean.cli.start import run\nrun()"]


def in_own_mounts(script, **variables):
    """Run a shell script in a private mount namespace. `dua` in it is the command."""
    unshare = ["unshare", "-m"] if os.geteuid() == 0 else ["unshare", "-rm"]
    probe = [*unshare, "mount", "-t", "tmpfs", "none", os.environ["TMPDIR"]]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("private mounts are not allowed here")
    script = f'set -e\ndua() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}'
    env = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [*unshare, "sh", "-c", script], env=env, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, (done.stdout, done.stderr)
    assert "Traceback" not in done.stderr
    return done


@contextmanager
def at_the_prompt(*arguments, command=COMMAND):
    """Run a sweep on a terminal up to its question. Yields a function that answers it."""
    master, terminal = os.openpty()
    words = [*command, "--apply", "--json", *map(str, arguments)]
    with subprocess.Popen(words, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            asked = b""
            while not asked.endswith(b"[y/N] "):
                more = os.read(process.stderr.fileno(), 4096)
                assert more, asked
                asked += more

            def answer(text="y"):
                os.write(master, f"{text}\n".encode())
                output = process.communicate(timeout=120)[0]
                found = json.loads(output)["entries"] if output else []
                return process.returncode, {Path(entry["path"]): entry for entry in found}

            yield answer
        finally:
            process.kill()
            os.close(master)
            os.close(terminal)
