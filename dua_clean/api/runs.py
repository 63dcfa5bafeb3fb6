"""One run's scan, re-check and disposal, on one pool of workers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from dua_clean.model import paths
from dua_clean.model.action import Action, Mode
from dua_clean.model.candidate import Candidate, Choice, Item, Outcome, Result
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code
from dua_clean.scan import stores
from dua_clean.scan.ages import TODAY, with_ages
from dua_clean.scan.scanner import Scanner
from dua_clean.scan.selection import Goal, filtered_scan, for_goal
from dua_clean.scan.trim import without

if TYPE_CHECKING:
    from dua_clean.disposal.execute import Disposer

# What depends on an item may go later in the same plan, and other removals make room for its salvage.
_WORTH_ANOTHER_TRY = (Code.LINKED, Code.REFERENCED, Code.NOT_SAVED)


class Run(ExitStack):
    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self.scope = scope
        self.scanner = self.enter_context(Scanner(scope))
        self.progress = self.scanner.progress
        self.disposer: Disposer | None = None
        self.goal: Goal | None = None
        self.on_progress: Callable[[str, str, int, int], None] = lambda *_: None  # doing, path, done, total
        self._stores: list[Candidate] = []  # that a scan found and can be trimmed, whatever their age or size

    def scan(self) -> Iterator[list[Candidate]]:
        """Batches of candidates, some of them empty, so that a caller can show progress."""
        batches = filtered_scan(self.scanner, self._stores, self.with_ages)
        yield next(batches)
        from dua_clean.disposal import tombstones  # once the walk is under way

        yield from batches
        passed = (tombstones.describe(path, self.scope.host) for path in self.progress.tombstones)
        self.progress.problems += filter(None, passed)
        if self.disposer is None:
            self.progress.problems += tombstones.report(self.scope)
        self.progress.problems[:] = sorted(set(self.progress.problems))

    def scan_for_goal(self) -> Iterator[list[Candidate]]:
        """As `scan`, but with a goal only what is chosen for it, and what stays if that is too little."""
        if not self.scope.options.has_goal:
            yield from self.scan()
            return
        found: list[Candidate] = []
        for batch in self.scan():
            found += map(self.fit, batch)
            yield []
        found = self.with_ages(found, recent=0)
        self.goal = for_goal(found, self.scope.options, self.scope.roots, self._stores_in_reach())
        yield self.goal.chosen + [one for one in found if not one.proven and self.goal.missing]

    def explain(self, path: str) -> Candidate:
        """A member of a unit is judged with the others."""
        [alone] = chain(*self.scanner.recheck([Choice(path, allow_review=True)], explain=True))
        members = [Choice(member, allow_review=True) for member in alone.find.unit]
        together = chain(*self.scanner.recheck(members, explain=True)) if members else ()
        judged = next((candidate for candidate in together if candidate.path == path), alone)
        return self.scanner.with_loaders([judged])[0] if judged.ready else judged

    def with_ages(
        self, candidates: Sequence[Candidate], glance: bool = False, recent: float = TODAY
    ) -> list[Candidate]:
        from dua_clean.api.own_changes import own_changes  # the walk need not wait for it

        own = own_changes(self.scope.host, glance) if candidates else []
        return with_ages(self.scanner, candidates, own, recent, glance)

    def select(
        self, choices: Sequence[Choice], collect: Callable[..., list[Candidate]] | None = None
    ) -> list[Candidate]:
        """The guard's verdict on each choice, in order. What lies inside one that goes is handled with it."""
        batches = self.scanner.recheck(choices)
        checked = {c.path: c for c in (collect(batches) if collect else chain(*batches))}
        going = {path for path, candidate in checked.items() if candidate.ready}
        return [
            self.fit(checked[path])
            for path in dict.fromkeys(choice.path for choice in choices)
            if not paths.is_normal(path) or going.isdisjoint(paths.ancestors(path))
        ]

    def fit(self, candidate: Candidate) -> Candidate:
        from dua_clean.disposal.modes import fit_for_mode  # a listing never needs it

        return fit_for_mode(candidate, self.scope.options.mode, self.scope.host)

    def begin_disposal(self) -> Disposer:
        """Finishes what earlier runs left half done, and shows other runs that this one is at work."""
        from dua_clean.disposal.execute import Disposer  # a listing never needs it

        self.disposer = self.disposer or self.enter_context(Disposer(self.scanner))
        self.disposer.on_progress = lambda *progress: self.on_progress(*progress)
        return self.disposer

    def plan(self, going: Iterable[Candidate], sizes: Mapping[str, int | None] | None = None) -> list[Item]:
        """What the user confirms. A size in a plan file counts as the one shown, if it is the smaller."""
        items = []
        for candidate in going:
            size, written = candidate.usage.size, (sizes or {}).get(candidate.path)
            mode = candidate.mode(self.scope.options.mode)
            items.append(Item(candidate, mode, size if written is None else min(size, written)))
        return items

    def preview(self, plan: Sequence[Item]) -> Iterator[Result]:
        """A dry run, which vouches and says what would be saved."""
        from dua_clean.disposal import outlook  # a listing never needs it

        judged = self.scanner.with_loaders([item.candidate for item in plan])
        yield from (Result.stopped(one) for one in judged if not one.ready)
        going = (item for item, one in zip(plan, judged, strict=True) if one.ready)
        yield from outlook.preview(going, self.scope, self.scanner.pool, self.on_progress)

    def execute(self, plan: Sequence[Item]) -> Iterator[Result]:
        """One result for each item. One that lies inside another goes with that, or else on its own."""
        outermost: dict[str, Item] = {}
        inside: dict[str, list[Item]] = {}
        for item in sorted(plan, key=lambda one: one.candidate.path):
            if outer := next(filter(outermost.__contains__, paths.ancestors(item.candidate.path)), None):
                inside.setdefault(outer, []).append(item)
            else:
                outermost[item.candidate.path] = item
        left = []
        stopped: list[tuple[Result, Item]] = []
        has_changed = False
        disposer = self.begin_disposal()
        self.scanner.with_loaders([item.candidate for item in plan])
        for result in disposer.execute(outermost.values()):
            has_changed |= result.disposed
            if not result.candidate.ready and result.candidate.reasons[0].code in _WORTH_ANOTHER_TRY:
                stopped.append((result, outermost[result.path]))
            else:
                yield result
            for inner in inside.get(result.path, ()):
                if result.disposed and not os.path.lexists(inner.candidate.path):
                    yield result._replace(candidate=inner.candidate, freed=None, saved=None)
                else:
                    left.append(inner)
        if has_changed:
            left += (item for _, item in stopped)
        else:
            yield from (result for result, _ in stopped)
        if left:
            yield from self.execute(left)

    def execute_for_goal(self, plan: Sequence[Item], may_add: bool) -> Iterator[Result]:
        """A sweep. With `may_add`, what a goal still lacks is made up from the next in line."""
        while plan:
            results = []
            for result in self._execute_and_trim(plan):
                results.append(result)
                yield result
            if self.goal:
                self.goal.settle(results)
            plan = self.plan(self.goal.choose()) if self.goal and may_add else []

    def stores_to_trim(self, plan: Sequence[Item]) -> list[Candidate]:
        """Those from which a sweep also takes what only the installs that it removes have used."""
        options = self.scope.options
        deleted = (item.candidate for item in plan if item.mode is Mode.DELETE)
        whole = {item.candidate.path for item in plan if not item.candidate.find.policy.is_evidence}
        is_asked = options.has_goal or options.older_than is not None
        planned = {item.candidate.path for item in plan}
        return [
            store
            for store in stores.used_by(deleted, self._stores_in_reach())
            if store.path not in whole and (is_asked or store.path in planned or not store.ready)
        ]

    def record(
        self,
        command: str,
        results: Sequence[Result],
        stayed: Iterable[Candidate],
        remark: str = "",
        plan: Iterable[Item] = (),
    ) -> None:
        """Enters a real run in the history, even if it changed nothing. `remark` says why it ended early."""
        from dua_clean.disposal import journal, run_record  # a listing never needs them

        batch = self.disposer.journal.batch if self.disposer else journal.new_batch()
        results = [*results, *(self.disposer.results if self.disposer else ())]
        tried = {result.path for result in results}
        untried = (one for one in stayed if one.path not in tried)
        cut_short = {item.candidate.path: "not reached" for item in plan}
        cut_short |= dict.fromkeys(self.disposer.deleter.under_way if self.disposer else (), "unfinished")
        cut_short = {path: word for path, word in cut_short.items() if path not in tried}
        run_record.write(self.scope.host, batch, command, results, untried, remark, cut_short)
        if self.disposer and self.disposer.shared.alone:
            journal.make_room(self.scope.host, journal.MAIN)

    def _stores_in_reach(self) -> list[Candidate]:
        """A trim cannot be undone, and a run of trims removes no install."""
        options = self.scope.options
        return self._stores if options.mode in (None, Mode.DELETE) and not options.trim else []

    def _execute_and_trim(self, plan: Sequence[Item]) -> Iterator[Result]:
        """What is dead in a store after the removals, and was not before, was used only by those installs."""
        # What was shown of a store that installs need is nobody's evidence, and is spelt as things stand now.
        first = [item for item in plan if item.candidate.find.policy.is_evidence]
        rest = [item for item in plan if not item.candidate.find.policy.is_evidence]
        choices = [Choice(store.path) for store in self.stores_to_trim(plan)]
        earlier = {result.path: result for result in self.execute(first)} if first else {}
        trimming = replace(self.scope, options=self.scope.options._replace(trim=True))
        with Run(trimming) as trims:
            before = (
                {one.path: one.find.action for one in trims.select(choices) if one.ready} if choices else {}
            )
            has_removed = False
            for result in self.execute(rest):
                has_removed |= result.outcome is Outcome.REMOVED and _is_install(result.candidate)
                yield result
            if choices and has_removed:
                trims.begin_disposal().journal.batch = self.begin_disposal().journal.batch
                for result in trims._trim_since(before, choices):
                    earlier[result.path] = _together(earlier.get(result.path), result)
        yield from earlier.values()

    def _trim_since(self, before: Mapping[str, Action], choices: Sequence[Choice]) -> Iterator[Result]:
        newly_dead = [
            replace(one, find=one.find._replace(action=action))
            for one in self.select(choices)
            if one.proven and (action := without(one.find.action, before.get(one.path)))
        ]
        # A store that was not shown, and that was left alone, needs no word.
        return (r for r in self.execute(self.plan(newly_dead)) if r.disposed or r.outcome is Outcome.FAILED)


def _together(first: Result | None, trimmed: Result) -> Result:
    """One result for a store that was in the plan, and was then trimmed too."""
    if first is None or not trimmed.disposed:
        return trimmed
    if first.outcome is Outcome.FAILED:
        return first
    freed = sum(one.as_freed().usage.reclaim for one in (first, trimmed) if one.disposed)
    return trimmed._replace(outcome=Outcome.REMOVED, freed=freed)


def _is_install(candidate: Candidate) -> bool:
    return bool(candidate.find.policy.evidence or candidate.find.inner)
