"""The recipe for `node_modules`, from what the install's own record says. Only a disposal asks for it."""

import os
from collections.abc import Iterator

from dua_clean.model import paths
from dua_clean.model.recipe import SAVED, Recipe, Step
from dua_clean.tools.node import npm, npm_steps, packages, pnpm, pnpm_store, yarn, yarn_cache
from dua_clean.tools.node.managers import STATE, Install
from dua_clean.tools.node.one_offs import OneOffs
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.way_back import has, json_of, table, text_of

_NO_PIN = (("COREPACK_ENABLE_AUTO_PIN", "0"),)  # or Corepack adds a line to package.json
_LOCAL = ("file:", "link:", "portal:", "workspace:", ".", "/", "~/")
_YARN_FLAGS = {"production": "--production", "ignoreScripts": "--ignore-scripts", "flat": "--flat"}


def recipe(install: Install, plain: Step, modules: str) -> Recipe:
    """`plain` is the manager's usual command, which has to do if the record cannot be read."""
    one_offs = OneOffs(install.root)
    try:
        steps = with_salvage = list(_steps(install, plain))
        if install.manager is npm.INSTALLER and one_offs.files:
            stand_ins = tuple(f"{SAVED}/{name}" for name, _ in one_offs.files)
            with_salvage = list(npm_steps.steps(install, _omits_dev(install.root), stand_ins))
    except (OSError, ValueError):
        steps = with_salvage = [plain]
    steps = [step._replace(env=_NO_PIN) for step in steps]
    with_salvage = [_without_scripts(install, step) for step in with_salvage]
    past_dead_urls = {"pnpm": one_offs.for_pnpm, "bun": one_offs.for_bun}.get(install.manager.program)
    if past_dead_urls and one_offs.files:
        with_salvage = past_dead_urls(with_salvage[0])
    files = tuple(one_offs.files)
    before, after = [], list(_links_by_hand(install.root))
    if install.manager is yarn.BERRY:  # Yarn 1 lacks this command, and would rewrite the lockfile
        before.append(Step(("yarn", "plugin", "runtime"), install.root, _NO_PIN))
    is_lockless_pnpm = install.manager is pnpm.INSTALLER and not install.lockfile
    if is_lockless_pnpm and (current := text_of(f"{install.root}/{pnpm_store.CURRENT_LOCK}", LARGEST)):
        files += (("lock.yaml", current),)  # which pnpm follows where the project has none
        before.append(Step(("mkdir", "-p", "node_modules/.pnpm"), install.root))
        before.append(Step(("cp", f"{SAVED}/lock.yaml", pnpm_store.CURRENT_LOCK), install.root))
    if install.manager is npm.INSTALLER and not npm_steps.has_own_lock(install):
        files += ((npm_steps.LOCK, text_of(f"{install.root}/node_modules/{npm.INSTALLER.record}", LARGEST)),)
    return Recipe(
        (*before, *steps, *after),
        files,
        replaces=f"{install.root}/node_modules" if steps[0].words[:2] == ("npm", "ci") else "",
        tool="node",
        expected=tuple(packages.inventory(modules)),
        lockfile=install.lockfile,
        made_anew=STATE,  # the saved record would make each new file look like a later change
        with_salvage=(*before, *with_salvage, *after) if paths.parent(modules) == install.root else (),
    )


def _without_scripts(install: Install, step: Step) -> Step:
    """The salvage has what they made in the install, and they could overwrite work outside it."""
    words, env = step.words, list(_NO_PIN)
    for setting in install.manager.no_scripts.split():
        if not setting.startswith("--"):
            name, _, value = setting.partition("=")
            env.append((name, value))
        elif "install" in words:
            words += (setting,)
    return step._replace(words=words, env=tuple(env))


def _steps(install: Install, plain: Step) -> Iterator[Step]:
    root, manager = install.root, install.manager
    if manager is npm.INSTALLER:
        yield from npm_steps.steps(install, _omits_dev(root))
        return
    if manager is pnpm.INSTALLER:
        options = list(_pnpm_options(root))
    elif manager is yarn.YARN_1:
        options = [_YARN_FLAGS[flag] for flag in yarn_cache.record_at(root).flags if flag in _YARN_FLAGS]
    elif manager is yarn.BERRY and _omits_dev(root):
        yield Step(("yarn", "workspaces", "focus", "--all", "--production"), root)
        return
    else:
        options = manager.production.split() if _omits_dev(root) else []
        options += manager.options(root) if manager.options else []
    yield plain._replace(words=(*plain.words, *options))


def _links_by_hand(root: str) -> Iterator[Step]:
    """To working copies, as `npm link` makes them. The install puts the published package in their place."""
    wanted = npm_steps.wanted_by(root)
    for link in filter(os.path.islink, packages.entries(f"{root}/node_modules")):
        target, place = os.path.realpath(link), paths.relative(link, root)
        is_declared = wanted.get(place, "").startswith(_LOCAL)
        if not (is_declared or paths.within(target, root) or "/node_modules/" in target):
            yield Step(("rm", "-rf", place), root)
            yield Step(("mkdir", "-p", os.path.dirname(place)), root)
            yield Step(("ln", "-s", "--", os.readlink(link), place), root)


def _omits_dev(root: str) -> bool:
    manifest = json_of(f"{root}/package.json")
    only_for_dev = table(manifest.get("devDependencies")).keys() - table(manifest.get("dependencies"))
    return bool(only_for_dev) and not any(has(root, f"node_modules/{name}") for name in only_for_dev)


def _pnpm_options(root: str) -> Iterator[str]:
    record = pnpm_store.record_at(root)
    left_out = {kind for kind, said in table(record.get("included")).items() if said in (False, "false")}
    if "devDependencies" in left_out:
        yield "--prod"
    if "dependencies" in left_out:
        yield "--dev"
    elif "optionalDependencies" in left_out:
        yield "--no-optional"
    if record.get("nodeLinker") == "hoisted":
        yield "--config.node-linker=hoisted"
    if record.get("ignoredBuilds"):  # which is an error from pnpm 11 on
        yield "--config.strict-dep-builds=false"
