"""Per-user tool caches, by exact location.

A cache at its default or XDG place is taken at its word. A tool's own variable or a link can lead
anywhere, so a directory that one leads to must be laid out as the tool does it, and hold nothing else.
"""

import glob
import os
from collections.abc import Collection, Iterator

from dua_clean import locations, paths
from dua_clean.finders.caches.cache_table import CACHES
from dua_clean.finders.protocol import at_once
from dua_clean.model.cache import Cache
from dua_clean.model.candidate import Find, Findings, Kind, Policy
from dua_clean.model.host import Host
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, Status, hold, refuse, review
from dua_clean.textfile import read_text

_MANIFESTS = frozenset(("Cargo.toml", "package.json", "pyproject.toml", "setup.py", "go.mod"))


def territory(scope: Scope) -> list[str]:
    return [path for _, path in _located(scope.host)]


def find(scope: Scope) -> Findings:
    finds, notes = [], []
    for found in _verdicts(scope.host).values():
        if refusals := [reason for reason in found.reasons if reason.status is Status.REFUSED]:
            # Left unlisted, so that nobody waits while all of home is sized.
            notes.append(f"{found.path} is not offered as the {found.rule} cache: {refusals[0].text}.")
        else:
            finds.append(found)
    return Findings(tuple(finds), notes=tuple(notes))


search = at_once(find)


def recognise(paths: Collection[str], scope: Scope) -> dict[str, Find]:
    return _verdicts(scope.host, paths)


def _verdicts(host: Host, wanted: Collection[str] | None = None) -> dict[str, Find]:
    located = _located(host)
    verdicts: dict[str, Find] = {}
    for cache, path in located:
        if wanted is not None and path not in wanted:
            continue
        others = [place for other, place in located if other is not cache and os.path.lexists(place)]
        if reasons := _judge(cache, path, host, others):
            found = Find(path, Kind.CACHE, cache.name, cache.name, cache.name, paths.parent(path), reasons)
            found = found._replace(
                rebuild=cache.rebuild, policy=Policy(locks=cache.locks, daemons=cache.daemons)
            )
            verdicts.setdefault(path, found)
    return verdicts


def _located(host: Host) -> list[tuple[Cache, str]]:
    """Where a variable lists several directories, the later ones count if they hold anything."""
    located = []
    for cache in CACHES:
        first, *later = next(_places(cache, host))
        located += [(cache, path) for path in (first, *(one for one in later if any(_matches(one, "*/*"))))]
    return [(cache, os.path.realpath(path)) for cache, path in located]


def _places(cache: Cache, host: Host) -> Iterator[list[str]]:
    for place in cache.macos if cache.macos and host.platform == "darwin" else cache.places:
        is_set = place[0] != "$" or host.env.get(place[1:].partition("/")[0])
        if is_set and (named := [path for path in locations.spellings(place, host) if path[0] == "/"]):
            yield named


def _judge(cache: Cache, path: str, host: Host, others: list[str]) -> tuple[Reason, ...]:
    """No reasons means that there is no cache here."""
    try:
        names = os.listdir(path)
    except (FileNotFoundError, NotADirectoryError):
        return ()
    except OSError as error:
        return (hold(Code.UNREADABLE, f"it cannot be read: {error.strerror}"),)
    if any(paths.within(shared, path) for shared in _shared_directories(host)):
        return (refuse(Code.SHARED, "many programs keep their files there"),)
    if cache.verdict.status is Status.SKIP:
        return (cache.verdict,)
    if inner := next((other for other in others if paths.within(other, path)), None):
        return (refuse(Code.SHARED, f"another tool keeps its cache at {inner}"),)
    reasons = (cache.verdict, *(reason for pattern, reason in cache.doubts if any(_matches(path, pattern))))
    *_, (default,) = _places(cache, host)
    if path == paths.child(os.path.realpath(paths.parent(default)), paths.name(default)):
        return reasons
    if not names:
        return ()
    is_exact = _is_xdg_place(cache, path, host) and _MANIFESTS.isdisjoint(names)
    if not is_exact and (misfit := _misfit(cache, path, names)):
        return (refuse(Code.LAYOUT, misfit),)
    return *reasons, *_in_repository(path, host)


def _is_xdg_place(cache: Cache, path: str, host: Host) -> bool:
    in_xdg = paths.parent(path) in locations.locate(["$XDG_CACHE_HOME"], host)
    return in_xdg and f"$XDG_CACHE_HOME/{paths.name(path)}" in cache.places


def _shared_directories(host: Host) -> list[str]:
    return locations.locate(("~", "~/.cache", "~/Library/Caches", "~/.m2", "$XDG_CACHE_HOME"), host)


def _misfit(cache: Cache, path: str, names: list[str]) -> str | None:
    known = {match.partition("/")[0] for pattern in cache.holds for match in _matches(path, pattern)}
    if strangers := set(names) - known - {".DS_Store"}:
        return f"it holds {min(strangers)}, which {cache.name} is not known to write"
    # A name such as pip-cache is the user's own word that it is one.
    is_named = "cache" in paths.name(path).lower() and not cache.places[-1].endswith(paths.name(path))
    if is_named or any(any(_matches(path, sign)) for sign in cache.signs) or _has_readme(cache, path):
        return None
    return f"nothing in it shows that {cache.name} made it"


def _has_readme(cache: Cache, path: str) -> bool:
    try:
        return bool(cache.readme) and read_text(f"{path}/README").startswith(cache.readme)
    except OSError:
        return False  # no sign, so the directory is kept


def _in_repository(path: str, host: Host) -> Iterator[Reason]:
    """Projects do commit caches, to build offline. A repository of dotfiles at home is no project."""
    for above in paths.ancestors(path):
        if not paths.within(host.home, above) and os.path.lexists(f"{above}/.git"):
            yield review(Code.IN_PROJECT, f"it lies in the repository {above}, which may track it")
            return


def _matches(directory: str, pattern: str) -> Iterator[str]:
    return glob.iglob(pattern, root_dir=directory, include_hidden=True)
