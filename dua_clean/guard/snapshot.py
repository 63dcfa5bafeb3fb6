"""The machine at one moment, as indexes by directory. One worker takes it, and checks only look it up."""

import os
import sys
import time
from collections.abc import Collection
from typing import NamedTuple

from dua_clean import display, paths
from dua_clean.evidence import references
from dua_clean.guard.in_use import Users
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold


class Snapshot(NamedTuple):
    began: float
    own_code: dict[str, str]
    commands: dict[str, str] | Reason
    users: Users | None  # None under `--ignore-live`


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
