"""Reads small files as people's editors save them, and never hangs on a FIFO."""

import codecs
import errno
import os
import stat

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


def decode(data: bytes) -> str:
    """Text with plain newlines, from UTF-8 or UTF-16 with or without a BOM.

    Bytes that are not UTF-8 survive as they do in file names.
    """
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        text = data.decode("utf-32", "replace")
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif data[:2].count(0) == 1 and len(data) % 2 == 0:
        text = data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", "replace")
    else:
        text = data.decode("utf-8", "surrogateescape")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str, limit: int = SMALL) -> str:
    return decode(read_bytes(path, limit))
