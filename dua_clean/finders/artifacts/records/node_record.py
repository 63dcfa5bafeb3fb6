"""`node_modules` against the record of npm, pnpm or Yarn, which lists packages and dates the install."""

import json
import os
import re
from collections.abc import Callable, Iterator
from itertools import chain

from dua_clean import paths, textfile
from dua_clean.evidence.later import SECOND, TICK, Times
from dua_clean.finders.artifacts.records import LARGEST, LITTER, modified, unlisted
from dua_clean.finders.artifacts.records.node_patches import Patches
from dua_clean.finders.artifacts.way_back.way import has, json_of, table, text_of
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree, Visit
from dua_clean.model.reasons import Code, Reason, proof

# fmt: off
_EXEMPT = (
    *LITTER,
    # Tools' own dot-entries, but for those that hold packages, commands, secrets or a patch in the making.
    "**/node_modules/.*", "/.*", "!/.pnpm/", "!/.store/", "!/.bin/", "!/.pnpm_patches/", "!/.env*",
    "/.pnpm/lock.yaml", ".patch-package.json", "*.tsbuildinfo",
    # Packages that download or build into themselves when they are first used.
    "**/@prisma/engines/", "**/@prisma/client/", "**/prisma/*engine*", "**/electron/dist/",
    "**/electron/path.txt",
    ".local-browsers/", ".local-chromium/", "next-swc-fallback/", "__ivy_ngcc__/", "**/android/build/",
    "**/android/.cxx/", ".gradle/", "**/build/Release/", "**/build/Debug/", "**/build/*.mk",
    "**/build/*Makefile",
    "**/build/config.gypi", "**/build/deps/*.mk", "**/build/deps/*Makefile",
)
# fmt: on
_PACKAGE = re.compile(r"(?:.*/node_modules/)?(?:@[^/]+/)?[^/.][^/]*")
_LOCATION = re.compile(r"""(?m)^\s*(?:- )?["']?((?:[^\s"']+/)?node_modules/[^\s"':,]+)["']?,?$""")
_SCRIPTS = ("preinstall", "install", "postinstall")
_UNPACKING, _BUILDING = 60 * SECOND, 1800 * SECOND  # the longest that one package takes


def _npm(text: str) -> set[str]:
    packages = table(json.loads(text)).get("packages")
    if not isinstance(packages, dict):
        raise ValueError("it lists no packages")
    return set(packages)


def _yarn_1(text: str) -> set[str]:
    record = table(json.loads(text))
    entries, folders = record.get("lockfileEntries"), record.get("modulesFolders")
    if not isinstance(entries, dict):
        raise ValueError("it lists no packages")
    # It does not say where each package went. `*` stands for any of the workspace's directories.
    wanted = record.get("topLevelPatterns") if isinstance(folders, list) else None
    patterns = chain(entries, map(str, wanted if isinstance(wanted, list) else ()))
    return {f"*/{pattern[:1]}{pattern[1:].partition('@')[0]}" for pattern in patterns}


def _locations(sign: str) -> Callable[[str], set[str]]:
    """Yarn Berry says where each package went. So does pnpm, unless it only makes links there."""

    def read(text: str) -> set[str]:
        if sign not in text:
            raise ValueError(f"it has no {sign}")
        if text.startswith("{"):
            json.loads(text)
        return set(_LOCATION.findall(text))

    return read


_RECORDS = {
    ".package-lock.json": ("npm", _npm),
    ".modules.yaml": ("pnpm", _locations("layoutVersion")),
    ".yarn-integrity": ("Yarn", _yarn_1),
    ".yarn-state.yml": ("Yarn Berry", _locations("__metadata")),
}


def node(find: Find, tree: Tree, visit: Visit) -> Iterator[Reason]:
    root = find.project or paths.parent(find.path)
    tools, listed, installed = [], set[str](), 0
    for name, (tool, read) in _RECORDS.items():
        if has(root, f"node_modules/{name}"):
            file = f"{root}/node_modules/{name}"
            try:
                listed |= read(textfile.read_text(file, LARGEST))
            except (ValueError, RecursionError) as error:
                raise ValueError(f"{name} is damaged ({str(error)[:80]})") from error
            tools.append(tool)
            installed = max(installed, os.stat(file).st_mtime_ns)
    if not tools:
        return
    whose, here = f"the record of {tools[0]}", paths.relative(find.path, root)
    for name in _top_entries(find.path):
        if f"{here}/{name}" not in listed and f"*/{name}" not in listed:
            yield unlisted(_a_file_in(find.path, name), whose)
            return
    patches = Patches(root, paths.parent(find.path))
    for name in _suspects(find.path, tree, installed, tools, visit.thorough):
        if not _is_shim(find.path, name) and not patches.explain(find.path, name):
            yield modified(name)
            return
    yield proof(Code.RECORD, f"{whose} lists every package, and no file is newer than the install")


def _is_shim(top: str, name: str) -> bool:
    """pnpm writes its commands after its record."""
    return paths.name(paths.parent(name)) == ".bin" and "\nbasedir=" in text_of(f"{top}/{name}")[:400]


def _top_entries(directory: str, scope: str = "") -> Iterator[str]:
    """A link holds nothing, and the dot-entries are judged by their times."""
    with os.scandir(directory) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.startswith("@") and not scope and entry.is_dir(follow_symlinks=False):
            yield from _top_entries(entry.path, f"{entry.name}/")
        elif not entry.name.startswith(".") and not entry.is_symlink():
            yield scope + entry.name


def _a_file_in(top: str, name: str) -> str:
    files = (f"{above}/{min(names)}" for above, _, names in os.walk(f"{top}/{name}") if names)
    return paths.relative(next(files, f"{top}/{name}"), top)


def _suspects(top: str, tree: Tree, installed: int, tools: list[str], thorough: bool) -> Iterator[str]:
    times, moment = Times(top, tree.rows, _EXEMPT), installed + TICK
    first = next(times.later_than(moment), None)
    if first and _was_copied(top, tree, times, installed):
        moment = times.end_of_writing(installed)
    for name in times.later_than(moment) if first else ():
        # Yarn Berry writes its record first, and then lets packages build.
        is_built = "Yarn Berry" in tools and os.lstat(f"{top}/{name}").st_mtime_ns < installed + _BUILDING
        if not (is_built and _builds_itself(top, name)):
            yield name
    # A later install renews the record, so a file is also compared with its neighbours.
    older = times.rewritten(_UNPACKING)
    if thorough and "pnpm" not in tools:  # whose files have the times of its store
        older = chain(older, _newer_than_their_package(top, tree, times))
    yield from (name for name in older if not _builds_itself(top, name))


def _was_copied(top: str, tree: Tree, times: Times, installed: int) -> bool:
    """A copy takes the record in its turn, and goes on at once to make whole packages."""
    end, start = times.end_of_writing(installed), len(os.fsencode(top)) + 1
    for path, changed in zip(tree.rows.paths, times.directories, strict=True):
        if installed < changed <= end and _PACKAGE.fullmatch(os.fsdecode(path[start:])):
            with os.scandir(path) as listing:
                inside = [entry.stat(follow_symlinks=False).st_mtime_ns for entry in listing]
            if inside and min(inside) > installed and not path.endswith(b"/node_modules"):
                return True
    return False


def _package_of(name: str) -> str:
    found = _PACKAGE.match(name)
    return found[0] if found else name


def _builds_itself(top: str, name: str) -> bool:
    package = f"{top}/{_package_of(name)}"
    scripts = table(json_of(f"{package}/package.json").get("scripts"))
    return any(script in scripts for script in _SCRIPTS) or has(package, "binding.gyp")


def _newer_than_their_package(top: str, tree: Tree, times: Times) -> Iterator[str]:
    unpacked: dict[str, int] = {}
    start, oldest = len(os.fsencode(top)) + 1, min(times.directories)
    for path, newest in zip(tree.rows.paths, times.files, strict=True):
        if newest > oldest + _UNPACKING:
            if (package := _package_of(os.fsdecode(path[start:]))) not in unpacked:
                manifest = f"{top}/{package}/package.json"
                unpacked[package] = os.stat(manifest).st_mtime_ns if os.path.isfile(manifest) else 1 << 62
            if newest > (moment := unpacked[package] + _UNPACKING):
                yield from (name for name, status in times.files_in(path) if status.st_mtime_ns > moment)
