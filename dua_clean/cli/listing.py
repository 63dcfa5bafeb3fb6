"""Candidates and results as text."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from dua_clean.api import summary
from dua_clean.cli.console import Console
from dua_clean.model import display, paths
from dua_clean.model.action import RemovePaths, RunCommand
from dua_clean.model.candidate import Candidate, Kind, Result, largest_first
from dua_clean.model.groups import Forest, Group, Node, in_stores
from dua_clean.model.options import Options
from dua_clean.model.reasons import Code, Reason, Status
from dua_clean.model.totals import Totals

_COLOURS = {
    **dict.fromkeys(("ready", "ok", "removed", "quarantined", "trashed", "trimmed"), "green"),
    **dict.fromkeys(("review", "skip"), "yellow"),
    **dict.fromkeys(("hold", "refused", "failed"), "red"),
    "gone": "dim",
}
_LABELLED = (Kind.TOOLCHAIN, Kind.ORPHAN, Kind.WORKTREE)
_TINY = 1_000_000
_SCREENFUL = 20


class _Row(NamedTuple):
    size: str
    verdict: str
    age: str
    kind: str
    title: str
    remarks: Sequence[str] = ()


def table(candidates: Sequence[Candidate], console: Console, options: Options, fold: bool) -> Iterator[str]:
    """Grouped, with what frees the most first. Whatever is not plainly ready has its reason under it."""
    tiny = _tiny_below(candidates) if fold else 0
    rows = _Rows(console, options, tiny).under(Forest(candidates, options.count_hard_links).top, "")
    if not rows:
        return
    heading = _Row("SIZE", "STATUS", "AGE", "TYPE", "PATH")
    starts = {row[:4] for row in (heading, *rows)}  # thousands of rows begin in few ways
    sizes, _, ages, kinds = (max(map(len, column)) for column in zip(*starts, strict=True))
    ages = max(ages, 4)
    margin = " " * (6 if console.is_terminal else sizes + ages + kinds + 15)

    @cache
    def start(size: str, verdict: str, age: str, kind: str) -> str:
        status = console.paint(f"{verdict:<7}", _COLOURS.get(verdict, "dim"))
        return f"{size:>{sizes}}  {status}  {age:>{ages}}  {kind:<{kinds}}  "

    yield console.paint(f"{'SIZE':>{sizes}}  {'STATUS':<7}  {'AGE':>{ages}}  {'TYPE':<{kinds}}  PATH", "dim")
    for size, verdict, age, kind, title, remarks in rows:
        yield start(size, verdict, age, kind) + title
        for remark in remarks:
            yield margin + console.paint(remark, "dim")


def _tiny_below(candidates: Sequence[Candidate]) -> int:
    """Small beside the largest row, or very small in a long listing."""
    beside_largest = max((one.usage.size for one in candidates), default=0) // 10
    return min(_TINY, max(beside_largest, _TINY // 10 if len(candidates) > _SCREENFUL else 0))


class _Rows:
    def __init__(self, console: Console, options: Options, tiny: int) -> None:
        self._console, self._options, self._tiny = console, options, tiny
        self._now = time.time()

    def under(self, group: Group, indent: str) -> list[_Row]:
        ranked = sorted([(-self._weight(node), key, node) for key, node in group.children.items()])
        tiny = {key: node for _, key, node in ranked if self._is_tiny(node)} if self._tiny else {}
        folded = [one for node in tiny.values() for one in _members(node)]
        rows: list[_Row] = []
        for _, key, node in ranked:
            if len(folded) > 1 and key in tiny:
                continue
            if isinstance(node, Group):
                rows += (self._group(node, group, indent), *self.under(node, indent + "  "))
            else:
                rows.append(self._candidate(node, group, indent))
        if len(folded) > 1:
            size = self._console.size(self._options.leading(Totals(folded, self._options.count_hard_links)))
            counts = ", ".join(
                f"{n:,} {said}" for said, n in Counter(c.verdict for c in folded).most_common()
            )
            title = self._console.paint(f"{len(folded):,} smaller ({counts})", "dim")
            rows.append(_Row(size, "", "", "", indent + title))
        return rows

    def _size(self, node: Node) -> int:
        return self._options.leading(node.totals if isinstance(node, Group) else node.usage)

    def _weight(self, node: Node) -> int:
        sized = node.totals if isinstance(node, Group) else node.usage
        return sized.size if self._options.count_hard_links else sized.reclaim + in_stores(node)

    def _is_tiny(self, node: Node) -> bool:
        """What is held or refused is there for its reason, whatever its size."""
        size = node.totals.size if isinstance(node, Group) else node.usage.size
        return 0 < size < self._tiny and all(c.status in (Status.READY, Status.SKIP) for c in _members(node))

    def _group(self, group: Group, above: Group, indent: str) -> _Row:
        title = f"{self._path(group.path, above).rstrip('/')}/ ({len(group.members)})"
        if group.tool and group.path == self._console.home:  # which would look like all of home
            title = display.escape(
                f"{display.sort_of(group.tool, group.members[0].kind)}s ({len(group.members)})"
            )
        newest = max(member.last_change for member in group.members)
        size, age = self._console.size(self._size(group)), display.age(self._now - newest) if newest else "-"
        return _Row(size, "", age, display.escape(group.tool), indent + self._console.paint(title, "bold"))

    def _candidate(self, one: Candidate, above: Group, indent: str) -> _Row:
        console, find, usage = self._console, one.find, one.usage
        title = indent + self._path(find.path, above)
        if find.kind in _LABELLED:
            title += f"  ({display.escape(find.label)})"
        remarks = []
        if not one.proven:
            remarks.append(console.sentence(str(one.reasons[0])))
            if display.can_be_trimmed(one):
                remarks.append("--trim takes what is dead in it, even while it is in use")
        elif find.kind is Kind.WORKTREE or not one.can_be_undone:
            shown = (reason for reason in one.reasons if reason.code in (Code.MERGED, Code.OWN_COMMAND))
            remarks += (console.sentence(str(reason)) for reason in shown)
        size = age = "-"
        if usage.entries:
            leading = self._options.leading(usage)
            size, age = console.size(leading), display.age(self._now - one.last_change)
            if leading < usage.size and (rest := display.rest(one, console.size_format)):
                remarks.append(rest)
        indented = [f"{indent}  {remark}" for remark in remarks] if remarks else ()
        return _Row(size, one.verdict, age, display.escape(find.ecosystem), title, indented)

    def _path(self, path: str, above: Group) -> str:
        if not self._console.is_terminal:
            return display.escape(path)
        is_named = above.path not in ("", "/", path) and not (
            above.tool and self._console.path(above.path) == "~"
        )
        if is_named and paths.within(path, above.path):
            return display.escape(paths.relative(path, above.path))
        return self._console.path(path)


def _members(node: Node) -> list[Candidate]:
    return node.members if isinstance(node, Group) else [node]


def totals(
    candidates: Sequence[Candidate], console: Console, options: Options, hidden: bool, from_stores: int = 0
) -> list[str]:
    """What was kept, then the total. `from_stores` is what this very run will then trim."""
    proven, others = list[Candidate](), list[Candidate]()
    for candidate in candidates:
        (proven if candidate.proven else others).append(candidate)
    statuses = Counter(candidate.status for candidate in others)
    has_caches = any(c.find.kind is Kind.CACHE and c.status is Status.SKIP for c in others)
    kept = {
        Status.SKIP: "in use, pinned or left to their tool" if has_caches else "in use, locked or pinned",
        Status.HOLD: "held by a check that could not finish",
        Status.REFUSED: "refused (--show-refused says why)" if hidden else "refused",
        Status.GONE: "gone already",
    }
    lines = []
    if alive := sum(map(display.has_nothing_dead, others)):
        statuses[Status.SKIP] -= alive
        lines.append(f"Nothing is proven dead in {display.directories(alive)}.")
    if parts := [f"{statuses[status]:,} {phrase}" for status, phrase in kept.items() if statuses[status]]:
        lines.append(f"Not ready: {'; '.join(parts)}.")
    if hidden and (exposed := [candidate for candidate in others if _only_git_shows(candidate)]):
        largest = max(exposed, key=lambda candidate: candidate.usage.size)
        more = f" and {len(exposed) - 1:,} more" if len(exposed) > 1 else ""
        lines.append(
            f"Git does not ignore {console.path(largest.path)}{more} ({freed(exposed, console)})."
            " What you add to .gitignore is offered."
        )
    if idle := [c for c in others if c.status is Status.SKIP and c.can_be_overruled]:
        lines.append(f"Only weak signs of use (needs --ignore-idle): {amount(idle, console, options)}.")
    if doubtful := [candidate for candidate in others if candidate.ready]:
        lines.append(f"For review (needs --allow-review): {amount(doubtful, console, options)}.")
    in_store = sum(in_stores(candidate) for candidate in proven if candidate.find.store)
    if in_store and not from_stores and not any(candidate.kind is Kind.CACHE for candidate in candidates):
        size = console.size(in_store)
        lines.append(f"Stores hold {size} more for these alone, which `--all --trim` frees once they go.")
    total = f"Total ready: {amount(proven, console, options)}." if candidates else "Nothing found."
    if from_stores:
        its_own = f"{freed(proven, console)} in {display.directories(len(proven))}"
        total = f"Total ready: {its_own}, and {console.size(from_stores)} more in the stores."
    return [*lines, console.paint(total, "bold")]


def _only_git_shows(candidate: Candidate) -> bool:
    if candidate.status is not Status.REFUSED:
        return False
    return {one.code for one in candidate.reasons if one.status is Status.REFUSED} == {Code.NOT_IGNORED}


def moved(candidates: Sequence[Candidate], console: Console) -> str:
    """What a quarantine or the trash would hold."""
    return console.size(Totals(candidates).size)


def freed(candidates: Sequence[Candidate], console: Console) -> str:
    """What removing these would free."""
    return _promise(candidates, Totals(candidates).reclaim, console)


def amount(candidates: Sequence[Candidate], console: Console, options: Options) -> str:
    totals = Totals(candidates, options.count_hard_links)
    directories = display.directories(totals.count)
    promise = _promise(candidates, totals.reclaim, console)
    if options.trim and candidates:
        return f"{promise} that is dead in {directories}"
    if totals.reclaim == totals.size:
        return f"{promise} in {directories}"
    if options.count_hard_links:
        return f"{console.size(totals.size)} in {directories}, of which {promise} can be freed"
    how = (
        "is cloned or hard-linked and "
        if any(one.usage.cloned for one in candidates)
        else "is hard-linked and "
    )
    if any(isinstance(one.find.action, RunCommand) for one in candidates):
        how = ""
    return f"{promise} in {directories}; {console.size(totals.size - totals.reclaim)} more {how}stays"


def _promise(candidates: Sequence[Candidate], reclaim: int, console: Console) -> str:
    """Clones keep their blocks, and a tool's own command may take only a part."""
    is_bound = any(one.usage.up_to or isinstance(one.find.action, RunCommand) for one in candidates)
    return f"up to {console.size(reclaim)}" if is_bound else console.size(reclaim)


def print0(candidates: Iterable[Candidate], console: Console) -> None:
    """Where only parts go, it prints those, since whoever reads this may well remove them."""
    named: list[str] = []
    for candidate in largest_first(candidates):
        if isinstance(candidate.find.action, RemovePaths):
            named += candidate.find.action.paths
        elif not candidate.find.is_trim and candidate.kind is not Kind.EXTRA:
            named.append(candidate.path)
    console.data(b"".join(os.fsencode(path) + b"\0" for path in named))


def result_lines(result: Result, console: Console) -> list[str]:
    outcome = console.paint(f"{result.outcome:<11}", _COLOURS[result.outcome])
    line = f"{outcome} {console.size(summary.size_of([result])):>10}  {console.path(result.path)}"
    remarks = [console.sentence(remark) for remark in summary.remarks(result, console.size_format)]
    if any(reason.code is Code.UNVOUCHED for reason in result.candidate.reasons) and not result.disposed:
        remarks.append("--mode quarantine moves it whole; --allow-review --mode delete saves only what fits")
    if console.is_terminal:
        return [line, *(f"      {console.paint(remark, 'dim')}" for remark in remarks)]
    return [f"{line}  ({'; '.join(remarks)})" if remarks else line]


def reason_line(reason: Reason, console: Console) -> str:
    effect = reason.effect
    return f"  {console.paint(f'{effect:<7}', _COLOURS[effect])}  {console.sentence(str(reason))}"
