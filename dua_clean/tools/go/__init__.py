"""Go."""

import os
import re
from collections.abc import Callable, Iterator

from dua_clean.model import paths
from dua_clean.model.cache import Cache, Sources
from dua_clean.model.host import Host
from dua_clean.model.lazy import lazy
from dua_clean.model.tool import Setting, Tool
from dua_clean.model.toolchain import Language, Parsed, PinFile, Request
from dua_clean.system import formats, globs
from dua_clean.tools.shared.pin_syntax import version_pins
from dua_clean.tools.shared.rows import HEX, disposable, library, xdg
from dua_clean.tools.shared.way_back import has

_CONFIG = ("$GOENV", "<config>/go/env")
_MODULES = ("~/go/pkg/mod", "$GOPATH/pkg/mod", "$GOMODCACHE")


def _modules(store: str, host: Host) -> Iterator[str]:
    """Each is unpacked at its import path, which begins with a host and ends in its version."""
    todo = list(globs.existing(store, "*.*/"))
    while todo:
        path = todo.pop()
        if "@v" in paths.name(path):
            yield path
        elif not os.path.islink(path):
            todo += globs.existing(path, "*/")


# fmt: off
_CACHES = (
    Cache("go-build", xdg("go-build", "$GOCACHE"), disposable("Go"),
          macos=library("go-build", "$GOCACHE"), rebuild="go build", programs=("go",),
          children=(f"{HEX * 2}/{HEX * 4}*-[ad]",)),
    Cache("go-modules", ("$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"), disposable("Go"),
          rebuild="go mod download", command="go clean -modcache", wipes=True,
          env=("GOMODCACHE={path}", "GOTOOLCHAIN=local", "GOFLAGS=-modcacherw"),
          children=("cache/download", "cache/vcs"), more_children=_modules, stays=("cache/lock",),
          signs=("cache/download",), locks=("cache/lock",), clones=("/cache/vcs/*",),
          sources=Sources(files=lazy(f"{__name__}.modules", "files_of"))),
)
# fmt: on


def _go_mod(text: str) -> Parsed:
    """`toolchain` names a release. Without one, so does a `go` line that has all three numbers."""
    named = re.findall(r"(?m)^[ \t]*toolchain\s+go(\d[\w.]*)", text)
    for version in named or re.findall(r"(?m)^[ \t]*go\s+(\d+\.\d+\.\d+)", text):
        yield Request("go", version)


def _installed_programs(prefix: str, names: Callable[[str], set[str]]) -> set[str]:
    is_gobin = has(prefix, "bin/go") or has(prefix, "go/bin/go")  # as it is in these two layouts
    return (names("packages/{bin,src}/*") | (names("bin/*") if is_gobin else set())) - {"go", "gofmt"}


TOOLS = (
    Tool(
        "go",
        caches=_CACHES,
        settings=tuple(
            Setting(name, _CONFIG, formats.ini, (name,)) for name in ("GOCACHE", "GOMODCACHE", "GOPATH")
        ),
        languages=(Language("go", added=_installed_programs),),
        pin_files=(version_pins("go"), PinFile("go", _go_mod, ("go.mod", "go.work"))),
        package_stores=(*_MODULES, "$XDG_CACHE_HOME/go-build"),
        processes="go",
        surveyed=("go.mod", "go.work"),
        homes=_MODULES,
    ),
)
