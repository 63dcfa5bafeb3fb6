"""The commands that dispose: the sweep and `apply`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack

from dua_clean import display, paths, plan
from dua_clean.cli import listing, scanning, settings
from dua_clean.cli.console import Console
from dua_clean.disposal import report
from dua_clean.disposal.disposer import Disposer, fit_for_mode, mode_for
from dua_clean.model import Candidate, Choice, Host, InputError, Mode, Outcome, Result, Status, Tier, skip
from dua_clean.scan.survey import Survey
from dua_clean.scan.totals import Totals
from dua_clean.scope import Scope

_NOT_CHOSEN = skip("review", "it needs a person's decision: mark it in the TUI, or pass --allow-review")
_FAILURES = (Outcome.FAILED, Outcome.HOLD, Outcome.REFUSED)


def sweep(scope: Scope, arguments: Namespace, console: Console) -> int:
    if not arguments.dry_run and not arguments.yes and not os.isatty(0):
        raise InputError("--apply asks before it removes anything, and there is no terminal. Add --yes.")
    with _Run(scope, arguments, console) as run:
        # The scan has just put the whole selection through the guard.
        found = scanning.scan(run.survey, arguments, console)
        kept = [candidate for candidate in found if not _wanted(candidate, arguments)]
        chosen = [fit_for_mode(c, arguments.mode, scope.host) for c in found if _wanted(c, arguments)]
        troubled = run.survey.progress.incomplete or any(c.status is Status.HOLD for c in kept)
        return max(run.carry_out(chosen, kept, "--apply"), int(troubled))


def apply(arguments: Namespace, host: Host, console: Console) -> int:
    roots = settings.directories(arguments.roots or (), host)
    scope = settings.scope_within(arguments, host, (host.home, *roots))
    typed = (os.path.expanduser("~"), *(settings.absolute(root, host) for root in arguments.roots or ()))
    spellings = {os.path.normpath(name): os.path.realpath(name) for name in typed} | {"~": host.home}
    spellings.pop("/", None)
    choices = plan.read(host.expand(arguments.file), spellings, arguments.allow_review)
    arguments.dry_run = arguments.dry_run or not arguments.yes
    arguments.show_refused = True
    with _Run(scope, arguments, console) as run:
        checked = scanning.collect(run.survey.recheck(choices), run.survey, console)
        going = {candidate.path for candidate in checked if candidate.ready}
        # What lies inside an entry that goes is handled with it.
        outer = [
            c for c in checked if not paths.is_normal(c.path) or going.isdisjoint(paths.ancestors(c.path))
        ]
        chosen = [fit_for_mode(candidate, arguments.mode, host) for candidate in outer]
        return run.carry_out(chosen, [], "--yes", {choice.path: choice.size for choice in choices})


def _wanted(candidate: Candidate, arguments: Namespace) -> bool:
    return candidate.ready and (candidate.tier is not Tier.REVIEW or arguments.allow_review)


class _Run(ExitStack):
    """One disposal, dry or real, from its listing to its exit status."""

    def __init__(self, scope: Scope, arguments: Namespace, console: Console) -> None:
        super().__init__()
        self._scope, self._arguments, self._console = scope, arguments, console
        self._as_text = not arguments.json and not arguments.print0
        self.survey = self.enter_context(Survey(scope))
        # Begun before the scan if the answer is known, so that a second run takes ours for a peer's.
        self._disposer = self._begin() if arguments.yes and not arguments.dry_run else None

    def carry_out(
        self,
        chosen: list[Candidate],
        kept: list[Candidate],
        go_ahead: str,
        planned_sizes: dict[str, int | None] | None = None,
    ) -> int:
        arguments, console = self._arguments, self._console
        ready = [candidate for candidate in chosen if candidate.ready]
        results = [Result.stopped(candidate) for candidate in chosen if not candidate.ready]
        if self._as_text:
            scanning.show(chosen + kept, self.survey, arguments, console)
            unseen = (r for r in results if r.outcome is Outcome.REFUSED and not arguments.show_refused)
            console.lines(*(listing.result_line(result, console) for result in unseen))
        if arguments.dry_run:
            if self._as_text:
                console.lines("Dry run: nothing was changed.")
            if self._as_text and ready:
                command = scanning.same_command(arguments, go_ahead)
                console.lines(f"To {self._intent(ready)}: {command}")
        elif ready and self._disposer is None and not self._confirmed(ready):
            console.tell("Nothing was changed.")
            return 0
        elif ready:
            self._disposer = self._disposer or self._begin()
            choices = [_choice(candidate, (planned_sizes or {}).get(candidate.path)) for candidate in ready]
            results += self._dispose(self._disposer, choices)
            ready = []
        if arguments.json:
            passed_over = (c.with_reasons(_NOT_CHOSEN) if c.ready else c for c in kept)
            self._print_json(ready, [*results, *map(Result.stopped, passed_over)])
        elif arguments.print0:
            scanning.print0(ready + [result.candidate for result in results if result.disposed], console)
        return int(any(result.outcome in _FAILURES for result in results))

    def _begin(self) -> Disposer:
        disposer = self.enter_context(Disposer(self.survey))
        for sentence in disposer.finished + disposer.unfinished:
            self._console.warn(sentence)
        return disposer

    def _intent(self, ready: Sequence[Candidate]) -> str:
        parts = []
        for mode in Mode:
            if members := [c for c in ready if mode_for(c, self._arguments.mode) is mode]:
                totals = Totals(members, self._scope.count_hard_links)
                directories = display.count(totals.count, "directory", "directories")
                parts.append(f"{mode} {directories} ({self._console.size(totals.size)})")
        return " and ".join(parts)

    def _confirmed(self, ready: Sequence[Candidate]) -> bool:
        if not self._as_text or not self._console.is_terminal:
            for candidate in ready:  # the listing went elsewhere, and nobody confirms what they cannot see
                self._console.tell(f"{self._console.size(candidate.usage.size):>10}  {candidate.path}")
        intent = self._intent(ready)
        self._console.tell(f"{intent[0].upper()}{intent[1:]}? [y/N] ", end="")
        return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")

    def _dispose(self, disposer: Disposer, choices: list[Choice]) -> list[Result]:
        console = self._console
        results = []
        try:
            for result in disposer.dispose(choices, self._arguments.mode):
                results.append(result)
                if self._as_text:
                    console.lines(listing.result_line(result, console))
                if console.progress_is_due():
                    console.progress(f"{len(results):,} of {len(choices):,} done")
        except KeyboardInterrupt:
            if disposer.deleter.pending:
                console.warn(
                    "a removal is unfinished; the next disposal, or `dua-clean purge --yes`, ends it"
                )
            raise
        if disposer.journal.failure:
            console.warn(disposer.journal.failure)
        if self._as_text:
            console.lines(*report.sentences(results, disposer.freed, self._arguments.format))
        return results

    def _print_json(self, untouched: list[Candidate], results: list[Result]) -> None:
        progress, disposer = self.survey.progress, self._disposer
        problems = progress.problems + (disposer.unfinished if disposer else [])
        problems += [disposer.journal.failure] if disposer and disposer.journal.failure else []
        candidates = untouched + [result.candidate for result in results]
        content = plan.document(candidates, self._scope, problems, progress.notes)
        by_path = {result.candidate.path: result for result in results}
        for entry in content["entries"]:
            if result := by_path.get(entry["path"]):
                entry["outcome"] = result.outcome
                if result.outcome is Outcome.FAILED:
                    entry["reasons"].insert(0, f"failed: {result.detail}")
        content["dryRun"] = self._arguments.dry_run
        if disposer:
            content |= {"batch": disposer.journal.batch, "freedBytes": disposer.freed}
        self._console.data(plan.encode(content))


def _choice(candidate: Candidate, planned_size: int | None) -> Choice:
    choice = Choice.of(candidate)
    return choice if planned_size is None else choice._replace(size=min(planned_size, candidate.usage.size))
