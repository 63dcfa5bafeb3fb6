"""The data of applications that are no longer installed: Flatpaks, Snaps and macOS bundles."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from glob import glob
from typing import NamedTuple

from dua_clean import display, locations, paths, textfile
from dua_clean.evidence import programs
from dua_clean.evidence.directories import names_in
from dua_clean.finders.protocol import from_list, passed_by
from dua_clean.model.candidate import Find, Kind, Policy
from dua_clean.model.host import Host
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, hold, refuse, review

_TIMEOUT = 5
_IDENTIFIER = r"[a-z]{2,4}(\.[\w-]+){2,}"
# Parts of the system, and helpers and updaters that no bundle in the usual places stands for.
_PROTECTED = re.compile(
    r"(com\.apple|org\.(swift|cups|python|llvm|gnupg)|com\.(google|microsoft|adobe|docker|1password|agilebits))\.",
    re.IGNORECASE,
)
_APPLICATIONS = ("/Applications", "/System/Applications", "~/Applications", "/opt/homebrew/Caskroom")
_POLICY = Policy(precious=(("*.app/", "*.kdbx", "wallet.dat", "*.keychain*"),))


def _asked(words: str, host: Host) -> list[str]:
    """The first word of each line. A program that is not there has nothing installed through it."""
    name, *arguments = words.split()
    if (program := programs.locate(name, host.env)) is None:
        return []
    answer = programs.run([program, *arguments], host.env, _TIMEOUT)
    if answer.status:
        raise OSError(f"{words}: {answer.complaint}")
    return [line.split()[0] for line in os.fsdecode(answer.output).split("\n") if line.strip()]


def _flatpaks(host: Host) -> set[str]:
    places = (
        "/var/lib/flatpak/app",
        "$XDG_DATA_HOME/flatpak/app",
        "$FLATPAK_USER_DIR/app",
        "$FLATPAK_SYSTEM_DIR/app",
    )
    found = {name for place in locations.locate(places, host) for name in names_in(place)}
    return found.union(
        name for name in _asked("flatpak list --app --columns=application", host) if "." in name
    )


def _snaps(host: Host) -> set[str]:
    found = {name for place in ("/snap", "/var/lib/snapd/snap") for name in names_in(place)}
    return found.union(_asked("snap list", host)) - {"Name", "bin", "README"}


def _bundles(host: Host) -> set[str]:
    import plistlib

    found = set()
    for top in locations.locate(_APPLICATIONS, host):
        names_in(top)  # which raises if it is closed, as a glob would not
        for name in (
            one
            for above in ("", "*/", "*/*/")
            for one in glob(f"{above}*.app/Contents/Info.plist", root_dir=top)
        ):
            with suppress(ValueError, KeyError, TypeError, SyntaxError):
                found.add(str(plistlib.loads(textfile.read_bytes(f"{top}/{name}"))["CFBundleIdentifier"]))
    return found


class _Inventory(NamedTuple):
    name: str
    platform: str
    places: tuple[str, ...]
    installed: Callable[[Host], set[str]]
    shape: str = _IDENTIFIER
    fewest: int = 1  # with fewer installed, the inventory is not believed
    by_maker: bool = False  # any application of the same maker may use it


_IN_LIBRARY = tuple(
    f"~/Library/{name}" for name in ("Application Support", "Containers", "HTTPStorages", "WebKit")
)
_TABLE = (
    _Inventory("flatpak", "linux", ("~/.var/app",), _flatpaks),
    _Inventory("snap", "linux", ("~/snap",), _snaps, r"[a-z0-9][a-z0-9_-]*"),
    _Inventory("macos-app", "darwin", _IN_LIBRARY, _bundles, fewest=5, by_maker=True),
)


def territory(scope: Scope) -> list[str]:
    host = scope.host
    return locations.locate(
        (place for row in _TABLE if row.platform == host.platform for place in row.places), host
    )


def _everything(scope: Scope) -> Iterator[Find]:
    for row in (row for row in _TABLE if row.platform == scope.host.platform):
        found = [
            f"{top}/{name}"
            for top in locations.locate(row.places, scope.host)
            for name in sorted(glob("*", root_dir=top))
            if re.fullmatch(row.shape, name, re.IGNORECASE) and _is_data(f"{top}/{name}", row)
        ]
        doubt = None
        try:
            installed = {_key(name, row) for name in row.installed(scope.host)} if found else set()
            if len(installed) < row.fewest:
                doubt = hold(
                    Code.LEDGER, f"so few {row.name} applications were found that the list is not believed"
                )
        except OSError as error:
            installed, doubt = (
                set(),
                hold(Code.LEDGER, f"what is installed is unknown: {display.cause(error)}"),
            )
        for path in found:
            name = paths.name(path)
            if _key(name, row) in installed or (row.by_maker and _PROTECTED.match(name)):
                yield passed_by(
                    path, refuse(Code.INSTALLED, "its application is installed, or is part of the system")
                )
            else:
                reason = doubt or review(
                    Code.UNINSTALLED, f"{name} is not installed, but this may be your data"
                )
                yield Find(
                    path, Kind.CACHE, row.name, row.name, name, paths.parent(path), (reason,), policy=_POLICY
                )


def _is_data(path: str, row: _Inventory) -> bool:
    """A `snap` directory in home may be anyone's. Snap's own have one of these inside."""
    is_laid_out = row.name != "snap" or any(
        os.path.lexists(f"{path}/{name}") for name in ("common", "current")
    )
    return is_laid_out and os.path.isdir(path) and not os.path.islink(path)


def _key(name: str, row: _Inventory) -> str:
    return ".".join(name.lower().split(".")[: 2 if row.by_maker else None])


search, recognise = from_list(_everything)
