"""Child processes that we talk to over a socket, and that cannot outlive us."""

import fcntl
import gc
import os
import pickle
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from dua_clean.model import display
from dua_clean.model.reasons import Code, Reason, hold

_HEADER = 4
_PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_SPAWNED = "import sys; sys.path.append(sys.argv[1]); from {} import _main; _main(*map(int, sys.argv[2:]))"

_running: set[int] = set()


def running() -> frozenset[int]:
    """The pids of this process's children, and of those that it was told are its siblings."""
    return frozenset(_running)


def failure_of(error: Exception) -> Reason:
    """What the disk refused, or else a fault of our own, which must not pass for that."""
    if isinstance(error, OSError):
        return hold(Code.UNREADABLE, display.cause(error))
    where = ". DUA_CLEAN_DEBUG=1 shows where"
    if os.environ.get("DUA_CLEAN_DEBUG"):
        import traceback

        where = "\n" + "".join(traceback.format_exception(error))
    return hold(Code.INTERNAL_ERROR, f"dua-clean has a fault, {error!r}{where}")


class Channel:
    """Pickled messages, each after its length. On a socket that does not block, nothing here does."""

    def __init__(self, end: socket.socket) -> None:
        self.socket = end
        self._incoming = bytearray()
        self._outgoing = bytearray()

    def queue(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self._outgoing += len(data).to_bytes(_HEADER) + data

    def flush(self) -> bool:
        """Send what fits, and say whether that was everything."""
        with suppress(BlockingIOError):
            while self._outgoing:
                del self._outgoing[: self.socket.send(self._outgoing)]
        return not self._outgoing

    def send(self, message: object) -> None:
        self.queue(message)
        self.flush()

    def receive(self, most: int = 1 << 16) -> list[Any]:
        """The messages that one read completes. EOFError once the other end has gone."""
        try:
            data = self.socket.recv(most)
        except BlockingIOError:
            return []
        except ConnectionError as error:
            raise EOFError from error
        if not data:
            raise EOFError
        buffer = self._incoming
        buffer += data
        messages = []
        while len(buffer) >= (end := _HEADER + int.from_bytes(buffer[:_HEADER])):
            messages.append(pickle.loads(buffer[_HEADER:end]))
            del buffer[:end]
        return messages


class Child:
    """A process that runs `main(channel, *arguments)`. `main` must be importable by name."""

    def __init__(self, main: Callable[..., None], *arguments: object) -> None:
        ours, theirs = socket.socketpair()
        lifeline, self._lifeline = os.pipe()
        try:
            self.pid = _start(theirs.fileno(), lifeline)
        except OSError:
            ours.close()
            os.close(self._lifeline)
            raise
        finally:
            theirs.close()
            os.close(lifeline)
        _running.add(self.pid)
        self.channel = Channel(ours)
        with suppress(ConnectionError):  # dead already, which the first read will report
            self.channel.send((main, arguments, running()))
        ours.setblocking(False)

    def stop(*children: "Child") -> None:
        """All are signalled before any is waited for."""
        pids = []
        for child in children:
            if child.pid in _running:
                _running.discard(child.pid)
                child.channel.socket.close()
                os.close(child._lifeline)
                with suppress(ProcessLookupError):
                    os.kill(child.pid, signal.SIGKILL)
                    pids.append(child.pid)
        # One that is stuck in the kernel, on a dead network mount, must not keep us from leaving.
        deadline = time.monotonic() + 1
        for pid in pids:
            with suppress(ChildProcessError):
                while not os.waitpid(pid, os.WNOHANG)[0] and time.monotonic() < deadline:
                    time.sleep(0.0005)


def _start(channel: int, lifeline: int) -> int:
    """A fork costs a millisecond, but is safe only on Linux and with no other thread running."""
    threading = sys.modules.get("threading")
    if sys.platform == "linux" and (threading is None or threading.active_count() == 1):
        return os.fork() or _main(channel, lifeline)
    os.set_inheritable(channel, True)
    os.set_inheritable(lifeline, True)
    code = _SPAWNED.format(__name__)
    command = [sys.executable, "-P", "-c", code, _PACKAGE_PARENT, str(channel), str(lifeline)]
    return os.posix_spawn(sys.executable, command, os.environ, setsigmask=[signal.SIGINT])


def _main(channel_descriptor: int, lifeline: int) -> NoReturn:
    try:
        _detach(channel_descriptor, lifeline)
        channel = Channel(socket.socket(fileno=channel_descriptor))
        length = int.from_bytes(channel.socket.recv(_HEADER, socket.MSG_WAITALL))
        main, arguments, siblings = pickle.loads(channel.socket.recv(length, socket.MSG_WAITALL))
        _running.update(siblings)
        main(channel, *arguments)
    finally:
        os._exit(0)  # never back into the parent's stack; it sees the socket close


def _detach(channel: int, lifeline: int) -> None:
    """Let go of the parent's terminal, directory, locks and signals, and arrange to die with it."""
    gc.freeze()  # an inherited object must not close a descriptor whose number we have reused
    gc.set_threshold(50_000, 20, 100)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.chdir("/")
    null = os.open(os.devnull, os.O_RDWR)
    inherited = map(int, os.listdir("/dev/fd")) if os.path.isdir("/dev/fd") else range(1024)
    for descriptor in set(inherited) - {channel, lifeline, null}:
        with suppress(OSError):  # the listing's own descriptor is closed already
            os.dup2(null, descriptor) if descriptor <= 2 else os.close(descriptor)
    # When the parent's end closes, however it died, the kernel sends SIGIO. On Linux that kills by default.
    signal.signal(signal.SIGIO, signal.SIG_DFL if sys.platform == "linux" else lambda *_: os._exit(0))
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        os.read(lifeline, 1)
        raise EOFError  # it closed before we asked to be told
