"""The one way from a selection to the disk. The TUI, the sweep and `apply` all come through here."""

from __future__ import annotations

import fcntl
import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

from dua_clean import display, guard, paths
from dua_clean.disposal import journal, quarantine, tombstones, trash
from dua_clean.disposal.delete import Deleter
from dua_clean.evidence import locks, mounts, programs
from dua_clean.finders.recognition import GONE
from dua_clean.model import Candidate, Choice, Host, Kind, Mode, Outcome, Result, Tier, hold, refuse
from dua_clean.scan.survey import Survey

_MOST_PENDING = 16
_UNINSTALL_TIMEOUT = 600
# How rbenv, nodenv and asdf say that they cannot uninstall without a plugin.
_NEEDS_PLUGIN = re.compile(r"no such command .uninstall|No such plugin")


def mode_for(candidate: Candidate, named: Mode | None) -> Mode:
    return named or (Mode.QUARANTINE if candidate.tier is Tier.REVIEW else Mode.DELETE)


def fit_for_mode(candidate: Candidate, named: Mode | None, host: Host) -> Candidate:
    """Quarantine and trash are renames and never copies, so they cannot cross filesystems."""
    mode = mode_for(candidate, named)
    if not candidate.ready or mode is Mode.DELETE:
        return candidate
    try:
        if mode is Mode.TRASH and trash.reachable(candidate.path, host):
            return candidate
        if mode is Mode.QUARANTINE and mounts.can_rename(candidate.path, quarantine.location(host)):
            return candidate
    except FileNotFoundError:
        return candidate.with_reasons(GONE)
    except OSError as error:
        return candidate.with_reasons(hold("unreadable", display.cause(error)))
    sentence = f"the {mode} is on another filesystem, and nothing is ever copied; use --mode delete"
    return candidate.with_reasons(refuse("other-filesystem", sentence))


def _with_links_as_shown(candidate: Candidate, choice: Choice) -> Candidate:
    """Each removal takes links from those still to go, and a total would then count the files again."""
    if candidate.ready and choice.shown and choice.shown.shared:
        return replace(candidate, usage=choice.shown)
    return candidate


class Disposer:
    """Entering it finishes what earlier runs left half done, unless another run is at work."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._host = survey.scope.host
        self.journal = journal.Journal(self._host, journal.new_batch())
        self.deleter = Deleter(survey.pool, self.journal)
        self.finished: list[str] = []
        self.unfinished: list[str] = []
        self._beacon: int | None = None
        self._results: deque[Result] = deque()
        self._quarantined = 0
        self._free_before: dict[int, tuple[str, int]] = {}

    def __enter__(self) -> Self:
        with suppress(OSError):  # on a full disk we go on without one
            os.makedirs(self._host.state_dir, 0o700, exist_ok=True)
            self._beacon = os.open(self._host.beacon_file, os.O_RDWR | os.O_CREAT, 0o600)
        if self._lock(fcntl.LOCK_EX | fcntl.LOCK_NB):
            self._finish_tombstones()
        self._lock(fcntl.LOCK_SH)
        return self

    def __exit__(self, *_: object) -> None:
        if self._beacon is not None:
            os.close(self._beacon)

    @property
    def freed(self) -> int:
        """The measured change in free space. Other programs' writes count in it too."""
        change = 0
        for directory, before in self._free_before.values():
            with suppress(OSError):
                change += mounts.free_space(directory) - before
        return change

    def dispose(self, choices: Iterable[Choice], mode: Mode | None) -> Iterator[Result]:
        """One result for each choice. Each passes the whole guard again, immediately before it goes."""
        ordered = sorted(choices, key=lambda choice: choice.path)
        for choice, checked in zip(ordered, self._survey.last_checks(ordered), strict=True):
            candidate = fit_for_mode(_with_links_as_shown(checked, choice), mode, self._host)
            if candidate.ready:
                self._dispose(candidate, mode_for(candidate, mode))
            else:
                self._results.append(Result.stopped(candidate))
            yield from self._results_until(0 if candidate.find.kind is Kind.TOOLCHAIN else _MOST_PENDING)
        yield from self._results_until(0)

    def measure_from_now(self, directory: str) -> None:
        with suppress(OSError):
            device = os.stat(directory).st_dev
            if device not in self._free_before:
                self._free_before[device] = (directory, mounts.free_space(directory))

    def _results_until(self, pending: int) -> Iterator[Result]:
        while self._results or self.deleter.pending > pending:
            if self._results:
                yield self._results.popleft()
            else:
                self.deleter.wait(self.deleter.pending - 1)

    def _dispose(self, candidate: Candidate, mode: Mode) -> None:
        sys.audit("dua_clean.dispose", candidate.path)  # a hook can veto it, as the test suite's does
        self.measure_from_now(paths.parent(candidate.path))
        try:
            with self._survey.guard.locks_taken(candidate.find):
                self._act(candidate, mode)
        except (locks.Held, OSError) as error:
            self._results.append(Result.stopped(candidate.with_reasons(guard.lock_reason(error))))

    def _act(self, candidate: Candidate, mode: Mode) -> None:
        path, identity, size = candidate.path, candidate.usage.identity, candidate.usage.size
        assert identity is not None  # what is ready was opened
        try:
            if mode is Mode.QUARANTINE:
                self._quarantined += 1
                quarantine.store(candidate, self._host, self.journal.batch, self._quarantined)
                self._record(Result(candidate, Outcome.QUARANTINED, self.journal.batch))
            elif mode is Mode.TRASH:
                trash.send(candidate, self._host)
                self._record(Result(candidate, Outcome.TRASHED))
            elif result := self._uninstall(candidate):
                self._record(result)
            elif not self.deleter.bury(path, identity, size, done := partial(self._deleted, candidate)):
                self.deleter.remove_in_place(path, identity, done)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not os.path.lexists(path):
                self._results.append(Result.stopped(candidate.with_reasons(GONE)))
            else:
                self._record(Result(candidate, Outcome.FAILED, display.cause(error)))

    def _uninstall(self, candidate: Candidate) -> Result | None:
        """Through the version manager. None if there is none that can, and so a plain delete is right."""
        command = candidate.find.uninstall
        program = programs.locate(command[0], self._host.env) if command else None
        if program is None:
            return None
        answer = programs.run([program, *command[1:]], self._host.env, _UNINSTALL_TIMEOUT)
        spelt = " ".join(command)
        if answer.status and _NEEDS_PLUGIN.search(answer.errors + answer.output.decode(errors="replace")):
            return None
        if answer.status:
            return Result(candidate, Outcome.FAILED, f"{spelt}: {answer.complaint}")
        if os.path.lexists(candidate.path):
            return Result(candidate, Outcome.FAILED, f"{spelt} left it in place")
        return Result(candidate, Outcome.REMOVED, f"by {spelt}")

    def _deleted(self, candidate: Candidate, failure: str | None, tombstone: str | None) -> None:
        if failure:
            rest = f"what is left is in {tombstone}" if tombstone else "it may be partly removed"
            self._record(Result(candidate, Outcome.FAILED, f"{failure}; {rest}"), tombstone=tombstone)
        else:
            self._record(Result(candidate, Outcome.REMOVED), tombstone=tombstone)

    def _record(self, result: Result, **more: object) -> None:
        find, size = result.candidate.find, result.candidate.usage.size
        fields = {key: value for key, value in (more | {"detail": result.detail}).items() if value}
        self.journal.write(result.outcome, path=find.path, rule=find.rule, sizeBytes=size, **fields)
        self._results.append(result)

    def _lock(self, operation: int) -> bool:
        try:
            if self._beacon is not None:
                fcntl.flock(self._beacon, operation)
        except OSError as error:
            return not isinstance(error, BlockingIOError)  # a filesystem without locks has no holder
        return True

    def _finish_tombstones(self) -> None:
        def done(had_content: bool, failure: str | None, tombstone: str | None) -> None:
            if failure:
                self.unfinished.append(f"{tombstone} could not be finished: {failure}")
            else:
                self.finished.append(f"finished the interrupted removal in {tombstone}")
                self.journal.write("finished", path=tombstone, tombstone=tombstone, hadContent=had_content)

        try:
            standing = tombstones.unfinished(self._host)
        except OSError as error:
            self.unfinished.append(f"the journal could not be read: {display.cause(error)}")
            return
        for tombstone in standing:
            self.measure_from_now(paths.parent(tombstone))
            try:
                content = tombstones.content_of(tombstone)
                self.deleter.finish(tombstone, content, partial(done, content is not None))
            except OSError as error:
                done(False, display.cause(error), tombstone)
        self.deleter.wait()
