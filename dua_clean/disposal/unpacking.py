"""Unpacks an archive through open descriptors, so that no name and no symlink leads out of the target."""

import os
import shutil
import stat
import sys
import tarfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from decimal import Decimal
from functools import partial
from typing import BinaryIO, cast

from dua_clean.disposal import archive, moves
from dua_clean.guard.vouching.contents import digest_of
from dua_clean.model import paths
from dua_clean.model.vouched import Copy, Touch, joined
from dua_clean.system import ownership
from dua_clean.system.cursor import Cursor

_CHUNK = 1 << 18
_DRAFT = ".dua-clean.part"
_PLAIN_BITS = 0o1777  # no set-user-ID program is made, since its owner may be another now


def over_its_place(file: str, wanted: Callable[[str], bool], outdated: Callable[[str], object]) -> list[str]:
    """A file that is there is replaced, and never written to: it may be a hard link into a store.

    `outdated` hears of each copy whose source is no longer what it was.
    """
    record = archive.record_of(file)
    origin = record["path"]
    moves.announce(origin)
    with Cursor(paths.parent(origin)) as cursor:
        target = _Target(cursor, paths.parent(origin), may_replace=True)
        target.unpack(file, origin, paths.name(origin), wanted)
        for copy in _copies(record):
            if wanted(copy.name):
                target.copy(copy, joined(paths.name(origin), copy.name), outdated)
        for touch in record.get("touches", ()):
            if paths.is_normal(f"/{touch.name}") and wanted(touch.name):
                target.touch(touch, joined(paths.name(origin), touch.name))
    return target.problems


def under(file: str, directory: str, also_replace: set[str], outdated: Callable[[str], object]) -> list[str]:
    """By full path. Only the names in `also_replace` are replaced, and those that it makes join them."""
    record = archive.record_of(file)
    origin = record["path"]
    moves.announce(paths.child(directory, origin[1:]))
    ownership.make_directories(directory)
    ownership.make_directories(paths.child(directory, origin.split("/")[1]))  # private, as home may have been
    with Cursor(directory) as cursor:
        target = _Target(cursor, directory, may_replace=False, made=also_replace)
        target.unpack(file, origin, origin[1:], lambda _: True)
        for copy in _copies(record):
            target.copy(copy, joined(origin[1:], copy.name), outdated)
    return target.problems


def _copies(record: archive.Record) -> list[Copy]:
    return [copy for copy in record["copies"] if paths.is_normal(f"/{copy.name}")]


class _Target:
    def __init__(self, cursor: Cursor, path: str, may_replace: bool, made: set[str] | None = None) -> None:
        self._cursor, self._path, self._may_replace = cursor, path, may_replace
        self._made = set() if made is None else made
        self._directories: set[str] = set()  # nothing else is in their places
        self.problems: list[str] = []

    def unpack(self, file: str, origin: str, start: str, wanted: Callable[[str], bool]) -> None:
        """What was at `origin` goes to `start`."""
        directories = []
        with archive.opened(file) as members:
            for member in members:
                path = f"/{member.name}"
                if not paths.is_normal(path) or not paths.within(path, origin):
                    self.problems.append(f"{file} names {member.name}, which is not in {origin}")
                    continue
                below = paths.relative(path, origin)
                name = joined(start, below)
                if below and not wanted(below):
                    continue
                with self._noting(name), self._cleared_to(name, member.isdir()) as above:
                    if not member.isdir():
                        make = partial(_make, members, member, above, partial(self._mark, name, member))
                        self._place(name, above, make, member.linkname)
                    elif not moves.exists(paths.name(name), above):
                        ownership.make_directory(paths.name(name), dir_fd=above)
                        directories.append((name, member))
        for name, member in reversed(directories):
            with self._noting(name):
                descriptor = self._cursor.go(name, make=True)
                self._mark(name, member, descriptor)
                os.fchmod(descriptor, member.mode & 0o7777)
                os.utime(descriptor, ns=(_modified(member),) * 2)

    def copy(self, copy: Copy, name: str, outdated: Callable[[str], object]) -> None:
        with self._noting(name):
            if _has_content(paths.child(self._path, name), copy):
                return
            if not _has_content(copy.source, copy):
                outdated(f"{copy.name} was a copy of {copy.source}, which has changed or gone")
                return
            with self._cleared_to(name, False) as above:
                self._place(name, above, partial(_copy, copy.source, above, copy.mode, copy.modified))

    def touch(self, touch: Touch, name: str) -> None:
        """Only to the file as its package had it. A store may share it, so a new mode needs a new file."""
        path = paths.child(self._path, name)
        with self._noting(name), suppress(FileNotFoundError, NotADirectoryError):
            status = os.lstat(path)
            is_right = touch.mode is not None and touch.mode & stat.S_IXUSR == status.st_mode & stat.S_IXUSR
            if is_right or name in self._made or not _has_content(path, touch):
                return
            with self._above(name) as above:
                if touch.mode is None:
                    os.unlink(paths.name(name), dir_fd=above)
                else:
                    self._place(name, above, partial(_copy, path, above, touch.mode, status.st_mtime_ns))

    def _mark(self, name: str, member: tarfile.TarInfo, descriptor: int) -> None:
        """Gives it its extended attributes. Where that fails, it still comes back."""
        try:
            for attribute, value in archive.attributes_of(member).items():
                if sys.platform == "linux":
                    os.setxattr(descriptor, attribute, value)
        except OSError as error:
            self.problems.append(
                f"the extended attributes of {paths.child(self._path, name)}: {error.strerror}"
            )

    def _place(self, name: str, above: int, make: Callable[[], None], link: str = "") -> None:
        if moves.exists(paths.name(name), above):
            if not self._may_replace and name not in self._made:
                raise OSError("something is there already")
            if link.startswith("/") and not os.path.exists(link):
                return  # the new link works, and the old one no longer would
        with suppress(FileNotFoundError):
            os.unlink(_DRAFT, dir_fd=above)
        try:
            make()
            if self._may_replace and _is_directory(paths.name(name), above):
                shutil.rmtree(paths.name(name), dir_fd=above)  # a package, where a person had put a link
            os.rename(_DRAFT, paths.name(name), src_dir_fd=above, dst_dir_fd=above)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(_DRAFT, dir_fd=above)
        self._made.add(name)

    def _cleared_to(self, name: str, is_directory: bool) -> AbstractContextManager[int]:
        """As `_above`. A new link or file makes way where a person had put a directory."""
        steps = name.split("/") if self._may_replace else []
        for depth in range(1, len(steps) - (not is_directory)):
            directory = "/".join(steps[: depth + 1])
            if directory not in self._directories and directory not in self._made:
                with self._above(directory) as above:
                    if moves.exists(steps[depth], above) and not _is_directory(steps[depth], above):
                        self._make_way(paths.child(self._path, directory), above, steps[0])
                self._directories.add(directory)
        return self._above(name)

    def _make_way(self, path: str, above: int, top: str) -> None:
        """In a link's place comes a copy of its package, since only a part of that was saved."""
        package = os.path.realpath(path)
        os.unlink(paths.name(path), dir_fd=above)
        is_package = os.path.isdir(package) and paths.within(package, paths.child(self._path, top))
        if is_package and not paths.within(path, package):
            shutil.copytree(package, path, symlinks=True)

    @contextmanager
    def _above(self, name: str) -> Iterator[int]:
        """The directory that holds it, which is made if need be."""
        with moves.writable(above := self._cursor.go(name.rpartition("/")[0], make=True)):
            yield above

    @contextmanager
    def _noting(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error.filename = paths.child(self._path, name)
            self.problems.append(f"{error.filename}: {error.strerror or error.args[0]}")


def _is_directory(name: str, above: int) -> bool:
    return moves.exists(name, above) and stat.S_ISDIR(os.lstat(name, dir_fd=above).st_mode)


def _make(members: tarfile.TarFile, member: tarfile.TarInfo, above: int, mark: Callable[[int], None]) -> None:
    if member.isreg():
        content = members.extractfile(member)
        assert content is not None
        with _new_file(above, member.mode, _modified(member)) as writer:
            stretches = cast("list[tuple[int, int]] | None", member.sparse) or [(0, member.size)]
            for start, length in stretches:
                content.seek(start)
                writer.seek(start)
                for offset in range(0, length, _CHUNK):
                    writer.write(content.read(min(_CHUNK, length - offset)))
            writer.truncate(member.size)
            mark(writer.fileno())
        return
    if member.issym():
        os.symlink(member.linkname, _DRAFT, dir_fd=above)
    elif member.isfifo():
        os.mkfifo(_DRAFT, member.mode & _PLAIN_BITS, dir_fd=above)
    else:
        raise OSError("it is of a kind that is never saved")
    os.utime(_DRAFT, ns=(_modified(member),) * 2, dir_fd=above, follow_symlinks=False)


def _copy(path: str, above: int, mode: int, modified: int) -> None:
    with open(path, "rb") as source, _new_file(above, mode, modified) as writer:
        shutil.copyfileobj(source, writer)


@contextmanager
def _new_file(above: int, mode: int, modified: int) -> Iterator[BinaryIO]:
    descriptor = os.open(_DRAFT, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=above)
    with open(descriptor, "wb") as writer:
        ownership.hand_over(descriptor, above)
        yield writer
        writer.flush()
        os.fchmod(descriptor, mode & _PLAIN_BITS)
        os.utime(descriptor, ns=(modified, modified))


def _modified(member: tarfile.TarInfo) -> int:
    return int(Decimal(member.pax_headers.get("mtime", member.mtime)) * 10**9)


def _has_content(path: str, copy: Copy | Touch) -> bool:
    try:
        return digest_of(path, copy.algorithm)[0].hex() == copy.digest
    except (OSError, ValueError):
        return False
