"""What one run was asked to look at, and under which settings."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from dua_clean.model.action import Mode
from dua_clean.model.cache import Cache
from dua_clean.model.candidate import Kind, Tier
from dua_clean.model.host import Host
from dua_clean.model.rule import Rule
from dua_clean.model.store import Store


class Config(NamedTuple):
    """Entries are as the user wrote them, with `~` and variables expanded."""

    protect: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    stores: tuple[Store, ...] = ()
    caches: tuple[Cache, ...] = ()
    judgment: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    landmarks: tuple[str, ...] = ()


class Reserve(NamedTuple):
    """How much of a filesystem is to be free."""

    size: int = 0
    percent: float = 0.0

    def of(self, capacity: int) -> int:
        return self.size + round(capacity * self.percent / 100)


class Sized(Protocol):
    """A candidate's usage, or the totals of several."""

    @property
    def size(self) -> int: ...
    @property
    def reclaim(self) -> int: ...


class Options(NamedTuple):
    """The command line's options, by their long names. The API takes them as keywords."""

    kinds: tuple[Kind, ...] = ()
    all: bool = False
    names: tuple[str, ...] = ()
    depth: int | None = None
    min_size: int = 0
    older_than: float | None = None  # seconds
    top: int | None = None
    tiers: tuple[Tier, ...] = ()
    ignore_dirs: tuple[str, ...] = ()
    ignore_from: tuple[str, ...] = ()
    stay_on_filesystem: bool = False
    apparent_size: bool = False
    count_hard_links: bool = False
    threads: int = 0  # 0 suits the machine
    allow_review: bool = False
    ignore_live: bool = False
    ignore_idle: bool = False
    no_protect_locked: bool = False
    accept_baseline: bool = False
    mode: Mode | None = None
    dry_run: bool = False
    only: tuple[str, ...] = ()  # in lower case
    free: int | None = None
    keep_free: Reserve | None = None

    @property
    def has_goal(self) -> bool:
        return self.free is not None or self.keep_free is not None

    def leading(self, sized: Sized) -> int:
        """The size to show and rank by: what would be freed, unless every link was to be counted."""
        return sized.size if self.count_hard_links else sized.reclaim

    def takes(self, tier: Tier) -> bool:
        """Whether a selection in bulk includes this tier."""
        return tier in self.tiers if self.tiers else tier is not Tier.REVIEW or self.allow_review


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
