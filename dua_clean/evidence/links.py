"""Where symlinks lead: those of commands, of installed tools, and of projects that are in use."""

from collections.abc import Iterator, Mapping

from dua_clean import paths
from dua_clean.evidence.memo import Memo, Trail

# Code in a package loads what is installed beside its manifest, or beside one further up.
_SERVED_BY = {"package.json": "node_modules", "composer.json": "vendor"}
_PROJECT_MARKERS = frozenset(
    (".git", *_SERVED_BY, "node_modules", ".venv", "pyproject.toml", "requirements.txt", "Cargo.toml")
)


def needed_by(trail: Trail, home: str, memo: Memo) -> Iterator[str]:
    """The places on a trail, and the dependencies of the package that it ends in."""
    yield from trail.places
    for directory in (trail.end, *paths.ancestors(trail.end)) if trail.status else ():
        if paths.within(home, directory):
            break
        for manifest, dependencies in _SERVED_BY.items():
            if memo.follow(f"{directory}/{manifest}").is_file:
                yield from memo.follow(f"{directory}/{dependencies}").places


def from_projects(working: Mapping[str, str], home: str, memo: Memo) -> dict[str, str]:
    """What the projects around these paths link to. Both have a sentence for each path."""
    found: dict[str, str] = {}
    for directory, doing in paths.by_directory(zip(working.values(), working, strict=True)).items():
        if not paths.within(home, directory):
            for place, link in memo.get(_from_project, directory, home).items():
                found[place] = f"{link} leads to it, and {doing.partition(') ')[0]}) uses that project"
    return found


def _from_project(memo: Memo, directory: str, home: str) -> dict[str, str]:
    entries = memo.entries(directory)
    if _PROJECT_MARKERS.isdisjoint(entry.name for entry in entries):
        return {}
    packages = memo.entries(f"{directory}/node_modules")
    packages += [
        inner for scope in packages if scope.name.startswith("@") for inner in memo.entries(scope.path)
    ]
    found: dict[str, str] = {}
    for link in (entry.path for entry in (*packages, *entries) if entry.is_symlink()):
        trail = memo.follow(link)
        if not paths.within(trail.end, directory):
            found |= dict.fromkeys(needed_by(trail, home, memo), link)
    return found
