"""From a match to a find: its project, its unit, its doubts, and what the guard is to ask of it."""

import os
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from dua_clean.model import paths
from dua_clean.model.candidate import Find, Kind, Policy
from dua_clean.model.description import Inspection
from dua_clean.model.evidence import Evidence
from dua_clean.model.host import SECRET_NAMES
from dua_clean.model.lazy import lazy
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold, proof, refuse, review
from dua_clean.model.rule import Rule
from dua_clean.scan.artifacts import rules
from dua_clean.scan.artifacts.matching import Match, matcher_for
from dua_clean.scan.artifacts.places import Place
from dua_clean.system import globs, locations, markers
from dua_clean.system.markers import first_present
from dua_clean.tools import catalog
from dua_clean.tools.shared import way_back

# Directories in a project that hold its environments or its builds, one level down.
_HOLDERS = re.compile(r"\.direnv|\.hatch|\.?(v?envs|virtualenvs|builds?|out|targets?)|_build")
# Only its own tool makes a directory with such a name.
_is_telling = re.compile(r"\.").match
_FETCHED = "dua_clean.tools.shared.fetched"


class Offers:
    """It remembers the workspaces that it has read, so use one only for a moment."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._home = scope, scope.host.home
        self._artifacts = matcher_for(scope)
        self._installs: dict[tuple[str, str], tuple[str, ...]] = {}

    def recognise(self, path: str, root: str) -> Find | Reason:
        """The find that discovery would make of `path` now, or why it would make none."""
        place, reached, match = self._artifacts.descend(path)
        if match and reached != path:
            return refuse(Code.INSIDE, match.around(reached))
        if match and (find := self.offer(path, match, place, root)):
            return find
        if secrets := SECRET_NAMES.intersection(path.lower().split("/")):
            return refuse(
                Code.PROTECTED, f"nothing under {min(secrets)} is ever removed: it holds credentials"
            )
        if place.installed and not paths.within(root, place.installed) and (match or place.installed != path):
            return refuse(Code.INSTALLED, f"{place.installed} holds installed software, not projects")
        if match and match.rule is None:
            return refuse(Code.UNRECOGNISED, f"it is {match.what}")
        if match:
            return refuse(Code.UNRECOGNISED, f"{match.what}, but only --names {paths.name(path)} offers it")
        return refuse(Code.UNRECOGNISED, self._artifacts.what_is_missing(paths.name(path)))

    def offer(self, path: str, match: Match, place: Place, root: str) -> Find | None:
        rule = match.rule
        if rule is None or not match.wanted:
            return None
        installed = place.installed and not self._is_shared_target(path, rule, place)
        if installed and not paths.within(root, place.installed or ""):
            return None
        owner = project = self._project(rule, match.home_of_markers, place)
        unit: tuple[str, ...] = ()
        if rule.together:
            unit = tuple(filter(_is_directory, (f"{project}/{name}" for name in rule.together)))
        group = (
            place.repository if place.repository and not paths.within(self._home, place.repository) else ""
        )
        if rule.workspace and (workspace := self._workspace_around(path, project, rule)):
            group, unit = project, _ = workspace  # a process in any member, or a change, counts for all
        closed = match.what == markers.CLOSED
        reasons = [hold(Code.UNREADABLE, match.what) if closed else proof(Code.RULE, match.what)]
        reasons += _doubts(rule, owner, path)
        if installed:
            reasons.append(review(Code.INSTALLED, f"{place.installed} usually holds installed software"))
        policy = _policy((rule, *match.also), tuple(_without_git(rule, project, path)))
        if rule.locks_in_tmp:
            policy = policy._replace(locks=(*policy.locks, self._lock_in_tmp(path)))
        return Find(
            path=path,
            kind=Kind.ARTIFACT,
            rule=rule.name,
            ecosystem=rule.ecosystem,
            label=paths.name(owner) or "/",
            root=root,
            reasons=tuple(reasons),
            rebuild=rule.rebuild,
            project=project,
            repository=place.repository,
            policy=policy,
            unit=unit if len(unit) > 1 and path in unit else (),
            group=group,
        )

    def _workspace_around(self, path: str, project: str, rule: Rule) -> tuple[str, tuple[str, ...]] | None:
        """The root of its workspace, and all the directories of that install."""
        for root in (project, *paths.ancestors(project)):
            if rule.workspace is None or paths.within(self._home, root):
                break
            if (key := (rule.name, root)) not in self._installs:
                self._installs[key] = rule.workspace(root)
            if path in self._installs[key]:
                return root, self._installs[key]
        return None

    def _is_shared_target(self, path: str, rule: Rule, place: Place) -> bool:
        """Unlike that of a plugin built from its source, which runs from there."""
        if not rule.moved_to or first_present(paths.parent(path), rule.beside):
            return False
        host = catalog.with_settings(self._scope.host)
        is_usual = place.installed in locations.locate(rule.shared_in, host)
        return is_usual or path in locations.locate(rule.moved_to, host)

    def _project(self, rule: Rule, above: str, place: Place) -> str:
        if rule.nested:
            return place.project or self._above_packages(above)
        while rule.any_name and _HOLDERS.fullmatch(paths.name(above)):
            if paths.within(self._home, paths.parent(above)) or first_present(
                above, rule.manifests + rule.beside
            ):
                break
            above = paths.parent(above)
        return above

    def _above_packages(self, directory: str) -> str:
        """Where Python would import `directory` from: the best guess at a project with no manifest."""
        while os.path.isfile(directory + "/__init__.py"):
            if paths.within(self._home, paths.parent(directory)):
                break
            directory = paths.parent(directory)
        return directory

    def _lock_in_tmp(self, path: str) -> str:
        name = os.fsdecode(os.fsencode(re.sub("[/:]", "_", path) + ".lock")[-255:])
        lock = os.path.join(os.path.realpath(self._scope.host.env.get("TMPDIR") or "/tmp"), name)
        return globs.escape(os.path.relpath(lock, path))


def _is_directory(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


@lru_cache(maxsize=256)
def _policy(matching: tuple[Rule, ...], without_git: tuple[Reason, ...]) -> Policy:
    return Policy(
        must_be_ignored=True,
        without_git=without_git,
        precious=tuple(rule.precious for rule in matching if rule.precious),
        data=tuple(dict.fromkeys(rule.data for rule in matching if rule.data)),
        locks=tuple(lock for rule in matching for lock in rule.locks),
        locks_are_builds=True,
        inspections=tuple(_inspections(matching)),
        salvaged=True,
        evidence=tuple(_evidence(matching)),
        private=tuple(rule.private for rule in matching if rule.private),
        trim=matching[0].trim,
    )


def _evidence(matching: tuple[Rule, ...]) -> Iterator[Callable[..., Evidence]]:
    for rule in matching:
        if rule.evidence:
            yield rule.evidence
        if rule.clones:
            yield partial(lazy(_FETCHED, "evidence"), rule.clones)


def _inspections(matching: tuple[Rule, ...]) -> Iterator[Inspection]:
    for rule in matching:
        if rule.record:
            yield rule.record
        if rule.clones:
            yield Inspection(partial(lazy(_FETCHED, "describe"), rule.clones))
    if matching[0].way_back:
        yield way_back.inspection(matching[0].way_back)


def _doubts(rule: Rule, project: str, path: str) -> Iterator[Reason]:
    if rule.manifests and not first_present(project, rule.manifests):
        yield review(Code.NO_MANIFEST, f"no {_some(rule.manifests)} says how to install it again")
    if rule.source and (source := first_present(path, rule.source)):
        yield refuse(Code.SOURCE_INSIDE, f"it holds {source}, so it is source and not output")
    if rule.survivors:
        yield review(Code.OUTPUT, "its tool never empties it, so it may hold what a rebuild would not make")
    if rule is rules.TAGGED:
        yield review(Code.TAG_ONLY, "only a CACHEDIR.TAG speaks for it, and people tag data too")


def _without_git(rule: Rule, project: str, path: str) -> Iterator[Reason]:
    if rule is rules.NAMED:
        yield review(Code.NO_EVIDENCE, "it has no marker, and no Git rule vouches for it")
    elif rule is rules.TAGGED:
        yield refuse(Code.NO_EVIDENCE, "a CACHEDIR.TAG counts only where a Git rule vouches for it")
    elif rule.recipes and not first_present(project, rule.recipes):
        yield review(Code.NO_MANIFEST, f"there is no {_some(rule.recipes)}, and no Git rule vouches for it")
    elif rule.lockfiles and (lockfile := first_present(project, rule.lockfiles)):
        yield proof(Code.LOCKFILE, f"{lockfile} says how to make it again")
    elif rule.lockfiles:
        yield review(Code.NO_LOCKFILE, f"there is no {_some(rule.lockfiles)}, and no Git rule vouches for it")
    if rule.signs and not _is_telling(paths.name(path)) and not first_present(path, rule.signs):
        yield review(
            Code.NO_EVIDENCE, f"nothing in it shows that {rule.name} made it, and no Git rule vouches"
        )


def _some(names: tuple[str, ...]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} or the like"
