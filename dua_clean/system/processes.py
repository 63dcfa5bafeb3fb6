"""The process table, with everything that a process can hold a directory by."""

import errno
import os
import re
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import psutil

from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.system import namespaces, textfile

T = TypeVar("T")
# Denied, closed meanwhile, or a path too long for the kernel to spell.
_ONE_ANSWER_MISSING = (errno.EACCES, errno.EPERM, errno.ENOENT, errno.ENAMETOOLONG)
# What psutil lets through on macOS, from a process that changes or ends while it is read.
_STRAY_ERRNOS = (0, errno.EINVAL, errno.EIO)
_STRAY_ERRORS = (SystemError, RuntimeError)
_FLAGS, _PF_KTHREAD = 6, 0x200000  # the place of that field after the name, and its bit
_MAPPED = re.compile(rb" (/.*)")


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    name: str
    arguments: list[str]
    cwd: str  # empty if it was denied
    executable: str
    reads_terminal: bool
    mapped: set[str]
    descriptors: dict[int, str]
    variables: Mapping[str, str] = {}
    bound: Mapping[str, str] = {}  # in a container, our path for each directory that it has mounted

    @property
    def names(self) -> tuple[str, ...]:
        """In lower case. The kernel's own is cut short, and for a script may be its interpreter's."""
        return self.name.lower(), *(
            paths.name(word).lower() for word in (self.executable, *self.arguments[:1])
        )


def marks(host: Host) -> dict[int, object]:
    """For each pid, a value that stays the same only while that process has not run."""
    try:
        pids = psutil.pids()
    except (psutil.Error, LookupError, RuntimeError, ValueError) as error:
        raise OSError(f"{type(error).__name__}: {error}") from error
    if os.getpid() not in pids:
        raise OSError("it does not show this process")
    # Some sandboxes count processor time only in ticks, between which a process can do a great deal.
    is_exact = host.platform == "linux" and len({_processor_time(os.getpid()) for _ in range(3)}) == 3
    return {pid: (is_exact and _processor_time(pid)) or object() for pid in pids}


def _processor_time(pid: int) -> int:
    """In nanoseconds, so a later process with the same pid has another. Zero if it is unknown."""
    try:
        return time.clock_gettime_ns(~pid << 3 | 2)  # as clock_getcpuclockid(3) makes it on Linux
    except OSError:
        return 0


def read(pid: int, host: Host) -> Process | None:
    """What this user may read of a process, if it still runs. An untrustworthy answer is an OSError."""
    if host.platform == "linux" and _is_kernel_thread(pid):
        return None
    try:
        process = _read(psutil.Process(pid), host.platform == "linux")
    except (psutil.NoSuchProcess, ProcessLookupError):
        return None
    except (psutil.AccessDenied, PermissionError, *_STRAY_ERRORS):
        process = Process(pid, 0, 0, "", [], "", "", False, set(), {})
    except (psutil.Error, LookupError, ValueError) as error:
        raise OSError(f"{type(error).__name__}: {error}") from error
    if pid == os.getpid() and not process.cwd:
        raise OSError("it does not show this process")
    return process


def _is_kernel_thread(pid: int) -> bool:
    """Most pids are, and psutil takes ten times as long to say so."""
    fields = textfile.read_start(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    return len(fields) > _FLAGS and bool(int(fields[_FLAGS]) & _PF_KTHREAD)


def _read(process: psutil.Process, has_proc: bool) -> Process:
    # psutil misses open directories and is slow at maps, so on Linux those two come from /proc.
    with process.oneshot():
        arguments: list[str] = _unless_denied(process.cmdline, [])
        environment: dict[str, str] = _unless_denied(process.environ, {})
        descriptors: dict[int, str] = _unless_denied(
            lambda: _descriptors(process.pid) if has_proc else _open_files(process), {}
        )
        terminal = descriptors.get(0) if has_proc else _unless_denied(process.terminal, None)
        return Process(
            pid=process.pid,
            parent=process.ppid(),
            group=os.getpgid(process.pid),
            # A program may write its arguments into its title, and they must not reach a reason.
            name=_unless_denied(process.name, "").partition(" ")[0].rstrip(":"),
            arguments=arguments,
            cwd=_unless_denied(process.cwd, ""),
            executable=_unless_denied(process.exe, ""),
            reads_terminal=(terminal or "").startswith(("/dev/pts/", "/dev/tty")),
            mapped=_unless_denied(lambda: _mapped(process.pid), set()) if has_proc else set(),
            descriptors=descriptors,
            variables=environment,
            bound=namespaces.bound_in(process.pid) if has_proc else {},
        )


def _unless_denied(read: Callable[[], T], otherwise: T, tries: int = 2) -> T:
    try:
        return read()
    except psutil.AccessDenied:
        return otherwise
    except OSError as error:
        if error.errno in _ONE_ANSWER_MISSING:
            return otherwise
        if error.errno not in _STRAY_ERRNOS:
            raise
    except _STRAY_ERRORS:
        pass
    return _unless_denied(read, otherwise, tries - 1) if tries > 1 else otherwise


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


def activity_of(pid: int) -> object:
    """A value that changes whenever a process runs, or while it waits for a processor or its own child."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_RUNNING or process.children():
            return object()
        return process.cpu_times(), process.num_ctx_switches()
    except psutil.Error:
        return None
