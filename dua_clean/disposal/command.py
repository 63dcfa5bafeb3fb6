"""Running a tool's own command in place of a removal."""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from dua_clean.model import shell
from dua_clean.model.action import RunCommand, Uninstall, Words, commands_of
from dua_clean.model.candidate import Candidate, Outcome, Result
from dua_clean.model.content import Walk
from dua_clean.model.host import Host
from dua_clean.model.reasons import Code, Reason, skip
from dua_clean.model.usage import Usage
from dua_clean.system import programs, tree
from dua_clean.system.pool import Job, Pool

PATIENCE = 60  # seconds, and one more for each of these entries
_ENTRIES_A_SECOND = 500
_PATIENCE_UNSIZED = 600  # for what is no directory
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Signalled(BaseException):
    pass


@contextmanager
def stopped_by_signals(record: Callable[[str], None]) -> Iterator[None]:
    """A signal ends what runs meanwhile, is recorded, and then has its usual effect."""
    heard: list[int] = []

    def hear(number: int, _: object) -> None:
        heard.append(number)
        if len(heard) == 1:
            raise _Signalled

    is_main = threading.current_thread() is threading.main_thread()
    taken = (n for n in _SIGNALS if is_main and signal.getsignal(n) not in (signal.SIG_IGN, None))
    before = {number: signal.signal(number, hear) for number in taken}
    try:
        yield
    except _Signalled:
        record(f"its tool's command was stopped by {signal.Signals(heard[0]).name}, and may have done a part")
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if heard:
        signal.raise_signal(heard[0])
        raise KeyboardInterrupt  # a caller's own handler let it pass, but the command is not run again


def clean(
    candidate: Candidate, action: RunCommand, host: Host, before: Usage, measure: Callable[[], Usage]
) -> Result:
    answer, words = None, Words()
    patience = _PATIENCE_UNSIZED if candidate.find.told else _patience(before)
    for words in commands_of(action):
        if (answer := _run(words, {**host.env, **dict(action.env)}, patience)) is None:
            return Result.stopped(
                candidate.with_reasons(skip(Code.NO_TOOL, f"{words[0]} is no longer on PATH"))
            )
        if answer.status:
            break
    after = measure()
    freed = max(0, before.reclaim - after.reclaim)
    if answer and answer.status:
        return Result(candidate, Outcome.FAILED, _failure(words, answer), freed)
    if freed or (candidate.find.told and after.entries < before.entries):
        outcome = Outcome.TRIMMED if candidate.find.is_trim else Outcome.REMOVED
        return Result(candidate, outcome, f"by {shell.command(words)}" if words else "", freed)
    in_vain = skip(Code.OWN_COMMAND, f"{shell.command(words) or 'its trim'} ran, and freed nothing")
    return Result.stopped(candidate.with_reasons(in_vain))


def uninstall(candidate: Candidate, action: Uninstall, host: Host) -> Result | None:
    """None if its manager is missing, or has no such command."""
    words = action.command
    answer = _run(words, host.env, _patience(candidate.usage)) if words else None
    if answer is None or (answer.status and action.unable and re.search(action.unable, answer.text)):
        return None
    if answer.status:
        return Result(candidate, Outcome.FAILED, _failure(words, answer))
    if os.path.lexists(candidate.path):
        return Result(candidate, Outcome.FAILED, f"{shell.command(words)} left it in place")
    return Result(candidate, Outcome.REMOVED, f"by {shell.command(words)}")


def _patience(usage: Usage) -> float:
    return PATIENCE + usage.entries / _ENTRIES_A_SECOND


def _run(words: Words, env: Mapping[str, str], patience: float) -> programs.Answer | None:
    """None if the program is not on PATH."""
    if (program := programs.locate(words[0], env)) is None:
        return None
    sys.audit("dua_clean.command", words, env)
    return programs.run([program, *words[1:]], env, patience, changes_files=True)


def _failure(words: Words, answer: programs.Answer) -> str:
    return f"{shell.command(words)}: {answer.complaint}"


def usage_of(path: str, pool: Pool) -> Usage:
    walk, parts, ended = Walk(path), list[tree.Sums](), list[Reason | None]()
    pool.add(Job(tree.measure, (walk,), tree.start(path), parts.append, ended.append, large=True))
    while not ended:
        pool.step(0.1)
    if ended[0]:
        raise OSError(f"{path} could not be measured: {ended[0].text}")
    return tree.combine(walk, parts).usage
