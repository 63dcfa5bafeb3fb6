"""What one run was asked to look at, and under which settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Protocol

from dua_clean.model import values
from dua_clean.model.action import Mode
from dua_clean.model.cache import Cache
from dua_clean.model.candidate import Kind, Tier
from dua_clean.model.host import Host
from dua_clean.model.rule import Rule
from dua_clean.model.store import CheckoutStore
from dua_clean.model.values import Reserve


class Config(NamedTuple):
    """Entries are as the user wrote them, with `~` and variables expanded."""

    protect: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    stores: tuple[CheckoutStore, ...] = ()
    caches: tuple[Cache, ...] = ()
    judgment: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    landmarks: tuple[str, ...] = ()


class Sized(Protocol):
    """A candidate's usage, or the totals of several."""

    @property
    def size(self) -> int: ...
    @property
    def reclaim(self) -> int: ...


class Option(NamedTuple):
    """How an option is given. With no reader, it is a flag."""

    help: str
    read: Callable[[str], Any] | None = None
    metavar: str | None = None
    aliases: tuple[str, ...] = ()
    repeats: bool = False  # the reader gives a list, and the lists are joined
    unit: str = ""  # of a number that a program gives
    selects: bool = False  # it narrows a scan, so it means nothing for paths that are given


def _list(help: str, read: Callable[[str], Any], metavar: str | None = None, *aliases: str) -> Option:
    return Option(help, read, metavar, aliases, repeats=True)


def _filter(help: str, read: Callable[[str], Any], metavar: str, *aliases: str, unit: str = "") -> Option:
    return Option(help, read, metavar, aliases, unit=unit, selects=True)


class Options(NamedTuple):
    """Each option is declared here alone. The command line and the API's keywords are made from this."""

    kinds: Annotated[
        tuple[Kind, ...],
        _list("artifacts (default), orphans, toolchains, caches, worktrees, extras", values.kinds),
    ] = ()
    all: Annotated[bool, Option("adds every kind but worktrees and extras; DIR then defaults to home")] = (
        False
    )
    names: Annotated[
        tuple[str, ...], _list("exactly these directory names, such as dist,out", values.names)
    ] = ()
    depth: Annotated[
        int | None, _filter("1 finds DIR/node_modules", values.whole_number(0), "N", "-d", "--max-depth")
    ] = None
    min_size: Annotated[int, _filter("such as 100M; a bare number is MB", values.size, "SIZE", unit="B")] = 0
    older_than: Annotated[
        float | None, _filter("it and its project unchanged for, say, 30d", values.duration, "AGE")
    ] = None  # seconds
    top: Annotated[int | None, _filter("the N largest that can go", values.whole_number(1), "N")] = None
    only: Annotated[
        tuple[str, ...],
        Option("these ecosystems or tools, such as node,rust", values.tools, repeats=True, selects=True),
    ] = ()  # in lower case
    free: Annotated[
        int | None,
        _filter("the least that frees this much, longest idle first", values.size, "SIZE", unit="B"),
    ] = None
    keep_free: Annotated[
        Reserve | None,
        _filter("the least that leaves this much free", values.reserve, "SIZE|PERCENT", unit="B"),
    ] = None
    tiers: Annotated[
        tuple[Tier, ...], Option("default: cache-safe,orphan", values.tiers, repeats=True, selects=True)
    ] = ()
    ignore_dirs: Annotated[tuple[str, ...], _list("exclude a path or a name", values.paths, "P", "-i")] = ()
    ignore_from: Annotated[tuple[str, ...], _list("exclude by gitignore lines", values.paths, "FILE")] = ()
    stay_on_filesystem: Annotated[bool, Option("do not search other filesystems", aliases=("-x",))] = False
    apparent_size: Annotated[bool, Option("file lengths in place of disk usage", aliases=("-A",))] = False
    count_hard_links: Annotated[bool, Option("count a file once for each link", aliases=("-l",))] = False
    threads: Annotated[
        int, Option("worker processes; 1 is sequential", values.whole_number(0), "N", ("-t",))
    ] = 0  # 0 suits the machine
    allow_review: Annotated[bool, Option("also take what needs a person's review")] = False
    ignore_live: Annotated[bool, Option("do not check processes, build locks and tmux")] = False
    ignore_idle: Annotated[bool, Option("overrule idle programs, tmux names and a project's own hooks")] = (
        False
    )
    no_protect_locked: Annotated[bool, Option("do not keep what is in a locked Git worktree")] = False
    accept_baseline: Annotated[bool, Option("accept that there are fewer toolchain pins than last time")] = (
        False
    )
    trim: Annotated[bool, Option("take only what is dead inside a directory, even one in use")] = False
    no_salvage: Annotated[bool, Option("save nothing; for machines with nobody's work on them")] = False
    mode: Annotated[
        Mode | None, Option("delete (default), quarantine (default for review) or trash", values.mode)
    ] = None
    dry_run: Annotated[bool, Option("change nothing, but make every check")] = False

    @property
    def has_goal(self) -> bool:
        return self.free is not None or self.keep_free is not None

    def leading(self, sized: Sized) -> int:
        """The size to show and rank by: what would be freed, unless every link was to be counted."""
        return sized.size if self.count_hard_links else sized.reclaim

    def takes(self, tier: Tier) -> bool:
        """Whether a selection in bulk includes this tier."""
        return tier in self.tiers if self.tiers else tier is not Tier.REVIEW or self.allow_review


OPTIONS: dict[str, Option] = {name: kind.__metadata__[0] for name, kind in Options.__annotations__.items()}


@dataclass(frozen=True, eq=False)
class Scope:
    """Options made definite for one machine. It hashes by identity, so it can key a cache."""

    host: Host
    roots: tuple[str, ...]  # physical directories
    config: Config = field(default_factory=Config)
    options: Options = field(default_factory=Options)
    kinds: frozenset[Kind] = frozenset({Kind.ARTIFACT})
    working_directory: str = "/"  # what a relative exclusion starts from
    ignore_patterns: tuple[str, ...] = ()  # gitignore lines, relative to each root
    confined: bool = False  # the roots bound every kind, as they do for a plan, and not only artifacts
