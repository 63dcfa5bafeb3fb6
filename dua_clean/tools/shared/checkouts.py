"""Reads, from a tool's own files, which checkout a state directory belongs to.

A reader returns one `Checkout` for each checkout that the state names, and none if it has no record.
It raises OSError or `BadRecord` for a record that is there and cannot be used.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from dua_clean.model import paths
from dua_clean.model.reasons import Code, Reason, refuse, review
from dua_clean.system import formats
from dua_clean.system.textfile import decode, read_bytes


class BadRecord(Exception):
    """The message completes a sentence that begins with "its record"."""


class RemoteCheckout(Exception):
    """The record names a checkout on another machine, or in a container."""


@dataclass(frozen=True)
class Checkout:
    checkout: str
    aliases: tuple[str, ...] = ()  # other readings of the same bytes; if one exists, so does the checkout
    doubts: tuple[Reason, ...] = ()
    tool: str = ""  # where two tools share a store


def from_json(state: str, file: str, keys: tuple[str, ...]) -> list[Checkout]:
    if (data := content(f"{state}/{file}")) is None:
        return []
    try:
        document: object = formats.json(decode(data), object)
    except ValueError as error:
        raise BadRecord("is not JSON") from error
    return under_keys(document, keys)


def from_text(state: str, file: str) -> list[Checkout]:
    data = content(f"{state}/{file}")
    return [] if data is None else [unconfirmed(readings(data))]


def keyed(state: str, file: str, algorithm: str, digits: int) -> list[Checkout]:
    """A plain record, in a directory that the tool names by the first digits of a hash of the same path."""
    if (data := content(f"{state}/{file}")) is None:
        return []
    if record := confirmed(data, lambda path: digest(algorithm, path).hex()[:digits] == paths.name(state)):
        return [record]
    record = unconfirmed(readings(data))
    mismatch = refuse(Code.MISMATCH, f"{record.checkout} does not hash to this directory's name")
    return [replace(record, doubts=(mismatch,))]


def digest(algorithm: str, path: str) -> bytes:
    import hashlib  # it loads OpenSSL

    return hashlib.new(algorithm, os.fsencode(path), usedforsecurity=False).digest()


def under_keys(document: object, keys: tuple[str, ...]) -> list[Checkout]:
    if not isinstance(document, dict):
        raise BadRecord("is not a table of keys")
    values = [document[key] for key in keys if key in document]
    if not all(isinstance(value, str) for value in values):
        raise BadRecord("holds something other than a path")
    return [unconfirmed((value.strip(), value)) for value in values]


def readings(data: bytes) -> tuple[str, ...]:
    """What a plain record may mean, likeliest first. White space at its end can be part of a name."""
    text, raw = decode(data), os.fsdecode(data)
    return text.strip(), text.rstrip("\n"), raw.removesuffix("\n"), raw


def confirmed(data: bytes, hashes_to_name: Callable[[str], bool]) -> Checkout | None:
    possible = usable(readings(data))
    for path in possible:
        if hashes_to_name(path) or hashes_to_name(os.path.realpath(path)):
            return Checkout(path, possible)
    return None


def unconfirmed(readings: tuple[str, ...]) -> Checkout:
    """A record that no hash vouches for, so it has to be one unmistakable path."""
    text = readings[0]
    if uri := re.fullmatch(r"(?s)([A-Za-z][\w+.-]*):(?://([^/]*))?(/.*)", text):
        if uri[1].lower() != "file" or uri[2] not in (None, "", "localhost"):
            raise RemoteCheckout
        from urllib.parse import unquote  # a listing of artifacts reads no record

        text = unquote(uri[3], errors="surrogateescape")
        readings = (text, uri[3], unquote(re.split("[?#]", uri[3])[0], errors="surrogateescape"))
    elif "\n" in text:
        raise BadRecord("has more than one line")
    if not usable((text,)):
        raise BadRecord("is not a plain absolute path" if text else "is empty")
    possible = usable(readings)
    if re.search("[\x00-\x1f\udc80-\udcff\ufffd]", text):
        garbled = review(Code.GARBLED, "its record has odd bytes, so it may misspell the checkout")
        return Checkout(possible[0], possible, (garbled,))
    return Checkout(possible[0], possible)


def usable(readings: tuple[str, ...]) -> tuple[str, ...]:
    """The readings that are absolute paths. `..` is not resolved: a link before it changes its meaning."""
    tidy = (
        "/" + "/".join(part for part in text.split("/") if part not in ("", "."))
        for text in readings
        if text.startswith("/")
    )
    return tuple(dict.fromkeys(filter(paths.is_normal, tidy)))


def content(file: str) -> bytes | None:
    try:
        return read_bytes(file)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(file):
            raise
        return None
