"""The way back from one disposal: restoring what it quarantined, and rebuilding what it deleted."""

from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

from rich.text import Text

from dua_clean.api import past_jobs, recovery
from dua_clean.api.rebuilding import Rebuild
from dua_clean.model import display
from dua_clean.tui.screens.view import View

_MOST_OUTPUT = 500  # lines


class Undoing:
    """`then` hears which paths may exist again."""

    def __init__(self, view: View, then: Callable[[list[str]], Awaitable[None]]) -> None:
        self._view, self._then = view, then

    def offer(self, batch: str, path: str | None = None) -> None:
        """Says what it would do for the batch, or for one path of it, and asks."""
        self._view.start("look", self._offer, batch, path)

    def restore(self, batch: str, only: list[str]) -> None:
        self._view.start("change", self._undo, batch, only, [])

    async def _offer(self, batch: str, path: str | None) -> None:
        view, way = self._view, None
        async with view.working("look", "Reading the way back"):
            [way] = [answer async for answer in view.job(past_jobs.way_back, batch, path)]
        if way is None:
            return
        runnable = [one for one in way.steps if one.recipe]
        lines = [f"restore {display.tilde(stored, view.words.home)}" for stored in way.stored]
        lines += (line for steps in dict.fromkeys(tuple(one.lines) for one in runnable) for line in steps)
        by_hand = list(dict.fromkeys(f"  {one.lines[0]}" for one in way.steps if not one.recipe))
        if by_hand:
            by_hand.insert(0, "What has no steps comes back by:")
        if way.has_salvage and (by_hand or not runnable):
            by_hand.append(f"To unpack the files that were saved: dua-clean restore {batch} --to DIR")
        if not lines:
            view.say("There is nothing to run: it exists again, or no steps were saved for it.", *by_hand)
            return
        undo = partial(view.start, "change", self._undo, batch, way.stored, runnable)
        await view.ask("Undo it with these steps?", [*lines, *by_hand], "go ahead", undo)

    async def _undo(self, batch: str, stored: list[str], steps: list[Rebuild]) -> None:
        view = self._view
        said: list[str] = []
        back: list[str] = []
        output: deque[Text] = deque(maxlen=_MOST_OUTPUT)
        async with view.working("change", "Rebuilding" if steps else "Restoring"):
            if stored:
                answers = [answer async for answer in view.job(recovery.restore, batch, stored)]
                back += (one.path for one in answers if not one.reasons)
                said += view.session.restored(batch, answers)
            if steps:
                view.say("Running the steps. An install can take minutes.")
                async for message in view.job(past_jobs.rebuild, steps):
                    if isinstance(message, str):
                        output.append(Text(view.words.sentence(message), view.words.palette["muted"]))
                        view.show_tail(output)
                    else:
                        back.append(message.path)
                        said += view.session.rebuilt(message)
            await self._then(back)
            view.report(*said, *output)
