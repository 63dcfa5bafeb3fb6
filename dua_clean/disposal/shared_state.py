"""What runs share in the state directory: the lock that shows one at work, and unfinished removals."""

import fcntl
import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from dua_clean.disposal import moves, salvage, tombstones
from dua_clean.disposal.delete import Deleter, Ending
from dua_clean.disposal.saving import Archives, Saving, list_in
from dua_clean.disposal.tombstones import Tombstone
from dua_clean.model import display, paths
from dua_clean.model.options import Scope
from dua_clean.model.usage import Usage
from dua_clean.system import locks, ownership


class SharedState:
    """Joining finishes what earlier runs left half done, unless another run is at work."""

    def __init__(
        self,
        scope: Scope,
        deleter: Deleter,
        archives: Archives,
        measure: Callable[[str], None],
    ):
        self._archives = archives
        self._scope, self._journal, self._deleter, self._measure = scope, deleter.journal, deleter, measure
        self._resumed: set[str] = set()  # batches
        self._running: int | None = None
        self.alone = True  # no other run was at work when this one joined
        self.finished: list[str] = []  # and other sentences that tell of no failure
        self.unfinished: list[str] = []

    def join(self) -> None:
        with suppress(OSError):  # on a full disk we go on without one
            self._running = ownership.open_or_create(self._scope.host.running_file, os.O_RDWR)
        self.alone = self._running is None or locks.acquire(self._running, fcntl.LOCK_EX, patience=0)
        standing = []
        try:
            if self.alone:
                standing = tombstones.unfinished(self._scope, into=self._journal)
            else:
                standing = tombstones.unfinished(self._scope, tombstones.RECENT)
        except OSError as error:
            self.unfinished.append(f"the journal could not be read: {display.cause(error)}")
        if self._running is not None and not locks.acquire(self._running, fcntl.LOCK_SH):
            file = self._scope.host.running_file
            self.finished.append(f"another run holds the lock {file} and may be stopped; not waiting for it")
        self.finish(standing)

    def leave(self) -> None:
        if self._running is not None:
            os.close(self._running)

    def finish(self, standing: Iterable[Tombstone]) -> None:
        for one in standing:
            if not self.alone:
                self.finished.append(tombstones.under_way(one))
            elif why := tombstones.objection(one, self._scope):
                self.finished.append(f"{one.path}: an unfinished removal; it stays: {why}")
            else:
                self._finish(one)
        self._deleter.wait()

    def _finish(self, tombstone: Tombstone) -> None:
        path, saving, content = tombstone.path, self._saving_for(tombstone), None

        def done(ending: Ending) -> None:
            if ending.failure:
                self.unfinished.append(f"{path} could not be finished: {ending.failure}")
                return
            saved = (
                f", and saved {display.count(saving.saved.files, 'file')}" if saving and saving.saved else ""
            )
            self.finished.append(f"finished the interrupted removal in {path}{saved}")
            self._journal.write("finished", path=path, tombstone=path, hadContent=content is not None)

        moves.announce(path)
        self._measure(paths.parent(path))
        try:
            if saving and saving.batch not in self._resumed:
                self._resumed.add(saving.batch)
                salvage.drop_drafts(self._scope.host, saving.batch)
            content = tombstones.content_of(path)
            self._deleter.finish(path, content, done, saving)
        except OSError as error:
            done(Ending(display.cause(error), path))

    def _saving_for(self, tombstone: Tombstone) -> Saving | None:
        """One that does not say what it holds is all saved. Its archives join those of its own batch."""
        if self._scope.options.no_salvage or paths.within(tombstone.path, self._scope.host.state_dir):
            return None
        name = (
            paths.name(tombstone.origin) if paths.is_normal(tombstone.origin) else paths.name(tombstone.path)
        )
        note = tombstones.note_in(tombstone.path) or tombstones.Note(
            version=1, name=name, batch=self._journal.batch, salvaged=[""]
        )
        if not note["salvaged"]:
            return None
        origin = paths.child(paths.parent(tombstone.path), note["name"])
        return Saving(
            self._archives, note["batch"], origin, list_in(tombstone.path), Usage(), (*note["salvaged"],)
        )
