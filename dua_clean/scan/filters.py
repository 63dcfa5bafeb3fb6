"""`--min-size`, `--older-than` and `--top`: conveniences that narrow a scan, never safety signals."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass

from dua_clean.model import Candidate, Status, Tier, largest_first
from dua_clean.scan.survey import Survey


@dataclass(frozen=True)
class Filters:
    min_size: int = 0
    older_than: float | None = None  # seconds
    top: int | None = None
    tiers: frozenset[Tier] = frozenset((Tier.CACHE_SAFE, Tier.ORPHAN))  # the ones that `top` counts


def filtered_scan(survey: Survey, filters: Filters) -> Iterator[list[Candidate]]:
    """As `Survey.scan`. Age and rank need the whole scan, so with those the candidates come last."""
    deferred: list[Candidate] = []
    defer = filters.older_than is not None or filters.top is not None
    for batch in survey.scan():
        # The size of a held candidate is only a lower bound.
        batch = [c for c in batch if c.usage.size >= filters.min_size or not _fully_sized(c)]
        deferred += batch if defer else ()
        yield [] if defer else batch
    if filters.older_than is not None:
        deferred = _older(survey, deferred, time.time() - filters.older_than)
    if filters.top is not None:
        deferred = _largest(deferred, filters.top, filters.tiers)
    yield deferred


def _fully_sized(candidate: Candidate) -> bool:
    return candidate.status is not Status.HOLD or all(r.code != "unreadable" for r in candidate.reasons)


def _older(survey: Survey, candidates: list[Candidate], moment: float) -> list[Candidate]:
    old = [candidate for candidate in candidates if candidate.usage.newest <= moment]
    projects = {candidate.find.project or "/" for candidate in old} - {"/", survey.scope.host.home}
    active = survey.changed_since(moment, projects)
    return [candidate for candidate in old if candidate.find.project not in active]


def _largest(candidates: list[Candidate], top: int, tiers: frozenset[Tier]) -> list[Candidate]:
    """The `top` largest that can go. Larger ones that must stay are listed too, with their reasons."""
    kept = []
    for candidate in largest_first(candidates):
        if not top:
            break
        kept.append(candidate)
        top -= candidate.ready and candidate.tier in tiers
    return kept
