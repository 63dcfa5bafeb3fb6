"""The tree of groups and candidates. It paints only the lines in sight, so its size costs nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from dua_clean import display
from dua_clean.model.candidate import Candidate, Outcome
from dua_clean.scan.groups import Group
from dua_clean.tui import wording
from dua_clean.tui.keys import in_order
from dua_clean.tui.state import Item, Order, State, figures, key_of
from dua_clean.tui.wording import BOLD, Wording

_PLAIN = Style()
# From this screen width on: the widths of the bar, the count and the type.
_WIDTHS = ((120, (16, 6, 13)), (100, (10, 6, 10)), (70, (5, 6, 8)), (0, (0, 0, 0)))


class _Columns(NamedTuple):
    """Widths. A column with none is left out."""

    size: int
    bar: int
    name: int
    entries: int
    kind: int

    @classmethod
    def fitting(cls, width: int, size_format: str) -> _Columns:
        size = {"bytes": 14, "binary": 10}.get(size_format, 8)
        bar, entries, kind = next(widths for least, widths in _WIDTHS if width >= least)
        others = 5 + sum(column + 1 for column in (size, bar, entries, 4, kind, 7) if column)
        return cls(size, bar, max(8, width - others), entries, kind)

    def line(self, *cells: tuple[str, Style]) -> list[Segment]:
        """From the mark, size, bar, name, note, count, age, type and status."""
        mark, size, bar, name, note, entries, age, kind, status = cells
        title = wording.shortened(name[0], self.name)
        room, remark = self.name - cell_len(title), note[0]
        if cell_len(remark) > room:
            remark = set_cell_size(remark, room - 1) + "…" if room > 24 else ""
        return [
            Segment(mark[0], mark[1]),
            Segment(f"{size[0]:>{self.size}} ", size[1]),
            Segment(f"{bar[0]:<{self.bar}} " if self.bar else "", bar[1]),
            Segment(title, name[1]),
            Segment(set_cell_size(remark, room) + " ", note[1]),
            Segment(f"{entries[0]:>{self.entries}} " if self.entries else "", entries[1]),
            Segment(f"{age[0]:>4} ", age[1]),
            Segment(set_cell_size(kind[0], self.kind) + " " if self.kind else "", kind[1]),
            Segment(status[0], status[1]),
        ]


class CandidateTree(ScrollView, can_focus=True):
    """Line 0 holds the column titles and does not scroll."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"tree--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        {
            "j,down": "move(1)",
            "k,up": "move(-1)",
            "pagedown,ctrl+d": "page(1)",
            "pageup,ctrl+u": "page(-1)",
            "H,home": "move(-1000000000)",
            "G,end": "move(1000000000)",
        }
    )

    def __init__(
        self,
        state: State,
        roots: tuple[str, ...],
        words: Callable[[], Wording],
        moved: Callable[[], None],
    ) -> None:
        super().__init__()
        self._state, self._roots, self._words, self._moved = state, roots, words, moved
        self.rows: list[Item] = []
        self.cursor = 0
        self.owner: Candidate | None = None  # the candidate whose content is shown
        self.outcomes: Mapping[str, Outcome] = {}
        self.placeholder = ""
        self._largest = 0

    @property
    def item(self) -> Item | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Mapping[str, Item], key: str | None, largest: int) -> None:
        """New rows, with the cursor on `key` if it is among them."""
        is_same_row = self.item is not None and key_of(self.item) == key
        self.rows, self._largest, before = list(rows.values()), largest, self.cursor
        index = 0 if key is None else list(rows).index(key) if key in rows else before
        self.cursor = max(0, min(index, len(rows) - 1))
        self.virtual_size = Size(0, len(rows) + 1)
        top = self.scroll_offset.y
        self._scroll(top + self.cursor - before if top and is_same_row else top)  # at the same height
        self.refresh()

    def action_move(self, step: int) -> None:
        before, self.cursor = self.cursor, max(0, min(self.cursor + step, len(self.rows) - 1))
        self._scroll(self.scroll_offset.y)
        self.refresh_line(before + 1)
        self.refresh_line(self.cursor + 1)
        self._moved()

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(1, self.size.height - 2))

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) and at.y:
            self.action_move(self.scroll_offset.y + at.y - 1 - self.cursor)

    def on_resize(self) -> None:
        self._scroll(self.scroll_offset.y)

    def _scroll(self, top: int) -> None:
        height = max(1, self.size.height - 1)
        top = max(0, self.cursor - height + 1, min(top, self.cursor, len(self.rows) - height))
        if top != self.scroll_offset.y:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)

    def render_line(self, y: int) -> Strip:
        words, width = self._words(), self.scrollable_content_region.width
        columns = _Columns.fitting(width, words.size_format)
        index, base = self.scroll_offset.y + y - 1, self.rich_style
        segments = []
        if y == 0:
            segments = self._titles(columns, words.palette["muted"])
        elif index < len(self.rows):
            segments = self._row(self.rows[index], index == self.cursor, columns, words)
            if index == self.cursor:
                base += self.get_component_rich_style("tree--cursor")
        elif not self.rows and y == 2:
            segments = [Segment(f"  {self.placeholder}")]
        return Strip(segments).adjust_cell_length(width, _PLAIN).apply_style(base)

    def _titles(self, columns: _Columns, style: Style) -> list[Segment]:
        state = self._state
        arrow = "↑" if state.reversed != (state.order is Order.NAME) else "↓"
        size, age, count, name = (
            title + arrow * (order is state.order)
            for order, title in zip(Order, ("Size", "Age", "Items", "Name"), strict=True)
        )
        titles = (" " * 5, size, "", f"  {name}", "", count, age, "Type", "Status")
        return columns.line(*((title, style) for title in titles))

    def _row(self, item: Item, is_cursor: bool, columns: _Columns, words: Wording) -> list[Segment]:
        state, muted = self._state, words.palette["muted"]
        size, entries, newest = figures(item)
        fold, note, kind = " ", "", ""
        around = list(state.groups_around(item)) if isinstance(item, Group | Candidate) else []
        if isinstance(item, Group):
            digest = state.digest(item)
            ready = digest.verdicts["ready"]
            whole = digest.marked and digest.marked_proven == ready
            mark = "[x]" if whole else "[-]" if digest.marked else "[ ]" if ready else ""
            fold, note = "▾" if state.is_open(item) else "▸", f"  {ready:,}/{digest.seen:,} ready"
            kind = next(iter(digest.ecosystems)) if len(digest.ecosystems) == 1 else "mixed"
            status = next(iter(digest.verdicts)) if len(digest.verdicts) == 1 else "mixed"
            note = f"  ({digest.seen:,})" if status != "mixed" else note
        else:
            candidate = item if isinstance(item, Candidate) else self.owner
            assert candidate is not None
            mark = "[x]" if candidate.path in state.marks else "[ ]" if candidate.ready else ""
            status = ""
            if isinstance(item, Candidate):
                kind = item.find.ecosystem
                status = self.outcomes.get(item.path, item.verdict).replace("quarantined", "moved")
                if not item.proven:
                    reason = item.reasons[0]
                    note = f"  ({words.sentence(str(reason)) if columns.name > 60 else reason.code})"
        tone = words.tone(status)
        emphasis = words.palette["accent"] + BOLD if mark in ("[x]", "[-]") else _PLAIN
        title = words.title(item, around[0] if around else None, self._roots)
        name = f"{'  ' * min(len(around), 6)}{fold} {title}"
        return columns.line(
            (f"{'>' if is_cursor else ' '}{mark:<4}", emphasis or (_PLAIN if is_cursor else muted)),
            (words.size(size) if entries else "-", emphasis),
            (
                wording.bar(size, self._largest, columns.bar),
                words.palette["accent"] if status in ("", "mixed") else tone,
            ),
            (name, emphasis + (BOLD if isinstance(item, Group) else _PLAIN)),
            (note, muted if isinstance(item, Group) else tone),
            (wording.short_count(entries), muted),
            (wording.age(newest), muted),
            (display.escape(kind), _PLAIN),
            (status, tone),
        )
