"""Deletes the files and directories that an action names.

Each vanishes in one step, in the order given, and the first failure ends it. So wherever it stops, those
before are wholly gone and those after are whole. Directories gather in one tombstone, among them.
"""

import os
import stat
from contextlib import ExitStack

from dua_clean.disposal import moves, tombstones
from dua_clean.disposal.delete import CANNOT_BURY, Deleter, Ending
from dua_clean.disposal.moves import Parts
from dua_clean.model import paths
from dua_clean.system.directories import identify


def delete(parts: Parts, deleter: Deleter) -> None:
    """Raises OSError for the first that fails."""
    with moves.opened(parts.base) as top, _Deletion(parts.base, top, deleter) as deletion:
        for name in parts.names:
            deletion.take(name)


class _Deletion(ExitStack):
    def __init__(self, path: str, top: int, deleter: Deleter) -> None:
        super().__init__()
        self._path, self._top, self._deleter, self._journal = path, top, deleter, deleter.journal
        self._tombstone = ""
        self._content: int | None = None

    def take(self, name: str) -> None:
        directory, _, last = name.rpartition("/")
        try:
            with moves.opened(directory, self._top) as above, moves.writable(above):
                if not stat.S_ISDIR(os.lstat(last, dir_fd=above).st_mode):
                    os.unlink(last, dir_fd=above)
                elif not self._bury(name):
                    self._remove_in_place(f"{self._path}/{name}")
        except OSError as error:
            if error.strerror:
                error.filename = name
            if not isinstance(error, FileNotFoundError) or os.path.lexists(f"{self._path}/{name}"):
                raise

    def _bury(self, name: str) -> bool:
        """It keeps its name below the tombstone's content, by which a later protection can still find it."""
        try:
            if (content := self._opened_content()) is None:
                return False
            with moves.made(name.rpartition("/")[0], content) as above:
                # What it held may have gone before it.
                last = paths.name(name) if not moves.exists(paths.name(name), above) else os.urandom(8).hex()
                moves.move(f"{self._path}/{name}", None, above, last)
        except OSError as error:
            if error.errno in CANNOT_BURY:
                return False
            raise
        return True

    def _opened_content(self) -> int | None:
        if not self._tombstone:
            self._tombstone = tombstone = tombstones.beside(f"{self._path}/.")
            if self._journal.write("tombstone", path=self._path, tombstone=tombstone, sizeBytes=0):
                self.enter_context(moves.writable(self._top))
                with tombstones.made(tombstone, self._deleter.note_for(self._path)) as inside:
                    self._content = self.enter_context(moves.made(tombstones.CONTENT, inside))
                self.callback(self._empty_tombstone, self._content)
        return self._content

    def _empty_tombstone(self, content: int) -> None:
        endings: list[Ending] = []
        self._deleter.finish(self._tombstone, identify(content), endings.append)
        self._deleter.wait()
        if failure := endings[0].failure:
            raise OSError(f"{failure}; what is left is in {self._tombstone}")
        self._journal.write("finished", path=self._tombstone, tombstone=self._tombstone)

    def _remove_in_place(self, path: str) -> None:
        endings: list[Ending] = []
        with moves.opened(path) as descriptor:
            self._deleter.remove_in_place(path, identify(descriptor), endings.append)
        if failure := endings[0].failure:
            raise OSError(failure)
