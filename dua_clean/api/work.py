"""The jobs that scan, check or change something. `jobs` names them without loading this."""

import os
import stat
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dua_clean.api import background, keeping
from dua_clean.api.disposing import Disposal
from dua_clean.api.jobs import Begun, Entry, Rechecked
from dua_clean.api.runs import Run
from dua_clean.disposal.modes import fit_for_mode
from dua_clean.model import paths
from dua_clean.model.action import Mode
from dua_clean.model.candidate import Candidate, Choice, Result
from dua_clean.model.content import Walk
from dua_clean.model.options import Config, Scope
from dua_clean.model.progress import Progress
from dua_clean.model.reasons import Code, Reason
from dua_clean.model.usage import Usage
from dua_clean.scan.ages import TODAY
from dua_clean.scan.selection import Goal, for_goal
from dua_clean.system import config, mounts, tree
from dua_clean.system.pool import Job, Pool

_PER_MESSAGE = 50
_SEND_EVERY = 0.05


def scan_in_parts(scope: Scope, narrow: bool = False) -> Iterator[tuple[list[Candidate], Progress] | Goal]:
    """Messages small enough that reading one never delays a key press.

    A goal may `narrow` them to what it chooses. Otherwise it is a message of its own.
    """
    with Run(scope) as run:
        run.scanner.may_correct = not narrow
        sent, latest = 0.0, dict[str, Candidate]()  # a row may come again, corrected
        for batch in run.scan_for_goal() if narrow else run.scan():
            latest |= {one.path: one for one in batch}
            if batch or time.monotonic() - sent > _SEND_EVERY:
                sent = time.monotonic()
                for start in range(0, len(batch) or 1, _PER_MESSAGE):
                    yield batch[start : start + _PER_MESSAGE], Progress(run.progress.seen)
        found = run.with_ages(list(latest.values()), recent=0 if scope.options.has_goal else TODAY)
        run.progress.ages = {one.path: one.project_changed for one in found if one.project_changed}
        if scope.options.has_goal and not narrow:
            yield for_goal(map(run.fit, found), scope.options, scope.roots)
    yield [], run.progress


def refresh(scope: Scope, wanted: list[str]) -> Iterator[Candidate]:
    with Run(scope) as run:
        batches = run.scanner.recheck([Choice(path, allow_review=True) for path in wanted])
        yield from run.with_ages([candidate for batch in batches for candidate in batch])


def recheck(scope: Scope, choices: list[Choice], modes: tuple[Mode | None, ...]) -> Iterator[Rechecked]:
    """Only a disposal learns that there is too much to save, so that reason is carried over."""
    shown = {choice.path: choice.shown.reasons for choice in choices if choice.shown}
    with Run(scope) as run:
        for batch in run.scanner.recheck(choices):
            for fresh in batch:
                learnt = (reason for reason in shown.get(fresh.path, ()) if reason.code is Code.UNVOUCHED)
                candidate = fresh.with_reasons(*learnt)
                yield Rechecked({mode: fit_for_mode(candidate, mode, scope.host) for mode in modes})


def dispose(
    scope: Scope, going: list[Candidate], mode: Mode | None, size_format: str
) -> Iterator[Begun | Result | list[str]]:
    """The batch, each result, and last the summary; it tells how far it is. `mode` was chosen on screen."""
    with Run(replace(scope, options=scope.options._replace(mode=mode))) as run:
        disposer, disposal = run.begin_disposal(), Disposal(run, "dua-clean (in the TUI)", going)
        yield Begun(disposer.journal.batch)
        yield from disposal.carry_out(tell=background.tell)
        closing = disposal.sentences(size_format)
    yield [*closing, *disposer.finished, *disposer.unfinished, *disposal.warnings]


def keep(scope: Scope, wanted: list[str], remove: bool) -> Iterator[Config]:
    keeping.keep(scope.host, wanted, remove)
    yield config.load(scope.host)


def look_inside(scope: Scope, directory: str) -> Iterator[list[Entry]]:
    """The entries of a directory with their sizes, or no message if it is a directory no longer.

    No symlink is followed and no mount entered.
    """
    if os.path.realpath(directory) != directory or not os.path.isdir(directory):
        return
    entries: list[Entry] = []
    mount_points = mounts.mount_points()

    def measured(walk: Walk, parts: list[tree.Sums], failure: Reason | None) -> None:
        entries.append(Entry(walk.top, True, Usage() if failure else tree.combine(walk, parts).usage))

    with Pool(scope.options.threads) as pool:
        for name in os.listdir(directory):
            path = paths.child(directory, name)
            try:
                status = os.lstat(path)
            except FileNotFoundError:
                continue
            if stat.S_ISDIR(status.st_mode) and path not in mount_points:
                walk = Walk(path, scope.options.apparent_size, scope.options.count_hard_links)
                parts: list[tree.Sums] = []
                pool.add(
                    Job(tree.measure, (walk,), tree.start(path), parts.append, partial(measured, walk, parts))
                )
            else:
                size = status.st_size if scope.options.apparent_size else status.st_blocks * 512
                entries.append(Entry(path, False, Usage(size, size, 1, status.st_mtime)))
        while pool.jobs:
            pool.step(1)
    yield entries
