"""The three times that a run asks the guard: in its scan, over a selection, and just before each removal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

from dua_clean.guard import verdict
from dua_clean.guard.dependents import Dependents
from dua_clean.guard.snapshot import Snapshot
from dua_clean.model.candidate import Candidate, Choice, Kind
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Status, hold
from dua_clean.scan import registry
from dua_clean.scan.examiner import Examiner
from dua_clean.scan.messages import Checking
from dua_clean.scan.pipeline import Pipeline
from dua_clean.scan.survey import Wanted
from dua_clean.scan.tally import Tally
from dua_clean.scan.units import Units, together
from dua_clean.scan.walk import OneWalk
from dua_clean.system.pool import InlinePool, Pool

_SCAN_EVIDENCE_AGE = 5.0
_DISPOSAL_EVIDENCE_AGE = 0.4  # leaves a tenth of a second between the verdict and the rename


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
    """Owns the pool of one run, and adds to each verdict what only the whole walk can tell."""

    def __init__(self, scope: Scope, snapshot: Snapshot | None = None) -> None:
        """Given the snapshot of the machine, it does all its work in this process."""
        self.scope = scope
        context = partial(Examiner, scope)
        self.pool = InlinePool(context) if snapshot else Pool(scope.options.threads, context)
        self._pipeline = Pipeline(scope, self.pool, snapshot)
        self.progress, self.stopwatch = self._pipeline.progress, self._pipeline.stopwatch
        self.may_correct = False  # a scan's rows need not wait for the walk, and may come a second time
        self.is_for_disposal = False  # a scan looks for dependents as widely as the last check will
        self._dependents = 0, Dependents((), scope.host)  # after how many needs they were made from
        self._asked_for_loaders: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.__exit__()

    def scan(self, tally: Tally | None = None) -> Iterator[list[Candidate]]:
        """Each candidate once its verdict is sure. A batch, empty or not, comes ten times a second."""
        pipeline, kinds, is_dry = self._pipeline, self.scope.kinds, self.scope.options.dry_run
        pipeline.begin(_SCAN_EVIDENCE_AGE)
        if self.may_correct:
            pipeline.favour_the_first_row()
        pipeline.checking = Checking(pipeline.began, thorough=is_dry)
        pipeline.walk_anew()
        self._dependents = 0, Dependents((), self.scope.host)
        if not kinds.isdisjoint((Kind.ARTIFACT, Kind.WORKTREE)):
            self._walk.search(pipeline.checking, tally)
        self._walk_the_roots(home_too=self.is_for_disposal or is_dry)
        self.pool.feed()
        pipeline.ask_for_remarks()
        for name, finder in registry.FINDERS.items():
            if finder.search and finder.kind in kinds:
                pipeline.search(name)
        yield from self._settled(_each_once(pipeline.judged()), early=self.may_correct)
        self.progress.notes += pipeline.snapshot.notes if isinstance(pipeline.snapshot, Snapshot) else ()

    def recheck(self, choices: Sequence[Choice], explain: bool = False) -> Iterator[list[Candidate]]:
        """The whole guard over a selection, from its paths alone."""
        pipeline, by_path = self._pipeline, {choice.path: choice for choice in choices}
        pipeline.begin(_SCAN_EVIDENCE_AGE)
        pipeline.checking = Checking(thorough=True, explain=explain)
        self._walk.catch_up()
        self._walk_the_roots()
        pipeline.recognise(list(by_path))
        pipeline.ask_for_remarks()
        chosen = ([verdict.as_chosen(one, by_path[one.path]) for one in batch] for batch in pipeline.judged())
        yield from self._settled(chosen, choices=choices)

    def with_loaders(self, going: Sequence[Candidate]) -> list[Candidate]:
        """Each, but kept if a program that stays loads a library from it. The last checks know that too."""
        from dua_clean.scan import loaders  # a listing never needs them
        from dua_clean.system import steps

        unasked = [one.find for one in going if one.path not in self._asked_for_loaders]
        self._asked_for_loaders.update(find.path for find in unasked)
        try:
            holders = steps.wait_for(self.pool, loaders.holders_among(unasked, self.scope.host.home))
            if not holders:
                return list(going)
            self._walk_the_roots()
            self._pipeline.await_the_walk(and_a_snapshot=True)
            holders = loaders.with_aliases(holders, self._walk.needs)
            needs = steps.wait_for(self.pool, loaders.needs(self.scope, holders, self._is_entered))
        except OSError as error:
            self._walk.failure = hold(Code.UNREADABLE, f"the search for programs was cut short: {error}")
            return [one.with_reasons(self._walk.failure) for one in going]
        self._walk.needs += needs
        kept = {one.path: one for one in Dependents(needs, self.scope.host).settled(going, (), selected=True)}
        return [kept.get(one.path, one) for one in going]

    def begin_last_checks(self) -> None:
        self._pipeline.begin(_DISPOSAL_EVIDENCE_AGE)
        self._walk.catch_up()
        self._walk_the_roots()

    def last_check(self, choice: Choice, following: Sequence[str] = ()) -> Candidate:
        """The whole guard over one path, for a caller that acts on the answer at once."""
        pipeline = self._pipeline
        if self._walk.is_old:
            self._walk.catch_up()
        pipeline.await_the_walk()
        self.stopwatch.restart()
        pipeline.checking = Checking(last=True, thorough=True)
        pipeline.look_last(choice.path, following)
        [candidate] = [one for judged in pipeline.judged() for one in judged]
        if isinstance(pipeline.snapshot, Snapshot):
            self.stopwatch.rests_on(pipeline.snapshot.began)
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

    @property
    def _walk(self) -> OneWalk:
        return self._pipeline.walk

    def _walk_the_roots(self, home_too: bool = True) -> None:
        """What a disposal could break may lie anywhere in home."""
        trees = {*self.scope.roots, self.scope.host.home} if home_too else {*self.scope.roots}
        self._walk.cover(Wanted(trees - {"/"}))

    def _is_entered(self, project: str) -> bool:
        snapshot = self._pipeline.snapshot
        is_named = isinstance(snapshot, Snapshot) and snapshot.leads_into(project)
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
