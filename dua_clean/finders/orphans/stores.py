"""The tools that keep state for each checkout. A new one is one more entry."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from dua_clean import config
from dua_clean.finders.orphans import absence, locations, records
from dua_clean.model import Host, Reason, review


@dataclass(frozen=True)
class Store:
    name: str
    locate: Callable[[Host], Iterable[str]]  # directories, each child of which is one checkout's state
    read: Callable[[str], list[records.Record]]
    prove: Callable[[str, Host], Reason] = absence.by_its_parent
    rebuild: str = ""
    locks: tuple[str, ...] = ()
    doubts: tuple[Reason, ...] = ()  # these apply even when the checkout is proven gone


_workspace = partial(records.from_json, file="workspace.json", keys=("folder", "workspace"))
_HISTORY = (review("history", "it holds the editor's chat history and settings for that workspace"),)
_HERMES_LOCKS = (
    ".install.lock",
    "pm-runtime/.prepare.lock",
    "environments/*/.leases/*",
    "pm-runtime/generations/*/.leases/*",
    "leases/*/*/*",
)

BUILT_IN = (
    Store("hermes", locations.hermes, records.hermes, absence.by_hermes_rule, "hermes", _HERMES_LOCKS),
    Store("bazel", locations.bazel, records.bazel, rebuild="bazel build //...", locks=("lock",)),
    Store("pipenv", locations.pipenv, records.pipenv, rebuild="pipenv install"),
    Store("poetry", locations.poetry, records.poetry, rebuild="poetry install"),
    Store("pixi", locations.pixi, records.pixi, rebuild="pixi install"),
    Store("xcode", locations.xcode, records.xcode, rebuild="xcodebuild"),
    Store("vscode", locations.vscode, _workspace, doubts=_HISTORY),
    Store("cursor", locations.cursor, _workspace, doubts=_HISTORY),
)


def described(entry: config.Store) -> Store:
    """A store from the user's config."""
    as_json = partial(records.from_json, file=entry.record, keys=(entry.key,))
    return Store(
        entry.name,
        lambda host: (entry.location,),
        as_json if entry.key else partial(records.from_text, file=entry.record),
        locks=tuple(f"{lock}*" if lock.endswith("/") else lock for lock in entry.locks),
        doubts=(review("config", f"the config marks {entry.name} for review"),) if entry.review else (),
    )
