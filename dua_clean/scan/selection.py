"""`--min-size`, `--older-than` and `--top`: conveniences that narrow a scan, never safety signals."""

import time
from collections.abc import Iterator

from dua_clean.model.candidate import Candidate, largest_first
from dua_clean.model.options import Options
from dua_clean.model.reasons import Code, Status
from dua_clean.scan.ages import with_ages
from dua_clean.scan.scanner import Scanner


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
        moment = time.time() - filters.older_than
        deferred = [c for c in with_ages(scanner, deferred, filters.older_than) if c.last_change <= moment]
    if filters.top is not None:
        deferred = _largest(deferred, filters.top, filters)
    yield deferred


def _fully_sized(candidate: Candidate) -> bool:
    return candidate.status is not Status.HOLD or all(
        r.code not in (Code.UNREADABLE, Code.INTERNAL_ERROR) for r in candidate.reasons
    )


def _largest(candidates: list[Candidate], top: int, options: Options) -> list[Candidate]:
    """The `top` largest that can go. Larger ones that must stay are listed too, with their reasons."""
    kept = []
    for candidate in largest_first(candidates):
        if not top:
            break
        kept.append(candidate)
        top -= candidate.ready and options.takes(candidate.tier)
    return kept
