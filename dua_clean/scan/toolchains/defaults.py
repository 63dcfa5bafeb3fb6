"""Pins that have a fixed place: global defaults, aliases, variables and the managers' own records."""

import os
import re
from functools import partial
from itertools import product

from dua_clean.guard.references import References
from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.model.options import Scope
from dua_clean.model.toolchain import DELAYED, Origin, PinFile, Request
from dua_clean.scan.toolchains import pinfiles, versions
from dua_clean.scan.toolchains.installs import Inventory, entries, entry_names
from dua_clean.scan.toolchains.layouts import home_of, pin_names
from dua_clean.scan.toolchains.pins import Evidence, Pin
from dua_clean.system import exclusions, globs
from dua_clean.system.locations import locate
from dua_clean.system.memo import Memo
from dua_clean.tools import catalog, direnv
from dua_clean.tools.catalog import VERSION_MANAGERS
from dua_clean.tools.shared import pin_syntax

_PATH_VARIABLES = ("PATH", "JAVA_HOME", "GOROOT")
# Where a tool that a manager installed, such as Poetry or a pipx package, keeps its virtualenv.
_ENVIRONMENT_FOLDERS = ("", "venvs", "envs")


def read_defaults(host: Host, inventory: Inventory, evidence: Evidence) -> set[str]:
    """Read every fixed place. Returns the global files, so that the walk takes none for a project's."""
    files = _global_files(host, evidence)
    for path, kind in files.items():
        pinfiles.read(path, kind, Origin.DEFAULT, host, evidence)
    for layout in VERSION_MANAGERS:
        if layout.aliases:
            _read_aliases(os.path.join(home_of(layout, host), layout.aliases), host, evidence)
    _read_tracked(host, evidence)
    _read_variables(host, inventory, evidence)
    _read_installed_environments(inventory, evidence)
    return {*files, *map(os.path.realpath, files)}


def read_referrers(scope: Scope, inventory: Inventory, evidence: Evidence) -> None:
    """A service or a start-up file may select a version by its name. The guard looks only for paths."""
    host, installed = scope.host, inventory.tools
    for source, text in References(host, Memo(host, exclusions.resolver(scope))).texts(evidence.checkouts):
        wanted = (one for one in direnv.envrc(text) if one.tool and versions.tool_key(one.tool) in installed)
        pinfiles.record(wanted, source, Origin.HIDDEN, host, evidence)


def _global_files(host: Host, evidence: Evidence) -> dict[str, PinFile]:
    names = partial(entry_names, evidence=evidence)
    files = {paths.child(host.home, name): kind for name, kind in pin_names(host).items()}
    files = {path: kind for path, kind in files.items() if not os.path.isdir(path)}
    for manager in VERSION_MANAGERS:
        if manager.default:
            kind = manager.default_syntax or pin_syntax.version_pins(manager.tool)
            files[os.path.join(home_of(manager, host), manager.default)] = kind
    for kind in catalog.PIN_FILES:
        for start, _, below in (place.partition("/") for place in kind.global_places):
            for top in locate([start or "/"], host):
                files |= dict.fromkeys(globs.expand(top, below, names, hidden=True), kind)
    return files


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
            said = list(pin_syntax.version_file("node")(pinfiles.text_of(entry.path, "node", evidence)))
            if said and isinstance(said[0], Request):
                evidence.aliases[name.lower()] = said[0].version
            # nvm writes lts/ for every release line unasked, so these only count when a pin names them.
            if not name.startswith("lts/"):
                pinfiles.record(iter(said), entry.path, origin, host, evidence)


def _read_tracked(host: Host, evidence: Evidence) -> None:
    def listed(directory: str) -> list[str]:
        return [entry.path for entry in entries(directory, "", evidence)]

    for manager in VERSION_MANAGERS:
        if any(map(host.env.get, manager.delayed_by or ())):
            evidence.aliases[DELAYED.version] = ""
        if manager.tracked:
            for path, kind, origin in manager.tracked(host, pin_names(host), listed):
                pinfiles.read(path, kind, origin, host, evidence)


def _read_variables(host: Host, inventory: Inventory, evidence: Evidence) -> None:
    installed = inventory.tools
    for manager in VERSION_MANAGERS:
        for expression, (variable, value) in product(manager.variables, host.env.items()):
            if (named := re.fullmatch(expression, variable)) and (
                tool := versions.tool_key(manager.tool or named[1])
            ) in installed:
                pinfiles.record(
                    pin_syntax.version_file(tool)(value), f"${variable}", Origin.SHELL, host, evidence
                )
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
