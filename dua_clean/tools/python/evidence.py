"""What each package's RECORD says of its files, for the packages that can still be fetched."""

import hashlib
import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial

from dua_clean.model import evidence, paths, patterns
from dua_clean.model.candidate import Find
from dua_clean.model.evidence import Evidence, Expected
from dua_clean.model.options import Scope
from dua_clean.system import globs, textfile
from dua_clean.tools.python import pyvenv
from dua_clean.tools.python.origins import Origins
from dua_clean.tools.python.packages import (
    Package,
    digest_of,
    environments_in,
    in_directory,
    installed,
    listed_in,
)
from dua_clean.tools.python.records import GENERATED
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.way_back import has, text_of

ANYWHERE_GENERATED = tuple(f"**{line}" if line.startswith("/") else line for line in GENERATED)


def virtualenv(find: Find, scope: Scope) -> Evidence:
    return _of([find.path], find, scope)


def virtualenvs(find: Find, scope: Scope) -> Evidence:
    """Those directly in it, as tox, nox and `__pypackages__` keep them."""
    return _of(environments_in(find.path), find, scope)


def in_uvs_archive(cache: str, archive: str) -> list[Expected]:
    packages = installed(archive) if has(archive, "pyvenv.cfg") else in_directory(archive)
    recorded = (one.metadata for one in packages if one.metadata.endswith(".dist-info"))
    return [file for metadata in recorded for file in _files(archive, metadata, "")]


def _of(environments: list[str], find: Find, scope: Scope) -> Evidence:
    found: list[evidence.Package] = []
    shipped: list[str] = []
    for top in environments:
        packages = installed(top)
        found += of_packages(packages, top, Origins(top, find.project, scope))
        found.append(evidence.Package(f"{top}/bin/python", (top,), partial(_copied_interpreters, top)))
        vouching = {package.key for package in found}
        shipped += (
            name for one in packages if one.metadata not in vouching for name in _outermost(one, find)
        )
    return Evidence(found, generated=(*ANYWHERE_GENERATED, *shipped))


def _outermost(package: Package, find: Find) -> Iterator[str]:
    """Gitignore lines for its files that lie among other packages'. They are saved, but nobody added them."""
    site = os.path.relpath(paths.parent(package.metadata), find.path)
    for name, _, _ in listed_in(text_of(f"{package.metadata}/RECORD", LARGEST).split("\n"), site):
        if "/" not in paths.relative(name, site) or not paths.within(name, site):
            yield f"/{patterns.literally(name)}"


def of_packages(packages: Iterable[Package], top: str, origins: Origins) -> Iterator[evidence.Package]:
    """What was built from a local directory is left out, since that may have changed."""
    for package in map(origins.relocated, packages):
        wheel = "" if package.editable else package.source
        is_recorded = package.metadata.endswith(".dist-info")
        if is_recorded and (not wheel or wheel.endswith(".whl")) and origins.can_be_had(package):
            wheel = wheel or origins.fetched_wheel(package)
            yield evidence.Package(package.metadata, (top,), partial(_files, top, package.metadata, wheel))


def _files(top: str, metadata: str, wheel: str) -> list[Expected]:
    site = os.path.relpath(paths.parent(metadata), top)
    files = _hashed(textfile.read_text(f"{metadata}/RECORD", LARGEST), site)
    if not wheel:
        return files
    # The wheel need not be the one that was installed, so only what it holds counts.
    with zipfile.ZipFile(wheel) as archive:
        [record] = (name for name in archive.namelist() if re.fullmatch(r"[^/]+-info/RECORD", name))
        with io.TextIOWrapper(archive.open(record), "utf-8") as text:
            held = _hashed(text.read(LARGEST), site)
    digests, names = {file.digest for file in held}, {paths.name(file.name) for file in held}
    launchers = {
        file for file in files if file.name.startswith("bin/") and paths.name(file.name) not in names
    }
    return [file for file in files if file.digest in digests or file in launchers]


def _hashed(record: str, site: str) -> list[Expected]:
    return [
        Expected(name, *digest_of(hashed), int(size) if size else None)
        for name, hashed, size in listed_in(record.split("\n"), site)
        if hashed
    ]


def _copied_interpreters(top: str) -> list[Expected]:
    """`venv --copies` makes these from the base interpreter."""
    copies = [path for path in globs.existing(top, "bin/python*") if not os.path.islink(path)]
    base = pyvenv.base_interpreter(pyvenv.parse(text_of(f"{top}/pyvenv.cfg")))
    if not copies or not os.path.isfile(base) or any(os.path.samefile(base, path) for path in copies):
        return []
    with open(base, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
    return [Expected(paths.relative(path, top), "sha256", digest) for path in copies]
