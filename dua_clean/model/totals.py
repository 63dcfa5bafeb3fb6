"""Totals over several candidates, with each hard-linked file counted once."""

from collections.abc import Iterable

from dua_clean.model.candidate import Candidate


class Totals:
    """A running sum that does not depend on the order of its terms.

    A file that has links in several members adds its size once, and is credited to `reclaim` when
    the last of its links is in.
    """

    def __init__(self, candidates: Iterable[Candidate] = (), count_hard_links: bool = False) -> None:
        self._count_hard_links = count_hard_links
        self._links_by_device: dict[int, dict[int, int]] = {}
        self._members: dict[str, Candidate] = {}
        self._covered: set[str] = set()  # what lies inside a member, and so is in its size already
        self.count = self.size = self.reclaim = self.entries = 0
        entangled = []
        for candidate in candidates:
            find, usage = candidate.find, candidate.usage
            if find.holds or usage.shared:
                entangled.append(candidate)
            else:  # as thousands of small caches are
                self._members[find.path] = candidate
                self.count += 1
                self.size += usage.size
                self.reclaim += usage.reclaim
                self.entries += usage.entries
        for candidate in entangled:
            self.add(candidate)

    def add(self, candidate: Candidate, sign: int = 1) -> None:
        find = candidate.find
        if sign > 0:
            self._members[find.path] = candidate
        else:
            self._members.pop(find.path, None)
        for path in find.holds:
            self._covered.add(path) if sign > 0 else self._covered.discard(path)
            if path in self._members:
                self._sum(self._members[path], -sign)
        if find.path not in self._covered:
            self._sum(candidate, sign)

    def _sum(self, candidate: Candidate, sign: int) -> None:
        usage = candidate.usage
        size, reclaim = usage.size, usage.reclaim
        if usage.shared and usage.identity:
            known = self._links_by_device.setdefault(usage.identity.device, {})
            rows = iter(memoryview(usage.shared).cast("Q"))
            for inode, inside, links, amount in zip(rows, rows, rows, rows, strict=True):
                others = known.get(inode, 0) - (inside if sign < 0 else 0)
                known[inode] = others + (inside if sign > 0 else 0)
                if others:
                    size -= 0 if self._count_hard_links else amount
                    reclaim += amount if others < links <= others + inside else 0
        self.count += sign
        self.size += sign * size
        self.reclaim += sign * reclaim
        self.entries += sign * usage.entries

    def remove(self, candidate: Candidate) -> None:
        self.add(candidate, -1)
