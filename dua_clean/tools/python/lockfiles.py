"""What a project's lockfile says of each package."""

from typing import Any, NamedTuple

from dua_clean.system import formats
from dua_clean.tools.python.packages import normalised
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.way_back import table, text_of


class Locked(NamedTuple):
    registry: str = ""  # the URL of its index, where the lockfile has one
    groups: tuple[str, ...] = ()
    version: str = ""


def read(path: str) -> dict[str, Locked]:
    """By name, from the lockfile of uv, Poetry, PDM or pipenv. A damaged one says nothing."""
    text = text_of(path, LARGEST)
    try:
        if path.endswith("/Pipfile.lock"):
            listed = table(formats.at(formats.json(text), "default")).items()
            return {
                normalised(name): Locked(version=str(table(one).get("version")).lstrip("="))
                for name, one in listed
            }
        packages = formats.toml(text).get("package", ())
        return {normalised(package["name"]): _locked(package) for package in packages}
    except (ValueError, TypeError, KeyError):
        return {}


def _locked(package: dict[str, Any]) -> Locked:
    source = table(package.get("source"))
    index = str(source.get("url") if source.get("type") == "legacy" else source.get("registry"))
    return Locked(
        index if "://" in index else "",
        tuple(map(str, package.get("groups", ()))),
        str(package.get("version")),
    )
