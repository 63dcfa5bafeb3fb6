"""The files that may be someone's work in a cache or a toolchain. All the others go unsaved."""

import hashlib
import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from dua_clean.guard.vouching import decision, listing
from dua_clean.guard.vouching.contents import digest_of
from dua_clean.model import display, paths, patterns
from dua_clean.model.action import RemovePaths
from dua_clean.model.candidate import Candidate, Find
from dua_clean.model.evidence import Expected, Package
from dua_clean.model.options import Scope
from dua_clean.model.patterns import Patterns
from dua_clean.model.reasons import Code, hold
from dua_clean.model.vouched import Vouched, stamp_of
from dua_clean.system import steps
from dua_clean.system.directories import all_files_below
from dua_clean.system.steps import Step, Steps

_UNPACKING = 2  # seconds


@dataclass
class _Found:
    changed: list[str] = field(default_factory=list)
    unproven: list[tuple[str, int, int]] = field(default_factory=list)  # with its inode and count of links
    states: dict[str, bytes] = field(default_factory=dict)


def may_hold_work(find: Find) -> bool:
    has_sources = bool(find.policy.evidence and (find.policy.serves or not find.is_trim))
    return (has_sources or bool(find.policy.worth_saving)) and not decision.is_salvaged(find)


def worked_on(candidate: Candidate, scope: Scope, compared: dict[str, bytes]) -> Steps[Vouched]:
    """A package is passed over while it is in the state that `compared` has for it."""
    find, top, vouched = candidate.find, candidate.path, Vouched(compared=dict(compared))
    try:
        names: list[str] = []
        for names_in in find.policy.worth_saving:
            names += yield from steps.call(names_in, top)
        for evidence_of in find.policy.evidence:
            said = yield from steps.call(evidence_of, find, scope)
            todo = [(package, compared.get(package.key)) for package in _going(said.packages, find)]
            parts: list[_Found] = yield Step(_compare, (said.private,), todo)
            for part in parts:
                vouched.changed += (paths.relative(path, top) for path in part.changed)
                vouched.compared |= part.states
            names += (paths.relative(path, top) for path in _last_links(parts))
        by_directory: dict[str, list[str]] = {}
        for above, _, name in (one.rpartition("/") for one in sorted({*names, *vouched.changed})):
            by_directory.setdefault(above, []).append(name)
        yield from decision.add_to_rest(top, by_directory, vouched)
        vouched.changed.sort()
        vouched.too_large = yield from decision.too_large(top, vouched, candidate.usage.size)
    except OSError as error:
        vouched.obstacle = hold(Code.NOT_SAVED, f"its files could not be compared: {display.cause(error)}")
    return vouched


def _going(packages: Iterable[Package], find: Find) -> list[Package]:
    named = set(find.action.paths if isinstance(find.action, RemovePaths) else find.policy.dead)
    return [
        one for one in packages if not named or not named.isdisjoint((one.key, *paths.ancestors(one.key)))
    ]


def _last_links(parts: list[_Found]) -> Iterator[str]:
    """A file that keeps a hard link somewhere else loses nothing by going."""
    files = [file for part in parts for file in part.unproven]
    going = Counter(inode for _, inode, _ in files)
    return (path for path, inode, links in files if links <= going[inode])


def _compare(marks: tuple[str, ...], todo: list[tuple[Package, bytes | None]]) -> tuple[_Found, list[None]]:
    found = _Found()
    for package, before in todo:
        files = dict(all_files_below(package.key))
        stamps = sorted((name, stamp_of(status), status.st_ctime_ns) for name, status in files.items())
        found.states[package.key] = state = hashlib.sha256(ascii(stamps).encode()).digest()
        if files and state != before:
            _compare_files(package, files, patterns.from_lines((".DS_Store", *marks)), found)
    return found, []


def _compare_files(
    package: Package, files: dict[str, os.stat_result], marks: Patterns, found: _Found
) -> None:
    expected = {}
    with suppress(Exception):  # damaged evidence can fail in any way
        expected = {os.path.normpath(one.name): one for one in package.files()}
    unpacked = sorted(status.st_mtime for status in files.values())[(len(files) - 1) // 2] + _UNPACKING
    for name, status in files.items():
        path, is_link = f"{package.key}/{name}", stat.S_ISLNK(status.st_mode)
        if name in expected:
            if _has_content(os.path.realpath(path) if is_link else path, expected[name]):
                continue
        elif marks.excluding(os.fsencode(name), False) or (not is_link and listing.is_bytecode(path)):
            continue
        if not is_link and (expected or status.st_mtime > unpacked):
            found.changed.append(path)
        else:
            found.unproven.append((path, status.st_ino, status.st_nlink))


def _has_content(path: str, expected: Expected) -> bool:
    try:
        return digest_of(path, expected.algorithm, expected.size)[0] == expected.digest
    except (OSError, ValueError):
        return False
