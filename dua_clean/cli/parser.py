"""The command line."""

from argparse import SUPPRESS, Action, ArgumentError, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable
from typing import Any, NoReturn

from dua_clean import __version__
from dua_clean.cli.console import Console
from dua_clean.cli.request import Request
from dua_clean.display import SIZE_FORMATS
from dua_clean.evidence import walker
from dua_clean.model import values
from dua_clean.model.action import Mode
from dua_clean.model.host import Host, InputError
from dua_clean.model.options import Options

_EXAMPLES = """\
examples:
  dua-clean ~/code                       browse, mark and delete in the TUI
  dua-clean --all                        also orphans, toolchains and caches, in all of home
  dua-clean --once --min-size 100M ~     list and exit
  dua-clean --dry-run ~/code             what a sweep would remove, with every check
  dua-clean --apply --older-than 30d ~   sweep, after a confirmation
  dua-clean plan -o plan.json ~/code     write a plan to read, edit and apply
  dua-clean why web/node_modules         why it is offered, or why not

exit status: 0 done; 1 something failed, was held, or was refused at its re-check;
2 bad input, with nothing touched; 130 interrupted
"""


class _Parser(ArgumentParser):
    def _get_value(self, action: Action, arg_string: str) -> Any:
        try:
            return super()._get_value(action, arg_string)
        except InputError as error:
            raise ArgumentError(action, str(error)) from None

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _flag(group: Any, *flags: str, help: str) -> None:
    group.add_argument(*flags, action="store_true", help=help)


def _search(parser: ArgumentParser) -> None:
    parser.add_argument("directories", nargs="*", type=values.path, metavar="DIR", help="default: .")
    group = parser.add_argument_group("what to look for")
    add = group.add_argument
    add(
        "--kinds",
        type=values.kinds,
        action="extend",
        help="artifacts (default), orphans, toolchains, caches, worktrees",
    )
    _flag(group, "--all", help="adds every kind but worktrees; DIR then defaults to home")
    add(
        "-d",
        "--depth",
        "--max-depth",
        type=values.whole_number(0),
        metavar="N",
        help="1 finds DIR/node_modules",
    )
    add("--min-size", type=values.size, metavar="SIZE", help="such as 100M; a bare number is MB")
    add(
        "--older-than", type=values.duration, metavar="AGE", help="it and its project unchanged for, say, 30d"
    )
    add("--top", type=values.whole_number(1), metavar="N", help="the N largest that can go")
    _flag(group, "-x", "--stay-on-filesystem", help="do not search other filesystems")
    _flag(group, "--accept-baseline", help="accept that there are fewer toolchain pins than last time")


def _checks(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("names, exclusions and sizes")
    add = group.add_argument
    add("--names", type=values.names, action="extend", help="exactly these directory names, such as dist,out")
    add(
        "-i", "--ignore-dirs", type=values.path, action="append", metavar="P", help="exclude a path or a name"
    )
    add("--ignore-from", type=values.path, action="append", metavar="FILE", help="exclude by gitignore lines")
    _flag(group, "-A", "--apparent-size", help="file lengths in place of disk usage")
    _flag(group, "-l", "--count-hard-links", help="count a file once for each link")
    add("-t", "--threads", type=values.whole_number(0), metavar="N", help="worker processes; 1 is sequential")
    overrides = parser.add_argument_group("overrides")
    _flag(overrides, "--allow-review", help="also take what needs a person's review")
    _flag(overrides, "--ignore-live", help="do not check processes, build locks and tmux")
    _flag(overrides, "--ignore-idle", help="overrule idle shells, editors, pagers and tmux session names")
    _flag(overrides, "--no-protect-locked", help="do not keep what is in a locked Git worktree")


def _output(parser: ArgumentParser) -> Any:
    group = parser.add_argument_group("output")
    group.add_argument("-f", "--format", choices=SIZE_FORMATS, help="how sizes are written")
    _flag(group, "--json", help="one JSON document")
    return group


def _disposal(group: Any) -> None:
    _flag(group, "-y", "--yes", help="go ahead without asking")
    default = "default: delete, and quarantine for review entries"
    group.add_argument("--mode", type=values.mode, choices=[mode.value for mode in Mode], help=default)


def _root(parser: ArgumentParser, help: str) -> None:
    parser.add_argument("--root", dest="roots", type=values.path, action="append", metavar="DIR", help=help)


def _clean(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-V", "--version", action="version", version=f"dua-clean {__version__} ({walker.NAME} walker)"
    )
    group = parser.add_argument_group("what to do (default: the TUI, or a listing without a terminal)")
    _flag(group, "--once", help="list and exit; --once=KEYS replays keys and prints the marks")
    group.add_argument("--once-keys", dest="keys", help=SUPPRESS)
    _flag(group, "--dry-run", help="preview a sweep, with every check on")
    _flag(group, "--apply", help="sweep: list, confirm, and dispose of all that is ready")
    _disposal(group)
    _search(parser)
    _checks(parser)
    output = _output(parser)
    _flag(output, "-0", "--print0", help="ready paths outside review, NUL-separated")
    _flag(output, "--show-refused", help="list what is not disposable too")
    _flag(output, "-e", "--no-entry-check", help="skip the existence check when browsing")


def _plan(parser: ArgumentParser) -> None:
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument(
        "-o", "--output", dest="target", type=values.path, metavar="FILE", help="write the plan here"
    )
    _flag(target, "--stdout", help="print the plan")
    parser.add_argument("--tiers", type=values.tiers, action="extend", help="default: cache-safe,orphan")
    _search(parser)
    _checks(parser)
    _output(parser)


def _apply(parser: ArgumentParser) -> None:
    parser.add_argument("target", type=values.path, metavar="FILE", help="a plan, or - for standard input")
    _root(parser, "also allow entries in this directory, besides home")
    parser.add_argument("--kinds", type=values.kinds, action="extend", help="worktrees go only if named here")
    _disposal(parser)
    _flag(parser, "--dry-run", help="only check, even with --yes")
    _checks(parser)
    _output(parser)


def _restore(parser: ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", metavar="BATCH", help="default: the newest")
    parser.add_argument(
        "--path", dest="paths", type=values.path, action="append", metavar="P", help="only this item"
    )
    _root(parser, "also allow restoring into this directory")
    _output(parser)


def _purge(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="BATCH", help="these only, or an unfinished removal's path"
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--older-than", type=values.duration, metavar="AGE", help="default: 30d")
    _flag(which, "--all", help="every batch")
    _flag(parser, "-y", "--yes", help="delete; without it, a dry run")
    _output(parser)


def _history(parser: ArgumentParser) -> None:
    _flag(parser, "--all", help="however long the journal is")
    _output(parser)


def _why(parser: ArgumentParser) -> None:
    parser.add_argument("target", type=values.path, metavar="PATH")
    _root(parser, "judge it as a scan of this directory would")
    _checks(parser)
    _output(parser)


def _completion(parser: ArgumentParser) -> None:
    parser.add_argument("target", choices=("bash", "zsh", "tcsh"))


_COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], object]]] = {
    "clean": ("find what can go; browse it, list it or sweep it (the default)", _clean),
    "plan": ("write what is ready as a plan to read and edit", _plan),
    "apply": ("check a plan's entries again and dispose of them; a dry run without --yes", _apply),
    "restore": ("put a quarantined batch back", _restore),
    "purge": ("delete quarantined batches for good; a dry run without --yes", _purge),
    "history": ("list past disposals, and what is in quarantine", _history),
    "why": ("give every check's answer for one path", _why),
    "completion": ("print a shell completion script", _completion),
}


def _parser(command: str) -> ArgumentParser:
    summary, add_arguments = _COMMANDS[command]
    parser = _Parser(f"dua-clean {command}", description=summary, allow_abbrev=False)
    if command == "clean":
        listed = "".join(f"\n  {name:<12}{text}" for name, (text, _) in _COMMANDS.items())
        parser.prog, parser.usage = "dua-clean", "%(prog)s [COMMAND] [OPTIONS] [DIR...]"
        parser.description = f"Reclaims disk from what is proven disposable.\n\ncommands:{listed}"
        parser.epilog, parser.formatter_class = _EXAMPLES, RawDescriptionHelpFormatter
    add_arguments(parser)
    return parser


def _whole_parser() -> ArgumentParser:
    """Every command in one parser, for shell completion."""
    parser = _parser("clean")
    parser._actions[:] = [action for action in parser._actions if action.option_strings]
    commands = parser.add_subparsers()
    for name, (summary, add_arguments) in _COMMANDS.items():
        add_arguments(commands.add_parser(name, help=summary))
    return parser


def parse(words: list[str]) -> Request:
    end = words.index("--") if "--" in words else len(words)
    # `--once DIR` must not take DIR for keys, so only the = form has a value.
    options = [f"--once-keys{word[6:]}" if word.startswith("--once=") else word for word in words[:end]]
    parser = _parser("clean")
    command = "clean"
    takes_value = {flag for action in parser._actions if action.nargs != 0 for flag in action.option_strings}
    for index, word in enumerate(options):
        if not word.startswith("-") and (index == 0 or options[index - 1] not in takes_value):
            if word in _COMMANDS:
                command = options.pop(index)
            break
    if command != "clean":
        parser = _parser(command)
    literal = [f"./{word}" if word.startswith("-") else word for word in words[end + 1 :]]
    parsed = vars(parser.parse_intermixed_args(options + literal))
    given: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in parsed.items() if v is not None
    }
    if command in ("apply", "purge") and not given["yes"]:
        given["dry_run"] = True
    for_api = Options(**{name: given[name] for name in Options._fields if name in given})
    request = Request(
        command, words, for_api, **{name: given[name] for name in Request._fields if name in given}
    )
    if command == "clean":
        _check_clean(request, parser)
    return request


def _check_clean(request: Request, parser: ArgumentParser) -> None:
    sweeping = request.apply or request.options.dry_run
    if request.json and request.print0:
        parser.error("--json and -0 cannot be combined")
    if sweeping and (request.once or request.keys is not None):
        parser.error("--once only lists, so it cannot be combined with --apply or --dry-run")
    if request.yes and not sweeping:
        parser.error("--yes goes with --apply")


def completion(request: Request, host: Host, console: Console) -> int:
    import shtab

    console.lines(shtab.complete(_whole_parser(), request.target or ""))
    return 0
