"""A repository read through pygit2."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache

import pygit2
from pygit2.enums import ConfigLevel, RepositoryOpenFlag

from dua_clean.model.host import Host
from dua_clean.model.paths import fold
from dua_clean.system.git.layout import GitError
from dua_clean.system.git.tracked import Listing


@contextmanager
def as_git_errors() -> Iterator[None]:
    try:
        yield
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        raise GitError(str(error)) from error


@lru_cache(maxsize=1)
def _read_configs_in(home: str, xdg: str) -> None:
    pygit2.settings.search_path[ConfigLevel.GLOBAL] = home
    pygit2.settings.search_path[ConfigLevel.XDG] = xdg + "/git"


def opened(host: Host, top: str, bare: bool = False) -> pygit2.Repository:
    _read_configs_in(host.home, host.xdg("XDG_CONFIG_HOME"))
    return pygit2.Repository(top, RepositoryOpenFlag.NO_SEARCH | (RepositoryOpenFlag.BARE if bare else 0))


def settings_in(file: str) -> list[tuple[str, str]]:
    """Those of one config file, and of the files that it includes."""
    with as_git_errors():
        return [(entry.name, entry.value or "") for entry in pygit2.Config(file)]


class LibraryRepository:
    def __init__(self, host: Host, top: str) -> None:
        self._names_by_tree: dict[pygit2.Oid, dict[str, list[pygit2.Object]]] = {}
        with as_git_errors():
            self._repository = opened(host, top)
            if self._repository.workdir != top.rstrip("/") + "/":
                raise GitError("its work tree is elsewhere")
            config = self._repository.config.snapshot()
            has_excludes = "core.excludesFile" in config
            self.excludes_file: str | None = config["core.excludesFile"] if has_excludes else None
            self.ignore_case = "core.ignoreCase" in config and config.get_bool("core.ignoreCase")
            self.head = self.current_head()

    def current_head(self) -> str:
        with as_git_errors():
            try:
                return str(self._repository.head.target)
            except pygit2.GitError:
                if self._repository.head_is_unborn:
                    return ""
                raise

    def head_tree(self) -> str:
        with as_git_errors():
            return str(self._repository[self.head].peel(pygit2.Commit).tree_id) if self.head else ""

    def in_index(self, relative: str, opaque_ancestors: bool) -> str | None:
        return self._index.claim(relative, opaque_ancestors)

    def in_head(self, relative: str, opaque_ancestors: bool) -> str | None:
        if not self.head:
            return None
        with as_git_errors():
            found: list[pygit2.Object] = [self._head_tree]
            for name in fold(relative).split("/"):
                if opaque_ancestors and any(entry.type_str == "commit" for entry in found):
                    return relative
                trees = (entry for entry in found if isinstance(entry, pygit2.Tree))
                found = [entry for tree in trees for entry in self._named(tree, name)]
            return relative if found else None

    def ignores(self, relative: bytes) -> bool:
        with as_git_errors():
            return self._repository.path_is_ignored(relative.decode())

    @cached_property
    def _index(self) -> Listing:
        with as_git_errors():
            return Listing((os.fsencode(entry.path), entry.mode) for entry in self._repository.index)

    @cached_property
    def _head_tree(self) -> pygit2.Tree:
        return self._repository[self.head].peel(pygit2.Tree)

    def _named(self, tree: pygit2.Tree, name: str) -> list[pygit2.Object]:
        names = self._names_by_tree.get(tree.id)
        if names is None:
            if name.isascii() and f" {name}\0".encode() not in tree.read_raw().lower():
                return []  # the usual answer, and far cheaper than a listing
            names = self._names_by_tree[tree.id] = {}
            for entry in tree:
                names.setdefault(fold(os.fsdecode(entry.raw_name or b"")), []).append(entry)
        return names.get(name, [])
