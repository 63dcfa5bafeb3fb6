"""A worker's share of a scan: searching, sizing, and the checks that look at the disk."""

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from dua_clean import paths
from dua_clean.evidence import cloud, tree
from dua_clean.evidence.extents import Clones
from dua_clean.evidence.tree import Sums
from dua_clean.finders.registry import Claims, Registered
from dua_clean.guard import exclusions, snapshot, verdict
from dua_clean.guard.disk import Disk
from dua_clean.model.candidate import Candidate, Find, Findings, Kind, Usage
from dua_clean.model.content import Tree, Visit, Walk
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Reason

if TYPE_CHECKING:
    from dua_clean.guard.snapshot_taker import SnapshotTaker


_LONGEST_TURN = 0.25  # seconds


class Ask(NamedTuple):
    fresh_since: float = 0.0  # no evidence read before this moment is used
    last: bool = False  # a disposal follows at once
    thorough: bool = False  # inspections compare content
    explain: bool = False  # checks with nothing to say answer too


class Examined(NamedTuple):
    find: Find
    usage: Usage
    reasons: tuple[Reason, ...]


class Unfinished(NamedTuple):
    """A tree too large for one task."""

    find: Find
    walk: Walk
    sums: Sums
    todo: list[bytes]


class Searched(NamedTuple):
    findings: Findings
    begun: Sequence[Examined | Unfinished] = ()  # these are no longer among the findings


class Examiner:
    """Each method is a task for the pool."""

    def __init__(self, scope: Scope, finders: Sequence[Registered]) -> None:
        cloud.forbid_downloads()
        # pygit2 would read every certificate as it loads, for a network that it never uses here.
        os.environ["SSL_CERT_FILE"] = "/nonexistent"
        self._scope, self._finders = scope, finders
        self._claims = Claims(scope, finders)

    @cached_property
    def _any_kind(self) -> Claims:
        return Claims(replace(self._scope, kinds=frozenset(Kind), confined=False), self._finders)

    @cached_property
    def _disk(self) -> Disk:
        return Disk(self._scope)

    @cached_property
    def _snapshots(self) -> "SnapshotTaker":
        from dua_clean.guard.snapshot_taker import SnapshotTaker  # only one worker needs it

        return SnapshotTaker(self._scope)

    @cached_property
    def _clones(self) -> Clones:
        return Clones()

    def _is_in_bounds(self, place: str) -> bool:
        scope = self._scope
        return not scope.confined or any(
            paths.within(place, r) or paths.within(r, place) for r in scope.roots
        )

    def search(self, finder: Registered, ask: Ask | None, todo: list[Any]) -> tuple[Searched, list[Any]]:
        """With `ask`, it also begins on what it finds, so that one worker opens each repository.

        A lone item is taken only one step further, which gives the other workers a share of it.
        """
        findings, left = self._search(finder, "search" if len(todo) > 1 else "search_one", todo)
        begun, finds, until = [], list(findings.finds), time.monotonic() + _LONGEST_TURN
        while ask and finds and time.monotonic() < until:
            begun.append(self.begin(ask, [finds.pop()])[0])
        return Searched(findings._replace(finds=tuple(finds)), begun), left

    def search_one(self, finder: Registered, todo: list[Any]) -> tuple[tuple[Findings, list[Any]], list[Any]]:
        """The smallest step of a search. What is left comes back as part of the answer."""
        return self._search(finder, "search_one", todo), []

    def _search(self, finder: Registered, how: str, todo: list[Any]) -> tuple[Findings, list[Any]]:
        module, is_confined = finder.load(), self._scope.confined
        if is_confined and not any(map(self._is_in_bounds, module.territory(self._scope))):
            return Findings(), []
        findings, left = getattr(module, how, module.search)(self._scope, todo)
        finds = (self._claims.settle(f, finder) for f in findings.finds if self._is_in_bounds(f.path))
        return findings._replace(finds=tuple(finds)), left

    def recognise(self, wanted: Collection[str], _: list[None]) -> tuple[list[Find], list[None]]:
        return self._claims.recognise(wanted), []

    def remarks(self, _: list[None]) -> tuple[Findings, list[None]]:
        """On the run as a whole. It comes first, to the worker that will take the snapshots."""
        self._snapshots.prepare()
        return Findings((), tuple(exclusions.unmatched(self._scope)), tuple(self._disk.synced.notes())), []

    def take_snapshot(self, helpers: Collection[int], _: list[None]) -> tuple[snapshot.Snapshot, list[None]]:
        return self._snapshots.take(helpers), []

    def begin(self, ask: Ask, todo: list[Find | str]) -> tuple[Examined | Unfinished, list[None]]:
        """From a find, or from a bare path."""
        [find] = self._claims.recognise([todo[0]]) if isinstance(todo[0], str) else [todo[0]]
        self._disk.forget_before(ask.fresh_since)
        if (walk := self._disk.walk_for(find)) is None:
            return self._check(find, None, ask), []
        if find.policy.is_file:
            return self._check(find, tree.of_file(find.path, walk.apparent_size), ask), []
        sums, left = tree.measure(walk, tree.start(find.path))
        if left:
            return Unfinished(find, walk, sums, left), []
        return self._check(find, tree.combine(walk, [sums]), ask), []

    def finish(self, ask: Ask, find: Find, walk: Walk, todo: list[list[Sums]]) -> tuple[Examined, list[None]]:
        self._disk.forget_before(ask.fresh_since)
        return self._check(find, tree.combine(walk, todo[0]), ask), []

    def _examine(self, ask: Ask, path: str) -> Candidate:
        [find] = self._any_kind.recognise([path])
        if find.kind is not Kind.ARTIFACT:
            return Candidate(find, Usage(), find.reasons)
        walk = self._disk.walk_for(find)
        return Candidate(*self._check(find, tree.measure_whole(walk) if walk else None, ask))

    def _check(self, find: Find, found: Tree | None, ask: Ask) -> Examined:
        for inspection in find.policy.inspections:
            if found and found.usage.identity:
                visit = Visit(self._scope, ask.thorough, partial(self._examine, ask))
                find, found = inspection.judge(find, found, visit)
        measure = ask.thorough or self._scope.options.has_goal
        usage = self._clones.allowed_for(find.path, found.usage, measure) if found else Usage()
        if ask.last:
            self._disk.git.forget()  # after the walk, which is the slow part
        reasons = verdict.on_disk(find, found, self._disk, ask.explain)
        return Examined(self._disk.projects.with_wrappers(find), usage, reasons)
