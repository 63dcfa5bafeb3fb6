"""A candidate is as old as the last change in it or in its project. Our own removals are no change."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dua_clean.model import paths
from dua_clean.model.candidate import Candidate
from dua_clean.model.content import Walk
from dua_clean.model.reasons import Reason
from dua_clean.scan.scanner import Scanner
from dua_clean.system import tree
from dua_clean.system.pool import Job, Pool

TODAY = 86400
_GLANCE_PROJECTS, _GLANCE_ENTRIES = 50, 10_000  # in all

Look = Callable[..., tuple[float, list[bytes]]]


class OwnChange(NamedTuple):
    """A time in which dua-clean itself changed the entries of a directory."""

    directory: str
    began: float
    ended: float
    is_deep: bool = False  # or of any directory below it


def with_ages(
    scanner: Scanner,
    candidates: Sequence[Candidate],
    own: Sequence[OwnChange],
    recent: float = TODAY,
    glance: bool = False,
) -> list[Candidate]:
    """Sets `project_changed`. It looks no further once it finds a change in the last `recent` seconds.

    A `glance` costs little whatever the trees, and so may miss a change. Nothing is selected by it.
    """
    enough, ours = time.time() - recent, _by_directory(own)
    touched = {one.path: partial(_last_change_but, ours[one.path]) for one in candidates if one.path in ours}
    if inside := _last_changes(scanner.pool, touched, {}, enough):
        candidates = [
            replace(one, usage=one.usage._replace(newest=min(one.usage.newest, inside[one.path])))
            if inside.get(one.path)
            else one
            for one in candidates
        ]

    members: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        members.setdefault(candidate.find.project or "/", []).append(candidate)
    for no_project in ("/", scanner.scope.host.home):
        members.pop(no_project, None)
    newest = {project: max(one.usage.newest for one in its) for project, its in members.items()}
    old = [project for project in members if newest[project] <= enough]
    look: Look = tree.last_change
    if glance and old:
        old = sorted(old, key=lambda one: -sum(c.usage.reclaim for c in members[one]))[:_GLANCE_PROJECTS]
        look = partial(tree.glance, _GLANCE_ENTRIES // len(old))
    looks = {
        project: partial(_last_change_but, ours[project]) if project in ours else look for project in old
    }
    sized = {p: frozenset(os.fsencode(one.path) for one in members[p] if one.usage.entries) for p in old}
    for project, moment in _last_changes(scanner.pool, looks, sized, enough).items():
        newest[project] = max(newest[project], moment)
    return [
        replace(one, project_changed=moment)
        if (moment := newest.get(one.find.project or "", 0)) > one.usage.newest
        else one
        for one in candidates
    ]


def _last_changes(
    pool: Pool, looks: Mapping[str, Look], skip: Mapping[str, frozenset[bytes]], enough: float
) -> dict[str, float]:
    changed = dict.fromkeys(looks, 0.0)
    jobs: dict[str, Job] = {}

    def heard(top: str, moment: float) -> None:
        changed[top] = max(changed[top], moment)
        if moment > enough:
            pool.cancel(jobs[top])

    def ended(top: str, failure: Reason | None) -> None:
        del jobs[top]
        if failure and changed[top] <= enough:
            changed[top] = time.time()  # what gave no answer is not known to be old

    for top, look in looks.items():
        fixed = (top, enough, skip.get(top, frozenset()))
        jobs[top] = Job(look, fixed, tree.start(top), partial(heard, top), partial(ended, top))
        pool.add(jobs[top])
    while jobs:
        pool.step(0.1)
    return changed


def _by_directory(own: Sequence[OwnChange]) -> dict[str, list[OwnChange]]:
    """For each directory, the changes at or below it."""
    found: dict[str, list[OwnChange]] = {}
    for change in own:
        for directory in (change.directory, *paths.ancestors(change.directory)):
            found.setdefault(directory, []).append(change)
    return found


def _last_change_but(
    own: list[OwnChange], top: str, enough: float, skip: frozenset[bytes], todo: list[bytes]
) -> tuple[float, list[bytes]]:
    """As `tree.last_change`, without the times that our own changes gave to directories."""
    walk = Walk(top, rows=True, skip=skip | {b".git"})
    sums, todo = tree.measure(walk, todo)
    exact: dict[str, list[OwnChange]] = {}
    for change in own:
        exact.setdefault("" if change.is_deep else change.directory, []).append(change)
    newest = 0
    for raw, row in tree.combine(walk, [sums]).rows.each():
        path, modified = os.fsdecode(raw), row.modified // 10**9
        around = (
            *exact.get(path, ()),
            *(one for one in exact.get("", ()) if paths.within(path, one.directory)),
        )
        is_ours = path == top or any(one.began <= modified <= one.ended for one in around)
        newest = max(newest, row.newest_file // 10**9, 0 if is_ours else modified)
    return newest, [] if newest > enough else todo
