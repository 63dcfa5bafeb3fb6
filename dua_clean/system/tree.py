"""One pass over a directory tree: its size, and whatever in it the guard must know about.

These functions are tasks for the pool. Each takes a list of directories, stops after a fixed amount
of work, and returns sums and the directories that are left.
"""

import errno
import os
import stat
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from dua_clean.model import patterns
from dua_clean.model.content import Marker, Rows, Tree, Walk, Watch
from dua_clean.model.usage import Identity, Usage
from dua_clean.system import hardlinks
from dua_clean.system.directories import identify
from dua_clean.system.walker import sum_directories

ENTRIES_PER_TASK = 6000
_ENTRIES_AT_FIRST = 200  # enough for a small cache; a large tree soon makes way for the next
_OTHER_STORES = (b".hg", b".jj", b".svn")
_REPOSITORY_ENDINGS = (b".git", b"head", *_OTHER_STORES)
_REPOSITORY_SHAPES = tuple((name, name) for name in _REPOSITORY_ENDINGS)

# Size, entries, newest change, packed (inode, links, size) rows, markers, the top's identity, and the
# two halves of `Rows`. Plain tuples, because thousands of them are pickled.
Sums = tuple[int, int, float, bytes, tuple[Marker, ...], Identity | None, bytes, bytes]


class Notes:
    """What a caller wants to know of the directories that are measured, and what has been noted so far."""

    def __init__(self, least: int = 0) -> None:
        self.shapes: tuple[tuple[bytes, bytes], ...] = ()  # of the names to note
        self.levels = 0  # to stamp; with any, the symlinks that lead out are noted
        self.least = least  # if any, the size from which files are noted
        self.named: list[tuple[bytes, bool]] = []
        self.links: list[bytes] = []
        self.stamps: list[bytes] = []
        self.failures: list[tuple[bytes, int]] = []
        self.mounts: list[bytes] = []
        self.large: list[tuple[int, bytes, int, int]] = []


def start(top: str) -> list[bytes]:
    return [os.fsencode(top)]


def start_of(walk: Walk) -> list[bytes]:
    """Of its parts, if it names any. Each may be a file, which `measure` tells apart."""
    return list(map(os.fsencode, walk.parts or (walk.top,)))


def measure(walk: Walk, todo: list[bytes], notes: Notes | None = None) -> tuple[Sums, list[bytes]]:
    """Sum the directories in `todo`, each with its files."""
    top, notes = os.fsencode(walk.top), notes or Notes()
    budget = _ENTRIES_AT_FIRST if todo[0] == top else ENTRIES_PER_TASK
    shapes = _REPOSITORY_SHAPES + notes.shapes
    for watch in walk.watches:
        shapes += _shapes(watch.lines, walk.top[len(watch.base.rstrip("/")) + 1 :])
    asked = walk.apparent_size, shapes, walk.skip, walk.rows, notes.levels, notes.least
    files = _take_files(walk, todo) if walk.parts else []
    try:
        tally = sum_directories(todo, top, 0 if files else budget, *asked)
    except OSError as error:
        notes.failures.append((top, error.errno or 0))
        return (0, 0, 0.0, b"", (Marker("unreadable", walk.top, error.strerror or ""),), None, b"", b""), []
    identity = Identity(*tally[12])
    if files:
        return _sum_files(walk, files, identity), todo
    size, entries, newest, links, noticed, foreign, failures, row_paths, numbers = tally[:9]
    if notes.levels or notes.least:
        notes.named += noticed
        notes.links += tally[9]
        notes.stamps.append(tally[10])
        notes.large += tally[11]
        notes.failures += failures
        notes.mounts += (path for path, device, _ in foreign if device != identity.device)
    markers: list[Marker] = []
    if noticed:
        markers += _repositories(noticed)
        for watch in walk.watches:
            markers += _watched(watch, noticed)
    if foreign or failures:
        markers += _obstacles(identity.device, foreign, failures)
    return (size, entries, newest, links, tuple(markers), identity, row_paths, numbers), todo


def _take_files(walk: Walk, todo: list[bytes]) -> list[tuple[bytes, os.stat_result]]:
    parts, files = set(map(os.fsencode, walk.parts)), []
    for path in filter(parts.__contains__, todo):
        with suppress(OSError):  # the walker then says what is wrong
            if not stat.S_ISDIR((status := os.lstat(path)).st_mode):
                files.append((path, status))
    taken = {path for path, _ in files}
    todo[:] = (path for path in todo if path not in taken)
    return files


def _sum_files(walk: Walk, files: list[tuple[bytes, os.stat_result]], identity: Identity) -> Sums:
    sized = [(one, one.st_size if walk.apparent_size else one.st_blocks * 512) for _, one in files]
    links = array(
        "Q", (n for one, size in sized if one.st_nlink > 1 for n in (one.st_ino, one.st_nlink, size))
    )
    noticed = [(path, False) for path, _ in files]
    markers = tuple(marker for watch in walk.watches for marker in _watched(watch, noticed))
    newest = max(int(one.st_mtime) for one, _ in sized)
    return sum(size for _, size in sized), len(files), newest, links.tobytes(), markers, identity, b"", b""


def combine(walk: Walk, parts: list[Sums]) -> Tree:
    """The tree that these sums describe, with each hard-linked file counted once."""
    if len(parts) == 1 and not (only := parts[0])[3] and not only[4]:  # as thousands of small caches are
        return Tree(Usage(only[0], only[0], only[1], only[2] if only[1] else 0, only[5]), (), Rows(*only[6:]))
    sizes, entries, newest, links, markers, identities, row_paths, numbers = zip(*parts, strict=True)
    size = sum(sizes)
    repeated, outside, shared = hardlinks.settle(b"".join(links))
    counted = size if walk.count_hard_links else size - repeated
    latest = max(newest) if any(entries) else 0
    usage = Usage(counted, size - repeated - outside, sum(entries), latest, identities[0], shared)
    found = tuple(sorted({marker for part in markers for marker in part})) if any(markers) else ()
    if found and any(marker.code == "unreadable" for marker in found):
        usage = usage._replace(partial=True)
    return Tree(usage, found, Rows(b"".join(row_paths), b"".join(numbers)))


def of_file(path: str, apparent_size: bool) -> Tree:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        status, identity = os.fstat(descriptor), identify(descriptor)
    finally:
        os.close(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", path)
    size = status.st_size if apparent_size else status.st_blocks * 512
    return Tree(Usage(size, size if status.st_nlink == 1 else 0, 1, int(status.st_mtime), identity))


def measure_whole(walk: Walk) -> Tree:
    """In this process, and in one go."""
    todo, parts = start_of(walk), []
    while todo:
        part, todo = measure(walk, todo)
        parts.append(part)
    return combine(walk, parts)


def last_change(
    top: str, enough: float, skip: frozenset[bytes], todo: list[bytes], budget: int = ENTRIES_PER_TASK
) -> tuple[float, list[bytes]]:
    """When anything below `top` was last modified. It stops at a time after `enough`.

    Git's own files do not count, nor does `top` itself, which a removal changes. What cannot be read is old.
    """
    is_first = todo[0] == (raw := os.fsencode(top))
    try:
        tally = sum_directories(todo, raw, 1 if is_first else budget, False, (), skip | {b".git"}, is_first)
    except OSError:
        os.lstat(top)  # one that is not even there has no known age
        return 0, []
    newest = max(Rows(*tally[7:9]).column("newest_file"), default=0) // 10**9 if is_first else tally[2]
    return newest, [] if newest > enough else todo


def glance(
    budget: int, top: str, enough: float, skip: frozenset[bytes], todo: list[bytes]
) -> tuple[float, list[bytes]]:
    """As `last_change`, from the top's own files and about `budget` entries more."""
    newest, todo = last_change(top, enough, skip, todo)
    return max(newest, last_change(top, enough, skip, todo, budget)[0]) if todo else newest, []


@lru_cache(maxsize=256)
def _shapes(lines: tuple[str, ...], below: str) -> tuple[tuple[bytes, bytes], ...]:
    return patterns.from_lines(lines, True).shapes_under(os.fsencode(below))


def _repositories(noticed: list[tuple[bytes, bool]]) -> Iterator[Marker]:
    for raw, is_directory in noticed:
        if not raw.lower().endswith(_REPOSITORY_ENDINGS):
            continue
        above, _, name = raw.rpartition(b"/")
        if name.lower() == b".git":
            path = os.fsdecode(raw)
            if is_directory or not _is_empty_file(path):  # an empty file is only a fence
                yield Marker("repository" if is_directory or os.path.exists(path) else "dead-link", path)
        elif is_directory and name.lower() in _OTHER_STORES:
            yield Marker("repository", os.fsdecode(raw))
        elif name == b"HEAD" and not above.lower().endswith(b"/.git") and _is_bare_repository(above):
            yield Marker("repository", os.fsdecode(above))


def _is_empty_file(path: str) -> bool:
    try:
        status = os.lstat(path)
    except OSError as error:
        return error.errno == errno.ENOENT
    return stat.S_ISREG(status.st_mode) and not status.st_size


def _is_bare_repository(path: bytes) -> bool:
    try:
        return bool(os.lstat(path + b"/objects") and os.lstat(path + b"/refs"))
    except OSError as error:
        return error.errno != errno.ENOENT  # a path too long to ask about may be one


def _watched(watch: Watch, noticed: list[tuple[bytes, bool]]) -> Iterator[Marker]:
    lines = patterns.from_lines(watch.lines, watch.fold)
    match, let_through = lines.match, lines.let_through
    base = len(os.fsencode(watch.base.rstrip("/"))) + 1
    for path, is_directory in noticed:
        pattern = not path.endswith(let_through) and match(path[base:], is_directory)
        if pattern and not pattern.negated:
            yield Marker(watch.code, os.fsdecode(path), os.fsdecode(pattern.line))
            if not watch.every:
                return


def _obstacles(
    device: int, foreign: list[tuple[bytes, int, int]], failures: list[tuple[bytes, int]]
) -> Iterator[Marker]:
    for path, number in failures:
        if number != errno.ENOENT:
            yield Marker("unreadable", os.fsdecode(path), os.strerror(number))
    for path, its_device, _ in foreign:
        if its_device != device:
            yield Marker("mount", os.fsdecode(path))
        elif not _can_empty(path):
            yield Marker("unremovable", os.fsdecode(path))


def _can_empty(path: bytes) -> bool:
    """Of a directory that is someone else's, whose mode we therefore cannot change."""
    uid = os.geteuid()
    try:
        writable = os.access(path, os.W_OK | os.X_OK)
        if writable and (uid == 0 or not os.lstat(path).st_mode & stat.S_ISVTX):
            return True
        with os.scandir(path) as listing:
            return all(writable and entry.stat(follow_symlinks=False).st_uid == uid for entry in listing)
    except OSError:
        return False
