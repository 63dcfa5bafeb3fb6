"""What each ecosystem answers, and the little that they share."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from dua_clean import paths
from dua_clean.evidence.reach import NoAnswer
from dua_clean.guard import exclusions
from dua_clean.model.options import Scope
from dua_clean.model.recipe import SAVED, Recipe, Step
from dua_clean.textfile import read_text

AFTER_INSTALLS = 1


class Way(NamedTuple):
    steps: Sequence[Step]  # for the listing: they hold no secret, and need no saved file
    recipe: Callable[[], Recipe] | None = None  # called only if a disposal may follow
    unfetchable: Sequence[str] = ()  # a sentence for each package


def has(directory: str, name: str) -> bool:
    return os.path.lexists(f"{directory}/{name}")


def text_of(path: str) -> str:
    """Empty if it cannot be read: then the project does not say."""
    try:
        return read_text(path, 64 << 20)
    except OSError:
        return ""


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def json_of(path: str) -> dict[str, Any]:
    try:
        return table(json.loads(text_of(path)))
    except (ValueError, RecursionError):
        return {}


def spelt_from(directory: str, path: str) -> str:
    """`path` as a word of a command that runs in `directory`."""
    word = (paths.relative(path, directory) or ".") if paths.within(path, directory) else path
    return f"./{word}" if word.startswith("-") else word


def copied_back(path: str, names: Sequence[str], directory: str) -> Iterator[tuple[Step, tuple[str, str]]]:
    """For each of these small files in `path`, the step that puts it back and the copy to save."""
    for name in names:
        if text := text_of(f"{path}/{name}"):
            words = ("cp", f"{SAVED}/{name}", spelt_from(directory, f"{path}/{name}"))
            yield Step(words, directory), (name, text)


def why_lost(source: str, going: str, scope: Scope) -> str | None:
    """Why a local package could not be installed from `source` once `going` is removed."""
    try:
        physical = exclusions.reach(scope).physical(source)
    except NoAnswer:
        return "cannot be reached"
    if paths.within(physical, going):
        return "would go with it"
    return None if os.path.exists(physical) else "is gone"
