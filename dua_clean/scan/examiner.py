"""A worker's share of a scan: searching, sizing, and the checks that look at the disk."""

import os
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from dua_clean.guard import descriptions, extras, snapshot, verdict
from dua_clean.guard.dependents import Need
from dua_clean.guard.disk import Disk
from dua_clean.model import paths
from dua_clean.model.candidate import Candidate, Find, Findings, Kind
from dua_clean.model.content import Tree, Walk
from dua_clean.model.options import Scope
from dua_clean.model.survey import Survey
from dua_clean.model.usage import Usage
from dua_clean.model.visit import Visit
from dua_clean.scan import survey, trim
from dua_clean.scan.artifacts import moved
from dua_clean.scan.messages import Checking, Examined, ManyExamined, Orders, Unfinished, Walked
from dua_clean.scan.registry import FINDERS, Claims
from dua_clean.scan.sightings import Lookout, Sightings
from dua_clean.scan.stretch import Stop, Stretch, search_from, sight_from
from dua_clean.scan.survey import NotYet, Sighted
from dua_clean.system import cloud, exclusions, tree
from dua_clean.system.extents import Clones
from dua_clean.system.tree import Notes, Sums

if TYPE_CHECKING:
    from dua_clean.guard.needs import Needs
    from dua_clean.guard.snapshot_taker import SnapshotTaker

_ARTIFACTS, _WORKTREES = FINDERS["artifacts"], FINDERS["worktrees"]
_SEVERAL_FOR, _AT_ONCE = 0.02, 10  # seconds, and paths


class _Sized(NamedTuple):
    find: Find
    tree: Tree | None
    is_watched: bool = False  # the walk's notes cover all of it


class Examiner:
    """Its public methods are tasks for the pool, or what `perform` makes one of."""

    def __init__(self, scope: Scope) -> None:
        cloud.forbid_downloads()
        # pygit2 would read every certificate as it loads, for a network that it never uses here.
        os.environ["SSL_CERT_FILE"] = "/nonexistent"
        self._scope = scope
        self._claims = Claims(scope)
        self._needs: tuple[int, Needs] | None = None

    @cached_property
    def _any_kind(self) -> Claims:
        return Claims(replace(self._scope, kinds=frozenset(Kind), confined=False))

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

    def perform(
        self, method: Callable[..., Any], arguments: tuple[Any, ...], sighted: bytes, _: list[None]
    ) -> tuple[Any, list[None]]:
        """The method's answer, or else what it wants of the walk."""
        try:
            with survey.given(sighted):
                return method(self, *arguments), []
        except NotYet as not_yet:
            return not_yet.wanted, []

    def walk(self, orders: Orders, stops: list[Stop]) -> tuple[Walked, list[Stop]]:
        """It also begins on the artifacts that it finds, so that one worker opens each repository.

        All are found, then all are sized, and then all are checked. That takes a third less time than
        doing everything for one after another, because the processor keeps each step's code at hand.
        """
        lookout, checking, counting = Lookout(self._scope), orders.checking, orders.counting
        finds: list[Find] = []
        sized: list[_Sized] = []
        examined, begun = ManyExamined(), list[Unfinished]()
        bare: list[str] = []

        def settled(find: Find) -> Find | None:
            try:
                return self._claims.settle(find, _ARTIFACTS if find.kind is Kind.ARTIFACT else _WORKTREES)
            except NotYet:
                bare.append(find.path)
                return None

        def size(find: Find) -> bool:
            """Returns whether that sees to the sightings in it."""
            try:
                answer = checking and self._size(checking, find, lookout.notes_for(find.path))
            except Exception:  # it is tried again on its own, where a failure holds it alone
                answer = None
            if not answer:
                finds.append(find)
                return False
            begun.append(answer) if isinstance(answer, Unfinished) else sized.append(answer)
            return answer.is_watched

        if counting:
            counting = counting._replace(apart=counting.apart | self._claims.elsewhere)
        if checking:
            self._disk.forget_before(checking.fresh_since)
        stretch = Stretch(self._scope, orders.tops, lookout, self._disk.plain, counting)
        with survey.given(b""), ExitStack() as afterwards:
            afterwards.callback(self._disk.plain.clear)
            findings, left = stretch.run(stops, orders.one_step)
            for found, subdirectories in stretch.met:
                if not ((find := settled(found)) and size(find)):
                    stretch.pass_through(found.path, found.root, subdirectories)
            try:
                examined += self._check(sized, checking) if checking else ()
            except Exception:  # likewise
                finds += (one.find for one in sized)
            finds += filter(None, (settled(one) for one in findings.finds if self._is_in_bounds(one.path)))
        tally = stretch.tally if counting else None
        walked = Walked(
            findings._replace(finds=tuple(finds)), examined, begun, bare, lookout.sightings(), tally
        )
        return (walked._replace(left=left), []) if orders.one_step else (walked, left)

    def moved_artifacts(self, _: list[None]) -> tuple[list[Stop], list[None]]:
        return list(map(search_from, moved.by_settings(self._scope))), []

    def read_again(self, stops: list[Stop]) -> tuple[tuple[Sightings, list[Stop]], list[Stop]]:
        """Directories that have changed. With their sightings come their subdirectories."""
        lookout = Lookout(self._scope)
        below = [sight_from(one, top) for path, top, *_ in stops for one in lookout.step(path, top)]
        return (lookout.sightings(), below), []

    def needs(self, round_number: int, part: Sighted, _: list[None]) -> tuple[list[Need], list[None]]:
        """It goes to the worker that takes the snapshots, which has the code for it."""
        from dua_clean.guard.needs import Needs

        if self._needs is None or self._needs[0] != round_number:
            exclusions.resolver(self._scope).forget()
            self._needs = round_number, Needs(self._scope)
        return self._needs[1].of(Survey(tuple((link, "") for link in part.links), tuple(part.files))), []

    def measure(
        self, walk: Walk, is_watched: bool, todo: list[bytes]
    ) -> tuple[tuple[Sums, Sightings | None], list[bytes]]:
        lookout = Lookout(self._scope) if is_watched else None
        sums, left = tree.measure(walk, todo, lookout.notes_for(walk.top) if lookout else None)
        return (sums, lookout.sightings() if lookout else None), left

    def search(self, name: str) -> Findings:
        """Of a finder that knows where to look."""
        finder, is_confined = FINDERS[name], self._scope.confined and FINDERS[name].kind is not Kind.EXTRA
        if is_confined and not any(map(self._is_in_bounds, finder.finder.territory(self._scope))):
            return Findings()
        assert finder.search
        findings = finder.search(self._scope)
        within = (find for find in findings.finds if find.told or self._is_in_bounds(find.path))
        return findings._replace(finds=tuple(self._claims.settle(find, finder) for find in within))

    def recognise(self, wanted: Collection[str]) -> list[Find]:
        return self._claims.recognise(wanted)

    def remarks(self) -> Findings:
        """On the run as a whole. It comes first, to the worker that will take the snapshots."""
        self._snapshots.prepare()
        return Findings((), tuple(exclusions.unmatched(self._scope)), tuple(self._disk.synced.notes()))

    def take_snapshot(self, helpers: Collection[int]) -> snapshot.Snapshot:
        return self._snapshots.take(helpers)

    def begin(self, checking: Checking, find: Find | str) -> Examined | Unfinished:
        """From a find, or from a bare path."""
        [find] = self._claims.recognise([find]) if isinstance(find, str) else [find]
        self._disk.forget_before(checking.fresh_since)
        if find.told:
            return Examined(find, find.told.usage, extras.reasons(find, find.told, self._disk))
        answer = self._size(checking, find, None)
        return answer if isinstance(answer, Unfinished) else self._check([answer], checking)[0]

    def begin_several(self, checking: Checking, wanted: list[str]) -> list[Examined]:
        """The last check of as many small ones as a moment allows. Git is read once for them all."""
        self._disk.git.forget()
        checking, examined = checking._replace(last=False), ManyExamined()
        deadline = time.monotonic() + _SEVERAL_FOR
        self._disk.forget_before(checking.fresh_since)
        for start in range(0, len(wanted), _AT_ONCE):
            finds = (one for one in self._claims.recognise(wanted[start : start + _AT_ONCE]) if not one.told)
            answers = [self._size(checking, find, None) for find in finds]
            examined += self._check([one for one in answers if isinstance(one, _Sized)], checking)
            if time.monotonic() > deadline:
                break
        return examined

    def _size(self, checking: Checking, find: Find, notes: Notes | None) -> _Sized | Unfinished:
        if self._scope.options.trim or find.policy.is_evidence:
            find = trim.narrowed(find, self._visit(checking), self._disk)
        if (walk := self._disk.walk_for(find)) is None:
            return _Sized(find, None)
        if find.policy.is_file:
            return _Sized(find, tree.of_file(find.path, walk.apparent_size))
        notes = None if walk.parts else notes
        sums, left = tree.measure(walk, tree.start_of(walk), notes)
        if left:
            return Unfinished(find, walk, sums, left, notes is not None)
        return _Sized(find, tree.combine(walk, [sums]), notes is not None)

    def finish(self, checking: Checking, find: Find, walk: Walk, parts: list[Sums]) -> Examined:
        self._disk.forget_before(checking.fresh_since)
        return self._check([_Sized(find, tree.combine(walk, parts))], checking)[0]

    def _visit(self, checking: Checking) -> Visit:
        examine = partial(self._examine, checking)
        return Visit(self._scope, checking.thorough, examine, partial(survey.of, self._scope))

    def _examine(self, checking: Checking, path: str) -> Candidate:
        [find] = self._any_kind.recognise([path])
        if find.kind is not Kind.ARTIFACT:
            return Candidate(find, Usage(), find.reasons)
        walk = self._disk.walk_for(find)
        [examined] = self._check([_Sized(find, tree.measure_whole(walk) if walk else None)], checking)
        return Candidate(*examined)

    def _check(self, sized: list[_Sized], checking: Checking) -> list[Examined]:
        described = [self._described(find, found, checking) for find, found, _ in sized]
        measure = checking.thorough or self._scope.options.has_goal
        usages = [
            self._clones.allowed_for(find.path, found.usage, measure) if found else Usage()
            for find, found in described
        ]
        if checking.last:
            self._disk.git.forget()  # after the walk, which is the slow part
        verdicts = verdict.on_disk(described, self._disk, checking.explain)
        finds = (self._disk.projects.with_wrappers(find) for find, _ in described)
        return list(map(Examined, finds, usages, verdicts))

    def _described(self, find: Find, found: Tree | None, checking: Checking) -> tuple[Find, Tree | None]:
        for inspection in find.policy.inspections:
            if found and found.usage.identity:
                visit = self._visit(checking)
                find, found = descriptions.take_in(find, found, inspection.describe(find, found, visit))
        return find, found
