"""Stores that their tool's own command empties, and what a walk of one needs to be told."""

import os
from collections.abc import Callable
from functools import partial

from dua_clean.model import paths, patterns
from dua_clean.model.action import RunCommand
from dua_clean.model.cache import Cache
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree, Walk
from dua_clean.model.description import Description, Inspection
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, proof, review
from dua_clean.model.visit import Visit
from dua_clean.scan.caches import children
from dua_clean.system import programs
from dua_clean.system.tree import measure_whole


def as_store(find: Find, cache: Cache, going: tuple[str, ...], scope: Scope) -> Find:
    """Where its command cannot run, or would take a stranger too, the find keeps its named children."""
    words = cache.command.split()
    if not programs.locate(words[0], scope.host.env):
        doubt = review(Code.NO_TOOL, f"{words[0]} is not on PATH to run `{_short(words)}`")
        return find._replace(reasons=(*find.reasons, doubt))
    other = children.stranger(cache, find.path, going) if cache.wipes or not cache.trim else None
    if other and cache.wipes:
        said = proof(Code.CACHE, f"`{_short(words)}` is not run, since it would take {other} too")
        return find._replace(reasons=(*find.reasons, said))
    said = proof(Code.OWN_COMMAND, f"`{_short(words)}` cleans it, which cannot be undone")
    find = find.inspected_by(Inspection(partial(_links_into, cache.spares)))
    if other:
        find = find.inspected_by(Inspection(partial(_only_the_children, going)))
    return find._replace(reasons=(*find.reasons, said), action=cache.cleaning(find.path))


def _only_the_children(going: tuple[str, ...], find: Find, tree: Tree, visit: Visit) -> Description:
    walk = Walk(find.path, visit.scope.options.apparent_size, parts=going)
    return Description(most_freed=measure_whole(walk).usage.reclaim)


def _links_into(
    spares: Callable[[str, str], bool] | None, find: Find, tree: Tree, visit: Visit
) -> Description:
    """The guard knows what a removal takes, but not what a command does."""
    if find.is_trim or not isinstance(find.action, RunCommand):
        return Description()
    survey = visit.survey()
    for link, target in survey.links:
        if not target.startswith(f"{find.path}/") or paths.within(link, find.path):
            continue
        if os.path.exists(link) and not (spares and spares(find.path, link)):
            return Description((review(Code.LINKED, f"{link} is a symlink into it, and would break"),))
    if survey.gaps:
        return Description((review(Code.LINKED, f"something may link into it unseen: {survey.gaps[0]}"),))
    return Description()


def _short(words: list[str]) -> str:
    return " ".join(words[:2] + [word for word in words[2:3] if not word.startswith("--")])


def own_copies(places: tuple[str, ...], find: Find, tree: Tree, visit: Visit) -> Description:
    """The repositories at these gitignore lines are mirrors that the tool keeps for itself."""
    expected = patterns.from_lines(places)
    repositories = (marker for marker in tree.markers if marker.code == "repository")
    mirrors = (m for m in repositories if expected.excluding(os.fsencode(paths.relative(m.path, find.path))))
    return Description(explained=tuple(mirrors))
