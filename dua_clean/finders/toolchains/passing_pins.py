"""Pins that stand among other things in a file. What is not understood there is no fault."""

import re
from collections.abc import Callable

from dua_clean.finders.toolchains import formats
from dua_clean.finders.toolchains.formats import Parsed, Request

_ENVRC = re.compile(
    r"""(?mx)^[^#\n]*?\b(?:
        (?:use|layout)\s+(?P<tool>node|nodejs|nvm|fnm|nodenv|ruby|rbenv|python3?|pyenv|uv|go|java)
        |(?P<manager>nvm|fnm|pyenv|rbenv|nodenv)\s+(?:use|shell|run|exec)
        |(?:use\s+asdf|sdk\s+use|asdf\s+shell)\s+(?P<named>[\w-]+)
        |(?:(?:ASDF|MISE)_)?(?P<variable>[A-Z]+)_VERSION"?[=:]|(?P<other>UV_PYTHON|RUSTUP_TOOLCHAIN)"?[=:]
    )[ \t]*(?P<versions>[^#\n;&|]*)"""
)
_TOOL_OF = {"nvm": "node", "fnm": "node", "nodenv": "node", "rbenv": "ruby", "rustup_toolchain": "rust"}
_TOOL_OF |= dict.fromkeys(("pyenv", "python3", "uv", "uv_python"), "python")
_INSTALL = re.compile(
    r"(?:~|\$HOME|\$\{HOME\}|(?<![\w}])(?=/))(/[^\s:\"']*/(?:installs|versions|candidates|toolchains)/[^\s:\"']+)"
)


def _found(tool: str, expression: str) -> Callable[[str], Parsed]:
    return lambda text: (Request(tool, version) for version in re.findall(expression, text))


gradle = _found(
    "java", r"""(?:JavaLanguageVersion\.of\s*\(|jvmToolchain\s*\(?|toolchainVersion\s*=)\s*["']?(\d+)"""
)
# Any later patch of that release may stand in for the one named.
global_json = _found("dotnet", r'"sdk"\s*:\s*\{[^}]*?"version"\s*:\s*"(\d+\.\d+)')
pipfile = _found("python", r"""(?m)^\s*python(?:_full)?_version\s*=\s*["'](\d[\d.]*)""")
# A lower bound alone is what a library allows, and not what its author uses.
pyproject = _found("python", r"""(?m)^\s*(?:requires-python|python)\s*=\s*["']([^"'\n]*(?:==|~|<)[^"'\n]*)""")


def envrc(text: str) -> Parsed:
    """Or any other file of commands and variables."""
    for words in re.findall(r"(?m)^[^#\n]*?\bmise\s+(?:x|exec|use|shell)\s(.*)", text):
        yield from (Request(*asked) for asked in re.findall(r"([\w:/-]+)@([\w.+-]+)", words))
    for line in _ENVRC.finditer(text):
        name = next(filter(None, line.group("tool", "manager", "named", "variable", "other"))).lower()
        for version in re.findall(
            r"(?<![\w$-])(?:v|python)?(\d[\w.+-]*|lts/[\w*]+|nightly[\d-]*)", line["versions"]
        ):
            yield Request(_TOOL_OF.get(name, name), version)
    for path in _INSTALL.finditer(text):
        yield Request("", path[1] if path[0] == path[1] else f"~{path[1]}")


def file_task(text: str) -> Parsed:
    """The comments at the head of a script that mise runs as a task."""
    lines = re.findall(r"(?m)^(?:#|//|::)\s*(?:MISE|\[MISE\]|mise)\s+(.*)", text)
    if any(line.startswith("tools") for line in lines):
        yield from formats.mise_config("\n".join(lines))


def tool_stub(name: str) -> Callable[[str], Parsed]:
    """A script that is TOML, and names one version. Its tool is its own name unless it says."""

    def parse(text: str) -> Parsed:
        settings = dict(re.findall(r"""(?m)^(?:#|//)?\s*(tool|version)\s*=\s*["']([^"'\n]+)""", text))
        if text:
            yield Request(settings.get("tool", name), settings.get("version", "latest"))

    return parse
