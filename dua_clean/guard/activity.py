"""Reads what processes and tmux sessions are doing into an index by directory."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import repeat

from dua_clean import paths
from dua_clean.evidence import processes, tmux
from dua_clean.evidence.processes import SHELLS, Process, is_runtime
from dua_clean.guard.in_use import Users, words_of
from dua_clean.model.host import Host
from dua_clean.model.reasons import Code, hold

_PATH_BREAKS = re.compile(r"""[\s=:,;'"()]+|^-[A-Za-z](?=/)""")


def read_users(host: Host, helpers: Collection[int]) -> Users:
    """`helpers` are the pids of the processes that we started; what they started is ours too."""
    return _Reading(host, helpers).users


class _Reading:
    def __init__(self, host: Host, helpers: Collection[int]) -> None:
        self._host = host
        self._physical = cache(os.path.realpath)
        self.users = Users(host.home)
        try:
            sessions = tmux.read(host.env)  # first, so that a slow tmux does not age the process table
        except OSError as error:
            sessions = tmux.Sessions()
            self.users.failures.append(hold(Code.TMUX_UNREADABLE, f"tmux could not be asked: {error}"))
        try:
            table = processes.table(host)
        except OSError as error:
            table = {}
            self.users.failures.append(hold(Code.PROCESSES_UNREADABLE, f"the process table failed: {error}"))

        lineage = set(_lineage(host.pid, table))
        own_sessions = {session for pid, session in sessions.panes if pid in lineage}
        self.users.sessions = [(name, words_of(name)) for name in sessions.names if name not in own_sessions]
        ours = _ours(host, helpers, table)
        self.users.children = {pid for pid in table.keys() - ours if table[pid].parent == os.getppid()}
        around_us = lineage | _readers(host, table, lineage)
        for client, session in sessions.clients:
            around_us.update(_lineage(client, table) if session in own_sessions else ())
        for process in table.values():
            self._note_environment(process)
            if process.pid in ours:
                continue
            self._note(self.users.holding, process, "has a file open in it", process.descriptors.values())
            if process.pid not in around_us:
                self._note_work(process)

    def _note_environment(self, process: Process) -> None:
        """What a process runs from counts against anyone, dua-clean and its ancestors included."""
        program = process.arguments[:1]
        if is_runtime(process) or process.name in SHELLS:
            program += [script for script in process.arguments[1:2] if self._is_file(script, process)]
        runs_from = (process.executable, *self._resolve((word for word in program if "/" in word), process))
        self._note(self.users.holding, process, "runs from it", runs_from)
        self._note(
            self.users.holding, process, "has it activated", self._resolve(process.environments, process)
        )
        self._note(self.users.holding, process, "has a file in it mapped", process.mapped)

    def _note_work(self, process: Process) -> None:
        self.users.commands[_who(process)] = process.arguments
        self.users.partly_read += not process.cwd
        arguments = process.arguments[1:]
        words = set(map(_value_of, arguments))
        named = list(self._resolve(words, process))
        lists = (argument for argument in process.arguments if not self._is_one_path(argument, process))
        embedded = {part for argument in lists for part in _PATH_BREAKS.split(argument)}
        mentioned = list(self._resolve((part for part in embedded - words if "/" in part), process))
        self._note(self.users.holding, process, "stands in it", (process.cwd,))
        self._note(self.users.holding, process, "names it in an argument", named + mentioned)
        self._note(self.users.working, process, "runs in this project", (process.cwd,))
        if is_runtime(process):
            self._note(self.users.working, process, "names this project in an argument", named + mentioned)
            self.users.running_from.setdefault(process.cwd, f"{_who(process)} runs in the enclosing project")
        elif process.name in SHELLS and arguments and self._is_file(arguments[0], process):
            script = self._resolve(arguments[:1], process)
            self._note(self.users.working, process, "runs a script of this project", script)

    def _note(self, index: dict[str, str], process: Process, doing: str, held: Iterable[str]) -> None:
        paths.by_directory(zip(repeat(f"{_who(process)} {doing}"), held), index)

    def _resolve(self, words: Iterable[str], process: Process) -> Iterator[str]:
        """Each word as a path: as typed, with its directory resolved, and wholly resolved."""
        starts = [process.cwd] if process.cwd else []
        if process.logical_cwd.startswith("/") and self._physical(process.logical_cwd) == process.cwd:
            starts.append(process.logical_cwd)
        for word in words:
            word = self._host.expand(word.removeprefix("file://"))
            for start in ["/"] if word.startswith("/") else dict.fromkeys(starts) if word else []:
                typed = os.path.join(start, word)
                above, name = os.path.split(typed)
                # A virtualenv's python is a link that leads out of it, so the middle form matters.
                middle = os.path.normpath(os.path.join(self._physical(above), name))
                yield from (os.path.normpath(typed), middle)
                if os.path.islink(middle):
                    yield self._physical(middle)

    @staticmethod
    def _is_one_path(argument: str, process: Process) -> bool:
        """A path with a space in it, whose first half would name some other directory."""
        word = _value_of(argument)
        return " " in word and os.path.lexists(os.path.join(process.cwd or "/", word))

    @staticmethod
    def _is_file(word: str, process: Process) -> bool:
        return os.path.isfile(os.path.join(process.cwd or "/", word))


def _who(process: Process) -> str:
    return f"{process.name or 'a process'} (pid {process.pid})"


def _value_of(argument: str) -> str:
    return argument.partition("=")[2] if argument.startswith("-") else argument


def _lineage(pid: int, table: dict[int, Process]) -> Iterator[int]:
    seen = set()
    while pid in table and pid not in seen:
        seen.add(pid)
        yield pid
        pid = table[pid].parent


def _ours(host: Host, helpers: Collection[int], table: dict[int, Process]) -> set[int]:
    """This run and its workers, and any other run that has the `running` file open."""
    running = host.running_file
    heads = {*helpers, *(pid for pid, process in table.items() if running in process.descriptors.values())}
    # Not all of our own children: `build & exec dua-clean` hands us one that is at work.
    heads -= {host.pid}
    return {host.pid, *(pid for pid in table if not heads.isdisjoint(_lineage(pid, table)))}


def _readers(host: Host, table: dict[int, Process], lineage: set[int]) -> set[int]:
    """The pager or filters downstream of our output."""
    own = table.get(host.pid)
    if own is None:
        return set()
    if host.platform != "linux":
        # Pipes are invisible there, but a shell with job control gives each pipeline its own group.
        is_pipeline = own.group == own.pid or own.group not in lineage
        siblings = (process for process in table.values() if process.parent == own.parent)
        return {process.pid for process in siblings if is_pipeline and process.group == own.group}
    readers: set[int] = set()
    writers = [own]
    while writers:
        outputs = {writer.descriptors.get(number, "") for writer in writers for number in (1, 2)}
        pipes = {output for output in outputs if output.startswith("pipe:")}
        writers = [p for p in table.values() if p.descriptors.get(0) in pipes and p.pid not in readers]
        readers.update(writer.pid for writer in writers)
    return readers
