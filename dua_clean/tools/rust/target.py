"""A Cargo target: its record, and the builds that make it again."""

import os
import re
from collections.abc import Iterator

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree
from dua_clean.model.reasons import Code, Reason, proof
from dua_clean.model.recipe import Recipe, Step
from dua_clean.model.visit import Visit
from dua_clean.system import formats, markers, textfile
from dua_clean.tools.rust.settings import Places, Settings
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.way_back import AFTER_INSTALLS, WayBack, has, spelt_from, table, text_of

_PROFILES = {"debug": (), "release": ("--release",)}
_PLATFORM = re.compile(r"(x86_64|i.86|aarch64|arm|thumb|wasm|riscv|powerpc|s390x|xtensa)\w*-[\w.-]+")


def record(find: Find, tree: Tree, visit: Visit) -> Iterator[Reason]:
    if has(find.path, ".rustc_info.json"):
        try:
            formats.json(textfile.read_text(f"{find.path}/.rustc_info.json", LARGEST) or "{}", object)
        except ValueError as error:
            raise ValueError(".rustc_info.json is damaged") from error
        yield proof(Code.RECORD, "Cargo left .rustc_info.json in it")


def way_back(find: Find, visit: Visit) -> WayBack | None:
    """One build for each profile and platform that it holds. A shared target has no one project."""
    settings = Settings(visit.scope.host)
    projects = [one for one in paths.ancestors(find.path) if has(one, "Cargo.toml")]
    project = next((one for one in projects if find.path in settings.places(one)), find.project)
    if project is None or not has(project, "Cargo.toml"):
        return None
    words, env = ["cargo", "build", *(["--locked"] if has(project, "Cargo.lock") else [])], []
    name, places = spelt_from(project, find.path), settings.places(project)
    if _is_build_dir(find.path, places):
        env.append(("CARGO_BUILD_BUILD_DIR", find.path))
    elif name != "target" or find.path != places.target:
        words += ("--target-dir", name)
    platforms = ["", *sorted(filter(_PLATFORM.fullmatch, os.listdir(find.path)))]
    builds = {
        directory: Step(
            (*words, *options, *(("--target", platform) if platform else ())), project, tuple(env)
        )
        for platform in platforms
        for profile, options in _profiles(project).items()
        if os.path.lexists(directory := os.path.join(find.path, platform, profile))
    } or {find.path: Step(tuple(words), project, tuple(env))}

    def recipe() -> Recipe:
        steps = (step._replace(words=(*step.words, *_features(at, project))) for at, step in builds.items())
        return Recipe(tuple(steps), stage=AFTER_INSTALLS, unpack_first=True)

    return WayBack(tuple(builds.values()), recipe)


def _features(profile: str, project: str) -> Iterator[str]:
    """The options that choose those of the last build of the project's own package."""
    from dua_clean.tools.rust import units  # a listing never needs them

    try:
        manifest = formats.toml(text_of(f"{project}/Cargo.toml"))
    except ValueError:
        return
    name, declared = formats.at(manifest, "package", "name"), table(manifest.get("features"))
    own = (one for one in units.of(profile) if one.package == name and one.number is not None)
    built = (one for one in own if paths.name(one.record).startswith(("bin-", "lib-")) and not one.is_check)
    if last := max(built, key=lambda one: one.finished, default=None):
        if "default" in declared and "default" not in last.features:
            yield "--no-default-features"
        implied = {other for one in last.features for other in declared.get(one, ())}
        if chosen := [one for one in last.features if one not in {"default", *implied}]:
            yield from ("--features", ",".join(chosen))


def _is_build_dir(path: str, places: Places) -> bool:
    """It has only the units. A variable may have said so, which is not set now."""
    if path in places:
        return path != places.target
    has_programs = markers.first_present(path, ("*/*.d",))
    has_units = has(path, ".rustc_info.json")
    return (
        has_units
        and not has_programs
        and has(places.target, "CACHEDIR.TAG")
        and not has(places.target, ".rustc_info.json")
    )


def _profiles(project: str) -> dict[str, tuple[str, ...]]:
    """By their directories."""
    custom = re.findall(r"(?m)^\[profile\.(\w[\w-]*)\]", text_of(f"{project}/Cargo.toml"))
    return {name: ("--profile", name) for name in custom} | _PROFILES
