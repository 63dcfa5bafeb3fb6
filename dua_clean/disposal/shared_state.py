"""What runs share in the state directory: the lock that shows one at work, and unfinished removals."""

import fcntl
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from dua_clean import display, paths
from dua_clean.disposal import moves, tombstones
from dua_clean.disposal.delete import Deleter
from dua_clean.disposal.journal import Journal
from dua_clean.model.options import Scope


class SharedState:
    """Joining finishes what earlier runs left half done, unless another run is at work."""

    def __init__(self, scope: Scope, journal: Journal, deleter: Deleter, measure: Callable[[str], None]):
        self._host, self._journal, self._deleter, self._measure = scope.host, journal, deleter, measure
        self._running: int | None = None
        self.finished: list[str] = []
        self.unfinished: list[str] = []

    def join(self) -> None:
        with suppress(OSError):  # on a full disk we go on without one
            os.makedirs(self._host.state_dir, 0o700, exist_ok=True)
            self._running = os.open(self._host.running_file, os.O_RDWR | os.O_CREAT, 0o600)
        if self._lock(fcntl.LOCK_EX | fcntl.LOCK_NB):
            self._finish_tombstones()
        self._lock(fcntl.LOCK_SH)

    def leave(self) -> None:
        if self._running is not None:
            os.close(self._running)

    def _lock(self, operation: int) -> bool:
        try:
            if self._running is not None:
                fcntl.flock(self._running, operation)
        except OSError as error:
            return not isinstance(error, BlockingIOError)  # a filesystem without locks has no holder
        return True

    def _finish_tombstones(self) -> None:
        def done(had_content: bool, failure: str | None, tombstone: str | None) -> None:
            if failure:
                self.unfinished.append(f"{tombstone} could not be finished: {failure}")
            else:
                self.finished.append(f"finished the interrupted removal in {tombstone}")
                self._journal.write("finished", path=tombstone, tombstone=tombstone, hadContent=had_content)

        try:
            standing = tombstones.unfinished(self._host)
        except OSError as error:
            self.unfinished.append(f"the journal could not be read: {display.cause(error)}")
            return
        for tombstone in standing:
            moves.announce(tombstone)
            self._measure(paths.parent(tombstone))
            try:
                content = tombstones.content_of(tombstone)
                self._deleter.finish(tombstone, content, partial(done, content is not None))
            except OSError as error:
                done(False, display.cause(error), tombstone)
        self._deleter.wait()
