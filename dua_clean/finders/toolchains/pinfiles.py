"""Which files hold pins, and the reading of one."""

import os
import re
from typing import NamedTuple

from dua_clean import paths
from dua_clean.evidence import cloud
from dua_clean.finders.toolchains import formats, passing_pins
from dua_clean.finders.toolchains.pins import DELAYED, Doubt, Evidence, Origin, Pin
from dua_clean.model.host import Host
from dua_clean.textfile import read_text


class PinFile(NamedTuple):
    tool: str  # what it holds when it cannot be read; empty for every tool
    parse: formats.Parser


def version_file(tool: str) -> PinFile:
    return PinFile(tool, formats.version_file(tool))


TOOL_VERSIONS = PinFile("", formats.tool_versions)
MISE = PinFile("", formats.mise_config)
_GRADLE = PinFile("java", passing_pins.gradle)
_TASK = PinFile("", passing_pins.file_task)
RUSTUP_SETTINGS = PinFile("rust", formats.rustup_settings)

_NAMES = {
    **{f".{tool}-version": version_file(tool) for tool in formats.WITH_VERSION_FILE},
    ".tool-versions": TOOL_VERSIONS,
    ".sdkmanrc": TOOL_VERSIONS,
    ".nvmrc": version_file("node"),
    ".python-versions": version_file("python"),
    ".rbenv-version": version_file("ruby"),
    ".exenv-version": version_file("elixir"),
    ".bazelversion": version_file("bazel"),
    "Gemfile": PinFile("ruby", formats.gemfile),
    "gems.rb": PinFile("ruby", formats.gemfile),
    "package.json": PinFile("node", formats.package_json),
    "go.mod": PinFile("go", formats.go_mod),
    "go.work": PinFile("go", formats.go_mod),
    "rust-toolchain": PinFile("rust", formats.rust_toolchain),
    "rust-toolchain.toml": PinFile("rust", formats.rust_toolchain),
    ".envrc": PinFile("", passing_pins.envrc),
    "global.json": PinFile("dotnet", passing_pins.global_json),
    "pyproject.toml": PinFile("python", passing_pins.pyproject),
    "Pipfile": PinFile("python", passing_pins.pipfile),
    "gradle-daemon-jvm.properties": _GRADLE,
    "mise.toml": MISE,
    ".mise.toml": MISE,
}
_RENAMED_BY = {
    "ASDF_TOOL_VERSIONS_FILENAME": TOOL_VERSIONS,
    "ASDF_DEFAULT_TOOL_VERSIONS_FILENAME": TOOL_VERSIONS,
    "MISE_DEFAULT_TOOL_VERSIONS_FILENAME": TOOL_VERSIONS,
    "MISE_OVERRIDE_TOOL_VERSIONS_FILENAMES": TOOL_VERSIONS,
    "MISE_DEFAULT_CONFIG_FILENAME": MISE,
    "MISE_OVERRIDE_CONFIG_FILENAMES": MISE,
}
MISE_SUFFIXES = (".toml", ".lock")
SUFFIXES = (*MISE_SUFFIXES, ".gradle", ".gradle.kts")
_TASKS = re.compile(r"/\.?mise[-/]tasks/")
_DELAY = re.compile(r"minimum_release_age|install_before")
_MISE_PATH = re.compile(r"/\.?(mise|rtx)((/config)?(\.[^/]+)?|/conf\.d/[^/]+)\.(toml|lock)$")
_INTERPRETER_KEYS = ("home", "executable", "base-prefix", "base-executable")


def known_names(host: Host) -> dict[str, PinFile]:
    renamed = {
        paths.name(name): kind
        for variable, kind in _RENAMED_BY.items()
        for name in host.env.get(variable, "").split(":")
        if name
    }
    return renamed | _NAMES


def holds_tasks(directory: str) -> bool:
    return "tasks" in directory and bool(_TASKS.search(directory + "/"))


def kind_of(path: str) -> PinFile | None:
    """Of a file whose name alone does not say."""
    if _MISE_PATH.search(path):
        return MISE
    if holds_tasks(paths.parent(path)):
        return _TASK
    return _GRADLE if path.endswith((".gradle", ".gradle.kts")) else None


def text_of(path: str, tool: str, evidence: Evidence) -> str:
    """A file's text. An absent file is empty, but a dangling link may lead to an unmounted volume."""
    try:
        return read_text(path)
    except OSError as error:
        if not isinstance(error, FileNotFoundError | NotADirectoryError) or os.path.islink(path):
            evidence.unreadable(tool, path, error)
        return ""


def read(path: str, kind: PinFile, origin: Origin, host: Host, evidence: Evidence) -> None:
    text = "" if cloud.is_placeholder(path, host) else text_of(path, kind.tool, evidence)
    if kind is MISE and _DELAY.search(text):
        evidence.aliases[DELAYED] = path
    record(kind.parse(text), path, origin, host, evidence)


def record(parsed: formats.Parsed, source: str, origin: Origin, host: Host, evidence: Evidence) -> None:
    for item in parsed:
        if isinstance(item, formats.Fault):
            evidence.doubts.append(Doubt(item.tool, source, item.text))
        else:
            evidence.pins.append(Pin(item.tool, _request(item.version, source, host), source, origin))


def _request(version: str, source: str, host: Host) -> str:
    """The request as a manager would store it, or as a physical path."""
    if version.startswith(("path:", "/", "~/", "./", "../")):
        named = host.expand(re.sub(r"^path:|\0", "", version).replace("$HOME", "~", 1))
        return os.path.realpath(os.path.join("/", os.path.dirname(source), named))
    if version.startswith(("ref:", "tag:", "branch:", "rev:")):
        return re.sub("[:/]", "-", version)
    return re.sub(r"^(prefix|latest):(?=.)|/envs/.*", "", version)


def read_environment(directory: str, origin: Origin, evidence: Evidence) -> None:
    """Pin the interpreter that a virtualenv was made from."""
    source = paths.child(directory, "pyvenv.cfg")
    text = text_of(source, "python", evidence)
    settings = (line.partition("=") for line in text.split("\n"))
    values = {key.strip().lower(): value.strip().strip("\"'") for key, _, value in settings}
    version = values.get("version", values.get("version_info", ""))
    named = [values.get(key, "") for key in _INTERPRETER_KEYS]
    # `home` may be a directory of links, such as ~/.local/bin; the environment's own link tells which.
    if os.path.islink(python := paths.child(directory, "bin/python")):
        named.append(python)
    elif values.get("home"):
        minor = ".".join(version.split(".")[:2])
        named += [f"{values['home']}/python{suffix}" for suffix in ("", "3", minor)]
    if paths.name(values.get("home", "")) == "shims" and version:  # a shim leads to no install
        evidence.pins.append(Pin("python", ".".join(version.split(".")[:3]), source, origin))
    if text.strip() and not any(named):
        evidence.doubts.append(Doubt("python", source, "names no interpreter"))
    for path in named:
        if path and "\0" not in path:
            target = os.path.realpath(os.path.join(directory, path))
            evidence.pins.append(Pin("python", target, source, origin))


def read_old_environment(source: str, origin: Origin, evidence: Evidence) -> None:
    """Before version 20, virtualenv named its base in `lib/pythonX.Y/orig-prefix.txt` alone."""
    prefix = text_of(source, "python", evidence).strip()
    if prefix.startswith("/") and "\0" not in prefix:
        evidence.pins.append(Pin("python", os.path.realpath(prefix), source, origin))
