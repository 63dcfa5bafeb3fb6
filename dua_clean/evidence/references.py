"""The paths that services, start-up files, configs and the first lines of commands name."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from dua_clean import display, paths, textfile
from dua_clean.evidence import mentions, programs, referrers
from dua_clean.evidence.links import Links
from dua_clean.evidence.memo import Memo
from dua_clean.evidence.referrers import Files
from dua_clean.model.host import Host

_LARGEST_WITH_HISTORY = 64 << 20
_HEAD = 1024
# The interpreter, and the program that a short wrapper hands over to. pip writes the quoted form.
_LAUNCHES = re.compile(r"\A#!(.*)|^[ \t']*exec'? (.*)", re.MULTILINE)
_CRONTAB_TIMEOUT = 3


class Named(NamedTuple):
    sentences: dict[str, str]  # by path, what names it
    unreadable: list[str]  # why each of the user's own files could not be read


class References:
    def __init__(self, host: Host, memo: Memo) -> None:
        self._host, self._memo, self._links = host, memo, Links(host, memo)

    def on_the_machine(self) -> Named:
        named = self._in_files(referrers.ON_THE_MACHINE, self._host.home)
        try:
            crontab = self._crontab()
        except OSError as error:
            crontab = b""
            named.unreadable.append(display.cause(error))
        named.sentences.update(self._memo.get(self._in_crontab, crontab))
        for directory in self._links.command_directories():
            if directory not in referrers.SYSTEM_COMMANDS:
                named.sentences.update(self._memo.get(self._in_commands, directory))
        return named

    def in_project(self, project: str) -> Named:
        return self._in_files(referrers.IN_A_PROJECT, project)

    def _in_files(self, table: Iterable[Files], base: str) -> Named:
        named = Named({}, [])
        for files in table:
            try:
                for path in self._memo.get(self._matches, files, base):
                    named.sentences.update(self._memo.get(self._in_file, path, files, base))
            except OSError as error:
                named.unreadable.append(display.cause(error))
        return named

    def _matches(self, files: Files, base: str) -> list[str]:
        return list(self._memo.glob(files.pattern, base))

    def _in_file(self, path: str, files: Files, base: str) -> dict[str, str]:
        trail = self._memo.follow(path, content=True)
        if not trail.is_file:
            return {}
        try:
            data = textfile.read_bytes(trail.end, _LARGEST_WITH_HISTORY if files.only else textfile.SMALL)
        except OSError as error:
            # The administrator's files may well be closed to this user.
            if isinstance(error, FileNotFoundError) or not paths.within(path, base):
                return {}
            raise
        statements = mentions.statements(path, data, files.only)
        found = mentions.Mentions(self._host, base if files.has_base else "").paths(statements)
        return dict.fromkeys(self._places([path, *found] if trail.links else found), f"{path} depends on it")

    def _crontab(self) -> bytes:
        """Only its own program may read it. That fails for a user who has none."""
        crontab = self._memo.locate("crontab")
        return programs.run([crontab, "-l"], self._host.env, _CRONTAB_TIMEOUT).output if crontab else b""

    def _in_crontab(self, data: bytes) -> dict[str, str]:
        found = mentions.Mentions(self._host, self._host.home).paths(mentions.statements("crontab", data))
        return dict.fromkeys(self._places(found), "your crontab depends on it")

    def _in_commands(self, directory: str) -> dict[str, str]:
        commands = {}  # by line, since most share theirs
        for entry in self._memo.entries(directory):
            if self._memo.follow(entry.path, content=True).is_file:
                commands.update(dict.fromkeys(_launches(entry.path), entry.path))
        reader = mentions.Mentions(self._host)
        return {
            place: f"the command {command} starts from it"
            for line, command in commands.items()
            for place in self._places(reader.paths([[("", line)]]))
        }

    def _places(self, named: Iterable[str]) -> Iterator[str]:
        for path in dict.fromkeys(named):
            trail = self._memo.follow(path)
            is_script = trail.end.endswith(mentions.SCRIPTS)
            yield from self._links.needed_by(trail) if is_script else trail.places


def _launches(command: str) -> list[str]:
    head = b""
    with suppress(OSError), open(os.open(command, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
        head = file.read(_HEAD)
    if not head.startswith(b"#!"):
        return []
    return [(first or later).strip() for first, later in _LAUNCHES.findall(os.fsdecode(head))]
