"""What a TUI is started with, and what it leaves behind."""

from dataclasses import dataclass, field

from dua_clean.model import Mode, Result
from dua_clean.scan.filters import Filters
from dua_clean.scope import Scope
from dua_clean.tui.jobs import Background


@dataclass
class Session:
    scope: Scope
    filters: Filters = field(default_factory=Filters)
    size_format: str = "metric"
    mode: Mode | None = None
    show_refused: bool = False
    check_entries: bool = True
    read_only: bool = False  # a replay of keys, which never disposes or restores
    first_scan: Background | None = None  # begun before Textual was loaded

    failed: bool = False
    results: list[Result] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)  # printed once the screen is gone
