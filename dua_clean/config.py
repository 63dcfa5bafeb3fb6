"""The user's TOML file. It adds protections, rules and stores, and can remove none."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from dua_clean import paths
from dua_clean.model import Host, InputError, Rule
from dua_clean.textfile import read_text

VERSION = 1


@dataclass(frozen=True)
class Store:
    """A directory of per-checkout state, each child of which holds a record that names its checkout."""

    name: str
    location: str
    record: str
    key: str = ""  # the record is JSON, with the path under this key; otherwise it is the path alone
    locks: tuple[str, ...] = ()
    review: bool = False


@dataclass(frozen=True)
class Config:
    """Entries are as the user wrote them, with `~` and variables expanded."""

    protect: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    stores: tuple[Store, ...] = ()
    judgment: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    landmarks: tuple[str, ...] = ()


def load(host: Host) -> Config:
    path = host.config_file
    try:
        text = read_text(path)
    except OSError as error:
        # A dangling link is a config that went missing, and its protections with it.
        absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        if absent and not any(map(_dangles, (path, *paths.ancestors(path)))):
            return Config()
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
    import tomllib  # most runs have no config, and do not pay for the parser

    try:
        if stray := re.search("[\udc80-\udcff]", re.sub(r"(?m)^[ \t]*#.*", "", text)):
            line = stray.string.count("\n", 0, stray.start()) + 1
            raise InputError(f"line {line} is not UTF-8; save the file as UTF-8")
        return _config(_Table(tomllib.loads(text), "", host))
    except RecursionError as error:
        raise InputError(f"{path}: nested too deeply.") from error
    except (ValueError, InputError) as error:
        raise InputError(f"{path}: {error}.") from error


def _dangles(path: str) -> bool:
    return os.path.islink(path) and not os.path.exists(path)


@dataclass(frozen=True)
class _Table:
    """A TOML table that knows its place, so that each complaint can name it."""

    values: dict[str, Any]
    place: str
    host: Host

    def wrong(self, key: str, complaint: str) -> InputError:
        return InputError(f"{self.place}{key} {complaint}")

    def allow(self, keys: Collection[str], required: Collection[str] = ()) -> None:
        for key in self.values:
            if key not in keys:
                raise InputError(f"unknown key {self.place}{key}; the keys there are {', '.join(keys)}")
        for key in required:
            if not self.values.get(key):
                raise self.wrong(key, "is missing")

    def text(self, key: str, default: str = "") -> str:
        value = self.values.get(key, default)
        if not isinstance(value, str) or "\0" in value:
            raise self.wrong(key, "must be a string")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        values = self.values.get(key, [])
        if not isinstance(values, list) or not all(
            isinstance(value, str) and value.strip() and "\0" not in value for value in values
        ):
            raise self.wrong(key, "must be a list of strings, none of them empty")
        return tuple(values)

    def relative_paths(self, key: str) -> tuple[str, ...]:
        return tuple(self.relative_path(key, value) for value in self.texts(key))

    def relative_path(self, key: str, value: str) -> str:
        if not {"", ".", "..", "~", "**"}.isdisjoint(value.removesuffix("/").split("/")):
            raise self.wrong(key, f"must be relative, without ., .. or **, unlike {value!r}")
        return value

    def paths(self, key: str) -> tuple[str, ...]:
        return tuple(self.expand(key, value) for value in self.texts(key))

    def expand(self, key: str, value: str) -> str:
        if variable := re.match(r"\$(?:(\w+)|\{(\w+)\})(?=/|$)", value):
            name = variable[1] or variable[2]
            if not self.host.env.get(name):
                raise self.wrong(key, f"uses ${name}, which is not set")
            return self.host.env[name] + value[variable.end() :]
        return os.path.expanduser(self.host.expand(value))

    def table(self, key: str) -> _Table:
        value = self.values.get(key, {})
        if not isinstance(value, dict):
            raise self.wrong(key, f"must be a table, written [{key}]")
        return _Table(value, f"{key}.", self.host)

    def tables(self, key: str) -> list[_Table]:
        values = self.values.get(key, [])
        if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
            raise self.wrong(key, f"must be tables, each written [[{key}]]")
        return [_Table(value, f"{key}[{number}].", self.host) for number, value in enumerate(values, 1)]


def _config(top: _Table) -> Config:
    version = top.values.get("version", VERSION)
    if type(version) is not int or not 1 <= version <= VERSION:
        raise top.wrong("version", f"is {version!r}, and this dua-clean reads version {VERSION}")
    top.allow(("version", "protect", "rules", "stores", "toolchains"))
    toolchains = top.table("toolchains")
    toolchains.allow(("judgment", "skip", "landmarks"))
    return Config(
        protect=top.paths("protect"),
        rules=tuple(map(_rule, top.tables("rules"))),
        stores=tuple(map(_store, top.tables("stores"))),
        judgment=toolchains.paths("judgment"),
        skip=toolchains.paths("skip"),
        landmarks=toolchains.paths("landmarks"),
    )


def _rule(table: _Table) -> Rule:
    table.allow(
        ("name", "directories", "beside", "inside", "lockfiles", "precious", "locks", "rebuild"),
        required=("name", "directories"),
    )
    rule = Rule(
        name=table.text("name"),
        ecosystem=table.text("name"),
        directories=tuple(name.rstrip("/") for name in table.relative_paths("directories")),
        rebuild=table.text("rebuild"),
        beside=table.relative_paths("beside"),
        inside=table.relative_paths("inside"),
        lockfiles=table.relative_paths("lockfiles"),
        precious=table.texts("precious"),
        locks=table.relative_paths("locks"),
    )
    if not rule.beside and not rule.inside:
        raise table.wrong("beside", "or inside must name a marker: a name alone proves nothing")
    return rule


def _store(table: _Table) -> Store:
    required = ("name", "location", "record")
    table.allow((*required, "key", "locks", "review"), required)
    location = table.expand("location", table.text("location"))
    if not os.path.isabs(location):
        raise table.wrong("location", "must be absolute or start with ~/")
    needs_review = table.values.get("review", False)
    if not isinstance(needs_review, bool):
        raise table.wrong("review", "must be true or false")
    return Store(
        name=table.text("name"),
        location=location,
        record=table.relative_path("record", table.text("record")),
        key=table.text("key"),
        locks=table.relative_paths("locks"),
        review=needs_review,
    )
