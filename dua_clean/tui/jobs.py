"""The TUI's slow work. Each job is a generator run in a process of its own, which yields messages.

A busy thread would slow every key press, and a stuck one could not be quit. Nothing here imports
Textual, so the first scan is under way while Textual loads.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from dua_clean import display, paths
from dua_clean.disposal import report, tombstones, undo
from dua_clean.disposal.disposer import Disposer, fit_for_mode
from dua_clean.evidence import mounts, tree
from dua_clean.model import Candidate, Choice, InputError, Mode, Result, Usage
from dua_clean.scan.children import Channel, Child
from dua_clean.scan.filters import Filters, filtered_scan
from dua_clean.scan.pool import Job, Pool
from dua_clean.scan.survey import Survey
from dua_clean.scope import Scope

_PER_MESSAGE = 50
_BYTES_AT_ONCE = 16_384  # about a millisecond or two of the UI's time
_SEND_EVERY = 0.05


class JobFailed(Exception):
    """The message is a sentence for the user."""


class Scanned(NamedTuple):
    candidates: list[Candidate]
    entries_seen: int
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()


class Rechecked(NamedTuple):
    """A candidate as it stands for each mode, since quarantine and trash can be out of reach."""

    by_mode: dict[Mode | None, Candidate]


class Entry(NamedTuple):
    """A file or directory inside a candidate."""

    path: str
    is_directory: bool
    usage: Usage


class Background:
    """A job that starts at once. Leaving `messages`, by cancellation too, ends its process."""

    def __init__(self, job: Callable[..., Iterator[object]], *arguments: object) -> None:
        self._child = Child(_run, job, arguments)

    def stop(self) -> None:
        self._child.stop()

    async def messages(self) -> AsyncIterator[Any]:
        import asyncio  # after the first scan has been forked, which has no use for it

        loop, channel = asyncio.get_running_loop(), self._child.channel
        descriptor, readable = channel.socket.fileno(), asyncio.Event()
        try:
            while True:
                readable.clear()
                loop.add_reader(descriptor, readable.set)
                try:
                    await readable.wait()
                finally:
                    loop.remove_reader(descriptor)
                began = time.monotonic()
                for message in channel.receive(_BYTES_AT_ONCE):
                    if isinstance(message, JobFailed):
                        raise message
                    if message is None:
                        return
                    yield message
                await asyncio.sleep(min(0.1, time.monotonic() - began))  # half the time is for the keys
        except EOFError:
            raise JobFailed("Its process ended unexpectedly.") from None
        finally:
            self.stop()


def _run(channel: Channel, job: Callable[..., Iterator[object]], arguments: tuple[object, ...]) -> None:
    os.nice(6)  # the screen comes first
    try:
        for message in job(*arguments):
            channel.send(message)
    except (InputError, OSError) as error:
        channel.send(JobFailed(display.cause(error) if isinstance(error, OSError) else str(error)))
    except Exception as error:  # a fault of our own, which must not look like an empty answer
        channel.send(JobFailed(repr(error)))
    channel.send(None)


def scan(scope: Scope, filters: Filters) -> Iterator[Scanned]:
    with Survey(scope) as survey:
        progress, sent = survey.progress, 0.0
        for batch in filtered_scan(survey, filters):
            if batch or time.monotonic() - sent > _SEND_EVERY:
                sent = time.monotonic()
                for start in range(0, len(batch) or 1, _PER_MESSAGE):
                    yield Scanned(
                        batch[start : start + _PER_MESSAGE], progress.directories + progress.entries
                    )
    problems = sorted(progress.problems + tombstones.report(scope.host))
    yield Scanned([], progress.directories + progress.entries, problems, progress.notes)


def recheck(scope: Scope, choices: list[Choice], modes: tuple[Mode | None, ...]) -> Iterator[Rechecked]:
    with Survey(scope) as survey:
        for batch in survey.recheck(choices):
            for candidate in batch:
                yield Rechecked({mode: fit_for_mode(candidate, mode, scope.host) for mode in modes})


def dispose(
    scope: Scope, choices: list[Choice], mode: Mode | None, sizes: str
) -> Iterator[Result | list[str]]:
    """Each result, then the summary."""
    results = []
    with Survey(scope) as survey, Disposer(survey) as disposer:
        for result in disposer.dispose(choices, mode):
            results.append(result)
            yield result
        warnings = [*disposer.finished, *disposer.unfinished, *filter(None, [disposer.journal.failure])]
    yield report.sentences(results, disposer.freed, sizes) + warnings


def restore(scope: Scope, batch: str | None) -> Iterator[tuple[str, str | None]]:
    """Each path of a quarantined batch, with the reason why it stays there if it does."""
    for item, objection in undo.restore(undo.select(scope.host, batch), scope):
        yield item.path or item.slot, objection


def look_inside(scope: Scope, directory: str) -> Iterator[list[Entry]]:
    """The entries of a directory with their sizes. No symlink is followed and no mount entered."""
    if os.path.realpath(directory) != directory:
        raise InputError(f"{directory} has become a symlink.")
    entries: list[Entry] = []
    mount_points = mounts.mount_points()

    def measured(walk: tree.Walk, parts: list[tree.Sums], failure: str | None) -> None:
        entries.append(Entry(walk.top, True, Usage() if failure else tree.combine(walk, parts).usage))

    with Pool(scope.workers) as pool:
        for name in os.listdir(directory):
            path = paths.child(directory, name)
            try:
                status = os.lstat(path)
            except FileNotFoundError:
                continue
            if stat.S_ISDIR(status.st_mode) and path not in mount_points:
                walk = tree.Walk(path, scope.apparent_size, scope.count_hard_links)
                parts: list[tree.Sums] = []
                pool.add(
                    Job(tree.measure, (walk,), tree.start(path), parts.append, partial(measured, walk, parts))
                )
            else:
                size = status.st_size if scope.apparent_size else status.st_blocks * 512
                entries.append(Entry(path, False, Usage(size, size, 1, status.st_mtime)))
        while pool.jobs:
            pool.step(1)
    yield entries
