"""Running a tool's own command in place of a removal."""

import re
import sys

from dua_clean.evidence import programs
from dua_clean.model.candidate import Candidate, Outcome, Result
from dua_clean.model.host import Host

_TIMEOUT = 600


def run(candidate: Candidate, host: Host, unable: str = "") -> Result | None:
    """None if the program is not on PATH, or if it fails with words that match `unable`."""
    words = candidate.find.action.words
    if (program := programs.locate(words[0], host.env)) is None:
        return None
    sys.audit("dua_clean.command", words, host.env)
    answer = programs.run([program, *words[1:]], host.env, _TIMEOUT)
    if not answer.status:
        return Result(candidate, Outcome.REMOVED, f"by {' '.join(words)}")
    if unable and re.search(unable, answer.errors + answer.output.decode(errors="replace")):
        return None
    return Result(candidate, Outcome.FAILED, f"{' '.join(words)}: {answer.complaint}")
