"""How old a verdict is. A long check is not an old one, but one that was stopped on its way is."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

# The age in seconds that each try may reach. A very busy machine needs the later ones.
LIMITS = (1.0, 1.0, 2.0, 4.0)


class Stopwatch:
    """Its owner ticks several times a second, so a longer gap is a stop, a sleep or a stalled machine."""

    def __init__(self) -> None:
        self._ticked, self._longest_gap = time.time(), 0.0
        self._oldest_evidence = math.inf

    def tick(self) -> None:
        before, self._ticked = self._ticked, time.time()  # the one clock that runs on while a laptop sleeps
        self._longest_gap = max(self._longest_gap, abs(self._ticked - before))

    def rests_on(self, moment: float) -> None:
        """Evidence from this moment of the monotonic clock."""
        self._oldest_evidence = min(self._oldest_evidence, moment)

    def age(self) -> float:
        self.tick()
        return max(self._longest_gap, time.monotonic() - self._oldest_evidence)

    def restart(self) -> None:
        self._ticked, self._longest_gap, self._oldest_evidence = time.time(), 0.0, math.inf

    @contextmanager
    def hearing_stops(self) -> Iterator[None]:
        """Meanwhile even the shortest stop counts, if the signal that ends one is free for us to take."""

        def continued(*_: object) -> None:
            self._longest_gap = math.inf

        is_ours = signal.getsignal(signal.SIGCONT) is signal.SIG_DFL and _handle(continued)
        try:
            yield
        finally:
            if is_ours:
                _handle(signal.SIG_DFL)


def _handle(handler: "signal._HANDLER") -> bool:
    try:
        signal.signal(signal.SIGCONT, handler)
    except ValueError:
        return False  # only the main thread may
    return True
