"""The tools that keep state for each checkout. A new one is one more entry."""

from functools import partial

from dua_clean.finders.orphans import absence, store_locations
from dua_clean.finders.orphans import checkout_records as records
from dua_clean.model.reasons import Code, review
from dua_clean.model.store import Store

_workspace = partial(records.from_json, file="workspace.json", keys=("folder", "workspace"))
_HISTORY = (review(Code.HISTORY, "it holds the editor's chat history and settings for that workspace"),)
_HERMES_LOCKS = (
    ".install.lock",
    "pm-runtime/.prepare.lock",
    "environments/*/.leases/*",
    "pm-runtime/generations/*/.leases/*",
    "leases/*/*/*",
)

# fmt: off
BUILT_IN = (
    Store("hermes", "", "", locate=store_locations.hermes, read=records.hermes, rebuild="hermes",
          prove=absence.by_hermes_rule, locks=_HERMES_LOCKS),
    Store("bazel", "", "", locate=store_locations.bazel, read=records.bazel, rebuild="bazel build //...",
          locks=("lock",)),
    Store("pipenv", "", "", locate=store_locations.pipenv, read=records.pipenv, rebuild="pipenv install"),
    Store("poetry", "", "", locate=store_locations.poetry, read=records.poetry, rebuild="poetry install"),
    Store("pixi", "", "", locate=store_locations.pixi, read=records.pixi, rebuild="pixi install"),
    Store("xcode", "~/Library/Developer/Xcode/DerivedData", "", read=records.xcode, rebuild="xcodebuild"),
    Store("vscode", "", "", locate=store_locations.vscode, read=_workspace, doubts=_HISTORY),
    Store("cursor", "", "", locate=store_locations.editor, read=_workspace, doubts=_HISTORY),
)
# fmt: on
