"""What vouching means for an item of a plan: whether it can go, and what would be saved."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from dua_clean.disposal import order, salvage
from dua_clean.disposal.saving import MOST_NAMED
from dua_clean.guard.vouching import decision, sources
from dua_clean.guard.vouching.queue import OnProgress, VouchingQueue
from dua_clean.model import display
from dua_clean.model.action import Mode
from dua_clean.model.candidate import Candidate, Item, Outcome, Result, Saved, Tier
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold, skip
from dua_clean.model.totals import Totals
from dua_clean.model.vouched import Vouched, note
from dua_clean.system import steps
from dua_clean.system.pool import Pool


def saves(candidate: Candidate, mode: Mode, scope: Scope) -> bool:
    is_due = decision.is_salvaged(candidate.find) or sources.may_hold_work(candidate.find)
    return is_due and mode is Mode.DELETE and not scope.options.no_salvage


class Outlook:
    def __init__(self, scope: Scope, pool: Pool, on_progress: OnProgress) -> None:
        self._scope, self._pool, self._on_progress = scope, pool, on_progress
        self._queue = VouchingQueue(scope, pool, on_progress)
        self._plan: list[Candidate] = []

    @cached_property
    def _unwritable(self) -> Reason | None:
        directory = salvage.nearest_existing(salvage.location(self._scope.host))
        if os.access(directory, os.W_OK):
            return None
        return hold(Code.NOT_SAVED, f"it has files to save, and {directory} cannot be written")

    def expect(self, items: Sequence[Item]) -> None:
        self._plan = [item.candidate for item in items if item.mode is Mode.DELETE]
        due = (item.candidate for item in items if saves(item.candidate, item.mode, self._scope))
        self._queue.expect(one for one in due if decision.is_salvaged(one.find))

    def of(self, item: Item) -> tuple[Candidate, Vouched]:
        """Its candidate, with any reason for which it now stays."""
        candidate, options = item.candidate, self._scope.options
        if not saves(candidate, item.mode, self._scope):
            return candidate, Vouched()
        if sources.may_hold_work(candidate.find):
            self._on_progress("Checking", candidate.path, 0, candidate.usage.entries)
            vouched = steps.wait_for(self._pool, sources.worked_on(candidate, self._scope, {}))
        else:
            vouched = self._queue.take(candidate.path)
        is_reviewed = candidate.tier is Tier.REVIEW or (options.allow_review and options.mode is Mode.DELETE)
        if vouched.too_large and is_reviewed:
            _keep_what_fits(vouched, decision.limit_for(candidate.usage.size))
        obstacle = vouched.obstacle or vouched.too_large
        if not obstacle and not is_reviewed:
            obstacle = self._costs_more_than_it_frees(candidate, vouched)
        if vouched.rest and not obstacle:
            obstacle = self._unwritable
        if obstacle and os.path.lexists(candidate.path):
            candidate = candidate.with_reasons(obstacle)
        return candidate, vouched

    def _costs_more_than_it_frees(self, candidate: Candidate, vouched: Vouched) -> Reason | None:
        """As it may if its files are hard-linked with something that stays."""
        unpacked = sum(file.size for file in vouched.rest.values())
        if not candidate.usage.shared or unpacked <= decision.LARGEST_ARCHIVE:
            return None
        others = Totals(one for one in self._plan if one.path != candidate.path)
        frees = Totals(self._plan).reclaim - others.reclaim
        limit = max(decision.LARGEST_ARCHIVE, frees)
        why = steps.wait_for(self._pool, decision.larger_than(limit, candidate.path, vouched))
        linked = f"it frees only {display.size(frees)} while what it is hard-linked with stays"
        return why and why._replace(text=f"{linked}, and {why.text}")


def preview(plan: Iterable[Item], scope: Scope, pool: Pool, on_progress: OnProgress) -> Iterator[Result]:
    """A dry run's result for each item. It vouches, and writes nothing."""
    units, outlook = list(order.in_order(plan, scope.host)), Outlook(scope, pool, on_progress)
    outlook.expect(list(chain(*units)))
    for members in units:
        answers = [outlook.of(item) for item in members]
        if stays := staying([candidate for candidate, _ in answers]):
            yield from map(Result.stopped, stays)
            continue
        for candidate, vouched in answers:
            size = sum(file.size for file in vouched.rest.values())
            saved = Saved(len(vouched.rest), size, tuple(vouched.changed[:MOST_NAMED]))
            yield Result(candidate, Outcome.READY, left_out(vouched), saved=saved if saved.files else None)


def staying(unit: Sequence[Candidate]) -> list[Candidate]:
    """All the members, if vouching keeps one of them."""
    if not (kept := next((one for one in unit if not one.ready), None)):
        return []
    with_it = skip(Code.UNIT, f"it goes only together with {kept.path}, which stays")
    return [one.with_reasons(with_it) if one.ready else one for one in unit]


def left_out(vouched: Vouched) -> str:
    if not vouched.dropped:
        return ""
    files = f"{display.count(len(vouched.dropped), 'file')} of {display.size(sum(vouched.dropped))}"
    return f"too large to save: {files}" if vouched.rest else f"nothing was saved: {files} would not fit"


def _keep_what_fits(vouched: Vouched, room: int) -> None:
    """The smallest first. A person has chosen to delete it, so the others go unsaved."""
    for name, file in sorted(vouched.rest.items(), key=lambda item: item[1].size):
        room -= file.size
        if room < 0:
            note(vouched.files, name, vouched.rest.pop(name).stamp)
            vouched.dropped.append(file.size)
    vouched.changed = [name for name in vouched.changed if name in vouched.rest]
    vouched.too_large = None
