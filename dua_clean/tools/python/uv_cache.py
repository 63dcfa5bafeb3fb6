"""The wheels in uv's cache that no environment uses."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.dead import Dead, Piece
from dua_clean.model.reasons import Code, hold, proof
from dua_clean.model.survey import Survey
from dua_clean.model.visit import Visit
from dua_clean.system import globs, programs
from dua_clean.system.directories import names_in
from dua_clean.tools.python import uv_users
from dua_clean.tools.python.packages import Package, in_directory
from dua_clean.tools.python.uv import CACHE

# Each is a link to an unpacked wheel, or a source distribution with such links one or two levels down.
_WHEELS = "wheels-v*/{pypi/*,index/*/*,url/*/*}/*"
_SOURCES = "sdists-v*/{pypi/*/*,index/*/*/*,git/*/*,url/*}"
_BESIDE_A_WHEEL = (".http", ".rev", ".msgpack")


class _Entry(NamedTuple):
    package: Package
    archive: str
    pointers: tuple[str, ...]  # what leads uv to the archive

    @property
    def release(self) -> tuple[str, str]:
        return self.package.name, self.package.version


def dead(find: Find, visit: Visit) -> Dead:
    """uv's command takes every version of a name, so a single version is removed directly."""
    survey, cache = visit.survey(), _Cache(find.path)
    if survey.gaps:
        return Dead(reasons=(hold(Code.UNREADABLE, f"an environment may use it unseen: {survey.gaps[0]}"),))
    entries = list(cache.entries())
    versions, builders = uv_users.needs(find.path, survey, visit.scope.host)
    builders = uv_users.with_dependencies(builders, [entry.package for entry in entries])
    versions.update(entry.release for entry in cache.linked_to(entries, survey))
    unused = [one for one in entries if one.package.name not in builders and one.release not in versions]

    has_uv = programs.locate("uv", visit.scope.host.env) is not None
    in_use = {name for name, _ in versions}
    together: dict[tuple[str, str], list[_Entry]] = {}  # with no version, the command takes them
    for entry in unused:
        is_named = has_uv and entry.package.name not in in_use and cache.is_current(entry)
        together.setdefault((entry.package.name, "") if is_named else entry.release, []).append(entry)

    by_hash, pieces = cache.files_only_of({entry.archive for entry in unused}), []
    for (name, version), its in sorted(together.items()):
        going = [path for entry in its for path in entry.pointers]
        going += (path for entry in its for path in (entry.archive, *by_hash.get(entry.archive, ())))
        if not version:
            going += cache.listings(name)
        pieces.append(Piece(tuple(dict.fromkeys(going)), "" if version else name))
    said = (proof(Code.DEAD, "it holds packages that no environment uses"),) if pieces else ()
    clean = CACHE.cleaning(find.path)
    return Dead(tuple(pieces), said, clean.commands[0] if has_uv else (), clean.env, takes_names=True)


class _Cache:
    def __init__(self, top: str) -> None:
        self._top = top

    def entries(self) -> Iterator[_Entry]:
        for link in globs.existing(self._top, _WHEELS):
            beside = filter(os.path.lexists, (link + ending for ending in _BESIDE_A_WHEEL))
            yield from self._entry(link, beside, link)
        for source in globs.existing(self._top, _SOURCES):
            for link in globs.existing(source, "{*,*/*}"):
                yield from self._entry(link, (), source)

    def _entry(self, link: str, records: Iterable[str], pointer: str) -> Iterator[_Entry]:
        if os.path.islink(link) and os.path.realpath(paths.parent(link)) == paths.parent(link):
            archive = os.path.realpath(link)
            if re.fullmatch(r"archive-v\d+/[^/]+", archive.removeprefix(f"{self._top}/")):
                for package in in_directory(archive)[:1]:
                    yield _Entry(package, archive, (*records, pointer))

    def is_current(self, entry: _Entry) -> bool:
        """The command does not look into the buckets of older releases."""
        return paths.relative(entry.pointers[-1], self._top).partition("/")[0] in self._current_buckets

    def listings(self, name: str) -> Iterable[str]:
        """The indexes' pages about a package, which the command takes too."""
        buckets = (one for one in self._current_buckets if one.startswith("simple-"))
        return [
            path
            for one in buckets
            for path in globs.existing(self._top, f"{one}/{{pypi,index/*}}/{name}.rkyv")
        ]

    def linked_to(self, entries: list[_Entry], survey: Survey) -> list[_Entry]:
        inward = (link for link in survey.links if paths.within(link[1], self._top))
        linked = paths.by_directory(
            (link, target)
            for link, target in inward
            if not paths.within(link, self._top) and os.path.lexists(link)
        )
        return [entry for entry in entries if entry.archive in linked or self._is_hard_linked(entry)]

    def _is_hard_linked(self, entry: _Entry) -> bool:
        """So an environment uses it, though perhaps one that the walk has not met."""
        try:
            status = os.lstat(f"{entry.package.metadata}/METADATA")
        except FileNotFoundError:
            return False
        return status.st_nlink > self._own_links[status.st_ino] + (status.st_ino in self._files)

    def files_only_of(self, archives: set[str]) -> dict[str, list[str]]:
        """Newer releases keep one more hard link to a file, by its hash. Those go with their last archive."""
        inodes = {archive: list(_inodes(archive)) for archive in archives} if self._files else {}
        links = Counter(inode for its in inodes.values() for inode in its)
        alone = {
            inode: self._files[inode]
            for inode, count in links.items()
            if inode in self._files and os.lstat(self._files[inode]).st_nlink == count + 1
        }
        return {archive: [alone[one] for one in its if one in alone] for archive, its in inodes.items()}

    @cached_property
    def _files(self) -> dict[int, str]:
        found = {}
        for directory in globs.existing(self._top, "files-v*/*/"):
            with os.scandir(directory) as listing:
                found.update({entry.inode(): entry.path for entry in listing})
        return found

    @cached_property
    def _own_links(self) -> Counter[int]:
        return Counter(
            os.lstat(path).st_ino for path in globs.existing(self._top, "archive-v*/*/*-info/METADATA")
        )

    @cached_property
    def _current_buckets(self) -> set[str]:
        found = filter(None, (re.fullmatch(r"(.*)-v(\d+)", name) for name in names_in(self._top)))
        return set({one[1]: one[0] for one in sorted(found, key=lambda one: int(one[2]))}.values())


def _inodes(directory: str) -> Iterator[int]:
    with os.scandir(directory) as listing:
        entries = list(listing)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _inodes(entry.path)
        else:
            yield entry.inode()
