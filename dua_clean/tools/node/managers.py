"""Which package manager made an install, and where it was run."""

from collections.abc import Iterator
from typing import NamedTuple

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.host import Host
from dua_clean.model.tool import Installer
from dua_clean.system import textfile
from dua_clean.tools import catalog
from dua_clean.tools.node import npm, workspaces
from dua_clean.tools.node.yarn import BERRY, YARN_1
from dua_clean.tools.shared.way_back import has, json_of, written

# The managers' own files in an install. Gitignore lines.
STATE = (
    *("/.package-lock.json", "/.modules.yaml", "/.yarn-integrity", "/.yarn-state.yml", "/.package-map.json"),
    *("/.pnpm/lock.yaml", "/.pnpm-workspace-state*.json"),
)


class Install(NamedTuple):
    root: str
    manager: Installer
    lockfile: str  # its path, if the manager has one there


def install_of(find: Find, host: Host, project: str = "") -> Install:
    project = project or paths.parent(find.path)
    for root in _roots(project, find.repository or host.home):
        if install := install_at(root):
            return install
        if root != project:
            return Install(root, _declared(root, []), "")
    return Install(project, _declared(project, []), "")


def install_at(root: str) -> Install | None:
    """The newest record says, unless the project has since moved to another manager's lockfile."""
    everyone = catalog.installers("node")
    lockfiles = {one: f"{root}/{name}" for one in everyone for name in one.lockfiles[::-1] if has(root, name)}
    if BERRY in lockfiles:
        del lockfiles[YARN_1 if _is_berry(root) else BERRY]
    recorded = {one: when for one in everyone if (when := written(f"{root}/node_modules/{one.record}"))}
    if recorded:
        last = max(recorded, key=recorded.__getitem__)
        if last in lockfiles or all(written(path) < recorded[last] for path in lockfiles.values()):
            return Install(root, last, lockfiles.get(last, ""))
    if not lockfiles:
        return None
    manager = _declared(root, list(lockfiles)) if len(lockfiles) > 1 else next(iter(lockfiles))
    return Install(root, manager, lockfiles[manager])


def _roots(project: str, top: str) -> Iterator[str]:
    yield project
    for above in paths.ancestors(project):
        if paths.within(project, top) and not paths.within(above, top):
            return
        if workspaces.member_globs(above) is not None:
            yield above


def _manager_named_by(root: str) -> str:
    manifest = json_of(f"{root}/package.json")
    return str(manifest.get("packageManager", "pnpm" if has(root, "pnpm-workspace.yaml") else ""))


def _declared(root: str, managers: list[Installer]) -> Installer:
    program = _manager_named_by(root).partition("@")[0]
    named = [one for one in managers or catalog.installers("node") if one.program == program]
    if BERRY in named and _is_berry(root):
        return BERRY
    return (*named, *managers, npm.INSTALLER)[0]


def _is_berry(root: str) -> bool:
    if has(root, f"node_modules/{YARN_1.record}") != (recorded := has(root, f"node_modules/{BERRY.record}")):
        return recorded
    if (declared := _manager_named_by(root)).startswith("yarn@"):
        return not declared.startswith("yarn@1.")
    return has(root, ".yarnrc.yml") or b"__metadata:" in textfile.read_start(f"{root}/yarn.lock")
