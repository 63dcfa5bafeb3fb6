"""Making again what was removed, by the recipes that were saved."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

from dua_clean.api import settings
from dua_clean.api.runs import Run
from dua_clean.disposal import rebuild, recipes, salvage, tombstones
from dua_clean.disposal.rebuild import Rebuilt, in_the_way, is_back, leader
from dua_clean.disposal.recipes import Saved as Rebuild
from dua_clean.disposal.salvage import Archive
from dua_clean.model import paths
from dua_clean.model.host import Host, InputError
from dua_clean.model.options import Scope
from dua_clean.system import config
from dua_clean.system.resolver import Resolver

__all__ = [
    "Rebuild",
    "Rebuilt",
    "back_again",
    "batches_with_recipes",
    "follow",
    "in_the_way",
    "leader",
    "run",
    "select",
    "with_their_workspaces",
]

_LATELY = 20  # batches


def batches_with_recipes(host: Host) -> set[str]:
    return {batch for batch in recipes.batches(host) if recipes.recipe_files(host, batch)}


def back_again(host: Host) -> set[tuple[str, str]]:
    """The batch and path of what was removed lately, had steps, and exists again."""
    found, resolver = set(), Resolver()
    for saved in (one for batch in recipes.batches(host)[-_LATELY:] for one in recipes.load(host, batch)):
        with suppress(OSError):
            if isinstance(saved, Rebuild) and saved.recipe:
                resolver.require(saved.path)
                found |= {(saved.batch, saved.path)} if is_back(saved) else set()
    return found


def select(host: Host, target: str | None, warn: Callable[[str], object] = str) -> list[Rebuild]:
    """A batch, the newest by default, or the last removal of all that was at or under a path.

    They come in the order to run them in. A file that cannot be used is told to `warn`.
    """
    batches, places = recipes.batches(host), ["/"]
    if target is None or target in batches:
        batches = [target] if target else batches[-1:]
    else:
        places = [typed := settings.physical_parent(target, host), os.path.realpath(typed)]
    newest, others, errors = {}, {}, []
    for saved in (saved for batch in batches for saved in recipes.load(host, batch)):
        if isinstance(saved, InputError):
            errors.append(saved)
        elif paths.nearest(saved.path, places) or (saved.project and paths.nearest(saved.project, places)):
            newest[saved.path] = saved
        else:
            others[saved.path] = saved
    if errors and not newest:
        raise errors[-1]
    if target and not newest:
        raise InputError(f"No steps were saved for {target}; `dua-clean history` lists what was removed.")
    for error in errors:
        warn(str(error))
    return sorted(
        _with_salvage(host, with_their_workspaces(newest.values(), others.values())),
        key=lambda one: (one.recipe.stage if one.recipe else 0, one.path),
    )


def with_their_workspaces(chosen: Collection[Rebuild], others: Iterable[Rebuild]) -> list[Rebuild]:
    """The steps for one member of a workspace make all of it."""
    steps = {(saved.batch, saved.recipe.steps) for saved in chosen if saved.recipe}
    return [*chosen, *(one for one in others if one.recipe and (one.batch, one.recipe.steps) in steps)]


def _with_salvage(host: Host, selected: Collection[Rebuild]) -> Iterator[Rebuild]:
    archives: dict[tuple[str, str], list[Archive]] = {}
    for batch in {saved.first_batch or saved.batch for saved in selected}:
        for archive in salvage.archives(host, batch):
            archives.setdefault((batch, archive.path), []).append(archive)
    for saved in selected:
        yield saved._replace(salvage=tuple(archives.get((saved.first_batch or saved.batch, saved.path), ())))


def follow(host: Host, selected: Collection[Rebuild], may_ask: bool = False) -> Iterator[str | Rebuilt]:
    """One result for each, after the lines that its tools wrote.

    After an interrupted removal, a person's files still wait in its tombstone, so that is finished first.
    """
    if _interrupted(host, selected):
        with Run(Scope(host, (), config.load(host))) as finishing:
            finishing.begin_disposal()
        selected = list(_with_salvage(host, selected))
    waiting = _interrupted(host, selected)
    for path, tombstone in waiting.items():
        yield Rebuilt(path, "failed", f"its removal is unfinished, and {tombstone} may hold files of yours")
    yield from rebuild.follow(host, [one for one in selected if one.path not in waiting], may_ask)


def _interrupted(host: Host, selected: Collection[Rebuild]) -> dict[str, str]:
    """The tombstone of each that has one."""
    standing = {one.origin: one.path for one in tombstones.unfinished(Scope(host, ()), tombstones.RECENT)}
    origins = {one.path: paths.nearest(one.path, standing) for one in selected if not is_back(one)}
    return {path: standing[origin] for path, origin in origins.items() if origin}


def run(host: Host, selected: Collection[Rebuild]) -> Iterator[Rebuilt]:
    """As `follow`, without the tools' output."""
    return (message for message in follow(host, selected) if isinstance(message, Rebuilt))
