"""What one run was asked to look at, and under which settings."""

from dataclasses import dataclass, field

from dua_clean.config import Config
from dua_clean.model import Host, Kind


@dataclass(frozen=True)
class Scope:
    host: Host
    roots: tuple[str, ...]  # physical directories
    config: Config = field(default_factory=Config)
    kinds: frozenset[Kind] = frozenset({Kind.ARTIFACT})
    names: tuple[str, ...] = ()
    depth: int | None = None
    ignore_dirs: tuple[str, ...] = ()  # absolute paths, or components that may stand anywhere
    ignore_patterns: tuple[str, ...] = ()  # gitignore lines, relative to each root
    stay_on_filesystem: bool = False
    apparent_size: bool = False
    count_hard_links: bool = False
    workers: int = 0  # 0 suits the machine
    ignore_live: bool = False
    protect_locked: bool = True
    accept_baseline: bool = False
    confined: bool = False  # the roots bound every kind, as they do for a plan, and not only artifacts
