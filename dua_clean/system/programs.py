"""Running another program for its answer, with no shell and no terminal."""

import errno
import fcntl
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from dua_clean.model.secrets import without_secrets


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
    command: Sequence[str], env: Mapping[str, str], timeout: float, cwd: str = "/", stdin: bytes = b""
) -> Answer:
    """A program that cannot start, or does not end in time, is an OSError. Its children end with it."""
    from subprocess import PIPE, Popen, TimeoutExpired  # many scans run no program

    with lifeline(own_session=True) as keywords:
        process = Popen(command, env=env, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=PIPE, **keywords)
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
def lifeline(own_session: bool) -> Iterator[dict[str, Any]]:
    """Keywords for `Popen`. If this process is killed meanwhile, Linux kills that one, or its group."""
    theirs, ours = os.pipe()

    def own_it() -> None:
        fcntl.fcntl(theirs, fcntl.F_SETOWN, -os.getpid() if own_session else os.getpid())

    try:
        if sys.platform == "linux":
            fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
        yield {"start_new_session": own_session, "pass_fds": [theirs], "preexec_fn": own_it}
    finally:
        fcntl.fcntl(theirs, fcntl.F_SETFL, 0)
        os.close(theirs)
        os.close(ours)
