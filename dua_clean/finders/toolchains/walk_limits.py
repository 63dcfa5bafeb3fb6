"""Where the walk goes, and where what it finds belongs to someone else."""

import os
from collections.abc import Iterable

from dua_clean import paths
from dua_clean.finders.orphans import store_locations
from dua_clean.finders.toolchains.installs import Inventory, entries
from dua_clean.finders.toolchains.layouts import LAYOUTS
from dua_clean.finders.toolchains.pins import Doubt, Evidence
from dua_clean.locations import locate
from dua_clean.model.host import Host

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
# Package stores: large, and full of other people's pin files.
_CLOSED = (
    *("/proc", "/sys", "/dev", "/run"),
    *("~/.cargo/registry", "~/.cargo/git", "$CARGO_HOME/registry", "$CARGO_HOME/git"),
    *("~/go/pkg/mod", "$GOPATH/pkg/mod", "$GOMODCACHE", "$XDG_CACHE_HOME/go-build"),
    *("~/.npm", "~/.yarn", "~/.bun/install", "~/.volta", "$XDG_DATA_HOME/pnpm"),
    *("~/.gem", "~/.bundle", "~/.rvm", "$XDG_DATA_HOME/gem", "~/.m2/repository", "~/.gradle", "~/.pub-cache"),
    *("$XDG_CACHE_HOME/uv", "$XDG_CACHE_HOME/pip", "~/.Trash"),
    *("~/Library/Containers", "~/Library/Group Containers"),  # macOS asks the user about each
    *("$XDG_DATA_HOME/containers", "$XDG_DATA_HOME/docker", "$XDG_DATA_HOME/flatpak"),
)
# Searched for virtualenvs only.
_FOREIGN = (
    *("~/.cache", "$XDG_CACHE_HOME", "~/Library", "$XDG_DATA_HOME/Trash"),
    *("~/.oh-my-zsh", "~/.zprezto", "~/.antigen", "~/.zinit", "~/.zplug", "~/.fzf", "~/.linuxbrew"),
    *("~/.vscode-server", "~/.cursor-server"),
)
# macOS denies these to a program without Full Disk Access. That holds nothing, and gets one note.
PRIVATE = ("~/Library", "~/Movies", "~/Music", "~/Pictures")
# Projects that macOS keeps inside ~/Library.
_SYNCED = ("~/Library/Mobile Documents", "~/Library/CloudStorage")
# Virtualenvs that a variable or a link may have moved out of home.
_ENVIRONMENTS = (
    *("$PIPX_HOME", "$PIPX_GLOBAL_HOME", "$XDG_DATA_HOME/pipx", "~/.local/pipx"),
    *("$UV_TOOL_DIR", "$XDG_DATA_HOME/uv/tools", "$UV_PROJECT_ENVIRONMENT", "$VIRTUAL_ENV"),
    *("$XDG_CACHE_HOME/pypoetry/virtualenvs", "$POETRY_HOME", "$POETRY_DATA_DIR", "$XDG_DATA_HOME/pypoetry"),
    *("$WORKON_HOME", "$XDG_DATA_HOME/virtualenvs", "~/.local/share/virtualenvs", "~/.virtualenvs"),
    *("$PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit"),
    *("$HATCH_DATA_DIR", "$XDG_DATA_HOME/hatch", "$XDG_DATA_HOME/pdm", "$HERMES_HOME"),
)


def managed(host: Host, inventory: Inventory) -> set[str]:
    """The managers' own directories. A home that is not named for its manager may be shared with work."""
    homes = [
        home
        for layout in LAYOUTS
        for home in locate(layout.homes, host)
        if layout.name in paths.name(home).lower()
    ]
    plugins = [place for layout in LAYOUTS for place in locate((f"{layout.homes[0]}/plugins",), host)]
    return _below_home([*homes, *plugins, *inventory.installs], host)


def closed(host: Host, inventory: Inventory) -> set[str]:
    return _below_home([*locate(_CLOSED, host), *inventory.installs], host)


def foreign(host: Host) -> set[str]:
    return _below_home([*locate(_FOREIGN, host), host.state_dir], host)


def synced(host: Host) -> list[str]:
    return locate(_SYNCED, host)


def linked(host: Host, roots: Iterable[str]) -> list[str]:
    """Where links near the top of home or a root lead out of home, as `~/work` may to another disk."""

    def visible(directory: str) -> list[os.DirEntry[str]]:
        return [entry for entry in entries(directory, "", Evidence()) if not entry.name.startswith(".")]

    tops = [entry.path for entry in visible(host.home) if entry.is_dir(follow_symlinks=False)]
    links = (e.path for top in {host.home, *tops, *roots} for e in visible(top) if e.is_symlink())
    return [
        target
        for target in _below_home(list(map(os.path.realpath, links)), host)
        if os.path.isdir(target) and not paths.nearest(target, (host.home, *_SYSTEM))
    ]


def environments(host: Host, evidence: Evidence) -> list[str]:
    """Our state is among them: a quarantined virtualenv may be restored."""
    found = list(_ENVIRONMENTS)
    try:
        for place in store_locations.poetry(host):
            found.append(place)
    except (OSError, ValueError) as error:
        evidence.doubts.append(Doubt("python", "Poetry's config", f"cannot be read: {error}"))
    return [*locate(found, host), host.state_dir]


def _below_home(directories: list[str], host: Host) -> set[str]:
    """A variable that names home, or a directory above it, must not hide all of home."""
    return {directory for directory in directories if not paths.within(host.home, directory)}
