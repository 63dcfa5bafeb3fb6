"""Who has a path at or under a directory, answered without the disk."""

from collections.abc import Callable, Mapping
from functools import partial

from dua_clean.model import paths
from dua_clean.model.host import Host

_Lookup = Callable[[str], str | None]


def spelling_on(host: Host) -> Callable[[str], str]:
    """Gives the one spelling under which a path is compared."""
    return _on_macos if host.platform == "darwin" else str


def _on_macos(path: str) -> str:
    """Its kernel reports its own spelling, while a resolved path keeps the one that was typed."""
    return paths.fold(path).removeprefix("/system/volumes/data") or "/"


class PathIndex:
    """`at` and `under` give a label, or None. Each candidate asks ten times, so they add no call of ours."""

    def __init__(self, labels: Mapping[str, str], host: Host) -> None:
        """`labels` are by path. Where several lie under one directory, the first speaks for it."""
        spell = spelling_on(host)
        exact = {spell(path): label for path, label in labels.items()}
        under = paths.by_directory(zip(exact.values(), exact, strict=True))
        self.at: _Lookup = exact.get if spell is str else partial(_respelt, spell, exact)
        self.under: _Lookup = under.get if spell is str else partial(_respelt, spell, under)


def _respelt(spell: Callable[[str], str], labels: dict[str, str], path: str) -> str | None:
    return labels.get(spell(path))
