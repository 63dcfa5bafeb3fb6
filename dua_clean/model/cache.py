"""A cache as data. Built-in caches and those of the config file have this one shape."""

from typing import NamedTuple

from dua_clean.model.reasons import Code, Reason, proof


class Cache(NamedTuple):
    """Each place starts with `~` or a variable. The first that is set wins; the last is the default."""

    name: str
    places: tuple[str, ...] = ()
    verdict: Reason = proof(Code.CACHE, "the config calls it a cache")
    macos: tuple[str, ...] = ()  # the places on macOS, where they differ
    rebuild: str = ""
    holds: tuple[str, ...] = ()  # globs; each entry at the top must begin a match of one
    signs: tuple[str, ...] = ()  # globs; one must match
    readme: str = ""  # a README that begins so is a sign too
    doubts: tuple[tuple[str, Reason], ...] = ()  # a glob, and what a match means
    locks: tuple[str, ...] = ()
    daemons: tuple[str, ...] = ()
    location: str = ""  # its one place, as the config gives it
    review: bool = False
