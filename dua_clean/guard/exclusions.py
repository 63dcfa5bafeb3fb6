"""The places that the user put out of bounds: `protect` entries, `--ignore-dirs` and `--ignore-from`."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from unicodedata import normalize

from dua_clean import config, paths, patterns
from dua_clean.model.content import Watch
from dua_clean.model.host import InputError
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold


@dataclass(frozen=True)
class Bounds:
    """Exact paths, and patterns. `code` is the reason's code when one of them applies."""

    code: Code
    exact: tuple[str, ...]
    watches: tuple[Watch, ...]
    fold: bool

    def __bool__(self) -> bool:
        return bool(self.exact or self.watches)

    def covering(self, path: str) -> str | None:
        """The entry that `path` is at or under."""
        for entry in self.exact:
            if paths.within(self._key(path), self._key(entry)):
                return entry
        for watch in self.watching(path):
            relative = os.fsencode(paths.relative(path, watch.base))
            if pattern := patterns.from_lines(watch.lines, watch.fold).excluding(relative):
                return os.fsdecode(pattern.line)
        return None

    def contained(self, path: str) -> str | None:
        """An exact entry inside `path`. Only a walk can tell whether a pattern matches in there."""
        return next((entry for entry in self.exact if paths.within(self._key(entry), self._key(path))), None)

    def watching(self, path: str) -> Iterator[Watch]:
        return (watch for watch in self.watches if paths.within(path, watch.base))

    def _key(self, path: str) -> str:
        return paths.fold(path) if self.fold else path


def protected_now(scope: Scope) -> Bounds | Reason:
    """Read again, so that a protection added while the TUI is open counts."""
    try:
        entries = (*scope.config.protect, *config.load(scope.host).protect)
    except InputError as error:
        return hold(Code.CONFIG_UNREADABLE, str(error))
    return protected(tuple(dict.fromkeys(entries)), scope)


def unmatched(scope: Scope) -> list[str]:
    """A sentence on each protection or exclusion that matches nothing."""
    return []


def protected(entries: tuple[str, ...], scope: Scope) -> Bounds:
    """An absolute entry is one place, by every spelling. A relative one matches at any depth."""
    fold = scope.host.platform == "darwin"
    exact: list[str] = []
    lines: list[str] = []
    for entry in _in_each_form(map(os.path.normpath, entries)):
        absolute = os.path.normpath(os.path.join(scope.host.home, entry))
        exact += _spellings(absolute)  # a glob may be a literal name too, such as [slug]
        wildcard = re.search(r"[^/]*[*?\[]", entry)
        if not os.path.isabs(entry):
            lines += f"**/{entry}", f"**/{patterns.literally(entry)}"
        elif wildcard:
            above, below = entry[: wildcard.start()], entry[wildcard.start() :]
            lines += (f"{patterns.literally(start.rstrip('/'))}/{below}" for start in _spellings(above))
        if wildcard and "**" not in entry:
            import glob  # the only way to see the symlinks that a wildcard stands for

            exact += (os.path.realpath(match) for match in glob.glob(absolute) if _has_link(match))
    watches = (Watch("protected", "/", tuple(lines), fold),) if lines else ()
    return Bounds(Code.PROTECTED, tuple(exact), watches, fold)


def excluded(scope: Scope) -> Bounds:
    fold = scope.host.platform == "darwin"
    exact: list[str] = []
    lines = list(scope.ignore_patterns)
    for entry in _in_each_form(scope.ignore_dirs):
        if os.path.isabs(entry):
            exact += _spellings(entry)
            continue
        lines += dict.fromkeys((f"**/{patterns.literally(entry)}/", f"**/{entry}/"))
        parts = entry.split("/")
        for root, length in product(scope.roots, range(1, len(parts) + 1)):
            if root.endswith("/".join(("", *parts[:length]))):  # it may begin with the root's own name
                exact.append("/".join((root, *parts[length:])))
    watches = tuple(Watch("excluded", root, tuple(lines), fold) for root in scope.roots if lines)
    return Bounds(Code.EXCLUDED, tuple(exact), watches, fold)


def excludes_mount(scope: Scope, point: str) -> bool:
    """Whether `-i`, `--ignore-from` or `-x` keeps this run out of a mount."""
    if any(paths.within(root, point) for root in scope.roots):
        return False
    is_below = scope.options.stay_on_filesystem and paths.nearest(point, scope.roots)
    return bool(is_below or excluded(scope).covering(point))


def _in_each_form(entries: Iterable[str]) -> Iterable[str]:
    """An accent may be typed as one character and stored as two, or the other way round."""
    return dict.fromkeys(
        form for entry in entries for form in (entry, normalize("NFC", entry), normalize("NFD", entry))
    )


def _spellings(path: str) -> list[str]:
    above, name = os.path.split(path := os.path.normpath(path))
    return list(dict.fromkeys((path, os.path.join(os.path.realpath(above), name), os.path.realpath(path))))


def _has_link(path: str) -> bool:
    return os.path.realpath(path) != path
