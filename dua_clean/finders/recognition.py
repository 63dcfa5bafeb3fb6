"""From a bare path back to a find. A selection is trusted for nothing but its paths."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Collection
from importlib import import_module
from typing import Protocol, cast

from dua_clean import paths
from dua_clean.finders.artifacts import Artifacts
from dua_clean.model import Find, Findings, Kind, Reason, Status, hold, refuse
from dua_clean.scope import Scope

GONE = Reason("gone", "it no longer exists", Status.GONE)
_MODULES = {Kind.ORPHAN: "orphans", Kind.TOOLCHAIN: "toolchains", Kind.CACHE: "caches"}


class LocationFinder(Protocol):
    """A finder that knows where to look, and needs no discovery."""

    def find(self, scope: Scope) -> Findings: ...
    def recognise(self, paths: Collection[str], scope: Scope) -> dict[str, Find]: ...


def location_kinds(scope: Scope) -> list[Kind]:
    return [kind for kind in _MODULES if kind in scope.kinds]


def finder(kind: Kind) -> LocationFinder:
    # Imported on demand: the usual scan is for artifacts alone.
    return cast(LocationFinder, import_module(f"dua_clean.finders.{_MODULES[kind]}"))


def recognise(wanted: Collection[str], scope: Scope, artifacts: Artifacts) -> dict[str, Find]:
    """A find for each path. One that no finder would offer now carries the reason, and has no rule."""
    found = {path: _unknown(path, why) for path in wanted if (why := _unfit(path, scope))}
    for kind in location_kinds(scope):
        found |= finder(kind).recognise([path for path in wanted if path not in found], scope)
    for path in wanted:
        if path not in found:
            root = paths.nearest(path, scope.roots)
            if root is None or Kind.ARTIFACT not in scope.kinds:
                answer: Find | Reason = refuse("unrecognised", "no finder offers it now")
            else:
                answer = artifacts.recognise(path, root)
            found[path] = answer if isinstance(answer, Find) else _unknown(path, answer)
    return found


def _unknown(path: str, why: Reason) -> Find:
    return Find(path, Kind.ARTIFACT, "", "", paths.name(paths.parent(path)), "/", (why,))


def _unfit(path: str, scope: Scope) -> Reason | None:
    """Why this path could name no candidate, whatever is in it."""
    if not paths.is_normal(path):
        return refuse("bad-path", "it is not an absolute path free of . and .. components")
    if paths.within(scope.host.home, path):
        return refuse("home", "it is the home directory, or contains it")
    if scope.confined and paths.nearest(path, scope.roots) is None:
        return refuse("outside", "it is not inside home or a --root")
    reached = ""
    for name in path.split("/")[1:]:
        reached += "/" + name
        try:
            mode = os.lstat(reached).st_mode
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR):
                return GONE
            return hold("unreadable", f"{reached}: {error.strerror}")
        if stat.S_ISLNK(mode):
            return refuse("symlink", "it is a symlink" if reached == path else f"{reached} is a symlink")
    return None if stat.S_ISDIR(mode) else refuse("not-a-directory", "it is not a directory")
