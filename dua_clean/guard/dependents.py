"""Which candidates are needed by something that stays. Only the last check looks at the disk."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from dua_clean.guard import referrers
from dua_clean.guard.path_index import spelling_on
from dua_clean.model import paths
from dua_clean.model.action import RemovePaths, RunCommand, Uninstall
from dua_clean.model.candidate import Candidate, Find
from dua_clean.model.host import Host
from dua_clean.model.reasons import Code, Reason, Status, skip


class Need(NamedTuple):
    """A link that leads to a place, or a file that names it."""

    source: str
    place: str
    is_link: bool
    checkout: str = ""  # the one that the source belongs to
    is_weak: bool = False

    @property
    def reason(self) -> Reason:
        if self.is_link:
            return skip(Code.LINKED, f"{self.source} leads to it")
        return skip(Code.REFERENCED, f"{self.source} depends on it")._replace(weak=self.is_weak)


class Dependents:
    def __init__(self, needs: Iterable[Need], host: Host) -> None:
        self._home, self._spell = host.home, spelling_on(host)
        self._under: dict[str, list[Need]] = defaultdict(list)
        for need in sorted(set(needs)):
            place = self._spell(need.place)
            for directory in (place, *paths.ancestors(place)):
                self._under[directory].append(need)

    def settled(
        self, candidates: Collection[Candidate], overruled: Collection[str], selected: bool = False
    ) -> list[Candidate]:
        """The rows whose verdict changes. What is ready goes if it is proven, or if it was `selected`.

        A weak sign is shown for the paths that are `overruled`, but does not keep them.
        """
        needed = [one for one in candidates if one.find.rule and (self._may_be_needed(one.find))]
        if not needed:
            return []
        rows = {one.path: one for one in candidates}
        waiting = {one.path: list(self._of(one.find, rows)) for one in needed}
        gone: set[str] = set()
        leaving = [one for one in candidates if (one.ready if selected else one.proven)]

        def is_free(path: str) -> bool:
            return all(need.is_weak and path in overruled for need in waiting.get(path, ()))

        # Each goes only after all that needs it, so two that need each other both stay.
        while free := {one.path for one in leaving if is_free(one.path)}:
            gone.update(part for path in free for part in _taken(rows[path].find))
            leaving = [one for one in leaving if one.path not in free]
            waiting = {path: list(_outside(needs, gone)) for path, needs in waiting.items()}
        return [
            _kept(one, waiting[one.path][0], one.path in overruled)
            for one in needed
            if waiting[one.path] and one.status is not Status.GONE and not _is_kept_by_a_dependent(one)
        ]

    def first_of(self, find: Find) -> list[Reason]:
        return [need.reason for need in islice(self._of(find, {}), 1)] if self._under else []

    def remaining(self, find: Find, gone: Collection[str] = ()) -> list[Reason]:
        """For the last check: the first dependent that is still there. A dry run says what is `gone`."""
        for need in _outside(self._of(find, {}), gone):
            if os.path.lexists(need.source):
                return [need.reason]
        return []

    def leads_into(self, project: str) -> bool:
        """Whether anything outside it needs something in it."""
        needs = self._under.get(self._spell(project), ())
        return any(not paths.within(need.source, project) for need in needs)

    def builds_through_a_link(self, find: Find) -> bool:
        return any(_moves_it(need, find) for need in self._under.get(self._spell(find.path), ()))

    def _may_be_needed(self, find: Find) -> bool:
        return not self._under.keys().isdisjoint(map(self._spell, going_with(find)))

    def _of(self, find: Find, rows: dict[str, Candidate]) -> Iterator[Need]:
        """The weak ones come last."""
        needs = (need for path in going_with(find) for need in self._under.get(self._spell(path), ()))
        for need in sorted(needs, key=attrgetter("is_weak")):
            if need.is_link and isinstance(find.action, RunCommand) and not find.told:
                continue  # only its own row knows which links a tool's command respects
            if not self._is_own(need, find, rows):
                yield need

    def _is_own(self, need: Need, find: Find, rows: dict[str, Candidate]) -> bool:
        if paths.within(need.source, find.path) or need.checkout == find.path:
            return True
        if not need.is_link:
            return False
        if _moves_it(need, find):
            return True
        beside = paths.parent(need.source)
        if isinstance(find.action, Uninstall):
            return beside == paths.parent(find.path)  # a manager's `latest` or `20` asks for nothing
        if not find.project or paths.within(self._home, find.project):
            return False
        if need.checkout and not paths.within(find.project, need.checkout):
            return False  # it is in another checkout, even if that lies inside this project
        holder = next(filter(None, map(rows.get, paths.ancestors(need.source))), None)
        if holder and holder.find.project and not paths.within(find.project, holder.find.project):
            return False  # another project's install, even if that lies inside this project
        # A workspace links its members into the install at its top.
        above = (beside, *islice(paths.ancestors(beside), 1))
        beside = next(
            (paths.parent(one) for one in above if paths.name(one) in referrers.DEPENDENCIES), beside
        )
        is_above = need.checkout == find.repository and paths.within(find.project, beside)
        return is_above or paths.within(beside, find.project)


def going_with(find: Find) -> tuple[str, ...]:
    """The paths at or under which a disposal may remove something."""
    if find.told:
        return find.told.going
    return find.action.paths if isinstance(find.action, RemovePaths) else (find.path,)


def _moves_it(need: Need, find: Find) -> bool:
    """Another project's artifact is not moved by a link, but shared."""
    is_named_so = need.is_link and paths.name(need.source) == referrers.MOVING_LINKS.get(find.rule)
    return is_named_so and need.place == find.path and not find.repository


def _taken(find: Find) -> tuple[str, ...]:
    """What is certain to be gone afterwards."""
    if isinstance(find.action, RemovePaths):
        return find.action.paths
    return () if isinstance(find.action, RunCommand) else (find.path,)


def _outside(needs: Iterable[Need], gone: Collection[str]) -> Iterator[Need]:
    for need in needs:
        if not any(path in gone for path in (need.source, *paths.ancestors(need.source))):
            yield need


def _kept(candidate: Candidate, need: Need, is_overruled: bool) -> Candidate:
    """An explanation no longer says that nothing leads into it."""
    others = (reason for reason in candidate.reasons if reason.code is not Code.COMMANDS)
    kept = replace(candidate, reasons=(*others, need.reason))
    return kept.overruled() if is_overruled else kept


def _is_kept_by_a_dependent(candidate: Candidate) -> bool:
    codes = (Code.LINKED, Code.REFERENCED, Code.ON_PATH, Code.PINNED)
    return any(one.code in codes and one.status is Status.SKIP and not one.weak for one in candidate.reasons)
