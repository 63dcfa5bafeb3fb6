"""The workspaces of npm, pnpm, Yarn and Bun, whose `node_modules` directories are one install."""

import os
from contextlib import suppress

from dua_clean.model import paths
from dua_clean.system import formats, globs
from dua_clean.system.walker import list_directory
from dua_clean.tools.shared.way_back import has, json_of, table, text_of

_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")


def member_globs(root: str) -> list[str] | None:
    """None if this is not the root of a workspace."""
    listed: object = None
    if has(root, "pnpm-workspace.yaml"):
        with suppress(ValueError):
            listed = formats.at(formats.yaml(text_of(f"{root}/pnpm-workspace.yaml")), "packages")
    elif listed := _listed_in(f"{root}/package.json"):
        listed = table(listed).get("packages", listed)
    else:
        return None
    return [one for one in listed if isinstance(one, str)] if isinstance(listed, list) else []


def _listed_in(manifest: str) -> object:
    """Most name none, and then no parser need be loaded."""
    return json_of(manifest).get("workspaces") if "workspaces" in text_of(manifest) else None


def installs_under(root: str) -> tuple[str, ...]:
    """Every `node_modules` of the workspace with this root. The root's comes first."""
    if not (wanted := [glob for glob in member_globs(root) or () if glob[:1] != "!"]):
        return ()
    found = {os.path.normpath(path) for glob in wanted for path in globs.expand(root, glob, _subdirectories)}
    # One with a record was installed on its own. That also takes care of the patterns that exclude.
    members = (
        member
        for member in sorted(found - {root})
        if paths.within(member, root)
        and has(member, "package.json")
        and not any(has(member, f"node_modules/{n}") for n in _RECORDS)
    )
    installs = (f"{member}/node_modules" for member in (root, *members))
    return tuple(path for path in installs if os.path.isdir(path) and os.path.realpath(path) == path)


def _subdirectories(directory: str) -> list[str]:
    try:
        return [name for name in list_directory(directory, frozenset())[0] if name != "node_modules"]
    except OSError:
        return []
