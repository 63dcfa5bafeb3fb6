"""The one walk that collects pins for every manager. It reads entry types, and opens only pin files."""

import errno
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from dua_clean import paths
from dua_clean.finders.toolchains import pinfiles, places
from dua_clean.finders.toolchains.installs import Inventory, entries
from dua_clean.finders.toolchains.values import Evidence, Origin
from dua_clean.model import Host

_LINKED_ENVIRONMENTS = (".venv", "venv", "env")


class Ground(Enum):
    WORK = auto()
    DOTTED = auto()  # under a dot-directory, where plugins and build output live
    FOREIGN = auto()  # other people's code: only a virtualenv pins


@dataclass
class _Walk:
    host: Host
    evidence: Evidence
    names: dict[str, pinfiles.PinFile]
    global_files: set[str]
    closed: set[str]
    foreign: set[str]
    starts: set[str]
    reached: dict[str, Ground] = field(default_factory=dict)  # the starts that a walk has covered

    def run(self, start: str, ground: Ground) -> None:
        stack = [(start, ground)]
        while stack:
            directory, ground = stack.pop()
            if directory in self.starts:
                if self.covers(directory, ground):
                    continue
                self.reached[directory] = ground
            try:
                with os.scandir(directory) as found:
                    listed = {entry.name: entry for entry in found}
                stack.extend(self._visit(directory, ground, listed))
            except (FileNotFoundError, NotADirectoryError):
                continue  # removed meanwhile, so it pins nothing
            except OSError as error:
                # macOS denies much of ~/Library to every program, with EPERM rather than EACCES.
                if error.errno != errno.EPERM or ground is not Ground.FOREIGN:
                    self.evidence.unreadable("python" if ground is Ground.FOREIGN else "", directory, error)

    def covers(self, start: str, ground: Ground) -> bool:
        earlier = self.reached.get(start)
        return earlier is not None and (earlier is not Ground.FOREIGN or ground is Ground.FOREIGN)

    def _visit(
        self, directory: str, ground: Ground, listed: dict[str, os.DirEntry[str]]
    ) -> Iterator[tuple[str, Ground]]:
        if ground is not Ground.WORK and ".git" in listed and _is_linked_worktree(listed[".git"]):
            ground = Ground.WORK
        elif "conda-meta" in listed and directory not in self.starts:
            ground = Ground.FOREIGN
        is_environment = "pyvenv.cfg" in listed
        if is_environment:
            pinfiles.read_environment(directory, self._whose(directory, ground), self.evidence)
        if old := listed.get("orig-prefix.txt"):
            pinfiles.read_old_environment(old.path, self._whose(directory, ground), self.evidence)
        for name, entry in listed.items():
            if entry.is_dir(follow_symlinks=False):
                if name in places.VENDOR_NAMES or (name == "deps" and "mix.exs" in listed):
                    yield from self._not_vendored(entry.path, ground, listed)
                elif not (
                    name in places.CLOSED_NAMES
                    or entry.path in self.closed
                    or (is_environment and name in places.ENVIRONMENT_NAMES)
                    or name.endswith(".photoslibrary")
                ):
                    yield entry.path, self._ground(directory, ground, entry)
            elif name in _LINKED_ENVIRONMENTS and entry.is_symlink():
                if os.path.lexists(f"{entry.path}/pyvenv.cfg"):
                    pinfiles.read_environment(entry.path, self._whose(directory, ground), self.evidence)
            elif ground is not Ground.FOREIGN and (name in self.names or name.endswith((".toml", ".lock"))):
                self._read(directory, ground, entry)

    def _whose(self, directory: str, ground: Ground) -> Origin:
        """A virtualenv in a project's own dot-directory is the project's; one in home's is a tool's."""
        in_homes = ground is Ground.DOTTED and directory.startswith(paths.child(self.host.home, "."))
        return Origin.ENVIRONMENT if in_homes or ground is Ground.FOREIGN else Origin.PROJECT_ENVIRONMENT

    def _read(self, directory: str, ground: Ground, entry: os.DirEntry[str]) -> None:
        kind = self.names.get(entry.name) or (pinfiles.MISE if pinfiles.is_mise_config(entry.path) else None)
        if kind and entry.path not in self.global_files:
            origin = Origin.PROJECT if ground is Ground.WORK else Origin.HIDDEN
            origin = Origin.DEFAULT if directory == self.host.home else origin
            pinfiles.read(entry.path, kind, origin, self.host, self.evidence)

    def _ground(self, directory: str, ground: Ground, entry: os.DirEntry[str]) -> Ground:
        is_plugins = ground is Ground.DOTTED and entry.name in places.PLUGIN_NAMES
        if is_plugins or entry.path in self.foreign or entry.path.endswith(places.FOREIGN_ENDINGS):
            return Ground.FOREIGN
        is_config = entry.name in places.CONFIG_NAMES and directory != self.host.home
        return Ground.DOTTED if ground is Ground.WORK and entry.name[0] == "." and not is_config else ground

    def _not_vendored(
        self, vendor: str, ground: Ground, beside: dict[str, os.DirEntry[str]]
    ) -> Iterator[tuple[str, Ground]]:
        """Virtualenvs, and the user's projects where a `vendor` outside any project is only a name."""
        is_project = not {".git", "mix.exs", *self.names}.isdisjoint(beside)
        if is_project and paths.parent(vendor) != self.host.home:
            yield vendor, Ground.FOREIGN
            return
        inside = entries(vendor, "", self.evidence)
        if any(entry.name in (".git", "pyvenv.cfg") or entry.name in self.names for entry in inside):
            yield vendor, ground
            return
        for entry in inside:
            if entry.is_dir(follow_symlinks=False):
                yield entry.path, ground if os.path.isdir(f"{entry.path}/.git") else Ground.FOREIGN


def _is_linked_worktree(git: os.DirEntry[str]) -> bool:
    """Coding agents keep their worktrees under dot-directories, and those are projects."""
    return git.is_file(follow_symlinks=False) and "/worktrees/" in pinfiles.text_of(git.path, "", Evidence())


def walk(
    host: Host, roots: set[str], inventory: Inventory, global_files: set[str], evidence: Evidence
) -> dict[str, int]:
    """Collect the pins of home and `roots`. Returns how many project pins each separate tree gave.

    Home goes first and alone, so its count is the same whichever roots are given.
    """
    managed = places.managed(host, inventory)
    others = sorted({*roots, *places.synced(host), *places.linked(host, roots)} - {host.home})
    trees = [host.home, *(root for root in others if not paths.nearest(root, managed))]
    stores = sorted(places.environments(host, evidence))
    walker = _Walk(
        host,
        evidence,
        pinfiles.known_names(host),
        global_files,
        closed=places.closed(host, inventory),
        foreign=managed | places.foreign(host),
        starts={*trees, *stores},
    )
    counts = {}
    for tree in trees:
        if not walker.covers(tree, Ground.WORK):
            before = len(evidence.pins)
            walker.run(tree, Ground.WORK)
            counts[tree] = sum(pin.origin is Origin.PROJECT for pin in evidence.pins[before:])
    for store in stores:
        walker.run(store, Ground.FOREIGN)
    # A manager searches upwards, so a pin above a root governs the projects in it.
    outside = [tree for tree in trees if not paths.within(tree, host.home)]
    for directory in sorted({above for tree in outside for above in paths.ancestors(tree)}):
        for name, kind in walker.names.items():
            if os.path.isfile(path := paths.child(directory, name)):
                pinfiles.read(path, kind, Origin.PROJECT, host, evidence)
    return counts


def links_not_followed(host: Host, trees: Iterable[str]) -> list[str]:
    """The links at the top of home that lead to a directory that no walk covered."""
    return [
        entry.path
        for entry in entries(host.home, "", Evidence())
        if entry.is_symlink()
        and not entry.name.startswith(".")
        and not os.path.isfile(entry.path)
        and not paths.nearest(os.path.realpath(entry.path), trees)
    ]
