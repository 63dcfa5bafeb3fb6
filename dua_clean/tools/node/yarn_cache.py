"""Yarn 1's cache. An entry is named `npm-NAME-VERSION-SHA1`, and keeps the tarball that it came from."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.dead import Dead, Piece
from dua_clean.model.evidence import Expected, Package
from dua_clean.model.host import Host
from dua_clean.model.visit import Visit
from dua_clean.system import formats, globs, textfile
from dua_clean.tools.node import archives, packages, stores, yarn
from dua_clean.tools.node.managers import Install
from dua_clean.tools.node.records import YarnRecord, name_in
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.way_back import text_of

_AS_ROOT = "/usr/local/share/.cache/yarn"
_RESOLVED = re.compile(r'(?m)^  resolved "?([^"\n]*)')
_SHA1 = re.compile(r"[0-9a-f]{40}")
_IN_PNP = re.compile(r"/v\d+/(npm-[^/\n]+)/")


def record_at(root: str) -> YarnRecord:
    text = textfile.read_text(f"{root}/node_modules/{yarn.YARN_1.record}", LARGEST)
    return formats.json(text, YarnRecord)


def _slug(name: str) -> str:
    return "npm-" + re.sub("[^@a-z0-9]+", "-", name).strip("-")


def packages_in(install: Install, modules: str, host: Host) -> Iterator[Package]:
    own = stores.set_by_project(install.root, ".yarnrc", yarn.YARNRC, "cache-folder", host)
    caches = stores.existing(yarn.CACHE, host, [*own, _AS_ROOT])
    locked = (
        set(_RESOLVED.findall(textfile.read_text(install.lockfile, LARGEST))) if install.lockfile else None
    )
    hashes = defaultdict(set)
    for pattern, url in record_at(install.root).lockfile_entries.items():
        is_by_range = not re.search("[:/]", pattern.removeprefix(name_in(pattern)))
        if url and (is_by_range or packages.is_in_a_registry(url)) and (locked is None or url in locked):
            hashes[name_in(pattern)].add(url.partition("#")[2])
    for directory, label in packages.unpacked(modules) if caches else ():
        name = packages.name_at(directory)
        for sha1 in hashes[name]:
            entry = "-".join(filter(None, (_slug(name), label.rpartition("@")[2], sha1)))
            places = (f"{cache}/v6/{entry}{end}" for cache in caches for end in ("-integrity", ""))
            tarballs = (f"{place}/node_modules/{name}/.yarn-tarball.tgz" for place in places)
            if tarball := next(filter(os.path.isfile, tarballs), None):
                digest = archives.Digest("sha1", sha1) if sha1 else None
                yield Package(tarball, (directory,), partial(archives.tarball_files, tarball, digest))


def in_its_tarball(cache: str, entry: str) -> Iterator[Expected]:
    for tarball in globs.existing(entry, "{,node_modules/*/,node_modules/@*/*/}.yarn-tarball.tgz"):
        below = os.path.relpath(paths.parent(tarball), entry)
        yield from (one._replace(name=f"{below}/{one.name}") for one in archives.tarball_files(tarball, None))


def unused(find: Find, visit: Visit) -> Dead:
    hashes, unhashed = set(), set()
    for root in packages.surveyed_roots(visit, yarn.YARN_1.record):
        with suppress(OSError, ValueError):  # a record that cannot be read vouches for nothing
            for pattern, url in record_at(root).lockfile_entries.items():
                if found := _SHA1.findall(url or ""):
                    hashes.update(found)
                else:
                    unhashed.add(f"{_slug(name_in(pattern))}-")
    loaded = {name for text in plug_n_play_files(visit) for name in _IN_PNP.findall(text)}
    starts = tuple(unhashed)

    def is_used(name: str) -> bool:
        return name in loaded or not hashes.isdisjoint(_SHA1.findall(name)) or name.startswith(starts)

    entries = (path for child in yarn.CACHE.children for path in globs.existing(find.path, child))
    return Dead(tuple(Piece((path,)) for path in entries if not is_used(paths.name(path))))


def plug_n_play_files(visit: Visit) -> Iterator[str]:
    """The text of each. Its project runs straight from the entries that it names."""
    for name in yarn.PLUG_N_PLAY:
        yield from (text_of(path, 4 * LARGEST) for path in visit.survey().named(name))
