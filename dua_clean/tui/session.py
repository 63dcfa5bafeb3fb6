"""What a TUI is started with, and what it leaves behind."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dua_clean.api import AsyncScan
from dua_clean.api.background import Background
from dua_clean.api.jobs import Disk, Unfinished
from dua_clean.model import display
from dua_clean.model.candidate import Result
from dua_clean.model.options import Scope

if TYPE_CHECKING:
    from dua_clean.api.rebuilding import Rebuilt
    from dua_clean.api.recovery import Restored


@dataclass
class Session:
    scope: Scope
    size_format: str = "metric"
    show_refused: bool = False
    check_entries: bool = True
    read_only: bool = False  # a replay of keys, which never disposes or restores
    first_scan: AsyncScan | None = None  # begun before Textual was loaded
    first_disk: Background | None = None  # likewise

    disk: Disk | None = None
    unfinished: Unfinished | None = None  # one whose last results may not have come
    failed: bool = False
    results: list[Result] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)  # printed once the screen is gone
    _restored: set[str] = field(default_factory=set)

    def forget(self, batch: str, purged: bool = False) -> None:
        """Take back the advice on a batch's quarantine, and on its salvage once that is purged."""
        stale = [f"dua-clean restore {batch}", f"dua-clean purge {batch} --yes`."]
        stale += [f"dua-clean restore {batch} --to DIR"] if purged else []
        self.summary[:] = (line for line in self.summary if not line.endswith(tuple(stale)))

    def restored(self, batch: str, answers: list[Restored]) -> list[str]:
        """Add a restore to the summary, and return what was added."""
        back = [one for one in answers if one.outcome == "restored"]
        size = display.size(sum(one.size_bytes for one in back), self.size_format)
        lines = [f"Restored {display.directories(len(back))} ({size})."]
        lines += (f"Still in quarantine: {one.path}: {why}" for one in answers for why in one.reasons)
        self._restored.update(one.path for one in back)
        if all(result.path in self._restored for result in self.results if result.detail == batch):
            self.forget(batch)
        self.summary += lines
        return lines

    def rebuilt(self, answer: Rebuilt) -> list[str]:
        """Likewise for a rebuild."""
        lines = [f"{answer.outcome:<9}{display.tilde(answer.path, self.scope.host.home)}"]
        lines += [f"    {answer.detail}"] if answer.detail else []
        self.summary += lines
        self.failed |= not answer.ok
        return lines
