"""The process table, with everything that a process can hold a directory by."""

import errno
import os
import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import psutil

from dua_clean import paths
from dua_clean.model.host import Host

T = TypeVar("T")
_ENVIRONMENTS = ("VIRTUAL_ENV", "CONDA_PREFIX")
# Denied, closed meanwhile, or a path too long for the kernel to spell.
_ONE_ANSWER_MISSING = (errno.EACCES, errno.EPERM, errno.ENOENT, errno.ENAMETOOLONG)
_RUNTIMES = re.compile(
    r"(?:node(?:js|mon)?|npm|npx|yarn|pnpm|bun|deno|tsc|tsx|vite|esbuild|webpack|turbo|nx|next-server|jest"
    r"|python|pypy|uvx?|pip|poetry|pipenv|pdm|pixi|hatch|pytest|tox|nox|mypy|ruff|jupyter.*|gunicorn|uvicorn"
    r"|cargo.*|rustc|rust-analyzer|zig|g?make|ninja|cmake|ctest|meson|bazel|g?cc|[cg]\+\+|clang.*|go|just"
    r"|java|gradlew?|mvnw?|sbt|scala|kotlinc?|clj|clojure|dotnet|msbuild|swift.*|xcodebuild|pod|dart|flutter"
    r"|mix|elixir|erl|beam\.smp|ghc|cabal|stack|dune|elm|nim|nimble|php.*|composer|ruby|bundler?|rails|rake"
    r"|perl|unity|unrealeditor|godot.*|terraform|tofu|terragrunt|pio|platformio)[\d.]*t?",
    re.IGNORECASE,
)
SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "fish"))
_MAPPED = re.compile(rb" (/.*)")


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    name: str
    arguments: list[str]
    cwd: str  # empty if it was denied
    logical_cwd: str
    executable: str
    environments: list[str]
    mapped: set[str]
    descriptors: dict[int, str]


def is_runtime(process: Process) -> bool:
    # Started through `env`, a script such as mvn bears its shell's name, and has its own in second place.
    words = process.arguments[: 2 if process.name in SHELLS else 1]
    names = (process.name, *map(paths.name, (process.executable, *words)))
    return any(map(_RUNTIMES.fullmatch, names))


def table(host: Host) -> dict[int, Process]:
    """Every process, with what this user may read of it. A table that cannot be trusted is an OSError."""
    found = {}
    try:
        for pid in psutil.pids():
            try:
                found[pid] = _read(psutil.Process(pid), host.platform == "linux")
            except (psutil.NoSuchProcess, ProcessLookupError):
                continue
            except (psutil.AccessDenied, PermissionError):
                found[pid] = Process(pid, 0, 0, "", [], "", "", "", [], set(), {})
    except (psutil.Error, LookupError, RuntimeError, ValueError) as error:
        raise OSError(f"{type(error).__name__}: {error}") from error
    own = found.get(os.getpid())
    if own is None or not own.cwd or not own.arguments:
        raise OSError("it does not show this process")
    return found


def _read(process: psutil.Process, has_proc: bool) -> Process:
    # psutil misses open directories and is slow at maps, so on Linux those two come from /proc.
    with process.oneshot():
        arguments: list[str] = _unless_denied(process.cmdline, [])
        if has_proc and not arguments and 2 in (process.pid, process.ppid()):
            raise ProcessLookupError  # a kernel thread
        environment: dict[str, str] = _unless_denied(process.environ, {})
        return Process(
            pid=process.pid,
            parent=process.ppid(),
            group=os.getpgid(process.pid),
            # A program may write its arguments into its title, and they must not reach a reason.
            name=process.name().partition(" ")[0].rstrip(":"),
            arguments=arguments,
            cwd=_unless_denied(process.cwd, ""),
            logical_cwd=environment.get("PWD", ""),
            executable=_unless_denied(process.exe, ""),
            environments=[environment[name] for name in _ENVIRONMENTS if environment.get(name)],
            mapped=_unless_denied(lambda: _mapped(process.pid), set()) if has_proc else set(),
            descriptors=_unless_denied(
                lambda: _descriptors(process.pid) if has_proc else _open_files(process), {}
            ),
        )


def _unless_denied(read: Callable[[], T], otherwise: T) -> T:
    try:
        return read()
    except psutil.AccessDenied:
        return otherwise
    except OSError as error:
        if error.errno not in _ONE_ANSWER_MISSING:
            raise
        return otherwise


def _mapped(pid: int) -> set[str]:
    with open(f"/proc/{pid}/maps", "rb", buffering=0) as maps:
        return {os.fsdecode(path.replace(b"\\012", b"\n")) for path in set(_MAPPED.findall(maps.readall()))}


def _descriptors(pid: int) -> dict[int, str]:
    found = {}
    for number in os.listdir(f"/proc/{pid}/fd"):
        try:
            found[int(number)] = os.readlink(f"/proc/{pid}/fd/{number}")
        except OSError as error:
            if error.errno not in _ONE_ANSWER_MISSING:
                raise
    return found


def _open_files(process: psutil.Process) -> dict[int, str]:
    return {file.fd: file.path for file in process.open_files()}


def mount_table() -> dict[str, str]:
    """For systems without /proc. It is here because only this module loads psutil."""
    return {one.mountpoint: one.fstype for one in psutil.disk_partitions(all=True)}
