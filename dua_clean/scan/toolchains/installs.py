"""Lists the installed versions, and the links that stand among them."""

import os
import re
from dataclasses import dataclass, field

from dua_clean.model import paths, shell
from dua_clean.model.host import Host
from dua_clean.model.toolchain import Origin, VersionManager
from dua_clean.scan.toolchains import versions
from dua_clean.scan.toolchains.layouts import installs_of
from dua_clean.scan.toolchains.pins import Evidence, Install, Link, Pin
from dua_clean.tools.catalog import VERSION_MANAGERS

# A name that no manager can read as an option, a path, a keyword or two arguments.
_PLAIN_VERSION = re.compile(r"(?=.*\d)[A-Za-z0-9][\w.+-]*", re.ASCII)
_PLAIN_TOOL = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)


@dataclass
class Inventory:
    installs: dict[str, Install] = field(default_factory=dict)  # by path
    links: list[Link] = field(default_factory=list)

    @property
    def tools(self) -> set[str]:
        return {versions.tool_key(install.tool) for install in self.installs.values()}

    def containing(self, path: str) -> Install | None:
        return next(filter(None, map(self.installs.get, (path, *paths.ancestors(path)))), None)


def entries(directory: str, tool: str, evidence: Evidence) -> list[os.DirEntry[str]]:
    """A directory's entries in order. One that is absent is empty; one that is unreadable is a doubt."""
    try:
        with os.scandir(directory) as found:
            return sorted(found, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        evidence.unreadable(tool, directory, error)
        return []


def entry_names(directory: str, evidence: Evidence) -> list[str]:
    """A lister for globs. A directory that cannot be read is a doubt about every tool."""
    return [entry.name for entry in entries(directory, "", evidence)]


def take_inventory(host: Host, evidence: Evidence) -> Inventory:
    inventory = Inventory()
    for layout in VERSION_MANAGERS:
        root = installs_of(layout, host)
        if paths.within(host.home, root):
            continue  # a variable set to home by mistake must not turn projects into versions
        if layout.tool:
            _list_versions(layout, root, layout.tool, root, inventory, evidence)
            continue
        for entry in entries(root, "", evidence):
            if not entry.name.startswith("."):
                _list_versions(layout, root, entry.name, entry.path, inventory, evidence)
    return inventory


def _list_versions(
    layout: VersionManager, root: str, tool: str, directory: str, inventory: Inventory, evidence: Evidence
) -> None:
    borrowed = os.path.islink(directory)
    for entry in entries(directory, tool, evidence):
        if borrowed or entry.is_symlink():
            link = Link(tool, entry.name, entry.path, os.path.realpath(entry.path))
            inventory.links.append(link)
            if not borrowed and _is_alias(link, layout):
                evidence.pins.append(Pin(tool, link.target, link.path, Origin.ALIAS))
        elif entry.is_dir(follow_symlinks=False) and re.fullmatch(layout.shape, entry.name, re.DOTALL):
            inventory.installs.setdefault(entry.path, Install(layout, root, tool, entry.name, entry.path))
            if entry.name == "current":  # SDKMAN's default, copied where links cannot be made
                evidence.pins.append(Pin(tool, entry.path, entry.path, Origin.DEFAULT))


def _is_alias(link: Link, layout: VersionManager) -> bool:
    """Whether someone chose this link. pyenv-virtualenv makes one for each environment."""
    directory = paths.parent(link.path)
    if paths.parent(link.target) == directory:
        return not re.fullmatch(layout.own_links, link.name)
    return not (paths.within(link.target, directory) and paths.name(paths.parent(link.target)) == "envs")


def install_command(install: Install) -> str:
    version = re.sub("^ref-", "ref:", install.name)
    return shell.command(_fill(install.layout.install, install.tool, version))


def uninstall_command(install: Install, inventory: Inventory) -> tuple[str, ...]:
    """The manager's own command, or nothing where it might remove anything but this directory."""
    layout = install.layout
    literal = (
        _PLAIN_VERSION.fullmatch(install.name)
        and _PLAIN_TOOL.fullmatch(install.tool)
        and re.fullmatch(layout.exact, f"{install.tool}/{install.name}")
    )
    ambiguous = layout.loose and any(
        other.path != install.path
        and paths.parent(other.path) == paths.parent(install.path)
        and versions.matches(versions.tool_key(install.tool), install.name, other.name)
        for other in inventory.installs.values()
    )
    return _fill(layout.uninstall, install.tool, install.name) if literal and not ambiguous else ()


def _fill(command: str, tool: str, version: str) -> tuple[str, ...]:
    return tuple(word.format(tool=tool, version=version) for word in command.split())
