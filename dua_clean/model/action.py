"""How a candidate goes. A finder chooses the action, and the disposer lends it the means."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from dua_clean.model.candidate import Candidate, Result


class Mode(StrEnum):
    DELETE = "delete"
    QUARANTINE = "quarantine"
    TRASH = "trash"


class Means(Protocol):
    """Each call ends in one result for the candidate, except a command that gives None."""

    def take_tree(self, candidate: Candidate, mode: Mode) -> None: ...
    def run_command(self, candidate: Candidate, unable: str = "") -> Result | None: ...
    def record(self, result: Result) -> None: ...


@dataclass(frozen=True)
class Action:
    """Takes the candidate's own tree. Other actions derive from this one."""

    words: tuple[str, ...] = ()  # the tool's own command, for an action that runs one
    alone: bool = False  # its result is reported before the next candidate is checked

    def perform(self, candidate: Candidate, mode: Mode, means: Means) -> None:
        """Called just after the last check, with the candidate's locks held. An OSError is a failure."""
        means.take_tree(candidate, mode)
