"""C and C++: CMake, Meson, Autoconf, vcpkg and compiler caches."""

import os
from functools import partial
from typing import Any

from dua_clean.model.action import RunCommand
from dua_clean.model.cache import Cache
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree
from dua_clean.model.description import Description, Inspection
from dua_clean.model.lazy import lazy
from dua_clean.model.reasons import Code, skip
from dua_clean.model.rule import AnyName, Rule
from dua_clean.model.tool import Setting, Tool
from dua_clean.model.visit import Visit
from dua_clean.system import formats, globs
from dua_clean.tools.shared.records import record_of
from dua_clean.tools.shared.rows import DATA, HEX, disposable, fixed, native, xdg
from dua_clean.tools.shared.way_back import has

_NAMES = ("build", "cmake-build-*", "builddir")
FETCHED = ("**/_deps/*-src",)
_OF_TRYING_THE_COMPILER = (
    *("/CMakeFiles/CMakeOutput.log", "/CMakeFiles/CMakeError.log", "/CMakeFiles/CMakeConfigureLog.yaml"),
    *(f"/CMakeFiles/[0-9]*/CompilerId*/CMake{name}" for name in ("CCompilerId.c", "CXXCompilerId.cpp")),
)
_AT_WORK = r"^(g?make|ninja|ctest)( |$)|^cmake .*--build|^meson (compile|test|install)"
_CCACHE_CONFIG = ("$CCACHE_CONFIGPATH", "<config>/ccache/ccache.conf", "~/.ccache/ccache.conf")


def _lacks(manifest: str, path: str) -> bool:
    """A build that was made among its source is no directory of output."""
    return not has(path, manifest)


def _leads_out(find: Find, tree: Tree, visit: Visit) -> Description:
    """ccache would follow a symlink to a part that was moved, and empty whatever is there."""
    parts = globs.expand(find.path, f"{HEX}{{,/{HEX}}}") if isinstance(find.action, RunCommand) else ()
    if link := next(filter(os.path.islink, parts), None):
        return Description(
            (skip(Code.OWN_COMMAND, f"`ccache --clear` would also empty what {link} leads to"),)
        )
    return Description()


_CMAKE = Rule(
    "cmake",
    "CMake",
    _NAMES,
    "cmake -B DIR; cmake --build DIR",
    inside=("CMakeCache.txt",),
    any_name=AnyName(("CMakeCache.txt",), "CMakeCache.txt is inside", partial(_lacks, "CMakeLists.txt")),
    record=record_of(lazy(f"{__name__}.build", "record")),
    way_back=lazy(f"{__name__}.build", "way_back"),
    evidence=lazy(f"{__name__}.build", "evidence"),
    private=("/.ninja_deps", *_OF_TRYING_THE_COMPILER),
    clones=FETCHED,
    data=DATA,
    precious=("/CMakeLists.txt",),
)
_MESON = Rule(
    "meson",
    "Meson",
    _NAMES,
    "meson setup DIR; ninja -C DIR",
    inside=("meson-private/", "meson-private"),
    any_name=AnyName(("meson-private",), "meson-private is inside", partial(_lacks, "meson.build")),
    record=record_of(lazy(f"{__name__}.meson", "record")),
    way_back=lazy(f"{__name__}.meson", "way_back"),
    evidence=lazy(f"{__name__}.meson", "evidence"),
    private=("/.ninja_deps",),
    data=DATA,
    precious=("/meson.build",),
)

# fmt: off
_RULES = (
    Rule("autoconf", "Autotools", ("autom4te.cache",), "autoreconf", says=("requests", "Autom4te"),
         private=("/output.[0-9]*", "/traces.[0-9]*", "/requests")),
    Rule("vcpkg", "vcpkg", ("vcpkg_installed",), "vcpkg install",
         beside=("vcpkg.json",), inside=("vcpkg/status",), evidence=lazy(f"{__name__}.outputs", "of_vcpkg")),
)

_CCACHE: dict[str, Any] = {
    "command": "ccache --clear", "env": ("CCACHE_DIR={path}",), "inspections": (Inspection(_leads_out),),
    "children": (f"{HEX}/{HEX}",), "signs": (f"{HEX}/stats", f"{HEX}/{HEX}/stats", f"{HEX}/CACHEDIR.TAG"),
    "stays": ("ccache.conf", "{,*/}{stats,CACHEDIR.TAG}", "tmp", "lock", "inode-cache*"),
}
_CACHES = (
    # On macOS it lies in /var/folders, which the system empties.
    Cache("clang", xdg("clang/ModuleCache"), disposable("Clang"), stays=("modules.timestamp",),
          children=("*/*.pcm", "*/*.pcm.timestamp", "*/modules.idx", "*.swiftmodule")),
    native("ccache", "ccache", "$CCACHE_DIR", **_CCACHE),
    fixed("ccache", "~/.ccache", **_CCACHE),
)
# fmt: on

TOOLS = (
    Tool(
        "cmake",
        rules=(_CMAKE, _MESON, *_RULES),
        caches=_CACHES,
        settings=(Setting("CCACHE_DIR", _CCACHE_CONFIG, formats.ini, ("cache_dir",)),),
        processes=r"g?make|ninja|cmake|ctest|meson|g?cc|[cg]\+\+|clang.*",
        at_work=_AT_WORK,
        surveyed=("CMakeCache.txt", "meson-info"),
        load_paths=(
            ("CMakeCache.txt", "CMakeCache.txt"),
            ("meson-info", "meson-info/intro-{targets,dependencies}.json"),
        ),
    ),
)
