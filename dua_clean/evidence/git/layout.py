"""Where a worktree keeps its Git directory, read from the files themselves."""

import os
import stat
from enum import Enum, auto

from dua_clean.textfile import read_bytes


class GitError(Exception):
    """Git's answer is unknown. That is never the same as "no repository"."""


class Mark(Enum):
    NONE = auto()
    FENCE = auto()  # an empty `.git` file, which stops the search for a repository
    WORKTREE = auto()


def mark(directory: str) -> Mark:
    try:
        status = os.lstat(directory + "/.git")
    except (FileNotFoundError, NotADirectoryError):
        return Mark.NONE
    return Mark.FENCE if stat.S_ISREG(status.st_mode) and not status.st_size else Mark.WORKTREE


def git_directory(top: str) -> str:
    dot_git = os.path.join(top, ".git")
    if os.path.isdir(dot_git):
        return dot_git
    line = os.fsdecode(read_bytes(dot_git)).rstrip("\r\n")
    target = os.path.join(top, line.removeprefix("gitdir: "))
    if not line.startswith("gitdir: ") or not os.path.isdir(target):
        raise GitError(f"{dot_git} leads to no repository")
    return os.path.realpath(target)


def common_directory(git_dir: str) -> str:
    try:
        line = os.fsdecode(read_bytes(git_dir + "/commondir")).rstrip("\r\n")
    except FileNotFoundError:
        return git_dir
    return os.path.realpath(os.path.join(git_dir, line))


def is_linked_worktree(top: str) -> bool:
    """Made by `git worktree add`, unlike a clone or a submodule."""
    try:
        git_dir = git_directory(top)
        return common_directory(git_dir) != git_dir
    except (OSError, ValueError, GitError):
        return False
