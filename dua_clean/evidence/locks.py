"""Other programs' lock files. Nothing here creates one."""

import errno
import fcntl
import os
import stat
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase

from dua_clean.evidence.directories import names_in


class Held(Exception):
    """Another process holds the lock at this path."""


@contextmanager
def taken(directory: str, globs: Sequence[str]) -> Iterator[None]:
    """Hold every lock that the globs match. Raises Held, or OSError for one that cannot be tried."""
    with ExitStack() as stack:
        mine = set()
        for path in (path for glob in globs for path in _expand(directory, glob.split("/"))):
            try:
                descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
            except (FileNotFoundError, NotADirectoryError):
                continue
            stack.callback(os.close, descriptor)
            status = os.fstat(descriptor)
            if stat.S_ISDIR(status.st_mode):  # nothing tells whether its maker still runs
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
            if stat.S_ISREG(status.st_mode) and (status.st_dev, status.st_ino) not in mine:
                mine.add((status.st_dev, status.st_ino))
                _take(descriptor, path)
        yield


def _take(descriptor: int, path: str) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if sys.platform == "linux":  # where flock and fcntl locks cannot see each other
            fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            # A descriptor for reading cannot take a write lock, but it can ask who would block one.
            question = struct.pack("h", fcntl.F_WRLCK).ljust(64, b"\0")
            if struct.unpack_from("h", fcntl.fcntl(descriptor, fcntl.F_GETLK, question))[0] != fcntl.F_UNLCK:
                raise Held(path)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            raise Held(path) from error
        error.filename = path
        raise


def _expand(directory: str, parts: list[str]) -> Iterator[str]:
    """As `glob`, except that a directory which cannot be read is an error and not an empty one."""
    if not parts:
        yield os.path.normpath(directory)
        return
    names = parts[:1]
    if not set("*?[").isdisjoint(parts[0]):
        names = [name for name in names_in(directory) if fnmatchcase(name, parts[0])]
    for name in names:
        yield from _expand(os.path.join(directory, name), parts[1:])
