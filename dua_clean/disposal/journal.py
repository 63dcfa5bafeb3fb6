"""`journal.jsonl`: one line for each thing done. It is a record, and never an order to remove anything."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any

from dua_clean import display
from dua_clean.model.host import Host
from dua_clean.textfile import read_bytes

VERSION = 1
_LARGEST = 1 << 30


def _path(host: Host) -> str:
    return os.path.join(host.state_dir, "journal.jsonl")


def new_batch() -> str:
    """The name of one disposal: its UTC time, which sorts."""
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(seconds))}-{nanoseconds // 1000:06d}"


class Journal:
    """A full disk is to be expected: a line that cannot be written is noted, and is no error."""

    def __init__(self, host: Host, batch: str) -> None:
        self._path = _path(host)
        self.batch = batch
        self.failure: str | None = None

    def write(self, event: str, **fields: object) -> bool:
        record = {"version": VERSION, "time": display.timestamp(time.time()), "batch": self.batch}
        line = json.dumps(record | {"event": event} | fields).encode() + b"\n"
        try:
            descriptor = self._open()
            try:
                size = os.fstat(descriptor).st_size
                if size and os.pread(descriptor, 1, size - 1) != b"\n":
                    line = b"\n" + line  # a torn line must not swallow this one
                if os.write(descriptor, line) != len(line):
                    raise OSError("No space left on device")
            finally:
                os.close(descriptor)
        except OSError as error:
            self.failure = f"the journal was not written: {display.cause(error)}"
            return False
        return True

    def _open(self) -> int:
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
        try:
            return os.open(self._path, flags, 0o600)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
            return os.open(self._path, flags, 0o600)


def lines(host: Host) -> list[bytes]:
    try:
        return read_bytes(_path(host), _LARGEST).split(b"\n")
    except (FileNotFoundError, NotADirectoryError):
        return []


def parse(raw_lines: list[bytes]) -> Iterator[dict[str, Any]]:
    """The records that are whole and of a version that we know."""
    for line in raw_lines:
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            continue
        texts = ("time", "batch", "event", "path")
        is_ours = isinstance(record, dict) and record.get("version") == VERSION
        if is_ours and all(isinstance(record.get(key), str) for key in texts):
            yield record


def size_in(record: Mapping[str, Any]) -> int:
    size = record.get("sizeBytes")
    return size if type(size) is int and 0 <= size < 1 << 64 else 0
