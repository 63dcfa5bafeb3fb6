"""Where the commands of a Git hook are found. Every branch of a script counts, and nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from dua_clean.guard import referrers, roles
from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.system import textfile
from dua_clean.system.memo import Memo
from dua_clean.tools.table import runners

_LONGEST, _MOST_SCRIPTS, _DEEPEST = 1 << 15, 500, 30
_NOT_RUN = re.compile(r"""(?m)^[ \t]*#.*|<<-?["']?(\w+)(?s:.*?)^\s*\1$""")  # comments and here-documents
# What is quoted, or else the innermost piece whose value only a shell can tell.
_COMPUTED = re.compile(r"\\.|'[^'\n]*'|(?:\$\(([^()]*)\)|`([^`]*)`|\$\{(\w+)(?:\[0\])?%[^{}]*\})")
_TOKEN = re.compile(r"""#.*|[;&|()\n]|(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;&|()"'\\])+""")
_PIECE = re.compile(r"""\$(\w+)|\$\{(\w+)(?::?-([^{}]*))?\}|^~(?=/)|["'\\]""")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "export", "local", "command")
_WRAPPERS = ("exec", "env", "time", "nice", "nohup", "timeout", "xargs")
_OF_A_WRAPPER = re.compile(r"-.*|\d+\w?|\{\}|%").fullmatch


@dataclass
class _Shell:
    directory: str
    variables: dict[str, str]
    depth: int = 0

    def child(self) -> "_Shell":
        return replace(self, variables=dict(self.variables), depth=self.depth + 1)


class HookCommands:
    """Of one hook, which Git knows by `name` and runs at the `top` of a checkout."""

    def __init__(self, host: Host, memo: Memo, top: str, name: str) -> None:
        self._host, self._memo, self._top, self._name = host, memo, top, name
        self.installs: set[str] = set()  # the project's own, that are kept outside it
        self._shell = _Shell(top, {"HOME": host.home, "PWD": ".", "PATH": ""})
        self._seen: set[tuple[str, str, str]] = set()

    def places(self, file: str) -> set[str]:
        """It runs with the PATH that the file before it has left."""
        return set(self._of_file(file, self._shell))

    def _of_file(self, path: str, shell: _Shell) -> Iterator[str]:
        followed = self._memo.follow(os.path.join(shell.directory, path))
        yield from followed.places if followed.status else ()
        if not followed.is_file or not referrers.DEPENDENCIES.isdisjoint(followed.end.split("/")):
            return
        text = os.fsdecode(textfile.read_start(followed.end, _LONGEST))
        first = text[2:].partition("\n")[0] if text.startswith("#!") else "sh"
        if roles.SHELLS.isdisjoint(map(paths.name, first.split())):
            text = f"{first} {shlex.quote(followed.end)}"
        if "\0" not in text:
            shell.variables["_beside"] = paths.parent(followed.end)
            yield from self._of_text(text, shell)

    def _of_text(self, text: str, shell: _Shell) -> Iterator[str]:
        key = (text, shell.directory, shell.variables["PATH"])
        if key in self._seen or len(self._seen) > _MOST_SCRIPTS or shell.depth > _DEEPEST:
            return
        self._seen.add(key)
        shells, words = [shell], list[str]()
        for token in _tokens(text):
            if token not in ";&|()\n":
                words += self._expanded(token, shells[-1])
                continue
            yield from self._of_command(words, shells[-1])
            words = []
            if token == "(":
                shells.append(shells[-1].child())
            elif token == ")" and len(shells) > 1:
                shells.pop()

    def _expanded(self, token: str, shell: _Shell) -> list[str]:
        """A path that starts with an unknown variable is taken to start at the top."""

        def value(piece: re.Match[str]) -> str:
            if not (name := piece[1] or piece[2]):
                return shell.variables["HOME"] if piece[0] == "~" else ""
            return shell.variables.get(name, piece[3] or self._top)

        if token[0] == token[-1] == "'":
            return [token[1:-1]]
        word = _PIECE.sub(value, token)[:_LONGEST]
        return word.split() if token[0] == "$" and "/" not in word else [word]

    def _of_command(self, words: list[str], shell: _Shell) -> Iterator[str]:
        is_wrapped = False
        while words:
            if assignment := _ASSIGNMENT.fullmatch(words[0]):
                shell.variables[assignment[1]] = assignment[2]
            elif paths.name(words[0]) in _WRAPPERS:
                is_wrapped = True
            elif words[0] not in _KEYWORDS and not (is_wrapped and _OF_A_WRAPPER(words[0])):
                yield from self._of_program(words, shell)
                return
            words = words[1:]

    def _of_program(self, words: list[str], shell: _Shell) -> Iterator[str]:
        program, operand = words[0], next((word for word in words[1:] if not word.startswith("-")), "")
        if program in ("cd", "pushd"):
            entered = self._memo.follow(os.path.join(shell.directory, operand))
            shell.directory = entered.end if entered.is_directory else shell.directory
        elif program in (".", "source") and operand:
            beside = shell.variables.get("_beside", self._top)
            shell.depth += 1
            yield from self._of_file(operand, shell)
            shell.depth, shell.variables["_beside"], words = shell.depth - 1, beside, [operand]
        elif paths.name(program) in roles.SHELLS and operand:
            is_text = any(re.fullmatch(r"-[a-z]*c", word) for word in words[1 : words.index(operand, 1)])
            yield from (self._of_text if is_text else self._of_file)(operand, shell.child())
        elif file := self._located(program, shell):
            yield from self._of_file(file, shell.child())
        for call in runners.calls(words, shell.directory, self._name, self._host):
            self.installs.update(call.installs)
            inner = replace(shell.child(), directory=call.directory)
            searched = (*call.search, *shell.variables["PATH"].split(":"))
            inner.variables["PATH"] = ":".join(dict.fromkeys(searched))
            yield from self._of_text(call.command, inner)

    def _located(self, program: str, shell: _Shell) -> str:
        """Only in what was put on PATH on the way here."""
        if "/" in program:
            return program
        searched = filter(None, shell.variables["PATH"].split(":"))
        files = (os.path.join(shell.directory, directory, program) for directory in searched)
        return next((file for file in files if self._memo.follow(file).is_file), "")


@lru_cache(maxsize=32)  # a hook manager's stubs are all alike
def _tokens(text: str) -> list[str]:
    """Words with their quotes, and what parts commands. What is run for its output gets a line of its own."""

    def stand_in(piece: re.Match[str]) -> str:
        if not piece.lastindex:
            return piece[0]
        is_beside = piece[3] or piece[piece.lastindex].startswith("dirname")
        return "${_beside}" if is_beside else "${_computed}"

    lines: list[str] = []
    for line in _NOT_RUN.sub("", text).replace("\\\n", " ").split("\n"):
        for _ in range(3 if "$" in line or "`" in line else 0):
            inner = (piece[1] or piece[2] for piece in _COMPUTED.finditer(line))
            lines += (f"({command})" for command in inner if command)
            line = _COMPUTED.sub(stand_in, line)
        lines.append(line)
    return [token for token in _TOKEN.findall("\n".join((*lines, ""))) if token[0] != "#"]
