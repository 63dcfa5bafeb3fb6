"""Judges each child of a store: whose state it is, and whether that checkout is gone."""

import os
import stat
from collections.abc import Collection

from dua_clean.model import display, paths
from dua_clean.model.candidate import Find, Findings, Kind, Policy, Tier
from dua_clean.model.content import Tree
from dua_clean.model.description import Description, Inspection
from dua_clean.model.host import Host
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold, refuse, review
from dua_clean.model.rule import Rule
from dua_clean.model.store import CheckoutStore
from dua_clean.model.visit import Visit
from dua_clean.system import locations
from dua_clean.system.directories import names_in
from dua_clean.tools.catalog import CHECKOUT_STORES
from dua_clean.tools.python.virtualenv import VIRTUALENV
from dua_clean.tools.shared import absence, way_back
from dua_clean.tools.shared.checkouts import BadRecord, Checkout, RemoteCheckout, from_json, from_text

_NO_RECORD = refuse(Code.NO_RECORD, "nothing in it says which checkout it belongs to")
_REMOTE = refuse(Code.REMOTE, "its checkout is not on this machine, so nothing can be proven")
_SYMLINK = refuse(Code.SYMLINK, "it is a link, and only a store's own directories are judged")
_FILE = refuse(Code.NOT_STATE, "it is not a directory")
# No sign of an orphan: these are left out of a listing, and explained only on request.
_UNLISTED = {_NO_RECORD.code, _REMOTE.code, _SYMLINK.code, _FILE.code, Code.ALIVE}


def _links_to_the_checkout(find: Find, tree: Tree, visit: Visit) -> Description:
    """A tool may link to everything at the top of the checkout, its `.git` too, and all of that has gone."""
    return Description(explained=tuple(marker for marker in tree.markers if marker.code == "dead-link"))


_POLICY = Policy(Tier.ORPHAN, inspections=(Inspection(_links_to_the_checkout),))


def as_environment(found: Find, rule: Rule, for_project: bool = False) -> Find:
    """One outside any project: its record is read, and its packages are saved for `rebuild`."""
    assert rule.record and rule.way_back
    evidence = (rule.evidence,) if rule.evidence else ()
    policy = found.policy._replace(salvaged=True, evidence=evidence, private=(rule.private,))
    return found._replace(policy=policy).inspected_by(
        rule.record, way_back.inspection(rule.way_back, only_recipe=not for_project)
    )


def find(scope: Scope) -> Findings:
    located, problems = _locate(scope)
    finds = []
    for location, stores in located.items():
        try:
            names = names_in(location)
        except OSError as error:
            problems.append(f"{location}: cannot be read: {error.strerror}")
            continue
        for name in names:
            found = _judge(paths.child(location, name), stores, scope.host)
            if found and _UNLISTED.isdisjoint(reason.code for reason in found.reasons):
                finds.append(found)
    return Findings(tuple(finds), tuple(problems))


def territory(scope: Scope) -> list[str]:
    return list(_locate(scope)[0])


def recognise(paths: Collection[str], scope: Scope) -> dict[str, Find]:
    """A fresh verdict for each path that is a store's child. It lists no store."""
    offered = living_environments(paths, scope) if Kind.CACHE in scope.kinds else {}
    return {
        path: found._replace(claims=found.claims and path not in offered)
        for path, found in _verdicts(paths, scope).items()
    }


def living_environments(paths: Collection[str], scope: Scope) -> dict[str, Find]:
    """The virtualenvs among these that are no orphans. They are offered with the caches."""
    return {
        path: found
        for path, found in _verdicts(paths, scope).items()
        if {reason.code for reason in found.reasons} <= {Code.ALIVE, Code.NO_RECORD} and _is_virtualenv(path)
    }


def _verdicts(paths: Collection[str], scope: Scope) -> dict[str, Find]:
    located = _locate(scope)[0] if paths else {}
    verdicts = (_judge(path, located.get(os.path.dirname(path), []), scope.host) for path in paths)
    return {found.path: found for found in verdicts if found}


def _locate(scope: Scope) -> tuple[dict[str, list[CheckoutStore]], list[str]]:
    located: dict[str, list[CheckoutStore]] = {}
    problems = []
    for store in (*CHECKOUT_STORES, *scope.config.stores):
        try:
            for place in store.places_on(scope.host):
                for location in locations.locate([place], scope.host):
                    sharing = located.setdefault(location, [])
                    if store not in sharing:
                        sharing.append(store)
        except (OSError, ValueError) as error:
            problems.append(f"{store.name}: a location in its config may have been missed: {error}")
    return located, problems


def _judge(path: str, stores: list[CheckoutStore], host: Host) -> Find | None:
    if not stores or not paths.is_normal(path):
        return None
    try:
        mode = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return _verdict(path, stores[0], hold(Code.UNREADABLE, f"it cannot be examined: {error.strerror}"))
    if not stat.S_ISDIR(mode):
        return _verdict(path, stores[0], _SYMLINK if stat.S_ISLNK(mode) else _FILE)
    # Where stores share a directory, each one that has a record there can keep the state.
    verdicts = [found for store in stores if (found := _by_record(path, store, host))]
    if not verdicts:
        return _verdict(path, stores[0], _NO_RECORD)._replace(claims=False)
    locks = (f"{lock}*" if lock.endswith("/") else lock for store in stores for lock in store.locks)
    found = verdicts[0]._replace(
        reasons=tuple(dict.fromkeys(reason for found in verdicts for reason in found.reasons)),
        policy=_POLICY._replace(locks=tuple(dict.fromkeys(locks))),
    )
    if evidence := tuple(store.evidence for store in stores if store.evidence):
        found = found._replace(policy=found.policy._replace(salvaged=True, evidence=evidence))
    return as_environment(found, VIRTUALENV) if _is_virtualenv(path) else found


def _is_virtualenv(path: str) -> bool:
    return os.path.lexists(f"{path}/pyvenv.cfg")


def _by_record(path: str, store: CheckoutStore, host: Host) -> Find | None:
    try:
        records = _read(path, store)
    except RemoteCheckout:
        return _verdict(path, store, _REMOTE)
    except BadRecord as error:
        return _verdict(path, store, hold(Code.BAD_RECORD, f"its record {error}"))
    except OSError as error:
        return _verdict(
            path, store, hold(Code.UNREADABLE, f"its record cannot be read: {display.cause(error)}")
        )
    if not records:
        return None
    reasons = (reason for record in records for reason in _fate(record, store, host))
    found = _verdict(path, store, *reasons)._replace(label=paths.name(records[0].checkout) or "/")
    if found.reasons[0].code is Code.ALIVE:
        found = found._replace(project=os.path.realpath(records[0].checkout))
    if tool := records[0].tool:
        return found._replace(rule=tool, ecosystem=tool, rebuild="")
    return found


def _read(path: str, store: CheckoutStore) -> list[Checkout]:
    if store.read:
        return store.read(path)
    return from_json(path, store.record, (store.key,)) if store.key else from_text(path, store.record)


def _fate(record: Checkout, store: CheckoutStore, host: Host) -> tuple[Reason, ...]:
    doubts = store.doubts
    if store.review:
        doubts += (review(Code.CONFIG, f"the config marks {store.name} for review"),)
    try:
        for spelling in (record.checkout, *record.aliases):
            if absence.exists(spelling):
                return (refuse(Code.ALIVE, f"its checkout {spelling} still exists"),)
        return (store.prove or absence.by_its_parent)(record.checkout, host), *record.doubts, *doubts
    except OSError as error:
        return (hold(Code.UNREADABLE, f"its checkout cannot be looked for: {display.cause(error)}"), *doubts)


def _verdict(path: str, store: CheckoutStore, *reasons: Reason) -> Find:
    name, location = paths.name(path), paths.parent(path)
    return Find(
        path, Kind.ORPHAN, store.name, store.name, name, location, reasons, store.rebuild, policy=_POLICY
    )
