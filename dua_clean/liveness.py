"""Who is using what: one moment's picture of processes and tmux sessions, indexed by directory."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import repeat

from dua_clean import paths
from dua_clean.evidence import processes, tmux
from dua_clean.evidence.processes import Process
from dua_clean.model import Find, Host, Reason, hold, skip

_RUNTIMES = re.compile(
    r"(?:node(?:js|mon)?|npm|npx|yarn|pnpm|bun|deno|tsc|tsx|vite|esbuild|webpack|turbo|nx|next-server|jest"
    r"|python|pypy|uvx?|pip|poetry|pipenv|pdm|pixi|hatch|pytest|tox|nox|mypy|ruff|jupyter.*|gunicorn|uvicorn"
    r"|cargo.*|rustc|rust-analyzer|zig|g?make|ninja|cmake|ctest|meson|bazel|g?cc|[cg]\+\+|clang.*|go|just"
    r"|java|gradlew?|mvnw?|sbt|scala|kotlinc?|clj|clojure|dotnet|msbuild|swift.*|xcodebuild|pod|dart|flutter"
    r"|mix|elixir|erl|beam\.smp|ghc|cabal|stack|dune|elm|nim|nimble|php.*|composer|ruby|bundler?|rails|rake"
    r"|perl|unity|unrealeditor|godot.*|terraform|tofu|terragrunt|pio|platformio)[\d.]*t?",
    re.IGNORECASE,
)
_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "fish"))
_PATH_BREAKS = re.compile(r"""[\s=:,;'"()]+|^-[A-Za-z](?=/)""")


class Liveness:
    """`helpers` are the pids of the processes that we started; what they started is ours too."""

    def __init__(self, host: Host, helpers: Collection[int]) -> None:
        self._host = host
        self._physical = cache(os.path.realpath)
        self._user_of = cache(self._project_user)
        self._holding: dict[str, str] = {}  # directory -> who holds something at or under it
        self._working: dict[str, str] = {}  # directory -> who works at or under it
        self._running_from: dict[str, str] = {}  # directory -> a runtime whose working directory it is
        self._strangers: list[Process] = []
        self._failures: list[Reason] = []
        self.partly_read = 0
        try:
            sessions = tmux.read(host.env)  # first, so that a slow tmux does not age the process table
        except OSError as error:
            sessions = tmux.Sessions()
            self._failures.append(hold("tmux-unreadable", f"tmux could not be asked: {error}"))
        try:
            table = processes.table(host)
        except OSError as error:
            table = {}
            self._failures.append(hold("processes-unreadable", f"the process table failed: {error}"))

        lineage = set(_lineage(host.pid, table))
        own_sessions = {session for pid, session in sessions.panes if pid in lineage}
        self._sessions = [(name, _words(name)) for name in sessions.names if name not in own_sessions]
        ours = _ours(host, helpers, table)
        around_us = lineage | _readers(host, table, lineage)
        for client, session in sessions.clients:
            around_us.update(_lineage(client, table) if session in own_sessions else ())
        for process in table.values():
            self._note_environment(process)
            if process.pid in ours:
                continue
            self._note(self._holding, process, "has a file open in it", process.descriptors.values())
            if process.pid not in around_us:
                self._note_work(process)

    def reasons(self, find: Find, worktree: str | None) -> Iterator[Reason]:
        yield from self._failures
        if (
            user := self._holding.get(find.path)
            or self._daemon(find)
            or self._user_of(find.project, worktree)
        ):
            yield skip("in-use", user)
        if session := self._session(find):
            yield skip("tmux", f"the tmux session {session} is named after this project")

    def _project_user(self, project: str | None, worktree: str | None) -> str | None:
        if project is None or project in (self._host.home, "/"):
            return None
        if user := self._working.get(project):
            return user
        # A runtime at the root of a monorepo loads its members without naming them.
        if worktree and not paths.within(self._host.home, worktree):
            around = (above for above in paths.ancestors(project) if paths.within(above, worktree))
            return next(filter(None, map(self._running_from.get, around)), None)
        return None

    def _daemon(self, find: Find) -> str | None:
        for word in find.daemons:
            for process in self._strangers:
                if any(word in argument for argument in process.arguments):
                    return f"{_who(process)} is its tool's daemon"
        return None

    def _session(self, find: Find) -> str | None:
        if not self._sessions or find.project is None or find.project in (self._host.home, "/"):
            return None
        below = paths.relative(find.project, find.root) if paths.within(find.project, find.root) else ""
        names = below.split("/") if below else [paths.name(find.root), paths.name(find.project)]
        wanted = [_words(name) for name in names if len(name) >= 3 and _words(name).strip()]
        return next((name for name, words in self._sessions if any(word in words for word in wanted)), None)

    def _note_environment(self, process: Process) -> None:
        """What a process runs from counts against anyone, dua-clean and its ancestors included."""
        program = process.arguments[:1]
        if _is_runtime(process) or process.name in _SHELLS:
            program += [script for script in process.arguments[1:2] if self._is_file(script, process)]
        runs_from = (process.executable, *self._resolve((word for word in program if "/" in word), process))
        self._note(self._holding, process, "runs from it", runs_from)
        self._note(self._holding, process, "has it activated", self._resolve(process.environments, process))
        self._note(self._holding, process, "has a file in it mapped", process.mapped)

    def _note_work(self, process: Process) -> None:
        self._strangers.append(process)
        self.partly_read += not process.cwd
        arguments = process.arguments[1:]
        words = set(map(_value_of, arguments))
        named = list(self._resolve(words, process))
        lists = (argument for argument in process.arguments if not self._is_one_path(argument, process))
        embedded = {part for argument in lists for part in _PATH_BREAKS.split(argument)}
        mentioned = list(self._resolve((part for part in embedded - words if "/" in part), process))
        self._note(self._holding, process, "stands in it", (process.cwd,))
        self._note(self._holding, process, "names it in an argument", named + mentioned)
        self._note(self._working, process, "runs in this project", (process.cwd,))
        if _is_runtime(process):
            self._note(self._working, process, "names this project in an argument", named + mentioned)
            self._running_from.setdefault(process.cwd, f"{_who(process)} runs in the enclosing project")
        elif process.name in _SHELLS and arguments and self._is_file(arguments[0], process):
            script = self._resolve(arguments[:1], process)
            self._note(self._working, process, "runs a script of this project", script)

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


def _words(name: str) -> str:
    """Spaced so that `in` matches whole words. tmux itself turns dots and colons into underscores."""
    return " " + " ".join(re.findall(r"[^\W_]+", name.casefold())) + " "


def _is_runtime(process: Process) -> bool:
    # Started through `env`, a script such as mvn bears its shell's name, and has its own in second place.
    words = process.arguments[: 2 if process.name in _SHELLS else 1]
    names = (process.name, *map(paths.name, (process.executable, *words)))
    return any(map(_RUNTIMES.fullmatch, names))


def _lineage(pid: int, table: dict[int, Process]) -> Iterator[int]:
    seen = set()
    while pid in table and pid not in seen:
        seen.add(pid)
        yield pid
        pid = table[pid].parent


def _ours(host: Host, helpers: Collection[int], table: dict[int, Process]) -> set[int]:
    """This run and its workers, and any other run that shows by its beacon that it is disposing."""
    beacon = host.beacon_file
    heads = {*helpers, *(pid for pid, process in table.items() if beacon in process.descriptors.values())}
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
