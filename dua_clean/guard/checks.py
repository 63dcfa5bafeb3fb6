"""Every question that the guard asks of a find. A check that cannot be completed answers with a hold.

The checks on a bare path (absolute, no symlink, still recognised) come before these, in the registry.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from dua_clean.guard.disk import Disk, lock_reason, locks_taken
from dua_clean.guard.snapshot import Snapshot
from dua_clean.model import paths
from dua_clean.model.action import RemovePaths
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree, Walk, Watch
from dua_clean.model.host import SECRET_NAMES
from dua_clean.model.reasons import Code, Reason, hold, proof, refuse, review, skip
from dua_clean.system import locks
from dua_clean.system.exclusions import Bounds, keeping
from dua_clean.system.git.ignore import NotIgnored
from dua_clean.system.git.layout import GitError
from dua_clean.system.tree import measure_whole

_CONTENT = {
    "repository": refuse(Code.REPOSITORY, "it contains a repository, {path}"),
    "dead-link": refuse(Code.REPOSITORY, "it contains {path}, a link to a Git repository"),
    "mount": refuse(Code.MOUNT, "{path} is a mount point"),
    "precious": refuse(Code.PRECIOUS, "it contains {path}, which cannot be rebuilt"),
    "data": review(Code.DATA_INSIDE, "it contains {path}, which looks like data and not like output"),
    "protected": refuse(Code.PROTECTED, "it contains {path}, which the config protects with {detail}"),
    "excluded": refuse(Code.EXCLUDED, "it contains {path}, which {detail} excludes"),
    "unreadable": hold(Code.UNREADABLE, "{path} cannot be read: {detail}"),
    "unremovable": hold(Code.UNREMOVABLE, "{path} is another user's, and this user could not empty it"),
}
_UNTRACKED = proof(Code.UNTRACKED, "Git's index and HEAD have nothing in it")


def _location(find: Find, tree: Tree | None, disk: Disk) -> Iterator[Reason]:
    path = find.path
    if not paths.within(path, find.root):
        yield refuse(Code.OUTSIDE, f"it is not inside {find.root}")
    parts = find.action.paths if isinstance(find.action, RemovePaths) else ()
    # A cache that goes whole may take files of its own from elsewhere in its store.
    around = find.root if path in parts else path
    for part in parts:
        if not paths.is_normal(part) or not part.startswith(f"{around}/"):
            yield refuse(Code.OUTSIDE, f"{part} is not inside it")
    if paths.within(disk.scope.host.home, path):
        yield refuse(Code.HOME, "it is the home directory, or contains it")
    for name in SECRET_NAMES.intersection(path.lower().split("/")):
        yield refuse(Code.PROTECTED, f"nothing under {name} is ever removed")
    if disk.touches_own_state(path):
        yield refuse(Code.PROTECTED, "it holds dua-clean's own state or config")
    if isinstance(disk.unpacked, Reason):
        yield disk.unpacked
    elif disk.unpacked and not disk.unpacked.isdisjoint((path, *paths.ancestors(path))):
        yield refuse(Code.PROTECTED, "it holds saved files, which `restore --to` put there")
    yield from out_of_bounds(find, disk)


def out_of_bounds(find: Find, disk: Disk) -> Iterator[Reason]:
    path = find.path
    for bounds, phrase in ((disk.protected, "the config protects"), (disk.excluded, "this run excludes")):
        if isinstance(bounds, Reason):
            yield bounds
        elif not bounds:
            continue
        elif entry := bounds.covering(path):
            yield refuse(bounds.code, f"{phrase} {entry}")
        elif kept := _kept_part(find, bounds):
            yield refuse(bounds.code, kept)
        elif entry := _kept_inside(find, bounds):
            yield refuse(bounds.code, f"{phrase} {entry}")


def _kept_inside(find: Find, bounds: Bounds) -> str | None:
    if not find.is_trim:
        return bounds.contained(find.path)  # the walk watches for the patterns
    if isinstance(find.action, RemovePaths):
        return None
    return bounds.contained(find.path) or bounds.inside(find.path, find.path)


def _kept_part(find: Find, bounds: Bounds) -> str | None:
    """Among those that no walk watches: what a trim takes, and what lies outside the find."""
    parts = find.action.paths if isinstance(find.action, RemovePaths) else ()
    unwatched = (part for part in parts if find.is_trim or not paths.within(part, find.path))
    return next(filter(None, (keeping(part, part, [bounds]) for part in unwatched)), None)


def _content(find: Find, tree: Tree | None, disk: Disk) -> Iterator[Reason]:
    if mount := disk.mount_in(find.path):
        yield mount
    if tree is None:
        yield hold(Code.NOT_SIZED, "its content was not looked at")
    elif tree.markers:
        yield from _objections(find, tree)


def _objections(find: Find, tree: Tree) -> Iterator[Reason]:
    first_of_each = {marker.code: marker for marker in reversed(tree.markers)}
    for marker in first_of_each.values():
        reason, shown = _CONTENT[marker.code], paths.relative(marker.path, paths.parent(find.path))
        yield reason._replace(text=reason.text.format(path=shown, detail=marker.detail))


def _access(find: Find, tree: Tree | None, disk: Disk) -> Iterator[Reason]:
    above = paths.parent(find.path)
    if not os.access(above, os.W_OK | os.X_OK):
        yield hold(Code.UNREMOVABLE, f"this user cannot remove entries from {above}")


def _git(find: Find, tree: Tree | None, disk: Disk) -> Iterator[Reason]:
    """Nothing tracked ever goes. A policy may also ask that it be ignored."""
    around = disk.git.surroundings(paths.parent(find.path))
    top = around.top if find.policy.must_be_ignored else None
    for other in around.tops:
        try:
            tracked = disk.git.tracked(other, find.path, opaque_ancestors=other == top)
        except GitError:
            if other == top:
                raise
            continue  # a worktree that Git itself would not consult here can only add a refusal
        if tracked:
            yield refuse(Code.TRACKED, tracked)
            return
    if top:
        ignored = disk.git.ignored(top, find.path)
        if isinstance(ignored, NotIgnored):
            yield refuse(Code.NOT_IGNORED, f"Git does not ignore {ignored.path}; {_how_to_ignore(find, top)}")
            return
        if ignored.precious:
            yield refuse(Code.PRECIOUS, f"{ignored.precious}, which marks it as precious")
        if ignored.marks and tree:  # which few have, so the first walk does not wait for Git
            walk = Walk(find.path, watches=tuple(Watch("precious", *marks) for marks in ignored.marks))
            marked = measure_whole(walk)
            wanted = tuple(one for one in marked.markers if one.code in ("precious", "unreadable"))
            yield from _objections(find, marked._replace(markers=wanted))
        yield _UNTRACKED
        if ignored.specific:
            yield proof(Code.IGNORED, ignored.rule)
            return
        yield proof(Code.WEAKLY_IGNORED, f"{ignored.rule}, which says nothing about this directory")
    yield from find.policy.without_git


def _how_to_ignore(find: Find, top: str) -> str:
    line = re.sub(r"[*?\[\\]", r"\\\g<0>", paths.relative(find.path, top))
    return f"to have it offered, add /{line}/ to .gitignore or .git/info/exclude"


def _worktree(find: Find, tree: Tree | None, disk: Disk) -> Iterator[Reason]:
    if locked := disk.git.surroundings(paths.parent(find.path)).locked:
        yield skip(Code.LOCKED_WORKTREE, f"the Git worktree {locked} is locked")


def _synced(find: Find, tree: Tree | None, disk: Disk) -> Iterator[Reason]:
    if place := disk.synced.unexpected(paths.parent(find.path)):
        yield review(Code.SYNCED, f"{place}, whose other users cannot be seen")


def _project_configs(find: Find, tree: Tree | None, disk: Disk) -> Iterator[Reason]:
    return disk.projects.depending_on(find)


def _locks(find: Find, tree: Tree | None, disk: Disk) -> Iterator[Reason]:
    try:
        if find.locks:
            with locks_taken(find, disk.scope):
                return
    except (locks.Held, OSError) as error:
        yield lock_reason(error)


class Check(NamedTuple):
    """`all_clear` names it, and is what `why` prints when it has nothing to say."""

    ask: Callable[..., Iterable[Reason]]
    all_clear: Reason | None
    lifted_by: str = ""  # an option


# These look at the disk, so they run in a worker, straight after the walk.
ON_DISK = (
    Check(_location, proof(Code.LOCATION, "it is not protected or excluded")),
    Check(
        _content,
        proof(Code.CONTENT, "all of it was read, and it holds no repository, mount or precious file"),
    ),
    Check(_access, proof(Code.ACCESS, "this user can remove entries from its parent")),
    Check(_git, proof(Code.UNTRACKED, "no repository tracks anything in it")),
    Check(_worktree, proof(Code.WORKTREE, "it is in no locked Git worktree"), "no_protect_locked"),
    Check(_synced, proof(Code.LOCAL, "no other machine is known to use it")),
    Check(_project_configs, None),  # the first check of the snapshot speaks for it
    Check(_locks, proof(Code.LOCKS, "no other process holds a lock of its tool's")),
)
# These only look up a snapshot of the machine.
IN_SNAPSHOT = (
    Check(
        Snapshot.depending_on,
        proof(Code.COMMANDS, "no command, service, config, hook or link that was read leads into it"),
    ),
    Check(Snapshot.using, proof(Code.IDLE, "no process or tmux session is using it"), "ignore_live"),
)
