"""What was put into an install, or changed there, after its manager had finished. It leaves no record."""

import os
from collections.abc import Iterator
from itertools import pairwise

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
_PAUSE = SECOND // 2  # between two files, besides the time that the second took to write
_WRITING_A_BYTE = SECOND // (20 << 20)
_LARGEST_PROGRAM = 32 << 20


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
    shipped = {
        name: status for name, status in files.items() if not litter.excluding(os.fsencode(name), False)
    }
    # A copy of the install renews the change times, and may keep the others.
    by_change = _after_the_bulk([(one.st_ctime_ns, one.st_size, name) for name, one in shipped.items()])
    by_writing = _after_the_bulk(
        [(max(one.st_mtime_ns, began), one.st_size, name) for name, one in shipped.items()]
    )
    last = [
        name
        for name in {*by_change, *by_writing}
        if files[name].st_size <= _LARGEST_PROGRAM or not is_compiled(f"{top}/{name}")
    ]
    return last + [name for name in files if settings.excluding(os.fsencode(name), False)]


def _after_the_bulk(files: list[tuple[int, int, str]]) -> list[str]:
    """From each file's time, size and name: those after the first pause that half of the install precedes."""
    files, left = sorted(files), sum(size for _, size, _ in files)
    half = left // 2
    for count, ((before, written, _), (moment, size, _)) in enumerate(pairwise(files), 1):
        left -= written
        if (left <= half or 2 * count >= len(files)) and moment - before > _PAUSE + size * _WRITING_A_BYTE:
            return [name for _, _, name in files[count:]]
    return []
