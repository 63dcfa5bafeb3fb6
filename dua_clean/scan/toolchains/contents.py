"""What an install holds that installing it again would not bring back."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial

from dua_clean.model import paths
from dua_clean.model.reasons import Code, Reason, hold, review
from dua_clean.scan.toolchains import versions
from dua_clean.scan.toolchains.installs import entry_names
from dua_clean.scan.toolchains.pins import Evidence, Install
from dua_clean.system import globs
from dua_clean.tools import catalog


def own_content(install: Install) -> Iterator[Reason]:
    evidence = Evidence()
    prefix = os.path.join(install.path, install.layout.prefix).rstrip("/")
    tool = versions.tool_key(install.tool)
    if tool == "python":
        if os.path.lexists(f"{prefix}/pyvenv.cfg"):
            yield review(Code.ENVIRONMENTS, "it is a virtualenv, not a release that can be installed again")
        if environments := _names(prefix, "envs/*", evidence):
            yield review(Code.ENVIRONMENTS, f"it holds environments: {_some(environments)}")
    if packages := _packages(tool, prefix, evidence):
        yield review(Code.GLOBAL_PACKAGES, f"packages were installed into it: {_some(packages)}")
    for doubt in evidence.doubts[:1]:
        yield hold(Code.UNREADABLE, f"{doubt.path} {doubt.text}")


def _packages(tool: str, prefix: str, evidence: Evidence) -> set[str]:
    if (language := catalog.LANGUAGES.get(tool)) is None:
        return set()
    if language.added:
        try:
            return language.added(prefix, partial(_names, prefix, evidence=evidence))
        except OSError as error:
            evidence.unreadable(tool, error.filename or prefix, error)
    names = (name for folder in language.package_folders for name in _names(prefix, folder, evidence))
    return {re.sub(r"-\d.*", "", name) for name in names if not re.fullmatch(language.shipped, name)}


def _names(prefix: str, pattern: str, evidence: Evidence) -> set[str]:
    return set(map(paths.name, globs.expand(prefix, pattern, partial(entry_names, evidence=evidence))))


def _some(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:4]) + (f" and {len(ordered) - 4} more" if len(ordered) > 4 else "")
