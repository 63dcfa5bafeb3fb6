"""The commands that dispose: the sweep and `apply`."""

import os
import sys
import time
from datetime import datetime

from dua_clean.api import plan_file, settings, summary
from dua_clean.api.disposing import FAILURES, Disposal
from dua_clean.api.runs import Run
from dua_clean.cli import listing
from dua_clean.cli.commands import look
from dua_clean.cli.console import Console
from dua_clean.cli.request import Request
from dua_clean.model import display
from dua_clean.model.action import Mode
from dua_clean.model.candidate import Item, Outcome, Result
from dua_clean.model.host import Host, InputError
from dua_clean.model.reasons import Status


def sweep(request: Request, host: Host, console: Console) -> int:
    scope = settings.scope_of(request.directories, request.options, host)
    if not request.options.dry_run and not request.yes and not os.isatty(0):
        raise InputError("--apply asks before it removes anything, and there is no terminal. Add --yes.")
    with Run(scope) as run:
        _begin_unasked(run, request, console)
        run.scanner.is_for_disposal = True
        found = look.collect(run.scan_for_goal(), run, console)
        status = _Dialogue(Disposal.of_scan(run, request.typed, found), request, console).hold("--apply")
        return max(status, int(run.progress.incomplete))


def apply(request: Request, host: Host, console: Console) -> int:
    file, typed = host.expand(request.target or ""), settings.spellings(request.roots, host)
    plan = plan_file.read(file, typed, request.options.allow_review)
    options = request.options._replace(trim=request.options.trim or plan.is_trim)
    request = request._replace(options=options, show_refused=True)
    scope = settings.scope_within(request.roots, options, host)
    if not request.json:
        console.prose(_date_line(plan.created_at))
    with Run(scope) as run:
        _begin_unasked(run, request, console)
        chosen = run.select(plan.choices, lambda batches: look.collect(batches, run, console))
        sizes = {choice.path: choice.size for choice in plan.choices}
        return _Dialogue(Disposal(run, request.typed, chosen, sizes=sizes), request, console).hold("--yes")


def _date_line(created_at: str) -> str:
    try:
        created = datetime.fromisoformat(created_at).timestamp()
    except (ValueError, OverflowError):
        return "The plan has no date."
    age = display.age(time.time() - created)
    return f"The plan was written {age if age == 'today' else age + ' ago'}, at {display.timestamp(created)}."


def _begin_unasked(run: Run, request: Request, console: Console) -> None:
    """Before the scan if the answer is known, so that a second run takes ours for a peer's."""
    if request.yes and not request.options.dry_run:
        _begin(run, console)


def _begin(run: Run, console: Console) -> None:
    disposer = run.begin_disposal()
    for sentence in disposer.finished:
        console.notice(sentence)
    for sentence in disposer.unfinished:
        console.warn(sentence)


class _Dialogue:
    """What is shown and asked of one disposal, from its listing to its exit status."""

    def __init__(self, disposal: Disposal, request: Request, console: Console) -> None:
        self._disposal, self._request, self._console = disposal, request, console
        self._as_text = not request.json and not request.print0

    def hold(self, go_ahead: str) -> int:
        disposal, request, console = self._disposal, self._request, self._console
        if self._as_text:
            found = [*disposal.chosen, *disposal.kept]
            look.show(found, disposal.run, request, console, from_stores=disposal.freed_in_stores)
            self._print_unlisted()
        if disposal.plan and not request.yes and not request.options.dry_run:
            if not self._confirmed():
                console.tell("Nothing was changed.")
                return int(any(candidate.status is Status.HOLD for candidate in disposal.kept))
            _begin(disposal.run, console)
        self._carry_out()
        if request.json:
            console.data(plan_file.encode(disposal.document()))
        elif request.print0:
            going = (one for one in disposal.results if one.disposed or one.outcome is Outcome.READY)
            listing.print0((result.candidate for result in going), console)
        elif request.options.dry_run:
            self._print_dry_run(go_ahead)
        else:
            console.prose(*disposal.sentences(request.format))
        if shortfall := disposal.shortfall(request.format):
            console.warn(shortfall)
            if idle := [one for one in disposal.kept if one.can_be_overruled]:
                console.notice(f"--ignore-idle would offer {listing.freed(idle, console)} more.")
        return int(disposal.failed)

    def _print_unlisted(self) -> None:
        """The failures that the listing did not show."""
        dropped = self._disposal.dropped
        if self._console.quiet:
            held = (Result.stopped(one) for one in self._disposal.kept if one.status is Status.HOLD)
            unseen = [result for result in (*dropped, *held) if result.outcome in FAILURES]
        else:
            unseen = [r for r in dropped if r.outcome is Outcome.REFUSED and not self._request.show_refused]
        for result in unseen:
            self._console.problem(*listing.result_lines(result, self._console))

    def _print_dry_run(self, go_ahead: str) -> None:
        if saving := summary.would_save(self._disposal.results, self._request.format):
            self._console.prose(saving)
        self._console.prose(*self._stores_line(), "Dry run: nothing was changed.")
        staying = {result.path for result in self._disposal.results if result.outcome is not Outcome.READY}
        if going := [item for item in self._disposal.plan if item.candidate.path not in staying]:
            self._console.prose(f"To {self._intent(going)}: {self._request.again_with(go_ahead)}")

    def _stores_line(self) -> list[str]:
        stores = ", ".join(self._console.path(one.path) for one in self._disposal.stores_trimmed_after())
        return [f"What only these installs used is then trimmed from {stores}, for good."] if stores else []

    def _intent(self, plan: list[Item]) -> str:
        parts = []
        for verb in ("trim", *Mode):
            members = [item.candidate for item in plan if summary.verb(item.candidate, item.mode) == verb]
            if members:
                size = listing.freed if verb in ("trim", Mode.DELETE) else listing.moved
                parts.append(f"{verb} {display.directories(len(members))} ({size(members, self._console)})")
        if more := self._disposal.freed_in_stores:
            parts.append(f"trim {self._console.size(more)} from the stores")
        return " and ".join(parts)

    def _confirmed(self) -> bool:
        console, plan = self._console, self._disposal.plan
        if not self._as_text or not console.is_terminal or console.quiet:
            for candidate, _, _ in plan:  # the listing went elsewhere, and nobody confirms the unseen
                console.tell(f"{console.size(candidate.usage.reclaim):>10}  {candidate.path}")
        for sentence in (*summary.cautions(plan, self._request.options), *self._stores_line()):
            console.tell(sentence)
        console.tell(f"{display.capital(self._intent(plan))}? [y/N]", end=" ")
        return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")

    def _carry_out(self) -> None:
        disposal, console = self._disposal, self._console
        try:
            for result in disposal.carry_out(self._request.yes, self._show_progress):
                has_news = result.outcome is not Outcome.READY or result.saved or result.detail
                if self._as_text and has_news:
                    say = console.problem if result.outcome in FAILURES else console.prose
                    say(*listing.result_lines(result, console))
        except KeyboardInterrupt:
            if disposal.is_unfinished:
                console.warn(
                    "a removal is unfinished; the next disposal, or `dua-clean purge --yes`, ends it"
                )
            raise
        console.end_progress()
        for warning in disposal.warnings:
            console.warn(warning)

    def _show_progress(self, how_far: str) -> None:
        if self._console.progress_is_due():
            self._console.progress(how_far)
