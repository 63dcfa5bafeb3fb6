"""The files of a target that Cargo and the compiler wrote."""

import filecmp
import os
from collections.abc import Iterator
from contextlib import suppress

from dua_clean.model import paths
from dua_clean.model.candidate import Find
from dua_clean.model.evidence import Evidence, Output
from dua_clean.model.options import Scope
from dua_clean.system import globs
from dua_clean.tools.rust import sessions, units
from dua_clean.tools.rust.units import Unit
from dua_clean.tools.shared.listing import files_below
from dua_clean.tools.shared.way_back import text_of, written

_DEEPEST_PROFILE = 4  # as in `tests/trybuild/TRIPLE/debug`
_ENDINGS = ("", ".rlib", ".rmeta", ".so", ".dylib", ".a", ".wasm", ".exe", ".dll", ".dwp")


def of_target(find: Find, scope: Scope) -> Evidence:
    outputs: list[str] = []
    private: list[str] = []
    for profile in units.profiles(find.path, _DEEPEST_PROFILE):
        built, its_outputs = units.of(profile), []
        for files in map(units.files_of, built):
            its_outputs += files.outputs
            private += files.private
        for crate in sessions.by_crate(profile):
            private += (path for session in crate for path in sessions.files_of(session))
        its_outputs += _without_a_hash(profile, built)
        outputs += (*its_outputs, *_finished(profile, its_outputs, bool(built)))
    return Evidence(outputs=[Output(path) for path in outputs], private_files=private)


def _without_a_hash(profile: str, built: list[Unit]) -> Iterator[str]:
    """Such as a `cdylib`. One that is newer than every fingerprint was put there by hand."""
    records = (status for _, status in files_below(f"{profile}/.fingerprint"))
    latest = max((*(status.st_mtime_ns for status in records), *(unit.finished for unit in built)), default=0)
    with_a_hash = {unit.dep_info.path for unit in built if unit.dep_info}
    for file in set(globs.expand(profile, "{examples,deps}/*.d")) - with_a_hash:
        dep_info, directory = units.read_dep_info(file), paths.parent(file)
        for claimed in dep_info.outputs if dep_info else ():
            is_moved = os.path.realpath(paths.parent(claimed)) != directory
            if (time := written(path := f"{directory}/{paths.name(claimed)}")) and (
                is_moved or time <= latest
            ):
                yield path


def _finished(profile: str, outputs: list[str], has_units: bool) -> Iterator[str]:
    """Programs and libraries under their plain names. Each is a link to a unit's output, or a copy of it.

    Where the units are kept in another directory, there is only Cargo's word for it.
    """
    by_size: dict[int, list[str]] = {}
    for output in filter(os.path.isfile, outputs):
        by_size.setdefault(os.path.getsize(output), []).append(output)
    for file in globs.expand(profile, "{,examples/}*.d"):
        claimed = paths.name(text_of(file).partition(": ")[0].replace("\\ ", " "))
        if claimed.partition(".")[0] != paths.name(file).removesuffix(".d"):
            continue
        for path in filter(os.path.isfile, (file.removesuffix(".d") + ending for ending in _ENDINGS)):
            with suppress(OSError):
                status = os.lstat(path)
                if has_units:
                    is_cargos = any(_is_same(path, output) for output in by_size.get(status.st_size, ()))
                else:
                    is_cargos = paths.name(path) == claimed or status.st_nlink > 1
                if is_cargos:
                    yield path


def _is_same(one: str, other: str) -> bool:
    return os.path.samefile(one, other) or filecmp.cmp(one, other, shallow=False)
