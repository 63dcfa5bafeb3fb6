"""Which project an environment of Poetry or pipenv belongs to."""

import base64
import fnmatch
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.model.reasons import Code, Reason, review
from dua_clean.model.survey import Survey
from dua_clean.system import globs, locations, textfile
from dua_clean.system.directories import names_in
from dua_clean.tools import catalog
from dua_clean.tools.shared import checkouts

_POETRY_NAME = re.compile(r"(?s).*-([\w-]{8})-py\d[\w.]*")


def pipenv_checkout(state: str) -> list[checkouts.Checkout]:
    def named_after(project: str) -> bool:
        # PIPENV_PYTHON adds the interpreter's name after the hash.
        return f"-{_short_hash(os.path.join(project, 'Pipfile'))}-" in f"{paths.name(state)}-"

    if (data := checkouts.content(f"{state}/.project")) is None or data.lstrip().startswith(b"<?xml"):
        return []  # Eclipse has a `.project` too
    if record := checkouts.confirmed(data, named_after):
        return [replace(record, doubts=_sources_inside(state))]
    record = checkouts.unconfirmed(checkouts.readings(data))
    by_hand = review(Code.HAND_MADE, "pipenv did not name it, so no Pipfile says what is installed in it")
    return [replace(record, doubts=(*record.doubts, by_hand), tool="virtualenvwrapper")]


def poetry_checkout(state: str) -> list[checkouts.Checkout]:
    """Poetry keeps no record, but the project's editable install is one if it hashes to the name."""
    if not (named := _POETRY_NAME.fullmatch(paths.name(state))):
        return []
    for line in _editable_paths(state):
        for directory in (line, *paths.ancestors(line)):
            if _short_hash(directory) == named[1]:
                return [checkouts.Checkout(directory, doubts=_sources_inside(state))]
    return []


def project_of(environment: str, survey: Survey) -> str | None:
    """For one of Poetry's in which the project itself is not installed."""
    named = _POETRY_NAME.fullmatch(paths.name(environment))
    projects = map(paths.parent, filter(os.path.lexists, survey.named("poetry.lock")))
    return next((project for project in projects if named and _short_hash(project) == named[1]), None)


def environments_of(tool: str, directory: str, host: Host) -> Iterator[str]:
    """Those that this tool keeps elsewhere for a project at or above `directory`."""
    stores = (store for store in catalog.CHECKOUT_STORES if store.name == tool)
    with suppress(OSError, ValueError):
        for top in (top for store in stores for top in locations.locate(store.places_on(host), host)):
            for project in (directory, *paths.ancestors(directory)):
                key = _short_hash(f"{project}/Pipfile" if tool == "pipenv" else project)
                yield from globs.existing(top, f"*-{key}*")


def _short_hash(path: str) -> str:
    return base64.urlsafe_b64encode(checkouts.digest("sha256", path)[:6]).decode()


def _editable_paths(environment: str) -> Iterator[str]:
    for python in names_in(f"{environment}/lib"):
        packages = f"{environment}/lib/{python}/site-packages"
        for name in fnmatch.filter(names_in(packages), "*.pth"):
            yield from checkouts.usable(
                tuple(textfile.decode(textfile.read_bytes(f"{packages}/{name}")).split("\n"))
            )


def _sources_inside(environment: str) -> tuple[Reason, ...]:
    if names_in(f"{environment}/src"):
        return (review(Code.SOURCES, "its src holds editable checkouts, which may have been changed"),)
    return ()
