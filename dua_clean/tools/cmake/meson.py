"""A Meson build: its record, its outputs and its way back. The options come back with its saved files."""

import os
import re
from collections.abc import Iterator

from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree
from dua_clean.model.evidence import Evidence
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, review
from dua_clean.model.recipe import Recipe, Step
from dua_clean.model.visit import Visit
from dua_clean.system import formats, textfile
from dua_clean.tools.cmake import outputs
from dua_clean.tools.shared.records import LARGEST, built_from
from dua_clean.tools.shared.way_back import (
    AFTER_INSTALLS,
    WayBack,
    has,
    json_of,
    spelt_from,
    table,
    text_of,
    why_lost,
)

_RECORD = "meson-info/meson-info.json"
_STATE = "meson-private/coredata.dat"
# Any other value may be a secret.
_HARMLESS = re.compile(
    r"-D((buildtype|optimization|default_library|\w+_std)=.*|[^=]*=(true|false|enabled|disabled|auto))"
)


def record(find: Find, tree: Tree, visit: Visit) -> Iterator[Reason]:
    if has(find.path, "meson-python-native-file.ini"):
        return iter([review(Code.LINKED, "an editable install of meson-python may import from it")])
    if not has(find.path, _RECORD):
        return iter(())
    places = table(
        formats.at(formats.json(textfile.read_text(f"{find.path}/{_RECORD}", LARGEST)), "directories")
    )
    build, source = str(places.get("build")), str(places.get("source"))
    if not os.path.isabs(build) or not os.path.isabs(source):
        raise ValueError(f"{_RECORD} does not say where it and its source are")
    return built_from(find, visit, _RECORD, build, source, "meson.build")


def evidence(find: Find, scope: Scope) -> Evidence:
    then = formats.at(json_of(f"{find.path}/{_RECORD}"), "directories", "build")
    if not isinstance(then, str) or "\0" in then:
        return Evidence()
    probes = outputs.probes(find.path, "meson-private/sanity*.exe")
    return Evidence(outputs=[*outputs.by_ninja(find.path, then), *probes])


def way_back(find: Find, visit: Visit) -> WayBack | None:
    directories = table(json_of(f"{find.path}/{_RECORD}").get("directories"))
    source = str(directories.get("source", find.project))
    is_moved = os.path.realpath(str(directories.get("build", find.path))) != find.path
    if is_moved and find.project and has(find.project, "meson.build"):
        source = find.project
    if not os.path.isabs(source) or why_lost(source, find.path, visit.scope):
        return None
    given = formats.ini(text_of(f"{find.path}/meson-private/cmd_line.txt"), comments="")
    options = [f"-D{name}={value}" for name, value in table(given.get("options")).items()]
    shown = [option for option in options if _HARMLESS.fullmatch(option)]
    for kind in ("cross", "native"):
        files = formats.at(given, "properties", f"{kind}_file") or ""
        shown += (f"--{kind}-file={file}" for file in re.findall(r"'(.*?)'", files))
    name = spelt_from(source, find.path)
    setup, compile_it = (
        Step(("meson", "setup", name, *shown), source),
        Step(("meson", "compile", "-C", name), source),
    )
    whole = setup._replace(private=tuple(option for option in options if option not in shown))
    if is_moved:  # Meson would go on building the source where it was
        steps = [Step(("rm", "-f", f"{name}/{_STATE}"), source), whole]
    else:
        steps = [whole._replace(unless=f"{find.path}/{_STATE}")]
    recipe = Recipe((*steps, compile_it), stage=AFTER_INSTALLS, unpack_first=True)
    return WayBack([setup, compile_it], lambda: recipe)
