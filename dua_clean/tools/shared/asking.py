"""Asking a tool a question that changes nothing."""

import os
import re
from collections.abc import Mapping, Sequence

from dua_clean.model.host import Host
from dua_clean.system import programs


def answer(words: Sequence[str], host: Host, seconds: float, env: Mapping[str, str] | None = None) -> str:
    """What it prints. A tool that is missing, fails or is late is an OSError or a ValueError."""
    if (program := programs.locate(words[0], host.env)) is None:
        raise ValueError(f"{words[0]} is not on PATH")
    said = programs.run([program, *words[1:]], {**host.env, **(env or {})}, seconds)
    if said.status:
        raise ValueError(f"{words[0]}: {said.complaint}")
    return os.fsdecode(said.output)


def size_in(text: str) -> int:
    """The first size in it that is written for people, such as 1.5GB."""
    if not (found := re.search(r"(?i)(\d+(?:\.\d+)?) ?([KMGTP]?)B", text)):
        raise ValueError(f"{text[:40]!r} is no size")
    return round(float(found[1]) * 1000.0 ** " KMGTP".index(found[2].upper() or " "))
