"""A unit is several directories that work only together, so its members stand or fall together."""

from collections.abc import Collection, Iterable

from dua_clean.model.candidate import Candidate
from dua_clean.model.reasons import Code, Reason, Status, review, skip


class Units:
    """Holds each member back until the verdicts of the others are in."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, ...], list[Candidate]] = {}

    def settled(self, batch: Iterable[Candidate]) -> list[Candidate]:
        done = []
        for candidate in batch:
            if not (unit := candidate.find.unit):
                done.append(candidate)
                continue
            self._waiting.setdefault(unit, []).append(candidate)
            if len(self._waiting[unit]) >= len(unit):
                done += together(self._waiting.pop(unit))
        return done

    def rest(self) -> list[Candidate]:
        """At the end: the units of which some member never came."""
        waiting, self._waiting = self._waiting, {}
        return [member for members in waiting.values() for member in together(members)]


def together(members: Collection[Candidate]) -> list[Candidate]:
    """Each member, with the strictest verdict among the others."""
    by_path = {member.path: member for member in members}
    return [member.with_reasons(*_from_others(member, by_path)) for member in members]


def _from_others(member: Candidate, by_path: dict[str, Candidate]) -> list[Reason]:
    doubts = []
    for path in member.find.unit if member.ready else ():
        other = by_path.get(path)
        if other is None:
            return [skip(Code.UNIT, f"it goes only together with {path}, which is not selected")]
        if other.status not in (Status.READY, Status.GONE):
            reason = skip(Code.UNIT, f"it goes only together with {path} ({other.reasons[0]})")
            return [reason._replace(weak=other.can_be_overruled and all(map(_may_go, by_path.values())))]
        if other.ready and member.proven and not other.proven:
            doubts.append(review(Code.UNIT, f"it goes only together with {path} ({other.reasons[0]})"))
    return doubts[:1]


def _may_go(member: Candidate) -> bool:
    return member.ready or member.can_be_overruled
