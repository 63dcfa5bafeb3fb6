"""Looks at paths that we did not choose, and keeps each conclusion until one of its paths changes."""

import os
import re
import stat
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeVar

from dua_clean import locations, paths
from dua_clean.evidence import programs
from dua_clean.evidence.reach import NoAnswer, Reach
from dua_clean.model.host import Host

T = TypeVar("T")
_MOST_HOPS = 40
_SETTLED_AFTER = 0.05  # seconds; a second write within one tick of the clock leaves the same times
_Look = tuple[str, bool]  # a path, and whether its content matters


class Trail(NamedTuple):
    """Where a path leads. All of these places are physical, and it depends on each."""

    links: tuple[str, ...]
    end: str
    status: os.stat_result | None = None  # None if the end is missing or out of reach

    @property
    def places(self) -> tuple[str, ...]:
        return *self.links, self.end

    @property
    def is_file(self) -> bool:
        return self.status is not None and stat.S_ISREG(self.status.st_mode)

    @property
    def is_directory(self) -> bool:
        return self.status is not None and stat.S_ISDIR(self.status.st_mode)


class Memo:
    """Nothing here waits twice for a silent mount, or touches an excluded one."""

    def __init__(self, host: Host, reach: Reach) -> None:
        self._host, self._reach = host, reach
        self.silent: dict[str, NoAnswer] = {}  # by mount point
        self._trails: dict[str, Trail] = {}
        self._stamps: dict[_Look, object] = {}
        self._looks: set[_Look] = set()
        self._kept: dict[Hashable, tuple[Any, set[_Look]]] = {}
        self._earlier: dict[Hashable, tuple[Any, set[_Look]]] = {}

    def refresh(self) -> None:
        """Begin a new round. Only what the last one used, and whose paths are unchanged, is kept."""
        self._reach.forget()
        self._trails.clear()
        before, needed = self._stamps, set[_Look]().union(*(looks for _, looks in self._kept.values()))
        self._stamps = {look: self._stamp(*look) for look in needed}
        changed = {look for look, stamp in self._stamps.items() if stamp != before[look]}
        self._earlier = {key: kept for key, kept in self._kept.items() if changed.isdisjoint(kept[1])}
        self._kept = {}

    def get(self, conclude: Callable[..., T], *arguments: Hashable) -> T:
        """`conclude(*arguments)`, which must look at the disk through this memo. Calls do not nest."""
        key = (conclude, arguments)
        kept = self._kept.get(key) or self._earlier.get(key)
        if kept is None:
            self._looks = set()
            kept = conclude(*arguments), self._looks
            self._looks = set()
        self._kept[key] = kept
        value: T = kept[0]
        return value

    def follow(self, path: str, content: bool = False) -> Trail:
        """Follow an absolute path. With `content`, the caller goes on to read what is there."""
        look = (path, content)
        self._looks.add(look)
        if look not in self._stamps:
            self._stamps[look] = self._stamp(path, content)
        return self._trail(path)

    def entries(self, directory: str) -> list[os.DirEntry[str]]:
        """In order. A directory that is missing, or closed to this user, has none."""
        trail = self.follow(directory, content=True)
        if trail.is_directory:
            with suppress(FileNotFoundError, PermissionError), os.scandir(trail.end) as listing:
                return sorted(listing, key=lambda entry: entry.name)
        return []

    def glob(self, pattern: str, base: str = "/") -> Iterator[str]:
        """The paths that exist, of a place as `locations` reads it, with `*` and `{a,b}` as in a shell."""
        for alternative in _alternatives(pattern):
            first, *rest = alternative.split("/")
            for start in locations.spellings(first, self._host):
                yield from self._matches(os.path.join(base, start) if first else "", rest)

    def _matches(self, path: str, parts: list[str]) -> Iterator[str]:
        if not parts:
            yield from [path] * (self.follow(path).status is not None)
        elif "*" not in parts[0]:
            yield from self._matches(f"{path}/{parts[0]}", parts[1:])
        else:
            for entry in self.entries(path):
                if fnmatchcase(entry.name, parts[0]) and not entry.name.startswith("."):
                    yield from self._matches(f"{path}/{entry.name}", parts[1:])

    def locate(self, program: str) -> str | None:
        """As `programs.locate`, past a silent mount on PATH."""
        on_path = (os.path.join(directory, program) for directory in programs.search_path(self._host.env))
        return next(
            (path for path in on_path if self.follow(path).is_file and os.access(path, os.X_OK)), None
        )

    def _stamp(self, path: str, content: bool) -> object:
        links, end, status = self._trail(path)
        if status is None or not content:
            return links, end, status and status.st_ino
        if abs(time.time() - status.st_ctime) < _SETTLED_AFTER:
            return object()  # equal to no other
        return links, end, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _trail(self, path: str, hops: int = _MOST_HOPS) -> Trail:
        # A loop, because an argument can have more components than Python has stack.
        names = []
        while (trail := self._trails.get(path)) is None and path:
            path, _, name = path.rpartition("/")
            names.append(name)
        trail = trail or Trail((), "/", os.stat("/"))
        for name in reversed(names):
            path = f"{path}/{name}"
            trail = self._trails[path] = self._step(trail, name, hops)
        return trail

    def _step(self, above: Trail, name: str, hops: int) -> Trail:
        if name in ("", "."):
            return above
        if name == "..":
            parent = self._trail(paths.parent(above.end), hops)
            return parent._replace(links=above.links)
        here = paths.child(above.end, name)
        try:
            if here in self._reach.doubtful:
                self._reach.require(here)
            status = above.status and os.lstat(here)
            target = os.readlink(here) if status and stat.S_ISLNK(status.st_mode) else ""
        except (OSError, ValueError) as error:
            if isinstance(error, NoAnswer) and not error.excluded:
                self.silent[here] = error
            return Trail(above.links, here)
        if not target or not hops:
            return Trail(above.links, here, status)
        links, end, status = self._trail(
            target if target[0] == "/" else paths.child(above.end, target), hops - 1
        )
        return Trail(tuple(dict.fromkeys((*above.links, here, *links))), end, status)


def _alternatives(pattern: str) -> list[str]:
    braces = re.search(r"\{(.*?)\}", pattern)
    if braces is None:
        return [pattern]
    return [
        one for word in braces[1].split(",") for one in _alternatives(pattern.replace(braces[0], word, 1))
    ]
