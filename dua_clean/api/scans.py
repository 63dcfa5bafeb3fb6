"""A scan as a program sees it: an iterator, or messages from another process for an event loop."""

from collections.abc import AsyncIterator, Callable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Self

from dua_clean.api import jobs
from dua_clean.api.background import Background
from dua_clean.model.candidate import Candidate
from dua_clean.model.options import Scope
from dua_clean.model.progress import Progress

if TYPE_CHECKING:
    from dua_clean.api.runs import Run
    from dua_clean.scan.selection import Goal


def run_in(scope: Scope) -> "Run":
    from dua_clean.api.runs import Run  # the TUI's own process does without it

    return Run(scope)


class Scan:
    """An iterator of candidates. `progress` has the problems and notes once it has ended."""

    def __init__(self, scope: Scope) -> None:
        self._run = run_in(scope)
        self._candidates = chain.from_iterable(self._run.scan_for_goal())
        self.progress = self._run.progress

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Candidate:
        try:
            return next(self._candidates)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """End it early, and its workers with it."""
        self._candidates = chain()
        self._run.close()

    __del__ = close


class AsyncScan:
    """As `Scan`, for an event loop, which it never blocks."""

    def __init__(self, scope: Scope, job: Callable[[Scope], Iterator[object]] | None = None) -> None:
        self.progress = Progress()
        self.goal: Goal | None = None
        self._job = Background(job or jobs.scan_in_parts, scope)
        self._candidates: AsyncIterator[Candidate] | None = None

    async def batches(self) -> AsyncIterator[list[Candidate]]:
        async for message in self._job:
            if isinstance(message, tuple):
                batch, self.progress = message
                yield batch
            else:
                self.goal = message

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Candidate:
        self._candidates = self._candidates or (one async for batch in self.batches() for one in batch)
        return await anext(self._candidates)

    def close(self) -> None:
        self._job.stop()
