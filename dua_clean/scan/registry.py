"""Every finder, and what they say together of a path. The strictest claim wins, asked for or not."""

import errno
import os
import stat
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from dua_clean.model import paths
from dua_clean.model.candidate import Find, Kind
from dua_clean.model.options import Scope
from dua_clean.model.reasons import GONE, Code, Reason, hold, refuse
from dua_clean.scan.artifacts import artifact_finder
from dua_clean.scan.caches import cache_finder, environments, old_versions, sessions, uninstalled, unknown
from dua_clean.scan.extras import extra_finder
from dua_clean.scan.orphans import orphan_finder
from dua_clean.scan.protocol import Finder, Search, passed_by
from dua_clean.scan.toolchains import toolchain_finder
from dua_clean.scan.worktrees import worktree_finder
from dua_clean.system import exclusions
from dua_clean.system.resolver import NoAnswer


class Registered(NamedTuple):
    kind: Kind
    finder: Finder
    search: Search | None = None  # without one, its finds come from the walk
    files: bool = False  # it may offer a file


# Of several that claim a path, the first gives it its kind and its action.
FINDERS = {
    "caches": Registered(Kind.CACHE, cache_finder, cache_finder.find),
    "old versions": Registered(Kind.CACHE, old_versions, old_versions.search, files=True),
    "environments": Registered(Kind.CACHE, environments, environments.search),
    "uninstalled": Registered(Kind.CACHE, uninstalled, uninstalled.search),
    "sessions": Registered(Kind.CACHE, sessions, sessions.search, files=True),
    "unknown caches": Registered(Kind.CACHE, unknown, unknown.search),
    "worktrees": Registered(Kind.WORKTREE, worktree_finder),
    "toolchains": Registered(Kind.TOOLCHAIN, toolchain_finder, toolchain_finder.search),
    "orphans": Registered(Kind.ORPHAN, orphan_finder, orphan_finder.find),
    "artifacts": Registered(Kind.ARTIFACT, artifact_finder),
    "extras": Registered(Kind.EXTRA, extra_finder, extra_finder.find),
}


class Claims:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def recognise(self, wanted: Collection[str]) -> list[Find]:
        """A find for each bare path. A selection is trusted for nothing but its paths."""
        extras = extra_finder.recognise(wanted, self._scope)  # their paths name nothing on the disk
        wanted = [path for path in wanted if path not in extras]
        unfit = {path: passed_by(path, why) for path in wanted if (why := _unfit(path, self._scope))}
        said: dict[str, list[Find]] = {path: [] for path in wanted if path not in unfit}
        files = [path for path, find in unfit.items() if find.reasons[0].code is Code.NOT_A_DIRECTORY]
        around = {path: self._finders_around(path) for path in (*said, *files)}
        for name, finder in FINDERS.items():
            offered = [*said, *files] if finder.files else said
            if asked := [path for path in offered if name in around[path]]:
                for path, find in finder.finder.recognise(asked, self._scope).items():
                    if find.policy.is_file == (path in files):
                        unfit.pop(path, None)
                        said.setdefault(path, []).append(find)
        settled = (self._strictest(path, finds) for path, finds in said.items())
        return [*extras.values(), *unfit.values(), *settled]

    def settle(self, found: Find, finder: Registered) -> Find:
        """One finder's find, with what the others say of its path."""
        path, finds = found.path, []
        around = self._finders_around(path)
        if found.told or (finder.kind is Kind.ARTIFACT and len(around) == 1):
            return found
        for name, other in FINDERS.items():
            if other is finder:
                finds.append(found)
            elif name in around:
                finds += other.finder.recognise([path], self._scope).values()
        return found if len(finds) == 1 else self._strictest(path, finds)

    @cached_property
    def elsewhere(self) -> frozenset[str]:
        """The territories of all but the finder of artifacts."""
        return frozenset(place for place, names in self._territories.items() if names != {"artifacts"})

    def _finders_around(self, path: str) -> set[str]:
        names = set(self._territories[""])
        while path:
            if path in self._territories:
                names |= self._territories[path]
            path = path.rpartition("/")[0]
        return names

    @cached_property
    def _territories(self) -> dict[str, set[str]]:
        """The names of the finders, by each place. None has a last slash, so the root is empty."""
        found: dict[str, set[str]] = {}
        for name, finder in FINDERS.items():
            for place in finder.finder.territory(self._scope):
                found.setdefault(place.rstrip("/"), set()).add(name)
        return found

    def _strictest(self, path: str, finds: list[Find]) -> Find:
        claims = [find for find in finds if find.claims]
        if not claims:
            return finds[0] if finds else passed_by(path, refuse(Code.UNRECOGNISED, "no finder offers it"))
        if not any(find.kind in self._scope.kinds for find in claims):
            return passed_by(path, refuse(Code.UNRECOGNISED, f"only --kinds {claims[0].kind}s offers it"))
        first = claims[0]
        for other in claims[1:]:
            objections = (reason for reason in other.reasons if reason.effect != "ok")
            first = first._replace(
                reasons=(*first.reasons, *objections),
                project=first.project or other.project,
                repository=first.repository or other.repository,
                policy=first.policy.stricter(other.policy),
            )
        return first


def _unfit(path: str, scope: Scope) -> Reason | None:
    """Why this path could name no candidate, whatever is in it."""
    if not paths.is_normal(path):
        return refuse(Code.BAD_PATH, "it is not an absolute path free of . and .. components")
    if paths.within(scope.host.home, path):
        return refuse(Code.HOME, "it is the home directory, or contains it")
    if scope.confined and paths.nearest(path, scope.roots) is None:
        return refuse(Code.OUTSIDE, "it is not inside home or a --root")
    reached, resolver = "", exclusions.resolver(scope)
    for name in path.split("/")[1:]:
        reached += "/" + name
        try:
            if reached in resolver.doubtful:
                resolver.require(reached)
            mode = os.lstat(reached).st_mode
        except NoAnswer as error:
            said = f"{reached}: {error.strerror}"
            return refuse(Code.EXCLUDED, said) if error.excluded else hold(Code.NO_ANSWER, said)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR):
                return GONE
            return hold(Code.UNREADABLE, f"{reached}: {error.strerror}")
        if stat.S_ISLNK(mode):
            return refuse(Code.SYMLINK, "it is a symlink" if reached == path else f"{reached} is a symlink")
    return None if stat.S_ISDIR(mode) else refuse(Code.NOT_A_DIRECTORY, "it is not a directory")
