"""From words to a command, and from whatever happens to an exit status."""

import os
from collections.abc import Callable
from importlib import import_module

from dua_clean.cli import parser
from dua_clean.cli.console import Console
from dua_clean.cli.request import Request
from dua_clean.model import display
from dua_clean.model.host import Host, InputError

_HANDLERS = {
    "list": "commands.look:list_candidates",
    "plan": "commands.look:write_plan",
    "why": "commands.look:why",
    "space": "commands.space:space",
    "keep": "commands.keep:keep",
    "browse": "commands.browse:browse",
    "sweep": "commands.sweep:sweep",
    "apply": "commands.sweep:apply",
    "restore": "commands.recover:restore",
    "rebuild": "commands.rebuild:rebuild",
    "purge": "commands.recover:purge",
    "history": "commands.history:history",
    "completion": "parser:completion",
}
_OVERRIDES = {
    "ignore_live": "--ignore-live: running processes, build locks and tmux sessions are NOT checked",
    "ignore_idle": "--ignore-idle: idle programs, tmux session names and its own hooks do NOT keep a project",
    "no_protect_locked": "--no-protect-locked: locked Git worktrees are NOT kept",
    "allow_review": "--allow-review: entries that are NOT proven disposable are included",
    "no_salvage": "--no-salvage: files that were edited or added inside what is deleted are NOT saved",
}


def main(words: list[str]) -> int:
    # A closed standard descriptor would be given to the next file opened, and output would go there.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    console = Console()
    try:
        request = parser.parse(words)
        host = Host.current()
        console = Console(request.format, host.home, request.quiet)
        for name, warning in _OVERRIDES.items():
            if getattr(request.options, name):
                console.notice(f"WARNING: {warning}.")
        status = _handler(request)(request, host, console)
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


def _handler(request: Request) -> Callable[[Request, Host, Console], int]:
    """Each command imports only what it needs, because start-up is much of a short run."""
    name = request.command
    if name == "clean":
        is_sweep = request.apply or request.options.dry_run
        name = "sweep" if is_sweep else "browse" if request.keys or _wants_tui(request) else "list"
    module, function = _HANDLERS[name].split(":")
    handler: Callable[[Request, Host, Console], int] = getattr(
        import_module(f"dua_clean.cli.{module}"), function
    )
    return handler


def _wants_tui(request: Request) -> bool:
    listing = request.once or request.keys is not None or request.json or request.print0 or request.quiet
    return not listing and all(map(os.isatty, (0, 1, 2))) and os.environ.get("TERM") != "dumb"
