"""Each command and its options."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from typing import Any

from dua_clean import __version__
from dua_clean.display import SIZE_FORMATS
from dua_clean.evidence import walker
from dua_clean.model import values
from dua_clean.model.action import Mode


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
    add("--only", type=values.tools, action="extend", help="these ecosystems or tools, such as node,rust")
    add("--free", type=values.size, metavar="SIZE", help="the least that frees this much, longest idle first")
    add(
        "--keep-free",
        type=values.reserve,
        metavar="SIZE|PERCENT",
        help="the least that leaves this much free",
    )
    _flag(group, "-x", "--stay-on-filesystem", help="do not search other filesystems")
    _flag(group, "--accept-baseline", help="accept that there are fewer toolchain pins than last time")


def _threads(group: Any) -> None:
    group.add_argument(
        "-t", "--threads", type=values.whole_number(0), metavar="N", help="worker processes; 1 is sequential"
    )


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
    _threads(group)
    overrides = parser.add_argument_group("overrides")
    _flag(overrides, "--allow-review", help="also take what needs a person's review")
    _flag(overrides, "--ignore-live", help="do not check processes, build locks and tmux")
    _flag(overrides, "--ignore-idle", help="overrule idle shells, editors, pagers and tmux session names")
    _flag(overrides, "--no-protect-locked", help="do not keep what is in a locked Git worktree")


def _output(parser: ArgumentParser) -> Any:
    group = parser.add_argument_group("output")
    group.add_argument("-f", "--format", choices=SIZE_FORMATS, help="how sizes are written")
    _flag(group, "--json", help="one JSON document")
    _flag(group, "-q", "--quiet", help="print only problems")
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


def _rebuild(parser: ArgumentParser) -> None:
    what = "a removed directory, a project above it, or a batch; default: the newest batch"
    parser.add_argument("target", nargs="?", type=values.path, metavar="PATH|BATCH", help=what)
    _flag(parser, "-y", "--yes", help="run the steps; without it, they are only printed")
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


def _space(parser: ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", type=values.path, metavar="DIR", help="default: home")
    parser.add_argument(
        "--kinds", type=values.kinds, action="extend", help="worktrees count only if named here"
    )
    _flag(parser, "--ignore-idle", help="count as ready what only weak signs of use keep")
    _threads(parser)
    _output(parser)


def _keep(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=values.path, metavar="PATH", help="with none, it lists")
    _flag(parser, "--remove", help="stop keeping them")
    _output(parser)


def _completion(parser: ArgumentParser) -> None:
    parser.add_argument("target", choices=("bash", "zsh", "tcsh"))


COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], object]]] = {
    "clean": ("find what can go; browse it, list it or sweep it (the default)", _clean),
    "space": ("account for every byte under a directory", _space),
    "keep": ("protect paths from every disposal, or list those that are", _keep),
    "plan": ("write what is ready as a plan to read and edit", _plan),
    "apply": ("check a plan's entries again and dispose of them; a dry run without --yes", _apply),
    "restore": ("put a quarantined batch back", _restore),
    "rebuild": ("make again what was removed; prints the steps without --yes", _rebuild),
    "purge": ("delete quarantined batches for good; a dry run without --yes", _purge),
    "history": ("list past disposals, and what is in quarantine", _history),
    "why": ("give every check's answer for one path", _why),
    "completion": ("print a shell completion script", _completion),
}
