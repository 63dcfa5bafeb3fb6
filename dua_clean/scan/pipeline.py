"""Finds flow in, are examined on the pool, and flow out with the guard's verdict on each alone."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from dua_clean.guard import verdict
from dua_clean.guard.age import Stopwatch
from dua_clean.guard.snapshot import Snapshot
from dua_clean.model import paths
from dua_clean.model.candidate import Candidate, Find, Findings, Kind
from dua_clean.model.options import Scope
from dua_clean.model.progress import Progress
from dua_clean.model.reasons import Reason
from dua_clean.model.usage import Usage
from dua_clean.scan import registry
from dua_clean.scan.examiner import Examiner
from dua_clean.scan.messages import Checking, Examined, Unfinished, Walked
from dua_clean.scan.protocol import passed_by
from dua_clean.scan.sightings import Sightings
from dua_clean.scan.survey import Wanted
from dua_clean.scan.walk import OneWalk
from dua_clean.system import children, ownership, textfile, tree
from dua_clean.system.pool import Job, Pool

MOST_ACTIVE = 32
_TICK = 0.1
_AHEAD_AGE = 0.1
_FIRST_ROW = 0.4


def save(findings: Findings) -> Findings:
    """Write what a finder wants remembered. A full disk must not break a scan, so a failure is a note."""
    for path, content in findings.to_save:
        try:
            ownership.make_directories(paths.parent(path))
            textfile.replace(path, content, 0o600)
        except OSError as error:
            findings = findings._replace(
                notes=(*findings.notes, f"{path} was not written: {error.strerror}.")
            )
    return findings


class Pipeline:
    """This process only hands out tasks and looks up the snapshot."""

    def __init__(self, scope: Scope, pool: Pool, given_snapshot: Snapshot | None) -> None:
        self._scope, self._pool, self._given_snapshot = scope, pool, given_snapshot
        self.progress, self.stopwatch = Progress(), Stopwatch()
        self.walk = OneWalk(scope, pool, self._walked)
        self.checking = Checking()
        self.snapshot: Snapshot | Reason | None = None
        self._snapshot_asked = False
        self.began = self._max_age = self._first_row_until = 0.0
        self._met: set[str] = set()
        self._waiting: deque[Callable[[], None]] = deque()  # each starts work on one find
        self._jobs = 0
        self._examined: list[Examined] = []
        self._ahead: dict[str, Examined] = {}  # those that shared another's last look at the disk
        self._ahead_until = 0.0  # by the clock that runs on while a laptop sleeps

    def begin(self, max_age: float) -> None:
        """From here on, no evidence is used that is older than this moment, or than `max_age`."""
        self.began, self._max_age, self.snapshot = time.monotonic(), max_age, None
        self._ahead = {}

    def favour_the_first_row(self) -> None:
        """A screen waits for it, so for a moment one find has all the workers."""
        self._pool.first_is_awaited = True
        self._first_row_until = time.monotonic() + _FIRST_ROW

    def walk_anew(self) -> None:
        self.walk, self._met = OneWalk(self._scope, self._pool, self._walked), set()

    def search(self, finder: str) -> None:
        self._run(
            Examiner.search, (finder,), self._found, partial(self._search_lost, registry.FINDERS[finder].kind)
        )

    def recognise(self, wanted: list[str]) -> None:
        def one_by_one(_: Reason) -> None:
            self._wait(wanted)  # so that only the path at fault is held

        self._run(Examiner.recognise, (wanted,), self._wait, one_by_one, own_worker=True)

    def ask_for_remarks(self) -> None:
        def lost(failure: Reason) -> None:
            self.progress.problems.append(f"the exclusions could not be checked: {failure.text}")

        self._run(Examiner.remarks, (), self._found, lost, own_worker=True)

    def await_the_walk(self, and_a_snapshot: bool = False) -> None:
        if and_a_snapshot:
            self._ask_for_snapshot()
        while self.walk.is_busy or (and_a_snapshot and self._snapshot_asked):
            self._pool.step(_TICK)

    def look_last(self, path: str, following: Sequence[str]) -> None:
        """The `following` paths may share this look at the disk, which serves for a tenth of a second."""

        def take() -> None:
            if path in self._ahead:
                self._examined.append(self._ahead.pop(path))
                self.stopwatch.rests_on(time.monotonic())
            else:
                self._wait([path])

        def heard(several: list[Examined]) -> None:
            self._ahead = {one.find.path: one for one in several}
            take()

        if not 0 <= self._ahead_until - time.time() <= _AHEAD_AGE:
            self._ahead = {}
        if path in self._ahead or not following:
            take()
            return
        self._admit()
        self._ahead_until = time.time() + _AHEAD_AGE
        arguments = self.checking, [path, *following]
        self._run(Examiner.begin_several, arguments, heard, lambda _: heard([]), own_worker=True)

    def judged(self) -> Iterator[list[Candidate]]:
        """Until nothing is under way."""
        while self._jobs or self._waiting or self._examined or self.walk.is_busy:
            self._admit()
            before = self.snapshot
            can_go_on = self._examined and (self._is_fresh(before) or not self._snapshot_asked)
            self._pool.step(0 if can_go_on else _TICK)
            self.stopwatch.tick()
            self._admit()
            # One that has only just come is as fresh as one can be, however long it took.
            has_snapshot = self.snapshot is not before or self._is_fresh(before)
            if not has_snapshot and (self._examined or (self.progress.active and not self.checking.last)):
                self._ask_for_snapshot()
            self._pool.feed()  # before the caller spends time on the batch
            examined = []
            if has_snapshot:
                examined, self._examined = self._examined, []
            if examined:
                self._first_row_until = 0.0
            yield self._judge(examined)

    def _judge(self, examined: list[Examined]) -> list[Candidate]:
        snapshot, options = self.snapshot, self._scope.options
        if isinstance(snapshot, Snapshot):
            finds = (one.find for one in examined)
            answers = verdict.in_snapshot(finds, snapshot, options, self.checking.explain)
        else:
            answers = [[snapshot] if snapshot else []] * len(examined)
        judged = [
            Candidate(find, usage, (*reasons, *more) if more else reasons)
            for (find, usage, reasons), more in zip(examined, answers, strict=True)
        ]
        return [one.overruled() for one in judged] if options.ignore_idle else judged

    def _is_fresh(self, snapshot: Snapshot | Reason | None) -> bool:
        return isinstance(snapshot, Snapshot) and time.monotonic() - snapshot.began <= self._max_age

    def _ask_for_snapshot(self) -> None:
        def heard(snapshot: Snapshot | Reason) -> None:
            self._snapshot_asked = False
            if isinstance(snapshot, Snapshot) and snapshot.unknown_children & children.running():
                self._ask_for_snapshot()  # it took a worker that had only just started for a stranger
            else:
                self.snapshot = snapshot

        if self._given_snapshot:
            self.snapshot = self._given_snapshot._replace(began=time.monotonic())
        elif not self._snapshot_asked:
            self._snapshot_asked = True
            self._pool.feed()
            self._run(Examiner.take_snapshot, (children.running(),), heard, heard, own_worker=True)

    def _wait(self, finds: Iterable[Find | str]) -> None:
        self._waiting += (partial(self._start, find) for find in finds)

    def _admit(self) -> None:
        progress, fresh_since = self.progress, max(self.began, time.monotonic() - self._max_age)
        if fresh_since != self.checking.fresh_since:
            self.checking = self.checking._replace(fresh_since=fresh_since)
        # Each worker that walks is at work on one find of its own.
        most = MOST_ACTIVE - (self._pool.most_at_work if self.walk.go_on_with(self.checking) else 0)
        if time.monotonic() < self._first_row_until:
            most = 0 if self._examined else 1
        while self._waiting and progress.active < most:
            progress.active += 1
            progress.most_active = max(progress.most_active, progress.active)
            self._waiting.popleft()()

    def _start(self, find: Find | str) -> None:
        self._examine(find, Examiner.begin, (find,), self._begun)

    def _begun(self, answer: Examined | Unfinished) -> None:
        if isinstance(answer, Examined):
            self.progress.seen += answer.usage.entries
            self._done(answer)
            return
        find, walk, first, todo, is_watched = answer
        parts = [first]

        def summed(part: tuple[tree.Sums, Sightings | None]) -> None:
            parts.append(part[0])
            self.progress.seen += part[0][1]
            if part[1]:
                self.walk.take(part[1])

        def measured(failure: Reason | None) -> None:
            self._jobs -= 1
            if is_watched:
                self.walk.sized(find.path, failure)
            if failure:
                self._lost(find, failure)
            else:
                self._examine(find, Examiner.finish, (find, walk, parts), self._done)

        self._jobs += 1
        job = Job(Examiner.measure, (walk, is_watched), todo, summed, measured, in_context=True, large=True)
        self._pool.add(job)

    def _examine(
        self,
        find: Find | str,
        method: Callable[..., Any],
        arguments: tuple[object, ...],
        on_answer: Callable[[Any], None],
        sighted: bytes = b"",
    ) -> None:
        """A step for an active find. If it must wait for the walk, it gives up its place meanwhile."""

        def wait_in_line(sighted: bytes) -> None:
            self._waiting.append(partial(self._examine, find, method, arguments, on_answer, sighted))

        def answered(answer: Any) -> None:
            if not isinstance(answer, Wanted):
                on_answer(answer)
                return
            self.progress.active -= 1
            if self.checking.last and not sighted:
                self.walk.catch_up()
            self.walk.when_covered(answer, wait_in_line)

        fixed = method, (self.checking, *arguments), sighted
        self._perform(fixed, answered, partial(self._lost, find), self.checking.last)

    def _done(self, examined: Examined) -> None:
        self.progress.active -= 1
        self._examined.append(examined)
        self.stopwatch.rests_on(time.monotonic())

    def _lost(self, find: Find | str, failure: Reason) -> None:
        find = passed_by(find, failure)._replace(reasons=()) if isinstance(find, str) else find
        self._done(Examined(find, Usage(), (failure, *find.reasons)))

    def _run(
        self,
        method: Callable[..., Any],
        arguments: tuple[object, ...],
        on_answer: Callable[[Any], None],
        on_failure: Callable[[Reason], None],
        own_worker: bool = False,
        sighted: bytes = b"",
    ) -> None:
        def answered(answer: Any) -> None:
            if isinstance(answer, Wanted):
                again = partial(self._run, method, arguments, on_answer, on_failure, own_worker)
                self.walk.when_covered(answer, again)
            else:
                on_answer(answer)

        self._perform((method, arguments, sighted), answered, on_failure, own_worker)

    def _perform(
        self,
        fixed: tuple[object, ...],
        on_answer: Callable[[Any], None],
        on_failure: Callable[[Reason], None],
        own_worker: bool,
    ) -> None:
        def ended(failure: Reason | None) -> None:
            self._jobs -= 1
            if failure:
                on_failure(failure)

        self._jobs += 1
        job = Job(Examiner.perform, fixed, [None], on_answer, ended, in_context=True, own_worker=own_worker)
        job.loads_code = fixed[0] is Examiner.finish  # libgit2, and the readers of records
        self._pool.add(job)

    def _walked(self, walked: Walked) -> None:
        self._found(walked.findings)
        self._wait(walked.bare)
        self._examined += walked.examined
        self.progress.seen += sum(one.usage.entries for one in walked.examined)
        for answer in walked.begun:
            self._waiting.append(partial(self._begun, answer))
            if answer.is_watched:
                self.walk.expect_more()

    def _search_lost(self, kind: Kind, failure: Reason) -> None:
        problem = f"the search for {kind}s was cut short: {failure.text}"
        self._found(Findings(problems=(problem,), incomplete=True))

    def _found(self, findings: Findings) -> None:
        findings = findings if self._scope.options.dry_run or self._scope.confined else save(findings)
        for find in findings.finds:
            if find.path not in self._met:
                self._met.add(find.path)
                self._wait([find])
        self.progress.seen += findings.directories
        self.progress.problems += findings.problems
        self.progress.notes += findings.notes
        self.progress.tombstones += findings.tombstones
        self.progress.incomplete |= findings.incomplete
