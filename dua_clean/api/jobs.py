"""The TUI's slow work. Each job is a generator for `Background`, and yields messages.

The screen's own process loads none of the code that scans or disposes, so its first row comes sooner.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

from dua_clean.api import plan_file
from dua_clean.model import display
from dua_clean.model.action import Mode
from dua_clean.model.candidate import Candidate
from dua_clean.model.lazy import lazy
from dua_clean.model.options import Scope
from dua_clean.model.usage import Usage
from dua_clean.system import mounts
from dua_clean.system.mounts import Disk as Disk

_WORK = "dua_clean.api.work"
scan_in_parts = lazy(_WORK, "scan_in_parts")
refresh = lazy(_WORK, "refresh")
recheck = lazy(_WORK, "recheck")
dispose = lazy(_WORK, "dispose")
keep = lazy(_WORK, "keep")
look_inside = lazy(_WORK, "look_inside")


class Rechecked(NamedTuple):
    """A candidate as it stands for each mode, since quarantine and trash can be out of reach."""

    by_mode: dict[Mode | None, Candidate]


class Entry(NamedTuple):
    """A file or directory inside a candidate."""

    path: str
    is_directory: bool
    usage: Usage


class Begun(NamedTuple):
    batch: str


class Unfinished(NamedTuple):
    batch: str
    waiting: dict[str, Candidate]  # those that have no result yet, by path


def disk(scope: Scope) -> Iterator[Disk]:
    yield mounts.disk_of(scope.roots[0])


def vanished(_: Scope, known: list[str]) -> Iterator[set[str]]:
    yield {path for path in known if not os.path.lexists(path)}


def write_plan(scope: Scope, file: str, marked: list[Candidate]) -> Iterator[tuple[bool, list[str]]]:
    """Whether it was written, and what to say. Nothing is overwritten."""
    if os.path.lexists(file):
        yield False, ["Not written: that file exists already. Press w and give another name.", file]
        return
    try:
        plan_file.write(file, plan_file.document(marked, scope))
    except OSError as error:
        yield False, [f"Not written: {display.cause(error)}"]
    else:
        yield True, [f"Wrote {file}. To apply it:", plan_file.apply_command(file, marked, scope)]
