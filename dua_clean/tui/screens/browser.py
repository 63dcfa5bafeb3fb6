"""The main screen: what is shown, and the keys that only move, open, mark, sort and filter."""

import asyncio
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import Static

from dua_clean import display
from dua_clean.api.jobs import Entry
from dua_clean.evidence import mounts
from dua_clean.model.candidate import Candidate
from dua_clean.scan.groups import Group
from dua_clean.tui import wording
from dua_clean.tui.keys import in_order
from dua_clean.tui.screens import dialogs
from dua_clean.tui.session import Session
from dua_clean.tui.state import Item, Order, State, key_of
from dua_clean.tui.widgets import panes
from dua_clean.tui.widgets.candidate_tree import CandidateTree
from dua_clean.tui.wording import Wording

_TONES = ("good", "doubt", "bad", "accent", "muted")
_TICK = 0.25
_KEY_TIME = 0.03


@dataclass
class Inside:
    """Where we are in a candidate: each directory on the way down, with its entries."""

    owner: Candidate
    levels: list[tuple[str, list[Entry]]] = field(default_factory=list)


class Browser(Screen[None]):
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"view--{tone}" for tone in _TONES}
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        {
            "h,u,left,backspace": "back",
            "space": "mark(True, 0)",
            "d": "mark(True, 1)",
            "x": "mark(False, 1)",
            "a": "mark_all",
            **{key: f"sort('{order}')" for key, order in zip("smcn", Order, strict=True)},
            "slash": "filter",
            "escape": "escape",
            "full_stop": "toggle_refused",
            "i": "details",
            "question_mark": "help",
        }
    )

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.state = State(session.scope.options.count_hard_links, session.show_refused)
        self.table = CandidateTree(self.state, session.scope.roots, lambda: self.words, self._cursor_moved)
        self.words = Wording(session.scope.host.home, session.size_format, dict.fromkeys(_TONES, Style()))
        self.inside: Inside | None = None
        self.activities: dict[str, str] = {}  # what is under way, by the kind of work
        self.message: list[Text] = []  # takes the detail pane until the cursor moves
        self.notes: list[str] = []
        self.cursor_key: str | None = None  # None until the user acts: the cursor stays on the first row
        self._header, self._details, self._keys = (Static(id=name) for name in ("header", "details", "keys"))
        self._rows_are_stale = False
        self._rows_shown = self._key_pressed = 0.0
        self._free: int | None = None

    def compose(self) -> ComposeResult:
        yield from (self._header, self.table, self._details, self._keys)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self._take_colours))
        self._take_colours()
        self.set_interval(_TICK, self._tick)

    def on_resize(self) -> None:
        self.set_class(self.size.height >= 36, "-tall")
        self.set_class(self.size.height < 18, "-short")
        self.repaint()

    def key_was_pressed(self) -> None:
        self._key_pressed = time.monotonic()

    async def give_way_to_keys(self) -> None:
        if (wait := self._key_pressed + _KEY_TIME - time.monotonic()) > 0:
            await asyncio.sleep(wait)

    def _cursor_moved(self) -> None:
        self._follow_cursor()
        self.message = []
        self._paint_details()

    def rows_changed(self) -> None:
        """For a stream of changes. Rows shift less often under a user who is pressing keys."""
        self._rows_are_stale = True
        now = time.monotonic()
        pause = 3 * _TICK if now - self._key_pressed < 1 else _TICK
        if not self.table.rows or (now - self._rows_shown >= pause and now - self._key_pressed > _KEY_TIME):
            self.show_rows()

    def show_rows(self, key: str | None = None) -> None:
        if self.cursor_key is not None or key is not None:
            item = self.table.item
            self.cursor_key = key or (
                key_of(item) if item and not self._cursor_is_waiting() else self.cursor_key
            )
        rows: Mapping[str, Item]
        if self.inside:
            entries = self.inside.levels[-1][1]
            rows = {entry.path: entry for entry in self.state.in_order(entries)}
            largest = max((entry.usage.size for entry in entries), default=0)
        else:
            self.state.reveal(self.cursor_key or "")
            rows, largest = self.state.rows(), self.state.largest
        self.table.owner = self.inside.owner if self.inside else None
        self.table.show(rows, self.cursor_key, largest)
        self._rows_are_stale, self._rows_shown = False, time.monotonic()
        self.repaint()

    def say(self, *lines: str | Text) -> None:
        self.message = [Text(self.words.sentence(line)) if isinstance(line, str) else line for line in lines]
        self._paint_details()

    def repaint(self) -> None:
        self.table.placeholder = self._placeholder()
        self.table.refresh()
        self._paint_header()
        self._paint_details()
        _set(self._keys, panes.keys(self.words, self.size.width - 2))

    def selection(self) -> list[Candidate]:
        """The candidates that the cursor stands for."""
        item = self.table.item
        if self.inside:
            return [self.inside.owner]
        return item.members if isinstance(item, Group) else [item] if isinstance(item, Candidate) else []

    def leave_candidate(self) -> None:
        if self.inside:
            path, self.inside = self.inside.owner.path, None
            self.show_rows(path)

    def action_back(self) -> None:
        self.workers.cancel_group(self, "look")
        item, self.message = self.table.item, []
        if self.inside and len(self.inside.levels) > 1:
            left, _ = self.inside.levels.pop()
            if self.session.check_entries:
                entries = self.inside.levels[-1][1]
                entries[:] = [entry for entry in entries if os.path.lexists(entry.path)]
            self.show_rows(left)
        elif self.inside:
            self.leave_candidate()
        elif isinstance(item, Group | Candidate):
            is_open = isinstance(item, Group) and self.state.is_open(item)
            if group := item if is_open and isinstance(item, Group) else self.state.forest.group_of(item):
                self.state.set_open(group, False)
                self.show_rows(group.key)

    def action_mark(self, toggle: bool, step: int) -> None:
        selected = self.selection()
        in_bulk = isinstance(self.table.item, Group)
        markable = [c for c in selected if c.proven or (c.ready and not in_bulk)]
        self._mark(markable, toggle)
        if step and (markable or not selected or in_bulk or not self.inside):
            self.table.action_move(step)
        elif selected and not markable and in_bulk:
            self.say("Nothing in this group is ready in bulk. Open it with l to see why.")
        elif selected and not markable:
            self.say("It cannot be marked:", *self.words.about_candidate(selected[0]))

    def action_mark_all(self) -> None:
        shown = self.selection() if self.inside else self.state.shown()
        self._mark(proven := [candidate for candidate in shown if candidate.proven], toggle=True)
        if shown and not proven:
            self.say("Nothing here is ready in bulk.", *self._about())

    def action_sort(self, order: str) -> None:
        self._follow_cursor()
        self.state.sort_by(Order(order))
        self.show_rows()

    async def action_filter(self) -> None:
        self.leave_candidate()
        question = dialogs.Question("Filter by path, type or status", self.state.filter, self._filter)
        await self.app.push_screen(question, lambda text: self._filter(text or ""))

    def action_escape(self) -> None:
        self._filter("") if self.state.filter and not self.inside else self.action_back()

    def action_toggle_refused(self) -> None:
        self.state.narrow(self.state.filter, not self.state.show_refused)
        self.show_rows()

    def action_details(self) -> None:
        notes = [Text(self.words.sentence(note)) for note in self.notes]
        lines = [
            *(self.message or self._about()),
            *([Text(), Text("Notes", "bold")] if notes else []),
            *notes,
        ]
        self.app.push_screen(dialogs.Page("Details", wording.stacked(lines or [Text(self._placeholder())])))

    def action_help(self) -> None:
        self.app.push_screen(dialogs.Page("Keys and statuses", dialogs.help_text(self.words)))

    def _mark(self, candidates: list[Candidate], toggle: bool) -> None:
        self._follow_cursor()
        self.state.mark(candidates, toggle)
        self.message = []
        self.repaint()

    def _filter(self, text: str) -> None:
        if text != self.state.filter:
            if bool(text) != bool(self.state.filter):
                self.state.open_groups.clear()
            self.state.narrow(text, self.state.show_refused)
            self.cursor_key = None if text else self.cursor_key
            self.show_rows()

    def _follow_cursor(self) -> None:
        self.cursor_key = key_of(self.table.item) if self.table.item else None

    def _cursor_is_waiting(self) -> bool:
        """During a rescan, the row that the cursor was on may be yet to come."""
        known = self.cursor_key in self.state.candidates or self.cursor_key in self.state.forest.groups
        shown = self.table.item is not None and key_of(self.table.item) == self.cursor_key
        return not self.inside and not shown and (known or "scan" in self.activities)

    def _tick(self) -> None:
        if self._rows_are_stale:
            self.rows_changed()
        if self.activities:
            self._paint_header()

    def measure_free_space(self) -> None:
        with suppress(OSError):  # the header does without
            self._free = mounts.free_space(self.session.scope.roots[0])

    def _take_colours(self) -> None:
        palette = {tone: Style(color=self.get_component_rich_style(f"view--{tone}").color) for tone in _TONES}
        self.words = Wording(self.words.home, self.words.size_format, palette)
        self.repaint()

    def _paint_header(self) -> None:
        scope, words = self.session.scope, self.words
        place = ", ".join(map(words.path, [self.inside.levels[-1][0]] if self.inside else scope.roots))
        activity = next(reversed(self.activities.values()), "")
        if activity:
            activity = f"{'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'[int(time.monotonic() / _TICK) % 10]} {activity}"
        elif self.notes:
            activity = f"{display.count(len(self.notes), 'note')} (i)"
        text = panes.header(words, scope, self.state, place, activity, self._free, self.size.width - 2)
        _set(self._header, text)

    def _paint_details(self) -> None:
        _set(self._details, wording.stacked(self.message or self._about()))

    def _about(self) -> list[Text]:
        item = self.table.item
        if isinstance(item, Group):
            return self.words.about_group(item, self.state.digest(item))
        if isinstance(item, Candidate):
            return self.words.about_candidate(item)
        return self.words.about_entry(item, self.inside.owner) if item and self.inside else []

    def _placeholder(self) -> str:
        if self.inside:
            return "This directory is empty."
        if "scan" in self.activities:
            return "Looking…"
        if self.state.filter:
            return "Nothing matches the filter. Esc clears it."
        if self.state.refused:
            return "Nothing here can go. Press . to see what was refused, and why."
        return "Nothing to clean here. `dua-clean --all` looks at all of home."


def _set(pane: Static, text: Text) -> None:
    if pane.content != text:
        pane.update(text, layout=False)
