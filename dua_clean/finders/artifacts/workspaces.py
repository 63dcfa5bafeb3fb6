"""The workspaces of npm, pnpm, Yarn and Bun, whose `node_modules` directories are one install."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from dua_clean import paths
from dua_clean.evidence.walker import list_directory
from dua_clean.finders.artifacts.records import NODE_RECORDS
from dua_clean.finders.artifacts.way_back.way import has, json_of, table, text_of

_PNPM_PACKAGES = re.compile(r"(?m)^packages:[ \t]*(\[[^\]]*\]|(?:.*\n)(?:(?:[ \t#-].*)?\n)*)")
_YAML_ITEM = re.compile(r"""(?m)(?:^\s*-|[\[,])\s*("[^"]*"|'[^']*'|[^\s,\]#]+)""")
_BRACES = re.compile(r"\{(.*?)\}")


class Workspaces:
    def __init__(self, home: str) -> None:
        self._home = home
        self._units: dict[str, tuple[str, ...]] = {}

    def around(self, project: str) -> tuple[str, tuple[str, ...]] | None:
        """The root of its workspace, and every `node_modules` of that. The root's comes first."""
        for root in (project, *paths.ancestors(project)):
            if paths.within(self._home, root):
                break
            if root not in self._units:
                self._units[root] = _unit(root)
            if f"{project}/node_modules" in self._units[root]:
                return root, self._units[root]
        return None


def _unit(root: str) -> tuple[str, ...]:
    if not (globs := _globs(root)):
        return ()
    members = {path for glob in globs if glob[:1] != "!" for path in _matches(root, glob.split("/"))}
    # One with a record was installed on its own. That also takes care of the patterns that exclude.
    shared = (
        member
        for member in sorted(members - {root})
        if has(member, "package.json") and not any(has(member, f"node_modules/{n}") for n in NODE_RECORDS)
    )
    installs = (f"{member}/node_modules" for member in (root, *shared))
    return tuple(path for path in installs if os.path.isdir(path) and not os.path.islink(path))


def _globs(root: str) -> list[str]:
    listed: object = None
    if has(root, "pnpm-workspace.yaml"):
        section = _PNPM_PACKAGES.search(text_of(f"{root}/pnpm-workspace.yaml") + "\n")
        listed = [item.strip("'\"") for item in _YAML_ITEM.findall(section[1])] if section else []
    elif has(root, "package.json"):
        listed = json_of(f"{root}/package.json").get("workspaces")
        listed = table(listed).get("packages", listed)
    globs = [one for one in listed if isinstance(one, str)] if isinstance(listed, list) else []
    for glob in globs:
        if (braces := _BRACES.search(glob)) and len(globs) < 1000:
            globs += (glob.replace(braces[0], word, 1) for word in braces[1].split(","))
    return globs


def _matches(directory: str, parts: list[str]) -> Iterator[str]:
    todo = [(directory, [part for part in parts if part not in ("", ".")])]
    while todo:
        directory, parts = todo.pop()
        if not parts:
            yield directory
            continue
        try:
            names = [name for name in list_directory(directory, frozenset())[0] if name != "node_modules"]
        except OSError:
            continue
        if parts[0] == "**":
            todo += [(directory, parts[1:]), *((f"{directory}/{n}", parts) for n in names if n[0] != ".")]
        else:
            todo += ((f"{directory}/{name}", parts[1:]) for name in names if fnmatchcase(name, parts[0]))
