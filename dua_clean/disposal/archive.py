"""One archive of the salvage: a pax tar in Zstandard, whose members are named by their full path.

The `comment` of its global header is the record, in JSON, which `tar` passes over.
"""

import errno
import io
import json
import os
import re
import stat
import sys
import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, Literal, NamedTuple, NotRequired, TypedDict
from urllib.parse import quote, unquote

from dua_clean.model import paths
from dua_clean.model.vouched import Copy, Stamps, Touch, joined, note, stamp_of
from dua_clean.system.compression import zstd
from dua_clean.system.cursor import Cursor
from dua_clean.system.directories import READ_NO_FOLLOW
from dua_clean.system.validation import checked

_CHUNK = 1 << 18
_OPTIONS: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
_LARGEST_RECORD = 64 << 20
_ATTRIBUTE = "SCHILY.xattr."
_Pack = Callable[[bytes], object]
_idle: list[zstd.ZstdCompressor] = []  # making one costs more than packing a small cache


class Record(TypedDict):
    version: Literal[1]
    path: str
    files: int
    changed: list[str]
    copies: list[Copy]
    touches: NotRequired[list[Touch]]
    partial: NotRequired[bool]  # some files that nothing vouched for were left out


class Contents(NamedTuple):
    """What is to be packed. Names are relative to `place`, where the directory `origin` is now."""

    origin: str
    place: str
    files: Sequence[str]
    directories: Sequence[str] = ()  # besides those above the files
    changed: Sequence[str] = ()
    copies: Sequence[Copy] = ()
    touches: Sequence[Touch] = ()
    is_partial: bool = False


def write(contents: Contents, output: BinaryIO) -> Stamps:
    """Returns the stamp of each file from before it was read, so that a later change shows."""
    origin, place, files, directories, changed, copies, touches, is_partial = contents
    record = Record(version=1, path=origin, files=len(files), changed=list(changed), copies=list(copies))
    record.update({"touches": list(touches), "partial": is_partial})
    names = {""}
    for name in (*files, *directories):
        while name not in names:
            names.add(name)
            name = name.rpartition("/")[0]
    stamps: Stamps = {}
    with _compressing(output) as pack, Cursor(place) as cursor:
        pack(tarfile.TarInfo.create_pax_global_header({"comment": json.dumps(record)}))
        for name in sorted(names, key=lambda name: name.replace("/", "\0")):
            directory, _, last = name.rpartition("/")
            try:
                descriptor = cursor.go(directory)
            except FileNotFoundError:
                continue
            status = _add(pack, joined(origin, name)[1:], last or ".", descriptor)
            if status and not stat.S_ISDIR(status.st_mode):
                note(stamps, name, stamp_of(status))
        pack(bytes(2 * tarfile.BLOCKSIZE))
    return stamps


@contextmanager
def _compressing(output: BinaryIO) -> Iterator[_Pack]:
    compressor = _idle.pop() if _idle else zstd.ZstdCompressor(options=_OPTIONS)
    yield lambda data: output.write(compressor.compress(data))
    output.write(compressor.flush())
    _idle.append(compressor)  # only one that has ended its frame


def _add(pack: _Pack, member: str, name: str, directory: int) -> os.stat_result | None:
    """None if it has gone. A socket or a device has no content, and is left out."""
    info = tarfile.TarInfo(member)
    try:
        status = os.lstat(name, dir_fd=directory)
        info.linkname = os.readlink(name, dir_fd=directory) if stat.S_ISLNK(status.st_mode) else ""
        descriptor = None
        if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
            descriptor, info.pax_headers = _open(name, directory, status)
    except FileNotFoundError:
        return None
    if descriptor is not None:
        try:
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode):
                _add_file(pack, info, descriptor, status)
        finally:
            os.close(descriptor)
    kinds = {stat.S_IFDIR: tarfile.DIRTYPE, stat.S_IFLNK: tarfile.SYMTYPE, stat.S_IFIFO: tarfile.FIFOTYPE}
    if kind := kinds.get(stat.S_IFMT(status.st_mode)):
        info.type = kind
        pack(_header(info, status))
    return status


def _open(name: str, directory: int, status: os.stat_result) -> tuple[int, dict[str, str]]:
    """With its extended attributes, which also take the right to read it."""
    with ExitStack() as mode, ExitStack() as opened:
        try:
            descriptor = os.open(name, READ_NO_FOLLOW, dir_fd=directory)
        except PermissionError:
            os.chmod(name, stat.S_IMODE(status.st_mode) | stat.S_IRUSR, dir_fd=directory)
            mode.callback(os.chmod, name, stat.S_IMODE(status.st_mode), dir_fd=directory)
            descriptor = os.open(name, READ_NO_FOLLOW, dir_fd=directory)
        opened.callback(os.close, descriptor)
        headers = dict(_attribute_headers(descriptor))
        opened.pop_all()
        return descriptor, headers


def _attribute_headers(descriptor: int) -> Iterator[tuple[str, str]]:
    """As GNU tar writes them. A header's key is UTF-8, and ends at the first `=`."""
    if sys.platform != "linux":
        return
    try:
        names = os.listxattr(descriptor)
    except OSError as error:
        if error.errno in (errno.ENOTSUP, errno.ENOSYS):
            return
        raise
    for name in (name for name in names if name.startswith("user.")):
        key = re.sub("[%=\udc80-\udcff]", lambda odd: quote(os.fsencode(odd[0])), name)
        yield _ATTRIBUTE + key, os.getxattr(descriptor, name).decode("utf-8", "surrogateescape")


def attributes_of(member: tarfile.TarInfo) -> dict[str, bytes]:
    return {
        unquote(key.removeprefix(_ATTRIBUTE), errors="surrogateescape"): value.encode(
            "utf-8", "surrogateescape"
        )
        for key, value in member.pax_headers.items()
        if key.startswith(f"{_ATTRIBUTE}user.")
    }


def _header(info: tarfile.TarInfo, status: os.stat_result) -> bytes:
    info.mode, info.uid, info.gid = stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid
    seconds, nanoseconds = divmod(abs(status.st_mtime_ns), 10**9)
    modified = f"{'-' if status.st_mtime_ns < 0 else ''}{seconds}.{nanoseconds:09d}"
    info.pax_headers = {**info.pax_headers, "mtime": modified}
    return info.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")


def _add_file(pack: _Pack, info: tarfile.TarInfo, descriptor: int, status: os.stat_result) -> None:
    size, table = status.st_size, b""
    stretches = [(0, size)]
    if size > _CHUNK + status.st_blocks * 512:  # written in GNU's sparse format 1.0
        stretches = [*_without_holes(descriptor, size), (size, 0)]
        table = b"%d\n" % len(stretches) + b"".join(b"%d\n%d\n" % stretch for stretch in stretches)
        table += bytes(-len(table) % tarfile.BLOCKSIZE)
        sparse = {"major": "1", "minor": "0", "name": info.name, "realsize": str(size)}
        info.pax_headers = {**info.pax_headers, **{f"GNU.sparse.{key}": one for key, one in sparse.items()}}
        info.name = "GNUSparseFile.0/sparse"
    info.size = len(table) + sum(length for _, length in stretches)
    pack(_header(info, status) + table)
    for start, length in stretches:
        for offset in range(start, start + length, _CHUNK):
            wanted = min(_CHUNK, start + length - offset)
            chunk = os.pread(descriptor, wanted, offset)
            if len(chunk) < wanted and os.fstat(descriptor).st_size == size:
                raise OSError(errno.EIO, os.strerror(errno.EIO), paths.name(info.name))
            pack(chunk.ljust(wanted, b"\0"))  # one that has shrunk no longer fits its stamp
    pack(bytes(-info.size % tarfile.BLOCKSIZE))


def _without_holes(descriptor: int, size: int) -> Iterator[tuple[int, int]]:
    end = 0
    while end < size:
        try:
            start = os.lseek(descriptor, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            raise
        end = min(size, os.lseek(descriptor, start, os.SEEK_HOLE))
        if start < end:
            yield start, end - start


@contextmanager
def _reading(file: str) -> Iterator[io.BufferedIOBase]:
    with ExitStack() as stack:
        try:
            yield stack.enter_context(
                zstd.ZstdFile(stack.enter_context(open(os.open(file, READ_NO_FOLLOW), "rb")))
            )
        except (
            tarfile.TarError,
            zstd.ZstdError,
            EOFError,
            ValueError,
            ArithmeticError,
            RecursionError,
        ) as error:
            raise OSError(errno.EINVAL, "It is damaged, or from a newer dua-clean", file) from error


def record_of(file: str) -> Record:
    with _reading(file) as stream:
        header = tarfile.TarInfo.frombuf(stream.read(tarfile.BLOCKSIZE), "utf-8", "surrogateescape")
        if header.type != tarfile.XGLTYPE or not 0 < header.size <= _LARGEST_RECORD:
            raise ValueError("it has no record")
        record = checked(json.loads(stream.read(header.size).partition(b" comment=")[2]), Record)
        if not paths.is_normal(record["path"]):
            raise ValueError(record["path"])
        return record


@contextmanager
def opened(file: str) -> Iterator[tarfile.TarFile]:
    """Damage is an OSError. The whole is checked first, so that no garbled file is unpacked."""
    with _reading(file) as stream:
        while stream.read(_CHUNK):
            pass
        stream.seek(0)
        with tarfile.open(fileobj=stream, mode="r:", encoding="utf-8") as members:
            yield members
