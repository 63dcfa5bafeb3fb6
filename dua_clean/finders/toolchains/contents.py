"""What an install holds that installing it again would not bring back."""

import os
import re
from collections.abc import Iterable, Iterator

from dua_clean import paths
from dua_clean.finders.toolchains import versions
from dua_clean.finders.toolchains.installs import entries
from dua_clean.finders.toolchains.pinfiles import text_of
from dua_clean.finders.toolchains.pins import Evidence, Install
from dua_clean.model.reasons import Code, Reason, hold, review

_WITH_PYTHON = (
    r"(pip|setuptools|wheel|packaging|pkg_resources|_distutils_hack|distutils|easy_install|README|__pycache__)"
    r"([-.].*)?"
)
_WITH_R = (
    r"base|boot|class|cluster|codetools|compiler|datasets|foreign|graphics|grDevices|grid|KernSmooth|lattice"
    r"|MASS|Matrix|methods|mgcv|nlme|nnet|parallel|rpart|spatial|splines|stats4?|survival|tcltk|tools"
    r"|translations|utils"
)
# For each tool: where packages are put inside an install, and the names that come with it.
_PACKAGE_FOLDERS = {
    "node": (("lib/node_modules/*", ".npm/lib/node_modules/*"), r"npm|corepack"),
    "python": (("lib/*/site-packages/*", "site-packages/*"), _WITH_PYTHON),
    "go": (("packages/bin/*", "packages/src/*"), r"go|gofmt"),
    "perl": (("lib/site_perl/*/*", "lib/perl5/site_perl/*/*"), r"(\w+-linux|darwin)(-.*)?"),
    "lua": (("luarocks/lib/luarocks/*/*",), r"manifest.*|index\.html|luarocks"),
    "php": ((".composer/vendor/*",), r"composer|autoload\.php"),
    "elixir": ((".mix/archives/*", ".mix/escripts/*"), r"hex-.*"),
    "deno": ((".deno/bin/*",), r"deno"),
    "r": (("lib/R/library/*", "lib64/R/library/*"), _WITH_R),
}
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
            yield review(Code.ENVIRONMENTS, "it is a virtualenv, not a release that can be installed again")
        if environments := _names(prefix, "envs/*", evidence):
            yield review(Code.ENVIRONMENTS, f"it holds environments: {_some(environments)}")
    if packages := _packages(tool, prefix, evidence):
        yield review(Code.GLOBAL_PACKAGES, f"packages were installed into it: {_some(packages)}")
    for doubt in evidence.doubts[:1]:
        yield hold(Code.UNREADABLE, f"{doubt.path} {doubt.text}")


def _packages(tool: str, prefix: str, evidence: Evidence) -> set[str]:
    if tool == "ruby":
        return _ruby_packages(prefix, evidence)
    if tool == "rust":  # where the install is also Cargo's home
        return set(re.findall(r'(?m)^"([\w-]+) ', text_of(f"{prefix}/.crates.toml", "", evidence)))
    folders, shipped = _PACKAGE_FOLDERS.get(tool, ((), ""))
    if tool == "go" and any(os.path.lexists(f"{prefix}/{go}") for go in ("bin/go", "go/bin/go")):
        folders += ("bin/*",)  # in these two layouts it is GOBIN
    names = (name for folder in folders for name in _names(prefix, folder, evidence))
    return {re.sub(r"-\d.*", "", name) for name in names if not re.fullmatch(shipped, name)}


def _ruby_packages(prefix: str, evidence: Evidence) -> set[str]:
    def gems(below: str) -> set[str]:
        found = _names(prefix, f"lib/ruby/gems/*/{below}/*", evidence)
        return {re.sub(r"-\d.*", "", name) for name in found}

    added = (gems("gems") | gems("specifications")) - gems("specifications/default") - {"default"}
    return {name for name in added if not _WITH_RUBY.fullmatch(name)}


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
