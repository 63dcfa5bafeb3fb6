"""What was disposed of: its history, and the two ways out of quarantine."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from dua_clean import display, paths
from dua_clean.api import settings
from dua_clean.api.runs import Run
from dua_clean.disposal import journal, quarantine, tombstones, undo
from dua_clean.model.host import Host
from dua_clean.model.options import Options, Scope

_DEFAULT_AGE = 30 * 86400
_EVENTS = ("removed", "quarantined", "trashed", "failed", "restored", "purged")


class Restored(NamedTuple):
    path: str
    outcome: str  # `restored` or `refused`
    size_bytes: int
    reasons: tuple[str, ...]  # why it stays in quarantine


class PastEntry(NamedTuple):
    path: str
    outcome: str
    size_bytes: int


class PastBatch(NamedTuple):
    batch: str
    time: str
    entries: list[PastEntry]
    restorable: list[str]


class Purge(NamedTuple):
    batches: list[tuple[quarantine.Batch, str]]  # each `ready`, `purged` or `failed`
    newer: int  # how many were kept
    problems: list[str]
    notes: list[str]
    freed: int = 0


def restore(scope: Scope, batch: str | None, only: Iterable[settings.Path] = ()) -> Iterator[Restored]:
    wanted = tuple(settings.physical_parent(path, scope.host) for path in only)
    for item, objection in undo.restore(undo.select(scope.host, batch, wanted), scope):
        outcome = "refused" if objection else "restored"
        yield Restored(item.path or item.slot, outcome, item.size, (objection,) if objection else ())


def purge(host: Host, options: Options) -> Purge:
    age = _DEFAULT_AGE if options.older_than is None else options.older_than
    stored = quarantine.batches(host)
    due = [batch for batch in stored if options.all or batch.created <= time.time() - age]
    if options.dry_run:
        return Purge([(batch, "ready") for batch in due], len(stored) - len(due), [], unfinished(host))
    with Run(Scope(host, ())) as run:
        disposer = run.begin_disposal()
        failures = [(batch, undo.purge(batch, disposer, host)) for batch in due]
    return Purge(
        [(batch, "failed" if cause else "purged") for batch, cause in failures],
        len(stored) - len(due),
        disposer.unfinished + [f"batch {b.name} could not be purged: {why}" for b, why in failures if why],
        [*disposer.finished, *filter(None, [disposer.journal.failure])],
        disposer.freed,
    )


def unfinished(host: Host) -> list[str]:
    return tombstones.report(host)


def history(host: Host) -> list[PastBatch]:
    batches: dict[str, PastBatch] = {}

    def batch_named(name: str, moment: str) -> PastBatch:
        return batches.setdefault(name, PastBatch(name, moment, [], []))

    begun: dict[str, dict[str, Any]] = {}
    for record in journal.parse(journal.lines(host)):
        if record["event"] == "tombstone":
            begun[str(record.get("tombstone"))] = record
        elif record.get("hadContent") and record["path"] in begun:
            first = begun.pop(record["path"])  # an interrupted removal, which a later run ended
            record = first | {"event": "purged" if paths.within(first["path"], host.state_dir) else "removed"}
        if record["event"] in _EVENTS:
            entry = PastEntry(record["path"], record["event"], journal.size_in(record))
            batch_named(record["batch"], record["time"]).entries.append(entry)
    for stored in quarantine.batches(host):
        # From the quarantine itself, which a crash or a full disk can leave ahead of the journal.
        for item in stored.items:
            batch_named(stored.name, display.timestamp(stored.created)).restorable.append(
                item.path or item.slot
            )
    return [batches[name] for name in sorted(batches)]
