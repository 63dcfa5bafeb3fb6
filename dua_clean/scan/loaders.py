"""The programs and scripts, anywhere in home and the DIRs, that load a shared library of what is to go.

This opens files that the walk only lists, so only a disposal asks, and only if there is such a library.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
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
_MOST_READ, _MOST_OF_A_NOTEBOOK = 1 << 14, 1 << 22
# Nearly every install has libraries, which serve its own packages.
_NOT_BUILT = {*scripts.NOT_ENTERED, "site-packages", "__pycache__"}
_SHAPES = ((b"lib", b""), (b"", b".so"), (b"", b".dylib"), (b"", b".node"))
# One with a hash in its name is a step of a build, such as a macro for the compiler.
_IS_LIBRARY = re.compile(r"(?<!-[0-9a-f]{16})\.(?:so(?:\.\d+)*|dylib|node)$").search
_IS_SCRIPT = re.compile(
    r"\.(?:py|ipynb|sh|bash|zsh|env|envrc|[mc]?js|ts|rb|pl|php|lua|jl|R|mk)$|^(?:[Mm]ake|[Jj]ust)file$"
).search
_LOADS_A_LIBRARY = re.compile(
    rb"\.(?:so|dylib|node)\b|CDLL|[Ll]oad_?[Ll]ibrary|dl_?open|LIBRARY_PATH|PYTHONPATH|sys\.path|addsitedir"
)
_IMPORTS = re.compile(rb"\.node\b|\b(?:require|import)\b")
_FINDS_ITS_ADDON = re.compile(rb"""\.node\b|["'](?:bindings|node-gyp-build)["']|/(?:Release|Debug)/""")
_INERT = re.compile(rb"(?m)^[ \t]*(?:#|//|-- ).*|\bhttps?://\S+|\brm [^;&|\n]*")


class _Holder(NamedTuple):
    """A directory with shared libraries."""

    path: str
    own: str  # its project
    names: tuple[bytes, ...]  # the steps to it, beginning with that project's name
    is_addon: bool = False  # for Node, which imports one by its package's name
    is_from_inside: bool = False  # this is about the project's own files, and not about all others

    def is_sought_in(self, directory: str) -> bool:
        is_inside = paths.within(directory, self.own)
        return is_inside == self.is_from_inside and not paths.within(directory, self.path)

    @property
    def signs(self) -> list[re.Pattern[bytes]]:
        """All that a script has if it loads from here. The rarest comes first."""
        if self.is_addon:
            return [_FINDS_ITS_ADDON] if self.is_from_inside else [_step(self.names[0]), _IMPORTS]
        below = [_step(name, may_be_assigned=True) for name in reversed(self.names[1:])]
        return [*below, *([] if self.is_from_inside else [_step(self.names[0])]), _LOADS_A_LIBRARY]


def holders_among(finds: Iterable[Find], home: str) -> Steps[list[_Holder]]:
    whole = (find for find in finds if not find.is_trim and paths.name(find.path) not in _NOT_BUILT)
    possible = {
        holder.path: holder
        for find in whole
        if is_salvaged(find) or isinstance(find.action, Uninstall)
        for holder in _holders(find, home)
    }
    parts = yield Step(_with_libraries, (), [(path, path) for path in possible])
    found = {top: is_addon for part in parts for top, is_addon in part.items()}
    return [possible[top]._replace(is_addon=is_addon) for top, is_addon in found.items()]


def with_aliases(holders: list[_Holder], known: Iterable[Need]) -> list[_Holder]:
    """A script may know a project by the name of a link to it."""
    links = [need for need in known if need.is_link]
    aliases = (
        holder._replace(names=(os.fsencode(paths.name(link.source)), *holder.names[1:]))
        for holder in holders
        for link in links
        if link.place == holder.own != holder.path
    )
    return list(dict.fromkeys((*holders, *aliases)))


def needs(scope: Scope, holders: list[_Holder], is_entered: Callable[[str], bool]) -> Steps[list[Need]]:
    """A project's own files count only if it `is_entered`: something outside runs or imports from it."""
    in_projects = (one for one in holders if one.own != one.path and paths.within(one.path, one.own))
    from_inside = [one._replace(is_from_inside=True) for one in in_projects if is_entered(one.own)]
    trees = {scope.host.home, *scope.roots} - {"/"}
    tops = [(top, top) for top in trees if trees.isdisjoint(paths.ancestors(top))]
    return [need for part in (yield Step(_read, (scope, (*holders, *from_inside)), tops)) for need in part]


def _holders(find: Find, home: str) -> Iterator[_Holder]:
    """A worktree's are its artifacts."""
    own = find.project if find.project and not paths.within(home, find.project) else find.path
    for path in [inner.path for inner in find.inner] or [find.path]:
        start = own if path != own and paths.within(path, own) else paths.parent(path)
        start = path if paths.within(home, start) else start
        yield _Holder(path, own, tuple(os.fsencode(paths.relative(path, paths.parent(start))).split(b"/")))


def _with_libraries(todo: list[tuple[str, str]]) -> tuple[dict[str, bool], list[tuple[str, str]]]:
    """A task for the pool, on directories that each come with their top.

    It gives the tops that have any, and whether that is an addon for Node.
    """
    found: dict[str, bool] = {}
    for _ in range(_ENTRIES_PER_TASK // 10):
        with suppress(IndexError, OSError):
            directory, top = todo.pop()
            if top not in found and paths.name(directory) not in _NOT_BUILT:
                below, names, *_ = list_directory(directory, frozenset(), _SHAPES)
                if libraries := list(filter(_IS_LIBRARY, names)):
                    found[top] = any(name.endswith(".node") for name in libraries)
                todo += ((f"{directory}/{name}", top) for name in below)
    return found, [one for one in todo if one[1] not in found]


def _read(
    scope: Scope, holders: tuple[_Holder, ...], todo: list[tuple[str, str]]
) -> tuple[list[Need], list[tuple[str, str]]]:
    """Likewise. What cannot be read, this user cannot run."""
    lookout, closed, found, seen = Lookout(scope), _closed(scope), list[Need](), 0
    while todo and seen < _ENTRIES_PER_TASK:
        directory, top = todo.pop()
        others = [holder for holder in holders if holder.is_sought_in(directory)]
        # Few scripts have a build's name in a path, and most builds have the same few names.
        signs = set() if "/site-packages/" in f"{directory}/" else {one.signs[0] for one in others}
        with suppress(OSError), os.scandir(directory) as listing:
            for entry in listing if others else ():
                seen += 1
                if entry.is_file(follow_symlinks=False):
                    found += _of_file(entry, others, signs, scope)
                elif entry.is_symlink():
                    found += _of_link(entry.path, others, scope)
                elif entry.name in scripts.NOT_ENTERED or entry.path in closed:
                    continue
                elif entry.is_dir(follow_symlinks=False) and lookout.enters(entry.path, top):
                    todo.append((entry.path, top))
    return found, todo


@lru_cache(maxsize=1)
def _closed(scope: Scope) -> set[str]:
    return scripts.closed_places(scope.host)


def _of_link(link: str, holders: list[_Holder], scope: Scope) -> list[Need]:
    """A project's own link to one of its libraries. The walk has seen to all other links."""
    own = [holder.path for holder in holders if holder.is_from_inside]
    end = exclusions.resolver(scope).follow(link).end if own and _IS_LIBRARY(link) else ""
    return [Need(link, end, False)] if paths.nearest(end, own) else []


def _of_file(
    entry: os.DirEntry[str], holders: list[_Holder], signs: set[re.Pattern[bytes]], scope: Scope
) -> list[Need]:
    """A script needs one of the `signs` to be looked at further."""
    file, name = entry.path, entry.name
    if not (signs if _IS_SCRIPT(name) else _IS_LIBRARY(name) or os.access(file, os.X_OK)):
        return []
    text = textfile.read_start(file, _MOST_OF_A_NOTEBOOK if name.endswith(".ipynb") else _MOST_READ)
    if b"\0" in text[:16]:
        followed = map(exclusions.resolver(scope).follow, binaries.library_paths(file, text))
        places = {place for one in followed if one.status for place in one.places}
        return [Need(file, one, False) for one in places if any(paths.within(one, h.path) for h in holders)]
    if not any(sign.search(text) for sign in signs):
        return []
    text = _INERT.sub(b"", text)
    loaded = (holder for holder in holders if all(sign.search(text) for sign in holder.signs))
    return [Need(file, holder.path, False) for holder in loaded]


@cache
def _step(name: bytes, may_be_assigned: bool = False) -> re.Pattern[bytes]:
    """Finds it as a step of a path: after a slash, or at the start of a string that is joined on.

    The name comes first, because a search for plain text is many times quicker.
    """
    joined = rb",/+(\[=" if may_be_assigned else rb",/+(\["
    before = (b"/", rb"[%s]['\"]" % joined, rb"[%s\s]\s['\"]" % joined)
    behind = b"|".join(b"(?<=%s%s)" % (one, re.escape(name)) for one in before)
    return re.compile(rb"%s(?![\w.-])(?:%s)" % (re.escape(name), behind))
