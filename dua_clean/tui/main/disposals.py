"""From marks or a row to a disposal, a trim or a plan; and back again."""

import os
from dataclasses import replace

from rich.text import Text

from dua_clean.api import jobs
from dua_clean.api.background import Background
from dua_clean.model import display, paths
from dua_clean.model.candidate import Candidate, Outcome, Result
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, hold, review
from dua_clean.tui.main.browser import Browser
from dua_clean.tui.screens import dialogs
from dua_clean.tui.screens.confirm import Confirmation, Decision


class Disposals:
    def __init__(self, browser: Browser) -> None:
        self._browser, self._view, self._state = browser, browser.view, browser.state
        self._session = browser.view.session
        self._batch = ""  # of the last disposal here
        self._results: list[Result] = []

    async def confirm_marks(self) -> None:
        if self._view.is_busy("refresh"):
            return
        if self._state.marks:
            await self._confirm(list(self._state.marks.values()), self._session.scope)
        else:
            self._view.hint("Mark something first: Space marks a row, and a all that is ready.")

    async def confirm_trim(self) -> None:
        selected, scope = self._browser.selection(), self._session.scope
        if not selected or self._view.is_busy("refresh"):
            return
        if able := [candidate for candidate in selected if candidate.find.policy.trim]:
            await self._confirm(able, replace(scope, options=scope.options._replace(trim=True)))
        else:
            self._view.hint("Its tool keeps no records by which a part could be proven dead.")

    def offer_undo(self) -> None:
        if self._session.read_only or self._view.is_busy():
            return
        outcomes = {result.outcome for result in self._results if result.disposed}
        if not outcomes:
            self._view.hint("There is no disposal here to undo. L shows earlier runs.")
        elif outcomes == {Outcome.TRIMMED}:
            self._view.hint("A trim takes only what is dead, so there is nothing to undo.")
        else:
            from dua_clean.tui.undoing import Undoing  # the first row does not wait for it

            Undoing(self._view, self.take_back).offer(self._batch)

    async def offer_plan(self) -> None:
        def answered(name: str | None) -> None:
            if name:
                self._view.start("change", self._write_plan, name)

        if not self._state.marks:
            self._view.hint("Nothing is marked, so there is no plan to write.")
        elif not self._view.is_busy():
            question = dialogs.Question("Write the marks to", "", default="dua-clean-plan.json")
            await self._view.app.push_screen(question, answered)

    async def take_back(self, back: list[str]) -> None:
        """Rows for what exists again, if it belongs here."""
        known = {result.path for result in self._session.results}
        await self._check(
            [one for one in back if one in known or paths.nearest(one, self._session.scope.roots)]
        )

    async def _check(self, wanted: list[str]) -> None:
        if wanted:
            self._state.replace([one async for one in self._view.job(jobs.refresh, wanted)])

    async def _confirm(self, chosen: list[Candidate], scope: Scope) -> None:
        def decided(decision: Decision | None) -> None:
            if decision is None or self._session.read_only:
                return
            if decision.going or decision.dropped:
                self._browser.leave_candidate()
                self._state.replace(decision.dropped)
                self._browser.show_rows()
            if decision.going:
                self._view.start("change", self._dispose, decision, scope)

        await self._view.app.push_screen(Confirmation(chosen, scope, self._view.words), decided)

    async def _dispose(self, decision: Decision, scope: Scope) -> None:
        view, session, table = self._view, self._session, self._browser.table
        waiting = {candidate.path: candidate for candidate in decision.going}
        results: list[Result] = []
        closing: list[str] = []
        self._results = results
        async with view.working("change", "Trimming" if scope.options.trim else "Disposing"):
            try:
                job = Background(jobs.dispose, scope, decision.going, decision.mode, session.size_format)
                async for message in job:
                    match message:
                        case jobs.Begun(batch):
                            self._batch, session.unfinished = batch, jobs.Unfinished(batch, waiting)
                        case Result():
                            results.append(message)
                            session.results.append(message)
                            waiting.pop(message.path, None)
                            table.outcomes[message.path] = message.outcome
                            view.report(*view.words.results(results[-3:]))
                            table.refresh()
                        case str():
                            view.activities["change"] = view.words.sentence(message)
                        case _:
                            session.unfinished, closing = None, message
            finally:
                table.outcomes.clear()
                whole = [result for result in results if not result.candidate.find.is_trim]
                kept = [_as_it_stands(result) for result in whole if not result.disposed]
                self._state.replace(kept, without=(result.path for result in whole if result.disposed))
            session.summary += closing
            view.report(*closing, *view.words.results(sorted(results, key=lambda result: result.disposed)))
            await self._check([result.path for result in results if result.candidate.find.is_trim])

    async def _write_plan(self, name: str) -> None:
        async with self._view.working("change", "Writing the plan"):
            file = os.path.join(os.getcwd(), self._session.scope.host.expand(name))
            async for written, lines in self._view.job(
                jobs.write_plan, file, list(self._state.marks.values())
            ):
                self._session.summary += lines if written else ()
                self._view.report(*(Text(display.escape(line)) for line in lines))


def _as_it_stands(result: Result) -> Candidate:
    """One with too much to save is an ordinary row for review from now on."""
    candidate = result.candidate
    if result.outcome is Outcome.FAILED:
        return candidate.with_reasons(hold(Code.FAILED, result.detail))
    reasons = (review(one.code, one.text) if one.code is Code.UNVOUCHED else one for one in candidate.reasons)
    return replace(candidate, reasons=tuple(reasons))
