"""Recognises project artifacts. Discovery and the re-check take the same steps down a path."""

import os
import re
from collections.abc import Iterator, Set
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from dua_clean import paths, patterns
from dua_clean.finders.artifacts import places
from dua_clean.finders.artifacts.places import Place, Places
from dua_clean.finders.artifacts.rules import NAMED, NEVER_BY_DEFAULT, RULES, TAGGED, VIRTUALENV
from dua_clean.finders.artifacts.way_back import with_way_back
from dua_clean.model.candidate import Find, Kind, Policy
from dua_clean.model.host import TOMBSTONE_PREFIX
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold, proof, refuse, review
from dua_clean.model.rule import Rule
from dua_clean.textfile import read_bytes

_TAG_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"
_MOST_STRAYS = 20_000
_CLOSED = "its marker cannot be read"
_is_glob = re.compile(r"[*?\[]").search


class Match(NamedTuple):
    """A directory that is never searched. It is offered if it has a rule and is `wanted`."""

    what: str
    rule: Rule | None = None
    home_of_markers: str = ""
    wanted: bool = False
    also: tuple[Rule, ...] = ()  # the other rules that match; what any of them protects is protected


class Artifacts:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._home = scope.host.home
        self.places = Places(scope.host)
        self._state_dir = scope.host.state_dir
        self._by_name: dict[str, list[tuple[str, Rule]]] = {}
        self._by_glob: list[tuple[str, Rule]] = []
        for rule in (*RULES, *scope.config.rules):
            for directory in rule.directories:
                if _is_glob(directory):
                    self._by_glob.append((directory, rule))
                else:
                    self._by_name.setdefault(paths.name(directory), []).append((directory, rule))
        self._glob_heads = tuple({re.split(r"[*?\[]", paths.name(glob))[0] for glob, _ in self._by_glob})

    def match_name(self, path: str, name: str) -> Match | None:
        """What a directory is known to be without being listed."""
        options = self._by_name.get(name, [])
        if name.startswith(self._glob_heads):
            options = options + [option for option in self._by_glob if _ends_like(path, option[0])]
        if options and (matches := [m for option in options if (m := self._match_rule(path, *option))]):
            return matches[0]._replace(also=tuple(other.rule for other in matches[1:] if other.rule))
        if name.startswith("."):
            if name.lower() == ".git":
                return Match("Git's own directory")
            if name.startswith(TOMBSTONE_PREFIX):
                return Match("a directory that is being removed")
        return Match("dua-clean's own state") if path == self._state_dir else None

    def _match_rule(self, path: str, directory: str, rule: Rule) -> Match | None:
        if "/" in directory and not _ends_like(path, directory):
            return None
        above = path.rsplit("/", directory.count("/") + 1)[0] or "/"
        wanted = not self._scope.options.names or paths.name(path) in self._scope.options.names
        marker = _markers(rule, above, path)
        return Match(marker, rule, above, wanted) if marker else None

    def match_content(self, path: str, marks: Set[str], place: Place) -> Match | None:
        """What a directory is known to be by the markers in it."""
        if "HEAD" in marks and os.path.isdir(path + "/objects") and os.path.isdir(path + "/refs"):
            return Match("a bare Git repository")
        above, name = paths.parent(path), paths.name(path)
        names = self._scope.options.names
        tagged = (
            "CACHEDIR.TAG" in marks and bool(place.repository) and ".git" not in marks and _is_tagged(path)
        )
        if "pyvenv.cfg" in marks:
            return Match("pyvenv.cfg is inside", VIRTUALENV, above, name in names if names else tagged)
        if tagged and name not in NEVER_BY_DEFAULT and "/.dvc/" not in path:
            return Match("it has a signed CACHEDIR.TAG", TAGGED, above, not names or name in names)
        return None

    def match_named(self, path: str) -> Match | None:
        name = paths.name(path)
        if name not in self._scope.options.names:
            return None
        return Match(f"--names asks for {name}", NAMED, paths.parent(path), True)

    def descend(self, path: str) -> tuple[Place, str, Match | None]:
        """Step from `/` towards `path`: the place, the directory reached, and what stopped us there."""
        place = Place()
        for directory in (*reversed(list(paths.ancestors(path))), path):
            place = self.places.by_name(place, directory)
            searchable = paths.within(self._home, directory)  # whatever home is in, it is a home
            if not searchable and (match := self.match_name(directory, paths.name(directory))):
                return place, directory, match
            marks = places.markers_in(directory)
            if not searchable and (match := self.match_content(directory, marks, place)):
                return place, directory, match
            if directory == path and (match := self.match_named(path)):
                return place, directory, match
            place = self.places.by_content(place, directory, marks)
        return place, path, None

    def offer(self, path: str, match: Match, place: Place, root: str) -> Find | None:
        rule = match.rule
        if rule is None or not match.wanted or (place.installed and not paths.within(root, place.installed)):
            return None
        project = match.home_of_markers
        if rule.nested:
            project = place.project or self._above_packages(project)
        reasons = [hold(Code.UNREADABLE, _CLOSED) if match.what == _CLOSED else proof(Code.RULE, match.what)]
        reasons += _doubts(rule, project, path)
        if place.installed:
            reasons.append(review(Code.INSTALLED, f"{place.installed} usually holds installed software"))
        find = Find(
            path=path,
            kind=Kind.ARTIFACT,
            rule=rule.name,
            ecosystem=rule.ecosystem,
            label=paths.name(project) or "/",
            root=root,
            reasons=tuple(reasons),
            rebuild=rule.rebuild,
            project=project,
            repository=place.repository,
            policy=_policy((rule, *match.also), _without_git(rule, project)),
        )
        return find if rule in self._scope.config.rules else with_way_back(find)

    def _above_packages(self, directory: str) -> str:
        """Where Python would import `directory` from: the best guess at a project with no manifest."""
        while os.path.isfile(directory + "/__init__.py"):
            if paths.within(self._home, paths.parent(directory)):
                break
            directory = paths.parent(directory)
        return directory

    def recognise(self, path: str, root: str) -> Find | Reason:
        """The find that discovery would make of `path` now, or why it would make none."""
        place, reached, match = self.descend(path)
        if match and reached != path:
            what = f"a {match.rule.name} directory" if match.rule else match.what
            return refuse(Code.INSIDE, f"it is inside {reached}, {what}; nothing in there goes on its own")
        if match and (find := self.offer(path, match, place, root)):
            return find
        if place.installed and not paths.within(root, place.installed):
            return refuse(Code.INSTALLED, f"{place.installed} holds installed software, not projects")
        if match and match.rule is None:
            return refuse(Code.UNRECOGNISED, f"it is {match.what}")
        if match:
            return refuse(Code.UNRECOGNISED, f"{match.what}, but only --names {paths.name(path)} offers it")
        return refuse(Code.UNRECOGNISED, self._what_is_missing(paths.name(path)))

    def _what_is_missing(self, name: str) -> str:
        options = self._by_name.get(name, []) + [o for o in self._by_glob if fnmatchcase(name, o[0])]
        needs = [f"{rule.name} needs {needs_of(rule) or directory}" for directory, rule in options]
        if needs:
            return f"it only shares a name with an artifact: {'; '.join(needs)}"
        return f"no rule covers a directory named {name}"


def needs_of(rule: Rule) -> str:
    """A rule's markers, in words."""
    wanted = (rule.beside, "{} beside it"), (rule.inside, "{} inside"), (rule.only, "only {} inside")
    return " and ".join(phrase.format(" or ".join(markers)) for markers, phrase in wanted if markers)


@lru_cache(maxsize=256)
def _policy(rules: tuple[Rule, ...], without_git: Reason | None) -> Policy:
    return Policy(
        must_be_ignored=True,
        without_git=(without_git,) if without_git else (),
        precious=tuple(rule.precious for rule in rules if rule.precious),
        locks=tuple(lock for rule in rules for lock in rule.locks),
        locks_are_builds=True,
    )


def _ends_like(path: str, directory: str) -> bool:
    return fnmatchcase("/".join(path.split("/")[-1 - directory.count("/") :]), directory)


def _markers(rule: Rule, above: str, path: str) -> str | None:
    """The evidence that `rule` applies to `path`, as a sentence; None if some of it is missing."""
    said = []
    for markers, directory, where in ((rule.beside, above, "beside it"), (rule.inside, path, "inside")):
        if markers:
            marker = _first_present(directory, markers)
            if marker is None:
                is_closed = directory is path and os.path.isdir(path) and not os.access(path, os.X_OK)
                return _CLOSED if is_closed else None
            said.append(f"{marker} is {where}")
    if rule.only:
        content = set(_names_in(path)) - {".DS_Store"}
        if not content or not all(name in rule.only and os.path.isdir(f"{path}/{name}") for name in content):
            return None
    return " and ".join(said) or f"only {rule.ecosystem} tools make a {paths.relative(path, above)} directory"


def _first_present(directory: str, markers: tuple[str, ...]) -> str | None:
    for marker in markers:
        is_right_type = os.path.isdir if marker.endswith("/") else os.path.isfile
        for name in _expand(directory, marker.rstrip("/")):
            if is_right_type(f"{directory}/{name}"):
                return name
    return None


def _expand(directory: str, marker: str) -> Iterator[str]:
    if not _is_glob(marker):
        yield marker
        return
    first, _, rest = marker.partition("/")
    names = [first]
    if _is_glob(first):
        # As in the tools themselves, `*.cabal` is not matched by `.cabal`.
        visible = (name for name in _names_in(directory) if name[0] != "." or first[0] == ".")
        names = sorted(name for name in visible if fnmatchcase(name, first))
    for name in names:
        yield from (f"{name}/{below}" for below in _expand(f"{directory}/{name}", rest)) if rest else (name,)


def _names_in(directory: str) -> list[str]:
    try:
        return os.listdir(directory)
    except OSError:
        return []  # no marker, so no offer; discovery reports the directory when it gets there


def _is_tagged(path: str) -> bool:
    tag = path + "/CACHEDIR.TAG"
    try:
        return not os.path.islink(tag) and read_bytes(tag).startswith(_TAG_SIGNATURE)
    except OSError:
        return False


def _doubts(rule: Rule, project: str, path: str) -> Iterator[Reason]:
    if rule.manifests and not _first_present(project, rule.manifests):
        yield review(Code.NO_MANIFEST, f"no {_some(rule.manifests)} says how to install it again")
    if rule.doubtful and (found := _own_work(rule, path)):
        yield review(Code.SOURCE_INSIDE, f"it holds {found}, which may be someone's own work")


def _own_work(rule: Rule, path: str) -> str | None:
    """What `python -m venv .` leaves in the same directory as the environment."""
    doubtful = patterns.from_lines(rule.doubtful)
    todo = sorted(name for name in _names_in(path) if name not in rule.layout)
    for relative in todo:
        is_directory = os.path.isdir(full := f"{path}/{relative}") and not os.path.islink(full)
        pattern = doubtful.match(os.fsencode(relative), is_directory)
        if len(todo) > _MOST_STRAYS or (pattern and not pattern.negated):
            return relative
        if is_directory:
            todo += sorted(f"{relative}/{name}" for name in _names_in(full))
    return None


def _without_git(rule: Rule, project: str) -> Reason | None:
    if rule is NAMED:
        return review(Code.NO_EVIDENCE, "it has no marker, and no Git rule vouches for it")
    if rule is TAGGED:
        return refuse(Code.NO_EVIDENCE, "a CACHEDIR.TAG counts only where a Git rule vouches for it")
    if rule.recipes and not _first_present(project, rule.recipes):
        return review(Code.NO_MANIFEST, f"there is no {_some(rule.recipes)}, and no Git rule vouches for it")
    if not rule.lockfiles:
        return None
    if lockfile := _first_present(project, rule.lockfiles):
        return proof(Code.LOCKFILE, f"{lockfile} says how to make it again")
    return review(Code.NO_LOCKFILE, f"there is no {_some(rule.lockfiles)}, and no Git rule vouches for it")


def _some(names: tuple[str, ...]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} or the like"


matcher_for = lru_cache(maxsize=1)(Artifacts)
