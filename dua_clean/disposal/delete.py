"""Deletion: into a tombstone at once, then emptied on the pool while the next candidate is checked."""

import errno
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from dua_clean.disposal import moves, remove, tombstones
from dua_clean.disposal.journal import Journal
from dua_clean.disposal.saving import Saving
from dua_clean.model import display, paths
from dua_clean.model.usage import Identity
from dua_clean.system import steps
from dua_clean.system.pool import Pool
from dua_clean.system.steps import Step, Steps

# A full disk, and overlay filesystems, which cannot rename a directory of a lower layer.
CANNOT_BURY = (errno.ENOSPC, errno.EDQUOT, errno.EXDEV, errno.EFBIG, errno.EMLINK)
_MOST_GATHERED = 24


class Ending(NamedTuple):
    failure: str | None
    tombstone: str | None
    is_whole: bool = False  # it could not be saved, and is in its place as it was


Done = Callable[[Ending], None]


class Deleter:
    """With a `Saving`, only that unlinks files."""

    def __init__(self, pool: Pool, journal: Journal) -> None:
        self._pool = pool
        self.journal = journal
        self.under_way: set[str] = set()  # by the paths that they had
        self.expects_more = False  # small ones follow at once, so several can share each task
        self._gathered: list[tuple[Steps[Ending], Done]] = []

    @property
    def pending(self) -> int:
        return len(self.under_way)

    def bury(
        self,
        path: str,
        identity: Identity,
        size: int,
        done: Done,
        saving: Saving | None = None,
        tombstone: str = "",
    ) -> bool:
        """Begin a deletion. False, with nothing changed, if there is no room for a recorded tombstone."""
        tombstone = tombstone or tombstones.beside(path)
        if not self.journal.write("tombstone", path=path, tombstone=tombstone, sizeBytes=size):
            return False
        try:
            with tombstones.made(tombstone, self.note_for(path, saving)) as inside:
                buried = moves.move(path, identity, inside, tombstones.CONTENT)
        except OSError as error:
            if error.errno in CANNOT_BURY:
                return False
            raise
        self._remove(f"{tombstone}/{tombstones.CONTENT}", buried, tombstone, done, saving, path)
        return True

    def note_for(self, path: str, saving: Saving | None = None) -> tombstones.Note:
        return {
            "version": 1,
            "name": paths.name(path),
            "batch": self.journal.batch,
            "salvaged": saving.parts if saving else [],
        }

    def remove_in_place(
        self, path: str, identity: Identity, done: Done, saving: Saving | None = None
    ) -> None:
        self._remove(path, identity, None, done, saving, path)
        self.wait()  # the space that it frees lets the next one have a tombstone

    def finish(
        self, tombstone: str, content: Identity | None, done: Done, saving: Saving | None = None
    ) -> None:
        if content:
            self._remove(f"{tombstone}/{tombstones.CONTENT}", content, tombstone, done, saving, None)
        else:
            tombstones.clear_away(tombstone)
            done(Ending(None, tombstone))

    def wait(self, at_most: int = 0) -> None:
        self._start_gathered()
        while self.pending > at_most:
            self._pool.step(0.1)

    def _remove(
        self,
        place: str,
        identity: Identity,
        tombstone: str | None,
        done: Done,
        saving: Saving | None,
        origin: str | None,
    ) -> None:
        def removal() -> "Steps[Ending]":
            try:
                yield from (saving.remove if saving else _remove_all)(place, identity, tombstone)
            except OSError as error:
                is_whole = bool(
                    saving and origin and not saving.has_unlinked and _put_back(place, identity, origin)
                )
                return Ending(display.cause(error), tombstone, is_whole)
            return Ending(None, tombstone)

        def end(ending: Ending) -> None:
            self.under_way.discard(origin or place)
            done(ending)

        self.under_way.add(origin or place)
        self._pool.expect_disk_waits()
        if self.expects_more:
            self._gathered.append((removal(), end))
        else:
            steps.start(self._pool, removal(), end)
        if not self.expects_more or len(self._gathered) >= _MOST_GATHERED:
            self._start_gathered()

    def _start_gathered(self) -> None:
        gathered, self._gathered = self._gathered, []
        steps.start(self._pool, steps.together(gathered), lambda _: None)


def _remove_all(place: str, identity: Identity, tombstone: str | None) -> Steps[None]:
    """All workers share a first pass. One then takes the directories they left, and its errors count."""
    with suppress(OSError):
        yield Step(remove.empty, (place, identity, remove.ENTRIES_PER_TASK), [""])
        tombstones.take_away(place, tombstone)
        return
    if failure := next(filter(None, (yield Step(remove.empty, (place, identity, None), [""]))), None):
        raise OSError(failure)
    tombstones.take_away(place, tombstone)


def _put_back(place: str, identity: Identity, origin: str) -> bool:
    if place != origin:
        try:
            with moves.opened(paths.parent(origin)) as above:
                moves.move(place, identity, above, paths.name(origin))
        except OSError:
            return False
        with suppress(OSError):
            tombstones.clear_away(paths.parent(place))
    return True
