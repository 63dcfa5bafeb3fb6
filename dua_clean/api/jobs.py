"""The TUI's other slow work. Each job is a generator for `Background`, and yields messages."""

import os
import stat
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dua_clean import paths
from dua_clean.api import summary
from dua_clean.api.runs import Run
from dua_clean.disposal.modes import fit_for_mode
from dua_clean.evidence import mounts, tree
from dua_clean.model.action import Mode
from dua_clean.model.candidate import Candidate, Choice, Result, Usage
from dua_clean.model.content import Walk
from dua_clean.model.host import InputError
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Reason
from dua_clean.workers.pool import Job, Pool


class Rechecked(NamedTuple):
    """A candidate as it stands for each mode, since quarantine and trash can be out of reach."""

    by_mode: dict[Mode | None, Candidate]


class Entry(NamedTuple):
    """A file or directory inside a candidate."""

    path: str
    is_directory: bool
    usage: Usage


def recheck(scope: Scope, choices: list[Choice], modes: tuple[Mode | None, ...]) -> Iterator[Rechecked]:
    with Run(scope) as run:
        for batch in run.scanner.recheck(choices):
            for candidate in batch:
                yield Rechecked({mode: fit_for_mode(candidate, mode, scope.host) for mode in modes})


def dispose(
    scope: Scope, going: list[Candidate], mode: Mode | None, sizes: str
) -> Iterator[Result | list[str]]:
    """Each result, then the summary. `mode` is the one chosen on screen, whatever the scope names."""
    results = []
    with Run(replace(scope, options=scope.options._replace(mode=mode))) as run:
        disposer = run.begin_disposal()
        for result in run.dispose(going):
            results.append(result)
            yield result
        warnings = [*disposer.finished, *disposer.unfinished, *disposer.warnings]
    yield summary.sentences(results, disposer.freed, sizes) + warnings


def look_inside(scope: Scope, directory: str) -> Iterator[list[Entry]]:
    """The entries of a directory with their sizes. No symlink is followed and no mount entered."""
    if os.path.realpath(directory) != directory:
        raise InputError(f"{directory} has become a symlink.")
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
