"""The main screen: its header, and the job that each key belongs to."""

from typing import ClassVar

from rich.text import Text
from textual import work
from textual.binding import BindingType
from textual.widget import Widget

from dua_clean.tui.keys import in_order
from dua_clean.tui.main import keeping, marking
from dua_clean.tui.main.browser import Browser
from dua_clean.tui.main.disposals import Disposals
from dua_clean.tui.main.scans import Scans
from dua_clean.tui.screens.view import View
from dua_clean.tui.session import Session
from dua_clean.tui.state import State
from dua_clean.tui.widgets import panes
from dua_clean.tui.widgets.panes import Hint
from dua_clean.tui.wording import BOLD


class MainScreen(View):
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        {
            "space": "mark(True, 0)",
            "d": "mark(True, 1)",
            "x": "mark(False, 1)",
            "a": "mark_all",
            "I": "overrule",
            "r": "refresh_row",
            "R": "refresh_all",
            "plus": "add_kinds",
            "K": "keep",
            "D,ctrl+r,delete": "confirm",
            "T": "trim",
            "U": "undo",
            "w": "write_plan",
            "L": "history",
            "S": "space",
            "q": "leave",
        }
    )
    HINTS = (
        (
            Hint("Space", "mark"),
            Hint("a", "all", 1),
            Hint("D", "delete"),
            Hint("T", "trim", 2),
            Hint("K", "keep", 2),
            Hint("l", "open", 1),
            Hint("h", "back", 3),
            Hint("i", "details", 3),
            Hint("/", "filter", 2),
            Hint("s m c n", "sort", 4),
        ),
        (
            Hint("+", "more kinds", 2),
            Hint("S", "disk space", 2),
            Hint("L", "history", 2),
            Hint("U", "undo", 3),
            Hint("r R", "refresh", 4),
            Hint("w", "plan", 5),
            Hint("?", "help"),
            Hint("q", "quit"),
        ),
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        scope = session.scope
        self.state = State(scope.host.home, scope.options.count_hard_links, session.show_refused)
        self.browser = Browser(self, self.state)
        self.table = self.browser.table
        self._scans, self._disposals = Scans(self.browser), Disposals(self.browser)

    def body(self) -> Widget:
        return self.browser

    def on_mount(self) -> None:
        self.measure_disk(self.session.first_disk)
        self._scans.begin()

    def work_ended(self, kind: str) -> None:
        self.browser.show_rows()
        if kind == "change" and "leave" in self.activities:
            self.app.exit()

    def place(self) -> str:
        return self.browser.place() + ("  (--trim)" if self.session.scope.options.trim else "")

    def about(self, width: int | None) -> list[Text]:
        return self.browser.about(width)

    def placeholder(self) -> str:
        return self.browser.placeholder()

    def totals(self, width: int) -> Text:
        state, words, muted = self.state, self.words, self.words.palette["muted"]
        totals = Text.assemble(
            ("Found ", muted),
            words.amount(state.found),
            ("  Ready ", muted),
            (words.amount(state.ready), words.palette["good"]),
            ("  Marked ", muted),
            (words.amount(state.marked), words.palette["accent"] + BOLD if state.marks else ""),
        )
        refused = (
            f"{state.refused:,} {'others' if self.session.scope.options.trim else 'refused'}"
            if state.refused
            else ""
        )
        if refused and width - totals.cell_len > len(refused) + 11:
            refused += " (. hides)" if state.show_refused else " (. shows)"
        return panes.spread(totals, Text(refused, muted), width)

    def action_mark(self, toggle: bool, step: int) -> None:
        marking.mark_row(self.browser, toggle, step)

    def action_mark_all(self) -> None:
        marking.mark_all(self.browser)

    def action_overrule(self) -> None:
        marking.overrule(self.browser)

    def action_refresh_row(self) -> None:
        self._scans.refresh_row()

    def action_refresh_all(self) -> None:
        self._scans.refresh_all()

    async def action_add_kinds(self) -> None:
        await self._scans.offer_more()

    async def action_keep(self) -> None:
        await keeping.offer(self.browser)

    async def action_confirm(self) -> None:
        await self._disposals.confirm_marks()

    async def action_trim(self) -> None:
        await self._disposals.confirm_trim()

    def action_undo(self) -> None:
        self._disposals.offer_undo()

    async def action_write_plan(self) -> None:
        await self._disposals.offer_plan()

    async def action_history(self) -> None:
        from dua_clean.tui.screens.history import HistoryView  # the first row does not wait for it

        def left(_: None) -> None:
            if history.came_back:
                self._left_history(history.came_back)
            self.repaint()

        if not self.is_busy():
            await self.app.push_screen(history := HistoryView(self.session), left)

    async def action_space(self) -> None:
        from dua_clean.tui.screens.space import SpaceView  # nor for this

        await self.app.push_screen(SpaceView(self.session))

    def action_leave(self) -> None:
        if "change" in self.activities:
            self.activities["leave"] = "Quitting when done; Ctrl-C stops now"
        else:
            self.app.exit()

    @work(group="change")
    async def _left_history(self, came_back: list[str]) -> None:
        async with self.working("change", "Checking again"):
            self.say()
            await self._disposals.take_back(came_back)
