"""The files that Make, Ninja and vcpkg say they wrote. One whose time they cannot explain is left out."""

import os
import re
from collections.abc import Iterator

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.evidence import Evidence, Output
from dua_clean.model.options import Scope
from dua_clean.system import globs
from dua_clean.tools.shared.listing import no_newer_than
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.way_back import has, text_of, written

_LOGGED = re.compile(r"(?m)^(\d{1,12})\t(\d{1,12})\t(\d{1,20})\t([^\t\n\0]+)\t")
_CLOCK_TICK = 20  # in milliseconds


def by_ninja(build: str, then: str) -> Iterator[Output]:
    """`then` is the path that the build had. A log has a file's time, or its command's start."""
    log = f"{build}/.ninja_log"
    last = {name: numbers for *numbers, name in _LOGGED.findall(text_of(log, LARGEST))}
    for name, (start, end, noted) in last.items():
        margin = (int(end) - int(start) + _CLOCK_TICK) * 10**6
        latest = min(int(noted) + margin, written(log))
        yield from _claim(build, then, name, int(noted) - margin, latest)


def by_make(build: str, then: str) -> Iterator[Output]:
    """Each target has a script that removes its files. Make notes its progress in `CMakeFiles` as it ends."""
    ended = max(written(f"{build}/CMakeFiles"), written(f"{build}/CMakeFiles/Progress"))
    for line in text_of(f"{build}/CMakeFiles/TargetDirectories.txt", LARGEST).splitlines():
        target = paths.respelt(line, {then: build})
        # Other targets go by stamps, and would not make a lost file again.
        if "\0" in target or not any(has(target, name) for name in ("link.txt", "flags.make")):
            continue
        for name in re.findall(r'(?m)^  "([^"\n\0]+)"$', text_of(f"{target}/cmake_clean.cmake", LARGEST)):
            path = os.path.join(paths.parent(paths.parent(target)), name)
            is_object = name.startswith("CMakeFiles/")
            yield from _claim(build, then, path, 0, written(path) if is_object else ended)


def probes(build: str, pattern: str) -> Iterator[Output]:
    """The programs by which the compiler was tried out."""
    return map(Output, globs.existing(build, pattern))


def _claim(build: str, then: str, name: str, earliest: int, latest: int) -> Iterator[Output]:
    path = os.path.normpath(os.path.join(build, paths.respelt(name, {then: build})))
    is_moved = os.path.realpath(then) != build  # a copy has new times
    if paths.within(path, build) and (time := written(path)) and (is_moved or earliest <= time <= latest):
        yield Output(path, time)


def of_vcpkg(find: Find, scope: Scope) -> Evidence:
    outputs: list[Output] = []
    for listed in globs.expand(find.path, "vcpkg/info/*.list"):
        outputs += no_newer_than(
            listed, (f"{find.path}/{name}" for name in text_of(listed, LARGEST).splitlines())
        )
    return Evidence(outputs=outputs)
