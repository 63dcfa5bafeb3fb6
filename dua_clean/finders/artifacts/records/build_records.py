"""The records of CMake, Meson, Cargo and conda. Those of builds name a source, and list no files."""

import json
import os
import re
from collections.abc import Iterator

from dua_clean import paths, patterns, textfile
from dua_clean.evidence.directories import names_in
from dua_clean.evidence.later import SECOND, Times
from dua_clean.finders.artifacts.records import LARGEST, LITTER, modified
from dua_clean.finders.artifacts.way_back.way import has, table, why_lost
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree, Visit
from dua_clean.model.reasons import Code, Reason, proof, refuse, review

# At the top of a build, these are a person's unless the source has a namesake to make them from.
_BY_HAND = (
    *("*.md", "*.org", "*.ipynb", "*.doc*", "*.xls*", "*.odt", "*.csv", "*.patch", "*.diff"),
    *("*notes*", "todo*", ".env*", "!*/", "!*.dir", "!*.in"),
)


def cmake(find: Find, tree: Tree, visit: Visit) -> Iterator[Reason]:
    text = textfile.read_text(f"{find.path}/CMakeCache.txt", LARGEST)
    cache = dict(re.findall(r"\nCMAKE_(HOME_DIRECTORY|CACHEFILE_DIR):\w+=(/.*)", "\n" + text))
    if len(cache) < 2:
        raise ValueError("CMakeCache.txt does not say where it and its source are")
    return _of_build(
        find, visit, "CMakeCache.txt", cache["CACHEFILE_DIR"], cache["HOME_DIRECTORY"], "CMakeLists.txt"
    )


def meson(find: Find, tree: Tree, visit: Visit) -> Iterator[Reason]:
    if has(find.path, "meson-python-native-file.ini"):
        return iter([review(Code.LINKED, "an editable install of meson-python may import from it")])
    if not has(find.path, record := "meson-info/meson-info.json"):
        return iter(())
    places = table(table(json.loads(textfile.read_text(f"{find.path}/{record}", LARGEST))).get("directories"))
    build, source = str(places.get("build")), str(places.get("source"))
    if not os.path.isabs(build) or not os.path.isabs(source):
        raise ValueError(f"{record} does not say where it and its source are")
    return _of_build(find, visit, record, build, source, "meson.build")


def _of_build(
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
    elif name := _by_hand(find.path, source):
        yield review(Code.UNLISTED, f"it holds {name}, which a build is unlikely to make again")
    else:
        yield proof(Code.RECORD, f"{record} says that it was built from {source}")


def _by_hand(top: str, source: str) -> str | None:
    doubtful = patterns.from_lines(_BY_HAND, True)
    for name in names_in(top):
        path = f"{top}/{name}"
        found = doubtful.match(os.fsencode(name), os.path.isdir(path))
        is_text = not os.path.islink(path) and not os.access(path, os.X_OK) and not name.startswith("lib")
        if (
            found
            and not found.negated
            and is_text
            and not has(source, name)
            and not has(source, f"{name}.in")
        ):
            return name
        is_fetched = name.endswith(("-src", "-download", "-subbuild")) or has(path, "CMakeCache.txt")
        if (
            has(path, "CMakeLists.txt")
            and not is_fetched
            and not os.path.islink(path)
            and not has(source, name)
        ):
            return f"{name}/CMakeLists.txt"
    return None


def cargo(find: Find, tree: Tree, visit: Visit) -> Iterator[Reason]:
    if name := _by_hand(find.path, find.path + "/debug"):
        yield review(Code.UNLISTED, f"it holds {name}, which Cargo does not write")
    elif has(find.path, ".rustc_info.json"):
        try:
            json.loads(textfile.read_text(f"{find.path}/.rustc_info.json", LARGEST) or "{}")
        except ValueError as error:
            raise ValueError(".rustc_info.json is damaged") from error
        yield proof(Code.RECORD, "Cargo left .rustc_info.json in it")


def conda(find: Find, tree: Tree, visit: Visit) -> Iterator[Reason]:
    if has(find.path, "conda-meta/history"):
        installed = os.stat(f"{find.path}/conda-meta/history").st_mtime_ns
        times = Times(find.path, tree.rows, (*LITTER, "/conda-meta/"))
        if name := next(times.later_than(times.end_of_writing(installed) + SECOND), None):
            yield modified(name)
    yield review(Code.ENVIRONMENTS, "it is a conda environment, which is slow to make again")
