"""A directory on its way: found, then sized and judged, then chosen, then disposed of."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from dua_clean.model.action import Action, Mode, RemoveTree, RunCommand
from dua_clean.model.dead import Dead
from dua_clean.model.description import Inspection
from dua_clean.model.evidence import Evidence
from dua_clean.model.extra import Told
from dua_clean.model.reasons import Reason, Status
from dua_clean.model.recipe import Recipe
from dua_clean.model.usage import Usage

_RANK = {status: rank for rank, status in enumerate(Status)}
_FEW_ENTRIES = 200


class Kind(StrEnum):
    ARTIFACT = "artifact"
    ORPHAN = "orphan"
    TOOLCHAIN = "toolchain"
    CACHE = "cache"
    WORKTREE = "worktree"
    EXTRA = "extra"


class Tier(StrEnum):
    CACHE_SAFE = "cache-safe"
    ORPHAN = "orphan"
    REVIEW = "review"


class Outcome(StrEnum):
    REMOVED = "removed"
    QUARANTINED = "quarantined"
    TRASHED = "trashed"
    TRIMMED = "trimmed"
    FAILED = "failed"
    GONE = "gone"
    SKIP = "skip"
    HOLD = "hold"
    REFUSED = "refused"
    READY = "ready"  # in a dry run


class Policy(NamedTuple):
    """What the guard is to ask of a find, beyond what it asks of all."""

    tier: Tier = Tier.CACHE_SAFE  # if it is proven
    must_be_ignored: bool = False  # in a Git worktree
    without_git: tuple[Reason, ...] = ()  # these apply where no Git rule vouches for it
    precious: tuple[tuple[str, ...], ...] = ()  # lists of gitignore lines; a `!` acts on its own list alone
    data: tuple[tuple[str, ...], ...] = ()  # likewise, but a match only makes it for review
    locks: tuple[str, ...] = ()  # globs of lock files and leases, relative to the path
    locks_are_builds: bool = False  # so `--ignore-live` lifts them
    daemons: tuple[str, ...] = ()  # a process with one of these in an argument is using it
    programs: tuple[str, ...] = ()  # so is a process with one of these names
    inspections: tuple[Inspection, ...] = ()
    is_file: bool = False  # and not a directory
    salvaged: bool = False  # a deletion saves each file that nothing vouches for
    evidence: tuple[Callable[..., Evidence], ...] = ()  # each takes the find and the scope
    private: tuple[tuple[str, ...], ...] = ()  # lists of gitignore lines, which vouch by place
    worth_saving: tuple[
        Callable[[str], list[str]], ...
    ] = ()  # each names files of one that is not `salvaged`
    trim: Callable[..., Dead] | None = None  # takes the find and a visit
    is_evidence: bool = False  # installs that stay need a part of it, so it is only ever trimmed
    serves: str = ""  # for a store that can be trimmed, the ecosystem whose installs use it
    dead: tuple[str, ...] = ()  # the paths that a trim's command takes

    def stricter(self, other: Policy) -> Policy:
        return Policy(
            self.tier,
            self.must_be_ignored or other.must_be_ignored,
            self.without_git + other.without_git,
            self.precious + other.precious,
            self.data + other.data,
            self.locks + other.locks,
            all(policy.locks_are_builds for policy in (self, other) if policy.locks),
            self.daemons + other.daemons,
            self.programs + other.programs,
            self.inspections + other.inspections,
            self.is_file,
            self.salvaged or other.salvaged,
            self.evidence + other.evidence,
            self.private + other.private,
            self.worth_saving + other.worth_saving,
            self.trim,
            self.is_evidence,
            self.serves,
            self.dead,
        )


class Find(NamedTuple):
    """What a finder says about one directory, before it is sized and guarded."""

    path: str  # absolute and physical
    kind: Kind
    rule: str  # empty if no finder offers it
    ecosystem: str  # or the tool; other kinds than artifacts are grouped by it
    label: str  # the owning project's name, or a version
    root: str  # the scan root, or the finder's own location; the path must be in it
    reasons: tuple[Reason, ...] = ()
    rebuild: str = ""  # the command that brings it back
    project: str | None = None  # a process that stands here is using it
    repository: str | None = None  # the top of the Git worktree that it lies in
    policy: Policy = Policy()
    action: Action = RemoveTree()
    unit: tuple[str, ...] = ()  # all the directories that go only together, it among them, in that order
    recipe: Recipe | None = None
    group: str = ""  # the workspace or repository that it is shown under
    holds: tuple[str, ...] = ()  # the other candidates that lie inside it
    inner: tuple[Any, ...] = ()  # the finds of the artifacts that go with it, each by its own rule
    claims: bool = True  # if not, it only explains why its finder passes the path by
    wrappers: tuple[str, ...] = ()  # above its project, holding nothing else; the guard fills this in
    store: str = ""  # the one that its files are hard-linked with, as in "uv's cache"
    store_links: int = 1  # how many links that store itself keeps to one file
    told: Told | None = None  # of an extra, which is no directory and so cannot be walked
    is_trim: bool = False  # its action takes only the dead part, so it may be in use
    is_left_empty: bool = False  # a project builds here through a link, which must still lead somewhere

    @property
    def locks(self) -> tuple[str, ...]:
        return self.policy.locks

    def inspected_by(self, *inspections: Inspection) -> Find:
        return self._replace(policy=self.policy._replace(inspections=self.policy.inspections + inspections))


class Findings(NamedTuple):
    """A finder's answer. Problems are what it could not read; notes are the rest of its report."""

    finds: tuple[Find, ...] = ()
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    directories: int = 0  # how many it listed
    incomplete: bool = False  # it could not read a root
    to_save: tuple[tuple[str, bytes], ...] = ()  # files for the state directory; a finder writes nothing
    tombstones: tuple[str, ...] = ()  # directories that are named like unfinished removals


@lru_cache(maxsize=256)  # thousands of small caches have the same one
def _verdict(reasons: tuple[Reason, ...], if_proven: Tier) -> dict[str, object]:
    ordered = tuple(sorted(reasons, key=lambda reason: (-_RANK[reason.status], not reason.review)))
    status = ordered[0].status if ordered else Status.HOLD
    tier = Tier.REVIEW if any(reason.review for reason in ordered) else if_proven
    ready = status is Status.READY
    proven = ready and tier is not Tier.REVIEW
    return {"reasons": ordered, "status": status, "tier": tier, "ready": ready, "proven": proven}


@dataclass(frozen=True, init=False)
class Candidate:
    """A find with its size and the guard's verdict. The reasons that keep it come first."""

    find: Find
    usage: Usage
    reasons: tuple[Reason, ...]
    project_changed: float  # when its project last changed, if that was looked for and is later
    path: str = field(init=False)
    status: Status = field(init=False)
    tier: Tier = field(init=False)
    ready: bool = field(init=False)
    proven: bool = field(init=False)  # ready without a person's judgment, so fit for selection in bulk

    def __init__(
        self, find: Find, usage: Usage, reasons: tuple[Reason, ...], project_changed: float = 0.0
    ) -> None:
        verdict = _verdict(reasons, find.policy.tier)
        vars(self).update(verdict, find=find, usage=usage, project_changed=project_changed, path=find.path)

    @property
    def kind(self) -> Kind:
        return self.find.kind

    @property
    def rule(self) -> str:
        return self.find.rule

    @property
    def rebuild(self) -> str:
        return self.find.rebuild

    @property
    def size_bytes(self) -> int:
        return self.usage.size

    @property
    def reclaim_bytes(self) -> int:
        return self.usage.reclaim

    @cached_property
    def freed_with_store(self) -> int:
        """With the files that only it and its store have, which a trim of that store then frees."""
        if not self.find.store or self.find.is_trim:
            return self.usage.reclaim
        rows = memoryview(self.usage.shared).cast("Q")
        files = zip(rows[1::4], rows[2::4], rows[3::4], strict=True)
        own = self.find.store_links
        return self.usage.reclaim + sum(size for inside, links, size in files if links <= inside + own)

    @property
    def is_small(self) -> bool:
        """An artifact like `__pycache__`, with few files and no record to read."""
        has_record = self.find.policy.inspections or self.find.inner
        return self.kind is Kind.ARTIFACT and self.usage.entries <= _FEW_ENTRIES and not has_record

    @property
    def verdict(self) -> str:
        """The status as a person is shown it: one that is ready but for review says `review`."""
        return Tier.REVIEW if self.ready and not self.proven else self.status

    @property
    def can_be_undone(self) -> bool:
        return not isinstance(self.find.action, RunCommand) and not self.find.is_trim

    def mode(self, named: Mode | None) -> Mode:
        """How it goes. Unless the user names a mode, what is for review is quarantined."""
        can_wait = self.kind is not Kind.EXTRA and not self.find.is_trim
        return named or (Mode.QUARANTINE if self.tier is Tier.REVIEW and can_wait else Mode.DELETE)

    @property
    def last_change(self) -> float:
        return max(self.usage.newest, self.project_changed)

    @property
    def can_be_overruled(self) -> bool:
        """Only weak signs of use keep it."""
        return not self.ready and all(r.weak for r in self.reasons if r.status is not Status.READY)

    @property
    def is_overruled(self) -> bool:
        return any(reason.weak and reason.status is Status.READY for reason in self.reasons)

    def overruled(self) -> Candidate:
        """With its weak signs of use still shown, but keeping it no longer."""
        if not any(reason.weak for reason in self.reasons):
            return self
        lifted = (r._replace(status=Status.READY) if r.weak else r for r in self.reasons)
        return replace(self, reasons=tuple(lifted))

    def with_reasons(self, *reasons: Reason) -> Candidate:
        return replace(self, reasons=(*self.reasons, *reasons)) if reasons else self


def largest_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-candidate.usage.size, candidate.find.path))


class Choice(NamedTuple):
    """A path selected for disposal. What was shown with it can only make the guard stricter."""

    path: str
    size: int | None = None
    shown: Candidate | None = None
    allow_review: bool = False
    ignore_idle: bool = False

    @classmethod
    def of(cls, shown: Candidate) -> Choice:
        return cls(shown.path, shown.usage.size, shown, shown.tier is Tier.REVIEW, shown.is_overruled)


class Item(NamedTuple):
    """One line of a plan: a candidate as it was confirmed, with its action, and the mode."""

    candidate: Candidate
    mode: Mode
    size: int  # as it was shown; much growth since drops the item

    @property
    def choice(self) -> Choice:
        return Choice.of(self.candidate)._replace(size=self.size)


class Saved(NamedTuple):
    """What a deletion put in the salvage, or in a dry run would."""

    files: int
    size: int  # of the archive; in a dry run, of the files
    changed: tuple[str, ...] = ()  # the first few that are known to be edited or added, below the candidate


class Result(NamedTuple):
    """What became of one candidate. `detail` is the cause of a failure, or the quarantine batch."""

    candidate: Candidate
    outcome: Outcome
    detail: str = ""
    freed: int | None = None  # measured, where an action frees only part of the candidate
    saved: Saved | None = None

    @classmethod
    def stopped(cls, candidate: Candidate) -> Result:
        return cls(candidate, Outcome(candidate.status))

    @property
    def path(self) -> str:
        return self.candidate.path

    def as_freed(self) -> Candidate:
        """The candidate, or the part of it that went."""
        if self.freed is None:
            return self.candidate
        if self.saved:  # all of it went, so its links still count
            return replace(self.candidate, usage=self.candidate.usage._replace(reclaim=self.freed))
        return replace(
            self.candidate, usage=Usage(self.freed, self.freed, identity=self.candidate.usage.identity)
        )

    @property
    def disposed(self) -> bool:
        return self.outcome in (Outcome.REMOVED, Outcome.QUARANTINED, Outcome.TRASHED, Outcome.TRIMMED)
