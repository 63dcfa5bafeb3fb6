"""Finds flow in, are examined on the pool, and flow out one by one with the guard's verdict."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from dua_clean.guard import verdict
from dua_clean.guard.age import Stopwatch
from dua_clean.guard.dependents import Dependents
from dua_clean.guard.snapshot import Snapshot
from dua_clean.model import paths
from dua_clean.model.candidate import Candidate, Choice, Find, Findings, Kind
from dua_clean.model.options import Scope
from dua_clean.model.progress import Progress
from dua_clean.model.reasons import Code, Reason, Status, hold
from dua_clean.model.usage import Usage
from dua_clean.scan import registry
from dua_clean.scan.examiner import Examiner
from dua_clean.scan.messages import Checking, Examined, Unfinished, Walked
from dua_clean.scan.protocol import passed_by
from dua_clean.scan.sightings import Sightings
from dua_clean.scan.survey import Wanted
from dua_clean.scan.tally import Tally
from dua_clean.scan.units import Units, together
from dua_clean.scan.walk import OneWalk
from dua_clean.system import children, ownership, textfile, tree
from dua_clean.system.pool import InlinePool, Job, Pool

MOST_ACTIVE = 32
_TICK = 0.1
_SCAN_EVIDENCE_AGE = 5.0
_DISPOSAL_EVIDENCE_AGE = 0.4  # leaves a tenth of a second between the verdict and the rename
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


def _each_once(batches: Iterable[list[Candidate]]) -> Iterator[list[Candidate]]:
    seen: set[object] = set()
    for judged in batches:
        batch = []
        for candidate in judged:
            # A bind mount shows one directory under two paths.
            keys = (candidate.path, candidate.usage.identity) if candidate.ready else (candidate.path,)
            if (candidate.ready or candidate.status is not Status.GONE) and seen.isdisjoint(keys):
                seen.update(keys)
                batch.append(candidate)
        yield batch


class Scanner:
    """Owns the pool of one run. This process only hands out tasks and looks up the snapshot."""

    def __init__(self, scope: Scope, snapshot: Snapshot | None = None) -> None:
        """Given the snapshot of the machine, it does all its work in this process."""
        self.scope = scope
        context = partial(Examiner, scope)
        self.pool = InlinePool(context) if snapshot else Pool(scope.options.threads, context)
        self._given_snapshot = snapshot
        self.progress = Progress()
        self.may_correct = False  # a scan's rows need not wait for the walk, and may come a second time
        self.is_for_disposal = False  # a scan looks for dependents as widely as the last check will
        self._walk = OneWalk(scope, self.pool, self._walked)
        self._dependents = 0, Dependents((), scope.host)  # after how many needs they were made from
        self._waiting: deque[Callable[[], None]] = deque()  # each starts work on one find
        self._met: set[str] = set()
        self._asked_for_loaders: set[str] = set()
        self._checking = Checking()
        self.stopwatch = Stopwatch()
        self._examined: list[Examined] = []
        self._ahead: dict[str, Examined] = {}  # those that shared another's last look at the disk
        self._ahead_until = 0.0  # by the clock that runs on while a laptop sleeps
        self._jobs = 0
        self._snapshot: Snapshot | Reason | None = None
        self._snapshot_asked = False
        self._began, self._max_age = 0.0, _SCAN_EVIDENCE_AGE
        self._first_row_until = 0.0  # a screen waits for its first row, so one find has all the workers

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.__exit__()

    def scan(self, tally: Tally | None = None) -> Iterator[list[Candidate]]:
        """Each candidate once its verdict is sure. A batch, empty or not, comes ten times a second."""
        self._begin(_SCAN_EVIDENCE_AGE)
        kinds, self._met = self.scope.kinds, set()
        self.pool.first_is_awaited = self.may_correct
        self._first_row_until = self._began + (_FIRST_ROW if self.may_correct else 0)
        self._checking = Checking(self._began, thorough=self.scope.options.dry_run)
        self._walk = OneWalk(self.scope, self.pool, self._walked)
        self._dependents = 0, Dependents((), self.scope.host)
        if not kinds.isdisjoint((Kind.ARTIFACT, Kind.WORKTREE)):
            self._walk.search(self._checking, tally)
        self._walk_the_roots(home_too=self.is_for_disposal or self.scope.options.dry_run)
        self.pool.feed()
        self._ask_for_remarks()
        for name, finder in registry.FINDERS.items():
            if finder.search and finder.kind in kinds:
                self._run(Examiner.search, (name,), self._found, partial(self._search_lost, finder.kind))
        yield from self._settled(_each_once(self._judged()), early=self.may_correct)
        self.progress.notes += self._snapshot.notes if isinstance(self._snapshot, Snapshot) else ()

    def recheck(self, choices: Sequence[Choice], explain: bool = False) -> Iterator[list[Candidate]]:
        """The whole guard over a selection, from its paths alone."""
        by_path = {choice.path: choice for choice in choices}
        self._begin(_SCAN_EVIDENCE_AGE)
        self._checking = Checking(thorough=True, explain=explain)

        def one_by_one(_: Reason) -> None:
            self._wait(by_path)  # so that only the path at fault is held

        self._walk.catch_up()
        self._walk_the_roots()
        self._run(Examiner.recognise, (list(by_path),), self._wait, one_by_one, own_worker=True)
        self._ask_for_remarks()
        chosen = ([verdict.as_chosen(one, by_path[one.path]) for one in batch] for batch in self._judged())
        yield from self._settled(chosen, choices=choices)

    def with_loaders(self, going: Sequence[Candidate]) -> list[Candidate]:
        """Each, but kept if a program that stays loads a library from it. The last checks know that too."""
        from dua_clean.scan import loaders  # a listing never needs them
        from dua_clean.system import steps

        unasked = [one.find for one in going if one.path not in self._asked_for_loaders]
        self._asked_for_loaders.update(find.path for find in unasked)
        try:
            if not (
                holders := steps.wait_for(self.pool, loaders.holders_among(unasked, self.scope.host.home))
            ):
                return list(going)
            self._walk_the_roots()
            self._ask_for_snapshot()
            while self._walk.is_busy or self._snapshot_asked:
                self.pool.step(_TICK)
            needs = steps.wait_for(self.pool, loaders.needs(self.scope, holders, self._is_entered))
        except OSError as error:
            self._walk.failure = hold(Code.UNREADABLE, f"the search for programs was cut short: {error}")
            return [one.with_reasons(self._walk.failure) for one in going]
        self._walk.needs += needs
        kept = {one.path: one for one in Dependents(needs, self.scope.host).settled(going, (), selected=True)}
        return [kept.get(one.path, one) for one in going]

    def begin_last_checks(self) -> None:
        self._begin(_DISPOSAL_EVIDENCE_AGE)
        self._walk.catch_up()
        self._walk_the_roots()

    def last_check(self, choice: Choice, following: Sequence[str] = ()) -> Candidate:
        """The whole guard over one path, for a caller that acts on the answer at once.

        The `following` paths may share its look at the disk, which then serves for a tenth of a second.
        """
        if self._walk.is_old:
            self._walk.catch_up()
        while self._walk.is_busy:
            self.pool.step(_TICK)
        self.stopwatch.restart()
        self._checking = Checking(last=True, thorough=True)
        self._look_last(choice.path, following)
        [candidate] = [one for judged in self._judged() for one in judged]
        if isinstance(self._snapshot, Snapshot):
            self.stopwatch.rests_on(self._snapshot.began)
        if self._walk.failure:
            candidate = candidate.with_reasons(self._walk.failure)
        elif self._walk.needs and verdict.needs_checks(candidate.find):
            candidate = candidate.with_reasons(*self._dependents_now().remaining(candidate.find))
            if self._dependents_now().builds_through_a_link(candidate.find):
                candidate = replace(candidate, find=candidate.find._replace(is_left_empty=True))
        candidate = candidate.overruled() if self.scope.options.ignore_idle else candidate
        return verdict.as_chosen(candidate, choice)

    def check_unit(self, members: list[Choice]) -> list[Candidate]:
        return together([self.last_check(member) for member in members])

    def _look_last(self, path: str, following: Sequence[str]) -> None:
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
        arguments = self._checking, [path, *following]
        self._run(Examiner.begin_several, arguments, heard, lambda _: heard([]), own_worker=True)

    def _begin(self, max_age: float) -> None:
        """From here on, no evidence is used that is older than this moment, or than `max_age`."""
        self._began, self._max_age, self._snapshot = time.monotonic(), max_age, None
        self._ahead = {}

    def _walk_the_roots(self, home_too: bool = True) -> None:
        """What a disposal could break may lie anywhere in home."""
        trees = {*self.scope.roots, self.scope.host.home} if home_too else {*self.scope.roots}
        self._walk.cover(Wanted(trees - {"/"}))

    def _is_entered(self, project: str) -> bool:
        is_named = isinstance(self._snapshot, Snapshot) and self._snapshot.leads_into(project)
        return is_named or self._dependents_now().leads_into(project)

    def _dependents_now(self) -> Dependents:
        if self._dependents[0] != len(self._walk.needs):
            self._dependents = len(self._walk.needs), Dependents(self._walk.needs, self.scope.host)
        return self._dependents[1]

    def _settled(
        self, batches: Iterable[list[Candidate]], early: bool = False, choices: Sequence[Choice] = ()
    ) -> Iterator[list[Candidate]]:
        """With what depends on each, which only the whole walk can tell, and with the rest of its unit."""
        walk, units, rows, given = self._walk, Units(), list[Candidate](), 0
        for batch in batches:
            rows += batch
            # A task that is out may yet ask for more of the walk.
            is_sure = not (walk.is_busy or walk.needs or walk.failure or self._may_want_more())
            fresh, given = (rows[given:], len(rows)) if early or is_sure else ([], given)
            yield units.settled(fresh)
        if walk.failure:
            changed = {one.path: one.with_reasons(walk.failure) for one in rows}
        else:
            overruled = {one.path for one in choices if one.ignore_idle}
            overruled.update(one.path for one in rows if self.scope.options.ignore_idle)
            kept = self._dependents_now().settled(rows, overruled, selected=bool(choices))
            changed = {one.path: one for one in kept}
        yield units.settled(changed.get(one.path, one) for one in rows[given:]) + units.rest()
        if early and changed:
            touched = {path for one in changed.values() for path in (one.path, *one.find.unit)}
            yield (
                units.settled(changed.get(one.path, one) for one in rows if one.path in touched)
                + units.rest()
            )

    def _may_want_more(self) -> bool:
        return self.scope.options.trim or not self.scope.kinds <= {Kind.ARTIFACT, Kind.WORKTREE}

    def _judged(self) -> Iterator[list[Candidate]]:
        while self._jobs or self._waiting or self._examined or self._walk.is_busy:
            self._admit()
            before = self._snapshot
            can_go_on = self._examined and (self._is_fresh(before) or not self._snapshot_asked)
            self.pool.step(0 if can_go_on else _TICK)
            self.stopwatch.tick()
            self._admit()
            # One that has only just come is as fresh as one can be, however long it took.
            has_snapshot = self._snapshot is not before or self._is_fresh(before)
            if not has_snapshot and (self._examined or (self.progress.active and not self._checking.last)):
                self._ask_for_snapshot()
            self.pool.feed()  # before the caller spends time on the batch
            examined = []
            if has_snapshot:
                examined, self._examined = self._examined, []
            if examined:
                self._first_row_until = 0.0
            yield self._judge(examined)

    def _judge(self, examined: list[Examined]) -> list[Candidate]:
        snapshot, options = self._snapshot, self.scope.options
        if isinstance(snapshot, Snapshot):
            finds = (one.find for one in examined)
            answers = verdict.in_snapshot(finds, snapshot, options, self._checking.explain)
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
                self._snapshot = snapshot

        if self._given_snapshot:
            self._snapshot = self._given_snapshot._replace(began=time.monotonic())
        elif not self._snapshot_asked:
            self._snapshot_asked = True
            self.pool.feed()
            self._run(Examiner.take_snapshot, (children.running(),), heard, heard, own_worker=True)

    def _wait(self, finds: Iterable[Find | str]) -> None:
        self._waiting += (partial(self._start, find) for find in finds)

    def _admit(self) -> None:
        progress, fresh_since = self.progress, max(self._began, time.monotonic() - self._max_age)
        if fresh_since != self._checking.fresh_since:
            self._checking = self._checking._replace(fresh_since=fresh_since)
        # Each worker that walks is at work on one find of its own.
        most = MOST_ACTIVE - (self.pool.most_at_work if self._walk.go_on_with(self._checking) else 0)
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
                self._walk.take(part[1])

        def measured(failure: Reason | None) -> None:
            self._jobs -= 1
            if is_watched:
                self._walk.sized(find.path, failure)
            if failure:
                self._lost(find, failure)
            else:
                self._examine(find, Examiner.finish, (find, walk, parts), self._done)

        self._jobs += 1
        job = Job(Examiner.measure, (walk, is_watched), todo, summed, measured, in_context=True, large=True)
        self.pool.add(job)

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
            if self._checking.last and not sighted:
                self._walk.catch_up()
            self._walk.when_covered(answer, wait_in_line)

        fixed = method, (self._checking, *arguments), sighted
        self._perform(fixed, answered, partial(self._lost, find), self._checking.last)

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
                self._walk.when_covered(answer, again)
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
        self.pool.add(job)

    def _walked(self, walked: Walked) -> None:
        self._found(walked.findings)
        self._wait(walked.bare)
        self._examined += walked.examined
        self.progress.seen += sum(one.usage.entries for one in walked.examined)
        for answer in walked.begun:
            self._waiting.append(partial(self._begun, answer))
            if answer.is_watched:
                self._walk.expect_more()

    def _search_lost(self, kind: Kind, failure: Reason) -> None:
        problem = f"the search for {kind}s was cut short: {failure.text}"
        self._found(Findings(problems=(problem,), incomplete=True))

    def _found(self, findings: Findings) -> None:
        findings = findings if self.scope.options.dry_run or self.scope.confined else save(findings)
        for find in findings.finds:
            if find.path not in self._met:
                self._met.add(find.path)
                self._wait([find])
        self.progress.seen += findings.directories
        self.progress.problems += findings.problems
        self.progress.notes += findings.notes
        self.progress.tombstones += findings.tombstones
        self.progress.incomplete |= findings.incomplete

    def _ask_for_remarks(self) -> None:
        def lost(failure: Reason) -> None:
            self.progress.problems.append(f"the exclusions could not be checked: {failure.text}")

        self._run(Examiner.remarks, (), self._found, lost, own_worker=True)
