"""Vouches for a plan's candidates in their order, a little ahead of their removal."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

from dua_clean.guard.vouching import decision
from dua_clean.model.candidate import Candidate
from dua_clean.model.options import Scope
from dua_clean.model.vouched import Vouched
from dua_clean.system import steps
from dua_clean.system.pool import Pool
from dua_clean.system.steps import Steps

OnProgress = Callable[[str, str, int, int], None]  # what is being done, to which path, files done, and of all
_AHEAD = 64  # candidates, if they are small


class VouchingQueue:
    """One large candidate is under way at a time, so that no two read the same package."""

    def __init__(self, scope: Scope, pool: Pool, on_progress: OnProgress) -> None:
        self._scope, self._pool, self._on_progress = scope, pool, on_progress
        self._waiting: deque[Candidate] = deque()
        self._ready: dict[str, Vouched] = {}
        self._is_busy = False
        self._known: decision.Known = {}

    def expect(self, candidates: Iterable[Candidate]) -> None:
        self._waiting += candidates

    def take(self, path: str) -> Vouched:
        """For one that was not expected, nothing is vouched for."""
        while path not in self._ready and (self._waiting or self._is_busy):
            self._begin_next()
            self._pool.step(0.1)
        vouched = self._ready.pop(path, Vouched())
        if not self._ready or (len(self._ready) < _AHEAD and self._next_is_small()):
            self._begin_next()
        return vouched

    def _next_is_small(self) -> bool:
        return bool(self._waiting) and self._waiting[0].is_small

    def _begin_next(self) -> None:
        if self._is_busy or not self._waiting:
            return
        small: list[Candidate] = []
        while len(small) < _AHEAD and self._next_is_small():
            small.append(self._waiting.popleft())
        self._is_busy = True
        steps.start(self._pool, self._vouch(small or [self._waiting.popleft()], bool(small)), self._ended)

    def _vouch(self, candidates: list[Candidate], are_small: bool) -> Steps[dict[str, Vouched]]:
        if are_small:
            with suppress(OSError):  # its worker was lost, and one at a time shows which is at fault
                todo = [(one.find, one.usage.size) for one in candidates]
                answers = yield from steps.call(decision.vouch_for_small, self._scope, todo)
                return {one.path: vouched for one, vouched in zip(candidates, answers, strict=True)}
        found = {}
        for one in candidates:
            found[one.path] = yield from self._vouch_for_one(one)
        return found

    def _vouch_for_one(self, candidate: Candidate) -> Steps[Vouched]:
        done = 0

        def on_files(more: int) -> None:
            nonlocal done
            done += more
            self._on_progress("Checking", candidate.path, done, candidate.usage.entries)

        on_files(0)
        return decision.vouch(candidate.find, candidate.usage.size, self._scope, self._known, on_files)

    def _ended(self, found: dict[str, Vouched]) -> None:
        self._ready |= found
        self._is_busy = False
