"""What the checks read from the disk, kept at hand in each worker for as long as it may be trusted."""

import os
import time
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

from dua_clean.guard.projects import Projects
from dua_clean.guard.synced import SyncedPlaces
from dua_clean.model import display, paths
from dua_clean.model.action import RemovePaths
from dua_clean.model.candidate import Find
from dua_clean.model.content import Walk, Watch
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold, refuse, skip
from dua_clean.system import exclusions, locks, mounts, unpacked
from dua_clean.system.exclusions import Bounds
from dua_clean.system.git.knowledge import Git


class Disk:
    """A part that cannot be read is a reason to hold."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.plain: set[str] = set()  # directories in which the walk has just seen no hidden name
        self.git = Git(scope.host, self.plain)
        self.excluded = exclusions.excluded(scope)
        own = (scope.host.state_dir, os.path.realpath(scope.host.config_file))
        self._own_state = tuple(f"{path}/" for path in own)
        self._around_own_state = {above for path in own for above in paths.ancestors(path)}
        self._read_at = time.monotonic()

    def forget_before(self, moment: float) -> None:
        if self._read_at < moment:
            self._read_at = time.monotonic()
            self.git.forget()
            exclusions.resolver(self.scope).forget()
            for name in ("protected", "unpacked", "projects", "synced", "_mounts"):
                vars(self).pop(name, None)

    @cached_property
    def protected(self) -> Bounds | Reason:
        return exclusions.protected_now(self.scope)

    @cached_property
    def unpacked(self) -> set[str] | Reason:
        try:
            return set(unpacked.places(self.scope.host))
        except OSError as error:
            remedy = "mend or delete that file, and `keep` what you still need"
            return hold(
                Code.UNREADABLE, f"`restore --to` may have made it ({display.cause(error)}); {remedy}"
            )

    @cached_property
    def projects(self) -> Projects:
        return Projects(self.scope)

    @cached_property
    def synced(self) -> SyncedPlaces:
        return SyncedPlaces(self.scope, exclusions.resolver(self.scope).mounts, self.plain)

    @cached_property
    def _mounts(self) -> dict[str, str] | Reason:
        try:
            return paths.by_directory((point, point) for point in mounts.mount_points())
        except OSError as error:
            return hold(Code.MOUNTS_UNREADABLE, display.cause(error))

    def touches_own_state(self, path: str) -> bool:
        return path in self._around_own_state or f"{path}/".startswith(self._own_state)

    def mount_in(self, path: str) -> Reason | None:
        if isinstance(self._mounts, Reason):
            return self._mounts
        # Some systems have no table to read.
        point = self._mounts.get(path) if self._mounts else os.path.ismount(path) and path
        return refuse(Code.MOUNT, f"{point} is a mount point") if point else None

    def walk_for(self, find: Find) -> Walk | None:
        """How to walk a find. None if it is no candidate, or if the walk would enter a mount."""
        if not find.rule or self.mount_in(find.path):
            return None
        path, policy, options = find.path, find.policy, self.scope.options
        watches = [Watch("precious", path, lines) for lines in policy.precious]
        for lines in policy.data:
            watches.append(Watch("data", path, lines, every=True))
        # What a trim takes is held to these one path at a time.
        for bounds in () if find.is_trim else (self.excluded, self.protected):
            if isinstance(bounds, Bounds) and bounds.watches:
                watches += bounds.watching(path)
        rows = bool(policy.inspections) and any(one.needs_rows for one in policy.inspections)
        parts = find.action.paths if isinstance(find.action, RemovePaths) and not find.is_trim else ()
        return Walk(path, options.apparent_size, options.count_hard_links, tuple(watches), rows, parts=parts)


def locks_taken(find: Find, scope: Scope) -> AbstractContextManager[None]:
    if not find.locks or (scope.options.ignore_live and find.policy.locks_are_builds):
        return nullcontext()
    return locks.taken(find.path, find.locks)


def lock_reason(error: locks.Held | OSError) -> Reason:
    if isinstance(error, locks.Held):
        return skip(Code.LOCK_HELD, f"another process holds the lock {error}")
    return hold(Code.LOCK_UNREADABLE, f"a lock cannot be tried: {display.cause(error)}")
