"""Which index a package came from, by the traces that pip and uv leave in their caches."""

import hashlib
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import product
from urllib.parse import unquote, urljoin

from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.system import globs, locations, textfile
from dua_clean.tools.python.packages import SEEDS, Package, installed, site_directories
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.way_back import text_of

_URL = re.compile(r"""(https?://)(?:[^\s"'/]*@)?([^\s"',]+)""")
_VARIABLE = re.compile(r"(PIP|UV)_\w*INDEX")
_UV_CACHES = ("$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv")
_PIP_CACHES = ("$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip", "~/Library/Caches/pip")
_HASH_IN_RECORD = re.compile(
    r"(?m)^(?![^/\n]*\.data/scripts/).*,(\w+=[\w-]+),"
)  # a script gets a new first line
# A link on a page in HTML or JSON, with the wheel's version and the three parts of its tag.
_PART = r'[^"/-]+'
_WHEEL = re.compile(
    rf'(?:href=|"url": ?)"((?:[^"]*/)?{_PART}-({_PART})(?:-\d\w*)?-({_PART})-({_PART})-({_PART})\.whl)'
)
_GZIP = b"\x1f\x8b\x08"


class Indexes:
    """An index is known if it is the default, or a setting or one of the project's files names it.

    Each answer says whether a known index has the package, and is None if there is no trace of it.
    """

    def __init__(self, environment: str, settings: Iterable[str], host: Host) -> None:
        self._environment, self._host = environment, host
        of_pip = (f"{site}/pip/_internal/models/index.py" for site in site_directories(environment))
        defaults = re.findall(r'(?m)^PyPI = PackageIndex\(\s*"([^"]+)', "".join(map(text_of, of_pip)))
        texts = [*settings, *(value for name, value in host.env.items() if _VARIABLE.match(name))]
        texts += (f"{url}simple" for url in defaults)
        self._known = {(start + rest).rstrip("/") for text in texts for start, rest in _URL.findall(text)}

    def by_uv(self, package: Package, has_pages_of_links: bool) -> bool | None:
        """It files each wheel under its index. What a `--find-links` gave has no listing beside it."""
        answers = []
        for cache in locations.locate(_UV_CACHES, self._host):
            for index in _holding(cache, package):
                pages = list(globs.existing(cache, f"simple-v*/{index}/{package.name}.rkyv"))
                is_known = index == "pypi" or any(self._is_from_known(page, package) for page in pages)
                answers.append(is_known or (has_pages_of_links and not pages))
        return any(answers) if answers else None

    def _is_from_known(self, page: str, package: Package) -> bool:
        content = _content_of(page)
        return any(os.fsencode(f"{url}/{package.name}/") in content for url in self._known)

    def by_pip(self, package: Package) -> bool | None:
        """It keeps each index's page about a package, unless the server forbids that.

        A missing page counts only if the cache had pages for half of the environment by then.
        """
        if any(_lists(_content_of(page), package) for page in self._pages(package)):
            return True
        earlier = [moment for moment in self._first_cached if moment <= os.lstat(package.metadata).st_mtime]
        return False if earlier and 2 * len(earlier) >= len(self._others) else None

    @cached_property
    def _others(self) -> list[Package]:
        return [one for one in installed(self._environment) if one.name not in SEEDS and not one.url]

    @cached_property
    def _first_cached(self) -> list[float]:
        """A page is written anew whenever it is asked for, but not the directories that lead to it."""
        pages = filter(None, (next(self._pages(package), None) for package in self._others))
        return [os.lstat(paths.parent(paths.parent(page))).st_mtime for page in pages]

    def wheel_of(self, package: Package) -> str:
        """The one that pip fetched of this version for this platform, if its cache still has that."""
        tags = re.findall(r"(?m)^Tag: (\S+)", text_of(f"{package.metadata}/WHEEL"))
        for address in (f"{url}/{package.name}/" for url in self._known):
            pages = (_unpacked(_content_of(page)).decode(errors="replace") for page in self._cached(address))
            for link, version, *parts in (found for page in pages for found in _WHEEL.findall(page)):
                its_tags = map("-".join, product(*(part.split(".") for part in parts)))
                if unquote(version) == package.version and not set(tags).isdisjoint(its_tags):
                    for wheel in filter(zipfile.is_zipfile, self._cached(urljoin(address, link))):
                        return wheel
        return ""

    def _pages(self, package: Package) -> Iterator[str]:
        return (page for url in self._known for page in self._cached(f"{url}/{package.name}/"))

    def _cached(self, url: str) -> Iterator[str]:
        key = hashlib.sha224(os.fsencode(url)).hexdigest()
        for cache in self._pips_caches:
            below = "/".join((*key[:5], key))
            yield from filter(os.path.isfile, (f"{cache}/http-v2/{below}.body", f"{cache}/http/{below}"))

    @cached_property
    def _pips_caches(self) -> list[str]:
        return locations.locate(_PIP_CACHES, self._host)


def _holding(cache: str, package: Package) -> Iterator[str]:
    """The indexes under which uv's cache has this very build."""
    name, version = package.name, package.version
    for pattern in (
        f"wheels-v*/{{pypi,index/*}}/{name}/{version}-*",
        f"sdists-v*/{{pypi,index/*}}/{name}/{version}/*/*",
    ):
        for record in globs.existing(cache, f"{pattern}/*.dist-info/RECORD"):
            if set() < _hashes_in(record) <= _hashes_in(f"{package.metadata}/RECORD"):
                _, first, second, *_ = paths.relative(record, cache).split("/")
                yield first if first == "pypi" else f"{first}/{second}"


def _hashes_in(record: str) -> set[str]:
    return set(_HASH_IN_RECORD.findall(text_of(record, LARGEST)))


def _content_of(page: str) -> bytes:
    with suppress(OSError):
        return textfile.read_bytes(page, LARGEST)
    return b""


def _unpacked(page: bytes) -> bytes:
    """pip keeps the page as it was sent, and older releases put the headers around it."""
    with suppress(zlib.error, ValueError):
        return zlib.decompressobj(wbits=31).decompress(page[page.index(_GZIP) :], LARGEST)
    return page


def _lists(page: bytes, package: Package) -> bool:
    return bool(re.search(rb"-%b(-|\.tar|\.zip)" % re.escape(package.version.encode()), _unpacked(page)))
