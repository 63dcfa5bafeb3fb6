"""Finds flow in, are sized on the pool and judged by the guard, and flow out one by one."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import fsencode
from typing import Any, Self

from dua_clean import display
from dua_clean.evidence import tree
from dua_clean.evidence.tree import Sighting, Sums, Tree
from dua_clean.finders import recognition
from dua_clean.finders.artifacts import Artifacts
from dua_clean.guard import Guard
from dua_clean.model import Candidate, Choice, Find, Findings, Kind, Status, Usage
from dua_clean.scan import children, discovery
from dua_clean.scan.pool import Job, Pool
from dua_clean.scope import Scope

MOST_ACTIVE = 32
_TICK = 0.1
_SCAN_EVIDENCE_AGE = 5.0
_DISPOSAL_EVIDENCE_AGE = 0.4  # leaves a tenth of a second between the verdict and the rename


@dataclass
class Progress:
    directories: int = 0
    entries: int = 0
    active: int = 0
    most_active: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    incomplete: bool = False  # a root could not be read, or a search was cut short


class Survey:
    """Owns the pool and the guard of one run."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.pool = Pool(scope.workers)
        self.guard = Guard(scope, children.running)
        self.progress = Progress()
        self.artifacts = Artifacts(scope)
        self._waiting: deque[Find] = deque()
        self._sized: list[tuple[Find, Tree | None]] = []
        self._searches = 0
        self._preparations: Iterator[object] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.__exit__()

    def scan(self) -> Iterator[list[Candidate]]:
        """Each candidate once, as soon as it is judged. A batch, empty or not, comes ten times a second."""
        scope = self.scope
        self.guard.refresh(_SCAN_EVIDENCE_AGE)
        for root in scope.roots if Kind.ARTIFACT in scope.kinds else ():
            self._search(root, discovery.explore, (scope, root), discovery.start(root), self._discovered)
        for kind in recognition.location_kinds(scope):
            self._search(f"the search for {kind}s", _find, (scope,), [kind], self._found)
        seen: set[object] = set()
        for sized in self._drain():
            if self._preparations and self.pool.is_full:
                next(self._preparations, None)
            batch = []
            for find, found in sized:
                candidate = self.guard.judge(find, found)
                # A bind mount shows one directory under two paths.
                keys = {find.path, candidate.usage.identity} if candidate.ready else {find.path}
                if candidate.status is not Status.GONE and seen.isdisjoint(keys):
                    seen |= keys
                    batch.append(candidate)
            yield batch
        if unread := self.guard.partly_read_processes:
            processes = display.count(unread, "process", "processes")
            self.progress.notes.append(f"{processes} could be matched only by name and arguments")

    def recheck(self, choices: Sequence[Choice]) -> Iterator[list[Candidate]]:
        """The whole guard over a selection, from its paths alone."""
        by_path = {choice.path: choice for choice in choices}
        self.guard.refresh(_SCAN_EVIDENCE_AGE)
        self._waiting.extend(recognition.recognise(by_path, self.scope, self.artifacts).values())
        for sized in self._drain():
            yield [self.guard.judge(find, found, by_path[find.path]) for find, found in sized]

    def last_checks(self, choices: Iterable[Choice]) -> Iterator[Candidate]:
        """The whole guard over each path, begun only when the caller has dealt with the one before."""
        self.guard.refresh(_DISPOSAL_EVIDENCE_AGE)
        for choice in choices:
            self._waiting.extend(recognition.recognise([choice.path], self.scope, self.artifacts).values())
            [(find, found)] = [one for sized in self._drain() for one in sized]
            self.guard.ask_git_again()  # after the walk, which is the slow part
            yield self.guard.judge(find, found, choice)

    def changed_since(self, moment: float, directories: set[str]) -> set[str]:
        """Those of the directories in which something was modified after `moment`."""
        changed: set[str] = set()
        jobs: dict[str, Job] = {}

        def heard(directory: str, is_changed: bool) -> None:
            if is_changed:
                changed.add(directory)
                self.pool.cancel(jobs[directory])

        def ended(directory: str, failure: str | None) -> None:
            del jobs[directory]
            if failure:
                changed.add(directory)

        for directory in directories:
            on_part, on_end = partial(heard, directory), partial(ended, directory)
            jobs[directory] = Job(tree.changed_since, (moment,), [fsencode(directory)], on_part, on_end)
            self.pool.add(jobs[directory])
        while jobs:
            self.pool.step(_TICK)
        return changed

    def _drain(self) -> Iterator[list[tuple[Find, Tree | None]]]:
        self._admit()
        while self._searches or self.progress.active or self._sized:
            self.pool.step(0 if self._sized else _TICK)
            self._admit()
            self.pool.feed()  # before the caller spends time on judging
            sized, self._sized = self._sized, []
            yield sized

    def _admit(self) -> None:
        progress = self.progress
        while self._waiting and progress.active < MOST_ACTIVE:
            find = self._waiting.popleft()
            walk = self.guard.walk_for(find)
            if walk is None:
                self._sized.append((find, None))
                continue
            self._preparations = self._preparations or self.guard.preparations(find)
            progress.active += 1
            progress.most_active = max(progress.most_active, progress.active)
            parts: list[Sums] = []
            on_part, on_end = partial(self._summed, parts), partial(self._measured, find, walk, parts)
            self.pool.add(Job(tree.measure, (walk,), tree.start(find.path), on_part, on_end))

    def _summed(self, parts: list[Sums], part: Sums) -> None:
        parts.append(part)
        self.progress.entries += part[1]

    def _measured(self, find: Find, walk: tree.Walk, parts: list[Sums], failure: str | None) -> None:
        self.progress.active -= 1
        if failure:
            self._sized.append((find, Tree(Usage(), (Sighting("unreadable", find.path, failure),))))
        else:
            self._sized.append((find, tree.combine(walk, parts)))

    def _search(
        self,
        what: str,
        function: Callable[..., tuple[Any, list[Any]]],
        fixed: tuple[object, ...],
        todo: list[Any],
        on_part: Callable[..., None],
    ) -> None:
        def ended(failure: str | None) -> None:
            self._searches -= 1
            if failure:
                self.progress.problems.append(f"{what}: the search was cut short: {failure}")
                self.progress.incomplete = True

        self._searches += 1
        self.pool.add(Job(function, fixed, todo, on_part, ended))

    def _discovered(self, discovered: discovery.Discovered) -> None:
        self._waiting.extend(discovered.finds)
        self.progress.directories += discovered.directories
        for path, cause in discovered.unreadable:
            self.progress.problems.append(f"{path}: cannot be read: {cause}")
            self.progress.incomplete |= path in self.scope.roots

    def _found(self, findings: Findings) -> None:
        self._waiting.extend(findings.finds)
        self.progress.problems += findings.problems
        self.progress.notes += findings.notes


def _find(scope: Scope, kinds: list[Kind]) -> tuple[Findings, list[Kind]]:
    return recognition.finder(kinds[0]).find(scope), []
