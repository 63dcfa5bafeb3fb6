"""The commands that only look: the listing, `plan` and `why`."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace
from collections.abc import Iterable, Sequence

from dua_clean import display, paths, plan
from dua_clean.cli import listing, settings
from dua_clean.cli.console import Console
from dua_clean.disposal import tombstones
from dua_clean.model import Candidate, Choice, Host, InputError, Status, Tier, largest_first
from dua_clean.scan.filters import filtered_scan
from dua_clean.scan.survey import Survey
from dua_clean.scan.totals import Totals
from dua_clean.scope import Scope


def collect(batches: Iterable[list[Candidate]], survey: Survey, console: Console) -> list[Candidate]:
    found: list[Candidate] = []
    for batch in batches:
        found += batch
        if console.progress_is_due():
            seen = survey.progress.directories + survey.progress.entries
            console.progress(f"Scanning: {seen:,} entries seen, {len(found):,} found")
    console.end_progress()
    return found


def scan(survey: Survey, arguments: Namespace, console: Console) -> list[Candidate]:
    found = collect(filtered_scan(survey, settings.filters_of(arguments)), survey, console)
    if not arguments.yes:
        survey.progress.problems += tombstones.report(survey.scope.host)
    for problem in sorted(survey.progress.problems):
        console.warn(problem)
    return found


def show(candidates: Sequence[Candidate], survey: Survey, arguments: Namespace, console: Console) -> None:
    hard_links = survey.scope.count_hard_links
    shown = [c for c in candidates if arguments.show_refused or c.status is not Status.REFUSED]
    console.lines(
        *listing.table(shown, console, hard_links),
        *([""] if shown else []),
        *(console.sentence(f"Note: {note}") for note in survey.progress.notes),
        *listing.summary(candidates, console, hard_links, hidden=not arguments.show_refused),
    )


def print0(candidates: Iterable[Candidate], console: Console) -> None:
    console.data(b"".join(os.fsencode(candidate.path) + b"\0" for candidate in largest_first(candidates)))


def same_command(arguments: Namespace, add: str) -> str:
    """What was typed, with `add` in place of the flags that only ask for a look."""
    dropped = ("--once", "--dry-run", "--show-refused", add)
    words = [word for word in arguments.words if word not in dropped]
    at = words.index("--") if "--" in words else len(words)
    return display.escape(shlex.join(("dua-clean", *words[:at], add, *words[at:])))


def list_candidates(scope: Scope, arguments: Namespace, console: Console) -> int:
    with Survey(scope) as survey:
        found = scan(survey, arguments, console)
    if arguments.json:
        console.data(
            plan.encode(plan.document(found, scope, survey.progress.problems, survey.progress.notes))
        )
    elif arguments.print0:
        print0((candidate for candidate in found if candidate.proven), console)
    else:
        show(found, survey, arguments, console)
        if any(candidate.proven for candidate in found):
            console.lines(f"Next: {same_command(arguments, '--apply')}")
        elif any(candidate.ready for candidate in found):
            console.lines(f"Next: {same_command(arguments, '--apply')} --allow-review")
        elif not arguments.all:
            console.lines("Next: dua-clean --all --once looks at all of home, with toolchains and caches.")
    return int(survey.progress.incomplete)


def write_plan(arguments: Namespace, host: Host, console: Console) -> int:
    scope = settings.scope_of(arguments, host)
    file = arguments.output and host.expand(arguments.output)
    if file and (os.path.isdir(file) or not os.path.isdir(os.path.dirname(file) or ".")):
        raise InputError(f"{file} is not a file in an existing directory.")
    tiers = settings.filters_of(arguments).tiers
    with Survey(scope) as survey:
        found = scan(survey, arguments, console)
    chosen = [candidate for candidate in found if candidate.ready and candidate.tier in tiers]
    content = plan.document(chosen, scope, survey.progress.problems, survey.progress.notes)
    if file in (None, "-"):
        console.data(plan.encode(content, indent=2))
        console.tell(f"Apply it with: {plan.apply_command('PLAN.json', chosen, scope)}")
    else:
        plan.write(file, content)
        planned = listing.amount(Totals(chosen, scope.count_hard_links), console)
        console.lines(f"Wrote {console.path(file)}: {planned}.")
        if left := sum(c.ready and c.tier is Tier.REVIEW and c.tier not in tiers for c in found):
            console.lines(f"Left out {left:,} for review; --tiers cache-safe,orphan,review takes them in.")
        console.lines("Read or edit it, then run:", display.escape(plan.apply_command(file, chosen, scope)))
    return int(survey.progress.incomplete)


def why(arguments: Namespace, host: Host, console: Console) -> int:
    path = settings.physical_parent(arguments.path, host)
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{arguments.path}: {error.strerror}.") from error
    except OSError:
        pass  # the guard says what is wrong
    roots = (host.home, *settings.directories(arguments.roots or (), host))
    scope = settings.scope_within(arguments, host, roots if paths.nearest(path, roots) else (*roots, "/"))
    with Survey(scope) as survey:
        [candidate] = collect(survey.recheck([Choice(path, allow_review=True)]), survey, console)
    if arguments.json:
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
    console.lines(*(listing.reason_line(reason, console) for reason in survey.guard.passed(candidate)))
    if find.rebuild:
        console.lines(f"  To rebuild: {display.escape(find.rebuild)}")
    return 0
