"""From a `.git` to a find: the repository's entry for a worktree, and the worktrees of a repository."""

import os
from contextlib import suppress
from dataclasses import replace

from dua_clean.model import display, paths
from dua_clean.model.action import RemoveWorktree
from dua_clean.model.candidate import Find, Kind, Policy, Tier
from dua_clean.model.content import Tree
from dua_clean.model.description import Description, Inspection
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, hold, refuse, review
from dua_clean.model.visit import Visit
from dua_clean.scan.protocol import passed_by
from dua_clean.system import exclusions
from dua_clean.system.directories import names_in
from dua_clean.system.git import layout
from dua_clean.system.git.layout import GitError


def around(top: str, root: str, scope: Scope) -> list[Find]:
    """For a checkout or a bare repository that the walk met: itself if it is linked, and those it lists."""
    if not paths.within(top, root):
        return []
    listed, finds = [], []
    with suppress(OSError, ValueError, GitError):  # each of its worktrees says so, if it is met
        store = layout.git_directory(top) if os.path.lexists(f"{top}/.git") else top
        listed = [_top_of(f"{store}/worktrees/{name}") for name in names_in(f"{store}/worktrees")]
    for path in filter(None, (top, *listed)):
        with suppress(OSError):
            path = exclusions.resolver(scope).physical(path)
            if not _is_excluded(path, scope) and (find := find_at(path, scope)) and find.claims:
                finds.append(find)
    return finds


def _is_excluded(path: str, scope: Scope) -> bool:
    """A name excludes it wherever it is."""
    if not scope.options.ignore_dirs and not scope.ignore_patterns:
        return False
    is_inside = paths.nearest(path, scope.roots)
    return bool(exclusions.excluded(scope if is_inside else replace(scope, roots=("/",))).covering(path))


def _top_of(entry: str) -> str:
    try:
        return paths.parent(os.path.normpath(layout.pointer(f"{entry}/gitdir") or "/"))
    except OSError:
        return ""


def find_at(top: str, scope: Scope) -> Find | None:
    if os.path.isdir(f"{top}/.git"):
        return passed_by(top, refuse(Code.REPOSITORY, "it is a main checkout, and those are never offered"))
    try:
        entry = os.path.normpath(layout.named_by_dot_git(top))
    except OSError:
        return None
    if paths.name(paths.parent(entry)) != "worktrees":
        return None  # a submodule, or a checkout whose store is kept apart
    repository = paths.parent(paths.parent(entry)).removesuffix("/.git")
    root = paths.nearest(top, scope.roots) or paths.parent(top)
    find = Find(top, Kind.WORKTREE, "worktree", "Git", paths.name(top), root, project=top, group=repository)
    find = find._replace(
        policy=Policy(Tier.ORPHAN, inspections=(Inspection(_describe, needs_rows=True),), salvaged=True)
    )
    try:
        entry = exclusions.resolver(scope).physical(entry)
        os.stat(entry)
    except (FileNotFoundError, NotADirectoryError):
        doubt = review(Code.REPOSITORY_GONE, f"{entry} is gone, so nothing can say what in it is unsaved")
        return find._replace(reasons=(doubt,))
    except OSError as error:
        return find._replace(reasons=(hold(Code.UNREADABLE, display.cause(error)),))
    if not os.path.lexists(f"{entry}/commondir") and os.path.lexists(f"{entry}/objects"):
        return None
    if (listed := _top_of(entry)) != top and os.path.realpath(listed) != top:
        doubt = hold(
            Code.GIT_ERROR, "its repository has it at another path; `git worktree repair` mends a move"
        )
        return find._replace(reasons=(doubt,))
    group = paths.parent(paths.parent(entry)).removesuffix("/.git")
    return find._replace(group=group, action=RemoveWorktree(entry=entry))


def _describe(find: Find, tree: Tree, visit: Visit) -> Description:
    own = tuple(marker for marker in tree.markers if marker.path == f"{find.path}/.git")
    if not isinstance(find.action, RemoveWorktree):
        return Description(explained=own)
    from dua_clean.scan.worktrees import unsaved  # it loads pygit2

    described = unsaved.describe(find, find.action, tree, visit)
    return described._replace(explained=own + described.explained)
