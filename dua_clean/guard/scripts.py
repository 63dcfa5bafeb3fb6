"""Executable files: where programs keep them, and what they start or load."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from dua_clean.guard import referrers, roles
from dua_clean.model import paths
from dua_clean.model.host import SECRET_NAMES, TOMBSTONE_PREFIX, Host
from dua_clean.system import binaries, locations, textfile
from dua_clean.system.memo import Memo
from dua_clean.tools import catalog

_SHORT = 4096
# The program that a wrapper hands over to. pip writes the quoted form.
_HANDS_OVER = re.compile(r"^[ \t']*exec'? (.*)", re.MULTILINE)
_SHELL = re.compile(r"[/ ](ba|da|k|z)?sh\b")
_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s;&|<>="'])+"""
_START = r"(?m)(?:^|&&|\||;)[ \t]*(?:(?:if|then|else|do|!|exec|env|nohup|command) +)*"
_VARIABLE = rf"(?:export +)?\w+={_WORD}"
# What a shell script runs, sources or enters, and the arguments of that.
_COMMAND = re.compile(
    rf"{_START}(?:{_VARIABLE} +)*(?:exec +)?((?:(?:source|\.|cd) +)?{_WORD})(?![^\s;&|<>])([^\n;&|<>]*)"
)
_ASSIGNMENT = re.compile(rf"{_START}({_VARIABLE})")
# The variables that say where commands, libraries and modules are looked for.
_SEARCHED = re.compile(
    r"\b(?:(?:(?:DY)?LD_\w+|PYTHON|NODE_|CLASS|GEM_|LUA_C?)?PATH|LD_PRELOAD|(?:PERL5|RUBY)LIB"
    rf"|(?:JAVA_|GEM_|PYTHON)HOME|VIRTUAL_ENV)={_WORD}"
)
# The innermost piece whose value only a shell can tell, such as `$(dirname "$0")` or `${0%/*}`.
_COMPUTED = re.compile(r"\$\(([^()]*)\)|`([^`]*)`|\$\{\w+(?:\[0\])?(?:%|:[Aah])[^{}]*\}")
_NESTING = 4
_BARE_WORD = re.compile(r"[^/$ ]*").fullmatch
# In other languages, a full path that is loaded or started.
_LOADED = re.compile(
    r"(?:require|import|from|exec\w*|spawn\w*|run\w*|call|Popen|path\.(?:insert|append)|addsitedir|CDLL)"
    r"""[ (\[\d,]+(["']/[^"'\n]+["'])"""
)
_NEEDS_ITS_PACKAGE = re.compile(r"[/ ](?:node|bun|tsx|ts-node|zx)\b")

_DEPTH = 3
_FOR_COMMANDS = ("bin", "hooks", "scripts")  # these are entered one level deeper, however much they hold
_MOST_ENTRIES = 200  # a directory with more holds data
_MAY_BE_A_SCRIPT = re.compile(r"[^.]*|.*\.(?:(?:ba|z)?sh|py|[cm]?js|rb|pl|command|\d+)").fullmatch
NOT_ENTERED = {".git", ".Trash", *SECRET_NAMES, *referrers.DEPENDENCIES}


class Launches(NamedTuple):
    commands: tuple[str, ...] = ()
    assignments: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()


def launches(script: str) -> Launches:
    head = textfile.read_start(script, _SHORT)
    if b"\0" in head and not head.startswith(b"#!"):
        return Launches(libraries=tuple(binaries.library_paths(script, head)))
    return _in_script(head)


@lru_cache(maxsize=32)  # a version manager's shims are all alike
def _in_script(head: bytes) -> Launches:
    """In a short shell script any command may start something. Its arguments may be what it removes."""
    text = os.fsdecode(head)
    first = text[2:].partition("\n")[0].strip() if text.startswith("#!") else ""
    text = re.sub(r"(?m)^[ \t]*#.*", "", text.replace("\\\n", " "))
    if first and not _SHELL.search(first):
        own = ["./package.json"] if _NEEDS_ITS_PACKAGE.search(first) else []
        loaded = (f"node {path}" for path in (_LOADED.findall(text) if '"/' in text or "'/" in text else ()))
        return Launches((first, *own, *loaded))
    for _ in range(_NESTING):  # what is run for its output becomes a line of its own
        text = "\n".join((_COMPUTED.sub("$_computed", text), *map("".join, _COMPUTED.findall(text))))
    commands = [first, *_HANDS_OVER.findall(text)]
    if len(head) == _SHORT:
        return Launches(tuple(commands))
    for program, arguments in _COMMAND.findall(text):
        name = paths.name(program.strip("\"'"))
        if roles.RUNTIMES.fullmatch(name) or name in roles.SHELLS:
            commands.append(program + arguments)
        elif not _BARE_WORD(program):
            commands.append(program)
    return Launches((*commands, *_SEARCHED.findall(text)), tuple(_ASSIGNMENT.findall(text)))


def is_shell(script: str) -> bool:
    first = os.fsdecode(textfile.read_start(script).partition(b"\n")[0])
    return bool(_SHELL.search(first)) if first.startswith("#!") else script.endswith((".sh", ".bash", ".zsh"))


def closed_places(host: Host) -> set[str]:
    """Caches, the homes of tools and the like, which are not searched for the user's programs."""
    return {host.state_dir, *locations.locate((*referrers.KEEP_NOTHING, *catalog.HOMES, "<cache>"), host)}


def in_dot_directories(host: Host, memo: Memo) -> Iterator[str]:
    """The executable files near the top of them."""
    closed = closed_places(host) | memo.resolver.doubtful
    tops, _ = memo.get(_listed, memo, host.home, None)
    todo = [
        (top, _DEPTH + 1 if top == f"{host.home}/.local" else _DEPTH)
        for top in tops
        if paths.name(top)[0] == "."
    ]
    while todo:
        directory, depth = todo.pop()
        name = paths.name(directory)
        is_for_commands = name in _FOR_COMMANDS
        if depth < (0 if is_for_commands else 1):
            continue
        if directory not in closed and name not in NOT_ENTERED and not name.startswith(TOMBSTONE_PREFIX):
            most = None if is_for_commands or depth >= _DEPTH else _MOST_ENTRIES
            below, executables = memo.get(_listed, memo, directory, most)
            todo += ((inner, depth - 1) for inner in below)
            yield from executables


def _listed(memo: Memo, directory: str, most: int | None) -> tuple[list[str], list[str]]:
    """Its directories, and its executable files. Nothing, if it has `most` entries."""
    memo.follow(directory, content=True)
    with suppress(OSError), os.scandir(directory) as listing:
        if len(entries := list(islice(listing, most))) != most:
            files = (
                one for one in entries if one.is_file(follow_symlinks=False) and _MAY_BE_A_SCRIPT(one.name)
            )
            directories = [one.path for one in entries if one.is_dir(follow_symlinks=False)]
            return directories, [one.path for one in files if os.access(one.path, os.X_OK)]
    return [], []
