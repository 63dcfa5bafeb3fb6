"""What earlier runs did."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from dua_clean.disposal import journal, quarantine, salvage
from dua_clean.disposal.salvage import Archive
from dua_clean.disposal.undo import Restored as Restored
from dua_clean.model import display, paths
from dua_clean.model.host import Host
from dua_clean.system.validation import Invalid, checked

_HISTORY_BYTES = 16 << 20  # of the journal: some 70,000 lines
_EVENTS = ("removed", "quarantined", "trashed", "trimmed", "failed", "restored", "purged")


class PastEntry(NamedTuple):
    path: str
    outcome: str
    size_bytes: int
    freed_bytes: int  # less what it shared, or what its tool's command left


class Stayed(NamedTuple):
    path: str
    status: str
    size_bytes: int
    reason: str


@dataclass
class PastBatch:
    """One run. One from before 0.3, or one that was killed, has no command and no totals."""

    batch: str
    time: str
    entries: list[PastEntry] = field(default_factory=list)
    restorable: list[str] = field(default_factory=list)
    command: str = ""
    totals: dict[str, int] = field(
        default_factory=dict
    )  # how many had each outcome, or stayed with each verdict
    freed_bytes: int = 0
    stayed: list[Stayed] = field(default_factory=list)  # the largest
    salvage: list[Archive] = field(default_factory=list)  # what its deletions saved, and is still there
    remark: str = ""  # why it ended early, or fell short

    @property
    def salvage_bytes(self) -> int:
        return sum(archive.size for archive in self.salvage)


class _Stayed(TypedDict):
    path: str
    status: str
    sizeBytes: int
    reason: str


class _Run(TypedDict):
    command: str
    totals: dict[str, int]
    freedBytes: int
    stayed: list[_Stayed]
    remark: str


def summary(batch: PastBatch, size: Callable[[int], str]) -> str:
    """A run's totals as a sentence."""
    counts = ", ".join(f"{number:,} {word}" for word, number in batch.totals.items()) or "it found nothing"
    return f"Freed {size(batch.freed_bytes)}: {counts}. {batch.remark}".rstrip()


def left_out(host: Host) -> str | None:
    """A sentence on what `history` does not show."""
    if (older := journal.length(host) - _HISTORY_BYTES) <= 0:
        return None
    return f"older entries are left out: the first {display.size(older)} of {journal.location(host)}"


def history(host: Host, whole: bool = False) -> list[PastBatch]:
    """The recent past unless `whole`, and all that is in quarantine. Oldest first."""
    batches: dict[str, PastBatch] = {}

    def batch_named(name: str, moment: str) -> PastBatch:
        return batches.setdefault(name, PastBatch(name, moment))

    begun: dict[str, dict[str, Any]] = {}
    removed: set[tuple[str, str]] = set()
    lines = [*journal.newest_first(host, None if whole else _HISTORY_BYTES)]
    lines += journal.newest_first(host, name=journal.QUIET)
    for record in journal.parse(reversed(lines)):
        if record["event"] == "run":
            _take_in(batch_named(record["batch"], record["time"]), record)
        elif record["event"] == "tombstone":
            begun[paths.name(str(record.get("tombstone")))] = record
        elif record.get("hadContent") and paths.name(record["path"]) in begun:
            first = begun.pop(paths.name(record["path"]))  # an interrupted removal, which a later run ended
            if (first["batch"], first["path"]) in removed:
                continue  # it went in place, since there was no room for its tombstone
            record = first | {"event": "purged" if paths.within(first["path"], host.state_dir) else "removed"}
        if record["event"] == "removed":
            removed.add((record["batch"], record["path"]))
        if record["event"] in _EVENTS:
            sizes = journal.size_in(record), journal.size_in(record, "freedBytes")
            entry = PastEntry(record["path"], record["event"], *sizes)
            batch_named(record["batch"], record["time"]).entries.append(entry)
    for stored in filter(lambda batch: batch.items, quarantine.batches(host)):
        # From the quarantine itself, which a crash or a full disk can leave ahead of the journal.
        past = batch_named(stored.name, display.timestamp(stored.created))
        told = {entry.path for entry in past.entries}
        for item in stored.items:
            past.restorable.append(item.path or item.slot)
            if item.path and item.path not in told:
                past.entries.append(PastEntry(item.path, "quarantined", item.size, item.size))
    for name in salvage.batches(host):
        if archives := salvage.archives(host, name):
            batch_named(name, display.timestamp(os.path.getmtime(archives[0].file))).salvage = archives
    return [batches[name] for name in sorted(batches)]


def _take_in(batch: PastBatch, record: dict[str, Any]) -> None:
    with suppress(Invalid):  # a damaged line says nothing
        run = checked(record, _Run)
        batch.command, batch.totals, batch.remark = run["command"], run["totals"], run["remark"]
        batch.freed_bytes = journal.size_in(record, "freedBytes")
        batch.stayed = [
            Stayed(s["path"], s["status"], journal.size_in(s), s["reason"]) for s in run["stayed"]
        ]
