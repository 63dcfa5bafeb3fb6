"""Where symlinks lead: those of commands, of installed tools, and of projects that are in use.

Each answer has, for every path that is needed, a sentence on what needs it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import filterfalse

from dua_clean.guard import referrers
from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.system import locations, textfile
from dua_clean.system.memo import Memo
from dua_clean.system.programs import search_path
from dua_clean.system.resolver import Followed
from dua_clean.tools import catalog

_PROJECT_MARKERS = {".git", ".venv", "node_modules", *referrers.SERVED_BY}
_PROJECT_MARKERS |= {name for rule in catalog.RULES if rule.any_name for name in rule.beside + rule.manifests}
# A full path or one upwards: on a line of its own, in a string, or as a typed setting.
_PATH_OUT = re.compile(r"""(?m)(?:^|['"]|:[A-Z]+=)((?:/[^/'"\n]+|\.\.)/[^'"\n]+)""")
_LARGEST_MAP = 64 << 20


class Links:
    def __init__(self, host: Host, memo: Memo) -> None:
        self._host, self._memo = host, memo

    def command_directories(self) -> list[str]:
        usual = (path for place in referrers.COMMANDS for path in locations.spellings(place, self._host))
        return list(
            dict.fromkeys(self._memo.follow(path).end for path in (*search_path(self._host.env), *usual))
        )

    def of_commands(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for directory in self.command_directories():
            found |= self._memo.get(self._of_commands, directory)
        return found

    def of_installs(self) -> dict[str, str]:
        return self._memo.get(self._of_dotfiles) | self._memo.get(self._of_installs)

    def of_environments(self) -> dict[str, str]:
        """What those that serve no one project load code from."""
        return self._memo.get(self._of_environments)

    def of_projects(self, users: Mapping[str, str]) -> dict[str, str]:
        """Of the projects around these paths, each of which has its user's name."""
        return {
            place: f"{link} leads to it, and {who} uses that project"
            for directory, who in paths.by_directory(zip(users.values(), users, strict=True)).items()
            if not paths.within(self._host.home, directory)
            for place, link in self._memo.get(self._of_project, directory).items()
        }

    def needed_by(self, followed: Followed, seen: set[str] | None = None) -> Iterator[str]:
        """The places on a trail, and what the package that it ends in needs, linked ones included."""
        seen = set() if seen is None else seen
        yield from followed.places
        for directory in (
            (followed.end, *paths.ancestors(followed.end))[followed.is_file :] if followed.status else ()
        ):
            if paths.within(self._host.home, directory) or directory in seen:
                break
            seen.add(directory)
            for manifest, dependencies in referrers.SERVED_BY.items():
                if self._memo.follow(f"{directory}/{manifest}").is_file:
                    yield from self._memo.follow(f"{directory}/{dependencies}").places
                    if directory == followed.end:
                        yield from self._entry_points(directory, manifest)
                    for linked in map(self._memo.follow, self._packages(directory)):
                        if not paths.within(linked.end, directory):
                            yield from self.needed_by(linked, seen)

    def _entry_points(self, package: str, manifest: str) -> Iterator[str]:
        """The files that its manifest names, which are often built."""
        from dua_clean.system import mentions  # few links lead to a package

        with suppress(OSError):
            data = textfile.read_bytes(self._memo.follow(f"{package}/{manifest}", content=True).end)
            for settings in mentions.statements(manifest, data):
                named = {value for _, value in settings if "/" in value and " " not in value}
                found = (self._memo.follow(f"{package}/{value}") for value in named)
                yield from (one.end for one in found if one.is_file)

    def _of_commands(self, directory: str) -> dict[str, str]:
        found = {directory: directory} if self._memo.entries(directory) else {}
        found |= self._leaving(directory, filterfalse(_is_another_name, self._links_in(directory)))
        return {place: f"{command} is on PATH and leads into it" for place, command in found.items()}

    def _of_installs(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for install in (path for pattern in referrers.INSTALLS for path in self._memo.glob(pattern)):
            followed, beside = self._memo.follow(install), self._memo.follow(paths.parent(install)).end
            if followed.end == paths.child(beside, paths.name(install)):
                inside = (*self._links_in(f"{followed.end}/bin"), *self._packages(f"{followed.end}/lib"))
                found |= self._leaving(followed.end, inside)
            else:  # a manager's own `latest` or `20` leads to a neighbour, and asks for nothing
                found |= self._leaving(beside, [install])
        for prefix in (path for pattern in referrers.PREFIXES for path in self._memo.glob(pattern)):
            found |= self._leaving(self._memo.follow(prefix).end, self._packages(prefix))
        return {place: f"{link} is installed and leads to it" for place, link in found.items()}

    def _of_environments(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for pattern in (*referrers.INSTALLS, *referrers.ENVIRONMENTS):
            for environment in (self._memo.follow(path).end for path in self._memo.glob(pattern)):
                for place, file in self.load_paths(environment, referrers.ANY_LOAD_PATHS):
                    if not paths.within(place, environment):
                        found[place] = f"{file} depends on it"
        return found

    def load_paths(self, directory: str, patterns: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each place that these files load code from, with the file."""
        for pattern in patterns:
            for file in self._memo.glob(pattern, directory):
                if self._memo.follow(file, content=True).is_file:
                    with suppress(OSError):
                        for path in set(_PATH_OUT.findall(textfile.read_text(file, _LARGEST_MAP))):
                            followed = self._memo.follow(os.path.join(paths.parent(file), path))
                            yield from ((place, file) for place in followed.places)

    def _of_dotfiles(self) -> dict[str, str]:
        found = {}
        for directory in (path for place in referrers.DOTFILES for path in self._memo.glob(place)):
            for link in self._links_in(directory):
                followed = self._memo.follow(link)
                if directory != self._host.home or (followed.is_file and paths.name(link).startswith(".")):
                    found[followed.end] = f"{link} leads to it"
        return found

    def _of_project(self, directory: str) -> dict[str, str]:
        if _PROJECT_MARKERS.isdisjoint(entry.name for entry in self._memo.entries(directory)):
            return {}
        return self._leaving(directory, (*self._packages(directory), *self._links_in(directory)))

    def _leaving(self, owner: str, links: Iterable[str]) -> dict[str, str]:
        """What is needed outside `owner`, and by which link."""
        found: dict[str, str] = {}
        for link in links:
            followed = self._memo.follow(link)
            places = followed.places if paths.within(followed.end, owner) else self.needed_by(followed)
            found |= {place: link for place in places if not paths.within(place, owner)}
        return found

    def _links_in(self, directory: str) -> list[str]:
        return [entry.path for entry in self._memo.entries(directory) if entry.is_symlink()]

    def _packages(self, directory: str) -> Iterator[str]:
        """Those that are links, as a package manager's `link` makes them."""
        for entry in self._memo.entries(f"{directory}/node_modules"):
            if entry.is_symlink():
                yield entry.path
            elif entry.name.startswith("@"):
                yield from self._links_in(entry.path)


def _is_another_name(link: str) -> bool:
    """For its neighbour, which speaks for both. Most links among commands are."""
    with suppress(OSError):
        text = os.readlink(link)
        return "/" not in text and text != ".."
    return False
