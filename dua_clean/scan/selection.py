"""`--min-size`, `--older-than` and `--top`: conveniences that narrow a scan, never safety signals."""

import time
from collections.abc import Iterator
from functools import partial
from os import fsencode

from dua_clean.evidence import tree
from dua_clean.model.candidate import Candidate, largest_first
from dua_clean.model.options import Options
from dua_clean.model.reasons import Code, Status
from dua_clean.scan.scanner import Scanner
from dua_clean.workers.pool import Job, Pool


def filtered_scan(scanner: Scanner) -> Iterator[list[Candidate]]:
    """As `Scanner.scan`. Age and rank need the whole scan, so with those the candidates come last."""
    filters = scanner.scope.options
    deferred: list[Candidate] = []
    defer = filters.older_than is not None or filters.top is not None
    for batch in scanner.scan():
        # The size of a held candidate is only a lower bound.
        batch = [c for c in batch if c.usage.size >= filters.min_size or not _fully_sized(c)]
        deferred += batch if defer else ()
        yield [] if defer else batch
    if filters.older_than is not None:
        deferred = _older(scanner, deferred, time.time() - filters.older_than)
    if filters.top is not None:
        deferred = _largest(deferred, filters.top, filters)
    yield deferred


def _fully_sized(candidate: Candidate) -> bool:
    return candidate.status is not Status.HOLD or all(
        r.code not in (Code.UNREADABLE, Code.INTERNAL_ERROR) for r in candidate.reasons
    )


def _older(scanner: Scanner, candidates: list[Candidate], moment: float) -> list[Candidate]:
    old = [candidate for candidate in candidates if candidate.usage.newest <= moment]
    projects = {candidate.find.project or "/" for candidate in old} - {"/", scanner.scope.host.home}
    active = _changed_since(scanner.pool, moment, projects)
    return [candidate for candidate in old if candidate.find.project not in active]


def _largest(candidates: list[Candidate], top: int, options: Options) -> list[Candidate]:
    """The `top` largest that can go. Larger ones that must stay are listed too, with their reasons."""
    kept = []
    for candidate in largest_first(candidates):
        if not top:
            break
        kept.append(candidate)
        top -= candidate.ready and options.takes(candidate.tier)
    return kept


def _changed_since(pool: Pool, moment: float, directories: set[str]) -> set[str]:
    """Those of the directories in which something was modified after `moment`, or that gave no answer."""
    changed: set[str] = set()
    jobs: dict[str, Job] = {}

    def heard(directory: str, is_changed: object) -> None:
        if is_changed:
            changed.add(directory)
            pool.cancel(jobs[directory])

    for directory in directories:
        answer = partial(heard, directory)
        jobs[directory] = Job(tree.changed_since, (moment,), [fsencode(directory)], answer, answer)
        pool.add(jobs[directory])
    while pool.jobs:
        pool.step(0.1)
    return changed
