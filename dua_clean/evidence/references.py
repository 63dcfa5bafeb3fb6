"""Where the commands on PATH really live."""

import os
from collections.abc import Iterator, Mapping
from functools import cache

from dua_clean.evidence.programs import search_path

_MOST_HOPS = 40


def linked_commands(env: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """(command, a place that it depends on) for each symlink on PATH, hop by hop, and each PATH entry."""
    physical = cache(os.path.realpath)
    for directory in dict.fromkeys(map(physical, search_path(env))):
        try:
            with os.scandir(directory) as listing:
                entries = list(listing)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue  # it offers this user no command
        for link in (entry.path for entry in entries if entry.is_symlink()):
            hop = link
            for _ in range(_MOST_HOPS):
                try:
                    target = os.readlink(hop)
                except OSError:
                    break  # no link: the end of the chain
                above, _, name = os.path.join(hop.rpartition("/")[0] or "/", target).rpartition("/")
                hop = f"{physical(above or '/')}/{name}"
                yield link, hop
        if entries:
            yield directory, directory
