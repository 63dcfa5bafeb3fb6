"""Coding agents' logs, temporary output and transcripts. What a running agent needs stays."""

import os
from collections.abc import Callable, Collection, Iterator

from dua_clean.model import display, paths
from dua_clean.model.action import RemovePaths
from dua_clean.model.candidate import Find, Findings, Kind, Policy
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, hold, skip
from dua_clean.model.tool import SessionFiles
from dua_clean.scan.caches import children
from dua_clean.system import globs, locations
from dua_clean.tools import catalog


def territory(scope: Scope) -> list[str]:
    return locations.locate(
        (place for row in catalog.SESSIONS for place in row.locate(scope.host)), scope.host
    )


def search(scope: Scope) -> Findings:
    return Findings(tuple(_finds(scope)))


def recognise(wanted: Collection[str], scope: Scope) -> dict[str, Find]:
    return {found.path: found for found in _finds(scope, wanted)}


def _finds(scope: Scope, wanted: Collection[str] | None = None) -> Iterator[Find]:
    for row in catalog.SESSIONS:
        for top in locations.locate(row.locate(scope.host), scope.host):
            if wanted is None:
                matched = list(children.matches(top, [row.each]))
            else:
                matched = [path for path in wanted if paths.within(path, top) and _fits(path, top, row.each)]
            if not (rows := list(filter(_is_plain, matched))):
                continue
            try:
                needs = row.needs(scope.host)
                yield from filter(None, [_judged(row, path, top, needs) for path in rows])
            except (OSError, ValueError) as error:
                cause = display.cause(error)
                unknown = hold(Code.LEDGER, f"what {row.tool} still needs is unknown: {cause}")
                yield from (_find(row, path, top)._replace(reasons=(unknown,)) for path in rows)


def _fits(path: str, top: str, pattern: str) -> bool:
    """It lists no directory, since a sweep asks this of each of thousands of files."""

    def on_the_way(directory: str) -> list[str]:
        return [paths.relative(path, directory).partition("/")[0]] if path.startswith(f"{directory}/") else []

    is_named = path in globs.expand(top, pattern, on_the_way, hidden=True)
    return is_named and (os.path.isdir(path) or not pattern.endswith("/"))


def _is_plain(path: str) -> bool:
    return os.path.realpath(path) == path and (os.path.isfile(path) or os.path.isdir(path))


def _judged(row: SessionFiles, path: str, top: str, needs: Callable[[str], str]) -> Find | None:
    found = _find(row, path, top)
    if row.children:
        if not (named := list(children.matches(path, row.children))):
            return None
        unneeded = {one for one in named if not needs(one)}
        if going := children.removable(unneeded, path):
            return found._replace(action=RemovePaths(going))
        if unneeded:
            return None  # they are only links to other places
        return found._replace(reasons=(skip(Code.IN_USE, needs(named[0])),))
    if why := needs(path):
        found = found._replace(reasons=(skip(Code.IN_USE, why),))
    stem = path.removesuffix(row.ending)
    if row.ending and _is_plain(stem) and _is_plain(stem + row.ending):
        return found._replace(unit=(stem + row.ending, stem))
    return found


def _find(row: SessionFiles, path: str, top: str) -> Find:
    label = paths.relative(path, top).partition("/")[0] or paths.name(path)
    root = top if row.each else paths.parent(top)
    policy = Policy(is_file=os.path.isfile(path))
    return Find(path, Kind.CACHE, row.tool, row.tool, label, root, (row.verdict,), policy=policy)
