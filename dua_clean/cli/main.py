"""The entry point: from words to a command, and from whatever happens to an exit status."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from contextlib import suppress
from typing import NoReturn

from dua_clean import display
from dua_clean.cli import arguments as command_line
from dua_clean.cli.console import Console
from dua_clean.model import Host, InputError

_OVERRIDES = {
    "ignore_live": "--ignore-live: running processes, build locks and tmux sessions are NOT checked",
    "no_protect_locked": "--no-protect-locked: locked Git worktrees are NOT kept",
    "allow_review": "--allow-review: entries that are NOT proven disposable are included",
}


def run() -> NoReturn:
    gc.set_threshold(50_000, 20, 100)  # a scan makes many small objects and hardly any cycles
    status = main(sys.argv[1:])
    with suppress(OSError, AttributeError):
        sys.stdout.flush()
    os._exit(status)  # freeing every candidate one by one would only keep the user waiting


def main(words: list[str]) -> int:
    if os.name != "posix":
        print("dua-clean: it runs on Linux and macOS, and not on Windows.", file=sys.stderr)
        return 2
    # A closed standard descriptor would be given to the next file opened, and output would go there.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    console = Console()
    try:
        arguments = command_line.parse(words)
        arguments.words = words
        host = Host.current()
        console = Console(arguments.format, host.home)
        for name, warning in _OVERRIDES.items():
            if getattr(arguments, name):
                console.warn(f"WARNING: {warning}.")
        status = _dispatch(arguments, host, console)
    except SystemExit as leaving:  # --help and --version
        return int(leaving.code or 0)
    except InputError as error:
        console.warn(str(error))
        return 2
    except KeyboardInterrupt:
        console.warn("interrupted.")
        return 130
    except OSError as error:
        console.warn(f"{display.cause(error)}.")
        return 1
    except Exception as error:
        if os.environ.get("DUA_CLEAN_DEBUG"):
            raise
        console.warn(f"stopped by a fault of its own, {error!r}. DUA_CLEAN_DEBUG=1 shows where.")
        return 1
    if console.lost_output:
        console.warn(f"{console.lost_output}.")
    return status or int(bool(console.lost_output))


def _dispatch(arguments: Namespace, host: Host, console: Console) -> int:
    """Each command imports only what it needs, because start-up is much of a short run."""
    from dua_clean.cli import scanning, settings

    match arguments.command:
        case "clean" if arguments.apply or arguments.dry_run:
            from dua_clean.cli import disposing

            return disposing.sweep(settings.scope_of(arguments, host), arguments, console)
        case "clean" if arguments.keys or _wants_tui(arguments):
            from dua_clean.cli import browsing

            return browsing.browse(settings.scope_of(arguments, host), arguments, console)
        case "clean":
            return scanning.list_candidates(settings.scope_of(arguments, host), arguments, console)
        case "plan":
            return scanning.write_plan(arguments, host, console)
        case "why":
            return scanning.why(arguments, host, console)
        case "apply":
            from dua_clean.cli import disposing

            return disposing.apply(arguments, host, console)
        case "completion":
            import shtab

            console.lines(shtab.complete(command_line.whole_parser(), arguments.shell))
            return 0
        case _:
            from dua_clean.cli import recovering

            command = {
                "restore": recovering.restore,
                "purge": recovering.purge,
                "history": recovering.history,
            }
            return command[arguments.command](arguments, host, console)


def _wants_tui(arguments: Namespace) -> bool:
    listing = arguments.once or arguments.keys is not None or arguments.json or arguments.print0
    return not listing and all(map(os.isatty, (0, 1, 2))) and os.environ.get("TERM") != "dumb"
