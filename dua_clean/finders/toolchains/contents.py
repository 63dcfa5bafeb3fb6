"""What an install holds that installing it again would not bring back."""

import os
import re
from collections.abc import Iterable, Iterator

from dua_clean import paths
from dua_clean.finders.toolchains import versions
from dua_clean.finders.toolchains.installs import entries
from dua_clean.finders.toolchains.values import Evidence, Install
from dua_clean.model import Reason, hold, review

_WITH_NODE = {"npm", "corepack"}
_WITH_PYTHON = re.compile(
    r"pip|setuptools|wheel|packaging|pkg_resources|_distutils_hack|distutils|easy_install|README|__pycache__"
)
# The gems that some release of Ruby bundles. Its default gems are listed in the install itself.
_WITH_RUBY = re.compile(
    r"abbrev|base64|benchmark|bigdecimal|bundler|csv|debug|did_you_mean|drb|fiddle|getoptlong|irb|logger"
    r"|matrix|minitest|mutex_m|net-(ftp|imap|pop|smtp|telnet)|nkf|observer|ostruct|power_assert|prime|pstore"
    r"|racc|rake|rbs|rdoc|readline|reline|repl_type_completor|resolv-replace|rexml|rinda|rss|syslog"
    r"|test-unit|tsort|typeprof|win32ole|xmlrpc"
)


def own_content(install: Install) -> Iterator[Reason]:
    evidence = Evidence()
    prefix = os.path.join(install.path, install.layout.prefix).rstrip("/")
    tool = versions.tool_key(install.tool)
    if tool == "python":
        if os.path.lexists(f"{prefix}/pyvenv.cfg"):
            yield review("environments", "it is a virtualenv, not a release that can be installed again")
        if environments := _names(prefix, "envs/*", evidence):
            yield review("environments", f"it holds environments: {_some(environments)}")
    if tool in _PACKAGES and (packages := _PACKAGES[tool](prefix, evidence)):
        yield review("global-packages", f"packages were installed into it: {_some(packages)}")
    for doubt in evidence.doubts[:1]:
        yield hold("unreadable", f"{doubt.path} {doubt.text}")


def _node_packages(prefix: str, evidence: Evidence) -> set[str]:
    shelves = ("lib/node_modules/*", ".npm/lib/node_modules/*")  # the second is asdf-nodejs's older prefix
    return {name for shelf in shelves for name in _names(prefix, shelf, evidence)} - _WITH_NODE


def _python_packages(prefix: str, evidence: Evidence) -> set[str]:
    names = {re.split("[-.]", name)[0] for name in _names(prefix, "lib/*/site-packages/*", evidence)}
    return {name for name in names if not _WITH_PYTHON.fullmatch(name)}


def _ruby_packages(prefix: str, evidence: Evidence) -> set[str]:
    def gems(below: str) -> set[str]:
        found = _names(prefix, f"lib/ruby/gems/*/{below}/*", evidence)
        return {re.sub(r"-\d.*", "", name) for name in found}

    added = (gems("gems") | gems("specifications")) - gems("specifications/default") - {"default"}
    return {name for name in added if not _WITH_RUBY.fullmatch(name)}


_PACKAGES = {"node": _node_packages, "python": _python_packages, "ruby": _ruby_packages}


def _names(prefix: str, pattern: str, evidence: Evidence) -> set[str]:
    """Like `glob`, which would take an unreadable directory for an empty one."""
    found = [prefix]
    for part in pattern.split("/"):
        if part == "*":
            listed = (entry for directory in found for entry in entries(directory, "", evidence))
            found = [entry.path for entry in listed if not entry.name.startswith(".")]
        else:
            found = [f"{directory}/{part}" for directory in found]
    return set(map(paths.name, found))


def _some(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:4]) + (f" and {len(ordered) - 4} more" if len(ordered) > 4 else "")
