"""A worker's share of vouching by place: what a directory holds, and what of it is private or bytecode."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from dua_clean.model import patterns
from dua_clean.model.vouched import Stamps, Unvouched, joined, stamp_of
from dua_clean.system.cursor import Cursor
from dua_clean.tools import catalog

_ENTRIES_PER_TASK = 2000
_SOURCES_OF = [tool.bytecode for tool in catalog.TOOLS if tool.bytecode]
Private = tuple[tuple[str, tuple[str, ...]], ...]  # gitignore lines, after the directory that they start from


@dataclass
class Listed:
    others: dict[str, list[str]] = field(default_factory=dict)  # by directory, files not yet vouched for
    vouched: Stamps = field(default_factory=dict)
    places: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)


def listed(top: str, private: Private | None, todo: list[str]) -> tuple[Listed, list[str]]:
    """With None for `private`, nothing is vouched for."""
    found, seen = Listed(), 0
    with Cursor(top) as cursor:
        while todo and seen < _ENTRIES_PER_TASK:
            directory = todo.pop()
            with suppress(FileNotFoundError):
                with os.scandir(cursor.go(directory)) as listing:
                    entries = list(listing)
                seen += len(entries) + 1
                todo += _sort(top, directory, entries, private, found)
    return found, todo


def _sort(
    top: str, directory: str, entries: list[os.DirEntry[str]], private: Private | None, found: Listed
) -> Iterator[str]:
    """Yields the directories to enter."""
    if not entries:
        found.empty.append(directory)
    prefix = f"{directory}/" if directory else ""
    matchers = [
        (os.fsencode(prefix[len(base) :].lstrip("/")), patterns.from_lines(lines))
        for base, lines in private or ()
        if not base or prefix.startswith(f"{base}/")
    ]
    for entry in entries:
        name, is_directory = entry.name, entry.is_dir(follow_symlinks=False)
        is_private = any(
            (line := lines.match(start + os.fsencode(name), is_directory)) and not line.negated
            for start, lines in matchers
        )
        if is_directory and is_private:
            found.places.append(prefix + name)
        elif is_directory:
            yield prefix + name
        elif is_private or (
            private is not None
            and entry.is_file(follow_symlinks=False)
            and is_bytecode(f"{top}/{prefix}{name}")
        ):
            with suppress(FileNotFoundError):
                stamp = stamp_of(entry.stat(follow_symlinks=False))
                found.vouched.setdefault(directory, {})[name] = stamp
        else:
            found.others.setdefault(directory, []).append(name)


def is_bytecode(path: str) -> bool:
    """Of a source that exists."""
    for source_of in _SOURCES_OF:
        with suppress(OSError):
            if (source := source_of(path)) and os.path.isfile(source):
                return True
    return False


def sized(
    top: str, todo: list[list[tuple[str, list[str]]]]
) -> tuple[tuple[dict[str, Unvouched], list[str]], list[None]]:
    """The files that still exist, and those of them that this user cannot read and does not own."""
    found, unreadable, user = {}, [], os.geteuid()
    with Cursor(top) as cursor:
        for directory, names in (pair for batch in todo for pair in batch):
            with suppress(FileNotFoundError):
                descriptor = cursor.go(directory)
                for name in names:
                    with suppress(FileNotFoundError):
                        status = os.lstat(name, dir_fd=descriptor)
                        size = min(status.st_size, status.st_blocks * 512)
                        is_link = stat.S_ISLNK(status.st_mode)
                        found[joined(directory, name)] = Unvouched(stamp_of(status), size, is_link)
                        is_theirs = status.st_uid != user and stat.S_ISREG(status.st_mode)
                        if is_theirs and not os.access(name, os.R_OK, dir_fd=descriptor):
                            unreadable.append(joined(directory, name))
    return (found, unreadable), []
