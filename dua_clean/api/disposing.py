"""From what was chosen to what came of it. The sweep, `apply`, `dispose` and the TUI all take this route."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Self

from dua_clean.api import plan_file, summary
from dua_clean.api.runs import Run
from dua_clean.model import display, paths
from dua_clean.model.action import Mode
from dua_clean.model.candidate import Candidate, Outcome, Result
from dua_clean.model.reasons import Code, Status, skip
from dua_clean.scan import stores

FAILURES = (Outcome.FAILED, Outcome.HOLD, Outcome.REFUSED)
_TELL_EVERY = 0.1
_NOT_CHOSEN = skip(Code.REVIEW, "it needs a person's decision: mark it in the TUI, or pass --allow-review")


def chosen_of(found: list[Candidate], run: Run) -> list[Candidate]:
    """What a sweep or a plan takes of what `Run.scan_for_goal` found."""
    return run.goal.chosen if run.goal else [c for c in found if c.ready and run.scope.options.takes(c.tier)]


class Disposal:
    """Dry or real. `command` is what the history calls it, and `kept` is what a scan found besides."""

    def __init__(
        self,
        run: Run,
        command: str,
        chosen: Sequence[Candidate],
        kept: Sequence[Candidate] = (),
        sizes: Mapping[str, int | None] | None = None,
    ) -> None:
        self.run, self.chosen, self.kept = run, chosen, kept
        self.plan = run.plan((candidate for candidate in chosen if candidate.ready), sizes)
        self.dropped = [Result.stopped(candidate) for candidate in chosen if not candidate.ready]
        self.results: list[Result] = []  # these may name stores that were not in the plan
        self._command, self._options = command, run.scope.options
        self._told = 0.0

    @classmethod
    def of_scan(cls, run: Run, command: str, found: list[Candidate]) -> Self:
        chosen = {candidate.path: run.fit(candidate) for candidate in chosen_of(found, run)}
        return cls(run, command, list(chosen.values()), [one for one in found if one.path not in chosen])

    def carry_out(self, may_add: bool = False, tell: Callable[[str], object] = str) -> Iterator[Result]:
        """With `may_add`, what a goal still lacks is made up from the next in line.

        `tell` hears how far it is, a few times a second.
        """
        self.run.on_progress, is_real = partial(self._progress, tell), not self._options.dry_run
        results = self.run.execute_for_goal(self.plan, may_add) if is_real else self.run.preview(self.plan)
        remark = "It was interrupted."
        try:
            for result in results:
                self.results.append(result)
                yield result
                self._progress(tell)
            remark = display.capital(self.shortfall())
        finally:
            if is_real:
                stayed = [*self.chosen, *(one for one in self.kept if not display.has_nothing_dead(one))]
                self.run.record(self._command, [*self.dropped, *self.results], stayed, remark, self.plan)

    def stores_trimmed_after(self) -> list[Candidate]:
        return self.run.stores_to_trim(self.plan)

    @cached_property
    def freed_in_stores(self) -> int:
        deleted = [item.candidate for item in self.plan if item.mode is Mode.DELETE]
        return stores.freed_in(list(filter(stores.can_be_trimmed, self.stores_trimmed_after())), deleted)

    @property
    def warnings(self) -> list[str]:
        return self.run.disposer.warnings if self.run.disposer else []

    @property
    def is_unfinished(self) -> bool:
        return bool(self.run.disposer and self.run.disposer.deleter.pending)

    @property
    def failed(self) -> bool:
        return (
            any(result.outcome in FAILURES for result in (*self.dropped, *self.results))
            or any(candidate.status is Status.HOLD for candidate in self.kept)
            or bool(self.shortfall())
        )

    def shortfall(self, size_format: str = "metric") -> str:
        goal, mode = self.run.goal, self._options.mode
        if goal and goal.missing:
            wanted, missing = (display.size(size, size_format) for size in (goal.wanted, goal.missing))
            return f"the goal of freeing {wanted} is out of reach: {missing} is missing."
        if goal and goal.wanted and mode in (Mode.QUARANTINE, Mode.TRASH):
            return (
                f"the goal is not reached while the {mode} holds it all; --mode delete frees space at once."
            )
        return ""

    def sentences(self, size_format: str) -> list[str]:
        """What a real one came to."""
        if (disposer := self.run.disposer) is None or not self.results:
            return []
        return summary.sentences(self.results, disposer.freed, disposer.journal.batch, size_format)

    def document(self) -> dict[str, Any]:
        progress, disposer = self.run.progress, self.run.disposer
        problems = progress.problems + (disposer.unfinished if disposer else []) + self.warnings
        by_path = {result.path: result for result in (*self._untried(), *self.results)}
        candidates = (result.candidate for result in by_path.values())
        content = plan_file.document(candidates, self.run.scope, problems, progress.notes)
        for entry in content["entries"]:
            result = by_path[entry["path"]]
            if result.outcome is not Outcome.READY:
                entry["outcome"] = result.outcome
            if result.outcome is Outcome.FAILED:
                entry["reasons"].insert(0, f"failed: {result.detail}")
            elif result.detail:
                entry["detail"] = result.detail
            if saved := result.saved:
                entry["saved"] = {"files": saved.files, "sizeBytes": saved.size, "changed": saved.changed}
        content["dryRun"] = self._options.dry_run
        if disposer:
            content |= {"batch": disposer.journal.batch, "freedBytes": disposer.freed}
        return content

    def _progress(
        self, tell: Callable[[str], object], doing: str = "", path: str = "", done: int = 0, total: int = 0
    ) -> None:
        if time.monotonic() - self._told < _TELL_EVERY:
            return
        self._told = time.monotonic()
        said = f"{len(self.results):,} of {max(len(self.plan), len(self.results)):,} done"
        if doing:
            share = f", {min(done * 100 // total, 100)}%" if done and total else ""
            said += f". {doing} {paths.name(paths.parent(path))}/{paths.name(path)}{share}"
        tell(said)

    def _untried(self) -> list[Result]:
        passed_over = (one.with_reasons(_NOT_CHOSEN) if one.ready else one for one in self.kept)
        return [*map(Result.stopped, passed_over), *self.dropped]
