"""What was put into an install, or changed there, after its manager had finished. It leaves no record."""

import os
from collections.abc import Iterator

from dua_clean.model import patterns
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree
from dua_clean.model.description import Description
from dua_clean.model.visit import Visit
from dua_clean.system.compiled import is_compiled
from dua_clean.system.directories import all_files_below
from dua_clean.system.later import SECOND, Times
from dua_clean.tools.shared.records import LITTER, modified

# What tools keep inside an install. It is salvaged, so a change there needs no review.
_SETTINGS = (
    *("/etc/", "/installation/etc/", "/conf/", "/conf.d/", "npmrc", "pip.conf", ".condarc", "go.env"),
    *("sitecustomize.py", "php.ini", "Rprofile.site", "Renviron.site", "cacerts"),
)
_EXEMPT = (*LITTER, "/.*", "!/.*/", "!/.env*", ".mise*/", "*.jsa", "*.lock", ".uuid", *_SETTINGS)
_USUAL = ("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "installation")
_LONGEST_STEP = 120 * SECOND  # of an install, in which no directory changes
_DAY = 86400 * SECOND
_SHORTEST_PAUSE, _LONG_PAUSE = SECOND // 2, 5 * SECOND  # besides the time that the next file took to write
_WRITING_A_BYTE = SECOND // (20 << 20)
_FEW, _SMALL, _LARGEST_PROGRAM = 20, 4 << 20, 32 << 20


def describe(find: Find, tree: Tree, visit: Visit) -> Description:
    name = None if tree.usage.partial else next(_later(find.path, tree), None)
    return Description((modified(name),) if name else ())


def _later(top: str, tree: Tree) -> Iterator[str]:
    """The top directory dates the install, unless it was added to. An archive's files have older times."""
    times = Times(top, tree.rows, _EXEMPT)
    with_files = [
        (newest, path) for newest, path in zip(times.files, tree.rows.paths, strict=True) if newest > 0
    ]
    if not with_files:
        return
    typical, sample = sorted(with_files)[(len(with_files) - 1) // 2]
    began = top_changed = os.lstat(top).st_mtime_ns
    # Unpacking set a file's change time, whatever the archive said of the rest.
    for _, status in times.files_in(sample):
        began = min(began, status.st_ctime_ns)
    yield from times.later_than(times.end_of_writing(began, _LONGEST_STEP) + _LONGEST_STEP // 4)
    if top_changed > typical + _DAY:
        for name in times.later_than(top_changed - SECOND):
            # nvm and others move an archive's files in, with their old times.
            is_new = os.lstat(f"{top}/{name}").st_mtime_ns > top_changed - SECOND
            if is_new and name.partition("/")[0] not in _USUAL:
                yield name


def worth_saving(top: str) -> list[str]:
    """Its settings, and its last files: whatever was done after the install is among those."""
    files, began = dict(all_files_below(top)), os.lstat(top).st_mtime_ns
    settings, litter = patterns.from_lines(_SETTINGS), patterns.from_lines(LITTER)
    sizes = {
        name: one.st_size for name, one in files.items() if not litter.excluding(os.fsencode(name), False)
    }
    by_change = {name: status.st_ctime_ns for name, status in files.items()}
    # A copy of the install renews the change times, and may keep the others.
    by_writing = {name: max(status.st_mtime_ns, began) for name, status in files.items()}
    last = {name for times in (by_change, by_writing) for name in _last(_bursts(times, sizes), sizes)}
    kept = [name for name in last if sizes[name] <= _LARGEST_PROGRAM or not is_compiled(f"{top}/{name}")]
    return kept + [name for name in files if settings.excluding(os.fsencode(name), False)]


def _bursts(times: dict[str, int], sizes: dict[str, int]) -> list[tuple[int, list[str]]]:
    """The files that have `sizes`, in the runs in which they were written. Each comes after its pause."""
    bursts: list[tuple[int, list[str]]] = [(0, [])]
    before = min(times.values(), default=0)
    for name in sorted(times, key=times.__getitem__):
        pause, before = times[name] - before - sizes.get(name, 0) * _WRITING_A_BYTE, times[name]
        if pause > _SHORTEST_PAUSE:
            bursts.append((pause, []))
        if name in sizes:
            bursts[-1][1].append(name)
    return bursts


def _last(bursts: list[tuple[int, list[str]]], sizes: dict[str, int]) -> Iterator[str]:
    """Those after half of the install. Many large files that follow closely are a step of the install."""
    count, size, whole, is_over = 0, 0, sum(sizes.values()), False
    for pause, names in bursts:
        its_size = sum(sizes[name] for name in names)
        if 2 * count >= len(sizes) or 2 * size > whole:
            is_over |= pause > _LONG_PAUSE
            if is_over or len(names) <= _FEW or its_size <= _SMALL:
                yield from names
        count, size = count + len(names), size + its_size
