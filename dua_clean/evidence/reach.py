"""Following paths that we did not choose, without being caught by a mount that never answers."""

import errno
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from dua_clean import paths
from dua_clean.evidence import mounts

PATIENCE = 3  # seconds
_MOST_HOPS = 40
_PROBE = "import os, sys; os.statvfs(sys.argv[1]); next(os.scandir(sys.argv[1]))"


class NoAnswer(OSError):
    """`filename` is a mount point that is silent, or that is `excluded` and so was not asked."""

    def __init__(self, point: str, excluded: bool) -> None:
        text = "this run excludes that mount" if excluded else f"no answer in {PATIENCE} seconds"
        super().__init__(errno.ETIMEDOUT, text, point)
        self.excluded = excluded


class Reach:
    """Asks each network or FUSE mount once, when a path first leads into it.

    A `lenient` one takes what it cannot touch for no link, so that `physical` never raises.
    """

    def __init__(
        self, is_excluded: Callable[[str], object] = lambda point: False, lenient: bool = False
    ) -> None:
        self._is_excluded, self._lenient = is_excluded, lenient
        self._silent: dict[str, bool] = {}
        self.forget()

    def forget(self) -> None:
        """Look afresh from here on, except at a mount that was silent."""
        self.mounts: dict[str, str] = {}
        with suppress(OSError):  # the guard holds everything for that
            self.mounts = mounts.table()
        self.doubtful = frozenset(point for point, kind in self.mounts.items() if mounts.may_hang(kind))
        self._silent = {point: True for point in self.doubtful if self._silent.get(point)}
        self._physical: dict[str, str] = {}

    def require(self, path: str) -> None:
        """Raises `NoAnswer` unless this physical path can be touched."""
        if not self.doubtful or (point := paths.nearest(path, self.mounts)) not in self.doubtful:
            return
        if self._is_excluded(point):
            raise NoAnswer(point, excluded=True)
        if point not in self._silent:
            self._silent[point] = _is_silent(point)
        if self._silent[point]:
            raise NoAnswer(point, excluded=False)

    def physical(self, path: str, hops: int = _MOST_HOPS) -> str:
        """As `os.path.realpath` of an absolute path, but it raises `NoAnswer` where that would hang."""
        if (known := self._physical.get(path)) is None:
            above, _, name = path.rpartition("/")
            known = os.path.normpath(paths.child(self.physical(above, hops) if above else "/", name))
            try:
                if self._lenient and known in self.doubtful:
                    return known  # a mount point is no link
                self.require(known)
                target = os.readlink(known) if hops else None
            except OSError as error:
                if isinstance(error, NoAnswer) and not self._lenient:
                    raise
                target = None  # no link
            if target:
                known = self.physical(os.path.join(paths.parent(known), target), hops - 1)
            self._physical[path] = known
        return known


def _is_silent(point: str) -> bool:
    """Another process asks, because one that waits on such a mount may be past even killing."""
    import subprocess  # most runs meet no such mount

    null = subprocess.DEVNULL
    words = [sys.executable, "-IS", "-c", _PROBE, point]
    probe = subprocess.Popen(words, cwd="/", stdin=null, stdout=null, stderr=null)
    try:
        probe.wait(PATIENCE)  # an error is an answer too
    except subprocess.TimeoutExpired:
        return True
    finally:
        probe.kill()
    return False
