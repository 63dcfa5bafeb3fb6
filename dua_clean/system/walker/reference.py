"""The walker in plain Python. It runs in worker processes."""

import os
import re
import stat
from array import array
from collections.abc import Callable, Set
from functools import lru_cache
from itertools import accumulate, filterfalse
from operator import attrgetter

from dua_clean.system.directories import NO_FOLLOW, identify

_SAFE_LENGTH = 1000
_name, _is_link, _is_directory = attrgetter("name"), os.DirEntry.is_symlink, os.DirEntry.is_dir

Shapes = tuple[tuple[bytes, bytes], ...]  # how a name begins and ends, in lower case
LargeFile = tuple[int, bytes, int, int]  # its size, path, modification time and inode
Tally = tuple[
    int,  # size
    int,  # entries
    int,  # the newest change
    bytes,  # packed (inode, links, size) rows of hard-linked files
    list[tuple[bytes, bool]],  # each path whose name has one of the shapes, and whether it is a directory
    list[tuple[bytes, int, int]],  # (path, device, owner) of directories on another device or of another user
    list[tuple[bytes, int]],  # (path, errno) failures
    bytes,  # the paths of the rows
    bytes,  # their numbers
    list[bytes],  # the symlinks that lead out of the top
    bytes,  # stamps
    list[LargeFile],
    tuple[int, int, int],  # the identity of the top
]
OwnSize = tuple[int, bytes, list[LargeFile]]  # of a directory and its files, with their hard-link rows
Listing = tuple[list[str], set[str], list[str], bytes, OwnSize | None]


def list_directory(
    path: str, markers: Set[str], shapes: Shapes = (), least: int = 0, way: tuple[int, bytes] = (-1, b"")
) -> Listing:
    """Its subdirectories, its names that are markers or have one of the shapes, its symlinks and its stamp.

    Those come from entries and their types. Given the `least` size of a large file, it also sums its files.
    A shorter `way` to it is an open directory, and the path from there.
    """
    raw = os.fsencode(path)
    descriptor = _open(raw) if way[0] < 0 else os.open(way[1], NO_FOLLOW, dir_fd=way[0])
    try:
        own = os.fstat(descriptor)
        with os.scandir(descriptor) as listing:  # by descriptor, which spares each entry its full path
            entries = list(listing)
        # Following a link would cost a stat, so links are set aside first.
        subdirectories = list(map(_name, filter(_is_directory, filterfalse(_is_link, entries))))
        links = list(map(_name, filter(_is_link, entries)))
        size = _own_size(raw, own, entries, least) if least else None
    finally:
        os.close(descriptor)
    names = list(map(_name, entries))
    marks = set(filter(markers.__contains__, names))
    if shapes:
        marks.update(map(os.fsdecode, _finder_of(shapes)(os.fsencode(f"/{'/'.join(names)}/"))))
    return subdirectories, marks, links, _stamp(raw, own), size


def _own_size(
    path: bytes, own: os.stat_result, entries: list[os.DirEntry[str]], least: int
) -> OwnSize | None:
    """None if a file cannot be looked at. A subdirectory may be a mount that hangs, so none is touched."""
    try:
        files = [
            (one, one.stat(follow_symlinks=False)) for one in entries if not one.is_dir(follow_symlinks=False)
        ]
    except OSError:
        return None
    size, links, large = own.st_blocks * 512, array("Q"), []
    for entry, status in files:
        size += (amount := status.st_blocks * 512)
        if status.st_nlink > 1:
            links.extend((status.st_ino, status.st_nlink, amount))
        if amount >= least:
            file = path.rstrip(b"/") + b"/" + os.fsencode(entry.name)
            large.append((amount, file, _fit(status.st_mtime_ns), status.st_ino))
    return size, links.tobytes(), large


def sum_directories(
    todo: list[bytes],
    top: bytes,
    budget: int,
    apparent: bool,
    shapes: Shapes,
    skip: Set[bytes],
    rows: bool,
    levels: int = 0,
    least: int = 0,
) -> Tally:
    """Take directories from the end of `todo` and sum each with its files, until `budget` entries are.

    Their subdirectories join `todo`, but for those whose name or path is in `skip`. One on another
    device than `top` is neither counted nor entered. With `rows`, each directory gives its path, ended by
    NUL, and the numbers of a `Row`. With `levels`, it stamps so many levels of the top, and gives the
    symlinks that lead out of that. With `least`, it gives the files as large. Only a top that cannot be
    opened is an OSError.

    It changes the working directory: a bare name is the cheapest to look up.
    """
    descriptor = _open(top)
    try:
        identity = identify(descriptor)
    finally:
        os.close(descriptor)
    device, top_length = identity.device, len(top)
    size = entries = 0
    newest = -(1 << 63)
    uid, has_shape, lstat, is_directory = os.geteuid(), _finder_of(shapes), os.lstat, stat.S_ISDIR
    is_link = stat.S_ISLNK
    links, numbers, row_paths = array("Q"), array("q"), []
    noticed: list[tuple[bytes, bool]] = []
    foreign: list[tuple[bytes, int, int]] = []
    failures: list[tuple[bytes, int]] = []
    outward: list[bytes] = []
    stamped: list[bytes] = []
    large: list[LargeFile] = []
    while todo and entries < budget:
        path = todo.pop()
        own, names = _enter(path, device, failures)
        if own is None:
            continue
        if own.st_dev != device or own.st_uid != uid:
            foreign.append((path, own.st_dev, own.st_uid))
        if own.st_dev != device:
            continue
        prefix, files, directories = path.rstrip(b"/") + b"/", [], []
        depth = path.count(b"/", top_length)
        if depth < levels:
            stamped.append(_stamp(path, own))
        for name in names:
            try:
                status = lstat(name)
            except OSError as error:
                failures.append((prefix + name, error.errno or 0))
                continue
            if is_directory(status.st_mode):
                directories.append(name)
            elif not skip or name not in skip:
                files.append(status)
                if levels and is_link(status.st_mode) and _leads_out(name, depth):
                    outward.append(prefix + name)
                if least and (n := status.st_size if apparent else status.st_blocks * 512) >= least:
                    large.append((n, prefix + name, _fit(status.st_mtime_ns), status.st_ino))
        for name in has_shape(b"/" + b"/".join(names) + b"/") if shapes and names else ():
            noticed.append((prefix + name, name in directories))
        todo += [prefix + name for name in directories if not skip or skip.isdisjoint((name, prefix + name))]
        amounts = [one.st_size for one in files] if apparent else [one.st_blocks * 512 for one in files]
        amount = sum(amounts) + (own.st_size if apparent else own.st_blocks * 512)
        latest = max([one.st_mtime_ns for one in files], default=-(1 << 63))
        linked = [(one, n) for one, n in zip(files, amounts, strict=True) if one.st_nlink > 1]
        for one, n in linked:
            links.extend((one.st_ino, one.st_nlink, n))
        size, entries, newest = size + amount, entries + 1 + len(files), max(newest, latest, own.st_mtime_ns)
        if rows:
            row_paths.append(path + b"\0")
            lengths = sum(one.st_size for one in files)
            stamps = (lengths + sum(one.st_ctime_ns + one.st_ino for one in files)) % (1 << 32)
            times = _fit(own.st_mtime_ns), _fit(latest)
            numbers.extend((*times, len(files), amount, _fit(lengths), len(linked), stamps))
    os.chdir("/")
    seconds = _fit(newest) // 10**9
    return (
        size,
        entries,
        seconds,
        links.tobytes(),
        noticed,
        foreign,
        failures,
        b"".join(row_paths),
        numbers.tobytes(),
        outward,
        b"".join(stamped),
        large,
        identity,
    )


def _stamp(path: bytes, status: os.stat_result) -> bytes:
    """It changes whenever an entry comes to the directory or leaves it."""
    return b"%d %d %s\0" % (status.st_ino, status.st_ctime_ns % (1 << 64), path)


def _leads_out(name: bytes, depth: int) -> bool:
    """Whether a symlink's text is absolute, or climbs above the top. One that cannot be read may."""
    try:
        text = os.readlink(name)
    except OSError:
        return True
    steps = (-1 if part == b".." else 1 for part in text.split(b"/") if part not in (b"", b"."))
    return text.startswith(b"/") or min(accumulate(steps, initial=depth)) < 0


def _enter(
    path: bytes, device: int, failures: list[tuple[bytes, int]]
) -> tuple[os.stat_result | None, list[bytes]]:
    """A directory's status and names, having made it the working directory."""
    own = None
    try:
        descriptor = _open(path)
    except OSError as error:
        failures.append((path, error.errno or 0))
        try:
            own = os.lstat(path)
        except OSError:
            return None, []
        return own if stat.S_ISDIR(own.st_mode) else None, []
    try:
        own = os.fstat(descriptor)
        if own.st_dev != device:
            return own, []
        os.fchdir(descriptor)
        return own, os.listdir(b".")
    except OSError as error:
        failures.append((path, error.errno or 0))
        return own, []
    finally:
        os.close(descriptor)


def _open(path: bytes) -> int:
    """Open a directory whose path may be of any length."""
    above = None
    try:
        while len(path) > _SAFE_LENGTH:
            cut = path.rindex(b"/", 1, _SAFE_LENGTH)
            before, above = above, os.open(path[:cut], NO_FOLLOW, dir_fd=above)
            if before is not None:
                os.close(before)
            path = path[cut + 1 :]
        return os.open(path, NO_FOLLOW, dir_fd=above)
    finally:
        if above is not None:
            os.close(above)


@lru_cache(maxsize=64)
def _finder_of(shapes: Shapes) -> Callable[[bytes], list[bytes]]:
    """Finds the names that have one of the shapes, among names parted by slashes."""
    forms = (b"(?=%s)[^/]*(?<=%s)" % (re.escape(head), re.escape(tail)) for head, tail in shapes)
    return re.compile(b"/(?=[^/])(%s)(?=/)" % b"|".join(forms), re.IGNORECASE).findall


def _fit(number: int) -> int:
    return min(max(number, -(1 << 63)), (1 << 63) - 1)
