"""Where pins are looked for, and where what is found belongs to someone else."""

import os
from collections.abc import Iterable, Set

from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.model.options import Scope
from dua_clean.scan.sightings import limits_of
from dua_clean.scan.toolchains.installs import Inventory
from dua_clean.scan.toolchains.pins import Doubt, Evidence
from dua_clean.system.locations import locate
from dua_clean.tools import catalog
from dua_clean.tools.catalog import VERSION_MANAGERS
from dua_clean.tools.editors import SERVERS

# Never entered, wherever they stand.
CLOSED_NAMES = frozenset(
    {".git", ".hg", ".svn", ".jj", "node_modules", "bower_components", "site-packages", "__pycache__"}
    | {".terraform", ".pnpm-store", "lost+found"}
)
VENDOR_NAMES = frozenset({"vendor", "vendored", "_vendor", "third_party", "third-party", "Pods"})
# Other people's code, by how its path ends.
FOREIGN_ENDINGS = (
    "/.build/checkouts",
    "/Carthage/Checkouts",
    "/.bundle/ruby",
    "/vim/plugged",
    "/tmux/plugins",
)
# The dot-directories in which a project keeps its own pins.
CONFIG_NAMES = frozenset({".config", ".mise"})
# Plugin directories, when they stand under a dot-directory. A project's `plugins` is its own.
PLUGIN_NAMES = frozenset(
    {"plugins", "plugged", "bundle", "pack", "lazy", "mason", "extensions", "elpa", "straight", "zinit"}
    | {"Extensions", "dein", "sheldon", "JetBrains"}
)
# A virtualenv's own directories. Others are entered, because `python -m venv .` makes a project one.
ENVIRONMENT_NAMES = frozenset({"bin", "lib", "lib64", "include", "share", "etc", "man", "Lib", "Scripts"})

_SYSTEM = ("/proc", "/sys", "/dev", "/usr", "/etc", "/nix", "/Applications", "/System")
# Searched for virtualenvs only.
_FOREIGN = (
    *("~/.cache", "$XDG_CACHE_HOME", "~/Library", "$XDG_DATA_HOME/Trash"),
    *("~/.oh-my-zsh", "~/.zprezto", "~/.antigen", "~/.zinit", "~/.zplug", "~/.fzf", "~/.linuxbrew"),
    *SERVERS,
)
# macOS denies these to a program without Full Disk Access. That holds nothing, and gets one note.
PRIVATE = ("~/Library", "~/Movies", "~/Music", "~/Pictures")
# Projects that macOS keeps inside ~/Library.
_SYNCED = ("~/Library/Mobile Documents", "~/Library/CloudStorage")


def managed(host: Host, inventory: Inventory) -> set[str]:
    """The managers' own directories. A home that is not named for its manager may be shared with work."""
    homes = [
        home
        for layout in VERSION_MANAGERS
        for home in locate(layout.homes, host)
        if layout.name in paths.name(home).lower()
    ]
    plugins = [
        place for layout in VERSION_MANAGERS for place in locate((f"{layout.homes[0]}/plugins",), host)
    ]
    return _below_home([*homes, *plugins, *inventory.installs], host)


def closed(scope: Scope, inventory: Inventory) -> set[str]:
    return _below_home([*limits_of(scope).closed, *inventory.installs], scope.host)


def foreign(host: Host) -> set[str]:
    return _below_home([*locate(_FOREIGN, host), host.state_dir], host)


def synced(host: Host) -> list[str]:
    return locate(_SYNCED, host)


def linked(host: Host, roots: Set[str], links: Iterable[str]) -> list[str]:
    """Where links near the top of home or a root lead out of home, as `~/work` may to another disk."""

    def is_near_the_top(link: str) -> bool:
        above = paths.parent(link)
        is_in_a_top_folder = paths.parent(above) == host.home and not paths.name(above).startswith(".")
        is_visible = not paths.name(link).startswith(".")
        return is_visible and (above == host.home or above in roots or is_in_a_top_folder)

    links = filter(is_near_the_top, links)
    return [
        target
        for target in _below_home(list(map(os.path.realpath, links)), host)
        if os.path.isdir(target) and not paths.nearest(target, (host.home, *_SYSTEM))
    ]


def environments(host: Host, evidence: Evidence) -> list[str]:
    """Our state is among them: a quarantined virtualenv may be restored."""
    found = [place for tool in catalog.TOOLS for place in tool.virtualenvs]
    for store in catalog.CHECKOUT_STORES:
        try:
            for place in store.places_on(host) if store.has_virtualenvs else ():
                found.append(place)
        except (OSError, ValueError) as error:
            evidence.doubts.append(Doubt("python", f"the config of {store.name}", f"cannot be read: {error}"))
    return [*locate(found, host), host.state_dir]


def _below_home(directories: list[str], host: Host) -> set[str]:
    """A variable that names home, or a directory above it, must not hide all of home."""
    return {directory for directory in directories if not paths.within(host.home, directory)}
