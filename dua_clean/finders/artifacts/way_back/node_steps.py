"""The way back for `node_modules`: its own package manager, from the root of its workspace."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from dua_clean import paths
from dua_clean.finders.artifacts.way_back.way import Way, has, json_of, table, text_of, why_lost
from dua_clean.model.candidate import Find
from dua_clean.model.content import Visit
from dua_clean.model.recipe import Recipe, Step


class _Manager(NamedTuple):
    program: str
    record: str  # in node_modules
    lockfiles: tuple[str, ...]
    locked: str  # installs what the lockfile says, and never rewrites it
    unlocked: str  # writes no lockfile


# Berry refuses `--pure-lockfile`, which keeps it from migrating a Yarn 1 project.
_YARN_1 = _Manager(
    "yarn",
    ".yarn-integrity",
    ("yarn.lock",),
    "install --frozen-lockfile --pure-lockfile",
    "install --no-lockfile",
)
_BERRY = _Manager("yarn", ".yarn-state.yml", ("yarn.lock",), "install --immutable", "install")
_NPM = _Manager(
    "npm",
    ".package-lock.json",
    ("package-lock.json", "npm-shrinkwrap.json"),
    "ci",
    "install --no-package-lock",
)
_MANAGERS = (
    _Manager(
        "pnpm", ".modules.yaml", ("pnpm-lock.yaml",), "install --frozen-lockfile", "install --no-lockfile"
    ),
    _YARN_1,
    _BERRY,
    _Manager("bun", ".bun", ("bun.lock", "bun.lockb"), "install --frozen-lockfile", "install --no-save"),
    _NPM,
)
_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies")
_NO_PIN = (("COREPACK_ENABLE_AUTO_PIN", "0"),)  # or Corepack adds a line to package.json


def install(find: Find, visit: Visit) -> Way | None:
    project = paths.parent(find.path)
    if not has(project, "package.json"):
        return None
    manifest = json_of(f"{project}/package.json")
    root, manager, is_locked = _installer(project, manifest, find.repository or visit.scope.host.home)
    step = Step((manager.program, *(manager.locked if is_locked else manager.unlocked).split()), root)
    replaces = f"{root}/node_modules" if manager is _NPM and is_locked else ""
    recipe = Recipe((step._replace(env=_NO_PIN),), replaces=replaces)
    return Way([step], lambda: recipe, list(_unfetchable(find.path, manifest, visit)))


def build(find: Find, visit: Visit) -> Way | None:
    """Only shown: a framework's build often rewrites tracked files, such as tsconfig.json."""
    project = find.project or paths.parent(find.path)
    manifest = json_of(f"{project}/package.json")
    _, manager, _ = _installer(project, manifest, find.repository or visit.scope.host.home)
    return Way([Step((manager.program, "run", "build"), project)])


def _installer(project: str, manifest: dict[str, Any], top: str) -> tuple[str, _Manager, bool]:
    """Where the install is run, by which manager, and whether that has a lockfile there."""
    for root, its_manifest in _roots(project, manifest, top):
        locked = [m for m in _MANAGERS if any(has(root, name) for name in m.lockfiles)]
        if _BERRY in locked:
            locked.remove(_YARN_1 if _is_berry(root, its_manifest) else _BERRY)
        # A lockfile outranks a record, because another manager would pass it over or rewrite it.
        if len(locked) == 1:
            return root, locked[0], True
        recorded = [m for m in locked or _MANAGERS if has(root, f"node_modules/{m.record}")]
        if locked or recorded or root != project:
            return root, _likeliest(recorded or locked, root, its_manifest), bool(locked)
    return project, _likeliest([], project, manifest), False


def _roots(project: str, manifest: dict[str, Any], top: str) -> Iterator[tuple[str, dict[str, Any]]]:
    yield project, manifest
    for above in paths.ancestors(project):
        if paths.within(project, top) and not paths.within(above, top):
            return
        outer = json_of(f"{above}/package.json") if has(above, "package.json") else {}
        if "workspaces" in outer or has(above, "pnpm-workspace.yaml"):
            yield above, outer


def _likeliest(managers: list[_Manager], root: str, manifest: dict[str, Any]) -> _Manager:
    declared = str(manifest.get("packageManager", "pnpm" if has(root, "pnpm-workspace.yaml") else ""))
    named = [m for m in managers or _MANAGERS if m.program == declared.partition("@")[0]]
    if _BERRY in named and _is_berry(root, manifest):
        return _BERRY
    return (*named, *managers, _NPM)[0]


def _is_berry(root: str, manifest: dict[str, Any]) -> bool:
    if has(root, f"node_modules/{_YARN_1.record}") != (
        recorded := has(root, f"node_modules/{_BERRY.record}")
    ):
        return recorded
    if (declared := str(manifest.get("packageManager"))).startswith("yarn@"):
        return not declared.startswith("yarn@1.")
    return has(root, ".yarnrc.yml") or "\n__metadata:" in "\n" + text_of(f"{root}/yarn.lock")


def _unfetchable(path: str, manifest: dict[str, Any], visit: Visit) -> Iterator[str]:
    """Packages copied from a local tarball or directory. A link holds nothing that could be lost."""
    for section in _DEPENDENCIES:
        for name, wanted in table(manifest.get(section)).items():
            if isinstance(wanted, str) and wanted.startswith(("file:", "./", "../", "/", "~/")):
                source = os.path.join(
                    paths.parent(path), visit.scope.host.expand(wanted.removeprefix("file:"))
                )
                if (why := why_lost(source, path, visit.scope)) and os.path.isdir(f"{path}/{name}"):
                    yield f"{name} was installed from {os.path.normpath(source)}, which {why}"
