"""The files of pnpm's store that no install uses, and whether `pnpm store prune` would take just those.

That command takes each file that has no other hard link, from the one version of the store that it knows.
So it misses the other versions, and takes what installs have only copied, as they do with built packages.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.dead import Dead, Piece
from dua_clean.model.host import Host
from dua_clean.model.visit import Visit
from dua_clean.system import globs, locations, programs
from dua_clean.tools.node import packages, pnpm, pnpm_index, pnpm_store
from dua_clean.tools.node.pnpm_index import Listing
from dua_clean.tools.shared.way_back import json_of

_STORE_VERSIONS = {**dict.fromkeys("56789", "v3"), "10": "v10", "11": "v11", "12": "v11"}  # by pnpm's own
_VERSION_IN_PATH = re.compile(r"pnpm[^/]*[/@](\d+)\.\d+\.\d+")


def unused(find: Find, visit: Visit) -> Dead:
    host = visit.scope.host
    versions = [path for path in globs.existing(find.path, "v[0-9]*/") if not os.path.islink(path)]
    roots = {*packages.surveyed_roots(visit, pnpm.INSTALLER.record), *_registered(find.path)}
    dead: dict[str, list[str]] = {}
    copied: set[str] = set()  # the versions in which an install needs a file that it does not link to
    for version in versions:
        unlinked = dict(_unlinked_files(version))
        listings = set(_listings_in_use(version, roots, host)) if unlinked else set()
        needed = {digest for listing in listings for digest in _digests_in(listing)}
        going = {path: digest for path, digest in unlinked.items() if digest not in needed}
        if len(going) < len(unlinked):
            copied.add(version)
        dead[version] = [*_listings_of(version, set(going.values()), listings), *going]
        dead[version] += globs.expand(version, "tmp/*")
    pieces = tuple(Piece((path,)) for going in dead.values() for path in going)
    pruned = _version_pruned(find.path, versions, host)
    is_exact = pruned not in copied and all(version == pruned for version, going in dead.items() if going)
    if not pruned or not is_exact or _has_unknown_user(find.path, visit):
        return Dead(pieces)
    prune = pnpm.STORE.cleaning(find.path)
    return Dead(pieces, (), prune.commands[0], prune.env)


def _registered(store: str) -> list[str]:
    return [os.path.realpath(link) for link in globs.expand(store, "v[0-9]*/projects/*")]


def is_registered(store: str, link: str) -> bool:
    """The command keeps what the projects that are registered with the store link to."""
    return any(paths.within(link, project) for project in _registered(store))


def _has_unknown_user(store: str, visit: Visit) -> bool:
    inward = (link for link, target in visit.survey().links if target.startswith(f"{store}/"))
    projects = [store, *_registered(store)]
    return any(not any(paths.within(link, project) for project in projects) for link in inward)


def _unlinked_files(version: str) -> Iterator[tuple[str, str]]:
    """Each with its digest."""
    for directory in globs.existing(version, "files/[0-9a-f][0-9a-f]/"):
        if os.path.realpath(directory) != directory:
            continue
        with os.scandir(directory) as listing:
            for entry in listing:
                is_content = entry.is_file(follow_symlinks=False) and not entry.name.endswith(".json")
                if is_content and entry.stat().st_nlink == 1:
                    yield entry.path, directory[-2:] + entry.name.removesuffix("-exec")


def _listings_in_use(version: str, roots: set[str], host: Host) -> Iterator[Listing]:
    for root in roots:
        with suppress(OSError, ValueError):  # it is gone, or its records vouch for nothing
            if pnpm_store.store_of(root, host) == version:
                for label, integrity in pnpm_store.integrities(f"{root}/{pnpm_store.CURRENT_LOCK}").items():
                    if listing := pnpm_index.listing_of(version, label, integrity):
                        yield listing


def _digests_in(listing: Listing) -> list[str]:
    try:
        return [file.digest.hex() for file in pnpm_index.files_in(listing)]
    except (OSError, ValueError):
        return []


def _listings_of(version: str, digests: set[str], in_use: set[Listing]) -> Iterator[str]:
    """The JSON files that list any of these. pnpm passes over a row of its database that lacks its files."""
    for file in pnpm_index.json_listings(version) if digests else ():
        if Listing(file) not in in_use and not digests.isdisjoint(_digests_in(Listing(file))):
            yield file


def _version_pruned(store: str, versions: list[str], host: Host) -> str:
    """By the pnpm on PATH. If nothing says which that is, a store's only version is taken to be its own."""
    if (program := programs.locate("pnpm", host.env)) is None:
        return ""
    program = os.path.realpath(program)
    said = _VERSION_IN_PATH.findall(program)
    for above in list(paths.ancestors(program))[:2]:
        manifest = json_of(f"{above}/package.json")
        if "pnpm" in str(manifest.get("name")):
            said = [str(manifest.get("version"))]
        elif manifest.get("name") == "corepack" and not (said := _in_corepack(host)):
            return ""  # it is a stub, which would have to download pnpm first
    if said and (known := _STORE_VERSIONS.get(said[0].partition(".")[0])):
        return f"{store}/{known}"
    return versions[0] if len(versions) == 1 else ""


def _in_corepack(host: Host) -> list[str]:
    for home in locations.locate(pnpm.COREPACK_HOMES, host)[:1]:
        version = str(json_of(f"{home}/lastKnownGood.json").get("pnpm")).partition("+")[0]
        if os.path.isdir(f"{home}/v1/pnpm/{version}"):
            return [version]
    return []
