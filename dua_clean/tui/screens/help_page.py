"""The page that `?` shows."""

from rich.text import Text

from dua_clean.tui import wording
from dua_clean.tui.wording import Wording

_KEYS = (
    ("Space d x", "toggle a mark; toggle and move down; mark and move down"),
    ("a", "mark all that is shown and ready, review aside"),
    ("D Ctrl-R Delete", "check the marks again, and confirm"),
    ("T", "trim the row: take what is dead in it, even in use"),
    ("K", "keep a path: protect it from every later run"),
    ("I", "overrule a row's idle shell, editor, tmux session or hook"),
    ("+", "add kinds: caches, toolchains, orphans, worktrees, extras"),
    ("S", "space: where every byte is, cleanable or not"),
    ("L U", "history of runs; undo the last disposal, after asking"),
    ("j k ↑ ↓", "move; PgUp PgDn by a page, H G or Home End to the ends"),
    ("l o Enter →", "open a group, or look inside; h u ← Backspace go back"),
    ("s m c n", "sort by size, age, count, name; again to reverse"),
    ("/ .", "filter: web, node, in-use, >50M (Esc clears); show refused"),
    ("r R w", "refresh the row; refresh all; write the marks as a plan"),
    ("i t q", "all reasons and notes; light or dark; quit"),
    ("Mouse", "click a box, arrow, heading or key; double-click opens"),
)
_VERDICTS = (
    ("ready", "proven rebuildable or unreferenced"),
    ("review", "plausible: it needs its own mark, and is quarantined"),
    ("skip", "in use, locked or pinned"),
    ("hold", "a check could not be completed"),
    ("refused", "not disposable"),
)


def text(words: Wording) -> Text:
    keys = (Text.assemble((f"{key:<16}", words.palette["accent"]), what) for key, what in _KEYS)
    verdicts = (Text.assemble((f"{name:<16}", words.tone(name)), what) for name, what in _VERDICTS)
    return wording.stacked((*keys, Text(), *verdicts))
