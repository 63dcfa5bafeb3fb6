"""The salvage: what deletions saved, as `salvage/BATCH/N.tar.zst` in the state directory."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from dua_clean.disposal import archive, moves, unpacking
from dua_clean.disposal.tombstones import BATCH
from dua_clean.model import display, paths
from dua_clean.model.host import Host
from dua_clean.model.vouched import Stamps
from dua_clean.system import ownership
from dua_clean.system.directories import READ_NO_FOLLOW, names_in

_ARCHIVE, _DRAFT = ".tar.zst", ".part"


class Archive(NamedTuple):
    file: str
    batch: str
    path: str  # the directory that it was saved from; empty if it is damaged
    size: int
    files: int = 0
    changed: tuple[str, ...] = ()  # those that are known to be edited or added, below `path`


def location(host: Host) -> str:
    return os.path.realpath(os.path.join(host.state_dir, "salvage"))


def nearest_existing(path: str) -> str:
    while not os.path.exists(path):
        path = paths.parent(path)
    return path


def batches(host: Host) -> list[str]:
    """Oldest first."""
    directory = location(host)
    return [
        name
        for name in names_in(directory)
        if BATCH.fullmatch(name) and not os.path.islink(f"{directory}/{name}")
    ]


def archives(host: Host, batch: str) -> list[Archive]:
    """Oldest first. One directory may have several, and a later one has the later content."""
    directory, found = f"{location(host)}/{batch}", []
    for number in _numbers(directory, _ARCHIVE):
        file = f"{directory}/{number}{_ARCHIVE}"
        with suppress(FileNotFoundError):
            size = _on_disk(os.lstat(file))
            try:
                record = archive.record_of(file)
            except OSError:
                found.append(Archive(file, batch, "", size))
            else:
                found.append(
                    Archive(file, batch, record["path"], size, record["files"], (*record["changed"],))
                )
    return found


def put_back(
    saved: Iterable[Archive],
    wanted: Callable[[str], bool] = lambda _: True,
    outdated: Callable[[str], object] = str,
) -> list[str]:
    """Unpack these over the places that they came from, and say what could not be.

    `wanted` is asked about each member's name below that place.
    """
    problems = []
    for one in saved:
        try:
            problems += unpacking.over_its_place(one.file, wanted, outdated)
        except OSError as error:
            problems.append(display.cause(error))
    return problems


def names_in_archive(saved: Archive) -> Iterator[str]:
    with archive.opened(saved.file) as members:
        yield from (f"/{member.name}" for member in members)


def drop_drafts(host: Host, batch: str) -> None:
    """Those that a killed run left. No other run may be at work."""
    directory = f"{location(host)}/{batch}"
    for number in _numbers(directory, _DRAFT):
        moves.announce(directory)
        os.unlink(f"{directory}/{number}{_DRAFT}")


def purge(host: Host, batch: str, going: Iterable[Archive], is_alone: bool) -> None:
    directory = f"{location(host)}/{batch}"
    moves.announce(directory)
    with suppress(FileNotFoundError), moves.opened(directory) as inside:
        for one in going:
            with suppress(FileNotFoundError):
                os.unlink(paths.name(one.file), dir_fd=inside)
        if is_alone:
            drop_drafts(host, batch)
            if not os.listdir(inside):
                os.rmdir(directory)


def next_number(host: Host, batch: str) -> int:
    return max(_numbers(f"{location(host)}/{batch}", _ARCHIVE), default=0) + 1


def store(directory: str, number: int, contents: archive.Contents) -> tuple[int, Stamps]:
    """Gives its size, and the stamps of what it has. They are safe only after a `flush`."""
    if not os.path.isdir(directory):
        ownership.make_directories(paths.parent(paths.parent(directory)))
        for made in (paths.parent(directory), directory):
            ownership.make_directories(made)
            with moves.opened(paths.parent(made)) as above:
                os.fsync(above)
    draft, final = f"{number}{_DRAFT}", f"{number}{_ARCHIVE}"
    with moves.opened(directory) as inside:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=inside)
        try:
            with open(descriptor, "wb") as output:
                ownership.hand_over(descriptor, inside)
                stamps = archive.write(contents, output)
                output.flush()
                size = _on_disk(os.fstat(descriptor))
            if moves.exists(final, inside):
                raise FileExistsError(f"{directory}/{final} exists")
            os.rename(draft, final, src_dir_fd=inside, dst_dir_fd=inside)
            return size, stamps
        except OSError:
            with suppress(OSError):
                os.unlink(draft, dir_fd=inside)
            raise


def flush(directory: str, number: int) -> None:
    """A step of its own, so that the disk can take many small archives in one commit."""
    name = f"{number}{_ARCHIVE}"
    with moves.opened(directory) as inside:
        descriptor = os.open(name, READ_NO_FOLLOW, dir_fd=inside)
        try:
            moves.flush(descriptor)
            moves.flush(inside)
        except OSError:
            with suppress(OSError):
                os.unlink(name, dir_fd=inside)
            raise
        finally:
            os.close(descriptor)


def _on_disk(status: os.stat_result) -> int:
    return max(status.st_size, status.st_blocks * 512)


def _numbers(directory: str, suffix: str) -> list[int]:
    stems = (name.removesuffix(suffix) for name in names_in(directory) if name.endswith(suffix))
    return sorted(int(stem) for stem in stems if stem.isdecimal())
