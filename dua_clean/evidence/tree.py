"""One pass over a directory tree: its size, and whatever in it the guard must know about.

These functions run in worker processes. Each takes a list of directories, stops after a fixed
amount of work, and returns sums and the directories that are left. They change the working
directory, because looking up a bare name is the cheapest `lstat` there is.
"""

import os
import stat
from array import array
from functools import cache
from itertools import chain, compress, product
from typing import NamedTuple

from dua_clean import patterns
from dua_clean.evidence import hardlinks
from dua_clean.evidence.directories import NO_FOLLOW, change_to, identify
from dua_clean.evidence.statuses import Statuses
from dua_clean.model.candidate import Identity, Usage

ENTRIES_PER_TASK = 4000
_ENTRIES_AT_FIRST = 200  # enough for a small cache; a large tree soon makes way for the next
_DOT_GIT = frozenset(b"." + bytes(letters) for letters in product(b"gG", b"iI", b"tT"))
_REPOSITORY_NAMES = _DOT_GIT | {b"HEAD"}
_table = cache(Statuses)  # one for each process


class Watch(NamedTuple):
    """Gitignore lines to look out for, relative to the directory `base`."""

    code: str
    base: str
    lines: tuple[str, ...]
    fold: bool = False


class Marker(NamedTuple):
    """`repository`, `dead-link` (of a `.git`), `mount`, `unreadable`, `unremovable`, or a watch's code."""

    code: str
    path: str
    detail: str = ""


class Tree(NamedTuple):
    usage: Usage
    markers: tuple[Marker, ...] = ()


class Walk(NamedTuple):
    top: str
    apparent_size: bool = False
    count_hard_links: bool = False
    watches: tuple[Watch, ...] = ()


# Size, entries, newest change, packed (inode, links, size) rows, markers, and the top's identity.
# Plain tuples, because thousands of them are pickled.
Sums = tuple[int, int, float, bytes, tuple[Marker, ...], tuple[int, ...]]


def start(top: str) -> list[bytes]:
    return [os.fsencode(top)]


def measure(walk: Walk, todo: list[bytes]) -> tuple[Sums, list[bytes]]:
    """Sum the content of the directories in `todo`. The task that has the top counts that too."""
    top = os.fsencode(walk.top)
    is_first = todo[0] == top
    try:
        status, identity = _open_top(top)
    except OSError as error:
        return (0, 0, 0.0, b"", (_marker("unreadable", top, error),), ()), []
    tally = _Tally(walk, status.st_dev, todo)
    if is_first:
        tally.count_top(top, status)
    tally.run(_ENTRIES_AT_FIRST if is_first else ENTRIES_PER_TASK)
    os.chdir("/")
    sums = tally.size, tally.entries, tally.newest, tally.links.tobytes(), tuple(tally.seen.values())
    return (*sums, identity if is_first else ()), todo


class _Tally:
    """Lists directories until the table of statuses is full, and then sums its columns."""

    def __init__(self, walk: Walk, device: int, todo: list[bytes]) -> None:
        self._walk, self._device, self._todo = walk, device, todo
        self._uid = os.geteuid()
        self._table = _table()
        self._table.clear()
        self.size = self.entries = 0
        self.newest = 0.0
        self.links = array("Q")
        self.seen: dict[str, Marker] = {}

    def count_top(self, path: bytes, status: os.stat_result) -> None:
        self.size = status.st_size if self._walk.apparent_size else status.st_blocks * 512
        self.entries, self.newest = 1, status[stat.ST_MTIME]
        self._check_owner(path, status.st_uid)

    def run(self, budget: int) -> None:
        todo, table = self._todo, self._table
        while todo and self.entries + len(table.names) < budget:
            path = todo.pop()
            try:
                change_to(path)
                names = os.listdir(b".")
                if not _REPOSITORY_NAMES.isdisjoint(names) and (repository := _repository(path, names)):
                    self._see(*repository)
                while table.fill(path, names):
                    self._sum()
                    change_to(path)
            except OSError as error:
                self._missed(path, error)
            if not todo:
                self._sum()
        self._sum()

    def _sum(self) -> None:
        table = self._table
        while table.failures:
            self._missed(*table.failures.pop())
        if not (count := len(table.names)):
            return
        amounts, unit = (table.sizes[:count], 1) if self._walk.apparent_size else (table.blocks[:count], 512)
        self.entries += count
        self.size += sum(amounts.tolist()) * unit
        self.newest = max(self.newest, *table.modified[:count].tolist())
        is_directory, is_file = table.kinds()
        below = map(b"/".join, compress(zip(table.directories, table.names, strict=True), is_directory))
        if _all_are(table.devices[:count], self._device) and _all_are(table.owners[:count], self._uid):
            self._todo += below
        else:
            for path, row in zip(below, compress(range(count), is_directory), strict=True):
                self._admit(path, table.devices[row], table.owners[row])
        if max(compress(table.links[:count].tolist(), is_file), default=1) > 1:
            rows = zip(table.inodes, table.links, amounts, strict=False)
            for inode, links, amount in compress(rows, is_file):
                if links > 1:
                    self.links.extend((inode, links, amount * unit))
        for watch in self._walk.watches:
            if watch.code not in self.seen and (found := _watched(watch, table, is_directory)):
                self.seen[watch.code] = found
        table.clear()

    def _admit(self, path: bytes, device: int, owner: int) -> None:
        if device != self._device:
            self._see("mount", path)
            return
        self._check_owner(path, owner)
        self._todo.append(path)

    def _check_owner(self, path: bytes, owner: int) -> None:
        if owner != self._uid and not _can_empty(path, self._uid):
            self._see("unremovable", path)

    def _missed(self, path: bytes, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            self._see("unreadable", path, error)

    def _see(self, code: str, path: bytes, error: OSError | None = None) -> None:
        self.seen.setdefault(code, _marker(code, path, error))


def combine(walk: Walk, parts: list[Sums]) -> Tree:
    """The tree that these sums describe, with each hard-linked file counted once."""
    sizes, entries, newest, links, markers, identities = zip(*parts, strict=True)
    size = sum(sizes)
    repeated, outside, shared = hardlinks.settle(b"".join(links))
    usage = Usage(
        size=size if walk.count_hard_links else size - repeated,
        reclaim=size - repeated - outside,
        entries=sum(entries),
        newest=max(newest),
        identity=Identity(*identities[0]) if identities[0] else None,
        shared=shared,
    )
    return Tree(usage, tuple(sorted(chain(*markers))))


def changed_since(moment: float, todo: list[bytes]) -> tuple[bool, list[bytes]]:
    """Whether anything but Git's own files was modified after `moment`. What cannot be read is old."""
    entries = 0
    while todo and entries < ENTRIES_PER_TASK:
        path = todo.pop()
        try:
            with os.scandir(path) as listing:
                for entry in listing:
                    entries += 1
                    if entry.name == b".git":
                        continue
                    if entry.stat(follow_symlinks=False).st_mtime > moment:
                        return True, []
                    if entry.is_dir(follow_symlinks=False):
                        todo.append(entry.path)
        except OSError:
            continue
    return False, todo


def _all_are(column: memoryview, value: int) -> bool:
    return column[0] == value and (packed := column.tobytes()) == packed[: column.itemsize] * len(column)


def _open_top(path: bytes) -> tuple[os.stat_result, tuple[int, ...]]:
    descriptor = os.open(path, NO_FOLLOW)
    try:
        return os.fstat(descriptor), tuple(identify(descriptor))
    finally:
        os.close(descriptor)


def _marker(code: str, path: bytes, error: OSError | None = None) -> Marker:
    return Marker(code, os.fsdecode(path), error.strerror or "" if error else "")


def _repository(path: bytes, names: list[bytes]) -> tuple[str, bytes] | None:
    for name in sorted(_DOT_GIT.intersection(names)):
        try:
            status = os.lstat(name)
        except FileNotFoundError:
            continue
        if status.st_size or not stat.S_ISREG(status.st_mode):  # an empty file is only a fence
            return "repository" if os.path.exists(name) else "dead-link", path + b"/" + name
    return ("repository", path) if {b"HEAD", b"objects", b"refs"}.issubset(names) else None


def _can_empty(path: bytes, uid: int) -> bool:
    """Of a directory that is someone else's, whose mode we therefore cannot change."""
    try:
        change_to(path)
        writable = os.access(".", os.W_OK | os.X_OK)
        if writable and (uid == 0 or not os.lstat(".").st_mode & stat.S_ISVTX):
            return True
        with os.scandir(".") as listing:
            return all(writable and entry.stat(follow_symlinks=False).st_uid == uid for entry in listing)
    except OSError:
        return False


def _watched(watch: Watch, table: Statuses, is_directory: bytes) -> Marker | None:
    match = patterns.from_lines(watch.lines, watch.fold).match
    base = len(os.fsencode(watch.base.rstrip("/"))) + 1
    for directory, name, kind in zip(table.directories, table.names, is_directory, strict=True):
        path = directory + b"/" + name
        if (pattern := match(path[base:], kind == 1)) and not pattern.negated:
            return Marker(watch.code, os.fsdecode(path), os.fsdecode(pattern.line))
    return None
