"""The finder of artifacts. It looks by directory entries and their types."""

import os
from collections.abc import Collection

from dua_clean import paths
from dua_clean.evidence.walker import list_directory
from dua_clean.finders.artifacts.matching import Match, matcher_for
from dua_clean.finders.artifacts.places import MARKERS, Place
from dua_clean.finders.protocol import passed_by
from dua_clean.guard import exclusions
from dua_clean.model.candidate import Find, Findings
from dua_clean.model.options import Scope

_VIRTUAL = frozenset(("/proc", "/sys", "/dev", "/run"))
_DIRECTORIES_PER_TASK = 600
_FINDS_PER_TASK = 200

Stop = tuple[str, str, int, Place | None]  # a root, a directory to list, its depth, and its place once known


def search(scope: Scope, todo: list[Stop | None]) -> tuple[Findings, list[Stop | None]]:
    walk = _Search(scope, todo)
    problems, listed, incomplete = [], 0, False
    while todo and listed < _DIRECTORIES_PER_TASK and len(walk.finds) < _FINDS_PER_TASK:
        if (stop := todo.pop()) is None:
            return Findings(), [(root, root, 0, None) for root in scope.roots]
        root, path, depth, place = stop
        listed += 1
        try:
            walk.visit(root, path, depth, place) if place else walk.begin(root)
        except OSError as error:
            incomplete |= path == root
            if path == root or not isinstance(error, FileNotFoundError | NotADirectoryError):
                problems.append(f"{path}: cannot be read: {error.strerror or error}")
    return Findings(tuple(walk.finds), tuple(problems), directories=listed, incomplete=incomplete), todo


def territory(scope: Scope) -> list[str]:
    return ["/"]


def recognise(wanted: Collection[str], scope: Scope) -> dict[str, Find]:
    found = {}
    for path in wanted:
        answer = matcher_for(scope).recognise(path, paths.nearest(path, scope.roots) or "/")
        found[path] = answer if isinstance(answer, Find) else passed_by(path, answer)
    return found


class _Search:
    def __init__(self, scope: Scope, todo: list[Stop | None]) -> None:
        self._scope, self._todo = scope, todo
        self._artifacts = matcher_for(scope)
        self._excluded = exclusions.excluded(scope) or None
        # Another root is searched from its own top, which gives each candidate once.
        self._off_limits = _VIRTUAL.union(scope.roots)
        self.finds: list[Find] = []

    def begin(self, root: str) -> None:
        if self._excluded and self._excluded.covering(root):
            return
        place, reached, match = self._artifacts.descend(root)
        if match is None:
            self._branch(root, root, 0, place, list_directory(root, MARKERS)[0])
        elif reached == root:
            self._offer(root, root, match, place)

    def visit(self, root: str, path: str, depth: int, place: Place) -> None:
        home = self._scope.host.home
        subdirectories, marks = list_directory(path, MARKERS)
        match = None
        if marks and not paths.within(home, path):
            match = self._artifacts.match_content(path, marks, place)
        if match or (self._scope.options.names and (match := self._artifacts.match_named(path))):
            self._offer(root, path, match, place)
        elif subdirectories:
            if marks or path == home:
                place = self._artifacts.places.by_content(place, path, marks)
            self._branch(root, path, depth, place, subdirectories)

    def _branch(self, root: str, path: str, depth: int, above: Place, subdirectories: list[str]) -> None:
        scope = self._scope
        if depth == scope.options.depth:
            return
        prefix = path.rstrip("/") + "/"
        for name in subdirectories:
            below = prefix + name
            if below in self._off_limits or (self._excluded and self._excluded.covering(below)):
                continue
            if scope.options.stay_on_filesystem and os.path.ismount(below):
                continue
            place = self._artifacts.places.by_name(above, below)
            match = self._artifacts.match_name(below, name)
            if match and not paths.within(scope.host.home, below):
                self._offer(root, below, match, place)
            else:
                self._todo.append((root, below, depth + 1, place))

    def _offer(self, root: str, path: str, match: Match, place: Place) -> None:
        if find := self._artifacts.offer(path, match, place, root):
            self.finds.append(find)
