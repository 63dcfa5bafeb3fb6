"""Pins that have a fixed place: global defaults, aliases, variables and the managers' own records."""

import os
import re

from dua_clean import paths
from dua_clean.evidence.memo import Memo
from dua_clean.evidence.references import References
from dua_clean.finders.toolchains import formats, passing_pins, pinfiles, versions
from dua_clean.finders.toolchains.installs import Inventory, entries
from dua_clean.finders.toolchains.layouts import LAYOUTS, home_of
from dua_clean.finders.toolchains.pins import DELAYED, Evidence, Origin, Pin
from dua_clean.guard import exclusions
from dua_clean.locations import locate
from dua_clean.model.host import Host
from dua_clean.model.options import Scope

_MISE_DIRECTORIES = (
    "$MISE_CONFIG_DIR",
    "$XDG_CONFIG_HOME/mise",
    "~/.config/mise",
    "~/.mise",
    "$MISE_SYSTEM_DIR",
    "$MISE_SYSTEM_CONFIG_DIR",
    "/etc/mise",
)
_MISE_FILES = ("$MISE_GLOBAL_CONFIG_FILE", "$MISE_CONFIG_FILE", "$MISE_SYSTEM_CONFIG_FILE")
_MISE_TRACKED = ("$MISE_STATE_DIR/tracked-configs", "$XDG_STATE_HOME/mise/tracked-configs")
_MISE_STUBS = ("$MISE_STATE_DIR/tracked-stubs", "$XDG_STATE_HOME/mise/tracked-stubs")
_VERSION_VARIABLES = {
    "RBENV_VERSION": "ruby",
    "NODENV_VERSION": "node",
    "PYENV_VERSION": "python",
    "UV_PYTHON": "python",
    "RUSTUP_TOOLCHAIN": "rust",
}
_PATH_VARIABLES = ("PATH", "JAVA_HOME", "GOROOT")
# Where a tool that a manager installed, such as Poetry or a pipx package, keeps its virtualenv.
_ENVIRONMENT_FOLDERS = ("", "venvs", "envs")


def read_defaults(host: Host, inventory: Inventory, evidence: Evidence) -> set[str]:
    """Read every fixed place. Returns the global files, so that the walk takes none for a project's."""
    files = _global_files(host, evidence)
    for path, kind in files.items():
        pinfiles.read(path, kind, Origin.DEFAULT, host, evidence)
    for layout in LAYOUTS:
        if layout.aliases:
            _read_aliases(os.path.join(home_of(layout, host), layout.aliases), host, evidence)
    _read_tracked(host, evidence)
    _read_variables(host, inventory, evidence)
    _read_installed_environments(inventory, evidence)
    return {*files, *map(os.path.realpath, files)}


def read_referrers(scope: Scope, inventory: Inventory, evidence: Evidence) -> None:
    """A service or a start-up file may select a version by its name. The guard looks only for paths."""
    host, installed = scope.host, {versions.tool_key(install.tool) for install in inventory.installs.values()}
    for source, text in References(host, Memo(host, exclusions.reach(scope))).texts():
        wanted = (
            one for one in passing_pins.envrc(text) if one.tool and versions.tool_key(one.tool) in installed
        )
        pinfiles.record(wanted, source, Origin.HIDDEN, host, evidence)


def _global_files(host: Host, evidence: Evidence) -> dict[str, pinfiles.PinFile]:
    files = {paths.child(host.home, name): kind for name, kind in pinfiles.known_names(host).items()}
    files = {path: kind for path, kind in files.items() if not os.path.isdir(path)}
    for layout in LAYOUTS:
        if layout.default:
            is_toml = layout.default.endswith(".toml")
            kind = pinfiles.RUSTUP_SETTINGS if is_toml else pinfiles.version_file(layout.tool)
            files[os.path.join(home_of(layout, host), layout.default)] = kind
    for directory in locate(("$XDG_CONFIG_HOME/uv",), host):
        for name in (".python-version", ".python-versions"):
            files[paths.child(directory, name)] = pinfiles.version_file("python")
    for directory in locate(("~/.config",), host):
        files[paths.child(directory, "mise.toml")] = pinfiles.MISE
    for directory in locate(_MISE_DIRECTORIES, host):
        for entry in (*entries(directory, "", evidence), *entries(f"{directory}/conf.d", "", evidence)):
            if entry.name.endswith(pinfiles.MISE_SUFFIXES):
                files[entry.path] = pinfiles.MISE
    return files | dict.fromkeys(locate(_MISE_FILES, host), pinfiles.MISE)


def _read_aliases(directory: str, host: Host, evidence: Evidence) -> None:
    """fnm's aliases are links to a version; nvm's are files that name a version or another alias."""
    for entry in (*entries(directory, "node", evidence), *entries(f"{directory}/lts", "node", evidence)):
        name = paths.relative(entry.path, directory)
        origin = Origin.DEFAULT if name == "default" else Origin.ALIAS
        if name == "lts" and not entry.is_symlink() and entry.is_dir():
            continue
        if entry.is_symlink() and not os.path.isfile(entry.path):
            evidence.pins.append(Pin("node", os.path.realpath(entry.path), entry.path, origin))
        elif not entry.name.startswith(".") and not entry.is_dir():
            said = list(formats.version_file("node")(pinfiles.text_of(entry.path, "node", evidence)))
            if said and isinstance(said[0], formats.Request):
                evidence.aliases[name.lower()] = said[0].version
            # nvm writes lts/ for every release line unasked, so these only count when a pin names them.
            if not name.startswith("lts/"):
                pinfiles.record(iter(said), entry.path, origin, host, evidence)


def _read_tracked(host: Host, evidence: Evidence) -> None:
    """mise links to each config that it has loaded, outside home too, and leaves dead links behind."""
    for directory in locate(_MISE_STUBS, host):
        for path in (os.path.realpath(entry.path) for entry in entries(directory, "", evidence)):
            stub = pinfiles.PinFile("", passing_pins.tool_stub(paths.name(path)))
            pinfiles.read(path, stub, Origin.ALIAS, host, evidence)
    if host.env.get("MISE_MINIMUM_RELEASE_AGE") or host.env.get("MISE_INSTALL_BEFORE"):
        evidence.aliases[DELAYED] = ""
    names = pinfiles.known_names(host)
    for directory in locate(_MISE_TRACKED, host):
        for entry in entries(directory, "", evidence):
            path = os.path.realpath(entry.path)
            fallback = pinfiles.MISE if path.endswith(pinfiles.MISE_SUFFIXES) else pinfiles.TOOL_VERSIONS
            kind = names.get(paths.name(path), fallback)
            if entry.is_symlink():
                pinfiles.read(path, kind, Origin.TRACKED, host, evidence)
                if kind is pinfiles.MISE:
                    pinfiles.read(path.removesuffix(".toml") + ".lock", kind, Origin.TRACKED, host, evidence)


def _read_variables(host: Host, inventory: Inventory, evidence: Evidence) -> None:
    installed = {versions.tool_key(install.tool) for install in inventory.installs.values()}
    for variable, value in host.env.items():
        named = re.fullmatch(r"(?:ASDF|MISE)_(\w+)_VERSION", variable)
        tool = versions.tool_key(named[1]) if named else _VERSION_VARIABLES.get(variable)
        if tool and tool in installed:
            pinfiles.record(formats.version_file(tool)(value), f"${variable}", Origin.SHELL, host, evidence)
    for variable in _PATH_VARIABLES:
        for directory in filter(os.path.isabs, host.env.get(variable, "").split(os.pathsep)):
            if install := inventory.containing(os.path.realpath(directory)):
                evidence.pins.append(Pin(install.tool, install.path, f"${variable}", Origin.SHELL))


def _read_installed_environments(inventory: Inventory, evidence: Evidence) -> None:
    """The walk stays out of installs, yet one may hold a virtualenv that runs on another."""
    for install in inventory.installs.values():
        inner = Evidence()
        places = [install.path]
        for folder in _ENVIRONMENT_FOLDERS:
            # An install that cannot be listed is held for that, and does not hold the others.
            places += [entry.path for entry in entries(os.path.join(install.path, folder), "", Evidence())]
        for place in places:
            if os.path.lexists(f"{place}/pyvenv.cfg"):
                pinfiles.read_environment(place, Origin.ENVIRONMENT, inner)
        evidence.pins += [pin for pin in inner.pins if not paths.within(pin.request, install.path)]
        evidence.doubts += inner.doubts
