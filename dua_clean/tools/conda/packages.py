"""The packages that `conda-meta` lists, and what it says of their files."""

import os
from collections.abc import Iterator
from functools import partial

import msgspec

from dua_clean.model.evidence import Expected, Package
from dua_clean.system import formats, textfile
from dua_clean.system.directories import names_in
from dua_clean.tools.python import packages as python
from dua_clean.tools.shared.records import LARGEST


class File(msgspec.Struct):
    path: str = msgspec.field(name="_path")
    sha256: str | None = None
    sha256_in_prefix: str | None = None  # once the environment's own path is written into it


class _Files(msgspec.Struct):
    paths: list[File] = []


class _Contents(msgspec.Struct):
    paths_data: _Files | None = None


class _Origin(msgspec.Struct):
    url: str | None = None


def records(environment: str) -> list[str]:
    return [name for name in names_in(f"{environment}/conda-meta") if name.endswith(".json")]


def spec(record: str) -> str:
    return "=".join(record.removesuffix(".json").rsplit("-", 2))


def url_of(environment: str, record: str) -> str:
    """Empty if the package cannot be fetched again."""
    try:
        url: str | None = formats.json(
            textfile.read_text(f"{environment}/conda-meta/{record}", LARGEST), _Origin
        ).url
    except (OSError, ValueError):
        return ""
    if not url or "://" not in url or "\n" in url:
        return ""
    local = python.path_of(url)
    return url if not local or (os.path.isfile(local) and not local.startswith(f"{environment}/")) else ""


def added_by(environment: str, *installers: str) -> list[python.Package]:
    return [package for package in python.installed(environment) if package.installer in installers]


def evidence(environment: str) -> Iterator[Package]:
    for record in records(environment):
        yield Package(
            f"{environment}/conda-meta/{record}", (environment,), partial(_expected, environment, record)
        )


def files_of(environment: str, record: str) -> list[File]:
    text = textfile.read_text(f"{environment}/conda-meta/{record}", LARGEST)
    contents: _Contents = formats.json(text, _Contents)
    files = contents.paths_data.paths if contents.paths_data else []
    # For a package that suits any Python, conda itself notes the paths as they are in the archive.
    site = os.path.relpath(next(python.site_directories(environment), environment), environment)
    places = {"site-packages": site, "python-scripts": "bin"}
    for file in files:
        first, _, rest = file.path.partition("/")
        if first in places:
            file.path = f"{places[first]}/{rest}"
    return files


def _expected(environment: str, record: str) -> list[Expected]:
    found = []
    for file in files_of(environment, record) if url_of(environment, record) else ():
        digest = file.sha256
        if file.sha256_in_prefix not in (None, digest) and _is_its_own(f"{environment}/{file.path}"):
            digest = file.sha256_in_prefix
        if digest:
            found.append(Expected(file.path, "sha256", bytes.fromhex(digest)))
    return found


def in_its_list(store: str, package: str) -> list[Expected]:
    """Of a package that is unpacked in `pkgs`."""
    listed: _Files = formats.json(textfile.read_text(f"{package}/info/paths.json", LARGEST), _Files)
    return [Expected(one.path, "sha256", bytes.fromhex(one.sha256)) for one in listed.paths if one.sha256]


def _is_its_own(path: str) -> bool:
    """A hard link was hashed as the cache had it, where another environment may have edited it."""
    return os.path.lexists(path) and os.lstat(path).st_nlink == 1
