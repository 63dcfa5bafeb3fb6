"""Every finder, and what they say together of a path. The strictest claim wins, asked for or not."""

import errno
import os
import stat
from collections.abc import Collection, Sequence
from functools import cached_property
from importlib import import_module
from typing import NamedTuple, cast

from dua_clean import paths
from dua_clean.evidence.reach import NoAnswer
from dua_clean.finders.protocol import Finder, passed_by
from dua_clean.guard import exclusions
from dua_clean.model.candidate import Find, Kind
from dua_clean.model.options import Scope
from dua_clean.model.reasons import GONE, Code, Reason, hold, refuse


class Registered(NamedTuple):
    kind: Kind
    module: str
    files: bool = False  # it may offer a file
    many: bool = False  # its finds come by the thousand, each once, and most are small

    def load(self) -> Finder:
        return cast(Finder, import_module(self.module))


# Of several that claim a path, the first gives it its kind and its action.
FINDERS = [
    Registered(Kind.CACHE, "dua_clean.finders.caches.cache_finder"),
    Registered(Kind.CACHE, "dua_clean.finders.caches.old_versions", files=True),
    Registered(Kind.CACHE, "dua_clean.finders.caches.environments"),
    Registered(Kind.CACHE, "dua_clean.finders.caches.uninstalled"),
    Registered(Kind.CACHE, "dua_clean.finders.caches.unknown"),
    Registered(Kind.WORKTREE, "dua_clean.finders.worktrees.worktree_finder"),
    Registered(Kind.TOOLCHAIN, "dua_clean.finders.toolchains.toolchain_finder"),
    Registered(Kind.ORPHAN, "dua_clean.finders.orphans.orphan_finder"),
    Registered(Kind.ARTIFACT, "dua_clean.finders.artifacts.discovery", many=True),
]


class Claims:
    def __init__(self, scope: Scope, finders: Sequence[Registered]) -> None:
        self._scope, self._finders = scope, finders

    def recognise(self, wanted: Collection[str]) -> list[Find]:
        """A find for each bare path. A selection is trusted for nothing but its paths."""
        unfit = {path: passed_by(path, why) for path in wanted if (why := _unfit(path, self._scope))}
        said: dict[str, list[Find]] = {path: [] for path in wanted if path not in unfit}
        files = [path for path, find in unfit.items() if find.reasons[0].code is Code.NOT_A_DIRECTORY]
        for finder, territory in self._territories.items():
            if asked := [path for path in (*said, *files * finder.files) if f"{path}/".startswith(territory)]:
                for path, find in finder.load().recognise(asked, self._scope).items():
                    if find.policy.is_file == (path in files):
                        unfit.pop(path, None)
                        said.setdefault(path, []).append(find)
        return [*unfit.values(), *(self._strictest(path, finds) for path, finds in said.items())]

    def settle(self, found: Find, finder: Registered) -> Find:
        """One finder's find, with what the others say of its path."""
        path, finds = found.path, []
        for other, territory in self._territories.items():
            if other == finder:
                finds.append(found)
            elif f"{path}/".startswith(territory):
                finds += other.load().recognise([path], self._scope).values()
        return found if len(finds) == 1 else self._strictest(path, finds)

    @cached_property
    def _territories(self) -> dict[Registered, tuple[str, ...]]:
        return {
            finder: tuple(f"{place.rstrip('/')}/" for place in finder.load().territory(self._scope))
            for finder in self._finders
        }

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
    reached, reach = "", exclusions.reach(scope)
    for name in path.split("/")[1:]:
        reached += "/" + name
        try:
            if reached in reach.doubtful:
                reach.require(reached)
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
