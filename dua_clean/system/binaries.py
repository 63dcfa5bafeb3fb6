"""The places that a compiled program is built to load its libraries from."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress

_ELF_64, _MACH_O_64 = b"\x7fELF\x02\x01", b"\xcf\xfa\xed\xfe"
_LOAD, _DYNAMIC = 1, 2  # kinds of segment
_NEEDED, _STRINGS, _PATHS = 1, 5, (15, 29)  # tags: a library, the table of names, and RPATH and RUNPATH
_MOST = 1 << 16
_BESIDE = r"^(?:\$ORIGIN|\$\{ORIGIN\}|@loader_path|@executable_path)"


def library_paths(program: str, head: bytes) -> list[str]:
    """The directories, and each library as it would be found there. `head` is how the program begins."""
    if not head.startswith((_ELF_64, _MACH_O_64)):
        return []
    with suppress(OSError, struct.error, LookupError, OverflowError):
        descriptor = os.open(program, os.O_RDONLY | os.O_NONBLOCK)
        try:
            found = _in_elf(descriptor, head) if head.startswith(_ELF_64) else _in_mach_o(descriptor, head)
        finally:
            os.close(descriptor)
        named = (re.sub(_BESIDE, lambda _: os.path.dirname(program), os.fsdecode(path)) for path in found)
        return [path for path in named if path.startswith("/")]
    return []


def _in_elf(descriptor: int, head: bytes) -> list[bytes]:
    table, size, count = struct.unpack_from("<32xQ14xHH", head)
    segments = [struct.unpack_from("<I4xQQ8xQ", head, table + size * number) for number in range(count)]
    offset, length = {kind: (offset, length) for kind, offset, _, length in segments}[_DYNAMIC]
    tags = list(struct.iter_unpack("<QQ", os.pread(descriptor, min(length, _MOST), offset)))

    def texts(*wanted: int) -> Iterator[bytes]:
        for address in (dict(tags)[_STRINGS] + value for tag, value in tags if tag in wanted):
            for kind, offset, start, length in segments:
                if kind == _LOAD and start <= address < start + length:
                    yield os.pread(descriptor, 4096, address - start + offset).partition(b"\0")[0]

    found = [path for text in texts(*_PATHS) for path in text.split(b":")]
    needed = list(texts(_NEEDED))  # one that has no name of its own is there by its full path
    return found + needed + [path + b"/" + name for path in found if path for name in needed]


def _in_mach_o(descriptor: int, head: bytes) -> list[bytes]:
    [length] = struct.unpack_from("<20xI", head)
    return re.findall(rb"(?<=\0)[/@][^\0]+", os.pread(descriptor, min(length, _MOST), 32))
