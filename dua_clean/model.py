"""The frozen values that every layer shares."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple


class InputError(Exception):
    """A bad argument, plan or config. The message is a sentence for the user; the exit status is 2."""


class Kind(StrEnum):
    ARTIFACT = "artifact"
    ORPHAN = "orphan"
    TOOLCHAIN = "toolchain"
    CACHE = "cache"


class Tier(StrEnum):
    CACHE_SAFE = "cache-safe"
    ORPHAN = "orphan"
    REVIEW = "review"


class Status(StrEnum):
    """In rising order: a candidate has the highest status among its reasons."""

    READY = "ready"
    SKIP = "skip"
    HOLD = "hold"
    REFUSED = "refused"
    GONE = "gone"


class Outcome(StrEnum):
    REMOVED = "removed"
    QUARANTINED = "quarantined"
    TRASHED = "trashed"
    FAILED = "failed"
    GONE = "gone"
    SKIP = "skip"
    HOLD = "hold"
    REFUSED = "refused"


class Mode(StrEnum):
    DELETE = "delete"
    QUARANTINE = "quarantine"
    TRASH = "trash"


_RANK = {status: rank for rank, status in enumerate(Status)}


class Reason(NamedTuple):
    """One check's answer, for removing or for keeping, with its effect on the verdict."""

    code: str
    text: str
    status: Status = Status.READY
    review: bool = False

    def __str__(self) -> str:
        return f"{self.code}: {self.text}"


def proof(code: str, text: str) -> Reason:
    return Reason(code, text)


def review(code: str, text: str) -> Reason:
    return Reason(code, text, review=True)


def skip(code: str, text: str) -> Reason:
    return Reason(code, text, Status.SKIP)


def hold(code: str, text: str) -> Reason:
    return Reason(code, text, Status.HOLD)


def refuse(code: str, text: str) -> Reason:
    return Reason(code, text, Status.REFUSED)


@dataclass(frozen=True)
class Host:
    """Whose machine this is. `home` is physical: no symlink is left in it."""

    home: str
    env: Mapping[str, str]
    uid: int
    pid: int
    platform: str

    @classmethod
    def current(cls) -> Host:
        home = os.path.expanduser("~")
        if not os.path.isabs(home):
            raise InputError("HOME must be an absolute path.")
        return cls(os.path.realpath(home), dict(os.environ), os.geteuid(), os.getpid(), sys.platform)

    def expand(self, path: str) -> str:
        """Replace a leading `~` with home."""
        return self.home + path[1:] if path == "~" or path.startswith("~/") else path

    def directory(self, variable: str, default: str) -> str:
        """The physical directory that `variable` names if it is absolute, else `default` under home."""
        return os.path.realpath(self._as_named(variable, default))

    def _as_named(self, variable: str, default: str) -> str:
        named = self.expand(self.env.get(variable, ""))
        return named if os.path.isabs(named) else os.path.join(self.home, default)

    @property
    def state_dir(self) -> str:
        return os.path.realpath(os.path.join(self.directory("XDG_STATE_HOME", ".local/state"), "dua-clean"))

    @property
    def beacon_file(self) -> str:
        """A run keeps this open while it disposes, so that another does not take it for a build."""
        return os.path.join(self.state_dir, "running")

    @property
    def config_file(self) -> str:
        return os.path.join(self._as_named("XDG_CONFIG_HOME", ".config"), "dua-clean", "config.toml")


@dataclass(frozen=True)
class Rule:
    """One kind of project artifact.

    Markers are relative paths or globs, any one of which will do; a trailing slash asks for a directory.
    """

    name: str
    ecosystem: str
    directories: tuple[str, ...]
    rebuild: str
    nested: bool = False  # it may lie deep in its project, and not only beside a manifest
    beside: tuple[str, ...] = ()  # markers in the project
    inside: tuple[str, ...] = ()  # markers in the directory
    only: tuple[str, ...] = ()  # the directory's top holds nothing else
    manifests: tuple[str, ...] = ()  # without one it is for review, in Git too
    lockfiles: tuple[str, ...] = ()  # without one it is for review where Git proves nothing
    recipes: tuple[str, ...] = ()  # manifests that, like a lockfile, matter only there
    doubtful: tuple[str, ...] = ()  # gitignore syntax; a match outside `layout` makes it for review
    layout: tuple[str, ...] = ()  # what the tool itself puts at the directory's top
    precious: tuple[str, ...] = ()  # gitignore syntax; a match inside refuses it
    locks: tuple[str, ...] = ()  # globs of the files that a running build locks


class Find(NamedTuple):
    """What a finder says about one directory, before it is sized and guarded."""

    path: str  # absolute and physical
    kind: Kind
    rule: str
    ecosystem: str  # or the tool; other kinds than artifacts are grouped by it
    label: str  # the owning project's name, or a version
    root: str  # the scan root, or the finder's own location; the path must be in it
    reasons: tuple[Reason, ...] = ()
    rebuild: str = ""  # the command that brings it back
    project: str | None = None  # a process that stands here is using it
    without_git: Reason | None = None  # applies where Git proves nothing
    precious: tuple[str, ...] = ()  # gitignore syntax, relative to the path
    locks: tuple[str, ...] = ()  # globs of lock files and leases, relative to the path
    daemons: tuple[str, ...] = ()  # a process with one of these in an argument is using it
    uninstall: tuple[str, ...] = ()  # the manager's own command, run in place of a delete if on PATH


@dataclass(frozen=True)
class Findings:
    """A finder's whole answer. Problems are what it could not read; notes are the rest of its report."""

    finds: tuple[Find, ...] = ()
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Identity(NamedTuple):
    """Tells a directory from its replacement, even one that was given the same inode number."""

    device: int
    inode: int
    generation: int


class Usage(NamedTuple):
    """What one directory takes on disk."""

    size: int = 0
    reclaim: int = 0
    entries: int = 0
    newest: float = 0.0
    identity: Identity | None = None
    # Files with a hard link outside, as packed 64-bit (inode, links inside, links in all, size) rows.
    shared: bytes = b""


@dataclass(frozen=True)
class Candidate:
    """A find with its size and the guard's verdict. The reasons that keep it come first."""

    find: Find
    usage: Usage
    reasons: tuple[Reason, ...]
    status: Status = field(init=False)
    tier: Tier = field(init=False)

    def __post_init__(self) -> None:
        ordered = sorted(self.reasons, key=lambda reason: (-_RANK[reason.status], not reason.review))
        if any(reason.review for reason in ordered):
            tier = Tier.REVIEW
        else:
            tier = Tier.ORPHAN if self.find.kind in (Kind.ORPHAN, Kind.TOOLCHAIN) else Tier.CACHE_SAFE
        object.__setattr__(self, "reasons", tuple(ordered))
        object.__setattr__(self, "status", ordered[0].status if ordered else Status.HOLD)
        object.__setattr__(self, "tier", tier)

    @property
    def path(self) -> str:
        return self.find.path

    @property
    def ready(self) -> bool:
        return self.status is Status.READY

    @property
    def proven(self) -> bool:
        """Ready without a person's judgment, so fit for selection in bulk."""
        return self.status is Status.READY and self.tier is not Tier.REVIEW

    @property
    def verdict(self) -> str:
        """The status as a person is shown it: one that is ready but for review says `review`."""
        return Tier.REVIEW if self.ready and self.tier is Tier.REVIEW else self.status

    def with_reasons(self, *reasons: Reason) -> Candidate:
        return replace(self, reasons=(*self.reasons, *reasons))


def largest_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-candidate.usage.size, candidate.find.path))


class Choice(NamedTuple):
    """A path selected for disposal. What was shown with it can only make the guard stricter."""

    path: str
    size: int | None = None
    shown: Usage | None = None
    allow_review: bool = False

    @classmethod
    def of(cls, shown: Candidate) -> Choice:
        return cls(shown.path, shown.usage.size, shown.usage, shown.tier is Tier.REVIEW)


class Result(NamedTuple):
    """What became of one candidate. `detail` is the cause of a failure, or the quarantine batch."""

    candidate: Candidate
    outcome: Outcome
    detail: str = ""

    @classmethod
    def stopped(cls, candidate: Candidate) -> Result:
        return cls(candidate, Outcome(candidate.status))

    @property
    def disposed(self) -> bool:
        return self.outcome in (Outcome.REMOVED, Outcome.QUARANTINED, Outcome.TRASHED)
