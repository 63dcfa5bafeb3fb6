"""The order in which a plan's items go."""

import os
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from itertools import groupby

from dua_clean.guard.vouching.decision import is_salvaged
from dua_clean.model import paths
from dua_clean.model.action import RunCommand, Uninstall, commands_of
from dua_clean.model.candidate import Find, Item
from dua_clean.model.host import Host
from dua_clean.system import programs

_MANY_SMALL, _MOST_FOLLOWING = 100, 48


class Stage(IntEnum):
    UNINSTALLS = auto()  # while every project still has its pins, whose count must not fall
    PROJECTS = auto()  # while the stores still vouch for them
    COMMANDS = auto()  # once no project that goes holds their files, and while their tools still work
    TOOLS = auto()  # the versions that those commands run from
    CACHES = auto()


def in_order(plan: Iterable[Item], host: Host) -> Iterator[list[Item]]:
    """Each list is one item, or the members of a unit in its own order."""
    items = list(plan)
    actions = (item.candidate.find.action for item in items)
    names = {
        words[0] for action in actions if isinstance(action, RunCommand) for words in commands_of(action)
    }
    located = list(filter(None, (programs.locate(name, host.env) for name in names)))
    tools = [*located, *map(os.path.realpath, located)]

    def place(item: Item) -> tuple[Stage, str, int]:
        find = item.candidate.find
        unit = find.unit or (find.path,)
        return _stage(find, tools), unit[0], unit.index(find.path)

    for _, members in groupby(sorted(items, key=place), lambda item: place(item)[:2]):
        yield list(members)


def following(units: list[list[Item]]) -> Iterator[list[str]]:
    """For each, the paths that may share its last look at the disk: the next of a long run of small ones."""
    for are_small, members in groupby(units, lambda unit: len(unit) == 1 and unit[0].candidate.is_small):
        run = [unit[0].candidate.path for unit in members]
        most = _MOST_FOLLOWING if are_small and len(run) >= _MANY_SMALL else 0
        yield from (run[after : after + most] for after in range(1, len(run) + 1))


def _stage(find: Find, tools: list[str]) -> Stage:
    if isinstance(find.action, Uninstall):
        return Stage.TOOLS if any(paths.within(tool, find.path) for tool in tools) else Stage.UNINSTALLS
    if find.project or is_salvaged(find):
        return Stage.PROJECTS
    return Stage.COMMANDS if isinstance(find.action, RunCommand) else Stage.CACHES
