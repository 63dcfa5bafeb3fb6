"""Starts the TUI, or replays keys in a headless one, and reports once the screen is gone."""

from __future__ import annotations

import gc
import re
from argparse import Namespace

from dua_clean import display, plan
from dua_clean.cli import listing, scanning, settings
from dua_clean.cli.console import Console
from dua_clean.model import Candidate, InputError, Outcome, largest_first
from dua_clean.scope import Scope
from dua_clean.tui import jobs
from dua_clean.tui.session import Session

_NAMED_KEYS = {"enter", "space", "escape", "backspace", "delete", "tab", "ctrl+r"}
_NAMED_KEYS |= {"up", "down", "left", "right", "home", "end", "pageup", "pagedown"}
_CONTROL_KEYS = {" ": "space", "\n": "enter", "\r": "enter", "\t": "tab", "\x1b": "escape", "\x12": "ctrl+r"}


def browse(scope: Scope, arguments: Namespace, console: Console) -> int:
    keys = _keys(arguments.keys or "")
    filters = settings.filters_of(arguments)
    session = Session(
        scope,
        filters,
        size_format=arguments.format,
        mode=arguments.mode,
        show_refused=arguments.show_refused,
        check_entries=not arguments.no_entry_check,
        read_only=bool(keys),
        first_scan=(first_scan := jobs.Background(jobs.scan, scope, filters)),
    )
    try:
        gc.disable()
        from dua_clean.tui import app  # Textual loads while the scan runs

        # What it loaded is here to stay, and a long collection would be felt as a slow key.
        gc.freeze()
        gc.set_threshold(5000, 200, 100)
        gc.enable()
        status, marked = app.run(session, keys)
    finally:
        first_scan.stop()
    if keys and not status:
        _print_marks(marked, scope, arguments, console)
    console.lines(*(listing.result_line(result, console) for result in session.results))
    console.lines(*map(display.escape, session.summary))
    return status or int(
        session.failed or any(result.outcome is Outcome.FAILED for result in session.results)
    )


def _keys(text: str) -> list[str]:
    """One key for each character, except that `<enter>` and the like name one."""
    keys = []
    for word in re.findall(r"<[a-z+]{2,}>|.", text, re.DOTALL):
        if (
            word[1:-1] not in _NAMED_KEYS
            and word not in _CONTROL_KEYS
            and (len(word) > 1 or not word.isprintable())
        ):
            named = ", ".join(f"<{name}>" for name in sorted(_NAMED_KEYS))
            raise InputError(f"--once: {word} is not a key; the named ones are {named}.")
        keys.append(word[1:-1] or _CONTROL_KEYS.get(word, word))
    return keys


def _print_marks(marked: list[Candidate], scope: Scope, arguments: Namespace, console: Console) -> None:
    if arguments.json:
        console.data(plan.encode(plan.document(marked, scope)))
    elif arguments.print0:
        scanning.print0(marked, console)
    else:
        console.lines(*(display.escape(candidate.path) for candidate in largest_first(marked)))
