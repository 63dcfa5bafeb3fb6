"""What the stores of npm, pnpm and Yarn have in common."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from dua_clean.model.action import RemovePaths
from dua_clean.model.cache import Cache
from dua_clean.model.candidate import Find
from dua_clean.model.dead import Dead, Piece
from dua_clean.model.host import Host
from dua_clean.model.tool import Setting
from dua_clean.system import locations
from dua_clean.tools.shared.tool_settings import configured


def existing(cache: Cache, host: Host, more: Iterable[str] = ()) -> list[str]:
    return list(filter(os.path.isdir, locations.locate((*more, *cache.places_on(host)), host)))


def set_by_project(root: str, file: str, parse: Callable[[str], Any], key: str, host: Host) -> list[str]:
    """The places that a project's own config file gives."""
    try:
        return configured(Setting("", (f"{root}/{file}",), parse, (key,), relative_to="."), host)
    except (OSError, ValueError):
        return []


def all_children(find: Find) -> Dead | None:
    """What an ordinary sweep takes of a store that no install uses. A trim names each part."""
    if isinstance(find.action, RemovePaths) and find.action.paths:
        return Dead(tuple(Piece((path,)) for path in find.action.paths))
    return None
