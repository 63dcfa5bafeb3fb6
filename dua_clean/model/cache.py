"""A cache as data. Built-in caches and those of the config file have this one shape."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from dua_clean.model.action import RunCommand
from dua_clean.model.dead import Dead
from dua_clean.model.description import Inspection
from dua_clean.model.evidence import Expected
from dua_clean.model.host import Host
from dua_clean.model.reasons import Code, Reason, proof


def _no_archive(cache: str, package: str) -> Iterable[Expected]:
    return ()


class Sources(NamedTuple):
    """Unpacked packages that are read in place, so that people edit them.

    A deletion saves each of their files that `files` does not vouch for.
    """

    each: str = ""  # a glob for their directories; unless the cache's `more_children` gives them
    marks: tuple[str, ...] = ()  # gitignore lines, for the tool's own files in one
    files: Callable[[str, str], Iterable[Expected]] = _no_archive  # from the cache and one of them


class Cache(NamedTuple):
    """Each place starts with `~` or a variable. Every one that exists counts; the last is the default.

    Only its `children` go. It goes whole only if it is the config's, or if `each` names it.
    """

    name: str
    places: tuple[str, ...] = ()
    verdict: Reason = proof(Code.CACHE, "the config calls it a cache")
    macos: tuple[str, ...] = ()  # the places on macOS, where they differ
    rebuild: str = ""
    separator: str = ""  # between the directories of a variable that may list several

    # Globs below it, of any depth. A last slash asks for a directory.
    children: tuple[str, ...] = ()  # what the tool can do without
    more_children: Callable[[str, Host], Iterable[str]] | None = None  # those that no glob can tell
    stays: tuple[str, ...] = ()  # the tool's own markers and settings, even where `children` match them
    signs: tuple[str, ...] = ()  # away from its usual place, one must match; by default, the children
    doubts: tuple[tuple[str, Reason], ...] = ()  # what a match means
    each: str = ""  # each match is a row of its own. `{name}` in a lock stands for its name
    beside: Callable[[str], Iterable[str]] | None = None  # from such a row, files near it that go with it
    locks: tuple[str, ...] = ()
    sources: Sources | None = None

    daemons: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()  # a process with one of these names is using it
    clones: tuple[str, ...] = ()  # gitignore syntax; the repositories there are the tool's own copies
    inspections: tuple[Inspection, ...] = ()  # such as who uses it, and how much its command would free

    # For a store: the command that cleans it, and the variables that aim that. `{path}` stands for the store.
    command: str = ""
    env: tuple[str, ...] = ()
    wipes: bool = False  # the command empties the directory, so with a stranger there the children go instead
    spares: Callable[[str, str], bool] | None = None  # whether it keeps a symlink working: (store, link)

    trim: Callable[..., Dead] | None = None  # from a find and a visit, what no install that exists uses
    is_evidence: bool = False  # it vouches for the files of installs, so it is only ever trimmed
    serves: str = ""  # for a store that can be trimmed, the ecosystem whose installs use it

    location: str = ""  # its one place, as the config gives it
    review: bool = False

    def places_on(self, host: Host) -> tuple[str, ...]:
        """The default comes last."""
        return self.macos if self.macos and host.platform == "darwin" else self.places or (self.location,)

    def cleaning(self, path: str) -> RunCommand:
        """Its command, aimed at the store in `path`."""
        words = tuple(word.format(path=path) for word in self.command.split())
        settings = (one.partition("=") for one in self.env)
        return RunCommand((words,), tuple((name, value.format(path=path)) for name, _, value in settings))
