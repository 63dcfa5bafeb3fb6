"""Runs one step of a recipe, and passes on what its tool says."""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Callable, Generator
from contextlib import suppress

from dua_clean.model.action import Words
from dua_clean.model.host import Host
from dua_clean.model.recipe import Step
from dua_clean.system import programs

_LONGEST_LINE = 4096
_TIME_TO_END = 5  # seconds


def run(
    words: Words, step: Step, host: Host, may_ask: bool, tick: Callable[[], None]
) -> Generator[str, None, int]:
    """Yields the lines of its output, and returns its status. It ends with this generator.

    `tick` is called at least once a second. If it `may_ask`, the tool keeps the terminal, for a password.
    """
    unset = {variable for variable, value in step.env if not value}
    given = {**host.env, "NO_COLOR": "1", **dict(step.env), "PWD": step.directory}
    env = {variable: value for variable, value in given.items() if variable not in unset}
    if not os.path.isdir(step.directory):
        raise OSError(f"{step.directory} is gone")
    program = os.path.join(step.directory, words[0]) if "/" in words[0] else programs.locate(words[0], env)
    if program is None:
        raise OSError(f"{words[0]} is not on PATH")
    sys.audit("dua_clean.command", words, env)
    with programs.started(
        [program, *words[1:], *step.private],
        changes_files=True,
        cwd=step.directory,
        env=env,
        stdin=None if may_ask else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=not may_ask,
    ) as process:
        assert process.stdout
        owner = process.pid if may_ask else -process.pid  # which is its whole group
        try:
            with process.stdout:
                yield from _lines(process, process.stdout.fileno(), tick)
                return process.wait()
        finally:
            _end(process, owner)


def _lines(
    process: subprocess.Popen[bytes], output: int, tick: Callable[[], None]
) -> Generator[str, None, None]:
    """A daemon that the tool leaves behind may keep the pipe open, so its own end counts too."""
    rest = b""
    while True:
        tick()
        if select.select([output], [], [], 1)[0]:
            if not (more := os.read(output, 1 << 16)):
                break
            *lines, rest = (rest + more).split(b"\n")
            rest = rest[-_LONGEST_LINE:]
            yield from (line.rstrip(b"\r").rpartition(b"\r")[2].decode(errors="replace") for line in lines)
        elif process.poll() is not None:
            break
    if rest:
        yield rest.decode(errors="replace")


def _end(process: subprocess.Popen[bytes], owner: int) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            with suppress(OSError, subprocess.TimeoutExpired):
                os.kill(owner, number)
                process.wait(_TIME_TO_END)
