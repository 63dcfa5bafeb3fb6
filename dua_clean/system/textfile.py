"""Small files: read as people's editors save them, never hanging on a FIFO, and written in one step."""

import errno
import io
import os
import stat
from contextlib import suppress

import webencodings

from dua_clean.system import ownership

SMALL = 4 << 20


def read_bytes(path: str, limit: int = SMALL) -> bytes:
    """The content of a regular file. Anything else, or more than `limit` bytes, is an OSError."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        if status.st_size > limit:
            raise OSError(errno.EFBIG, f"Larger than {limit >> 20} MiB", path)
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            return file.readall()
    finally:
        os.close(descriptor)


def read_start(path: str, length: int = 1024) -> bytes:
    """Its first bytes, or none if it cannot be read."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.read(descriptor, length)
        finally:
            os.close(descriptor)
    return b""


def read_stream(source: str | int, limit: int) -> bytes:
    """The content of a file that the user named, which may be a pipe."""
    with open(source, "rb", closefd=isinstance(source, str)) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise OSError(errno.EFBIG, f"Larger than {limit >> 20} MiB")
    return data


def decode(data: bytes) -> str:
    """Text with plain newlines, from UTF-8 or as its BOM says. Other bytes survive as in file names."""
    try:
        text: str = webencodings.decode(data, webencodings.UTF8, "surrogateescape")[0]
    except UnicodeDecodeError as error:
        raise OSError(errno.EILSEQ, f"Not valid {error.encoding}") from error
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def read_text(path: str, limit: int = SMALL) -> str:
    return decode(read_bytes(path, limit))


def replace(path: str, data: bytes, mode: int = 0o666) -> None:
    """Write a file whole or not at all."""
    target = os.path.realpath(path)
    draft = f"{target}.{os.urandom(4).hex()}.part"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            ownership.hand_over(file.fileno(), os.path.dirname(target))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        with suppress(OSError):
            os.unlink(draft)
        raise OSError(error.errno, error.strerror, path) from error
