"""The way back for Meson and Cargo, and for the rules whose command has nothing to learn from inside."""

import os
import re

from dua_clean.finders.artifacts.way_back.way import (
    AFTER_INSTALLS,
    Way,
    has,
    json_of,
    spelt_from,
    table,
    text_of,
    why_lost,
)
from dua_clean.model.candidate import Find
from dua_clean.model.content import Visit
from dua_clean.model.recipe import Recipe, Step

# Any other value may be a secret.
_HARMLESS = re.compile(
    r"-D((buildtype|optimization|default_library|\w+_std)=.*|[^=]*=(true|false|enabled|disabled|auto))"
)
_PROFILES = {"debug": (), "release": ("--release",)}
_PLATFORM = re.compile(r"(x86_64|i.86|aarch64|arm|thumb|wasm|riscv|powerpc|s390x|xtensa)\w*-[\w.-]+")
# By rule, the file that must be in the project and the command, which rewrites no lockfile.
_COMMANDS = {
    "pypackages": ("pdm.lock", "pdm sync"),
    "pixi": ("pixi.lock", "pixi install --frozen"),
    "composer": ("composer.lock", "composer install"),
    "bundler": ("Gemfile.lock", "env BUNDLE_FROZEN=true BUNDLE_PATH=vendor/bundle bundle install"),
    "cocoapods": ("Podfile.lock", "pod install --deployment"),
    "mix-deps": ("mix.lock", "mix deps.get --check-locked"),
    "terraform": (".terraform.lock.hcl", "terraform init -backend=false -lockfile=readonly"),
}
# These are only shown, because a build's script may write anywhere in the project.
_WRAPPERS = {"gradle": ("gradlew", "build"), "maven": ("mvnw", "package")}


def meson(find: Find, visit: Visit) -> Way | None:
    directories = table(json_of(f"{find.path}/meson-info/meson-info.json").get("directories"))
    source = str(directories.get("source", find.project))
    if directories.get("build", find.path) != find.path and find.project and has(find.project, "meson.build"):
        source = find.project  # it was moved or copied
    if not os.path.isabs(source) or why_lost(source, find.path, visit.scope):
        return None
    given, _, properties = text_of(f"{find.path}/meson-private/cmd_line.txt").partition("[properties]")
    options = [f"-D{name}={value}" for name, value in re.findall(r"(?m)^(\S+) = ?(.*)$", given)]
    shown = [option for option in options if _HARMLESS.fullmatch(option)]
    for kind, files in re.findall(r"(?m)^(cross|native)_file = (.*)$", properties):
        shown += (f"--{kind}-file={file}" for file in re.findall(r"'(.*?)'", files))
    name = spelt_from(source, find.path)
    setup, compile_it = (
        Step(("meson", "setup", name, *shown), source),
        Step(("meson", "compile", "-C", name), source),
    )
    whole = setup._replace(private=tuple(option for option in options if option not in shown))
    return Way([setup, compile_it], lambda: Recipe((whole, compile_it), stage=AFTER_INSTALLS))


def cargo(find: Find, visit: Visit) -> Way | None:
    """One build for each profile and platform that it holds. A shared target has no one project."""
    project = find.project
    if project is None or not has(project, "Cargo.toml"):
        return None
    words = ["cargo", "build", *(["--locked"] if has(project, "Cargo.lock") else [])]
    if (name := spelt_from(project, find.path)) != "target":
        words += ("--target-dir", name)
    platforms = ["", *sorted(filter(_PLATFORM.fullmatch, os.listdir(find.path)))]
    steps = tuple(
        Step((*words, *options, *(("--target", platform) if platform else ())), project)
        for platform in platforms
        for profile, options in _PROFILES.items()
        if has(f"{find.path}/{platform}", profile)
    ) or (Step(tuple(words), project),)
    return Way(steps, lambda: Recipe(steps, stage=AFTER_INSTALLS))


def by_rule(find: Find, visit: Visit) -> Way | None:
    if (project := find.project) is None:
        return None
    if (wrapper := _WRAPPERS.get(find.rule)) and has(project, wrapper[0]):
        return Way([Step((f"./{wrapper[0]}", wrapper[1]), project)])
    lockfile, command = _COMMANDS.get(find.rule, ("", ""))
    if not command or not has(project, lockfile):
        return None
    steps = (Step(tuple(command.split()), project),)
    return Way(steps, lambda: Recipe(steps))
