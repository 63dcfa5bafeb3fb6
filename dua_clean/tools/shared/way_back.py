"""The way back: the command that makes an artifact again, and the recipe that `rebuild` follows."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree
from dua_clean.model.description import Description, Inspection
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, review
from dua_clean.model.recipe import SAVED, Recipe, Step, as_typed
from dua_clean.model.visit import Visit
from dua_clean.system import exclusions, formats
from dua_clean.system.resolver import NoAnswer
from dua_clean.system.textfile import SMALL, read_text

AFTER_INSTALLS = 1


class WayBack(NamedTuple):
    steps: Sequence[Step]  # for the listing: they hold no secret, and need no saved file
    recipe: Callable[[], Recipe] | None = None  # called only if a disposal may follow
    unfetchable: Sequence[str] = ()  # a sentence for each package
    store: str = ""  # such as "its manager's cache", if the files are hard-linked with one
    store_links: int = 1  # how many links that keeps to one file


def inspection(way_back: Callable[[Find, Visit], WayBack | None], only_recipe: bool = False) -> Inspection:
    """`only_recipe` is for an environment that is kept away from its project, if it has one."""
    return Inspection(partial(_describe, way_back, only_recipe))


def _describe(
    way_back: Callable[[Find, Visit], WayBack | None], only_recipe: bool, find: Find, tree: Tree, visit: Visit
) -> Description:
    if only_recipe and not visit.thorough:
        return Description()
    try:
        way = way_back(find, visit)
        recipe = way.recipe() if way and way.recipe and visit.thorough else None
    except (OSError, ValueError):
        return Description()  # a record that cannot be read is a matter for the proof
    if way is None or only_recipe:
        return Description(recipe=recipe)
    doubts = tuple(review(Code.NOT_FETCHABLE, sentence) for sentence in way.unfetchable[:3])
    command = " && ".join(as_typed(way.steps, paths.parent(find.path) if find.unit else find.project))
    return Description(doubts, rebuild=command, store=way.store, store_links=way.store_links, recipe=recipe)


def locked_install(lockfile: str, command: str) -> Callable[[Find, Visit], WayBack | None]:
    """A command that installs what this file says, and does not rewrite it."""
    return partial(_in_project, lockfile, command, True)


def wrapper_script(name: str, goal: str) -> Callable[[Find, Visit], WayBack | None]:
    """Only shown, because a build's script may write anywhere in the project."""
    return partial(_in_project, name, f"./{name} {goal}", False)


def _in_project(needed: str, command: str, is_run: bool, find: Find, visit: Visit) -> WayBack | None:
    if find.project is None or not has(find.project, needed):
        return None
    steps = (Step(tuple(command.split()), find.project),)
    return WayBack(steps, (lambda: Recipe(steps)) if is_run else None)


def has(directory: str, name: str) -> bool:
    return os.path.lexists(f"{directory}/{name}")


def written(path: str) -> int:
    """When, in nanoseconds. It is 0 if the file cannot be looked at."""
    try:
        return os.lstat(path).st_mtime_ns
    except OSError:
        return 0


def text_of(path: str, limit: int = SMALL) -> str:
    """Empty if it cannot be read: then the project does not say."""
    try:
        return read_text(path, limit)
    except OSError:
        return ""


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def json_of(path: str) -> dict[str, Any]:
    try:
        return table(formats.json(text_of(path)))
    except ValueError:
        return {}


def spelt_from(directory: str, path: str) -> str:
    """`path` as a word of a command that runs in `directory`."""
    word = (paths.relative(path, directory) or ".") if paths.within(path, directory) else path
    return f"./{word}" if word.startswith(("-", SAVED)) else word


def why_lost(source: str, going: str, scope: Scope) -> str | None:
    """Why a local package could not be installed from `source` once `going` is removed."""
    try:
        physical = exclusions.resolver(scope).physical(source)
    except NoAnswer:
        return "cannot be reached"
    if paths.within(physical, going):
        return "would go with it"
    return None if os.path.exists(physical) else "is gone"
