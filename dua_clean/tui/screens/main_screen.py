"""The keys that start work: looking inside, refreshing, disposing, undoing and writing a plan."""

import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.binding import BindingType

from dua_clean import api, display, paths, plan
from dua_clean.api import jobs, recovery
from dua_clean.api.background import Background, JobFailed
from dua_clean.api.jobs import Entry
from dua_clean.model.action import Mode
from dua_clean.model.candidate import Candidate, Choice, Outcome, Result
from dua_clean.model.reasons import Code, Status, hold
from dua_clean.scan.groups import Group
from dua_clean.tui.keys import in_order
from dua_clean.tui.screens import dialogs
from dua_clean.tui.screens.browser import Browser, Inside
from dua_clean.tui.screens.confirm import Confirmation, Decision
from dua_clean.tui.state import key_of

_UNFINISHED = (
    "Stopped early. What was not begun is untouched; `dua-clean purge --yes` ends any removal that was."
)


class MainScreen(Browser):
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        {
            "l,o,enter,right": "open",
            "r": "refresh_selection",
            "R": "refresh_all",
            "D,ctrl+r,delete": "confirm",
            "w": "write_plan",
            "U": "undo",
            "q": "leave",
        }
    )
    _leave_when_done = False
    _last_batch: str | None = None

    def on_mount(self) -> None:
        self._scan(self.session.first_scan)

    def action_open(self) -> None:
        item, self.message = self.table.item, []
        if isinstance(item, Group):
            self.state.set_open(item, True)
            self.show_rows(key_of(self.state.in_order(item.children.values())[0]))
        elif item and self.session.check_entries and not os.path.lexists(item.path):
            self.say(f"It no longer exists: {item.path}", "r refreshes it.")
        elif isinstance(item, Candidate):
            self._look(Inside(item), item.path)
        elif item and item.is_directory and self.inside:
            self._look(self.inside, item.path)

    def action_refresh_selection(self) -> None:
        if self.selection() and not self._is_busy():
            self.state.clear_marks()
            self._refresh([candidate.path for candidate in self.selection()])

    def action_refresh_all(self) -> None:
        if self.inside:
            self.action_refresh_selection()
        elif not self._is_busy():
            self._scan(None)

    async def action_confirm(self) -> None:
        if self._is_busy():
            return
        if not self.state.marks:
            self.say("Nothing is marked. Space marks a row, and a marks all that is ready.")
            return
        marked, session = list(self.state.marks.values()), self.session
        await self.app.push_screen(
            Confirmation(marked, session.scope.options.mode, session.scope, self.words), self._decided
        )

    def action_undo(self) -> None:
        if not self.session.read_only and not self._is_busy():
            self._undo()

    async def action_write_plan(self) -> None:
        if self.state.marks:
            question = dialogs.Question("Write the marks to", "", default="dua-clean-plan.json")
            await self.app.push_screen(question, self._write_plan)
        else:
            self.say("Nothing is marked, so there is no plan to write.")

    def action_leave(self) -> None:
        if "change" in self.activities:
            self._leave_when_done = True
            self.activities["leave"] = "Quitting when done; Ctrl-C stops now"
        else:
            self.app.exit()

    def _is_busy(self) -> bool:
        if busy := not {"change", "refresh"}.isdisjoint(self.activities):
            self.say("Wait for the work in hand to finish.")
        return busy

    @asynccontextmanager
    async def _working(self, kind: str, doing: str) -> AsyncIterator[None]:
        """Shows the activity in the header, and a job's failure in the detail pane."""
        self.activities[kind] = doing
        self.repaint()
        try:
            yield
        except (JobFailed, OSError) as error:
            failure = self.words.sentence(f"{doing} failed: {error}")
            self.say(Text(failure, self.words.palette["bad"]))
            self.notes.append(failure)
            self.session.failed |= kind != "look"
        finally:
            self.activities.pop(kind, None)
        self.measure_free_space()
        self.show_rows()
        if self._leave_when_done and kind == "change":
            self.app.exit()

    def _messages(self, job: Callable[..., Iterator[object]], *arguments: object) -> Background:
        return Background(job, self.session.scope, *arguments)

    @work(group="scan", exclusive=True)
    async def _scan(self, begun: api.AsyncScan | None) -> None:
        self.state.clear()
        self.notes, self.message = [], []
        self.measure_free_space()
        async with self._working("scan", "Scanning"):
            self.show_rows()
            scan = begun or api.scan_async(self.session.scope)
            async for batch in scan.batches():
                await self.give_way_to_keys()
                for candidate in batch:
                    self.state.add(candidate)
                self.activities["scan"] = f"Scanning, {scan.progress.seen:,} entries"
                if batch:
                    self.rows_changed()
            self.notes += (*scan.progress.problems, *scan.progress.notes)
            top = list(self.state.forest.top.children.values())
            if len(top) == 1 and isinstance(top[0], Group):
                self.state.set_open(top[0], True)  # a single closed row would say nothing

    @work(group="look", exclusive=True)
    async def _look(self, inside: Inside, directory: str) -> None:
        async with self._working("look", "Sizing"):
            inside.levels.append((directory, await self._entries(directory)))
            self.inside, self.cursor_key = inside, None

    async def _entries(self, directory: str) -> list[Entry]:
        return [entry async for entries in self._messages(jobs.look_inside, directory) for entry in entries]

    async def _rechecked(self, wanted: list[str]) -> list[Candidate]:
        choices = [Choice(path, allow_review=True) for path in wanted]
        return [
            one.by_mode[Mode.DELETE] async for one in self._messages(jobs.recheck, choices, (Mode.DELETE,))
        ]

    @work(group="refresh")
    async def _refresh(self, wanted: list[str]) -> None:
        self.workers.cancel_group(self, "look")
        inside = self.inside
        async with self._working("refresh", "Checking again"):
            fresh = await self._rechecked(wanted)
            self.state.replace(fresh)
            if inside and inside is self.inside:
                await self._return_to(inside, fresh[0])
            elif lost := [c for c in fresh if c.status in (Status.GONE, Status.REFUSED)]:
                self.say(*(self.words.result(Result.stopped(candidate)) for candidate in lost))

    async def _return_to(self, before: Inside, owner: Candidate) -> None:
        """Back to the same place in a candidate, or as near as still exists; out of it if it is unsafe."""
        if owner.status not in (Status.READY, Status.SKIP):
            self.leave_candidate()
            self.say(f"Left it, because it is now {owner.status}:", *self.words.about_candidate(owner))
            return
        after = Inside(owner)
        for directory, _ in before.levels:
            if not os.path.isdir(directory) or os.path.islink(directory):
                self.say(f"It is no longer a directory: {directory}")
                break
            after.levels.append((directory, await self._entries(directory)))
        if self.inside is before:
            after.levels = after.levels[: len(before.levels)]  # the user may have gone up meanwhile
            self.inside = after if after.levels else None

    def _decided(self, decision: Decision | None) -> None:
        if decision is None or self.session.read_only:
            return
        if decision.going or decision.dropped:
            self.leave_candidate()
            self.state.replace(decision.dropped)
            self.show_rows()
        if decision.going:
            self._dispose(decision)

    @work(group="change")
    async def _dispose(self, decision: Decision) -> None:
        session, going = self.session, decision.going
        results: list[Result] = []
        outcomes: dict[str, Outcome] = {}
        self.table.outcomes, closing = outcomes, []
        session.summary.append(_UNFINISHED)
        async with self._working("change", "Disposing"):
            try:
                async for message in self._messages(jobs.dispose, going, decision.mode, session.size_format):
                    if not isinstance(message, Result):
                        closing = message
                        continue
                    results.append(message)
                    session.results.append(message)
                    outcomes[message.candidate.path] = message.outcome
                    self._last_batch = (
                        message.detail if message.outcome is Outcome.QUARANTINED else self._last_batch
                    )
                    self.activities["change"] = f"Disposing, {len(results):,} of {len(going):,} done"
                    self.say(*map(self.words.result, results[-4:]))
                    self.table.refresh()
            finally:
                self.table.outcomes = {}
                kept = [_as_it_stands(result) for result in results if not result.disposed]
                self.state.replace(kept, without=(r.candidate.path for r in results if r.disposed))
            session.summary.remove(_UNFINISHED)
            session.summary += closing
            self.say(*closing, *map(self.words.result, sorted(results, key=lambda r: r.disposed)[:500]))

    @work(group="change")
    async def _undo(self) -> None:
        async with self._working("change", "Restoring"):
            batch, self._last_batch = self._last_batch, None
            answers = [answer async for answer in self._messages(recovery.restore, batch)]
            back = [one.path for one in answers if not one.reasons]
            lines = [f"Restored {display.count(len(back), 'directory', 'directories')} from the quarantine."]
            lines += (f"Still in quarantine: {one.path}: {why}" for one in answers for why in one.reasons)
            if batch and len(back) == len(answers):
                self.session.summary[:] = (line for line in self.session.summary if batch not in line)
            self.session.summary += lines if answers else ()
            known = {result.candidate.path for result in self.session.results}
            here = [path for path in back if path in known or paths.nearest(path, self.session.scope.roots)]
            self.state.replace(await self._rechecked(here))
            self.say(*(lines if answers else ["Nothing is in quarantine."]))

    def _write_plan(self, name: str | None) -> None:
        if not name:
            return
        scope, marked = self.session.scope, list(self.state.marks.values())
        file = scope.host.expand(name)
        if os.path.lexists(file):
            self.say(f"Not written: {file} exists already. Press w and give another name.")
            return
        try:
            plan.write(file, plan.document(marked, scope))
        except OSError as error:
            self.say(f"Not written: {display.cause(error)}")
            return
        lines = [f"Wrote {file}. To apply it:", plan.apply_command(file, marked, scope)]
        self.session.summary += lines
        self.say(*(Text(display.escape(line)) for line in lines))


def _as_it_stands(result: Result) -> Candidate:
    failed = result.outcome is Outcome.FAILED
    return result.candidate.with_reasons(hold(Code.FAILED, result.detail)) if failed else result.candidate
