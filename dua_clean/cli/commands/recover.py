"""The commands about what was disposed of: `restore` and `purge`."""

from dua_clean.api import plan_file, recovery, settings
from dua_clean.cli.console import Console
from dua_clean.cli.request import Request
from dua_clean.model import display
from dua_clean.model.host import Host

_MOST_PROBLEMS = 10


def restore(request: Request, host: Host, console: Console) -> int:
    scope = settings.scope_within(request.roots, request.options, host)
    entries = []
    for one in recovery.restore(scope, request.target, request.paths, request.to):
        entries.append({"path": one.path, "outcome": one.outcome, "reasons": one.reasons})
        if one.notes:
            entries[-1]["notes"] = one.notes
        if not request.json:
            _show(one, request.to is not None, console)
    for sentence in recovery.unfinished(host) if request.to is not None else ():
        console.warn(sentence)  # its files are not in the salvage yet
    if request.json:
        console.data(plan_file.encode({"version": 1, "entries": entries}))
    elif not entries and request.to is not None:
        console.lines("Nothing is in the salvage.")
    elif not entries:
        console.lines("Nothing is in quarantine. `dua-clean rebuild` makes again what was deleted.")
        if recovery.has_salvage(host):
            console.lines("`dua-clean restore --to DIR` unpacks the files that were saved from it.")
    return int(any(entry["reasons"] for entry in entries))


def _show(one: recovery.Restored, is_salvage: bool, console: Console) -> None:
    line = f"{one.outcome:<9}{console.size(one.size_bytes):>10}  {console.path(one.path)}"
    said = [console.sentence(reason) for reason in one.reasons]
    if is_salvage:
        start = "not unpacked: " if one.outcome == "refused" else ""
        said = [*(start + reason for reason in said), *map(console.sentence, one.notes)]
        console.lines(line, *(f"{'':<21}{sentence}" for sentence in said[:_MOST_PROBLEMS]))
        if len(said) > _MOST_PROBLEMS:
            console.lines(f"{'':<21}and {len(said) - _MOST_PROBLEMS:,} more")
    elif one.outcome == "gone":
        console.lines(f"{line}  (another run restored or purged it first)")
    else:
        console.lines(line + "".join(f"  (still in quarantine: {reason})" for reason in said))


def purge(request: Request, host: Host, console: Console) -> int:
    done = recovery.purge(host, request.options, request.paths)
    for sentence in done.notes + done.problems:
        console.warn(sentence)
    if request.json:
        listed = [
            {
                "batch": b.name,
                "sizeBytes": b.size,
                "paths": [i.path for i in b.items],
                "salvage": [a.path for a in b.archives],
                "outcome": outcome,
            }
            for b, outcome in done.batches
        ]
        console.data(plan_file.encode({"version": 1, "dryRun": not request.yes, "batches": listed}))
        return int(bool(done.problems))
    for batch, outcome in done.batches:
        console.lines(f"{outcome:<8}{console.size(batch.size):>10}  {batch.name}")
        console.lines(*(f"{'':<22}{console.path(item.path or item.slot)}" for item in batch.items))
        console.lines(*(f"{'':<22}the salvage of {console.path(a.path or a.file)}" for a in batch.archives))
    if done.newer:
        kept = display.count(done.newer, "newer batch", "newer batches")
        console.lines(f"Kept {kept}; --all takes every batch.")
    closing = display.freed(done.freed, request.format) or "Done."
    if not request.yes:
        closing = "Dry run: nothing was changed."
        closing += f" To go ahead: {request.again_with('--yes')}" if done.batches or done.notes else ""
    console.lines(
        closing if done.batches or done.newer or done.notes else "Nothing is in quarantine or in the salvage."
    )
    return int(bool(done.problems))
