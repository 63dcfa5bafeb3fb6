"""Empties a directory so that a file goes only if it is unchanged since it was vouched for, or packed.

The archive comes first, so that a failure can leave the directory whole. Only on a full disk do the
vouched files go before it, to make room.
"""

import errno
import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, TypedDict

from dua_clean.disposal import moves, remove, salvage, tombstones
from dua_clean.disposal.archive import Contents
from dua_clean.guard.vouching import contents, decision
from dua_clean.guard.vouching.queue import OnProgress
from dua_clean.model import display, paths
from dua_clean.model.candidate import Saved
from dua_clean.model.host import Host
from dua_clean.model.usage import Identity, Usage
from dua_clean.model.vouched import Stamps, Unvouched, Vouched, is_noted, joined, merge
from dua_clean.system import mounts, steps, textfile
from dua_clean.system.pool import Pool
from dua_clean.system.steps import Step, Steps
from dua_clean.system.validation import checked

MOST_NAMED = 20
_ROUNDS = 4  # of packing what was written meanwhile
_FEW = 200  # files, which one task takes
_NEARLY_FULL = 16 << 20
_BLOCK, _SPARE = 4096, 32 << 10  # the second is for a recipe, and for directories
_LARGEST_LIST = 1 << 30
LookAgain = Callable[[dict[str, bytes]], Steps[Vouched]]  # from what the last look had compared


class _List(TypedDict):
    version: Literal[1]
    files: Stamps
    places: list[str]


class Archives:
    """Numbers and writes the archives of one run."""

    def __init__(self, host: Host, on_progress: OnProgress) -> None:
        self.host, self.on_progress = host, on_progress
        self.location = salvage.location(host)
        self._numbers: dict[str, int] = {}
        self.origins: set[str] = set()  # the directories that have one
        self.linked: set[tuple[int, ...]] = set()  # the packed files that have other hard links

    @property
    def is_nearly_full(self) -> bool:
        try:
            status = os.statvfs(salvage.nearest_existing(self.location))
        except OSError:
            return False
        return status.f_bavail * status.f_frsize < _NEARLY_FULL or (
            status.f_files > 0 and status.f_favail < 10
        )

    def store(self, batch: str, packed: Contents) -> Steps[tuple[int, Stamps]]:
        number = self._numbers.get(batch) or salvage.next_number(self.host, batch)
        self._numbers[batch] = number + 1
        self.on_progress("Saving", packed.origin, 0, len(packed.files))
        size, stamps = yield from steps.call(salvage.store, f"{self.location}/{batch}", number, packed)
        yield from steps.call(salvage.flush, f"{self.location}/{batch}", number)
        self.origins.add(packed.origin)
        self.linked.update(stamp[:3] for names in stamps.values() for stamp in names.values() if not stamp[3])
        return size, stamps


class Saving:
    """One directory's way out. `parts` are those below it that get archives of their own, "" among them."""

    def __init__(
        self,
        archives: Archives,
        batch: str,
        origin: str,
        vouched: Vouched,
        usage: Usage,
        parts: tuple[str, ...] = ("",),
        save_recipe: Callable[[], bool] = lambda: True,
    ) -> None:
        self._archives, self.batch, self._origin, self._vouched = archives, batch, origin, vouched
        self._usage, self._save_recipe = usage, save_recipe
        self.parts = list(parts)
        self.has_unlinked = False
        self.saved: Saved | None = None

    def remove(self, place: str, identity: Identity, tombstone: str | None) -> Steps[None]:
        vouched = self._vouched
        if tombstone and (vouched.places or _count(vouched.files) > _FEW):
            _leave_list(tombstone, vouched)
        try:
            packed = yield from self.save(place, vouched)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT) or not (yield from self._can_make_room(place)):
                raise
            self.has_unlinked = True
            yield from _unlink(place, identity, vouched.places, [vouched.files])
            packed = yield from self.save(place, vouched)
        safe, places = [vouched.files, *packed], vouched.places
        self.has_unlinked, is_small = True, 0 < self._usage.entries <= _FEW
        for _ in range(_ROUNDS):
            clearing = (place, identity, tombstone, places, safe)
            if (yield from steps.in_one_task(_clear, *clearing) if is_small else _clear(*clearing)):
                return
            left = yield from decision.unvouched(place)
            if too_large := (yield from decision.too_large(place, left, self._usage.size)):
                raise OSError(f"{too_large.text}; with --no-salvage it goes unsaved")
            safe, places = (yield from self.save(place, left)), []
        raise OSError("something keeps writing in it")

    def save_alone(self, pool: Pool, look_again: LookAgain | None = None) -> str | None:
        """For what then goes in another way, or later. Returns what failed."""

        def attempt() -> Steps[str | None]:
            found, safe = self._vouched, self._vouched.files
            found.rest = self._not_yet_packed(found, safe)
            for _ in range(_ROUNDS):
                try:
                    for stamps in (yield from self.save(self._origin, found)) if found.rest else ():
                        merge(safe, stamps)
                except OSError as error:
                    return display.cause(error)
                found = (yield from look_again(found.compared)) if look_again else Vouched()
                found.rest = self._not_yet_packed(found, safe)
                if found.obstacle:
                    return found.obstacle.text
                if not found.rest:
                    self._vouched = Vouched(safe)
                    return None
            return "something keeps writing in it"

        return steps.wait_for(pool, attempt())

    def _not_yet_packed(self, found: Vouched, safe: Stamps) -> dict[str, Unvouched]:
        """A cache's file may have been packed as part of an install that was hard-linked with it."""
        return {
            name: one
            for name, one in found.rest.items()
            if not is_noted(safe, name, one.stamp) and one.stamp[:3] not in self._archives.linked
        }

    def save(self, place: str, vouched: Vouched) -> Steps[list[Stamps]]:
        """The recipe and the archives. Returns the stamps of what was packed."""
        if not self._save_recipe():
            cause = errno.ENOSPC if self._archives.is_nearly_full else errno.EIO
            raise OSError(cause, "its way back could not be saved")
        packed = []
        for part in self.parts if vouched.rest else ():
            if (wanted := self._contents(place, part, vouched)).files:
                size, stamps = yield from self._archives.store(self.batch, wanted)
                packed.append({joined(part, directory): names for directory, names in stamps.items()})
                before = self.saved or Saved(0, 0, ())
                changed = tuple(dict.fromkeys((*before.changed, *vouched.changed)))[:MOST_NAMED]
                self.saved = Saved(before.files + len(wanted.files), before.size + size, changed)
        return packed

    def _contents(self, place: str, part: str, vouched: Vouched) -> Contents:
        inner = [other for other in self.parts if len(other) > len(part)]

        def is_its(name: str) -> bool:
            return (not part or paths.within(name, part)) and not paths.nearest(name, inner)

        def own(names: list[str]) -> list[str]:
            return [paths.relative(name, part) for name in names if is_its(name)]

        copies = [
            one._replace(name=paths.relative(one.name, part)) for one in vouched.copies if is_its(one.name)
        ]
        touches = [
            one._replace(name=paths.relative(one.name, part)) for one in vouched.touches if is_its(one.name)
        ]
        files, directories, changed = own([*vouched.rest]), own(vouched.directories), own(vouched.changed)
        return Contents(
            joined(self._origin, part),
            joined(place, part),
            files,
            directories,
            changed[:MOST_NAMED],
            copies,
            touches,
            bool(vouched.dropped),
        )

    def _can_make_room(self, place: str) -> Steps[bool]:
        rest = self._vouched.rest
        state = salvage.nearest_existing(self._archives.location)
        if os.stat(state).st_dev != os.stat(place).st_dev:
            return False
        if not self._vouched.files and not self._vouched.places:
            return False
        staying = sum(file.size + -file.size % _BLOCK for file in rest.values())
        room = self._usage.reclaim - staying + mounts.disk_of(state).free_bytes
        return (yield from steps.call(contents.packed_size, place, rest)) * 1.25 + _SPARE < room


def _unlink(place: str, identity: Identity, places: list[str], safe: list[Stamps]) -> Steps[None]:
    yield Step(remove.empty, (place, identity, remove.ENTRIES_PER_TASK), places)
    listed = sorted((pair for stamps in safe for pair in stamps.items()), key=lambda pair: pair[0] + "/")
    todo = list(steps.batches(listed, lambda pair: len(pair[1])))
    if failure := next(filter(None, (yield Step(remove.unlink_unchanged, (place, identity), todo))), None):
        raise OSError(failure)


def _clear(
    place: str, identity: Identity, tombstone: str | None, places: list[str], safe: list[Stamps]
) -> Steps[bool]:
    """Whether it has gone. If not, it holds files that are new or changed."""
    yield from _unlink(place, identity, places, safe)
    return (yield from steps.call(_take_away_if_empty, place, identity, tombstone))


def _take_away_if_empty(place: str, identity: Identity, tombstone: str | None) -> bool:
    try:
        tombstones.take_away(place, tombstone)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST) or not os.path.lexists(place):
            raise
        if not remove.prune(place, identity):
            return False
        tombstones.take_away(place, tombstone)
    return True


def _count(stamps: Stamps) -> int:
    return sum(map(len, stamps.values()))


def _leave_list(tombstone: str, vouched: Vouched) -> None:
    with suppress(OSError), moves.opened(tombstone) as inside:
        content = json.dumps({"version": 1, "files": vouched.files, "places": vouched.places})
        moves.create(tombstones.VOUCHED, content.encode(), inside)


def list_in(tombstone: str) -> Vouched:
    """What the run that was interrupted had vouched for."""
    try:
        left = checked(
            json.loads(textfile.read_bytes(f"{tombstone}/{tombstones.VOUCHED}", _LARGEST_LIST)), _List
        )
    except (OSError, ValueError):
        return Vouched()
    names = (
        *left["places"],
        *(joined(above, name) for above, files in left["files"].items() for name in files),
    )
    is_sound = all(name and paths.is_normal(f"/{name}") for name in names)
    return Vouched(left["files"], left["places"]) if is_sound else Vouched()
