"""From a find's evidence to the files that may go unsaved. Whatever fails vouches for nothing."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dua_clean.guard.vouching import contents, listing
from dua_clean.guard.vouching.contents import SMALLEST_COPY, Compared, Original
from dua_clean.model import display, paths, patterns
from dua_clean.model.action import RemoveWorktree
from dua_clean.model.candidate import Find
from dua_clean.model.evidence import Evidence, Output, Package
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, Status, hold
from dua_clean.model.vouched import Vouched, joined, merge, note
from dua_clean.system import steps
from dua_clean.system.git import committed
from dua_clean.system.steps import Step, Steps

LARGEST_ARCHIVE = 32 << 20  # or half of the directory, if that is more
_LARGEST_NAMED = 3
_MOST_TOUCHES = 20_000  # some filesystems call every file executable
Known = dict[str, bytes]  # by key, the files of each package that this run has read


def is_salvaged(find: Find) -> bool:
    return find.policy.salvaged or isinstance(find.action, RemoveWorktree)


def limit_for(size: int) -> int:
    return max(LARGEST_ARCHIVE, size // 2)


def vouch(
    find: Find, size: int, scope: Scope, known: Known, on_files: Callable[[int], None] = lambda _: None
) -> Steps[Vouched]:
    """`on_files` hears of each number of files that has been compared."""
    try:
        vouched = yield from _vouch(find, scope, known, on_files)
        vouched.too_large = yield from too_large(find.path, vouched, size)
    except OSError as error:
        return Vouched(
            obstacle=hold(Code.NOT_SAVED, f"its files could not be listed: {display.cause(error)}")
        )
    return vouched


def vouch_for_small(scope: Scope, todo: list[tuple[Find, int]]) -> list[Vouched]:
    known: Known = {}
    return [steps.inline(vouch(find, size, scope, known)) for find, size in todo]


def unvouched(top: str, lines: tuple[str, ...] = ("*",)) -> Steps[Vouched]:
    """With no evidence asked: the files that match these gitignore lines are the rest. Others may go."""
    vouched, wanted = Vouched(), patterns.from_lines(lines)
    others = yield from _list(top, None, vouched)
    vouched.directories = [name for name in vouched.directories if wanted.excluding(os.fsencode(name))]
    yield from add_to_rest(top, others, vouched)
    for name in [name for name in vouched.rest if not wanted.excluding(os.fsencode(name), False)]:
        note(vouched.files, name, vouched.rest.pop(name).stamp)
    return vouched


def _vouch(find: Find, scope: Scope, known: Known, on_files: Callable[[int], None]) -> Steps[Vouched]:
    top, vouched = find.path, Vouched()
    said: list[tuple[str, Evidence]] = []
    for part in (find, *find.inner):
        base = paths.relative(part.path, top)
        said += ((base, Evidence(private=lines)) for lines in part.policy.private)
        for evidence_of in part.policy.evidence:
            with suppress(OSError):
                said.append((base, (yield from steps.call(_ask, evidence_of, part, scope))))
    others = yield from _list(top, tuple((base, one.private) for base, one in said if one.private), vouched)
    packages = [package for _, one in said for package in one.packages] if others else []
    compared = yield from _compare(top, packages, known, on_files)
    merge(vouched.files, compared.equal)
    yield from _take_outputs(top, [output for _, one in said for output in one.outputs], others, vouched)
    yield from add_to_rest(top, others, vouched)
    for path in (path for _, one in said for path in one.private_files if paths.within(path, top)):
        if file := vouched.rest.pop(name := paths.relative(path, top), None):
            note(vouched.files, name, file.stamp)
            vouched.directories.append(name.rpartition("/")[0])
    if isinstance(find.action, RemoveWorktree):
        yield from _take_checked_out(top, scope, vouched)
    yield from _take_copies(find, scope, compared.originals, vouched)
    vouched.changed = _changed(vouched, compared, said)
    excerpts = {place for _, one in said for place in one.excerpts}
    touches = (one for one in compared.touches if not paths.nearest(f"{top}/{one.name}", excerpts))
    vouched.touches = list(touches)[:_MOST_TOUCHES]
    return vouched


def _ask(evidence_of: Callable[..., Evidence], find: Find, scope: Scope) -> Evidence:
    try:
        return evidence_of(find, scope)
    except Exception:  # damaged evidence can fail in any way
        return Evidence()


def _list(top: str, private: listing.Private | None, vouched: Vouched) -> Steps[dict[str, list[str]]]:
    """Takes what is vouched for by its place, and returns the other files by directory."""
    others: dict[str, list[str]] = {}
    for part in (yield Step(listing.listed, (top, private), [""])):
        others |= part.others
        merge(vouched.files, part.vouched)
        vouched.places += part.places
        vouched.directories += part.empty
    return others


def _compare(
    top: str, packages: list[Package], known: Known, on_files: Callable[[int], None]
) -> Steps[Compared]:
    by_key: dict[str, Package] = {}
    for package in packages:
        before = by_key[package.key].directories if package.key in by_key else ()
        by_key[package.key] = package._replace(directories=before + package.directories)
    whole = Compared()

    def heard(part: Compared) -> None:
        on_files(sum(map(len, part.equal.values())))

    with suppress(OSError):
        todo = [(package, known.get(key)) for key, package in by_key.items()]
        for part in (yield Step(contents.compare, (top,), todo, heard)):
            merge(whole.equal, part.equal)
            whole.different += part.different
            whole.originals += part.originals
            whole.touches += part.touches
            known |= part.read
    return whole


def _take_outputs(
    top: str, outputs: list[Output], others: dict[str, list[str]], vouched: Vouched
) -> Steps[None]:
    present = (
        {joined(directory, name) for directory, names in others.items() for name in names} if outputs else ()
    )
    claims = []
    for output in outputs:
        path = os.path.normpath(os.path.join(top, output.path))
        if paths.within(path, top) and (name := paths.relative(path, top)) in present:
            claims.append(output._replace(path=name))
    for part in (yield Step(contents.compiled, (top,), claims)):
        merge(vouched.files, part)
        vouched.directories += part


def add_to_rest(top: str, others: dict[str, list[str]], vouched: Vouched) -> Steps[None]:
    left = []
    for directory, names in others.items():
        taken = vouched.files.get(directory, ())
        if names := [name for name in names if name not in taken]:
            left.append((directory, names))
    todo: list[Any] = list(steps.batches(left, lambda pair: len(pair[1])))
    for rest, unreadable in (yield Step(listing.sized, (top,), todo)):
        vouched.rest |= rest
        if unreadable:
            vouched.obstacle = hold(Code.NOT_SAVED, f"{unreadable[0]} has no evidence, and cannot be read")


def _take_checked_out(top: str, scope: Scope, vouched: Vouched) -> Steps[None]:
    """The last check, which comes after these stamps were taken, compares each of them with HEAD."""
    tracked = {".git", *(one.name for one in (yield from steps.call(committed.files, scope.host, top)))}
    for name in list(vouched.rest):
        if name in tracked or any(above[1:] in tracked for above in paths.ancestors(f"/{name}")):
            note(vouched.files, name, vouched.rest.pop(name).stamp)


def _take_copies(find: Find, scope: Scope, originals: list[Original], vouched: Vouched) -> Steps[None]:
    large = {name: file.stamp[1] for name, file in vouched.rest.items() if file.size >= SMALLEST_COPY}
    if large and find.repository:
        originals = originals + (yield from steps.call(_committed, scope, find.repository, {*large.values()}))
    by_size: dict[int, dict[bytes, Original]] = {}
    for original in originals:
        by_size.setdefault(original.size, {}).setdefault(original.digest, original)
    todo = [(name, list(by_size[size].values())) for name, size in large.items() if size in by_size]
    for part in (yield Step(contents.copies, (find.path,), todo)):
        for copy, stamp in part:
            del vouched.rest[copy.name]
            note(vouched.files, copy.name, stamp)
            vouched.copies.append(copy)


def _committed(scope: Scope, top: str, sizes: set[int]) -> list[Original]:
    return [
        Original(
            size, "blob-sha1" if len(blob) == 40 else "blob-sha256", bytes.fromhex(blob), f"{top}/{name}"
        )
        for name, blob, size in committed.files(scope.host, top)
        if size in sizes
    ]


def _changed(vouched: Vouched, compared: Compared, said: list[tuple[str, Evidence]]) -> list[str]:
    """First the edited files, then those that were added beside a package's own."""
    generated = [(base, patterns.from_lines(one.generated)) for base, one in said if one.generated]

    def is_generated(name: str) -> bool:
        return any(
            lines.excluding(os.fsencode(paths.relative(name, base)), False)
            for base, lines in generated
            if not base or paths.within(name, base)
        )

    files = {name for name, file in vouched.rest.items() if not file.is_link}  # no link is ever compared
    edited = sorted(files.intersection(compared.different))
    added = sorted(name for name in files if name.rpartition("/")[0] in compared.equal)
    return [name for name in dict.fromkeys(edited + added) if not is_generated(name)]


def too_large(top: str, vouched: Vouched, size: int) -> Steps[Reason | None]:
    unpacked = sum(file.size for file in vouched.rest.values())
    return (yield from larger_than(limit_for(max(size, unpacked)), top, vouched))


def larger_than(limit: int, top: str, vouched: Vouched) -> Steps[Reason | None]:
    unpacked = sum(file.size for file in vouched.rest.values())
    if (
        unpacked <= limit
        or (packed := (yield from steps.call(contents.packed_size, top, vouched.rest))) <= limit
    ):
        return None
    largest = sorted(vouched.rest.items(), key=lambda item: -item[1].size)[:_LARGEST_NAMED]
    named = ", ".join(f"{name} ({display.size(file.size)})" for name, file in largest)
    text = f"what nothing vouches for would take about {display.size(packed)} to save; the largest: {named}"
    return Reason(Code.UNVOUCHED, text, Status.SKIP, review=True)
