"""What Git is set up to run for a checkout. Nothing is run here."""

import os
import re
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from dua_clean.model.host import Host
from dua_clean.system import textfile
from dua_clean.system.git import layout
from dua_clean.system.git.layout import GitError
from dua_clean.system.memo import Memo

_COMMANDS = (
    "clean|smudge|process|command|cmd|textconv|driver|fsmonitor|helper|program|editor|pager"
    "|sshcommand|askpass|external|difffilter"
)
_IS_WORTH_PARSING = re.compile(rf'(?i)\b(?:hookspath|path|{_COMMANDS})\s*=|=\s*"?!.*/'.encode()).search
_IS_COMMAND = re.compile(rf"alias\..*|.*\.(?:{_COMMANDS})").fullmatch
_IS_ALIAS = re.compile(r"alias\.").match
# The names by which Git runs a hook in a checkout.
_IS_A_HOOK = re.compile(
    r"pre-(?:commit|merge-commit|applypatch|rebase|push|auto-gc)|(?:prepare-commit|commit|applypatch)-msg"
    r"|post-(?:commit|applypatch|checkout|merge|rewrite|index-change)|reference-transaction|sendemail-validate"
).fullmatch


class Setup(NamedTuple):
    directory: str  # of the hooks
    named_in: str  # the file that says so, if they are not in their usual place
    commands: list[tuple[str, str]]  # filters, drivers and the like, each after the file that has it
    main: str  # the directory that has the repository, which a linked worktree shares
    own_commands: list[tuple[str, str]]  # those in its own config that Git runs unasked, at its top

    def files(self, memo: Memo) -> list[str]:
        """The hooks. Husky's lie in `_`, and each runs its namesake above."""
        names = (entry.name for entry in memo.entries(self.directory) if not entry.name.endswith(".sample"))
        listed = (f"{self.directory}/{name}" for name in names)
        hooks = [hook for hook in listed if memo.follow(hook).is_file and os.access(hook, os.X_OK)]
        above, _, name = self.directory.rpartition("/")
        namesakes = (f"{above}/{os.path.basename(hook)}" for hook in hooks if name == "_")
        return hooks + [hook for hook in namesakes if memo.follow(hook).is_file]

    def active(self, files: list[str]) -> dict[str, list[str]]:
        """Of those files, by each name that Git runs, the ones that then run in turn."""
        found: dict[str, list[str]] = {}
        for file in files:
            if _IS_A_HOOK(name := os.path.basename(file).removesuffix(".legacy")):
                found.setdefault(name, []).append(file)
        least = 2 if self.directory.endswith("/_") else 1  # a stub with no namesake does nothing
        return {name: its for name, its in found.items() if len(its) >= least}


class Hooks:
    def __init__(self, host: Host) -> None:
        self._host = host

    def setup_of(self, top: str) -> Setup:
        git_dir = layout.git_directory(top)
        common = git_dir if git_dir == f"{top}/.git" else layout.common_directory(git_dir)
        own = (*_settings(f"{common}/config"), *_settings(f"{git_dir}/config.worktree"))
        unasked = [(file, value) for file, name, value in own if _IS_COMMAND(name) and not _IS_ALIAS(name)]
        setup = Setup(f"{common}/hooks", "", [], os.path.dirname(common), unasked)
        for file, name, value in (*self._of_the_user, *own):
            if name == "core.hookspath":
                directory = self._host.expand(value)
                named_in = file if os.path.isabs(directory) else f"{top}/.git"
                setup = setup._replace(directory=os.path.join(top, directory), named_in=named_in)
            elif _IS_COMMAND(name):
                setup.commands.append((file, value.removeprefix("!")))
        return setup

    @cached_property
    def _of_the_user(self) -> list[tuple[str, str, str]]:
        files = (f"{self._host.xdg('XDG_CONFIG_HOME')}/git/config", f"{self._host.home}/.gitconfig")
        return [setting for file in files for setting in _settings(file)]


def _settings(file: str) -> list[tuple[str, str, str]]:
    """Each with its file. Git runs nothing by a file that is missing or damaged."""
    with suppress(OSError, GitError):
        if _IS_WORTH_PARSING(textfile.read_bytes(file)):
            from dua_clean.system.git import library  # it loads pygit2

            return [(file, name, value) for name, value in library.settings_in(file)]
    return []
