"""The syntax of each pin file. A parser yields what it understood, and a fault for what it did not."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from dua_clean import textfile
from dua_clean.finders.toolchains import ranges


class Request(NamedTuple):
    tool: str
    version: str


class Fault(NamedTuple):
    tool: str  # empty if it could be about any tool
    text: str  # never quotes the file, which may be a link to anything


Parsed = Iterator[Request | Fault]
Parser = Callable[[str], Parsed]

# The tools that have a `.<tool>-version` file.
WITH_VERSION_FILE = (
    *("ruby", "node", "python", "go", "java", "erlang", "elixir", "crystal", "bun", "deno", "perl", "php"),
    *("lua", "swift", "zig", "scala", "terraform", "terragrunt", "opentofu", "packer"),
)
_WELL_KNOWN = frozenset((*WITH_VERSION_FILE, "nodejs", "golang", "rust"))
_KEYWORD = re.compile(r"system|latest|stable|beta|nightly|lts.*|.*[:/].*")
_WORD = re.compile(r"(?:path:)?[~./].*|\w[\w.+@:/*-]*")
_TOOL = re.compile(r"[A-Za-z0-9][\w.@:/-]*(?:\[.*\])?")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\x1a"))
_QUOTES = "\"'`\u2018\u2019\u201c\u201d"


def _lines(text: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.translate(_INVISIBLE).split("\n"), 1):
        if content := line.partition("#")[0].strip():
            yield f"line {number}", content


def requests(tool: str, text: str, place: str) -> Parsed:
    """The versions in one value: a range, or any number of words."""
    text = text.strip().strip(_QUOTES)
    bounds = re.sub(r"^[a-z]+@?\s*(?=[<>=~!])", "", text)  # uv's cpython>=3.12
    if ranges.is_range(bounds):
        yield Request(tool, bounds)
        return
    words = [word.strip(_QUOTES) for word in re.split(r"[\s,;]+", text) if word]
    understood = [word for word in words if _WORD.fullmatch(word) and word.isprintable()]
    plain = [word for word in words if word != tool and not _KEYWORD.fullmatch(word)]
    is_prose = len(plain) > 1 and not re.search(r"\d", text)
    is_noise = any(not word.isascii() and "/" not in word for word in words)
    if is_prose or is_noise or not words or len(understood) < len(words):
        yield Fault(tool, f"{place} is not a version")
    if not is_prose or tool == "python":  # whose words may name environments
        yield from (Request(tool, word) for word in understood if word != tool or len(words) == 1)


def version_file(tool: str) -> Parser:
    """`.ruby-version` and its kin. Every line counts, although some managers read only the first."""

    def parse(text: str) -> Parsed:
        for place, line in _lines(text):
            if setting := re.fullmatch(r"([\w-]+)\s*=(?!=)\s*(.*)", line):  # nvm allows and ignores these
                if setting[1] == tool:
                    yield from requests(tool, setting[2], place)
                elif tool != "node":
                    yield Fault(tool, f"{place} is not a version")
            else:
                yield from requests(tool, re.sub(r"(?<=\d):", " ", line.replace(":latest", "")), place)

    return parse


def tool_versions(text: str) -> Parsed:
    """`.tool-versions`, and `.sdkmanrc`, which has `=` for the space."""
    for place, line in _lines(text):
        tool, *rest = re.split(r"\s*=\s*(?![^\[]*\])|\s+", line, maxsplit=1)
        said: list[Request | Fault] = [Fault(tool, f"{place} is not a tool and a version")]
        if rest and _TOOL.fullmatch(tool):
            said = list(requests(tool.rstrip(":"), rest[0], place))
        # On a broken line, the first word may be no tool at all.
        is_trusted = tool in _WELL_KNOWN
        yield from (one if is_trusted or isinstance(one, Request) else one._replace(tool="") for one in said)


def gemfile(text: str) -> Parsed:
    """Only an exact, quoted version: the rest is a range, or Ruby code that would have to be run."""
    uncommented = re.sub(r"(?ms)^=begin\b.*?^=end\b", "", text)
    code = re.sub(r"([,(\\])\n", r"\1 ", "\n".join(line for _, line in _lines(uncommented)))
    for arguments in re.findall(r"(?m)(?:^|;|\bthen\b)[ \t]*ruby\b[ \t(\\]*(.*)", code):
        options = dict(re.findall(r"""(engine(?:_version)?)["']?\s*(?::|=>)\s*["':]([\w.-]+)""", arguments))
        exact = re.match(r"""(["'])\s*=?\s*(\d[\w.-]*)\s*\1""", arguments)
        if options.get("engine", "ruby") != "ruby":
            yield Request("ruby", "-".join(filter(None, (options["engine"], options.get("engine_version")))))
        elif exact:
            yield Request("ruby", exact[2])


def package_json(text: str) -> Parsed:
    if not re.search(r'"(engines|devEngines|volta|packageManager)"', text):
        return  # most have none, and need not be valid
    try:
        package = json.loads(text)
    except (ValueError, RecursionError):
        yield Fault("node", "is not valid JSON")
        return
    wanted = [_at(package, "engines", "node"), _at(package, "volta", "node")]
    for version in wanted:
        if isinstance(version, str) and version.strip():
            yield from requests("node", version, "its Node version")
    others = [(tool, _at(package, "engines", tool)) for tool in ("bun", "pnpm", "deno")]
    for section in ("runtime", "packageManager"):
        others += (
            (str(_at(one, "name")), _at(one, "version")) for one in _each(_at(package, "devEngines", section))
        )
    for tool, version in others:
        if isinstance(version, str) and version.strip():
            yield from requests(tool, version, f"its version of {tool}")
    if manager := re.match(r"(\w+)@(\d[\w.-]*)", str(_at(package, "packageManager"))):
        yield Request(manager[1], manager[2])


def go_mod(text: str) -> Parsed:
    """`toolchain` names a release. Without one, so does a `go` line that has all three numbers."""
    named = re.findall(r"(?m)^\s*toolchain\s+go(\d[\w.]*)", text)
    for version in named or re.findall(r"(?m)^\s*go\s+(\d+\.\d+\.\d+)", text):
        yield Request("go", version)


def _toml(tool: str, read: Callable[[dict[str, Any]], Parsed]) -> Parser:
    def parse(text: str) -> Parsed:
        try:
            document = textfile.toml(text, parse_float=str)  # python = 3.10 is not 3.1
        except ValueError as error:
            where = re.search(r"\(at .*\)$", str(error))
            yield Fault(tool, f"is not valid TOML {where[0] if where else ''}".strip())
        else:
            yield from read(document)

    return parse


def _mise(document: dict[str, Any]) -> Parsed:
    tasks = _table(document.get("tasks")).values()
    for tools in (document.get("tools", {}), *(_table(_at(task, "tools")) for task in tasks)):
        if not isinstance(tools, dict):
            yield Fault("", "its tools are not a table")
            continue
        for tool, value in tools.items():
            for entry in _each(value):
                yield from _mise_entry(tool, entry)
    for section in ("alias", "tool_alias"):
        for tool, aliases in _table(document.get(section)).items():
            for target in _table(_at(aliases, "versions") or aliases).values():
                yield from _mise_entry(tool, target)


def _mise_entry(tool: str, entry: object) -> Parsed:
    if isinstance(entry, dict):
        scopes = [f"{key}:{entry[key]}" for key in ("path", "prefix", "ref") if key in entry]
        entry = entry.get("version", scopes[0] if scopes else "latest")
    if type(entry) not in (str, int) or "{{" in str(entry) or "{%" in str(entry):
        yield Fault(tool, f"the entry for {tool} is not a plain version")
    elif str(entry).startswith("path:"):
        yield Request(tool, str(entry))
    else:
        yield from requests(tool, str(entry), f"the entry for {tool}")


def _rust_toolchain(document: dict[str, Any]) -> Parsed:
    toolchain = document.get("toolchain")
    if not isinstance(toolchain, dict):
        yield Fault("rust", "has no [toolchain] table")
    elif "channel" in toolchain:
        yield from requests("rust", str(toolchain["channel"]), "its channel")
    elif "path" in toolchain:
        yield Request("rust", f"path:{toolchain['path']}")


def rust_toolchain(text: str) -> Parsed:
    is_toml = any("=" in line or "[" in line for _, line in _lines(text))
    return (_toml("rust", _rust_toolchain) if is_toml else version_file("rust"))(text)


def _rustup_settings(document: dict[str, Any]) -> Parsed:
    default = document.get("default_toolchain", "none")
    for toolchain in (default, *_table(document.get("overrides")).values()):
        if toolchain != "none":
            yield from requests("rust", str(toolchain), "a toolchain in it")


mise_config = _toml("", _mise)
rustup_settings = _toml("rust", _rustup_settings)


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _each(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = _table(value).get(key)
    return value
