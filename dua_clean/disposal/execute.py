"""The one way from a plan to the disk. The TUI, the sweep, `apply` and the API all come through here."""

import errno
import itertools
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Protocol, Self

from dua_clean.disposal import (
    command,
    journal,
    moves,
    named_paths,
    order,
    outlook,
    quarantine,
    trash,
    worktree_entry,
)
from dua_clean.disposal.delete import Deleter, Ending
from dua_clean.disposal.modes import fit_for_mode, out_of_reach
from dua_clean.disposal.outlook import Outlook
from dua_clean.disposal.recipes import Recipes
from dua_clean.disposal.saving import MOST_NAMED, Archives, Saving
from dua_clean.disposal.shared_state import SharedState
from dua_clean.guard import age
from dua_clean.guard.disk import lock_reason, locks_taken
from dua_clean.guard.vouching.decision import is_salvaged, unvouched
from dua_clean.guard.vouching.queue import OnProgress
from dua_clean.guard.vouching.sources import worked_on
from dua_clean.model import display, paths
from dua_clean.model.action import Mode, RemovePaths, RemoveWorktree, RunCommand, Uninstall, still_allowed
from dua_clean.model.candidate import Candidate, Choice, Item, Outcome, Result, Saved
from dua_clean.model.options import Scope
from dua_clean.model.reasons import GONE, Code, Status, hold, refuse
from dua_clean.model.recipe import Recipe
from dua_clean.model.usage import Usage
from dua_clean.model.vouched import Vouched
from dua_clean.system import locks, mounts, ownership, steps
from dua_clean.system.pool import Pool

_MOST_PENDING = 16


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


class _NotSaved(Exception):
    pass


def _unsaved(candidate: Candidate, failure: str) -> Result:
    why = hold(Code.NOT_SAVED, f"saving failed ({failure}); with --no-salvage it goes unsaved")
    return Result.stopped(candidate.with_reasons(why))


def _net(candidate: Candidate, saved: Saved | None) -> int | None:
    return max(0, candidate.usage.reclaim - saved.size) if saved else None


class Disposer:
    """Entering it finishes what earlier runs left half done, unless another run is at work."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self.host, self.pool = checker.scope.host, checker.pool
        self.on_progress: OnProgress = lambda *_: None
        self.journal = journal.Journal(self.host, journal.new_batch())
        self.deleter = Deleter(checker.pool, self.journal)
        self.warnings: list[str] = []  # from the disposal itself
        self.recipes = Recipes(self.host, self.journal.batch)
        self._outlook = Outlook(checker.scope, self.pool, self._progress)
        self._archives = Archives(self.host, self._progress)
        self.shared = SharedState(
            checker.scope, self.journal, self.deleter, self._archives, self.measure_from_now
        )
        self.finished, self.unfinished = self.shared.finished, self.shared.unfinished
        self._results: deque[Result] = deque()
        self._slots = itertools.count(1)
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
            self.warnings += [*self.recipes.finish(), *filter(None, [self.journal.failure])]

    def _in_turn(self, units: list[list[Item]]) -> Iterator[Result]:
        self._outlook.expect(itertools.chain(*units))
        self._checker.begin_last_checks()
        for members, following in zip(units, order.following(units), strict=True):
            candidates, vouched = zip(*map(self._outlook.of, members), strict=True)
            unit = outlook.staying(candidates) or self._check_together(members)
            if not all(member.ready or member.status is Status.GONE for member in unit):
                self._results += map(Result.stopped, unit)
                continue
            recipes = {member.path: member.find.recipe for member in unit}
            for item, its_files in zip(members, vouched, strict=True):
                runs_alone = isinstance(item.candidate.find.action, RunCommand | Uninstall)
                runs_alone |= self._archives.is_nearly_full  # so that no other takes the room that it makes
                yield from self._results_until(0 if runs_alone else _MOST_PENDING)
                with self._checker.stopwatch.hearing_stops():
                    self._check_and_act(item, its_files, recipes.get(item.candidate.path), following)
                yield from self._results_until(0 if runs_alone else _MOST_PENDING)
        yield from self._results_until(0)

    def measure_from_now(self, directory: str) -> None:
        with suppress(OSError):
            device = os.stat(directory).st_dev
            if device not in self._used_before:
                self._used_before[device] = (directory, mounts.disk_of(directory).used_bytes)

    def _results_until(self, pending: int) -> Iterator[Result]:
        while self._results or self.deleter.pending > pending:
            if self._results:
                yield self._results.popleft()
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
                        self._act(candidate, item.mode, vouched, held)
                        return
            except (locks.Held, OSError) as error:
                candidate = candidate.with_reasons(lock_reason(error))
                break
            self._checker.begin_last_checks()
        else:
            candidate = candidate.with_reasons(hold(Code.STALE, "its verdict kept growing too old to act on"))
        self._results.append(Result.stopped(candidate))

    def _act(self, candidate: Candidate, mode: Mode, vouched: Vouched, held: ExitStack) -> None:
        try:
            match action := candidate.find.action:
                case RemovePaths():
                    saved = self._save_first(candidate, mode, vouched)
                    self._take_paths(candidate, moves.parts_of(candidate, action.paths), mode, saved)
                case RunCommand():
                    self._clean(candidate, action, held, self._save_first(candidate, mode, vouched))
                case _ if mode is Mode.DELETE:
                    self._delete(candidate, vouched)
                case _:
                    self._set_aside(candidate, mode)
        except _NotSaved as failure:
            self._record(_unsaved(candidate, str(failure)))
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not os.path.lexists(candidate.path):
                self._record(Result.stopped(candidate.with_reasons(GONE)))
            elif error.errno == errno.EXDEV:  # an overlay, which only trying shows
                self._record(Result.stopped(candidate.with_reasons(out_of_reach(mode))))
            else:
                self._record(Result(candidate, Outcome.FAILED, display.cause(error)))

    def _save_first(self, candidate: Candidate, mode: Mode, vouched: Vouched) -> Saved | None:
        """For a cache or a toolchain. It ends on a look that finds nothing more to save."""
        if not self._outlook.saves(candidate, mode) or is_salvaged(candidate.find):
            return None
        saving = Saving(self._archives, self.journal.batch, candidate.path, vouched, Usage())
        if failure := saving.save_alone(self.pool, partial(worked_on, candidate, self._checker.scope)):
            raise _NotSaved(failure)
        return saving.saved

    def _save_entry(self, entry: str) -> Saving:
        """It goes after its worktree, and then what has changed in it since is saved too."""
        own = steps.inline(unvouched(entry, worktree_entry.NOT_GITS))
        saving = Saving(self._archives, self.journal.batch, entry, own, Usage())
        if failure := saving.save_alone(self.pool):
            raise _NotSaved(failure)
        return saving

    def _take_paths(self, candidate: Candidate, parts: moves.Parts, mode: Mode, saved: Saved | None) -> None:
        if mode is Mode.QUARANTINE:
            quarantine.store(candidate, self.host, self.journal.batch, next(self._slots), parts)
            self._record(Result(candidate, Outcome.QUARANTINED, self.journal.batch))
        elif mode is Mode.TRASH:
            for path in filter(os.path.lexists, (f"{parts.base}/{name}" for name in parts.names)):
                trash.send(path, None, self.host)
            self._record(Result(candidate, Outcome.TRASHED))
        else:
            named_paths.delete(parts, self.deleter, self.journal)
            outcome = Outcome.TRIMMED if candidate.find.is_trim else Outcome.REMOVED
            self._record(Result(candidate, outcome, freed=_net(candidate, saved), saved=saved))

    def _clean(self, candidate: Candidate, action: RunCommand, held: ExitStack, saved: Saved | None) -> None:
        before = candidate.usage if candidate.find.told else self._measure(candidate)
        if action.paths:
            named_paths.delete(moves.parts_of(candidate, action.paths), self.deleter, self.journal)
        held.close()  # the tool takes its locks itself
        with self._recording_a_stop(candidate):
            result = command.clean(candidate, action, self.host, before, partial(self._measure, candidate))
        self._record(result._replace(saved=saved))

    def _set_aside(self, candidate: Candidate, mode: Mode) -> None:
        worktree_entry.keep_commit(candidate.find, self.host)
        if mode is Mode.TRASH:  # a trash cannot bring a worktree's entry back, so that stays
            trash.send(candidate.path, candidate.usage.identity, self.host)
            self._record(Result(candidate, Outcome.TRASHED))
        else:
            quarantine.store(candidate, self.host, self.journal.batch, next(self._slots))
            self._record(Result(candidate, Outcome.QUARANTINED, self.journal.batch))
            worktree_entry.remove(candidate.find, self.deleter, self.journal, self.warnings.append)

    def _delete(self, candidate: Candidate, vouched: Vouched) -> None:
        find, identity = candidate.find, candidate.usage.identity
        assert identity is not None  # what is ready was opened
        worktree_entry.keep_commit(find, self.host)
        parts = ("", *(paths.relative(inner.path, find.path) for inner in find.inner))
        save_recipe = partial(self.recipes.save, candidate)
        saving = Saving(
            self._archives, self.journal.batch, find.path, vouched, candidate.usage, parts, save_recipe
        )
        guarded = saving if self._outlook.saves(candidate, Mode.DELETE) and is_salvaged(find) else None
        entry = None
        if not guarded:
            saving.saved = self._save_first(candidate, Mode.DELETE, vouched)
        elif isinstance(find.action, RemoveWorktree):
            entry = self._save_entry(find.action.entry)
            saving.saved = entry.saved and entry.saved._replace(changed=tuple(vouched.changed[:MOST_NAMED]))
        done = partial(self._deleted, candidate, saving, entry, outlook.left_out(vouched))
        if isinstance(find.action, Uninstall):
            with self._recording_a_stop(candidate):
                result = command.uninstall(candidate, find.action, self.host)
            if result:
                self._record(result._replace(saved=saving.saved))
                return
        if find.policy.is_file:
            with moves.movable(find.path, identity) as (above, _):
                os.unlink(paths.name(find.path), dir_fd=above)
            done(Ending(None, None))
        elif not self.deleter.bury(find.path, identity, candidate.usage.size, done, guarded):
            self.deleter.remove_in_place(find.path, identity, done, guarded)

    def _deleted(
        self, candidate: Candidate, saving: Saving, entry: Saving | None, left_out: str, ending: Ending
    ) -> None:
        failure, tombstone, is_whole = ending
        if is_whole:
            result = _unsaved(candidate, str(failure))
        elif failure:
            rest = f"what is left is in {tombstone}" if tombstone else "it may be partly removed"
            result = Result(candidate, Outcome.FAILED, f"{failure}; {rest}", saved=saving.saved)
        else:
            result = Result(candidate, Outcome.REMOVED, left_out, _net(candidate, saving.saved), saving.saved)
        self._record(result, tombstone=tombstone)
        worktree_entry.remove(candidate.find, self.deleter, self.journal, self.warnings.append, entry)

    def _measure(self, candidate: Candidate) -> Usage:
        if candidate.find.told:
            return self._checker.last_check(Choice(candidate.path, allow_review=True)).usage
        return command.usage_of(candidate.path, self.pool)

    def _recording_a_stop(self, candidate: Candidate) -> AbstractContextManager[None]:
        return command.stopped_by_signals(lambda why: self._record(Result(candidate, Outcome.FAILED, why)))

    def _record(self, result: Result, tombstone: str | None = None) -> None:
        """The journal has only what changed, or may have."""
        if result.disposed or result.outcome is Outcome.FAILED:
            find, size = result.candidate.find, result.candidate.usage.size
            saved = result.saved.size if result.saved else 0
            more = {"tombstone": tombstone, "detail": result.detail, "savedBytes": saved}
            fields = {key: value for key, value in more.items() if value}
            if (freed := result.as_freed().usage.reclaim) != size:
                fields["freedBytes"] = freed
            self.journal.write(result.outcome, path=find.path, rule=find.rule, sizeBytes=size, **fields)
        if result.outcome is Outcome.REMOVED and result.candidate.find.is_left_empty:
            with suppress(OSError):
                ownership.make_directory(result.path, 0o777)
        self._results.append(result)
