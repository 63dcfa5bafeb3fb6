"""Opening a directory so that what is opened is what was named."""

import fcntl
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress

from dua_clean.model.usage import Identity

NO_FOLLOW = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
READ_NO_FOLLOW = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY  # a file, which may be a FIFO
# Passing through a directory needs no right to list it, where the system can say so.
_PASSAGE = NO_FOLLOW | getattr(os, "O_PATH", 0)
_FS_IOC_GETVERSION = 0x80007601 | struct.calcsize("l") << 16


def open_exactly(path: str, start: int | None = None) -> int:
    """Open a directory, following no symlink at any level. `path` is absolute, or relative to `start`."""
    names = [name for name in path.split("/") if name]
    descriptor = os.open("/" if start is None else ".", _PASSAGE if names else NO_FOLLOW, dir_fd=start)
    for depth, name in enumerate(names, 1):
        above = descriptor
        try:
            descriptor = os.open(name, NO_FOLLOW if depth == len(names) else _PASSAGE, dir_fd=above)
        except OSError as error:
            error.filename = path
            raise
        finally:
            os.close(above)
    return descriptor


def identify(descriptor: int) -> Identity:
    status = os.fstat(descriptor)
    if sys.platform != "linux":
        return Identity(status.st_dev, status.st_ino, 0)  # APFS never reuses an inode number
    try:
        generation = fcntl.ioctl(descriptor, _FS_IOC_GETVERSION, bytes(8))
    except OSError:
        generation = b""  # this filesystem keeps none
    return Identity(status.st_dev, status.st_ino, int.from_bytes(generation))


def names_in(directory: str) -> list[str]:
    """In order. An absent directory is empty; unlike with a glob, an unreadable one is an OSError."""
    try:
        return sorted(os.listdir(directory))
    except (FileNotFoundError, NotADirectoryError):
        return []


def all_files_below(top: str) -> Iterator[tuple[str, os.stat_result]]:
    """All but the directories, by their paths below `top`."""
    todo = [""]
    while todo:
        above, entries = todo.pop(), []
        with suppress(FileNotFoundError), os.scandir(f"{top}/{above}") as listing:
            entries = list(listing)
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                todo.append(f"{above}{entry.name}/")
            else:
                with suppress(FileNotFoundError):
                    yield above + entry.name, entry.stat(follow_symlinks=False)
