"""The guard's answer on each file of a directory. Names are relative to that directory."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from dua_clean.model.reasons import Reason

# A file's inode, size, modification time and change time. The last is 0 if it has other hard links,
# because removing one of those changes it.
Stamp = tuple[int, int, int, int]
Stamps = dict[str, dict[str, Stamp]]  # by directory and name


def stamp_of(status: os.stat_result) -> Stamp:
    changed = status.st_ctime_ns if status.st_nlink == 1 else 0
    return status.st_ino, status.st_size, status.st_mtime_ns, changed


def is_unchanged(stamp: Stamp, status: os.stat_result) -> bool:
    same_file = stamp[:3] == (status.st_ino, status.st_size, status.st_mtime_ns)
    return same_file and stamp[3] in (0, status.st_ctime_ns)


def note(stamps: Stamps, path: str, stamp: Stamp) -> None:
    directory, _, name = path.rpartition("/")
    stamps.setdefault(directory, {})[name] = stamp


def is_noted(stamps: Stamps, path: str, stamp: Stamp) -> bool:
    directory, _, name = path.rpartition("/")
    return stamps.get(directory, {}).get(name) == stamp


def merge(stamps: Stamps, more: Stamps) -> None:
    for directory, names in more.items():
        stamps.setdefault(directory, {}).update(names)


def joined(directory: str, name: str) -> str:
    return f"{directory}/{name}" if directory and name else directory or name


class Copy(NamedTuple):
    """A file that is not saved, because it equals one that a package or a commit has."""

    name: str
    source: str  # absolute
    algorithm: str
    digest: str
    mode: int
    modified: int


class Touch(NamedTuple):
    """A package's file that was deleted, or is unchanged but for whether it is executable."""

    name: str
    algorithm: str
    digest: str
    mode: int | None  # none if it was deleted


class Unvouched(NamedTuple):
    stamp: Stamp
    size: int  # without its holes
    is_link: bool


@dataclass
class Vouched:
    files: Stamps = field(default_factory=dict)
    places: list[str] = field(default_factory=list)  # private directories
    rest: dict[str, Unvouched] = field(default_factory=dict)  # what has to be saved
    directories: list[str] = field(default_factory=list)  # saved with the rest, since a build expects them
    changed: list[str] = field(default_factory=list)  # those of the rest that are edited or added
    copies: list[Copy] = field(default_factory=list)
    touches: list[Touch] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)  # the sizes of files that a person chose not to save
    compared: dict[str, bytes] = field(default_factory=dict)  # the state of each of a cache's packages
    too_large: Reason | None = None
    obstacle: Reason | None = None  # why the rest cannot be saved
