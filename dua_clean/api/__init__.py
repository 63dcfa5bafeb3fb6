"""The one application layer: the command line and the TUI call it, and so may any program.

The manual's page on the API describes the names in `__all__`. The modules of this package are private.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from dua_clean.api import jobs, settings
from dua_clean.api.scans import AsyncScan, Scan, run_in
from dua_clean.api.settings import Path, Paths
from dua_clean.model.action import Mode
from dua_clean.model.candidate import Candidate, Choice, Kind, Outcome, Result, Saved, Tier
from dua_clean.model.host import Host, InputError
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, Status

if TYPE_CHECKING:
    from dua_clean.api.accounting import Account
    from dua_clean.api.past import PastBatch
    from dua_clean.api.rebuilding import Rebuilt
    from dua_clean.api.recovery import Restored

__all__ = [
    "AsyncScan",
    "Candidate",
    "Code",
    "InputError",
    "Kind",
    "Mode",
    "Outcome",
    "Reason",
    "Result",
    "Saved",
    "Scan",
    "Status",
    "Tier",
    "dispose",
    "explain",
    "history",
    "keep",
    "kept",
    "rebuild",
    "restore",
    "scan",
    "scan_async",
    "space",
]


def scan(roots: Paths = (), **options: object) -> Scan:
    """Iterate over the candidates under `roots`, each as soon as its verdict is sure."""
    return Scan(settings.scope_of(roots, settings.options_of(options), Host.current()))


def scan_async(roots: Paths | Scope = (), **options: object) -> AsyncScan:
    """As `scan`, for `async for`. It starts at once, in a process of its own."""
    if isinstance(roots, Scope):  # the TUI's, which shows every row and marks a goal's
        return AsyncScan(roots)
    scope = settings.scope_of(roots, settings.options_of(options), Host.current())
    return AsyncScan(scope, partial(jobs.scan_in_parts, narrow=True))


def explain(path: Path, roots: Paths = (), **options: object) -> Candidate:
    """One path's verdict, with every check's answer among its reasons."""
    physical, scope = settings.scope_around(
        path, roots, settings.options_of(options, for_scan=False), Host.current()
    )
    with run_in(scope) as run:
        return run.explain(physical)


def dispose(
    paths: Path | Candidate | Iterable[Path | Candidate], roots: Paths = (), **options: object
) -> list[Result]:
    """Dispose of each path that passes the guard now, and lies in home or one of `roots`.

    A candidate from a trim scan is only ever trimmed.
    """
    from dua_clean.api.disposing import Disposal

    host, parsed = Host.current(), settings.options_of(options, for_scan=False)
    roots = settings.several(roots)
    spellings = settings.spellings(roots, host)
    choices = [
        Choice.of(one)._replace(allow_review=parsed.allow_review)
        if isinstance(one, Candidate)
        else Choice(settings.as_listed(one, spellings, host), allow_review=parsed.allow_review)
        for one in settings.several(paths)
    ]
    trims = {one.path for one in choices if parsed.trim or (one.shown and one.shown.find.is_trim)}
    results: dict[str, Result] = {}
    for trim in sorted({choice.path in trims for choice in choices} or {False}, reverse=True):
        with run_in(settings.scope_within(roots, parsed._replace(trim=trim), host)) as run:
            checked = run.select([choice for choice in choices if (choice.path in trims) == trim])
            disposal = Disposal(run, "api.dispose", checked)
            results |= {result.path: result for result in (*disposal.dropped, *disposal.carry_out())}
    in_order = dict.fromkeys((*(choice.path for choice in choices), *results))
    return [results[path] for path in in_order if path in results]


def restore(
    batch: str | None = None, paths: Paths = (), roots: Paths = (), to: Path | None = None
) -> list[Restored]:
    """Put back a quarantined batch, the newest by default, or only these paths.

    With `to`, unpack its salvage under that directory instead.
    """
    from dua_clean.api import recovery

    scope = settings.scope_within(roots, settings.options_of({}), Host.current())
    return list(recovery.restore(scope, batch, settings.several(paths), to))


def rebuild(target: Path | None = None) -> list[Rebuilt]:
    """Run the saved steps for a batch, the newest by default, or for what was removed at or under a path."""
    from dua_clean.api import rebuilding

    host = Host.current()
    selected = rebuilding.select(host, None if target is None else os.fspath(target))
    return list(rebuilding.run(host, selected))


def history() -> list[PastBatch]:
    """Past disposals, oldest first."""
    from dua_clean.api import past

    return past.history(Host.current())


def space(directory: Path | None = None, **options: object) -> Account:
    """Every byte under a directory, home by default, by bucket."""
    from dua_clean.api import accounting

    if unusable := [name for name in options if name not in accounting.OPTIONS]:
        raise InputError(f"{unusable[0]} does not apply to space, which accounts for every byte.")
    with run_in(accounting.scope_of(directory, settings.options_of(options), Host.current())) as run:
        return accounting.account(run)


def keep(paths: Paths, remove: bool = False) -> None:
    """Add these paths to the config's `protect`, or take them out of it."""
    from dua_clean.api import keeping

    keeping.keep(Host.current(), settings.several(paths), remove)


def kept() -> list[str]:
    """The entries of `protect`."""
    from dua_clean.api import keeping

    return keeping.kept(Host.current())
