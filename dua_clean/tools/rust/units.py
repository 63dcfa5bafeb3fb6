"""The units of a Cargo target, and which files are theirs.

A unit is one run of the compiler or of a build script. In the old layout it has `.fingerprint/PACKAGE-HASH`,
and files with that hash in `deps`, `examples` and `build`. In the new one it has `build/PACKAGE/HASH`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from dua_clean.model import paths
from dua_clean.system import formats, textfile
from dua_clean.system.globs import readable_names
from dua_clean.tools.shared.listing import files_below, subdirectories
from dua_clean.tools.shared.way_back import has

_HASH = re.compile(r"-([0-9a-f]{16})(?:\.|$)")
_FIRST_WORD = re.compile(rb"(?:[^\\ \n]+|\\.)*")
_FEATURE = re.compile(r'"(\w[\w.+-]*)"')
_LOCKS = (".cargo-lock", ".cargo-build-lock")
_RUN_FILES = ("output", "stdout", "stderr", "root-output", "invoked.timestamp")


class _Record(msgspec.Struct):
    rustc: int
    deps: list[list[int | str | bool]]
    features: str = "[]"  # a list, spelt as in JSON


class DepInfo(NamedTuple):
    """A `.d` file of the compiler's."""

    path: str
    outputs: tuple[str, ...]  # as they were spelt then
    source: str  # the crate's root; it is relative for a member of the workspace


class Unit(NamedTuple):
    package: str
    record: str  # the file of its fingerprint, by which Cargo takes it for fresh
    number: int | None  # what that file holds; none while it is being built, or after a failure
    needs: tuple[int, ...]  # the numbers of the units that it was built on
    compiler: int
    started: int  # in nanoseconds, as is the next
    finished: int
    directories: tuple[str, ...]  # those that hold no other unit's files
    entries: tuple[str, ...]  # what is in its directory of output, or has its hash in a shared one
    dep_info: DepInfo | None
    is_moved: bool  # it was built at another path, so a copy may have changed its times
    features: tuple[str, ...] = ()

    @property
    def is_run(self) -> bool:
        return paths.name(self.record).startswith("run-")

    @property
    def is_check(self) -> bool:
        return all(entry.endswith((".d", ".rmeta")) for entry in self.entries)


class Files(NamedTuple):
    """A unit's own. Whatever else lies among them is somebody's work."""

    outputs: list[str]  # the compiler wrote these, if their first bytes agree
    private: list[str]


def profiles(target: str, depth: int) -> Iterator[str]:
    """Such as `debug`, `TRIPLE/release` and `rust-analyzer/debug`."""
    for directory in subdirectories(target):
        if any(has(directory, name) for name in (*_LOCKS, ".fingerprint")):
            yield directory
        elif depth > 1 and paths.name(directory) != "doc":
            yield from profiles(directory, depth - 1)


def of(profile: str) -> list[Unit]:
    """One whose fingerprint cannot be read is left out."""
    units = []
    for package, fingerprint, directories, entries in (*_old_layout(profile), *_new_layout(profile)):
        with suppress(OSError, ValueError):
            units.append(_read(profile, package, fingerprint, directories, entries))
    return units


_Layout = Iterator[tuple[str, str, tuple[str, ...], list[str]]]


def _old_layout(profile: str) -> _Layout:
    by_hash = defaultdict(list)
    for shared in subdirectories(profile):
        for name in readable_names(shared) if shared.endswith(("/deps", "/examples")) else ():
            if found := _HASH.search(name):
                by_hash[found[1]].append(f"{shared}/{name}")
    own = set(subdirectories(f"{profile}/build"))
    for fingerprint in subdirectories(f"{profile}/.fingerprint"):
        package, _, unit_hash = paths.name(fingerprint).rpartition("-")
        if (directory := f"{profile}/build/{package}-{unit_hash}") in own:
            yield package, fingerprint, (directory, fingerprint), _entries(directory)
        else:
            yield package, fingerprint, (fingerprint,), by_hash[unit_hash]


def _new_layout(profile: str) -> _Layout:
    for package in subdirectories(f"{profile}/build"):
        for directory in subdirectories(package):
            parts = subdirectories(directory) if _HASH.match(f"-{paths.name(directory)}") else []
            if (fingerprint := f"{directory}/fingerprint") in parts:
                out, run = f"{directory}/out", f"{directory}/run"
                entries = _entries(out) if out in parts else []
                if run in parts:
                    entries = [out, *_entries(run)]
                yield paths.name(package), fingerprint, (directory,), entries


def _entries(directory: str) -> list[str]:
    return [f"{directory}/{name}" for name in readable_names(directory)]


def _read(
    profile: str, package: str, fingerprint: str, directories: tuple[str, ...], entries: list[str]
) -> Unit:
    # A directory with several is shared by units whose files have no hash.
    [name] = (name for name in os.listdir(fingerprint) if name.endswith(".json") and _is_record(name))
    record = f"{fingerprint}/{name.removesuffix('.json')}"
    said: _Record = formats.json(textfile.read_bytes(f"{record}.json").decode(), _Record)
    digits = textfile.read_start(record, 17)
    stamps = (path for path in entries if path.endswith("/invoked.timestamp"))
    dep_info = next(filter(None, (read_dep_info(path) for path in entries if path.endswith(".d"))), None)
    return Unit(
        package,
        record,
        number=int.from_bytes(bytes.fromhex(digits.decode()), "little") if len(digits) == 16 else None,
        needs=tuple(need[-1] for need in said.deps if need and isinstance(need[-1], int)),
        compiler=said.rustc,
        started=os.lstat(next(stamps, f"{fingerprint}/invoked.timestamp")).st_mtime_ns,
        finished=os.lstat(f"{record}.json").st_mtime_ns,
        directories=directories,
        entries=tuple(entries),
        dep_info=dep_info,
        is_moved=dep_info is not None and not _was_written_here(dep_info, profile),
        features=tuple(_FEATURE.findall(said.features)),
    )


def _is_record(name: str) -> bool:
    return name.startswith(("lib-", "bin-", "test-", "example-", "bench-", "build-script-", "run-", "doc-"))


def _was_written_here(dep_info: DepInfo, profile: str) -> bool:
    then = dep_info.outputs[0]
    return paths.within(then, profile) or paths.within(os.path.realpath(then), profile)


def read_dep_info(path: str) -> DepInfo | None:
    """It has a paragraph for each output, itself among them."""
    try:
        rules = [rule.partition(b": ") for rule in textfile.read_bytes(path).split(b"\n\n")]
    except OSError:
        return None
    rules = [rule for rule in rules if rule[1] and b"\n" not in rule[0] and not rule[0].startswith(b"#")]
    outputs = tuple(_unescaped(output) for output, _, _ in rules)
    if paths.name(path) not in map(paths.name, outputs) or not (source := _FIRST_WORD.match(rules[0][2])):
        return None
    return DepInfo(path, outputs, _unescaped(source[0]))


def _unescaped(word: bytes) -> str:
    return os.fsdecode(word.replace(b"\\ ", b" ").replace(b"\0", b""))


def files_of(unit: Unit) -> Files:
    fingerprint, _, name = unit.record.rpartition("/")
    notes = (name, f"dep-{name}", f"output-{name}", "invoked.timestamp", f"{name}.json")
    files = Files([], [path for note in notes if _is_file(path := f"{fingerprint}/{note}")])
    if unit.is_run:
        _add_what_the_script_wrote(unit, files)
    elif unit.dep_info:
        _add_what_the_compiler_wrote(unit, unit.dep_info, files)
    return files


def _is_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)


def _add_what_the_script_wrote(unit: Unit, files: Files) -> None:
    """`OUT_DIR` is the script's alone, but what was put there between its runs is suspect."""
    for entry in unit.entries:
        if paths.name(entry) in _RUN_FILES and _is_file(entry):
            files.private.append(entry)
        for path, status in files_below(entry) if paths.name(entry) == "out" else ():
            if unit.started <= status.st_ctime_ns <= unit.finished:
                files.private.append(path)
            elif status.st_mtime_ns <= unit.finished:
                files.outputs.append(path)


def _add_what_the_compiler_wrote(unit: Unit, dep_info: DepInfo, files: Files) -> None:
    stem = paths.name(dep_info.path).removesuffix(".d")
    # Besides those listed: debug information that was split off, and Cargo's link to a build script.
    claimed = {*map(paths.name, dep_info.outputs), paths.name(unit.record).removeprefix("build-script-")}
    split_off = (".rcgu.o", ".dwo", ".dwp", ".dSYM")
    for entry in unit.entries:
        name = paths.name(entry)
        if name in claimed or (stem in name and name.endswith(split_off)):
            # A build that failed has started after the last one finished.
            earliest = unit.started if name in claimed and unit.started <= unit.finished else 0
            for path, status in files_below(entry):
                if unit.is_moved or earliest <= status.st_mtime_ns <= unit.finished:
                    is_note = path == dep_info.path or not status.st_size  # as a program's `.rmeta` is
                    (files.private if is_note else files.outputs).append(path)
