"""The commands that only look: the listing, `plan` and `why`."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence

from dua_clean.api import disposing, plan_file, settings
from dua_clean.api.runs import Run
from dua_clean.cli import listing
from dua_clean.cli.console import Console
from dua_clean.cli.request import Request
from dua_clean.model import display
from dua_clean.model.candidate import Candidate, Kind, Tier
from dua_clean.model.host import Host, InputError

_PREVIEWED = 5


def gather(batches: Iterable[list[Candidate]], run: Run, console: Console) -> list[Candidate]:
    found: list[Candidate] = []
    for batch in batches:
        found += batch
        if console.progress_is_due():
            console.progress(f"Scanning: {run.progress.seen:,} entries seen, {len(found):,} found")
    console.end_progress()
    return found


def collect(batches: Iterable[list[Candidate]], run: Run, console: Console) -> list[Candidate]:
    found = gather(batches, run, console)
    for problem in run.progress.problems:
        console.warn(problem)
    return found


def show(
    candidates: Sequence[Candidate],
    run: Run,
    request: Request,
    console: Console,
    fold: bool = False,
    from_stores: int = 0,
) -> None:
    if console.quiet:
        return
    options, notes = request.options, list(run.progress.notes)
    shown = [c for c in candidates if request.show_refused or not display.is_hidden(c)]
    if options.older_than is None and not run.goal:  # or else they have their ages
        shown = run.with_ages(shown, glance=not console.is_terminal)
    if any(candidate.usage.up_to for candidate in shown):
        notes.append("this filesystem clones files, so a row frees up to its size.")
    if run.scope.kinds == {Kind.ARTIFACT}:
        notes.append("--all looks further: at caches, toolchains and deleted checkouts' state.")
    console.prose(
        *listing.table(shown, console, options, fold),
        *([""] if shown else []),
        *(console.sentence(f"Note: {note}") for note in notes),
        *(
            listing.totals(candidates, console, options, not request.show_refused, from_stores)
            if candidates or not run.goal
            else ()
        ),
        *([run.goal.sentence(console.size)] if run.goal else ()),
    )


def warn_if_short(run: Run, console: Console) -> None:
    """For output that has no place to say so."""
    if run.goal and run.goal.missing:
        console.warn(run.goal.sentence(console.size))


def list_candidates(request: Request, host: Host, console: Console) -> int:
    scope = settings.scope_of(request.directories, request.options, host)
    with Run(scope) as run:
        found = collect(run.scan_for_goal(), run, console)
        if request.json:
            console.data(
                plan_file.encode(plan_file.document(found, scope, run.progress.problems, run.progress.notes))
            )
        elif request.print0:
            listing.print0((candidate for candidate in found if candidate.proven), console)
        else:
            show(found, run, request, console, fold=console.is_terminal)
            if any(candidate.proven for candidate in found):
                console.lines(f"Next: {request.again_with('--apply')}")
            elif any(candidate.ready for candidate in found) and not run.goal:
                console.lines(f"Next: {request.again_with('--apply')} --allow-review")
    if request.json or request.print0 or request.quiet:
        warn_if_short(run, console)
    return int(run.progress.incomplete)


def write_plan(request: Request, host: Host, console: Console) -> int:
    scope = settings.scope_of(request.directories, request.options, host)
    file = request.target and host.expand(request.target)
    if file and (os.path.isdir(file) or not os.path.isdir(os.path.dirname(file) or ".")):
        raise InputError(f"{file} is not a file in an existing directory.")
    with Run(scope) as run:
        run.scanner.is_for_disposal = True
        found = collect(run.scan_for_goal(), run, console)
    chosen = disposing.chosen_of(found, run)
    content = plan_file.document(chosen, scope, run.progress.problems, run.progress.notes)
    if file in (None, "-"):
        console.data(plan_file.encode(content, indent=2))
        if not console.quiet:
            console.tell(f"Apply it with: {plan_file.apply_command('PLAN.json', chosen, scope)}")
    else:
        plan_file.write(file, content)
        console.prose(f"Wrote {console.path(file)}: {listing.amount(chosen, console, scope.options)}.")
        console.lines(*_preview(chosen, request, console))
        left = sum(c.ready and c.tier is Tier.REVIEW and not request.options.takes(c.tier) for c in found)
        if left and not run.goal:
            console.prose(f"Left out {left:,} for review; --tiers cache-safe,orphan,review takes them in.")
        command = display.escape(plan_file.apply_command(file, chosen, scope))
        console.lines(
            "Read or edit it. Try a dry run first, which checks every entry again:",
            command.removesuffix(" --yes"),
            "Then run:",
            command,
        )
    warn_if_short(run, console)
    return int(run.progress.incomplete)


def _preview(chosen: list[Candidate], request: Request, console: Console) -> Iterator[str]:
    largest = sorted((-request.options.leading(one.usage), one.path) for one in chosen)
    for size, path in largest[:_PREVIEWED]:
        yield f"{console.size(-size):>10}  {console.path(path)}"
    if len(largest) > _PREVIEWED:
        yield f"{'':>10}  and {len(largest) - _PREVIEWED:,} more"


def why(request: Request, host: Host, console: Console) -> int:
    path, scope = settings.scope_around(request.target or "", request.roots, request.options, host)
    with Run(scope) as run:
        candidate = run.explain(path)
        [candidate] = [candidate] if request.json else run.with_ages([candidate])
    if request.json:
        console.data(plan_file.encode(plan_file.document([candidate], scope)))
        return 0
    find, usage = candidate.find, candidate.usage
    console.lines(
        f"{console.path(path)}: {candidate.verdict}" + (f" ({candidate.tier})" if candidate.proven else "")
    )
    if usage.entries:
        what, frees = (
            display.escape(display.sort_of(find.rule, find.kind)),
            listing.freed([candidate], console),
        )
        entries = display.count(usage.entries, "entry", "entries")
        age = display.age(time.time() - candidate.last_change)
        console.prose(f"  {what}, {frees}{' dead' if find.is_trim else ''}, {entries}, age: {age}")
        if rest := display.rest(candidate, request.format):
            console.prose(f"  {rest}")
    if parts := display.parts(candidate):
        console.prose(f"  Only these go: {parts}")
    console.prose(*(listing.reason_line(reason, console) for reason in candidate.reasons))
    if display.can_be_trimmed(candidate):
        console.prose(f"  To see what is dead in it, even while it is in use: {request.again_with('--trim')}")
    if find.rebuild and not find.is_trim:
        console.lines(f"  To rebuild: {display.escape(find.rebuild)}")
    return 0
