"""How a candidate goes. A finder chooses the action, and the disposer lends it the means."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dua_clean.disposal.disposer import Disposer
    from dua_clean.model.candidate import Candidate


class Mode(StrEnum):
    DELETE = "delete"
    QUARANTINE = "quarantine"
    TRASH = "trash"


@dataclass(frozen=True)
class Action:
    """Takes the candidate's own tree. Other actions derive from this one."""

    words: tuple[str, ...] = ()  # the tool's own command, for an action that runs one
    undoable: bool = True  # if not, `quarantine` and `trash` pass it by
    stage: int = 0  # it waits until every action of a lower stage has ended
    takes_locks: bool = False  # itself, so they are tried just before it and not held
    alone: bool = False  # its result is reported before the next candidate is checked

    def perform(self, candidate: Candidate, mode: Mode, disposer: Disposer) -> None:
        """Called just after the last check, with the candidate's locks held.

        It must lead to one `disposer.record`, as `take_tree` does, or raise an OSError.
        """
        disposer.take_tree(candidate, mode)
