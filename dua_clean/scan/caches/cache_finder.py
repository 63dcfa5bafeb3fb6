"""Per-user tool caches, by exact location.

Only the children that a row names go. A tool's own variable or a link can lead anywhere, so a
directory that one leads to must also show a sign of the tool.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from dua_clean.model import paths
from dua_clean.model.action import RemovePaths
from dua_clean.model.cache import Cache, Sources
from dua_clean.model.candidate import Find, Findings, Kind, Policy
from dua_clean.model.description import Inspection
from dua_clean.model.evidence import Evidence, Package
from dua_clean.model.host import Host
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, Status, hold, refuse, review, skip
from dua_clean.scan.caches import children
from dua_clean.scan.caches.own_stores import as_store, own_copies
from dua_clean.system import globs, locations
from dua_clean.tools import catalog
from dua_clean.tools.catalog import CACHES

# Whatever else a directory is, it does not go with one of these at its top. Gitignore lines.
SECRETS = ("/token", "/stored_tokens", "/auth.json", "/credentials*", "/.netrc", "/.env")
_OF_A_PROJECT = frozenset(("Cargo.toml", "package.json", "pyproject.toml", "setup.py", "go.mod", ".git"))
_EMPTY = skip(Code.LAYOUT, "it holds nothing that its tool is known to do without")


def territory(scope: Scope) -> list[str]:
    return [path for _, path in _located(scope)]


def find(scope: Scope) -> Findings:
    finds, notes = [], []
    for found in _verdicts(scope).values():
        if refusals := [reason for reason in found.reasons if reason.status is Status.REFUSED]:
            # Left unlisted, so that nobody waits while all of home is sized.
            notes.append(f"{found.path} is not offered as the {found.rule} cache: {refusals[0].text}.")
        elif _EMPTY not in found.reasons:
            finds.append(found)
    return Findings(tuple(finds), notes=tuple(notes))


def recognise(paths: Collection[str], scope: Scope) -> dict[str, Find]:
    return _verdicts(scope, paths)


def _verdicts(scope: Scope, wanted: Collection[str] | None = None) -> dict[str, Find]:
    located = [(cache, path) for cache, path in _located(scope) if os.path.isdir(path)]
    verdicts: dict[str, Find] = {}
    for cache, place in located:
        for path in _rows(cache, place):
            if wanted is not None and path not in wanted:
                continue
            if path not in verdicts or _EMPTY in verdicts[path].reasons:
                others = [its for other, its in located if other.name != cache.name and not cache.each]
                try:
                    verdicts[path] = _judged(cache, path, scope, others)
                except OSError as error:
                    unread = hold(Code.UNREADABLE, f"it cannot be read: {error.strerror}")
                    verdicts[path] = _find(cache, path, unread)
    return verdicts


def _rows(cache: Cache, place: str) -> list[str]:
    found = sorted(children.matches(place, [cache.each])) if cache.each else [place]
    return [path for path in found if os.path.realpath(path) == path and os.path.isdir(path)]


def _judged(cache: Cache, path: str, scope: Scope, others: list[str]) -> Find:
    host, names = scope.host, os.listdir(path)
    if any(paths.within(shared, path) for shared in _shared_directories(host)):
        return _find(cache, path, refuse(Code.SHARED, "many programs keep their files there"))
    if cache.verdict.status is Status.SKIP:
        return _find(cache, path, cache.verdict)
    is_whole = not (cache.children or cache.more_children)
    going = (path,) if is_whole else children.going(cache, path, host)
    if not going or not names:
        return _find(cache, path, _EMPTY)
    if inner := next((one for one in others if {one, *paths.ancestors(one)}.intersection(going)), None):
        return _find(cache, path, refuse(Code.SHARED, f"another tool keeps its cache at {inner}"))
    if misfit := _misfit(cache, path, names, host):
        return _find(cache, path, refuse(Code.LAYOUT, misfit))
    reasons = [cache.verdict, *(why for glob, why in cache.doubts if any(children.matches(path, [glob])))]
    if not _is_default(cache, path, host):
        reasons += _in_repository(path, host)
    if cache.review:
        reasons.append(review(Code.CONFIG, f"the config marks {cache.name} for review"))
    found = _find(cache, path, *reasons).inspected_by(*cache.inspections)
    if not is_whole:
        found = found._replace(action=RemovePaths(going))
    elif cache.beside and (files := tuple(cache.beside(path))):
        found = found._replace(action=RemovePaths((path, *files)))
    if not cache.command or (cache.wipes and _is_behind_a_link(cache, path, scope)):
        return found
    return as_store(found, cache, going, scope)


def _is_behind_a_link(cache: Cache, path: str, scope: Scope) -> bool:
    """A command that takes the directory itself would leave the link leading nowhere."""
    spelt = _named(cache, scope.host, catalog.configured_places(scope.host))
    return any(os.path.islink(one.rstrip("/")) and os.path.realpath(one) == path for one in spelt)


def _find(cache: Cache, path: str, *reasons: Reason) -> Find:
    policy = Policy(
        precious=(SECRETS,),
        locks=tuple(lock.replace("{name}", globs.escape(paths.name(path))) for lock in cache.locks),
        daemons=cache.daemons,
        programs=cache.programs,
        evidence=(partial(_packages, cache.sources, cache.more_children),) if cache.sources else (),
        trim=cache.trim,
        is_evidence=cache.is_evidence,
        serves=cache.serves,
        inspections=(Inspection(partial(own_copies, cache.clones)),) if cache.clones else (),
    )
    label = paths.name(path) if cache.each else cache.name
    found = Find(path, Kind.CACHE, cache.name, cache.name, label, paths.parent(path), reasons, cache.rebuild)
    return found._replace(policy=policy)


def _packages(
    sources: Sources, more: Callable[[str, Host], Iterable[str]] | None, find: Find, scope: Scope
) -> Evidence:
    named = more(find.path, scope.host) if more else children.matches(find.path, [sources.each])
    real = (path for path in named if os.path.realpath(path) == path and os.path.isdir(path))
    packages = [Package(path, (path,), partial(sources.files, find.path, path)) for path in real]
    return Evidence(packages, private=sources.marks)


def _located(scope: Scope) -> list[tuple[Cache, str]]:
    host, configured = scope.host, catalog.configured_places(scope.host)
    return [
        (cache, os.path.realpath(path) if os.path.exists(path) else path)
        for cache in (*CACHES, *scope.config.caches)
        for path in _named(cache, host, configured)
    ]


def _named(cache: Cache, host: Host, configured: dict[str, list[str]]) -> list[str]:
    places = cache.places_on(host)
    spelt = (path for place in places for path in _spellings(place, cache.separator, host, configured))
    return [path for path in spelt if path[0] == "/" and "\0" not in path]


def _spellings(place: str, separator: str, host: Host, configured: dict[str, list[str]]) -> Iterator[str]:
    """A variable stands for each directory that it lists, and for each that a tool's config gives it."""
    if place[0] != "$":
        yield from locations.spellings(place, host)
        return
    name = place.partition("/")[0].strip("${}")
    value = host.env.get(name, "")
    for one in (*(value.split(separator) if separator else [value]), *configured.get(name, ())):
        if one.strip():
            yield from locations.spellings(place, replace(host, env={**host.env, name: one.strip()}))


def _is_default(cache: Cache, path: str, host: Host) -> bool:
    return _is_at(cache.places_on(host)[-1], path, host)


def _is_at(place: str, path: str, host: Host) -> bool:
    """And is not merely where a symlink of that name leads."""
    spelt = locations.spellings(place, host)
    return path in (paths.child(os.path.realpath(paths.parent(one)), paths.name(one)) for one in spelt)


def _misfit(cache: Cache, path: str, names: list[str], host: Host) -> str | None:
    if cache.each or (cache.places and _is_default(cache, path, host)):
        return None
    if not _OF_A_PROJECT.difference(cache.stays).isdisjoint(names):
        return "it looks like a project"
    usual = (place for place in cache.places_on(host) if place.startswith("$XDG_CACHE_HOME/"))
    if _is_default(cache, path, host) or any(_is_at(place, path, host) for place in usual):
        return None
    if any(children.matches(path, cache.signs or cache.children)):
        return None
    return f"nothing in it shows that {cache.name} made it"


def _shared_directories(host: Host) -> list[str]:
    return locations.locate(
        ("~", "~/.cache", "~/Library/Caches", "~/.m2", "$XDG_CACHE_HOME", "<config>", "$XDG_DATA_HOME"), host
    )


def _in_repository(path: str, host: Host) -> Iterator[Reason]:
    """Projects do commit caches, to build offline. A repository of dotfiles at home is no project."""
    for above in paths.ancestors(path):
        if not paths.within(host.home, above) and os.path.lexists(f"{above}/.git"):
            yield review(Code.IN_PROJECT, f"it lies in the repository {above}, which may track it")
            return
