"""Where the commands of a Git hook are found. Every branch of a script counts, and nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, product

from dua_clean.guard import referrers, roles
from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.system import textfile
from dua_clean.system.memo import Memo
from dua_clean.tools.table import runners

_LONGEST, _MOST_SCRIPTS, _DEEPEST = 1 << 15, 500, 30
# Comments, and the here-documents that no shell reads.
_NOT_RUN = re.compile(r"""(?m)^[ \t]*#.*|(?<!sh)(?<!sh )<<-?["']?(\w+)(?s:.*?)^\s*\1$""")
# What is quoted, or else the innermost piece whose value only a shell can tell.
_COMPUTED = re.compile(r"\\.|'[^'\n]*'|(?:\$\(([^()]*)\)|`([^`]*)`|\$\{(\w+)(?:\[0\])?%[^{}]*\})")
_TOKEN = re.compile(r"""#.*|[;&|()\n]|(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;&|()"'\\])+""")
_PIECE = re.compile(r"""\$(\w+)|\$\{(\w+)(?::?-([^{}]*))?\}|^~(?=/)|["'\\]""")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "export", "local", "env")
_RUN_NOTHING = ("echo", "printf", "rm", "[", "[[", "test", "grep", "git", "cp", "mv", "cat", "chmod")
_MOST_WORDS, _MOST_VALUES = 30, 8


@dataclass
class _Shell:
    directory: str
    variables: dict[str, str]
    depth: int = 0
    came_from: str = ""
    also_in: tuple[str, ...] = ()  # where another branch, or another turn of a loop, may leave it
    earlier: tuple[tuple[str, str], ...] = ()  # other values of variables, as another branch may leave them

    def child(self) -> "_Shell":
        return replace(self, variables=dict(self.variables), depth=self.depth + 1, also_in=())

    def assign(self, name: str, value: str) -> None:
        if self.variables.get(name, value) != value and name != "PATH":
            self.earlier += ((name, self.variables[name]),)
        self.variables[name] = value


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

    def places_of_command(self, command: str) -> set[str]:
        return set(self._of_text(command, self._shell))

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
        shells, tokens = [shell], list[str]()
        for token in _tokens(text):
            if token not in ";&|()\n":
                tokens.append(token)
                continue
            yield from self._of_tokens(tokens, shells[-1])
            tokens = []
            if token == "(":
                shells.append(replace(shells[-1].child(), also_in=shells[-1].also_in))
            elif token == ")" and len(shells) > 1:
                shells.pop()

    def _of_tokens(self, tokens: list[str], shell: _Shell) -> Iterator[str]:
        starts, ends = (*shell.also_in, shell.directory), list[str]()
        for start, words in product(starts, self._readings(tokens, shell)):
            shell.directory, shell.also_in = start, ()
            yield from self._of_command(words, shell)
            ends.append(shell.directory)
        shell.also_in = tuple(one for one in dict.fromkeys(ends) if one != shell.directory)[-_MOST_VALUES:]

    def _readings(self, tokens: list[str], shell: _Shell) -> list[list[str]]:
        """A command's words, for each value that one of its variables has had. The newest come last."""
        used = {piece[1] or piece[2] for token in tokens for piece in _PIECE.finditer(token)}
        others = [{name: value} for name, value in shell.earlier if name in used][-_MOST_VALUES:]
        return [
            [word for token in tokens for word in self._expanded(token, shell.variables | other)]
            for other in (*others, {})
        ]

    def _expanded(self, token: str, variables: dict[str, str]) -> list[str]:
        """A path that starts with an unknown variable is taken to start at the top."""

        def value(piece: re.Match[str]) -> str:
            if not (name := piece[1] or piece[2]):
                return variables["HOME"] if piece[0] == "~" else ""
            return variables.get(name, piece[3] or self._top)

        if token[0] == token[-1] == "'":
            return [token[1:-1]]
        word = _PIECE.sub(value, token)[:_LONGEST]
        return word.split() if token[0] == "$" and "/" not in word else [word]

    def _of_command(self, words: list[str], shell: _Shell) -> Iterator[str]:
        while words and ((assignment := _ASSIGNMENT.fullmatch(words[0])) or words[0] in _KEYWORDS):
            if assignment:
                shell.assign(assignment[1], assignment[2])
            words = words[1:]
        match words:
            case ["for", name, "in", *values]:
                for value in values:
                    shell.assign(name, value)
            case ["cd", "-"] | ["popd", *_]:
                shell.directory, shell.came_from = shell.came_from or self._top, shell.directory
            case ["cd" | "pushd", *_]:
                entered = self._memo.follow(os.path.join(shell.directory, _operand(words)))
                if entered.is_directory:
                    shell.directory, shell.came_from = entered.end, shell.directory
            case ["." | "source", file, *_]:
                beside = shell.variables.get("_beside", self._top)
                shell.depth += 1
                yield from self._of_file(file, shell)
                shell.depth, shell.variables["_beside"] = shell.depth - 1, beside
                yield from self._of_calls([file], shell)
            case ["eval", *rest]:
                yield from self._of_text(" ".join(rest), shell.child())
            case [program, *_] if program not in _RUN_NOTHING:
                yield from self._of_directory(shell.directory)
                yield from self._of_program(words, shell)
                # A wrapper or a function runs its arguments, and only it knows which of them are options.
                for start in range(1, 0 if _is_known(program) else min(len(words), _MOST_WORDS)):
                    if _is_known(words[start]) or self._is_executable(words[start], shell):
                        yield from self._of_program(words[start:], shell)
                        break

    def _of_program(self, words: list[str], shell: _Shell) -> Iterator[str]:
        if paths.name(words[0]) in roles.SHELLS and (operand := _operand(words)):
            is_text = any(re.fullmatch(r"-[a-z]*c", word) for word in words[1 : words.index(operand, 1)])
            yield from (self._of_text if is_text else self._of_file)(operand, shell.child())
        elif file := self._located(words[0], shell):
            yield from self._of_file(file, shell.child())
        yield from self._of_calls(words, shell)

    def _of_calls(self, words: list[str], shell: _Shell) -> Iterator[str]:
        for call in runners.calls(words, shell.directory, self._name, self._host):
            self.installs.update(call.installs)
            inner = replace(shell.child(), directory=call.directory)
            searched = (*call.search, *shell.variables["PATH"].split(":"))
            inner.variables["PATH"] = ":".join(dict.fromkeys(searched))
            yield from self._of_directory(call.directory)
            yield from self._of_text(call.command, inner)

    def _of_directory(self, directory: str) -> list[str]:
        """One in which a command runs, such as a build."""
        followed = self._memo.follow(directory)
        return [followed.end] if followed.is_directory and not paths.within(self._top, followed.end) else []

    def _is_executable(self, word: str, shell: _Shell) -> bool:
        followed = self._memo.follow(os.path.join(shell.directory, self._located(word, shell)))
        return followed.is_file and os.access(followed.end, os.X_OK)

    def _located(self, program: str, shell: _Shell) -> str:
        """Only in what was put on PATH on the way here."""
        if "/" in program:
            return program
        searched = filter(None, shell.variables["PATH"].split(":"))
        files = (os.path.join(shell.directory, directory, program) for directory in searched)
        return next((file for file in files if self._memo.follow(file).is_file), "")


def _is_known(program: str) -> bool:
    return paths.name(program) in roles.SHELLS or runners.is_runner(program)


def _operand(words: list[str]) -> str:
    """The first argument that is no option, nor the value of a shell's `-o`."""
    pairs = (pair for pair in pairwise(words) if not re.fullmatch(r"[-+][a-z]*[oO]", pair[0]))
    return next((word for _, word in pairs if not word.startswith(("-", "+"))), "")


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
