"""What surrounds a directory: a project, a Git worktree, or installed software."""

import os
import re
import time
from collections.abc import Set
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from dua_clean.model import paths
from dua_clean.model.host import XDG_DEFAULTS, Host
from dua_clean.system import locations
from dua_clean.system.git import layout
from dua_clean.tools import catalog

_PYTHON_PROJECT = frozenset(("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements.txt"))

# The names in a directory that say something about it. No other file's name is ever looked at.
MARKERS = _PYTHON_PROJECT | {".git", "HEAD", "CACHEDIR.TAG"}
MARKERS |= {name for rule in catalog.RULES if rule.any_name for name in rule.any_name.markers}
MARKERS |= {name for rule in catalog.RULES if rule.moved_to for name in rule.beside}

_SMALL = 4096  # bytes of a directory that is quicker to list than to ask about each marker
_SETTLED_AFTER = 2  # seconds, the tick of the coarsest filesystem

_SYSTEM = frozenset(
    (
        *("/usr", "/opt", "/nix", "/gnu", "/snap", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/var/lib"),
        *("/home/linuxbrew", "/Applications", "/Library", "/System", "/private/etc"),
    )
)
_IN_HOME = ("Library", "snap", "Applications")
_ANY_HOME = re.compile(r"/root|/(?:home|Users)/[^/]+")
_INSTALLED_ENDINGS = (
    *("/site-packages", "/dist-packages", ".app/Contents", "/app.asar.unpacked"),
    *("/resources/app", "/Resources/app"),
    *("/AppData/Local", "/AppData/Roaming", "/AppData/LocalLow", "/scoop/apps"),  # Windows, as WSL sees it
    *("/Program Files", "/Program Files (x86)", "/ProgramData"),
    # These give away a home that is not ours, such as one on an old disk.
    *("/.local/share", "/.local/lib", *(place[1:] for place in catalog.HOMES if place.startswith("~/"))),
)
_LAST_NAMES = frozenset(map(paths.name, _INSTALLED_ENDINGS))
_MOVED_HOMES = (
    *(f"${name}" for name in XDG_DEFAULTS),
    *(one for one in catalog.HOMES if one.startswith("$")),
)
_PYTHON_LIBRARY = re.compile(r".*/lib(?:64)?/(?:python|pypy)\d\.\d+t?", re.DOTALL)


class Place(NamedTuple):
    installed: str | None = None  # the directory of installed software that this is in
    project: str | None = None  # the nearest worktree or Python project, for caches that lie deep in one
    repository: str | None = None  # the top of the nearest Git worktree


def markers_in(directory: str) -> frozenset[str]:
    """The same answer as a listing gives, at a cost that does not grow with the directory."""
    try:
        status = os.stat(directory)
    except OSError:
        return frozenset()
    # Each last check comes down the same directories. Two changes in one tick would leave one stamp.
    is_settled = time.time() - status.st_ctime > _SETTLED_AFTER
    look = _markers_in if is_settled else _markers_in.__wrapped__
    return look(directory, 0 < status.st_size <= _SMALL, status.st_dev, status.st_ino, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _markers_in(directory: str, is_small: bool, *stamp: int) -> frozenset[str]:
    if is_small:
        with suppress(OSError):
            return MARKERS.intersection(os.listdir(directory))
    return frozenset(
        name for name in MARKERS if os.access(f"{directory}/{name}", os.F_OK, follow_symlinks=False)
    )


class Places:
    """Takes one step down a path at a time."""

    def __init__(self, host: Host) -> None:
        self._home = host.home
        moved = locations.locate((one for one in _MOVED_HOMES if one[1:].split("/")[0] in host.env), host)
        self._synced = {f"{host.home}/Library/{name}" for name in ("CloudStorage", "Mobile Documents")}
        self._prefixes = _SYSTEM.union(moved)

    def by_name(self, above: Place, path: str) -> Place:
        """The place of `path`, as far as its name tells."""
        if above.installed and path in self._synced:
            return above._replace(installed=None)
        if above.installed or not self._is_installed(path) or paths.within(self._home, path):
            return above
        return above._replace(installed=path)

    def by_content(self, place: Place, path: str, marks: Set[str]) -> Place:
        """The place inside `path`, given its markers."""
        installed, project, repository = place
        if ".git" in marks:
            repository = project = path
            if installed and layout.is_linked_worktree(path):
                installed = None
        elif not _PYTHON_PROJECT.isdisjoint(marks):
            project = path
        if paths.within(self._home, path):
            return Place(None, None, repository)
        if "conda-meta" in marks:
            installed = installed or path
        return Place(installed, project, repository)

    def _is_installed(self, path: str) -> bool:
        above, _, name = path.rpartition("/")
        if path in self._prefixes or (name in _LAST_NAMES and path.endswith(_INSTALLED_ENDINGS)):
            return True
        if name.startswith(".") or name in _IN_HOME:
            return (above or "/") == self._home or bool(_ANY_HOME.fullmatch(above))
        if name == "node_modules":
            return above.endswith("/lib") and not os.path.isfile(above + "/package.json")
        if name.endswith(".app"):
            return any(os.path.lexists(f"{path}/{part}") for part in ("Info.plist", "Resources", "MacOS"))
        return name.startswith("py") and bool(_PYTHON_LIBRARY.fullmatch(path))
