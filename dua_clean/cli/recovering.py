"""The commands about what was disposed of: `restore`, `purge` and `history`."""

from __future__ import annotations

import time
from argparse import Namespace
from typing import Any

from dua_clean import display, paths, plan
from dua_clean.cli import scanning, settings
from dua_clean.cli.console import Console
from dua_clean.disposal import journal, quarantine, tombstones, undo
from dua_clean.disposal.disposer import Disposer
from dua_clean.model import Host
from dua_clean.scan.survey import Survey
from dua_clean.scope import Scope

_DEFAULT_AGE = 30 * 86400
_EVENTS = ("removed", "quarantined", "trashed", "failed", "restored", "purged")


def restore(arguments: Namespace, host: Host, console: Console) -> int:
    scope = settings.scope_within(arguments, host, settings.directories(arguments.roots or (), host))
    wanted = tuple(settings.physical_parent(path, host) for path in arguments.path or ())
    entries = []
    for item, objection in undo.restore(undo.select(host, arguments.batch, wanted), scope):
        outcome = "refused" if objection else "restored"
        entries.append({"path": item.path, "outcome": outcome, "reasons": [objection] if objection else []})
        if not arguments.json:
            why = f"  (still in quarantine: {console.sentence(objection)})" if objection else ""
            console.lines(
                f"{outcome:<9}{console.size(item.size):>10}  {console.path(item.path or item.slot)}{why}"
            )
    if arguments.json:
        console.data(plan.encode({"version": 1, "entries": entries}))
    elif not entries:
        console.lines("Nothing is in quarantine.")
    return int(any(entry["reasons"] for entry in entries))


def purge(arguments: Namespace, host: Host, console: Console) -> int:
    age = _DEFAULT_AGE if arguments.older_than is None else arguments.older_than
    stored = quarantine.batches(host)
    due = [batch for batch in stored if arguments.all or batch.created <= time.time() - age]
    failures: dict[str, str | None] = {}
    if arguments.yes:
        with Survey(Scope(host, ())) as survey, Disposer(survey) as disposer:
            failures = {batch.name: undo.purge(batch, disposer, host) for batch in due}
        problems, notes = disposer.unfinished, [*disposer.finished, *filter(None, [disposer.journal.failure])]
        closing = f"Free space changed by {console.size(disposer.freed)}."
    else:
        problems, notes = [], tombstones.report(host)
        closing = "Dry run: nothing was changed."
        closing += f" To go ahead: {scanning.same_command(arguments, '--yes')}" if due or notes else ""
    problems += (f"batch {name} could not be purged: {cause}" for name, cause in failures.items() if cause)
    for sentence in notes + problems:
        console.warn(sentence)
    rows = [
        (batch, "failed" if failures.get(batch.name) else "purged" if arguments.yes else "ready")
        for batch in due
    ]
    if arguments.json:
        listed = [
            {
                "batch": b.name,
                "sizeBytes": b.size,
                "paths": [item.path for item in b.items],
                "outcome": outcome,
            }
            for b, outcome in rows
        ]
        console.data(plan.encode({"version": 1, "dryRun": not arguments.yes, "batches": listed}))
        return int(bool(problems))
    for batch, outcome in rows:
        console.lines(f"{outcome:<8}{console.size(batch.size):>10}  {batch.name}")
        console.lines(*(f"{'':<22}{console.path(item.path or item.slot)}" for item in batch.items))
    if newer := len(stored) - len(due):
        console.lines(
            f"Kept {display.count(newer, 'newer batch', 'newer batches')}; --all takes every batch."
        )
    console.lines(closing if stored or notes else "Nothing is in quarantine.")
    return int(bool(problems))


def history(arguments: Namespace, host: Host, console: Console) -> int:
    batches: dict[str, dict[str, Any]] = {}

    def batch_named(name: str, moment: str) -> dict[str, Any]:
        return batches.setdefault(name, {"batch": name, "time": moment, "entries": [], "restorable": []})

    begun: dict[str, dict[str, Any]] = {}
    for record in journal.parse(journal.lines(host)):
        if record["event"] == "tombstone":
            begun[str(record.get("tombstone"))] = record
        elif record.get("hadContent") and record["path"] in begun:
            first = begun.pop(record["path"])  # an interrupted removal, which a later run ended
            record = first | {"event": "purged" if paths.within(first["path"], host.state_dir) else "removed"}
        if record["event"] in _EVENTS:
            size = record.get("sizeBytes")
            size = size if type(size) is int and 0 <= size < 1 << 64 else 0
            entry = {"path": record["path"], "outcome": record["event"], "sizeBytes": size}
            batch_named(record["batch"], record["time"])["entries"].append(entry)
    for stored in quarantine.batches(host):
        # From the quarantine itself, which a crash or a full disk can leave ahead of the journal.
        for item in stored.items:
            batch_named(stored.name, display.timestamp(stored.created))["restorable"].append(
                item.path or item.slot
            )
    ordered = [batches[name] for name in sorted(batches)]
    if arguments.json:
        console.data(plan.encode({"version": 1, "batches": ordered}))
        return 0
    for batch in ordered:
        console.lines(console.paint(display.escape(f"{batch['time']}  batch {batch['batch']}"), "bold"))
        for entry in batch["entries"]:
            size = console.size(entry["sizeBytes"])
            console.lines(f"  {entry['outcome']:<12}{size:>10}  {console.path(entry['path'])}")
        if waiting := len(batch["restorable"]):
            console.lines(f"  {waiting:,} in quarantine: dua-clean restore {batch['batch']}")
    if not ordered:
        console.lines("Nothing has been disposed of yet.")
    for sentence in tombstones.report(host):
        console.warn(sentence)
    return 0
