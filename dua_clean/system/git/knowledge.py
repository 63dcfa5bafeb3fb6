"""Git's evidence on any path, with the worktrees that were opened for it kept at hand."""

from __future__ import annotations

import os
from collections.abc import Container
from typing import TYPE_CHECKING, NamedTuple

from dua_clean.model import display, paths
from dua_clean.model.host import Host
from dua_clean.system.git import layout
from dua_clean.system.git.layout import GitError, Mark

if TYPE_CHECKING:
    from dua_clean.system.git.ignore import Ignored, NotIgnored
    from dua_clean.system.git.worktree import Worktree

_OPEN_AT_ONCE = 12


class Surroundings(NamedTuple):
    """The worktrees around a directory."""

    top: str | None = None  # the one that Git would use there
    tops: tuple[str, ...] = ()  # all of them, nearest first
    locked: str | None = None


class Git:
    """Answers are as old as the last `forget`. One that is unknown is a GitError."""

    def __init__(self, host: Host, plain: Container[str] = ()) -> None:
        """The `plain` directories were just seen to hold no hidden name, so no `.git` or `.gitignore`."""
        self._host, self._plain = host, plain
        self._surroundings: dict[str, Surroundings] = {}
        self._open: dict[str, Worktree] = {}
        self._verified: set[str] = set()
        self._failures: dict[str, str] = {}

    def forget(self) -> None:
        self._surroundings.clear()
        self._verified.clear()
        self._failures.clear()

    def surroundings(self, directory: str) -> Surroundings:
        if known := self._surroundings.get(directory):
            return known
        missing = []
        while directory not in self._surroundings and directory:
            missing.append(directory)
            directory = "" if directory == "/" else paths.parent(directory)
        around = self._surroundings.get(directory) or Surroundings()
        for directory in reversed(missing):
            try:
                mark = None if directory in self._plain else layout.mark(directory)
            except OSError as error:
                raise GitError(display.cause(error)) from error
            if mark is Mark.FENCE:
                around = around._replace(top=None)
            elif mark is Mark.WORKTREE:
                locked = directory if _is_locked(directory) else around.locked
                around = Surroundings(directory, (directory, *around.tops), locked)
            self._surroundings[directory] = around
        return around

    def tracked(self, top: str, path: str, opaque_ancestors: bool = True) -> str | None:
        try:
            return self._worktree(top).tracked(path, opaque_ancestors)
        except (OSError, ValueError, GitError) as error:
            # Remembered, so that a repository which times out does so once and not for each candidate.
            raise GitError(self._failures.setdefault(top, display.cause(error))) from error

    def ignored(self, top: str, path: str) -> Ignored | NotIgnored:
        try:
            return self._worktree(top).ignored(path)
        except (OSError, ValueError) as error:
            raise GitError(display.cause(error)) from error

    def _worktree(self, top: str) -> Worktree:
        if top in self._failures:
            raise GitError(self._failures[top])
        if top in self._verified and top in self._open:
            return self._open[top]
        worktree = self._open.pop(top, None)
        if worktree is None or not (top in self._verified or worktree.is_current()):
            from dua_clean.system.git.worktree import Worktree  # a scan outside Git never pays for it

            worktree = Worktree(self._host, top, self._plain)
        self._verified.add(top)
        self._open[top] = worktree
        if len(self._open) > _OPEN_AT_ONCE:
            del self._open[next(iter(self._open))]
        return worktree


def _is_locked(top: str) -> bool:
    try:
        return os.path.lexists(layout.git_directory(top) + "/locked")
    except (OSError, ValueError, GitError):
        return False  # opening it fails in the same way, and that holds its candidates
