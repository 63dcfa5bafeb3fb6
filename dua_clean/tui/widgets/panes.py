"""The header above the tree, and the line of keys below it."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from dua_clean import display
from dua_clean.model.options import Scope
from dua_clean.tui import wording
from dua_clean.tui.state import State
from dua_clean.tui.wording import Wording

# In the order shown, each with its rank: on a narrow screen the highest ranks give way.
_KEYS = (
    ("space", "mark", 0),
    ("a", "all", 1),
    ("l", "open", 1),
    ("h", "back", 2),
    ("D", "delete", 0),
    ("/", "filter", 2),
    ("s m c n", "sort", 3),
    ("r R", "refresh", 3),
    ("i", "details", 4),
    ("w", "plan", 4),
    ("U", "undo", 4),
    ("?", "help", 0),
    ("q", "quit", 0),
)


def header(
    words: Wording,
    scope: Scope,
    state: State,
    place: str,
    activity: str,
    free: int | None,
    width: int,
) -> Text:
    muted, accent = words.palette["muted"], words.palette["accent"]
    lifted = ["--ignore-live"] if scope.options.ignore_live else []
    lifted += ["--no-protect-locked"] if scope.options.no_protect_locked else []
    right = Text.assemble(
        (f"{' '.join(lifted)}  " if lifted else "", words.palette["bad"] + wording.BOLD),
        (f"{activity}  " if activity else "", words.palette["doubt"]),
        (f"{words.size(free)} free" if free is not None else "", muted),
    )
    place += f"  /{display.escape(state.filter)}" if state.filter else ""
    left = Text.assemble(
        ("dua-clean ", accent + wording.BOLD), wording.shortened(place, width - right.cell_len - 12)
    )
    totals = Text.assemble(
        ("Found ", muted),
        words.amount(state.found),
        ("  Ready ", muted),
        (words.amount(state.ready), words.palette["good"]),
        ("  Marked ", muted),
        (words.amount(state.marked), accent + wording.BOLD if state.marks else ""),
    )
    refused = f"{state.refused:,} refused" if state.refused else ""
    if refused and width - totals.cell_len > len(refused) + 12:
        refused += " (. hides)" if state.show_refused else " (. shows)"
    return wording.stacked((_spread(left, right, width), _spread(totals, Text(refused, muted), width)))


def keys(words: Wording, width: int, pairs: Sequence[tuple[str, str, int]] = _KEYS) -> Text:
    for rank in range(4, -1, -1):
        shown = [(key, action) for key, action, own_rank in pairs if own_rank <= rank]
        if sum(cell_len(key + action) + 3 for key, action in shown) - 2 <= width:
            break
    style = words.palette["accent"] + wording.BOLD
    return Text("  ").join(Text.assemble((key, style), f" {action}") for key, action in shown)


def _spread(left: Text, right: Text, width: int) -> Text:
    line = Text.assemble(left, " " * max(1, width - left.cell_len - right.cell_len), right)
    line.truncate(width)
    return line
