"""The TUI's jobs that read or undo earlier disposals."""

from collections.abc import Iterator
from typing import NamedTuple

from dua_clean.api import past, rebuilding, recovery
from dua_clean.api.jobs import Unfinished
from dua_clean.disposal.salvage import Archive as Archive
from dua_clean.model import paths
from dua_clean.model.candidate import Outcome, Result
from dua_clean.model.host import Host
from dua_clean.model.options import Options, Scope


class Past(NamedTuple):
    batches: list[past.PastBatch]
    with_steps: set[str]  # the batches that `rebuild` can run something for
    back: set[tuple[str, str]]
    left_out: str | None


class WayBack(NamedTuple):
    stored: list[str]  # in quarantine
    steps: list[rebuilding.Rebuild]  # for the rest, unless it exists again
    has_salvage: bool = False


def past_runs(scope: Scope) -> Iterator[Past]:
    host = scope.host
    with_steps, back = rebuilding.batches_with_recipes(host), rebuilding.back_again(host)
    yield Past(past.history(host), with_steps, back, past.left_out(host))


def purge(scope: Scope, batch: str) -> Iterator[recovery.Purge]:
    yield recovery.purge(scope.host, Options(), [batch])


def way_back(scope: Scope, batch: str, path: str | None) -> Iterator[WayBack]:
    """For what a batch took, or what it took at a path."""
    host, under = scope.host, path or "/"
    runs = [run for run in past.history(host) if run.batch == batch]
    stored = [one for run in runs for one in run.restorable]
    saved = rebuilding.select(host, batch) if batch in rebuilding.batches_with_recipes(host) else []
    standing = rebuilding.in_the_way(saved)
    missing = [one for one in saved if one.path not in standing and not paths.nearest(one.path, stored)]
    steps = rebuilding.with_their_workspaces(
        [one for one in missing if paths.within(one.path, under)],
        (one for one in missing if not paths.within(one.path, under)),
    )
    has_salvage = any(paths.within(one.path, under) for run in runs for one in run.salvage)
    yield WayBack([one for one in stored if path in (None, one)], steps, has_salvage)


def rebuild(scope: Scope, shown: list[rebuilding.Rebuild]) -> Iterator[str | rebuilding.Rebuilt]:
    yield from rebuilding.follow(scope.host, shown)


def unreported(host: Host, stopped: Unfinished) -> list[Result]:
    """What a disposal had done, but not yet said, when its process was ended."""
    outcomes: dict[str, str] = {}
    for batch in past.history(host):
        if batch.batch == stopped.batch:
            outcomes = {entry.path: entry.outcome for entry in batch.entries}
            outcomes |= dict.fromkeys(batch.restorable, Outcome.QUARANTINED)
    return [
        Result(candidate, Outcome(outcome), stopped.batch if outcome == Outcome.QUARANTINED else "")
        for path, candidate in stopped.waiting.items()
        if (outcome := outcomes.get(path, "")) in (Outcome.REMOVED, Outcome.QUARANTINED, Outcome.TRASHED)
    ]


def stopped_early(host: Host, stopped: Unfinished, results: list[Result]) -> list[str]:
    lines = ["Stopped early. What had not been begun is untouched.", *recovery.unfinished(host)]
    if any(result.detail == stopped.batch for result in results):
        lines.append(f"To undo the quarantine: dua-clean restore {stopped.batch}")
    return lines
