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
    says: tuple[str, str] | None = None  # a marker relative to the directory, and an expression found in it
    record: str = ""  # the reader of its tool's record
    signs: tuple[
        str, ...
    ] = ()  # markers in the directory; without one it is for review where Git proves nothing
    source: tuple[str, ...] = ()  # markers in the directory that refuse it
    survivors: bool = False  # the tool never empties it, so it is always for review
    together: tuple[str, ...] = ()  # those of its directories that go only as a unit, in this order
    clones: tuple[str, ...] = ()  # gitignore syntax; where the tool keeps the repositories that it fetches
    data: tuple[str, ...] = ()  # gitignore syntax; a match inside makes it for review
    manifests: tuple[str, ...] = ()  # without one it is for review, in Git too
    lockfiles: tuple[str, ...] = ()  # without one it is for review where Git proves nothing
    recipes: tuple[str, ...] = ()  # manifests that, like a lockfile, matter only there
    precious: tuple[str, ...] = ()  # gitignore syntax; a match inside refuses it
    locks: tuple[str, ...] = ()  # globs of the files that a running build locks
    locks_in_tmp: bool = False  # it also locks a file in the temporary directory, named after its path
