"""The one guard: a find and fresh evidence in, a status and its reasons out.

Each check is a function that yields reasons. A check that cannot be completed yields a hold.
The checks on a bare path (absolute, no symlink, still recognised) are in `finders.recognition`.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress

from dua_clean import display, exclusions, paths
from dua_clean.evidence import locks
from dua_clean.evidence.git.ignore import NotIgnored
from dua_clean.evidence.git.knowledge import Git, Surroundings
from dua_clean.evidence.git.layout import GitError
from dua_clean.evidence.tree import Tree, Walk, Watch
from dua_clean.exclusions import Bounds
from dua_clean.finders.recognition import GONE
from dua_clean.model import (
    Candidate,
    Choice,
    Find,
    Kind,
    Reason,
    Status,
    Tier,
    Usage,
    hold,
    proof,
    refuse,
    skip,
)
from dua_clean.moment import Moment
from dua_clean.scope import Scope

PROTECTED_NAMES = frozenset((".ssh", ".gnupg", ".aws", ".kube", ".docker", ".password-store", "keychains"))
GROWTH_FACTOR = 1.5
GROWTH_ALLOWANCE = 1 << 20

_SIGHTINGS = {
    "repository": (refuse, "repository", "it contains a Git repository, {path}"),
    "dead-link": (refuse, "repository", "it contains {path}, a link to a Git repository"),
    "mount": (refuse, "mount", "{path} is a mount point"),
    "precious": (refuse, "precious", "it contains {path}, which cannot be rebuilt"),
    "protected": (refuse, "protected", "it contains {path}, which the config protects with {detail}"),
    "excluded": (refuse, "excluded", "it contains {path}, which {detail} excludes"),
    "unreadable": (hold, "unreadable", "{path} cannot be read: {detail}"),
    "unremovable": (hold, "unremovable", "{path} is another user's, and this user could not empty it"),
}

# What `why` says of a check that raised none of these codes.
_ALL_CLEAR = {
    proof("location", "it is not protected or excluded"): "outside home protected excluded config-unreadable",
    proof(
        "content", "it holds no repository, mount or precious file"
    ): "repository mount precious unreadable",
    proof("access", "this user can read and empty all of it"): "unreadable unremovable",
    proof("worktree", "it is in no locked Git worktree"): "locked-worktree git-error",
    proof("commands", "no command on PATH leads into it"): "on-path path-unreadable own-environment",
    proof("idle", "no process, lock or tmux session is using it"): (
        "in-use tmux lock-held lock-unreadable processes-unreadable tmux-unreadable"
    ),
}


class Guard:
    """`helpers` gives the pids of our own worker processes."""

    def __init__(self, scope: Scope, helpers: Callable[[], Collection[int]]) -> None:
        self._scope = scope
        self._helpers = helpers
        self._git = Git(scope.host)
        self._excluded = exclusions.excluded(scope)
        self._own_state = (scope.host.state_dir, os.path.realpath(scope.host.config_file))
        own_code = map(os.path.realpath, (sys.prefix, sys.base_prefix, __file__))
        self._own_code = paths.by_directory((path, path) for path in own_code)
        self._moment = Moment(scope, helpers)
        self._max_age = 0.0
        self.partly_read_processes = 0

    def refresh(self, max_age: float) -> None:
        """Forget all evidence. From here on, no picture of the machine older than `max_age` is used."""
        self._git.forget()
        self._moment = Moment(self._scope, self._helpers)
        self._max_age = max_age

    def ask_git_again(self) -> None:
        self._git.forget()

    @property
    def _now(self) -> Moment:
        if time.monotonic() - self._moment.began > self._max_age:
            self._moment = Moment(self._scope, self._helpers)
        return self._moment

    def walk_for(self, find: Find) -> Walk | None:
        """How to walk a find. None if it is no candidate, or if the walk would enter a mount."""
        moment = self._now
        if not find.rule or any(_mounts(find, moment)):
            return None
        watches = list(self._excluded.watching(find.path))
        if isinstance(moment.protected, Bounds):
            watches += moment.protected.watching(find.path)
        if find.precious:
            watches.append(Watch("precious", find.path, find.precious))
        return Walk(find.path, self._scope.apparent_size, self._scope.count_hard_links, tuple(watches))

    def preparations(self, find: Find) -> Iterator[object]:
        """Loads libraries and evidence step by step, for a caller that has nothing yet to judge."""
        with suppress(GitError):  # the verdict will say so
            yield list(_git(find, self._git.surroundings(paths.parent(find.path)), self._git))
        yield self.judge(find, None)

    def judge(self, find: Find, tree: Tree | None, choice: Choice | None = None) -> Candidate:
        """`choice` is what the user selected, when this is a re-check."""
        usage = tree.usage if tree else Usage()
        reasons = list(find.reasons)
        if find.rule and not _only_listed(find):
            reasons += self._checks(find, tree)
        if find.rule:
            reasons = _still_there(find, usage) or reasons
        candidate = Candidate(find, usage, tuple(reasons))
        if choice and candidate.ready:
            return candidate.with_reasons(*_as_chosen(candidate, choice))
        return candidate

    def passed(self, candidate: Candidate) -> list[Reason]:
        """The checks that ran on a candidate and had nothing to say."""
        if not candidate.usage.entries or _only_listed(candidate.find):
            return []
        silenced = {reason.code for reason in candidate.reasons}
        silenced |= {"in-use"} if self._scope.ignore_live else set()
        silenced |= set() if self._scope.protect_locked else {"locked-worktree"}
        return [answer for answer, codes in _ALL_CLEAR.items() if silenced.isdisjoint(codes.split())]

    def locks_taken(self, find: Find) -> AbstractContextManager[None]:
        """Holds a find's locks. `--ignore-live` lifts a build's lock, not that of a tool's own store."""
        if not find.locks or (self._scope.ignore_live and find.kind is Kind.ARTIFACT):
            return nullcontext()
        return locks.taken(find.path, find.locks)

    def _checks(self, find: Find, tree: Tree | None) -> Iterator[Reason]:
        scope, moment = self._scope, self._now
        yield from _location(find, scope.host.home, self._own_state)
        yield from _out_of_bounds(find, moment.protected, "the config protects")
        yield from _out_of_bounds(find, self._excluded, "this run excludes")
        yield from _mounts(find, moment)
        yield from _content(find, tree)
        yield from _writable_parent(find)
        around = Surroundings()
        try:
            around = self._git.surroundings(paths.parent(find.path))
            yield from _git(find, around, self._git)
        except GitError as error:
            yield hold("git-error", f"Git's answer is unknown: {error}")
        if around.locked and scope.protect_locked:
            yield skip("locked-worktree", f"the Git worktree {around.locked} is locked")
        if find.path in self._own_code:
            yield skip("own-environment", "dua-clean itself runs from it")
        yield from _commands(find, moment.commands)
        if find.locks:
            yield from _free(self.locks_taken(find))
        if not scope.ignore_live:
            liveness = self._now.liveness  # not `moment`, which is stale if Git was slow
            yield from liveness.reasons(find, around.top)
            self.partly_read_processes = liveness.partly_read


def lock_reason(error: locks.Held | OSError) -> Reason:
    if isinstance(error, locks.Held):
        return skip("lock-held", f"another process holds the lock {error}")
    return hold("lock-unreadable", f"a lock cannot be tried: {display.cause(error)}")


def _only_listed(find: Find) -> bool:
    """Its finder already keeps it: a pinned toolchain, or a cache that only its own tool may clean."""
    return find.kind is not Kind.ARTIFACT and any(reason.status is Status.SKIP for reason in find.reasons)


def _location(find: Find, home: str, own_state: tuple[str, ...]) -> Iterator[Reason]:
    path = find.path
    if not paths.within(path, find.root):
        yield refuse("outside", f"it is not inside {find.root}")
    if paths.within(home, path):
        yield refuse("home", "it is the home directory, or contains it")
    for name in PROTECTED_NAMES.intersection(path.lower().split("/")):
        yield refuse("protected", f"nothing under {name} is ever removed")
    for own in own_state:
        if paths.within(path, own) or paths.within(own, path):
            yield refuse("protected", "it holds dua-clean's own state or config")


def _out_of_bounds(find: Find, bounds: Bounds | Reason, phrase: str) -> Iterator[Reason]:
    if isinstance(bounds, Reason):
        yield bounds
    elif bounds and (entry := bounds.covering(find.path) or bounds.contained(find.path)):
        yield refuse(bounds.code, f"{phrase} {entry}")


def _mounts(find: Find, moment: Moment) -> Iterator[Reason]:
    if isinstance(moment.mounts, Reason):
        yield moment.mounts
    elif point := moment.mounts.get(find.path):
        yield refuse("mount", f"{point} is a mount point")
    elif not moment.mounts and os.path.ismount(find.path):  # a system with no table to read
        yield refuse("mount", f"{find.path} is a mount point")


def _content(find: Find, tree: Tree | None) -> Iterator[Reason]:
    if tree is None:
        yield hold("not-sized", "its content was not looked at")
        return
    for sighting in tree.sightings:
        if sighting.code == "dead-link" and find.kind is Kind.ORPHAN:
            continue  # Bazel links to everything at the top of the checkout, which has gone
        verdict, code, sentence = _SIGHTINGS[sighting.code]
        shown = paths.relative(sighting.path, paths.parent(find.path))
        yield verdict(code, sentence.format(path=shown, detail=sighting.detail))


def _writable_parent(find: Find) -> Iterator[Reason]:
    above = paths.parent(find.path)
    if not os.access(above, os.W_OK | os.X_OK):
        yield hold("unremovable", f"this user cannot remove entries from {above}")


def _git(find: Find, around: Surroundings, git: Git) -> Iterator[Reason]:
    """An artifact in a worktree must be ignored and wholly untracked. Nothing tracked ever goes."""
    top = around.top if find.kind is Kind.ARTIFACT else None
    for other in around.tops:
        try:
            tracked = git.tracked(other, find.path, opaque_ancestors=other == top)
        except GitError:
            if other == top:
                raise
            continue  # a worktree that Git itself would not consult here can only add a refusal
        if tracked:
            yield refuse("tracked", tracked)
            return
    if top:
        ignored = git.ignored(top, find.path)
        if isinstance(ignored, NotIgnored):
            yield refuse("not-ignored", f"Git does not ignore {ignored.path}")
            return
        yield proof("untracked", "Git's index and HEAD have nothing in it")
        if ignored.specific:
            yield proof("ignored", ignored.rule)
            return
        yield proof("weakly-ignored", f"{ignored.rule}, which says nothing about this directory")
    if find.without_git:
        yield find.without_git


def _commands(find: Find, linked: dict[str, str] | Reason) -> Iterator[Reason]:
    if isinstance(linked, Reason):
        yield linked
    elif command := linked.get(find.path):
        yield skip("on-path", f"{command} is on PATH and leads into it")


def _free(taken: AbstractContextManager[None]) -> Iterator[Reason]:
    try:
        with taken:
            return
    except (locks.Held, OSError) as error:
        yield lock_reason(error)


def _still_there(find: Find, usage: Usage) -> list[Reason]:
    """Last, because every other answer is void if the directory went away meanwhile."""
    try:
        status = os.lstat(find.path)
    except (FileNotFoundError, NotADirectoryError):
        return [GONE]
    except OSError as error:
        return [hold("unreadable", display.cause(error))]
    if usage.identity and (status.st_dev, status.st_ino) != usage.identity[:2]:
        return [hold("changed", "it was replaced while it was being checked")]
    return []


def _as_chosen(candidate: Candidate, choice: Choice) -> Iterator[Reason]:
    usage = candidate.usage
    if choice.shown and choice.shown.identity not in (None, usage.identity):
        yield refuse("replaced", "it is not the directory that was shown")
    shown = choice.size
    if shown is not None and usage.size > max(shown * GROWTH_FACTOR, shown + GROWTH_ALLOWANCE):
        yield refuse("grown", f"it grew from {display.size(shown)} to {display.size(usage.size)}")
    if candidate.tier is Tier.REVIEW and not choice.allow_review:
        yield refuse("review", "it needs a person's decision: its own mark, or --allow-review")
