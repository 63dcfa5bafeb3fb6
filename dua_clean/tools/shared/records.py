"""Reading the record that a directory's own tool left. It says whose that is, and what in it is not."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from dua_clean.model import display, paths
from dua_clean.model.candidate import Find
from dua_clean.model.content import Marker, Tree
from dua_clean.model.description import Description, Inspection
from dua_clean.model.reasons import Code, Reason, proof, refuse, review
from dua_clean.model.visit import Visit
from dua_clean.tools.shared.way_back import why_lost

LARGEST = 32 << 20
# Bytecode and tools' own dot-caches are nobody's work, wherever they lie. Gitignore lines.
LITTER = ("__pycache__/", "*.pyc", "*.pyo", ".DS_Store", ".cache/", ".*_cache/", ".*-cache/")


def record_of(read: Callable[..., Iterable[Reason | Marker]], needs_rows: bool = False) -> Inspection:
    """`read` takes a find, its tree and the visit. It gives reasons, and the markers that it accounts for."""
    return Inspection(partial(_describe, read), needs_rows)


def _describe(
    read: Callable[..., Iterable[Reason | Marker]], find: Find, tree: Tree, visit: Visit
) -> Description:
    if tree.usage.partial:
        return Description()  # it is held for that
    try:
        said = list(read(find, tree, visit))
    except (OSError, ValueError) as error:
        cause = display.cause(error)
        return Description((review(Code.BAD_RECORD, f"its tool's record cannot be used: {cause}"),))
    reasons = tuple(one for one in said if isinstance(one, Reason))
    return Description(reasons, tuple(one for one in said if isinstance(one, Marker)))


def unlisted(name: str, whose: str) -> Reason:
    return review(Code.UNLISTED, f"it holds {name}, which {whose} does not list")


def modified(name: str) -> Reason:
    return review(Code.MODIFIED, f"{name} was changed or added after the install")


def built_from(
    find: Find, visit: Visit, record: str, build: str, source: str, manifest: str
) -> Iterator[Reason]:
    """`build` and `source` are where they were when it was configured. Both may have moved together."""
    build, source = os.path.normpath(build), os.path.normpath(source)
    moved = os.path.normpath(os.path.join(find.path, os.path.relpath(source, build)))
    lost = {place: why_lost(f"{place}/{manifest}", find.path, visit.scope) for place in (source, moved)}
    if paths.within(source, build) or lost[source] == "would go with it":
        yield refuse(Code.SOURCE_INSIDE, f"{record} names a source inside it, {moved}")
        return
    source = source if lost[moved] else moved
    if lost[source]:
        yield review(Code.NO_MANIFEST, f"it was built from {source}, whose {manifest} {lost[source]}")
    else:
        yield proof(Code.RECORD, f"{record} says that it was built from {source}")
