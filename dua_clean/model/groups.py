"""Virtual parents. A group is a way to show candidates together, and never a path to delete."""

import os
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from functools import cached_property

from dua_clean.model import paths
from dua_clean.model.candidate import Candidate, Kind
from dua_clean.model.reasons import Status
from dua_clean.model.totals import Totals


class Group:
    """A directory, repository or workspace with two or more candidates, or one tool's finds."""

    def __init__(self, key: str, path: str, count_hard_links: bool, tool: str = "") -> None:
        self.key = key  # unlike any candidate's path
        self.path = path
        self.tool = tool
        self.parent: Group | None = None
        self.children: dict[str, Group | Candidate] = {}
        self.members: list[Candidate] = []  # at any depth
        self.newest = 0.0
        self.in_stores = 0
        self._count_hard_links = count_hard_links

    @cached_property
    def totals(self) -> Totals:
        """Summed on first use, and kept up to date from then on."""
        return Totals(self.members, self._count_hard_links)

    def admit(self, candidate: Candidate) -> None:
        self.members.append(candidate)
        self.newest = max(self.newest, candidate.usage.newest)
        if candidate.find.store:
            self.in_stores += in_stores(candidate)
        if "totals" in vars(self):
            self.totals.add(candidate)


Node = Group | Candidate


def key_of(node: Node) -> str:
    return node.key if isinstance(node, Group) else node.path


def in_stores(node: Node) -> int:
    """What a trim of their stores frees, once these have gone."""
    if isinstance(node, Group):
        return node.in_stores
    return node.freed_with_store - node.usage.reclaim if node.find.store else 0


def size_of(node: Node) -> int:
    return node.totals.size if isinstance(node, Group) else node.usage.size


class Forest:
    """Candidates in their groups. The shape does not depend on the order in which they are added."""

    def __init__(self, candidates: Iterable[Candidate] = (), count_hard_links: bool = False) -> None:
        self._count_hard_links = count_hard_links
        self.top = Group("", "", count_hard_links)
        self.groups: dict[str, Group] = {}
        self._group_of: dict[str, Group] = {}
        self._first: dict[str, Candidate] = {}  # by the key of a group that has one member so far
        self._artifact_paths: list[str] = []
        for candidate in candidates:
            self.add(candidate)

    def group_of(self, node: Node) -> Group | None:
        group = node.parent if isinstance(node, Group) else self._group_of.get(node.path)
        return None if group is self.top else group

    def add(self, candidate: Candidate) -> None:
        if not candidate.ready and candidate.status is Status.REFUSED:
            self._place(candidate, self.top)
            return
        is_artifact = candidate.find.kind is Kind.ARTIFACT
        group = self._by_directory(candidate) if is_artifact else self._by_tool(candidate)
        self._place(candidate, group)
        while group.parent:
            group.admit(candidate)
            group = group.parent

    def _by_tool(self, candidate: Candidate) -> Group:
        """A find that names its group, as a worktree does its repository, is under it even alone."""
        find = candidate.find
        key = f"{find.kind}:{find.group or find.ecosystem}"
        first = self._first.setdefault(key, candidate)
        if first is candidate and not find.group:
            return self.top
        if key not in self.groups:
            group = Group(key, find.group or first.path, self._count_hard_links, find.ecosystem)
            self._form(group, self.top, [] if find.group else [first.path])
        group = self.groups[key]
        group.path = find.group or os.path.commonpath((group.path, candidate.path))
        return group

    def _by_directory(self, candidate: Candidate) -> Group:
        path, repository = candidate.find.path, candidate.find.group
        directory = paths.parent(path)
        if self._first.setdefault(directory, candidate) is not candidate:
            self._ensure(directory)
        if repository and f"{repository}/" not in self.groups:
            first = self._first.setdefault(f"in {repository}", candidate)
            if paths.parent(first.path) != directory:
                self._ensure(repository)
        insort(self._artifact_paths, path)
        return self._nearest(path)

    def _ensure(self, directory: str) -> None:
        if (key := directory.rstrip("/") + "/") not in self.groups:
            known = self._artifact_paths
            # "0" is the character after "/", so this is everything under the directory.
            inside = known[bisect_left(known, key) : bisect_left(known, key[:-1] + "0")]
            self._form(Group(key, directory, self._count_hard_links), self._nearest(directory), inside)

    def _nearest(self, path: str) -> Group:
        while path and self.groups:
            path = path.rpartition("/")[0]
            if group := self.groups.get(path + "/"):
                return group
        return self.top

    def _form(self, group: Group, parent: Group, member_paths: list[str]) -> None:
        """Put a new group between `parent` and those of its children that hold these members."""
        for path in member_paths:
            holder = self._group_of[path]
            member = holder.children[path]
            assert isinstance(member, Candidate)
            group.admit(member)
            if holder is parent:
                self._place(parent.children.pop(path), group)
                continue
            while holder.parent not in (parent, group, None):
                holder = holder.parent or parent
            if holder.parent is parent:
                self._place(parent.children.pop(holder.key), group)
        self.groups[group.key] = group
        self._place(group, parent)

    def _place(self, node: Node, group: Group) -> None:
        group.children[key_of(node)] = node
        if isinstance(node, Group):
            node.parent = group
        else:
            self._group_of[node.path] = group


def outline(group: Group, depth: int = 0) -> Iterator[tuple[int, Node]]:
    """Everything under a group with its depth, largest first."""
    for node in sorted(group.children.values(), key=lambda node: (-size_of(node), key_of(node))):
        yield depth, node
        if isinstance(node, Group):
            yield from outline(node, depth + 1)
