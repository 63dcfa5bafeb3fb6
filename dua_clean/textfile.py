"""Small files: read as people's editors save them, never hanging on a FIFO, and written in one step."""

import errno
import io
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dua_clean import ownership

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


def read_stream(source: str | int, limit: int) -> str:
    """The text of a file that the user named, which may be a pipe."""
    with open(source, "rb", closefd=isinstance(source, str)) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise OSError(errno.EFBIG, f"Larger than {limit >> 20} MiB")
    return decode(data)


def decode(data: bytes) -> str:
    """Text with plain newlines, from UTF-8, -16 or -32. Bytes that are not UTF-8 survive as in file names."""
    import json

    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text.lstrip("\ufeff"), final=True)


def read_text(path: str, limit: int = SMALL) -> str:
    return decode(read_bytes(path, limit))


def toml(text: str, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    """The one TOML reader. Raises ValueError."""
    import tomli  # unlike tomllib, it reads TOML 1.1, as mise does

    try:
        return tomli.loads(text, parse_float=parse_float)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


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
