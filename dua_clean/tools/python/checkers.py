"""The caches that pytest, mypy, Ruff and pytype keep in a project."""

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.evidence import Evidence
from dua_clean.model.options import Scope
from dua_clean.model.rule import Rule

_MARKERS = ("/CACHEDIR.TAG", "/.gitignore")
# fmt: off
# What plugins and tests store through pytest's cache is theirs, so it is not named here.
_PRIVATE = {
    ".pytest_cache": ("/README.md", "/v/cache/lastfailed", "/v/cache/nodeids", "/v/cache/stepwise"),
    ".mypy_cache": ("/missing_stubs", *(f"/[23].*/{name}" for name in (
        "cache.db*", "cache.[0-9]*.db*", "@*.json", "**/*.data.json", "**/*.meta.json", "**/*.deps.json",
        "**/*.meta_ex.json", "**/*.data.ff", "**/*.meta.ff", "**/*.meta_ex.ff"))),
    ".ruff_cache": ("/[0-9]*.[0-9]*/[0-9]*[0-9]", "/content/[0-9a-f]*[0-9a-f]", "!/*/*.*"),
    # The stubs in `pyi` are its product, which people correct and then merge into their source.
    ".pytype": ("/build.ninja", "/.ninja_log", "/imports/*.imports", "/imports/*.imports-1",
                "/imports/default.pyi"),
}
# fmt: on


def _evidence(find: Find, scope: Scope) -> Evidence:
    return Evidence(private=(*_MARKERS, *_PRIVATE.get(paths.name(find.path), ())))


CHECKERS = Rule(
    "python-cache",
    "Python",
    tuple(_PRIVATE),
    "the tool writes it again on its next run",
    nested=True,
    evidence=_evidence,
)
