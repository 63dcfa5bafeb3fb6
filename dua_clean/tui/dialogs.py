"""Small screens over the tree: a page of text, and a question with a typed answer."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from dua_clean.tui import wording
from dua_clean.tui.wording import Wording

_HELP = (
    ("j k ↑ ↓", "move; PgUp PgDn by a page, H G or Home End to the ends"),
    ("l o Enter →", "open a group, or look inside a candidate"),
    ("h u ← Backspace", "go back"),
    ("Space d x", "toggle; toggle and move down; mark and move down"),
    ("a", "mark all that is shown and ready, review aside"),
    ("D Ctrl-R Delete", "check the marks again, and confirm"),
    ("s m c n", "sort by size, age, count, name; again to reverse"),
    ("/ .", "filter (Esc clears it); show what is refused"),
    ("r R", "refresh the selection; refresh everything"),
    ("w U", "write the marks as a plan; undo the last quarantine"),
    ("i t q", "all reasons and notes; light or dark; quit"),
)
_VERDICTS = (
    ("ready", "proven rebuildable or unreferenced"),
    ("review", "plausible: it needs its own mark, and is quarantined"),
    ("skip", "in use, locked or pinned"),
    ("hold", "a check could not be completed"),
    ("refused", "not disposable"),
)


def help_text(words: Wording) -> Text:
    keys = (Text.assemble((f"{key:<17}", words.palette["accent"]), what) for key, what in _HELP)
    verdicts = (Text.assemble((f"{name:<17}", words.tone(name)), what) for name, what in _VERDICTS)
    return wording.stacked((*keys, Text(), *verdicts))


class Scroller(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "scroll_down"), Binding("k", "scroll_up")]


class Page(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,enter,question_mark,i", "dismiss")]

    def __init__(self, title: str, text: Text) -> None:
        super().__init__()
        self._title, self._text = title, text

    def compose(self) -> ComposeResult:
        with Scroller(classes="dialog") as box:
            box.border_title, box.border_subtitle = self._title, "Esc closes"
            yield Static(self._text)


class Question(ModalScreen[str | None]):
    """Dismissed with the answer, or None on Esc. `on_change` hears each edit."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, title: str, value: str, on_change: Callable[[str], None] | None = None) -> None:
        super().__init__()
        self._title, self._value, self._on_change = title, value, on_change

    def compose(self) -> ComposeResult:
        with Vertical(classes="question") as box:
            box.border_title, box.border_subtitle = self._title, "Enter accepts, Esc cancels"
            yield Input(self._value, compact=True)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._on_change:
            self._on_change(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)
