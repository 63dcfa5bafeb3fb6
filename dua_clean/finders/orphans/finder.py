"""Judges each child of a store: whose state it is, and whether that checkout is gone."""

import os
import stat
from collections.abc import Collection

from dua_clean import paths
from dua_clean.finders.orphans import absence
from dua_clean.finders.orphans.records import BadRecord, Record, RemoteCheckout
from dua_clean.finders.orphans.stores import BUILT_IN, Store, described
from dua_clean.model import Find, Findings, Host, Kind, Reason, hold, refuse
from dua_clean.scope import Scope

_NO_RECORD = refuse("no-record", "nothing in it says which checkout it belongs to")
_REMOTE = refuse("remote", "its checkout is not on this machine, so nothing can be proven")
_SYMLINK = refuse("symlink", "it is a link, and only a store's own directories are judged")
_FILE = refuse("not-state", "it is not a directory")
_ALIVE = "alive"
# No sign of an orphan: these are left out of a listing, and explained only on request.
_UNLISTED = {_NO_RECORD.code, _REMOTE.code, _SYMLINK.code, _FILE.code, _ALIVE}


def find(scope: Scope) -> Findings:
    located, problems = _locate(scope)
    finds = []
    for location, stores in located.items():
        try:
            names = sorted(os.listdir(location))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            problems.append(f"{location}: cannot be read: {error.strerror}")
            continue
        for name in names:
            found = _judge(paths.child(location, name), stores, scope.host)
            if found and _UNLISTED.isdisjoint(reason.code for reason in found.reasons):
                finds.append(found)
    return Findings(tuple(finds), tuple(problems))


def recognise(paths: Collection[str], scope: Scope) -> dict[str, Find]:
    """A fresh verdict for each path that is a store's child. It lists no store."""
    located, _ = _locate(scope)
    verdicts = (_judge(path, located.get(os.path.dirname(path), []), scope.host) for path in paths)
    return {found.path: found for found in verdicts if found}


def _locate(scope: Scope) -> tuple[dict[str, list[Store]], list[str]]:
    located: dict[str, list[Store]] = {}
    problems = []
    for store in (*BUILT_IN, *map(described, scope.config.stores)):
        try:
            for location in store.locate(scope.host):
                sharing = located.setdefault(os.path.realpath(location), [])
                if store not in sharing:
                    sharing.append(store)
        except (OSError, ValueError) as error:
            problems.append(f"{store.name}: a location in its config may have been missed: {error}")
    return located, problems


def _judge(path: str, stores: list[Store], host: Host) -> Find | None:
    if not stores or not paths.is_normal(path):
        return None
    try:
        mode = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return _verdict(path, stores[0], hold("unreadable", f"it cannot be examined: {error.strerror}"))
    if not stat.S_ISDIR(mode):
        return _verdict(path, stores[0], _SYMLINK if stat.S_ISLNK(mode) else _FILE)
    # Where stores share a directory, each one that has a record there can keep the state.
    verdicts = [found for store in stores if (found := _by_record(path, store, host))]
    if not verdicts:
        return _verdict(path, stores[0], _NO_RECORD)
    return verdicts[0]._replace(
        reasons=tuple(dict.fromkeys(reason for found in verdicts for reason in found.reasons)),
        locks=tuple(dict.fromkeys(lock for store in stores for lock in store.locks)),
    )


def _by_record(path: str, store: Store, host: Host) -> Find | None:
    try:
        records = store.read(path)
    except RemoteCheckout:
        return _verdict(path, store, _REMOTE)
    except BadRecord as error:
        return _verdict(path, store, hold("bad-record", f"its record {error}"))
    except OSError as error:
        return _verdict(path, store, hold("unreadable", f"its record cannot be read: {_cause(error)}"))
    if not records:
        return None
    reasons = (reason for record in records for reason in _fate(record, store, host))
    found = _verdict(path, store, *reasons)._replace(label=paths.name(records[0].checkout) or "/")
    if tool := records[0].tool:
        return found._replace(rule=tool, ecosystem=tool, rebuild="")
    return found


def _fate(record: Record, store: Store, host: Host) -> tuple[Reason, ...]:
    try:
        for spelling in (record.checkout, *record.aliases):
            if absence.exists(spelling):
                return (refuse(_ALIVE, f"its checkout {spelling} still exists"),)
        return store.prove(record.checkout, host), *record.doubts, *store.doubts
    except OSError as error:
        return (hold("unreadable", f"its checkout cannot be looked for: {_cause(error)}"), *store.doubts)


def _cause(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)


def _verdict(path: str, store: Store, *reasons: Reason) -> Find:
    name, location = paths.name(path), paths.parent(path)
    return Find(path, Kind.ORPHAN, store.name, store.name, name, location, reasons, store.rebuild)
