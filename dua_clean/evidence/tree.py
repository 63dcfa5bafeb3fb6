"""One pass over a directory tree: its size, and whatever in it the guard must know about.

These functions run in worker processes. Each takes a list of directories, stops after a fixed
amount of work, and returns sums and the directories that are left. They change the working
directory, because looking up a bare name is the cheapest `lstat` there is.
"""

from __future__ import annotations

import os
import stat
from array import array
from itertools import chain, product
from typing import NamedTuple

from dua_clean import patterns
from dua_clean.evidence.directories import NO_FOLLOW, change_to, identify
from dua_clean.model import Identity, Usage

ENTRIES_PER_TASK = 4000
_ENTRIES_AT_FIRST = 200  # enough for a small cache; a large tree soon makes way for the next
_DOT_GIT = frozenset(b"." + bytes(letters) for letters in product(b"gG", b"iI", b"tT"))
_TELLTALES = _DOT_GIT | {b"HEAD"}


class Watch(NamedTuple):
    """Gitignore lines to look out for, relative to the directory `base`."""

    code: str
    base: str
    lines: tuple[str, ...]
    fold: bool = False


class Sighting(NamedTuple):
    """`repository`, `mount`, `unreadable`, `unremovable`, or the code of a watch."""

    code: str
    path: str
    detail: str = ""


class Tree(NamedTuple):
    usage: Usage
    sightings: tuple[Sighting, ...] = ()


class Walk(NamedTuple):
    top: str
    apparent_size: bool = False
    count_hard_links: bool = False
    watches: tuple[Watch, ...] = ()


# Size, entries, newest change, packed (inode, links, size) rows, sightings, and the top's identity.
# Plain tuples, because thousands of them are pickled.
Sums = tuple[int, int, float, bytes, tuple[Sighting, ...], tuple[int, ...]]


def start(top: str) -> list[tuple[bytes, int]]:
    return [(os.fsencode(top), -1)]


def measure(walk: Walk, todo: list[tuple[bytes, int]]) -> tuple[Sums, list[tuple[bytes, int]]]:
    """Sum the content of (directory, device) pairs. The device is -1 for the top, which counts itself."""
    seen: dict[str, Sighting] = {}
    identity: tuple[int, ...] = ()
    total = entries = 0
    newest = 0.0
    apparent = walk.apparent_size
    path, device = todo[-1]
    uid = os.geteuid()
    budget = _ENTRIES_AT_FIRST if device < 0 else ENTRIES_PER_TASK
    if device < 0:
        try:
            status, identity = _open_top(path)
        except OSError as error:
            return (0, 0, 0.0, b"", (_sighting("unreadable", path, error),), ()), []
        device = status.st_dev
        todo = [(path, device)]
        total, entries, newest = status.st_size if apparent else status.st_blocks, 1, status.st_mtime
        if status.st_uid != uid and not _can_empty(path, status, uid):
            seen["unremovable"] = _sighting("unremovable", path)

    links: list[int] = []
    lstat, listdir = os.lstat, os.listdir
    while todo and entries < budget:
        path = todo.pop()[0]
        try:
            change_to(path)
            names = listdir(b".")
            if not _TELLTALES.isdisjoint(names) and (repository := _repository(path, names)):
                seen.setdefault("repository", _sighting("repository", repository))
        except FileNotFoundError:
            continue
        except OSError as error:
            seen.setdefault("unreadable", _sighting("unreadable", path, error))
            continue
        entries += len(names)
        prefix = path + b"/"
        first_below = len(todo)
        for name in names:
            try:
                status = lstat(name)
            except OSError as error:
                entries -= 1
                if not isinstance(error, FileNotFoundError):
                    seen.setdefault("unreadable", _sighting("unreadable", prefix + name, error))
                continue
            amount = status.st_size if apparent else status.st_blocks
            total += amount
            if status.st_mtime > newest:
                newest = status.st_mtime
            if status.st_mode & 0o170000 == 0o040000:
                if status.st_dev != device:
                    seen.setdefault("mount", _sighting("mount", prefix + name))
                    continue
                if status.st_uid != uid and not _can_empty(name, status, uid):
                    seen.setdefault("unremovable", _sighting("unremovable", prefix + name))
                todo.append((prefix + name, device))
            elif status.st_nlink > 1:
                links += status.st_ino, status.st_nlink, amount if apparent else amount * 512
        for watch in walk.watches:
            if watch.code not in seen and (found := _watched(watch, prefix, names, todo[first_below:])):
                seen[watch.code] = found
    os.chdir("/")
    size = total if apparent else total * 512
    return (size, entries, newest, array("Q", links).tobytes(), tuple(seen.values()), identity), todo


def combine(walk: Walk, parts: list[Sums]) -> Tree:
    """The tree that these sums describe, with each hard-linked file counted once."""
    sizes, entries, newest, links, sightings, identities = zip(*parts, strict=True)
    size = sum(sizes)
    repeated, outside, shared = _settle_links(b"".join(links))
    usage = Usage(
        size=size if walk.count_hard_links else size - repeated,
        reclaim=size - repeated - outside,
        entries=sum(entries),
        newest=max(newest),
        identity=Identity(*identities[0]) if identities[0] else None,
        shared=shared,
    )
    return Tree(usage, tuple(sorted(chain(*sightings))))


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


def _open_top(path: bytes) -> tuple[os.stat_result, tuple[int, ...]]:
    descriptor = os.open(path, NO_FOLLOW)
    try:
        return os.fstat(descriptor), tuple(identify(descriptor))
    finally:
        os.close(descriptor)


def _sighting(code: str, path: bytes, error: OSError | None = None) -> Sighting:
    return Sighting(code, os.fsdecode(path), error.strerror or "" if error else "")


def _repository(path: bytes, names: list[bytes]) -> bytes | None:
    for name in sorted(_DOT_GIT.intersection(names)):
        try:
            status = os.lstat(name)
        except FileNotFoundError:
            continue
        if status.st_size or not stat.S_ISREG(status.st_mode):  # an empty file is only a fence
            return path + b"/" + name
    return path if {b"HEAD", b"objects", b"refs"}.issubset(names) else None


def _can_empty(path: bytes, status: os.stat_result, uid: int) -> bool:
    """Of a directory that is someone else's, whose mode we therefore cannot change."""
    writable = os.access(path, os.W_OK | os.X_OK)
    if writable and (uid == 0 or not status.st_mode & stat.S_ISVTX):
        return True
    try:
        with os.scandir(path) as listing:
            return all(writable and entry.stat(follow_symlinks=False).st_uid == uid for entry in listing)
    except OSError:
        return False


def _watched(
    watch: Watch, prefix: bytes, names: list[bytes], below: list[tuple[bytes, int]]
) -> Sighting | None:
    match = patterns.from_lines(watch.lines, watch.fold).match
    relative = prefix[len(os.fsencode(watch.base)) :].lstrip(b"/")
    directories = {path[len(prefix) :] for path, _ in below} if below else ()
    for name in names:
        if (pattern := match(relative + name, name in directories)) and not pattern.negated:
            return Sighting(watch.code, os.fsdecode(prefix + name), os.fsdecode(pattern.line))
    return None


def _settle_links(packed: bytes) -> tuple[int, int, bytes]:
    """Bytes counted more than once, bytes that a link outside keeps alive, and the rows of those files."""
    if not packed:
        return 0, 0, b""
    rows = memoryview(packed).cast("Q")
    inside: dict[int, int] = {}
    for inode in rows[0::3]:
        inside[inode] = inside.get(inode, 0) + 1
    repeated = outside = 0
    shared = array("Q")
    for inode, links, size in zip(rows[0::3], rows[1::3], rows[2::3], strict=True):
        found = inside.pop(inode, 0)
        if not found:
            repeated += size
        elif found < links:
            outside += size
            shared.extend((inode, found, links, size))
    return repeated, outside, shared.tobytes()
