"""Looks for artifacts by directory entries and their types. It runs in the worker processes."""

from __future__ import annotations

import os
from collections.abc import Set
from itertools import filterfalse
from operator import attrgetter
from typing import NamedTuple

from dua_clean import exclusions, paths
from dua_clean.evidence.directories import NO_FOLLOW, change_to
from dua_clean.finders.artifacts import Artifacts, Match
from dua_clean.finders.places import TELLTALES, Place
from dua_clean.model import Find
from dua_clean.scope import Scope

_VIRTUAL = frozenset(("/proc", "/sys", "/dev", "/run"))
_DIRECTORIES_PER_TASK = 600
_FINDS_PER_TASK = 200
_name, _is_link, _is_directory = attrgetter("name"), os.DirEntry.is_symlink, os.DirEntry.is_dir

Stop = tuple[str, int, Place | None]  # a directory to list, its depth and its place; the root has none yet


class Discovered(NamedTuple):
    finds: list[Find]
    unreadable: list[tuple[str, str]]
    directories: int


def start(root: str) -> list[Stop]:
    return [(root, 0, None)]


def explore(scope: Scope, root: str, todo: list[Stop]) -> tuple[Discovered, list[Stop]]:
    search = _Search(scope, root, todo)
    listed = 0
    while todo and listed < _DIRECTORIES_PER_TASK and len(search.finds) < _FINDS_PER_TASK:
        path, depth, place = todo.pop()
        listed += 1
        try:
            search.visit(path, depth, place) if place else search.begin()
        except OSError as error:
            if path == root or not isinstance(error, FileNotFoundError | NotADirectoryError):
                search.unreadable.append((path, error.strerror or str(error)))
    return Discovered(search.finds, search.unreadable, listed), todo


class _Search:
    def __init__(self, scope: Scope, root: str, todo: list[Stop]) -> None:
        self._scope, self._root, self._todo = scope, root, todo
        self._artifacts = Artifacts(scope)
        self._excluded = exclusions.excluded(scope) or None
        # Another root is searched from its own top, which gives each candidate once.
        self._off_limits = _VIRTUAL.union(scope.roots)
        self.finds: list[Find] = []
        self.unreadable: list[tuple[str, str]] = []

    def begin(self) -> None:
        root = self._root
        if self._excluded and self._excluded.covering(root):
            return
        place, reached, match = self._artifacts.descend(root)
        if match is None:
            self._branch(root, 0, place, _list(root)[0])
        elif reached == root:
            self._offer(root, match, place)

    def visit(self, path: str, depth: int, place: Place) -> None:
        home = self._scope.host.home
        subdirectories, marks = _list(path)
        match = None
        if marks and not paths.within(home, path):
            match = self._artifacts.match_content(path, marks, place)
        if match or (self._scope.names and (match := self._artifacts.match_named(path))):
            self._offer(path, match, place)
        elif subdirectories:
            if marks or path == home:
                place = self._artifacts.places.by_content(place, path, marks)
            self._branch(path, depth, place, subdirectories)

    def _branch(self, path: str, depth: int, above: Place, subdirectories: list[str]) -> None:
        scope = self._scope
        if depth == scope.depth:
            return
        prefix = path.rstrip("/") + "/"
        for name in subdirectories:
            below = prefix + name
            if below in self._off_limits or (self._excluded and self._excluded.covering(below)):
                continue
            if scope.stay_on_filesystem and os.path.ismount(below):
                continue
            place = self._artifacts.places.by_name(above, below)
            match = self._artifacts.match_name(below, name)
            if match and not paths.within(scope.host.home, below):
                self._offer(below, match, place)
            else:
                self._todo.append((below, depth + 1, place))

    def _offer(self, path: str, match: Match, place: Place) -> None:
        if find := self._artifacts.offer(path, match, place, self._root):
            self.finds.append(find)


def _list(path: str) -> tuple[list[str], Set[str]]:
    """The subdirectories of `path`, and its telltales."""
    if len(path) > 250:  # long enough that its bytes might pass the limit on a path
        change_to(os.fsencode(path))
        descriptor = os.open(".", NO_FOLLOW)
        os.chdir("/")
    else:
        descriptor = os.open(path, NO_FOLLOW)
    try:
        with os.scandir(descriptor) as listing:  # by descriptor, which spares each entry its full path
            entries = list(listing)
        # Following a link would cost a stat, so links are set aside first.
        subdirectories = list(map(_name, filter(_is_directory, filterfalse(_is_link, entries))))
    finally:
        os.close(descriptor)
    return subdirectories, TELLTALES.intersection(map(_name, entries))
