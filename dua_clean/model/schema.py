"""Rules and stores as data. The built-in ones and those of the config file have these same shapes."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from dua_clean.model.host import Host
from dua_clean.model.reasons import Reason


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


class Store(NamedTuple):
    """A directory of per-checkout state, each child of which holds a record that names its checkout."""

    name: str
    location: str
    record: str
    key: str = ""  # the record is JSON, with the path under this key; otherwise it is the path alone
    locks: tuple[str, ...] = ()
    review: bool = False
    rebuild: str = ""
    doubts: tuple[Reason, ...] = ()  # these apply even when the checkout is proven gone
    # Code, for a tool whose locations, record or proof cannot be described by the fields above.
    locate: Callable[[Host], Iterable[str]] | None = None
    read: Callable[[str], list[Any]] | None = None
    prove: Callable[[str, Host], Reason] | None = None


class Config(NamedTuple):
    """Entries are as the user wrote them, with `~` and variables expanded."""

    protect: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    stores: tuple[Store, ...] = ()
    judgment: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    landmarks: tuple[str, ...] = ()
