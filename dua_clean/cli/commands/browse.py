"""Starts the TUI, or replays keys in a headless one, and reports once the screen is gone."""

import gc
import re

from dua_clean import api
from dua_clean.api import jobs, plan_file, settings
from dua_clean.api.background import Background
from dua_clean.cli import listing
from dua_clean.cli.console import Console
from dua_clean.cli.request import Request
from dua_clean.model import display
from dua_clean.model.candidate import Candidate, Outcome, largest_first
from dua_clean.model.host import Host, InputError
from dua_clean.model.options import Scope

_NAMED_KEYS = {"enter", "space", "escape", "backspace", "delete", "tab", "ctrl+r"}
_NAMED_KEYS |= {"up", "down", "left", "right", "home", "end", "pageup", "pagedown"}
_CONTROL_KEYS = {" ": "space", "\n": "enter", "\r": "enter", "\t": "tab", "\x1b": "escape", "\x12": "ctrl+r"}


def browse(request: Request, host: Host, console: Console) -> int:
    scope, keys = settings.scope_of(request.directories, request.options, host), _keys(request.keys or "")
    first_scan = api.scan_async(scope)
    try:
        gc.disable()
        from dua_clean.tui.session import Session

        session = Session(
            scope,
            size_format=request.format,
            show_refused=request.show_refused,
            check_entries=not request.no_entry_check,
            read_only=bool(keys),
            first_scan=first_scan,
            first_disk=Background(jobs.disk, scope),
        )
        from dua_clean.tui import app  # Textual loads while the scan runs

        # What it loaded is here to stay, and a long collection would be felt as a slow key.
        gc.freeze()
        gc.set_threshold(5000, 200, 100)
        gc.enable()
        status, marked = app.run(session, keys)
    finally:
        first_scan.close()
    if keys and not status:
        _print_marks(marked, scope, request, console)
    if stopped := session.unfinished:
        from dua_clean.api import past_jobs

        session.results += past_jobs.unreported(host, stopped)
        session.summary += past_jobs.stopped_early(host, stopped, session.results)
    console.prose(*(line for result in session.results for line in listing.result_lines(result, console)))
    console.prose(*map(display.escape, session.summary))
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


def _print_marks(marked: list[Candidate], scope: Scope, request: Request, console: Console) -> None:
    if request.json:
        console.data(plan_file.encode(plan_file.document(marked, scope)))
    elif request.print0:
        listing.print0(marked, console)
    else:
        console.lines(*(display.escape(candidate.path) for candidate in largest_first(marked)))
