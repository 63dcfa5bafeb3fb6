"""The programs and scripts, anywhere in home and the DIRs, that load a shared library of what is to go.

This opens files that the walk only lists, so only a disposal asks, and only if there is such a library.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from dua_clean.guard import scripts
from dua_clean.guard.dependents import Need
from dua_clean.guard.vouching.decision import is_salvaged
from dua_clean.model import paths
from dua_clean.model.action import Uninstall
from dua_clean.model.candidate import Find
from dua_clean.model.options import Scope
from dua_clean.scan.sightings import Lookout
from dua_clean.system import binaries, exclusions, textfile
from dua_clean.system.steps import Step, Steps
from dua_clean.system.walker import list_directory

_ENTRIES_PER_TASK = 4000
_MOST_READ = 1 << 14
# Nearly every install has libraries, which serve its own packages.
_NOT_BUILT = {*scripts.NOT_ENTERED, "site-packages", "__pycache__"}
_SHAPES = ((b"lib", b""), (b"", b".so"), (b"", b".dylib"), (b"", b".node"))
# One with a hash in its name is a step of a build, such as a macro for the compiler.
_IS_LIBRARY = re.compile(r"(?<!-[0-9a-f]{16})\.(?:so(?:\.\d+)*|dylib|node)$").search
_SCRIPTS = frozenset(
    ("py", "sh", "bash", "zsh", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "lua", "jl", "R")
)
_PROGRAMS = frozenset(("", "so", "dylib", "node", "out", "bin", "exe", "elf", "x86_64"))
_IS_LOADING = re.compile(
    rb"\.(?:so|dylib|node)\b|CDLL|[Ll]oad_?[Ll]ibrary|dl_?open|LIBRARY_PATH|PYTHONPATH|sys\.path|addsitedir"
).search
_INERT = re.compile(rb"(?m)^[ \t]*(?:#|//|-- ).*|\bhttps?://\S+|\brm .*")


class _Holder(NamedTuple):
    """A directory with shared libraries."""

    path: str
    own: str  # its project, whose own programs and scripts keep nothing
    names: tuple[bytes, ...]  # the steps to it, beginning with that project's name


def needs(scope: Scope, finds: Iterable[Find]) -> Steps[list[Need]]:
    home = scope.host.home
    whole = (find for find in finds if not find.is_trim and paths.name(find.path) not in _NOT_BUILT)
    possible = {
        holder.path: holder
        for find in whole
        if is_salvaged(find) or isinstance(find.action, Uninstall)
        for holder in _holders(find, home)
    }
    parts = yield Step(_with_libraries, (), [(path, path) for path in possible])
    if not (holders := tuple(possible[path] for path in set[str]().union(*parts))):
        return []
    trees = {home, *scope.roots} - {"/"}
    tops = [(top, top) for top in trees if trees.isdisjoint(paths.ancestors(top))]
    return [need for part in (yield Step(_read, (scope, holders), tops)) for need in part]


def _holders(find: Find, home: str) -> Iterator[_Holder]:
    """A worktree's are its artifacts."""
    own = find.project if find.project and not paths.within(home, find.project) else find.path
    for path in [inner.path for inner in find.inner] or [find.path]:
        start = own if path != own and paths.within(path, own) else paths.parent(path)
        start = path if paths.within(home, start) else start
        yield _Holder(path, own, tuple(os.fsencode(paths.relative(path, paths.parent(start))).split(b"/")))


def _with_libraries(todo: list[tuple[str, str]]) -> tuple[set[str], list[tuple[str, str]]]:
    """A task for the pool, on directories that each come with their top. It gives the tops that have any."""
    found: set[str] = set()
    for _ in range(_ENTRIES_PER_TASK // 10):
        with suppress(IndexError, OSError):
            directory, top = todo.pop()
            if top not in found and paths.name(directory) not in _NOT_BUILT:
                below, names, *_ = list_directory(directory, frozenset(), _SHAPES)
                found.update(top for name in names if _IS_LIBRARY(name))
                todo += ((f"{directory}/{name}", top) for name in below)
    return found, [one for one in todo if one[1] not in found]


def _read(
    scope: Scope, holders: tuple[_Holder, ...], todo: list[tuple[str, str]]
) -> tuple[list[Need], list[tuple[str, str]]]:
    """Likewise. What cannot be read, this user cannot run."""
    lookout, closed, found, seen = Lookout(scope), _closed(scope), list[Need](), 0
    while todo and seen < _ENTRIES_PER_TASK:
        directory, top = todo.pop()
        others = [holder for holder in holders if not paths.within(directory, holder.own)]
        # Few scripts have a build's name in a path, and most builds have the same few names.
        signs = set() if "/site-packages/" in f"{directory}/" else {_step(one.names[-1]) for one in others}
        with suppress(OSError), os.scandir(directory) as listing:
            for entry in listing if others else ():
                seen += 1
                if entry.is_file(follow_symlinks=False):
                    found += _of_file(entry, others, signs, scope)
                elif entry.name in scripts.NOT_ENTERED or entry.path in closed:
                    continue
                elif entry.is_dir(follow_symlinks=False) and lookout.enters(entry.path, top):
                    todo.append((entry.path, top))
    return found, todo


@lru_cache(maxsize=1)
def _closed(scope: Scope) -> set[str]:
    return scripts.closed_places(scope.host)


def _of_file(
    entry: os.DirEntry[str], holders: list[_Holder], signs: set[re.Pattern[bytes]], scope: Scope
) -> list[Need]:
    """A script needs one of the `signs` to be looked at further."""
    file, ending = entry.path, entry.name.rpartition(".")[2] if "." in entry.name else ""
    if ending in _PROGRAMS or ending.isdigit():
        if not _IS_LIBRARY(entry.name) and not os.access(file, os.X_OK):
            return []
    elif ending not in _SCRIPTS or not signs:
        return []
    text = textfile.read_start(file, _MOST_READ)
    if b"\0" in text[:16]:
        followed = map(exclusions.resolver(scope).follow, binaries.library_paths(file, text))
        places = {place for one in followed if one.status for place in one.places}
        return [Need(file, one, False) for one in places if any(paths.within(one, h.path) for h in holders)]
    if not any(sign.search(text) for sign in signs) or not _IS_LOADING(text):
        return []
    text = _INERT.sub(b"", text)
    named = (holder for holder in holders if all(_step(name).search(text) for name in holder.names))
    return [Need(file, holder.path, False) for holder in named] if _IS_LOADING(text) else []


@cache
def _step(name: bytes) -> re.Pattern[bytes]:
    """Finds it as a step of a path: after a slash, or at the start of a string that is joined on.

    The name comes first, because a search for plain text is many times quicker.
    """
    before = (b"/", rb"[,/+(]['\"]", rb"[,/+(\s]\s['\"]")
    behind = b"|".join(b"(?<=%s%s)" % (one, re.escape(name)) for one in before)
    return re.compile(rb"%s(?![\w.-])(?:%s)" % (re.escape(name), behind))
