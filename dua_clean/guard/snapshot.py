"""The machine at one moment, as indexes by directory. One worker takes it, and checks only look it up."""

import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from dua_clean import display, paths
from dua_clean.evidence import references
from dua_clean.guard.in_use import Users
from dua_clean.model.candidate import Find
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold, skip


class Snapshot(NamedTuple):
    began: float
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


def take(scope: Scope, helpers: Collection[int]) -> Snapshot:
    """`helpers` are the pids of our own worker processes."""
    from dua_clean.guard.activity import read_users  # only this worker loads psutil

    began = time.monotonic()
    own = paths.by_directory((p, p) for p in map(os.path.realpath, (sys.prefix, sys.base_prefix, __file__)))
    commands: dict[str, str] | Reason
    try:
        commands = paths.by_directory(references.linked_commands(scope.host.env))
    except OSError as error:
        commands = hold(Code.PATH_UNREADABLE, display.cause(error))
    return Snapshot(
        began, own, commands, None if scope.options.ignore_live else read_users(scope.host, helpers)
    )
