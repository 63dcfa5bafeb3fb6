"""How each action is performed in each mode. Only `execute` calls this, straight after a last check."""

import errno
import itertools
import os
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial

from dua_clean.disposal import command, moves, named_paths, outlook, quarantine, trash, worktree_entry
from dua_clean.disposal.delete import Deleter, Ending
from dua_clean.disposal.modes import out_of_reach
from dua_clean.disposal.recipes import Recipes
from dua_clean.disposal.saving import MOST_NAMED, Archives, Saving
from dua_clean.guard.vouching.decision import is_salvaged, unvouched
from dua_clean.guard.vouching.sources import worked_on
from dua_clean.model import display, paths
from dua_clean.model.action import Mode, RemovePaths, RemoveWorktree, RunCommand, Uninstall
from dua_clean.model.candidate import Candidate, Choice, Outcome, Result, Saved
from dua_clean.model.options import Scope
from dua_clean.model.reasons import GONE, Code, hold
from dua_clean.model.usage import Usage
from dua_clean.model.vouched import Vouched
from dua_clean.system import ownership, steps
from dua_clean.system.pool import Pool


class _NotSaved(Exception):
    pass


def _unsaved(candidate: Candidate, failure: str) -> Result:
    why = hold(Code.NOT_SAVED, f"saving failed ({failure}); with --no-salvage it goes unsaved")
    return Result.stopped(candidate.with_reasons(why))


def _net(candidate: Candidate, saved: Saved | None) -> int | None:
    return max(0, candidate.usage.reclaim - saved.size) if saved else None


class Acts:
    def __init__(
        self,
        scope: Scope,
        pool: Pool,
        deleter: Deleter,
        archives: Archives,
        recipes: Recipes,
        last_check: Callable[[Choice], Candidate],
    ) -> None:
        self._scope, self._host, self._pool = scope, scope.host, pool
        self._deleter, self._journal = deleter, deleter.journal
        self._archives, self._recipes, self._last_check = archives, recipes, last_check
        self._slots = itertools.count(1)  # of the quarantine
        self.results: deque[Result] = deque()
        self.warnings: list[str] = []

    def perform(self, candidate: Candidate, mode: Mode, vouched: Vouched, held: ExitStack) -> None:
        """`held` has its tool's locks. A deletion's result may come later, while the pool runs."""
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
        if not outlook.saves(candidate, mode, self._scope) or is_salvaged(candidate.find):
            return None
        saving = Saving(self._archives, self._journal.batch, candidate.path, vouched, Usage())
        if failure := saving.save_alone(self._pool, partial(worked_on, candidate, self._scope)):
            raise _NotSaved(failure)
        return saving.saved

    def _save_entry(self, entry: str) -> Saving:
        """It goes after its worktree, and then what has changed in it since is saved too."""
        own = steps.inline(unvouched(entry, worktree_entry.NOT_GITS))
        saving = Saving(self._archives, self._journal.batch, entry, own, Usage())
        if failure := saving.save_alone(self._pool):
            raise _NotSaved(failure)
        return saving

    def _take_paths(self, candidate: Candidate, parts: moves.Parts, mode: Mode, saved: Saved | None) -> None:
        if mode is Mode.QUARANTINE:
            quarantine.store(candidate, self._host, self._journal.batch, next(self._slots), parts)
            self._record(Result(candidate, Outcome.QUARANTINED, self._journal.batch))
        elif mode is Mode.TRASH:
            for path in filter(os.path.lexists, (f"{parts.base}/{name}" for name in parts.names)):
                trash.send(path, None, self._host)
            self._record(Result(candidate, Outcome.TRASHED))
        else:
            named_paths.delete(parts, self._deleter)
            outcome = Outcome.TRIMMED if candidate.find.is_trim else Outcome.REMOVED
            self._record(Result(candidate, outcome, freed=_net(candidate, saved), saved=saved))

    def _clean(self, candidate: Candidate, action: RunCommand, held: ExitStack, saved: Saved | None) -> None:
        before = candidate.usage if candidate.find.told else self._measure(candidate)
        if action.paths:
            named_paths.delete(moves.parts_of(candidate, action.paths), self._deleter)
        held.close()  # the tool takes its locks itself
        with self._recording_a_stop(candidate):
            result = command.clean(candidate, action, self._host, before, partial(self._measure, candidate))
        self._record(result._replace(saved=saved))

    def _set_aside(self, candidate: Candidate, mode: Mode) -> None:
        worktree_entry.keep_commit(candidate.find, self._host)
        if mode is Mode.TRASH:  # a trash cannot bring a worktree's entry back, so that stays
            trash.send(candidate.path, candidate.usage.identity, self._host)
            self._record(Result(candidate, Outcome.TRASHED))
        else:
            quarantine.store(candidate, self._host, self._journal.batch, next(self._slots))
            self._record(Result(candidate, Outcome.QUARANTINED, self._journal.batch))
            worktree_entry.remove(candidate.find, self._deleter, self.warnings.append)

    def _delete(self, candidate: Candidate, vouched: Vouched) -> None:
        find, identity = candidate.find, candidate.usage.identity
        assert identity is not None  # what is ready was opened
        worktree_entry.keep_commit(find, self._host)
        parts = ("", *(paths.relative(inner.path, find.path) for inner in find.inner))
        save_recipe = partial(self._recipes.save, candidate)
        saving = Saving(
            self._archives, self._journal.batch, find.path, vouched, candidate.usage, parts, save_recipe
        )
        guarded = saving if outlook.saves(candidate, Mode.DELETE, self._scope) and is_salvaged(find) else None
        entry = None
        if not guarded:
            saving.saved = self._save_first(candidate, Mode.DELETE, vouched)
        elif isinstance(find.action, RemoveWorktree):
            entry = self._save_entry(find.action.entry)
            saving.saved = entry.saved and entry.saved._replace(changed=tuple(vouched.changed[:MOST_NAMED]))
        done = partial(self._deleted, candidate, saving, entry, outlook.left_out(vouched))
        if isinstance(find.action, Uninstall):
            with self._recording_a_stop(candidate):
                result = command.uninstall(candidate, find.action, self._host)
            if result:
                self._record(result._replace(saved=saving.saved))
                return
        if find.policy.is_file:
            with moves.movable(find.path, identity) as (above, _):
                os.unlink(paths.name(find.path), dir_fd=above)
            done(Ending(None, None))
        elif not self._deleter.bury(find.path, identity, candidate.usage.size, done, guarded):
            self._deleter.remove_in_place(find.path, identity, done, guarded)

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
        worktree_entry.remove(candidate.find, self._deleter, self.warnings.append, entry)

    def _measure(self, candidate: Candidate) -> Usage:
        if candidate.find.told:
            return self._last_check(Choice(candidate.path, allow_review=True)).usage
        return command.usage_of(candidate.path, self._pool)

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
            self._journal.write(result.outcome, path=find.path, rule=find.rule, sizeBytes=size, **fields)
        if result.outcome is Outcome.REMOVED and result.candidate.find.is_left_empty:
            with suppress(OSError):
                ownership.make_directory(result.path, 0o777)
        self.results.append(result)
