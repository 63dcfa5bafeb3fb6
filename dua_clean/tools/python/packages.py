"""The packages in a Python environment and where each came from, mostly by names alone."""

import base64
import csv
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from dua_clean.model import paths
from dua_clean.system.directories import names_in
from dua_clean.tools.shared.way_back import has, json_of, table, text_of

_METADATA = re.compile(r"(\w[\w.]*)-(\d[\w.!+]*)(?:-.*)?\.(?:dist-info|egg-info|egg)")
SEEDS = ("pip", "setuptools", "wheel")  # what a new environment may start with


class Package(NamedTuple):
    name: str
    version: str
    metadata: str  # its .dist-info, or the like
    url: str = ""  # if it came from no index
    editable: bool = False

    @property
    def installer(self) -> str:
        return text_of(f"{self.metadata}/INSTALLER").strip().lower()

    @property
    def source(self) -> str:
        """The local file or directory that it came from, if any."""
        return path_of(self.url)

    @property
    def requirement(self) -> str:
        """Its line in a requirements file."""
        if self.editable:
            return f"-e {self.url}"
        return f"{self.name} @ {self.url}" if self.url else f"{self.name}=={self.version}"

    @property
    def label(self) -> str:
        """With no URL, which can hold a token."""
        if self.editable and self.source:
            return f"{self.name} (editable, from {self.source})"
        return f"{self.name}=={self.version}"


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed(environment: str) -> list[Package]:
    found = (package for site in site_directories(environment) for package in in_directory(site))
    return sorted({package.name: package for package in found}.values())


def in_directory(site: str) -> list[Package]:
    names = (name for name in names_in(site) if name.endswith(("-info", ".egg", ".egg-link")))
    return [package for name in names if (package := _package(site, name))]


def inventory(directory: str) -> list[str]:
    """Of one environment, or of those directly in the directory."""
    if has(directory, "pyvenv.cfg"):
        return [package.label for package in installed(directory)]
    return [
        f"{one.label} in {paths.name(top)}" for top in environments_in(directory) for one in installed(top)
    ]


def site_directories(environment: str) -> Iterator[str]:
    for library in subdirectories(environment, ("lib", "lib64")):
        if paths.name(paths.parent(environment)) == "__pypackages__":
            yield library
        for python in subdirectories(library, (name for name in names_in(library) if "py" in name)):
            yield from subdirectories(python, ("site-packages",))


def environments_in(directory: str) -> list[str]:
    """Its virtualenvs, or the directory for each version of Python in `__pypackages__`."""
    found = subdirectories(directory, names_in(directory))
    return [top for top in found if has(top, "pyvenv.cfg") or directory.endswith("/__pypackages__")]


def subdirectories(directory: str, names: Iterable[str]) -> list[str]:
    named = (f"{directory}/{name}" for name in names)
    return [path for path in named if os.path.isdir(path) and not os.path.islink(path)]


def listed_in(record: Iterable[str], site: str) -> Iterator[tuple[str, str, str]]:
    """From a RECORD's lines: each path below the environment, its hash and its size."""
    # Poetry writes full paths, which a copy or a move outdates.
    below = re.compile(rf"/({re.escape(site)}/.*|bin/[^/]*)$").search
    try:
        for name, digest, size in filter(None, csv.reader(record)):
            if not name.startswith("/"):
                yield os.path.normpath(f"{site}/{name}") if "./" in name else f"{site}/{name}", digest, size
            elif own := below(name) or re.match(r".*/((?:share|etc|include)/.*)", name):
                yield own[1], digest, size
    except (csv.Error, ValueError) as error:
        raise ValueError("a package's RECORD is damaged") from error


def digest_of(hashed: str) -> tuple[str, bytes]:
    """The algorithm and the digest in a RECORD's `sha256=...`."""
    algorithm, _, text = hashed.partition("=")
    if algorithm not in hashlib.algorithms_guaranteed:
        raise ValueError("a package's RECORD is damaged")
    if re.fullmatch(r"[0-9a-f]{64}", text):  # against the standard, but some installers write it
        return algorithm, bytes.fromhex(text)
    return algorithm, base64.urlsafe_b64decode(text + "==")


def _package(directory: str, name: str) -> Package | None:
    path = f"{directory}/{name}"
    if name.endswith(".egg-link"):
        # From `setup.py develop`: where the code is, and the way from there to setup.py.
        source = os.path.normpath(os.path.join(directory, *text_of(path).splitlines()[:2]))
        return Package(normalised(name.removesuffix(".egg-link")), "", path, file_url(source), editable=True)
    if not (parts := _METADATA.fullmatch(name)):
        return None
    package = Package(normalised(parts[1]), parts[2], path)
    return _with_origin(package) if has(path, "direct_url.json") else package


def _with_origin(package: Package) -> Package:
    """By the standard for `direct_url.json`."""
    origin = json_of(f"{package.metadata}/direct_url.json")
    if not origin.get("url"):  # it came from no index, and nothing says more
        return package._replace(url=file_url(package.metadata))
    url = str(origin["url"])
    if control := table(origin.get("vcs_info")):
        url = f"{control.get('vcs')}+{url}@{control.get('commit_id')}"
    if below := origin.get("subdirectory"):
        url += f"#subdirectory={below}"
    # One requirement stays one word on one line.
    url = re.sub(r"\s", lambda space: f"%{ord(space[0]):02X}", url)
    return package._replace(url=url, editable=table(origin.get("dir_info")).get("editable") is True)


def path_of(url: str) -> str:
    """Empty unless it is a local one."""
    if not re.match(r"(\w+\+)?file:", url):
        return ""
    parts = urlsplit(url)
    path = parts.path.rpartition("@")[0] if "+" in parts.scheme else parts.path
    return unquote(path, errors="surrogateescape")


def file_url(path: str) -> str:
    return "file://" + quote(path, errors="surrogateescape")
