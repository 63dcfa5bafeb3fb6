"""The journal's line on a whole run: its command, its totals, and what stayed and why."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from dua_clean.disposal import journal
from dua_clean.model.candidate import Candidate, Outcome, Result, largest_first
from dua_clean.model.host import Host
from dua_clean.model.reasons import Status
from dua_clean.model.secrets import without_secrets
from dua_clean.model.totals import Totals

_MOST_NAMED = 20
_LONGEST = 400


def write(
    host: Host,
    batch: str,
    command: str,
    results: Sequence[Result],
    stayed: Iterable[Candidate],
    remark: str,
    cut_short: Mapping[str, str],
) -> None:
    """`stayed` are those that were not tried. Only the largest are named, and the rest are counted.

    `cut_short` has a word for each path that was to go when the run was interrupted.
    """

    def verdict(candidate: Candidate) -> str:
        return cut_short.get(candidate.path) or ("not chosen" if candidate.proven else str(candidate.verdict))

    tried = [result for result in results if result.disposed or result.outcome is Outcome.FAILED]
    stopped = (
        result.candidate for result in results if not result.disposed and result.outcome is not Outcome.FAILED
    )
    kept = largest_first(
        {one.path: one for one in (*stayed, *stopped) if one.status is not Status.GONE}.values()
    )
    kept.sort(key=lambda one: one.status is Status.REFUSED)
    removed = (result.as_freed() for result in tried if result.outcome in (Outcome.REMOVED, Outcome.TRIMMED))
    name = journal.MAIN if tried else journal.QUIET
    journal.Journal(host, batch, name).write(
        "run",
        path="",
        command=command[: 4 * _LONGEST],
        totals=Counter(str(result.outcome) for result in tried) + Counter(map(verdict, kept)),
        freedBytes=Totals(removed).reclaim,
        stayed=[
            {"path": one.path, "status": verdict(one), "sizeBytes": one.usage.size, "reason": _reason(one)}
            for one in kept[:_MOST_NAMED]
        ],
        remark=remark,
    )
    if not tried:
        journal.make_room(host, name)


def _reason(candidate: Candidate) -> str:
    return "" if candidate.proven else without_secrets(str(candidate.reasons[0]))[:_LONGEST]
