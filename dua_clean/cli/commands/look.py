"""The commands that only look: the listing, `plan` and `why`."""

import os
from collections.abc import Iterable, Sequence

from dua_clean import display, plan
from dua_clean.api import settings
from dua_clean.api.runs import Run
from dua_clean.cli import listing
from dua_clean.cli.console import Console
from dua_clean.cli.request import Request
from dua_clean.model.candidate import Candidate, Tier, largest_first
from dua_clean.model.host import Host, InputError
from dua_clean.model.reasons import Status
from dua_clean.scan.totals import Totals


def collect(batches: Iterable[list[Candidate]], run: Run, console: Console) -> list[Candidate]:
    found: list[Candidate] = []
    for batch in batches:
        found += batch
        if console.progress_is_due():
            console.progress(f"Scanning: {run.progress.seen:,} entries seen, {len(found):,} found")
    console.end_progress()
    for problem in run.progress.problems:
        console.warn(problem)
    return found


def show(candidates: Sequence[Candidate], run: Run, request: Request, console: Console) -> None:
    hard_links = request.options.count_hard_links
    shown = [c for c in candidates if request.show_refused or c.status is not Status.REFUSED]
    console.lines(
        *listing.table(shown, console, hard_links),
        *([""] if shown else []),
        *(console.sentence(f"Note: {note}") for note in run.progress.notes),
        *listing.summary(candidates, console, hard_links, hidden=not request.show_refused),
    )


def print0(candidates: Iterable[Candidate], console: Console) -> None:
    console.data(b"".join(os.fsencode(candidate.path) + b"\0" for candidate in largest_first(candidates)))


def list_candidates(request: Request, host: Host, console: Console) -> int:
    scope = settings.scope_of(request.directories, request.options, host)
    with Run(scope) as run:
        found = collect(run.scan(), run, console)
    if request.json:
        console.data(plan.encode(plan.document(found, scope, run.progress.problems, run.progress.notes)))
    elif request.print0:
        print0((candidate for candidate in found if candidate.proven), console)
    else:
        show(found, run, request, console)
        if any(candidate.proven for candidate in found):
            console.lines(f"Next: {request.again_with('--apply')}")
        elif any(candidate.ready for candidate in found):
            console.lines(f"Next: {request.again_with('--apply')} --allow-review")
        elif not request.options.all:
            console.lines("Next: dua-clean --all --once looks at all of home, with toolchains and caches.")
    return int(run.progress.incomplete)


def write_plan(request: Request, host: Host, console: Console) -> int:
    scope = settings.scope_of(request.directories, request.options, host)
    file = request.target and host.expand(request.target)
    if file and (os.path.isdir(file) or not os.path.isdir(os.path.dirname(file) or ".")):
        raise InputError(f"{file} is not a file in an existing directory.")
    with Run(scope) as run:
        found = collect(run.scan(), run, console)
    chosen = [candidate for candidate in found if candidate.ready and request.options.takes(candidate.tier)]
    content = plan.document(chosen, scope, run.progress.problems, run.progress.notes)
    if file in (None, "-"):
        console.data(plan.encode(content, indent=2))
        console.tell(f"Apply it with: {plan.apply_command('PLAN.json', chosen, scope)}")
    else:
        plan.write(file, content)
        planned = listing.amount(Totals(chosen, scope.options.count_hard_links), console)
        console.lines(f"Wrote {console.path(file)}: {planned}.")
        if left := sum(
            c.ready and c.tier is Tier.REVIEW and not request.options.takes(c.tier) for c in found
        ):
            console.lines(f"Left out {left:,} for review; --tiers cache-safe,orphan,review takes them in.")
        console.lines("Read or edit it, then run:", display.escape(plan.apply_command(file, chosen, scope)))
    return int(run.progress.incomplete)


def why(request: Request, host: Host, console: Console) -> int:
    path, scope = settings.scope_around(request.target or "", request.roots, request.options, host)
    with Run(scope) as run:
        candidate = run.explain(path)
    if request.json:
        console.data(plan.encode(plan.document([candidate], scope)))
        return 0
    find, usage = candidate.find, candidate.usage
    console.lines(
        f"{console.path(path)}: {candidate.status}" + (f" ({candidate.tier})" if candidate.ready else "")
    )
    if usage.entries:
        entries = display.count(usage.entries, "entry", "entries")
        console.lines(f"  {display.escape(find.rule)} {find.kind}, {console.size(usage.size)}, {entries}")
    console.lines(*(listing.reason_line(reason, console) for reason in candidate.reasons))
    if find.rebuild:
        console.lines(f"  To rebuild: {display.escape(find.rebuild)}")
    return 0
