"""Cheap signs of work in a virtualenv: a file that no RECORD lists, or one that is newer and differs.

Reading every line costs more than the walk, so counts and times choose the directories to look into.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree
from dua_clean.model.reasons import Code, Reason, proof, refuse, review
from dua_clean.model.visit import Visit
from dua_clean.system import textfile
from dua_clean.system.directories import names_in
from dua_clean.system.later import Times
from dua_clean.tools.python.packages import digest_of, environments_in, listed_in, site_directories
from dua_clean.tools.shared.records import LARGEST, LITTER, modified, unlisted

# fmt: off
# What venv, virtualenv, uv and the tools around them put there without a record.
GENERATED = (
    *LITTER, "/pyvenv.cfg", "/.lock", "/.gitignore", "/CACHEDIR.TAG", "/pip-selfcheck.json", "/pip.conf",
    "/.project", "/.installed", "/*.stamp", "/.tox-*", "/file.lock", "/uv-receipt.toml",
    "/pipx_metadata.json",
    "/LICEN[CS]E.txt", "/share/python-wheels/", "/bin/[Aa]ctivate", "/bin/[Aa]ctivate.*",
    "/bin/activate_this.py",
    "/bin/deactivate.*", "/bin/pydoc.bat", "/bin/python", "/bin/python[0-9]*", "/bin/pypy*", "/bin/𝜋thon",
    "/bin/pip", "/bin/pip[-0-9]*", "/bin/wheel", "/bin/wheel[-0-9]*", "/bin/.empty",
    "**/site-packages/_virtualenv.*", "**/site-packages/*.virtualenv", "**/site-packages/*.egg-link",
    "**/site-packages/easy-install.pth", "**/site-packages/*.dist-info/", "**/site-packages/*.egg-info/",
    "**/site-packages/pip/_vendor/",  # some builds of Python patch it, and leave its RECORD as it was
)
_OF_TOX = ("/log/", "/tmp/", "/dist/", "/.meta/", "/.coverage*", "/*.xml")
_FOR_PACKAGES = ("lib", "lib64", "include", "share", "etc", "man", "local", "Lib", "Scripts")
# fmt: on
_MOST_HASHED = 2 << 20  # bytes; a copy makes every time new, and then sizes must do
_COST_OF_OPENING = 20_000  # as bytes hashed


class _Listed(NamedTuple):
    digest: str
    size: str
    installed: int


def virtualenv(find: Find, tree: Tree, visit: Visit) -> Iterator[Reason]:
    if os.path.lexists(f"{find.path}/pyvenv.cfg"):
        if any(os.path.isfile(f"{find.path}/{name}") for name in ("pyproject.toml", "setup.py")):
            yield refuse(Code.SOURCE_INSIDE, "it has a manifest of its own, so it is a project")
        yield from _Environment(find.path, "", tree, GENERATED).reasons(visit.thorough)


def virtualenvs(find: Find, tree: Tree, visit: Visit) -> Iterator[Reason]:
    """Those directly in it, as tox and Hatch keep them."""
    for top in environments_in(find.path):
        environment = _Environment(top, f"{paths.name(top)}/", tree, (*GENERATED, *_OF_TOX))
        yield from (reason for reason in environment.reasons(visit.thorough) if reason.review)


class _Environment:
    def __init__(self, top: str, shown: str, tree: Tree, exempt: tuple[str, ...]) -> None:
        self._top, self._shown = top, shown
        self._times = Times(top, tree.rows, exempt)
        inside = os.fsencode(top) + b"/"
        self._rows = [
            row
            for row in zip(tree.rows.paths, tree.rows.column("files"), self._times.files, strict=True)
            if not row[0].endswith(b"/__pycache__") and (not shown or (row[0] + b"/").startswith(inside))
        ]
        self._sites = [paths.relative(site, top) for site in site_directories(top)]
        self._records = dict(self._read_records())  # by the directory that holds each: its text and time
        self._hashed = 0

    def reasons(self, thorough: bool) -> Iterator[Reason]:
        if not self._records:
            if found := self._own_work():
                yield review(
                    Code.SOURCE_INSIDE, f"it holds {self._shown}{found}, which may be someone's own work"
                )
            return
        for name, status in (one for path in self._suspects() for one in self._times.files_in(path)):
            if not (listed := self._listings(name)):
                yield unlisted(self._shown + name, "the RECORD of its packages")
                return
            if all(self._was_changed(name, status, one) for one in listed):
                yield modified(self._shown + name)
                return
        if found := self._edited_through_a_link(thorough):
            yield modified(self._shown + found)
        else:
            yield proof(Code.RECORD, "the RECORD of its packages accounts for every file")

    def _edited_through_a_link(self, thorough: bool) -> str | None:
        """In uv's symlink mode an edit lands in the cache, where no salvage can save it."""
        if not any(os.path.islink(f"{self._top}/{place}/METADATA") for place in self._records):
            return None
        for name, listed in self._everything.items():
            if listed[0].digest and os.path.islink(path := f"{self._top}/{name}") and os.path.isfile(path):
                if thorough and all(self._differs(name, one) for one in listed):
                    return name
                if not thorough and all(self._was_changed(name, os.stat(path), one) for one in listed):
                    return name
        return None

    def _own_work(self) -> str | None:
        """With no package at all, a file with an extension outside the directories that packages fill."""
        filled = tuple(os.fsencode(f"{self._top}/{name}/") for name in _FOR_PACKAGES)
        others = (path for path, _, _ in self._rows if not (path + b"/").startswith(filled))
        names = (name for path in others for name, _ in self._times.files_in(path))
        return next((name for name in names if "." in paths.name(name)), None)

    def _read_records(self) -> Iterator[tuple[str, tuple[str, int]]]:
        made = os.lstat(
            f"{self._top}/pyvenv.cfg"
        ).st_mtime_ns  # virtualenv writes it after the first packages
        for site in self._sites:
            for name in names_in(f"{self._top}/{site}"):
                record = "RECORD" if name.endswith(".dist-info") else "installed-files.txt"
                if name.endswith("-info") and os.path.lexists(file := f"{self._top}/{site}/{name}/{record}"):
                    text = textfile.read_text(file, LARGEST)
                    if record != "RECORD":  # as `setup.py install` leaves it
                        text = "".join(f"{name}/{line},,\n" for line in text.splitlines())
                    elif "\0" in text or text.count(",") < 2 * text.count("\n") - 2 or "," not in text:
                        raise ValueError(f"{name}/RECORD is damaged")
                    yield f"{site}/{name}", (text, max(made, os.stat(file).st_mtime_ns))

    def _suspects(self) -> list[bytes]:
        """Every directory outside site-packages, and those in it whose times or counts do not fit.

        The newest come first, since only so much is hashed.
        """
        installed: dict[bytes, int] = {}  # by the likely name of each package's own directory
        for place, (text, moment) in self._records.items():
            last_line = text[-400:].rstrip().rpartition("\n")[2]
            for name in (paths.name(place).partition("-")[0].lower(), last_line.partition("/")[0]):
                installed[os.fsencode(name)] = max(moment, installed.get(os.fsencode(name), 0))
        first, last = min(installed.values()), max(installed.values())
        site = os.fsencode(f"{self._top}/{self._sites[0]}/")
        files = sum(count for path, count, _ in self._rows if path.startswith(site))
        doubtful = [
            (newest, path)
            for path, _, newest in self._rows
            if not path.startswith(site)
            or (newest > first and newest > installed.get(path[len(site) :].partition(b"/")[0], last))
        ]
        suspects = [path for _, path in sorted(doubtful, key=lambda row: -row[0])]
        listed = sum(
            text.count("\n") + (text[-1:] != "\n") - text.count("__pycache__")
            for text, _ in self._records.values()
        ) - sum(len(lines) for name, lines in self._outermost.items() if "__pycache__" not in name)
        if files == listed:
            return suspects
        counts = Counter(f"{self._top}/{name}".rpartition("/")[0] for name in self._everything)
        odd = (path for path, count, _ in self._rows if count != counts[os.fsdecode(path)])
        return list(dict.fromkeys((*suspects, *odd)))

    def _listings(self, name: str) -> list[_Listed]:
        return (self._everything if _is_deep(name) else self._outermost).get(name, [])

    @cached_property
    def _outermost(self) -> dict[str, list[_Listed]]:
        found = self._parsed({place: _beside(text) for place, (text, _) in self._records.items()})
        return {name: listed for name, listed in found.items() if not _is_deep(name)}

    @cached_property
    def _everything(self) -> dict[str, list[_Listed]]:
        return self._parsed({place: text.split("\n") for place, (text, _) in self._records.items()})

    def _parsed(self, lines: dict[str, list[str]]) -> dict[str, list[_Listed]]:
        """By path below the top. Two packages may well list the same file."""
        found: dict[str, list[_Listed]] = {}
        for place, its in lines.items():
            site, moment = place.rpartition("/")[0], self._records[place][1]
            for path, digest, size in listed_in(its, site):
                found.setdefault(path, []).append(_Listed(digest, size, moment))
        return found

    def _was_changed(self, name: str, status: os.stat_result, listed: _Listed) -> bool:
        if not listed.digest or status.st_mtime_ns <= listed.installed:
            return False
        if listed.size not in ("", str(status.st_size)):
            return True
        self._hashed += status.st_size + _COST_OF_OPENING
        return self._hashed <= _MOST_HASHED and self._differs(name, listed)

    def _differs(self, name: str, listed: _Listed) -> bool:
        algorithm, digest = digest_of(listed.digest)
        with open(f"{self._top}/{name}", "rb") as file:
            return hashlib.file_digest(file, algorithm).digest() != digest


def _is_deep(name: str) -> bool:
    return "/" in name.partition("/site-packages/")[2]


def _beside(record: str) -> list[str]:
    """The lines about files that lie outside site-packages, or directly in it."""
    return re.findall(r'\n((?:"?(?:\.\.)?/|[^/\n,]*+,).*)', "\n" + record)
