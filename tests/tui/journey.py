"""Presses keys in the real app, and reads its screen."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from dua_clean.tui.app import CleanApp, replay
from dua_clean.tui.session import Session
from tests.support.driver import scope_for


class Journey:
    def __init__(self, pilot):
        self.pilot, self.view = pilot, pilot.app.main_screen

    async def press(self, *keys):
        await replay(self.pilot, keys)
        for _ in ("layout", "paint"):
            await self.pilot.pause()
            refreshed = asyncio.Event()
            self.pilot.app.screen.call_after_refresh(refreshed.set)
            await refreshed.wait()

    async def click(self, text, line=""):
        """On the first `text` in the first line that also holds `line`."""
        y, found = next(
            one for one in enumerate(self.screen.split("\n")) if text in one[1] and line in one[1]
        )
        await self.pilot.click(offset=(found.index(text), y))
        await self.press()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.pilot.app.screen._compositor.render_strips())

    @property
    def rows(self):
        """Each row's path below the workspace; a group's ends in a slash."""
        top = f"{Path.home()}/w/"
        return [getattr(item, "key", item.path).removeprefix(top) for item in self.view.table.rows]

    @property
    def cursor(self):
        return self.rows[self.view.table.cursor]

    @property
    def marks(self):
        return set(map(Path, self.view.state.marks))


@asynccontextmanager
async def tui(size=(100, 30), settled=True, options=None, **settings):
    session = Session(scope_for(Path.home() / "w", **options or {}), **settings)
    async with CleanApp(session).run_test(size=size) as pilot:
        journey = Journey(pilot)
        if settled:
            await journey.press()
        yield journey
