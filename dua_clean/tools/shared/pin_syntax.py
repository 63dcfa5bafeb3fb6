"""Syntax that pin files share. A parser yields what it understood, and a fault for what it did not."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from dua_clean.model.toolchain import Fault, Parsed, Parser, PinFile, Request
from dua_clean.system import formats
from dua_clean.tools.shared import ranges

# Left for `re` to compile when they are used: every run imports this, and few read a pin.
_WELL_KNOWN = r"node(js)?|go(lang)?|rust|ruby|python|java|erlang|elixir|bun|deno|perl|php|terraform"
_KEYWORD = r"system|latest|stable|beta|nightly|lts.*|.*[:/].*"
_WORD = r"(?:path:)?[~./].*|\w[\w.+@:/*-]*"
_TOOL = r"[A-Za-z0-9][\w.@:/-]*(?:\[.*\])?"
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\x1a"))
_QUOTES = "\"'`\u2018\u2019\u201c\u201d"


def lines(text: str) -> Iterator[tuple[str, str]]:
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
    understood = [word for word in words if re.fullmatch(_WORD, word) and word.isprintable()]
    plain = [word for word in words if word != tool and not re.fullmatch(_KEYWORD, word)]
    is_prose = len(plain) > 1 and not re.search(r"\d", text)
    is_noise = any(not word.isascii() and "/" not in word for word in words)
    if is_prose or is_noise or not words or len(understood) < len(words):
        yield Fault(tool, f"{place} is not a version")
    if not is_prose or tool == "python":  # whose words may name environments
        yield from (Request(tool, word) for word in understood if word != tool or len(words) == 1)


def version_file(tool: str) -> Parser:
    """`.ruby-version` and its kin. Every line counts, although some managers read only the first."""

    def parse(text: str) -> Parsed:
        for place, line in lines(text):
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
    for place, line in lines(text):
        tool, *rest = re.split(r"\s*=\s*(?![^\[]*\])|\s+", line, maxsplit=1)
        said: list[Request | Fault] = [Fault(tool, f"{place} is not a tool and a version")]
        if rest and re.fullmatch(_TOOL, tool):
            said = list(requests(tool.rstrip(":"), rest[0], place))
        # On a broken line, the first word may be no tool at all.
        is_trusted = re.fullmatch(_WELL_KNOWN, tool)
        yield from (one if is_trusted or isinstance(one, Request) else one._replace(tool="") for one in said)


def from_toml(tool: str, read: Callable[[dict[str, Any]], Parsed]) -> Parser:
    def parse(text: str) -> Parsed:
        try:
            document = formats.toml(text, parse_float=str)  # python = 3.10 is not 3.1
        except ValueError as error:
            where = re.search(r"\(at .*\)$", str(error))
            yield Fault(tool, f"is not valid TOML {where[0] if where else ''}".strip())
        else:
            yield from read(document)

    return parse


def each(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def found_by(tool: str, expression: str) -> Parser:
    """For pins that stand among other things. What is not understood there is no fault."""
    return lambda text: (Request(tool, version) for version in re.findall(expression, text))


def version_pins(tool: str, *more_names: str) -> PinFile:
    """`.TOOL-version`, and files like it."""
    return PinFile(tool, version_file(tool), (f".{tool}-version", *more_names))
