"""The one way from a plan to the disk. The TUI, the sweep, `apply` and the API all come through here."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Protocol, Self

from dua_clean.disposal import journal, moves, order, outlook
from dua_clean.disposal.acts import Acts
from dua_clean.disposal.delete import Deleter
from dua_clean.disposal.modes import fit_for_mode
from dua_clean.disposal.outlook import Outlook
from dua_clean.disposal.recipes import Recipes
from dua_clean.disposal.saving import Archives
from dua_clean.disposal.shared_state import SharedState
from dua_clean.guard import age
from dua_clean.guard.disk import lock_reason, locks_taken
from dua_clean.guard.vouching.queue import OnProgress
from dua_clean.model import paths
from dua_clean.model.action import RunCommand, Uninstall, still_allowed
from dua_clean.model.candidate import Candidate, Choice, Item, Result
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Status, hold, refuse
from dua_clean.model.recipe import Recipe
from dua_clean.model.vouched import Vouched
from dua_clean.system import locks, mounts
from dua_clean.system.pool import Pool

_MOST_PENDING, _MOST_SMALL_PENDING = 16, 96


class Checker(Protocol):
    """The scanner, as far as the disposer knows it."""

    scope: Scope
    pool: Pool
    stopwatch: age.Stopwatch

    def begin_last_checks(self) -> None: ...
    def last_check(self, choice: Choice, following: Sequence[str] = ()) -> Candidate: ...
    def check_unit(self, members: list[Choice]) -> list[Candidate]: ...


def _as_confirmed(checked: Candidate, item: Item) -> Candidate:
    """The last check can drop an item, and can never change what is done to it."""
    shown = item.candidate
    if not checked.ready:
        return checked
    if (action := still_allowed(shown.find.action, checked.find.action)) is None:
        return checked.with_reasons(refuse(Code.REPLACED, "it would no longer go in the way that was shown"))
    # Each removal takes links from those still to go, and a total would then count the files again.
    usage = shown.usage if shown.usage.shared else checked.usage
    return replace(checked, find=checked.find._replace(action=action), usage=usage)


class Disposer:
    """Entering it finishes what earlier runs left half done, unless another run is at work."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self.host, self.pool = checker.scope.host, checker.pool
        self.on_progress: OnProgress = lambda *_: None
        self.journal = journal.Journal(self.host, journal.new_batch())
        self.deleter = Deleter(checker.pool, self.journal)
        self.recipes = Recipes(self.host, self.journal.batch)
        self._outlook = Outlook(checker.scope, self.pool, self._progress)
        self._archives = Archives(self.host, self._progress)
        self.shared = SharedState(checker.scope, self.deleter, self._archives, self.measure_from_now)
        self.finished, self.unfinished = self.shared.finished, self.shared.unfinished
        self._acts = Acts(
            checker.scope, self.pool, self.deleter, self._archives, self.recipes, checker.last_check
        )
        self.results = self._acts.results  # those that have not been given yet
        self.warnings = self._acts.warnings
        self._used_before: dict[int, tuple[str, int]] = {}

    def __enter__(self) -> Self:
        self.shared.join()
        return self

    def __exit__(self, *_: object) -> None:
        self.shared.leave()

    @property
    def freed(self) -> int:
        """The measured change in free space. Other programs' writes count in it too.

        It goes by what is used, because what a user may write stays at 0 while root's reserve refills.
        """
        change = 0
        for directory, before in self._used_before.values():
            with suppress(OSError):
                change += before - mounts.disk_of(directory).used_bytes
        return change

    def execute(self, plan: Iterable[Item]) -> Iterator[Result]:
        """One result for each item. Each passes the whole guard again, immediately before it goes."""
        try:
            yield from self._in_turn(list(order.in_order(plan, self.host)))
        finally:
            self.warnings += self.recipes.finish(self._archives.origins)
            self.warnings += filter(None, [self.journal.failure])

    def _in_turn(self, units: list[list[Item]]) -> Iterator[Result]:
        self._outlook.expect(list(itertools.chain(*units)))
        self._checker.begin_last_checks()
        for members, following in zip(units, order.following(units), strict=True):
            candidates, vouched = zip(*map(self._outlook.of, members), strict=True)
            unit = outlook.staying(candidates) or self._check_together(members)
            if not all(member.ready or member.status is Status.GONE for member in unit):
                self.results += map(Result.stopped, unit)
                continue
            recipes = {member.path: member.find.recipe for member in unit}
            for item, its_files in zip(members, vouched, strict=True):
                runs_alone = isinstance(item.candidate.find.action, RunCommand | Uninstall)
                runs_alone |= self._archives.is_nearly_full  # so that no other takes the room that it makes
                pending = 0 if runs_alone else _MOST_SMALL_PENDING if following else _MOST_PENDING
                self.deleter.expects_more = bool(following)
                yield from self._results_until(pending)
                with self._checker.stopwatch.hearing_stops():
                    self._check_and_act(item, its_files, recipes.get(item.candidate.path), following)
                yield from self._results_until(pending)
        yield from self._results_until(0)

    def measure_from_now(self, directory: str) -> None:
        with suppress(OSError):
            device = os.stat(directory).st_dev
            if device not in self._used_before:
                self._used_before[device] = (directory, mounts.disk_of(directory).used_bytes)

    def _results_until(self, pending: int) -> Iterator[Result]:
        while self.results or self.deleter.pending > pending:
            if self.results:
                yield self.results.popleft()
            else:
                self.deleter.wait(self.deleter.pending - 1)

    def _progress(self, doing: str, path: str, done: int, total: int) -> None:
        self.on_progress(doing, path, done, total)

    def _check_together(self, members: list[Item]) -> list[Candidate]:
        return self._checker.check_unit([item.choice for item in members]) if len(members) > 1 else []

    def _check_and_act(
        self, item: Item, vouched: Vouched, recipe: Recipe | None, following: list[str]
    ) -> None:
        """A verdict that has grown old by the time that all is set for the action is sought again.

        A unit's member has its `recipe` from when the unit was whole.
        """
        for limit in age.LIMITS:
            checked = _as_confirmed(self._checker.last_check(item.choice, following), item)
            candidate = fit_for_mode(checked, item.mode, self.host)
            if not candidate.ready:
                break
            if recipe:
                candidate = replace(candidate, find=candidate.find._replace(recipe=recipe))
            moves.announce(candidate.path)
            self.recipes.save(candidate)
            self.measure_from_now(paths.parent(candidate.path))
            try:
                with ExitStack() as held:
                    held.enter_context(locks_taken(candidate.find, self._checker.scope))
                    if self._checker.stopwatch.age() <= limit:
                        self._acts.perform(candidate, item.mode, vouched, held)
                        return
            except (locks.Held, OSError) as error:
                candidate = candidate.with_reasons(lock_reason(error))
                break
            self._checker.begin_last_checks()
        else:
            candidate = candidate.with_reasons(hold(Code.STALE, "its verdict kept growing too old to act on"))
        self.results.append(Result.stopped(candidate))
