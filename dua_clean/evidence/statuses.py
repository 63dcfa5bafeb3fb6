"""`lstat` in bulk: each answer lands in a row of one buffer, which is read back by column.

Building Python's `stat_result` costs as much as the system call. So the C library fills the rows
where we know its `struct stat` and a trial bears that out. Elsewhere `os.lstat` does.
"""

import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress

ROWS = 1024
_ROW_BYTES = 144
# The offsets of st_mode, st_nlink and st_uid. The other fields lie alike on 64-bit Linux.
_LAYOUTS = {"x86_64": (24, 16, 28), "aarch64": (16, 20, 24)}
_IS_DIRECTORY = bytes(stat.S_ISDIR(byte << 8) for byte in range(256))
_IS_NOT = bytes(not byte for byte in range(256))


class Statuses:
    """At most `ROWS` entries. A column is as long as that, and means something only as far as `names`."""

    def __init__(self, machine: str = os.uname().machine) -> None:
        self.names: list[bytes] = []
        self.directories: list[bytes] = []  # the one that each name is in
        self.failures: list[tuple[bytes, OSError]] = []
        buffer = memoryview(bytearray(ROWS * _ROW_BYTES))
        mode, links, owner = _LAYOUTS.get(machine, _LAYOUTS["x86_64"])
        self._modes, self.links, self.owners = (
            buffer[offset:].cast("I")[:: _ROW_BYTES // 4] for offset in (mode, links, owner)
        )
        self.devices, self.sizes, self.blocks, self.modified = (
            buffer[offset:].cast("q")[:: _ROW_BYTES // 8] for offset in (0, 48, 64, 88)
        )
        self.inodes = buffer[8:].cast("Q")[:: _ROW_BYTES // 8]
        self._types = buffer[mode + (1 if sys.byteorder == "little" else 2) :: _ROW_BYTES]
        self._lstat: Callable[[bytes, object], int] | None = None
        self._rows: list[object] = []
        if sys.platform == "linux" and machine in _LAYOUTS and sys.maxsize > 2**32:
            with suppress(ImportError, OSError, AttributeError):  # no ctypes, or glibc before 2.33
                self._try_c_library(buffer)

    @property
    def is_direct(self) -> bool:
        return self._lstat is not None

    def clear(self) -> None:
        self.names, self.directories, self.failures = [], [], []

    def fill(self, directory: bytes, names: list[bytes]) -> bool:
        """Add rows for `names`, which are in the working directory, `directory`.

        True means that the table is full, and that `names` is left with those that did not fit.
        """
        first = len(self.names)
        is_full = first + len(names) > ROWS
        if is_full:
            waiting, names = names, names[len(names) - (ROWS - first) :]
            del waiting[len(waiting) - len(names) :]
        if self._lstat and not any(map(self._lstat, names, self._rows[first : first + len(names)])):
            self.names += names
            self.directories += [directory] * len(names)
            return is_full
        for name in names:  # also after any failure above, to learn which and why
            try:
                self._store(len(self.names), os.lstat(name))
            except OSError as error:
                self.failures.append((directory + b"/" + name, error))
            else:
                self.names.append(name)
                self.directories.append(directory)
        return is_full

    def kinds(self) -> tuple[bytes, bytes]:
        """For each row, whether it is a directory; and whether it is not."""
        is_directory = bytes(self._types[: len(self.names)]).translate(_IS_DIRECTORY)
        return is_directory, is_directory.translate(_IS_NOT)

    def _store(self, row: int, status: os.stat_result) -> None:
        self._modes[row], self.links[row], self.owners[row] = status.st_mode, status.st_nlink, status.st_uid
        self.devices[row], self.inodes[row] = status.st_dev, status.st_ino
        self.sizes[row], self.blocks[row] = status.st_size, status.st_blocks
        self.modified[row] = int(status[stat.ST_MTIME])

    def _try_c_library(self, buffer: memoryview) -> None:
        import ctypes

        memory = (ctypes.c_char * len(buffer)).from_buffer(buffer)
        rows: list[object] = [ctypes.byref(memory, at) for at in range(0, len(buffer), _ROW_BYTES)]
        lstat = ctypes.PyDLL(None).lstat  # PyDLL keeps the GIL, which no other thread wants
        for sample in (b"/", os.fsencode(__file__)):
            if lstat(sample, rows[0]):
                return
            filled = bytes(buffer[:_ROW_BYTES])
            self._store(0, os.lstat(sample))
            if buffer[:_ROW_BYTES] != filled:
                return
        self._lstat, self._rows = lstat, rows
