"""An artifact rule as data. Built-in rules and those of the config file have this one shape."""

from typing import NamedTuple


class Rule(NamedTuple):
    """One kind of project artifact.

    Markers are relative paths or globs, any one of which will do; a trailing slash asks for a directory.
    """

    name: str
    ecosystem: str
    directories: tuple[str, ...]
    rebuild: str = ""
    nested: bool = False  # it may lie deep in its project, and not only beside a manifest
    beside: tuple[str, ...] = ()  # markers in the project
    inside: tuple[str, ...] = ()  # markers in the directory
    only: tuple[str, ...] = ()  # the directory's top holds nothing else
    manifests: tuple[str, ...] = ()  # without one it is for review, in Git too
    lockfiles: tuple[str, ...] = ()  # without one it is for review where Git proves nothing
    recipes: tuple[str, ...] = ()  # manifests that, like a lockfile, matter only there
    doubtful: tuple[str, ...] = ()  # gitignore syntax; a match outside `layout` makes it for review
    layout: tuple[str, ...] = ()  # what the tool itself puts at the directory's top
    precious: tuple[str, ...] = ()  # gitignore syntax; a match inside refuses it
    locks: tuple[str, ...] = ()  # globs of the files that a running build locks
