"""Reads, from a tool's own files, which checkout a state directory belongs to.

A reader returns one `Record` for each checkout that the state names, and none if it has no record.
It raises OSError or `BadRecord` for a record that is there and cannot be used.
"""

import base64
import fnmatch
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

from dua_clean import paths
from dua_clean.evidence.directories import names_in
from dua_clean.model.reasons import Code, Reason, refuse, review
from dua_clean.textfile import decode, read_bytes

_XCODE_DOCUMENTS = (".xcodeproj", ".xcworkspace", ".playground", "/Package.swift")


class BadRecord(Exception):
    """The message completes a sentence that begins with "its record"."""


class RemoteCheckout(Exception):
    """The record names a checkout on another machine, or in a container."""


@dataclass(frozen=True)
class Record:
    checkout: str
    aliases: tuple[str, ...] = ()  # other readings of the same bytes; if one exists, so does the checkout
    doubts: tuple[Reason, ...] = ()
    tool: str = ""  # where two tools share a store


def hermes(state: str) -> list[Record]:
    def key(path: str) -> str:
        return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]

    return _keyed(state, "inputs/.project-root", key)


def bazel(state: str) -> list[Record]:
    def key(path: str) -> str:
        return hashlib.md5(os.fsencode(path), usedforsecurity=False).hexdigest()

    return _keyed(state, "DO_NOT_BUILD_HERE", key)


def pipenv(state: str) -> list[Record]:
    def named_after(project: str) -> bool:
        # PIPENV_PYTHON adds the interpreter's name after the hash.
        return f"-{_short_hash(os.path.join(project, 'Pipfile'))}-" in f"{paths.name(state)}-"

    if (data := _content(f"{state}/.project")) is None or data.lstrip().startswith(b"<?xml"):
        return []  # Eclipse has a `.project` too
    if record := _confirmed(data, named_after):
        return [replace(record, doubts=_sources_inside(state))]
    record = _unconfirmed(_readings(data))
    by_hand = review(Code.HAND_MADE, "pipenv did not name it, so no Pipfile says what is installed in it")
    return [replace(record, doubts=(*record.doubts, by_hand), tool="virtualenvwrapper")]


def poetry(state: str) -> list[Record]:
    """Poetry keeps no record, but the project's editable install is one if it hashes to the name."""
    if not (named := re.fullmatch(r"(?s).*-([\w-]{8})-py\d[\w.]*", paths.name(state))):
        return []
    for line in _editable_paths(state):
        for directory in (line, *paths.ancestors(line)):
            if _short_hash(directory) == named[1]:
                return [Record(directory, doubts=_sources_inside(state))]
    return []


def pixi(state: str) -> list[Record]:
    """The state is keyed by the manifest's directory, and has a record in each environment."""
    found, doubts = [], []
    for name in names_in(f"{state}/envs"):
        if manifests := from_json(f"{state}/envs/{name}", "conda-meta/pixi", ("manifest_path",)):
            found.append(replace(manifests[0], checkout=paths.parent(manifests[0].checkout)))
        elif os.path.isdir(f"{state}/envs/{name}"):
            doubts.append(review(Code.UNCLAIMED, f"the environment {name} does not say whose it is"))
    return [replace(record, doubts=(*record.doubts, *doubts)) for record in found]


def xcode(state: str) -> list[Record]:
    if (data := _content(f"{state}/info.plist")) is None:
        return []
    import plistlib  # only a Mac pays for the XML parser

    try:
        document = plistlib.loads(data)
    except Exception as error:  # plistlib lets through whatever its parsers raise
        raise BadRecord("is not a property list") from error
    return [_with_its_directory(record) for record in _under_keys(document, ("WorkspacePath",))]


def from_json(state: str, file: str, keys: tuple[str, ...]) -> list[Record]:
    if (data := _content(f"{state}/{file}")) is None:
        return []
    try:
        document = json.loads(decode(data))
    except (ValueError, RecursionError) as error:
        raise BadRecord("is not JSON") from error
    return _under_keys(document, keys)


def from_text(state: str, file: str) -> list[Record]:
    data = _content(f"{state}/{file}")
    return [] if data is None else [_unconfirmed(_readings(data))]


def _keyed(state: str, file: str, key: Callable[[str], str]) -> list[Record]:
    """A plain record, in a directory that the tool names by a hash of the same path."""
    if (data := _content(f"{state}/{file}")) is None:
        return []
    if record := _confirmed(data, lambda path: key(path) == paths.name(state)):
        return [record]
    record = _unconfirmed(_readings(data))
    mismatch = refuse(Code.MISMATCH, f"{record.checkout} does not hash to this directory's name")
    return [replace(record, doubts=(mismatch,))]


def _under_keys(document: object, keys: tuple[str, ...]) -> list[Record]:
    if not isinstance(document, dict):
        raise BadRecord("is not a table of keys")
    values = [document[key] for key in keys if key in document]
    if not all(isinstance(value, str) for value in values):
        raise BadRecord("holds something other than a path")
    return [_unconfirmed((value.strip(), value)) for value in values]


def _readings(data: bytes) -> tuple[str, ...]:
    """What a plain record may mean, likeliest first. White space at its end can be part of a name."""
    text, raw = decode(data), os.fsdecode(data)
    return text.strip(), text.rstrip("\n"), raw.removesuffix("\n"), raw


def _confirmed(data: bytes, hashes_to_name: Callable[[str], bool]) -> Record | None:
    readings = _usable(_readings(data))
    for path in readings:
        if hashes_to_name(path) or hashes_to_name(os.path.realpath(path)):
            return Record(path, readings)
    return None


def _unconfirmed(readings: tuple[str, ...]) -> Record:
    """A record that no hash vouches for, so it has to be one unmistakable path."""
    text = readings[0]
    if uri := re.fullmatch(r"(?s)([A-Za-z][\w+.-]*):(?://([^/]*))?(/.*)", text):
        if uri[1].lower() != "file" or uri[2] not in (None, "", "localhost"):
            raise RemoteCheckout
        text = unquote(uri[3], errors="surrogateescape")
        readings = (text, uri[3], unquote(re.split("[?#]", uri[3])[0], errors="surrogateescape"))
    elif "\n" in text:
        raise BadRecord("has more than one line")
    if not _usable((text,)):
        raise BadRecord("is not a plain absolute path" if text else "is empty")
    usable = _usable(readings)
    if re.search("[\x00-\x1f\udc80-\udcff\ufffd]", text):
        garbled = review(Code.GARBLED, "its record has odd bytes, so it may misspell the checkout")
        return Record(usable[0], usable, (garbled,))
    return Record(usable[0], usable)


def _usable(readings: tuple[str, ...]) -> tuple[str, ...]:
    """The readings that are absolute paths. `..` is not resolved: a link before it changes its meaning."""
    tidy = (
        "/" + "/".join(part for part in text.split("/") if part not in ("", "."))
        for text in readings
        if text.startswith("/")
    )
    return tuple(dict.fromkeys(filter(paths.is_normal, tidy)))


def _with_its_directory(record: Record) -> Record:
    """Xcode names a document, and usually the whole directory that held it is what was deleted."""
    checkout = record.checkout.removesuffix("/project.xcworkspace")
    if checkout.endswith(_XCODE_DOCUMENTS) and not os.path.lexists(paths.parent(checkout)):
        checkout = paths.parent(checkout)
    return replace(record, checkout=checkout)


def _short_hash(path: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()[:6]).decode()


def _editable_paths(environment: str) -> Iterator[str]:
    for python in names_in(f"{environment}/lib"):
        packages = f"{environment}/lib/{python}/site-packages"
        for name in fnmatch.filter(names_in(packages), "*.pth"):
            yield from _usable(tuple(decode(read_bytes(f"{packages}/{name}")).split("\n")))


def _sources_inside(environment: str) -> tuple[Reason, ...]:
    if names_in(f"{environment}/src"):
        return (review(Code.SOURCES, "its src holds editable checkouts, which may have been changed"),)
    return ()


def _content(file: str) -> bytes | None:
    try:
        return read_bytes(file)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.islink(file):
            raise
        return None
