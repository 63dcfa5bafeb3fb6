"""Looking for the files that a rule names. A marker is a relative glob; a last slash asks for a directory."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from dua_clean import paths
from dua_clean.model.rule import Rule
from dua_clean.textfile import read_bytes

CLOSED = "its marker cannot be read"
_TAG_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"
is_glob = re.compile(r"[*?\[]").search


def evidence(rule: Rule, above: str, path: str) -> str | None:
    """Why `rule` applies to `path`, as a sentence; None if some of it is missing."""
    said = []
    for markers, directory, where in ((rule.beside, above, "beside it"), (rule.inside, path, "inside")):
        if markers:
            marker = first_present(directory, markers)
            if marker is None:
                is_closed = directory is path and os.path.isdir(path) and not os.access(path, os.X_OK)
                return CLOSED if is_closed else None
            said.append(f"{marker} is {where}")
    if rule.only:
        content = set(_names_in(path)) - {".DS_Store"}
        if not content or content - set(_present(path, rule.only)):
            return None
    if rule.says:
        marker, expression = rule.says
        saying = (
            name for name in _present(path, [marker]) if re.search(expression.encode(), _read(path, name))
        )
        if (name := next(saying, None)) is None:
            return None
        said.append(f"{paths.name(name)} says that it is {rule.name} output")
    return " and ".join(said) or f"only {rule.ecosystem} tools make a {paths.relative(path, above)} directory"


def needs_of(rule: Rule) -> str:
    """A rule's markers, in words."""
    wanted = (rule.beside, "{} beside it"), (rule.inside, "{} inside"), (rule.only, "only {} inside")
    said = [phrase.format(" or ".join(markers)) for markers, phrase in wanted if markers]
    said += [f"its tool's mark in {rule.says[0]}"] if rule.says else []
    return " and ".join(said)


def first_present(directory: str, markers: Iterable[str]) -> str | None:
    return next(_present(directory, markers), None)


def tag_of(path: str) -> bytes:
    """The text of its CACHEDIR.TAG, if that is signed."""
    tag = b"" if os.path.islink(f"{path}/CACHEDIR.TAG") else _read(path, "CACHEDIR.TAG")
    return tag if tag.startswith(_TAG_SIGNATURE) else b""


def is_cargo_target(path: str) -> bool:
    """Cargo tags its registry too, so the tag alone does not say."""
    is_named = b"cargo" in tag_of(path).lower()
    has_info = os.path.isfile(f"{path}/.rustc_info.json")
    has_builds = (is_named or has_info) and first_present(path, ("*/.fingerprint/", "*/*/.fingerprint/"))
    return bool(has_builds or (has_info and is_named))


def _present(directory: str, markers: Iterable[str]) -> Iterator[str]:
    for marker in markers:
        is_right_type = os.path.isdir if marker.endswith("/") else os.path.isfile
        for name in _expand(directory, marker.rstrip("/")):
            if is_right_type(f"{directory}/{name}"):
                yield name


def _expand(directory: str, marker: str) -> Iterator[str]:
    if not is_glob(marker):
        yield marker
        return
    first, _, rest = marker.partition("/")
    names = [first]
    if is_glob(first):
        # As in the tools themselves, `*.cabal` is not matched by `.cabal`.
        visible = (name for name in _names_in(directory) if name[0] != "." or first[0] == ".")
        names = sorted(name for name in visible if fnmatchcase(name, first))
    for name in names:
        yield from (f"{name}/{below}" for below in _expand(f"{directory}/{name}", rest)) if rest else (name,)


def _names_in(directory: str) -> list[str]:
    try:
        return os.listdir(directory)
    except OSError:
        return []  # no marker, so no offer; discovery reports the directory when it gets there


def _read(directory: str, name: str) -> bytes:
    try:
        return read_bytes(f"{directory}/{name}")
    except OSError:
        return b""
