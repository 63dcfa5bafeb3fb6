"""Small screens over the tree: a page of text, and a question with a typed answer."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from dua_clean.tui import wording
from dua_clean.tui.keys import in_order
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
    BINDINGS: ClassVar[list[BindingType]] = in_order({"j": "scroll_down", "k": "scroll_up"})


class Page(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = in_order({"escape,q,enter,question_mark,i": "dismiss"})

    def __init__(self, title: str, text: Text) -> None:
        super().__init__()
        self._title, self._text = title, text

    def compose(self) -> ComposeResult:
        with Scroller(classes="dialog") as box:
            box.border_title, box.border_subtitle = self._title, "Esc closes"
            yield Static(self._text)


class Question(ModalScreen[str | None]):
    """Dismissed with the answer, or None on Esc. `on_change` hears each edit."""

    def __init__(
        self, title: str, value: str, on_change: Callable[[str], None] | None = None, default: str = ""
    ) -> None:
        super().__init__()
        self._title, self._on_change, self._default = title, on_change, default
        self._input = Input(value, default, compact=True, select_on_focus=False)

    def compose(self) -> ComposeResult:
        with Vertical(classes="question") as box:
            box.border_title, box.border_subtitle = self._title, "Enter accepts, Esc cancels"
            yield self._input

    def take(self, key: events.Key) -> bool:
        """Act on a key at once. Left to the input, the keys of a burst would arrive after its Enter."""
        if key.key in ("enter", "escape"):
            self.dismiss(self._input.value.strip() or self._default if key.key == "enter" else None)
        elif key.key == "backspace":
            self._input.action_delete_left()
        elif key.is_printable and key.character:
            self._input.insert_text_at_cursor(key.character)
        else:
            return False
        return True

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._on_change and self.is_active:
            self._on_change(event.value.strip())
