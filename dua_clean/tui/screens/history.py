"""The view that `L` opens: what each run did and left, with keys to restore, rebuild and purge."""

from collections import Counter
from collections.abc import Collection
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual import work
from textual.binding import BindingType

from dua_clean.api import past, past_jobs
from dua_clean.api.past import PastBatch, PastEntry, Stayed
from dua_clean.api.past_jobs import Archive
from dua_clean.model import display, paths
from dua_clean.tui import details, wording
from dua_clean.tui.keys import in_order
from dua_clean.tui.screens.view import View
from dua_clean.tui.session import Session
from dua_clean.tui.undoing import Undoing
from dua_clean.tui.widgets.panes import Hint
from dua_clean.tui.widgets.row_list import Cell, RowList
from dua_clean.tui.wording import BOLD, PLAIN

_REBUILDABLE = ("removed", "trashed", "purged")


class Row(NamedTuple):
    """A run, one directory that it took, or one that stayed."""

    batch: PastBatch
    entries: list[PastEntry]  # each as it stands now
    path: str | None = None
    stayed: Stayed | None = None

    @property
    def size(self) -> int:
        return self.stayed.size_bytes if self.stayed else sum(map(_size, self.entries))

    @property
    def stored(self) -> list[PastEntry]:
        return [entry for entry in self.entries if entry.outcome == "quarantined"]

    @property
    def salvage(self) -> list[Archive]:
        if self.stayed:
            return []
        return [one for one in self.batch.salvage if not self.path or paths.within(one.path, self.path)]

    @property
    def word(self) -> str:
        outcomes = {entry.outcome for entry in self.entries}
        if not outcomes:
            return self.stayed.status if self.stayed else "no change"
        return outcomes.pop() if len(outcomes) == 1 else "mixed"


def _size(entry: PastEntry) -> int:
    """What was freed, or else what was moved."""
    return entry.freed_bytes if entry.outcome in ("removed", "trimmed", "back") else entry.size_bytes


def _size_of(archives: list[Archive]) -> int:
    return sum(archive.size for archive in archives)


def _as_it_stands(batch: PastBatch, back: Collection[tuple[str, str]] = ()) -> list[PastEntry]:
    """Each path's last word. The journal records a purge under the quarantine's own path."""
    last = {entry.path: entry for entry in batch.entries if entry.outcome != "purged"}
    for path, entry in last.items():
        if entry.outcome == "removed" and (batch.batch, path) in back:
            last[path] = entry._replace(outcome="back")
    stored = set(batch.restorable)
    last |= {path: PastEntry(path, "quarantined", 0, 0) for path in stored - last.keys()}
    now = (
        one._replace(outcome="purged") if one.outcome == "quarantined" and one.path not in stored else one
        for one in last.values()
    )
    return sorted(now, key=lambda entry: (-_size(entry), entry.path))


class HistoryList(RowList[Row]):
    def titles(self, width: int) -> list[Cell]:
        muted = self.words.palette["muted"]
        return [(f"{'Size':>{self.words.size_width + 1}}  {'What':<13}Run or directory", muted)]

    def cells(self, row: Row, width: int) -> list[Cell]:
        words, room = self.words, max(4, width - self.words.size_width - 16)
        saved = f"  ({words.size(_size_of(row.salvage))} saved)" if row.path and row.salvage else ""
        if row.path:
            name = "  " + wording.short_path(words.path(row.path), max(4, room - 2 - len(saved)))
        else:
            moment = row.batch.time[:16].replace("T", " ")
            what = row.batch.command or display.directories(len(row.entries))
            name = words.sentence(f"{moment} UTC  {what}")
        style = words.palette["muted"] if row.stayed else PLAIN if row.path else BOLD
        return [
            (f"{words.size(row.size):>{words.size_width + 1}}  ", style),
            (
                f"{display.escape(row.word):<13}",
                words.palette["doubt"] if row.stored else words.tone(row.word),
            ),
            (name, style),
            (saved, words.palette["accent"]),
        ]


class HistoryView(View):
    BINDINGS: ClassVar[list[BindingType]] = in_order(
        {"U,enter": "undo", "B": "rebuild", "P": "purge", "escape,q,L": "leave"}
    )
    HINTS = (
        (
            Hint("U", "restore"),
            Hint("B", "rebuild"),
            Hint("P", "purge"),
            Hint("i", "details", 1),
            Hint("Esc", "back to the list"),
        ),
    )
    table: HistoryList

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = HistoryList(self.words, self.say)
        self.came_back: list[str] = []
        self._undoing = Undoing(self, self._take_back)
        self._with_steps: set[str] = set()

    def on_mount(self) -> None:
        self._load()

    def action_leave(self) -> None:
        if not self.is_busy():
            self.dismiss()

    def action_undo(self) -> None:
        """A restore runs nothing and the row names it, so only a rebuild is asked about."""
        if row := self._row_to_undo():
            if len(row.stored) == len(row.entries):
                self._undoing.restore(row.batch.batch, [entry.path for entry in row.stored])
            else:
                self._undoing.offer(row.batch.batch, row.path)

    def action_rebuild(self) -> None:
        if row := self._row_to_undo():
            self._undoing.offer(row.batch.batch, row.path)

    async def action_purge(self) -> None:
        if self.session.read_only or self.is_busy() or (row := self.table.item) is None:
            return
        batch = row.batch
        stored = Row(batch, _as_it_stands(batch)).stored
        if not stored and not batch.salvage:
            self.hint("This run has nothing in quarantine or in salvage.")
            return
        lines = [self.words.path(entry.path) for entry in stored]
        for archive in batch.salvage:
            changed = f", with {', '.join(archive.changed)}" if archive.changed else ""
            lines.append(f"what was saved from {self.words.path(archive.path or archive.file)}{changed}")
        size = self.words.size(sum(map(_size, stored)) + batch.salvage_bytes)
        question = f"Delete all that this run kept, {size}, for good?"
        await self.ask(question, lines, "purge it; this cannot be undone", lambda: self._purge(batch.batch))

    def place(self) -> str:
        return "history"

    def totals(self, width: int) -> Text:
        runs, muted = [row for row in self.table.rows if not row.path], self.words.palette["muted"]
        stored = [entry.size_bytes for row in runs for entry in row.stored]
        amount = f"{self.words.size(sum(stored))} in {len(stored):,}" if stored else "none"
        saved = sum(row.batch.salvage_bytes for row in runs)
        return Text.assemble(
            ("Runs ", muted),
            f"{len(runs):,}",
            ("  In quarantine ", muted),
            amount,
            ("  Salvage ", muted),
            self.words.size(saved) if saved else "none",
        )

    def about(self, width: int | None) -> list[Text]:
        if (row := self.table.item) is None:
            return []
        batch, lines = row.batch, []
        if row.stayed:
            lines.append(f"It stayed. {row.stayed.reason}")
        elif batch.command and not row.path:
            lines += f"Batch {batch.batch}: {batch.command}", past.summary(batch, self.words.size)
        else:
            counts = Counter(entry.outcome for entry in row.entries)
            lines.append(f"Batch {batch.batch}: {', '.join(f'{n:,} {what}' for what, n in counts.items())}.")
        if row.stored:
            lines.append("U puts it back. It takes its space until P purges the batch.")
        elif batch.batch in self._with_steps and any(one.outcome in _REBUILDABLE for one in row.entries):
            lines.append("B shows the steps that make it again, and offers to run them.")
        if archives := row.salvage:
            files = display.count(sum(archive.files for archive in archives), "file")
            changed = ", ".join(name for archive in archives for name in archive.changed)
            edited = f"; edited or added: {changed}" if changed else ""
            lines.append(f"Saved {files} ({self.words.size(_size_of(archives))}){edited}.")
            lines.append(f"P purges them. To unpack them: dua-clean restore {batch.batch} --to DIR")
        heading = [details.heading(self.words, row.path, width)] if row.path else []
        return [*heading, *(Text(self.words.sentence(line)) for line in lines)]

    def placeholder(self) -> str:
        return "Reading…" if self.activities else "Nothing has been disposed of yet."

    def _row_to_undo(self) -> Row | None:
        row = None if self.session.read_only or self.is_busy() else self.table.item
        if row and not row.entries:
            self.hint("Nothing went, so there is nothing to undo.")
        return row if row and row.entries else None

    async def _take_back(self, back: list[str]) -> None:
        self.came_back += back
        await self._read()

    @work
    async def _load(self) -> None:
        async with self.working("look", "Reading"):
            await self._read()

    async def _read(self) -> None:
        async for runs in self.job(past_jobs.past_runs):
            rows = {}
            for batch in reversed(runs.batches):
                entries = _as_it_stands(batch, runs.back)
                if entries or batch.command or batch.salvage:
                    rows[batch.batch] = Row(batch, entries)
                rows |= {batch.batch + one.path: Row(batch, [one], one.path) for one in entries}
                rows |= {f"{batch.batch} {one.path}": Row(batch, [], one.path, one) for one in batch.stayed}
            self._with_steps, self.notes = runs.with_steps, [runs.left_out] if runs.left_out else []
            self.table.show(rows, self.table.key)

    @work
    async def _purge(self, batch: str) -> None:
        async with self.working("change", "Purging"):
            async for done in self.job(past_jobs.purge, batch):
                lines = [*done.problems, *done.notes]
                if any(outcome == "purged" for _, outcome in done.batches):
                    lines.insert(0, f"Purged. {display.freed(done.freed, self.session.size_format)}".rstrip())
                if all(outcome == "purged" for _, outcome in done.batches):
                    self.session.forget(batch, purged=True)
                self.session.failed |= bool(done.problems)
                self.session.summary += lines
                await self._read()
                self.report(*lines)
