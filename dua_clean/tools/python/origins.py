"""Whether an environment's packages can be had again, and from where."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from dua_clean.model import paths
from dua_clean.model.options import Scope
from dua_clean.system import globs, locations
from dua_clean.tools import catalog
from dua_clean.tools.python import lockfiles
from dua_clean.tools.python.lockfiles import Locked
from dua_clean.tools.python.packages import SEEDS, Package, file_url, normalised, path_of
from dua_clean.tools.python.virtualenv import LOCKFILES, REQUIREMENTS
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.way_back import has, spelt_from, text_of, why_lost

if TYPE_CHECKING:
    from dua_clean.tools.python.indexes import Indexes

_INDEX_OPTION = re.compile(
    r"(?m)^[ \t]*((?:-[if]|--(?:extra-)?index-url|--find-links|--no-index|--trusted-host)\b.*?)[ \\]*$"
)
_FILE = re.compile(r"(.+?)-(\d[^-]*?)(-.*\.whl|\.tar\.\w+|\.zip)$")
_LOCAL_LINKS = re.compile(r"(?:-f|--find-links)[ =]*(?!https?:|\$)(\S.*)")
_LINKS_SETTING = re.compile(r"(?m)^find[-_]links[ \t]*[=:](.*(?:\n[ \t]+\S.*)*)")
_CONFIGS = (
    *("$PIP_CONFIG_FILE", "<config>/pip/pip.conf", "~/.pip/pip.conf", "/etc/pip.conf"),
    *("$UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml", "/etc/uv/uv.toml"),
)
_HOME_PAGE = re.compile(r"(?im)^(?:Home-page|Project-URL): .*://")
_NOT_FOR_THE_PUBLIC = re.compile(
    r"(?m)^(?:Classifier: Private ::|Requires-Dist: .*@.*://)"
)  # its index refuses these
_BUNDLED_LIBRARY = re.compile(r"-[0-9a-f]{8}\.so")
_DISPOSABLE = {"tmp", ".cache", "Caches", *(name for rule in catalog.RULES for name in rule.directories)} - {
    "vendor"
}
_SIGNS_OF_DISPOSABLE = ("CACHEDIR.TAG", "CMakeCache.txt", "pyvenv.cfg", ".git")  # the last, of a worktree


class Origins:
    def __init__(self, environment: str, project: str | None, scope: Scope) -> None:
        self._environment, self._project, self._scope = environment, project, scope
        self.directory = project or paths.parent(environment)

    def why_lost(self, package: Package) -> str | None:
        if source := package.source:
            why = why_lost(source, self._environment, self._scope)
            return why and f"{package.name} was installed from {source}, which {why}"
        if not package.url and "+" in package.version and not self._says_where(package):
            return f"{package.label} is a special build, and the project does not say whose"
        return None

    def can_be_had(self, package: Package) -> bool:
        """Just as it is, and for as long as anyone may want it back."""
        if not self.can_be_asked_for(package):
            return False
        if not package.url:
            return not _was_compiled_here(package) and not self._may_be_private(package)
        is_wheel = package.source.endswith(".whl")
        return package.url.startswith("file:") and not (is_wheel and self._may_go(package.source))

    def fetched_wheel(self, package: Package) -> str:
        """What an index gave for this version, if that is at hand. A patched build may have replaced it."""
        return self._indexes.wheel_of(package) if package.installer == "pip" and not package.url else ""

    def can_be_asked_for(self, package: Package) -> bool:
        """Not by its name, if there is a sign that no index had it: there the name may be a stranger's."""
        if package.url:
            return not self.why_lost(package)
        if package.version == "0.0.0" or self.why_lost(package):  # as Debian's pkg_resources has it
            return False
        return package.name in SEEDS or self.is_on_offer(package)

    def _may_be_private(self, package: Package) -> bool:
        """With no trace of its index, all that speaks for a package is that a public one has a home page."""
        if package.name in SEEDS or any(
            (package.name, package.version) in its for its in self._wheels.values()
        ):
            return False
        if any(locked.get(package.name, Locked()).version == package.version for locked in self._locks):
            return False
        if (is_known := self._is_from_a_known_index(package)) is not None:
            return not is_known
        metadata = text_of(f"{package.metadata}/METADATA", LARGEST)
        return not _HOME_PAGE.search(metadata) or bool(_NOT_FOR_THE_PUBLIC.search(metadata))

    def _is_from_a_known_index(self, package: Package) -> bool | None:
        if package.installer == "pip":
            return self._indexes.by_pip(package)
        remote = (line for line, place in self._options.items() if not place)
        has_pages_of_links = any(line.startswith(("-f", "--find-links")) for line in remote)
        return self._indexes.by_uv(package, has_pages_of_links) if package.installer == "uv" else None

    @cached_property
    def _locks(self) -> list[dict[str, Locked]]:
        return [lockfiles.read(f"{self.directory}/{name}") for name in LOCKFILES if name.endswith(".lock")]

    @cached_property
    def _indexes(self) -> "Indexes":
        from dua_clean.tools.python.indexes import Indexes  # only a deletion needs it

        registries = (one.registry for locked in self._locks for one in locked.values())
        return Indexes(self._environment, (*self._settings, *self._options, *registries), self._scope.host)

    def _may_go(self, source: str) -> bool:
        """Whether it lies in a build, a cache or the like that does not also hold the environment."""
        physical = os.path.realpath(source)
        return any(
            paths.name(above) in _DISPOSABLE
            or any(os.path.isfile(f"{above}/{sign}") for sign in _SIGNS_OF_DISPOSABLE)
            for above in (physical, *paths.ancestors(physical))
            if not paths.within(self._environment, above)
        )

    def relocated(self, package: Package) -> Package:
        """A project that was moved or copied took its own packages along."""
        source = package.source
        if not package.url.startswith("file:") or paths.within(source, self.directory):
            return package
        if self._first_directory is None or not paths.within(source, self._first_directory):
            return package
        return package._replace(url=file_url(self.directory + source.removeprefix(self._first_directory)))

    @cached_property
    def requirements(self) -> list[str]:
        """The project's requirements files."""
        patterns = REQUIREMENTS if self._project else ()
        found = (path for pattern in patterns for path in globs.existing(self.directory, pattern))
        return [paths.relative(path, self.directory) for path in found]

    @cached_property
    def index_options(self) -> list[str]:
        """Where pip is told to look, but for directories that may go. These can hold passwords."""
        return [line for line, place in self._options.items() if not place or self._stays(place)]

    def is_on_offer(self, package: Package) -> bool:
        """Only uv marks what it took from a directory of wheels. For pip, the settings must do."""
        places = [place for place, its in self._wheels.items() if (package.name, package.version) in its]
        if places:
            return any(map(self._stays, places))
        is_unpacked_by_hand = package.metadata.endswith(".dist-info") and not package.installer
        if is_unpacked_by_hand or has(package.metadata, "uv_cache.json"):
            return False
        if package.installer == "uv" and self._is_from_a_known_index(package) is False:
            return False
        return not self._wheels or (
            "--no-index" not in self._options and all(map(os.path.exists, self._wheels))
        )

    def _stays(self, place: str) -> bool:
        return os.path.exists(place) and not self._may_go(place)

    @cached_property
    def _options(self) -> dict[str, str]:
        """Each line, with the local directory of wheels that it names, if any."""
        texts = (text_of(f"{self.directory}/{name}") for name in self.requirements)
        lines = [line for text in texts for line in _INDEX_OPTION.findall(text)]
        lines += (f"--find-links {file_url(place)}" for place in self._configured_links())
        found = {line: _LOCAL_LINKS.fullmatch(line) for line in lines}
        return {
            line: os.path.join(self.directory, path_of(one[1]) or one[1]) if one else ""
            for line, one in found.items()
        }

    @cached_property
    def _settings(self) -> list[str]:
        own = (f"{self.directory}/{name}" for name in ("uv.toml", "pyproject.toml", "Pipfile", "tox.ini"))
        files = (f"{self._environment}/pip.conf", *own, *locations.locate(_CONFIGS, self._scope.host))
        return list(map(text_of, files))

    def _configured_links(self) -> Iterator[str]:
        values = [value for text in self._settings for value in _LINKS_SETTING.findall(text)]
        values += (self._scope.host.env.get(name, "") for name in ("PIP_FIND_LINKS", "UV_FIND_LINKS"))
        words = re.findall(r"""[^\s,"'\[\]]+""", " ".join(values))
        return filter(os.path.isdir, (os.path.join(self.directory, path_of(word) or word) for word in words))

    @cached_property
    def _wheels(self) -> dict[str, set[tuple[str, str]]]:
        """By directory, the names and versions that it has."""
        places = filter(None, self._options.values())
        files = {place: map(_FILE.match, globs.readable_names(place)) for place in places}
        return {place: {(normalised(one[1]), one[2]) for one in its if one} for place, its in files.items()}

    @cached_property
    def _first_directory(self) -> str | None:
        """Where its project was when it was made."""
        name = re.escape(spelt_from(self.directory, self._environment))
        script = text_of(f"{self._environment}/bin/activate")
        made = re.search(rf"""(?m)VIRTUAL_ENV=["']?(/.*)/{name}["']?$""", script)
        return made[1] if made else None

    def _says_where(self, package: Package) -> bool:
        """The public index takes no version with a `+`."""
        if self.index_options or has(self._environment, "pip.conf"):
            return True
        locks = (name for name in LOCKFILES if name.endswith(".lock"))
        return any(package.version in text_of(f"{self.directory}/{name}", LARGEST) for name in locks)


def _was_compiled_here(package: Package) -> bool:
    """The public index takes no `linux_*` wheel. Some that bundle libraries were only renamed for it."""
    platforms = re.findall(r"(?m)^Tag: .*-(\w+)", text_of(f"{package.metadata}/WHEEL"))
    if has(package.metadata, "uv_build.json"):
        return "any" not in platforms
    is_for_here = bool(platforms) and all(one.startswith("linux_") for one in platforms)
    return is_for_here and not _BUNDLED_LIBRARY.search(text_of(f"{package.metadata}/RECORD", LARGEST))
