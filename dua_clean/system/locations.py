"""The one resolver of places: `/a`, `~/a`, `$VARIABLE/a`, `<cache>/a` and `<config>/a`.

An XDG variable stands for its default when it is unset. `<cache>` and `<config>` are the XDG
directory, after the one in `~/Library` on macOS, where tools differ in which they use.
"""

import os
import re
from collections.abc import Iterable
from itertools import takewhile

from dua_clean.model import paths
from dua_clean.model.host import XDG_DEFAULTS, Host

_BY_PLATFORM = {
    "<cache>": ("XDG_CACHE_HOME", "Library/Caches"),
    "<config>": ("XDG_CONFIG_HOME", "Library/Application Support"),
}
_LISTS = ("GOPATH", "JUPYTER_PATH", "CONDA_ENVS_PATH", "CONDA_ENVS_DIRS")  # each is a list, as PATH is
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")


def spellings(place: str, host: Host) -> list[str]:
    """What a place stands for, with no link resolved. Nothing, if its variable is unset."""
    start, slash, rest = place.partition("/")
    values = [start]
    if start in _BY_PLATFORM:
        name, native = _BY_PLATFORM[start]
        values = [f"{host.home}/{native}", host.xdg(name)] if host.platform == "darwin" else [host.xdg(name)]
    elif variable := _VARIABLE.fullmatch(start):
        name = variable[1] or variable[2]
        value = host.xdg(name) if name in XDG_DEFAULTS else host.env.get(name, "")
        value = _VARIABLE.sub(lambda inner: host.env.get(inner[1] or inner[2], inner[0]), value)
        values = list(filter(None, value.split(os.pathsep) if name in _LISTS else [value]))
    return [host.expand(value) + slash + rest for value in values]


def locate(places: Iterable[str], host: Host) -> list[str]:
    """The physical paths of these places, in order and each once. What is not absolute is left out."""
    named = (path for place in places for path in spellings(place, host))
    return list(dict.fromkeys(_physical(p, host.home) for p in named if p.startswith("/") and "\0" not in p))


def _physical(path: str, home: str) -> str:
    """Each run asks about hundreds of places. Most lie in home, which is physical, and behind no link."""
    if paths.within(path, home) and paths.is_normal(path):
        below_home = takewhile(home.__ne__, (path, *paths.ancestors(path)))
        if not any(map(os.path.islink, below_home)):
            return path
    return os.path.realpath(path)
