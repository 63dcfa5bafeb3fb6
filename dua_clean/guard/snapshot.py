"""The machine at one moment, as indexes by directory. One worker takes it, and checks only look it up."""

import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from dua_clean import display, paths
from dua_clean.evidence import references
from dua_clean.evidence.memo import Memo
from dua_clean.evidence.reach import Reach
from dua_clean.guard import exclusions
from dua_clean.guard.in_use import Users
from dua_clean.model.candidate import Find
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold, skip

if TYPE_CHECKING:
    from dua_clean.guard.census import Census

_TICK = 0.01  # seconds; a process can have run for this long before its processor time says so
_SLOW = 0.2


class Snapshot(NamedTuple):
    began: float  # nothing in it was last looked at before this moment
    own_code: dict[str, str]
    commands: dict[str, str] | Reason
    users: Users | None  # None under `--ignore-live`

    def depending_on(self, find: Find) -> Iterator[Reason]:
        if find.path in self.own_code:
            yield skip(Code.OWN_ENVIRONMENT, "dua-clean itself runs from it")
        if isinstance(self.commands, Reason):
            yield self.commands
        elif command := self.commands.get(find.path):
            yield skip(Code.ON_PATH, f"{command} is on PATH and leads into it")

    def using(self, find: Find) -> Iterable[Reason]:
        return self.users.reasons(find) if self.users else ()

    @property
    def notes(self) -> list[str]:
        if not self.users or not self.users.partly_read:
            return []
        processes = display.count(self.users.partly_read, "process", "processes")
        return [f"{processes} could be matched only by name and arguments"]

    @property
    def unknown_children(self) -> set[int]:
        """Of the scanning process. One of them may be a worker that had only just started."""
        return self.users.children if self.users else set()


class Camera:
    """Takes one snapshot after another, reading again only what has changed."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._memo = Memo(Reach(partial(exclusions.excludes_mount, scope)))
        self._own = paths.by_directory(
            (p, p) for p in map(os.path.realpath, (sys.prefix, sys.base_prefix, __file__))
        )

    @cached_property
    def _census(self) -> "Census":
        from dua_clean.guard.census import Census  # only this worker loads psutil

        return Census(self._scope.host, self._memo)

    def take(self, helpers: Collection[int]) -> Snapshot:
        """`helpers` are the pids of our own worker processes."""
        snapshot = self._take(helpers)
        # After a long read, catching up is quick wherever processes can be told not to have run.
        is_old = time.monotonic() - snapshot.began > _SLOW and self._scope.host.platform == "linux"
        return (
            self._take(helpers) if is_old and not (snapshot.users and snapshot.users.failures) else snapshot
        )

    def _take(self, helpers: Collection[int]) -> Snapshot:
        census = None if self._scope.options.ignore_live else self._census
        began = time.monotonic() - _TICK
        self._memo.refresh()
        commands: dict[str, str] | Reason
        try:
            commands = paths.by_directory(references.linked_commands(self._scope.host.env))
        except OSError as error:
            commands = hold(Code.PATH_UNREADABLE, display.cause(error))
        return Snapshot(began, self._own, commands, census.take(helpers) if census else None)
