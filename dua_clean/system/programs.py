"""Running another program for its answer, with no shell and no terminal."""

import errno
import fcntl
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from dua_clean.model.secrets import without_secrets

if TYPE_CHECKING:
    from subprocess import Popen


class Answer(NamedTuple):
    status: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.errors + self.output.decode(errors="replace")

    @property
    def complaint(self) -> str:
        return without_secrets(next(iter(self.errors.strip().splitlines()), f"exit status {self.status}"))


def search_path(env: Mapping[str, str]) -> list[str]:
    """The absolute entries of PATH. A relative one would run whatever a scanned project holds."""
    entries = env.get("PATH", os.defpath).split(os.pathsep)
    return list(dict.fromkeys(entry for entry in entries if os.path.isabs(entry)))


def locate(name: str, env: Mapping[str, str]) -> str | None:
    for directory in search_path(env):
        path = os.path.join(directory, name)
        if os.access(path, os.X_OK) and os.path.isfile(path):
            return path
    return None


def run(
    command: Sequence[str],
    env: Mapping[str, str],
    timeout: float,
    cwd: str = "/",
    stdin: bytes = b"",
    changes_files: bool = False,
) -> Answer:
    """A program that cannot start, or does not end in time, is an OSError. Its children end with it."""
    from subprocess import PIPE, TimeoutExpired  # many scans run no program

    streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
    with started(command, changes_files, env=env, cwd=cwd, start_new_session=True, **streams) as process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except TimeoutExpired as error:
            raise OSError(errno.ETIMEDOUT, f"no answer in {timeout:.0f} seconds", command[0]) from error
        finally:
            # Late or interrupted. One that is stuck on a dead mount cannot be waited for.
            for number in (signal.SIGTERM, signal.SIGKILL) if process.returncode is None else ():
                with suppress(OSError, TimeoutExpired):
                    os.killpg(process.pid, number)
                    process.communicate(timeout=1)
    return Answer(process.returncode, output, errors.decode(errors="replace"))


@contextmanager
def started(command: Sequence[str], changes_files: bool, **keywords: Any) -> Iterator["Popen[bytes]"]:
    """As `Popen`. If we are killed or interrupted meanwhile, Linux kills it, and any group of its own.

    One that `changes_files` is tied to us before it runs. The others are spared the slower start.
    """
    from subprocess import Popen

    theirs, ours = os.pipe()  # when ours closes, the owner of the other end gets the signal

    def tie(pid: int = 0) -> None:
        pid = pid or os.getpid()
        with suppress(OSError):  # it may have ended already
            fcntl.fcntl(theirs, fcntl.F_SETOWN, -pid if keywords["start_new_session"] else pid)

    try:
        if sys.platform == "linux":
            fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
        process = Popen(command, pass_fds=[theirs], preexec_fn=tie if changes_files else None, **keywords)
        tie(process.pid)
        yield process
        fcntl.fcntl(theirs, fcntl.F_SETFL, 0)  # a daemon that it has left may stay
    finally:
        os.close(ours)
        os.close(theirs)
