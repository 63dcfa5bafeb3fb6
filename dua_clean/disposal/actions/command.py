"""Running a tool's own command in place of a removal."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dua_clean.evidence import programs, tree
from dua_clean.model.action import Action, Mode
from dua_clean.model.candidate import Candidate, Outcome, Result, Usage
from dua_clean.model.content import Walk
from dua_clean.model.reasons import Code, Reason, skip
from dua_clean.workers.pool import Job, Pool

if TYPE_CHECKING:
    from dua_clean.disposal.disposer import Disposer

PATIENCE = 60  # seconds, and one more for each of these entries
_ENTRIES_A_SECOND = 500


def run(
    candidate: Candidate, words: Sequence[str], env: Mapping[str, str], unable: str = ""
) -> Result | None:
    """None if the program is not on PATH, or if it fails with words that match `unable`."""
    if (program := programs.locate(words[0], env)) is None:
        return None
    sys.audit("dua_clean.command", words, env)
    answer = programs.run([program, *words[1:]], env, PATIENCE + candidate.usage.entries / _ENTRIES_A_SECOND)
    if not answer.status:
        return Result(candidate, Outcome.REMOVED, f"by {' '.join(words)}")
    if unable and re.search(unable, answer.errors + answer.output.decode(errors="replace")):
        return None
    return Result(candidate, Outcome.FAILED, f"{' '.join(words)}: {answer.complaint}")


@dataclass(frozen=True)
class Clean(Action):
    """The tool empties as much of its store as it sees fit, after the projects that link to it have gone."""

    undoable: bool = False
    stage: int = 1
    takes_locks: bool = True
    alone: bool = True
    env: tuple[tuple[str, str], ...] = ()  # these aim it at the store
    each: tuple[str, ...] = ()  # if any, it runs once with each as its last word

    def perform(self, candidate: Candidate, mode: Mode, disposer: "Disposer") -> None:
        before = _usage(candidate.path, disposer.pool)
        result = None
        for words in [(*self.words, last) for last in self.each] or [self.words]:
            result = run(candidate, words, {**disposer.host.env, **dict(self.env)})
            if not result or not result.disposed:
                break
        freed = max(0, before.reclaim - _usage(candidate.path, disposer.pool).reclaim)
        if result is None:
            disposer.pass_by(candidate, skip(Code.NO_TOOL, f"{self.words[0]} is no longer on PATH"))
        elif result.disposed and not freed:
            disposer.pass_by(
                candidate, skip(Code.OWN_COMMAND, f"{' '.join(self.words)} ran, and freed nothing")
            )
        else:
            disposer.record(result._replace(freed=freed))


def _usage(path: str, pool: Pool) -> Usage:
    walk, parts, ended = Walk(path), list[tree.Sums](), list[Reason | None]()
    pool.add(Job(tree.measure, (walk,), tree.start(path), parts.append, ended.append, large=True))
    while not ended:
        pool.step(0.1)
    if ended[0]:
        raise OSError(f"{path} could not be measured: {ended[0].text}")
    return tree.combine(walk, parts).usage
