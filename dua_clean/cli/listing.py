"""Candidates and results as text."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence

from dua_clean import display
from dua_clean.cli.console import Console
from dua_clean.model.candidate import Candidate, Kind, Outcome, Result, Tier
from dua_clean.model.reasons import Reason, Status
from dua_clean.scan.groups import Forest, Group, outline
from dua_clean.scan.totals import Totals

_COLOURS = {
    **dict.fromkeys(("ready", "ok", "removed", "quarantined", "trashed"), "green"),
    **dict.fromkeys(("review", "skip"), "yellow"),
    **dict.fromkeys(("hold", "refused", "failed"), "red"),
    "gone": "dim",
}


def table(candidates: Sequence[Candidate], console: Console, count_hard_links: bool) -> Iterator[str]:
    """Grouped and largest first. Whatever is not plainly ready has its reason under it."""
    now = time.time()
    rows: list[tuple[str, str, str, str, str, str]] = []
    for depth, node in outline(Forest(candidates, count_hard_links).top):
        indent = "  " * depth
        if isinstance(node, Group):
            title = f"{console.path(node.path).rstrip('/')}/ ({len(node.members)})"
            size, age = console.size(node.totals.size), display.age(now - node.newest) if node.newest else "-"
            rows.append((size, "", age, display.escape(node.tool), indent + console.paint(title, "bold"), ""))
            continue
        title = indent + console.path(node.path)
        if node.find.kind in (Kind.TOOLCHAIN, Kind.ORPHAN):
            title += f"  ({display.escape(node.find.label)})"
        why = "" if node.proven else f"{indent}  {console.sentence(str(node.reasons[0]))}"
        size, age = ("-", "-")
        if node.usage.entries:
            size, age = console.size(node.usage.size), display.age(now - node.usage.newest)
        rows.append((size, node.verdict, age, display.escape(node.find.ecosystem), title, why))
    if not rows:
        return
    sizes = max(4, *(len(row[0]) for row in rows))
    kinds = max(4, *(len(row[3]) for row in rows))
    yield console.paint(f"{'SIZE':>{sizes}}  {'STATUS':<7}  {'AGE':>4}  {'TYPE':<{kinds}}  PATH", "dim")
    for size, verdict, age, kind, title, why in rows:
        status = console.paint(f"{verdict:<7}", _COLOURS.get(verdict, "dim"))
        yield f"{size:>{sizes}}  {status}  {age:>4}  {kind:<{kinds}}  {title}"
        if why:
            yield " " * (sizes + kinds + 19) + console.paint(why, "dim")


def summary(
    candidates: Sequence[Candidate], console: Console, count_hard_links: bool, hidden: bool
) -> list[str]:
    """What was kept, then the total."""
    statuses = Counter(candidate.status for candidate in candidates)
    has_caches = any(c.find.kind is Kind.CACHE and c.status is Status.SKIP for c in candidates)
    kept = {
        Status.SKIP: "in use, pinned or left to their tool" if has_caches else "in use, locked or pinned",
        Status.HOLD: "held by a check that could not finish",
        Status.REFUSED: "refused (--show-refused says why)" if hidden else "refused",
        Status.GONE: "gone already",
    }
    lines = []
    if parts := [f"{statuses[status]:,} {phrase}" for status, phrase in kept.items() if statuses[status]]:
        lines.append(f"Not ready: {'; '.join(parts)}.")
    if doubtful := [
        candidate for candidate in candidates if candidate.ready and candidate.tier is Tier.REVIEW
    ]:
        lines.append(
            f"For review (needs --allow-review): {amount(Totals(doubtful, count_hard_links), console)}."
        )
    proven = Totals((candidate for candidate in candidates if candidate.proven), count_hard_links)
    total = f"Total ready: {amount(proven, console)}." if candidates else "Nothing found."
    return [*lines, console.paint(total, "bold")]


def amount(totals: Totals, console: Console) -> str:
    said = f"{console.size(totals.size)} in {display.count(totals.count, 'directory', 'directories')}"
    if totals.reclaim == totals.size:
        return said
    return f"{said}, of which {console.size(totals.reclaim)} can be freed (the rest is hard-linked)"


def result_line(result: Result, console: Console) -> str:
    candidate = result.candidate
    outcome = console.paint(f"{result.outcome:<11}", _COLOURS[result.outcome])
    line = f"{outcome} {console.size(candidate.usage.size):>10}  {console.path(candidate.path)}"
    if result.outcome is Outcome.QUARANTINED:
        return line
    why = result.detail if result.detail or result.disposed else str(candidate.reasons[0])
    return f"{line}  ({console.sentence(why)})" if why else line


def reason_line(reason: Reason, console: Console) -> str:
    effect = reason.effect
    return f"  {console.paint(f'{effect:<7}', _COLOURS[effect])}  {console.sentence(str(reason))}"
