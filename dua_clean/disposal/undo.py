"""The two ways out of the quarantine and the salvage, each with its line in the journal."""

import errno
import fcntl
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from dua_clean.disposal import moves, quarantine, recipes, salvage, unpacking
from dua_clean.disposal.delete import Ending
from dua_clean.disposal.execute import Disposer
from dua_clean.disposal.journal import Journal
from dua_clean.disposal.quarantine import Batch, Item
from dua_clean.model import display, paths
from dua_clean.model.host import Host, InputError
from dua_clean.model.options import Scope
from dua_clean.system import exclusions, locks, textfile, unpacked
from dua_clean.system.directories import identify, names_in


class Restored(NamedTuple):
    path: str
    outcome: str  # `restored`, `unpacked`, `refused`, or `gone` if another run restored or purged it first
    size_bytes: int
    reasons: tuple[str, ...] = ()  # why it stays in quarantine, or what was not unpacked
    notes: tuple[str, ...] = ()  # on the copies that only a rebuild can make again


def select(host: Host, name: str | None, wanted: tuple[str, ...] = ()) -> list[tuple[Batch, Item]]:
    """The items of a batch, or of the newest. A wanted path comes from the newest batch that has it."""
    batches = [batch for batch in quarantine.batches(host) if batch.items and name in (None, batch.name)]
    if name and not batches:
        raise InputError(_not_in_quarantine(host, name))
    if not wanted:
        return [(batch, item) for batch in batches[-1:] for item in batch.items]
    newest = {item.path: (batch, item) for batch in batches for item in batch.items}
    for path in wanted:
        if path not in newest:
            where = f"batch {name}" if name else "the quarantine"
            raise InputError(
                f"{path} is not in {where}. If it was deleted, `dua-clean rebuild` makes it again."
            )
    return [newest[path] for path in dict.fromkeys(wanted)]


def _not_in_quarantine(host: Host, name: str) -> str:
    has_salvage = name in salvage.batches(host)
    if not has_salvage and name not in recipes.batches(host):
        return f"The quarantine has no batch {name}; `dua-clean history` lists them."
    unpack = f", and `dua-clean restore {name} --to DIR` unpacks what was saved" if has_salvage else ""
    rebuild = f"`dua-clean rebuild {name}` makes again what it deleted"
    return f"Nothing of batch {name} is in quarantine. {rebuild}{unpack}."


def unpack(host: Host, name: str | None, wanted: tuple[str, ...], directory: str) -> Iterator[Restored]:
    """The salvage of a batch, or of the newest. A wanted path comes from the newest batch that has it."""
    newest_first = (
        salvage.archives(host, one) for one in reversed(salvage.batches(host)) if name in (None, one)
    )
    batches = list(filter(None, newest_first))
    if name and not batches:
        raise InputError(f"Batch {name} has no salvage; `dua-clean history` lists those that have.")
    chosen = [] if wanted or not batches else batches[0]
    for path in wanted:
        matching = ([one for one in batch if one.path and paths.within(one.path, path)] for batch in batches)
        if not (found := next(filter(None, matching), None)):
            raise InputError(f"No salvage was saved from {path}.")
        chosen += found
    unprotected: tuple[str, ...] = ()
    try:
        if chosen and directory != "/":  # where they are what they were
            _remember(host, [paths.child(directory, one.path[1:]) for one in chosen if one.path])
    except OSError as error:
        unprotected = (
            f"it could not be noted as saved files, so `keep` it from sweeps: {display.cause(error)}",
        )
    made: set[str] = set()
    for one in dict.fromkeys(chosen):
        notes: list[str] = []
        try:
            problems = unpacking.under(one.file, directory, made, notes.append)
        except OSError as error:
            problems = [display.cause(error)]
        place = paths.child(directory, one.path[1:]) if one.path else one.file
        outcome = "refused" if problems else "unpacked"
        yield Restored(place, outcome, one.size, (*problems, *unprotected), tuple(notes))


def _remember(host: Host, places: list[str]) -> None:
    """So that no sweep takes them away again."""
    with _one_at_a_time(host):
        standing = filter(os.path.lexists, unpacked.places(host))
        textfile.replace(unpacked.location(host), unpacked.encoded(sorted({*standing, *places})), 0o600)


def restore(selected: list[tuple[Batch, Item]], scope: Scope) -> list[Restored]:
    with _one_at_a_time(scope.host):
        return [_restore(batch, item, scope) for batch, item in selected]


def _restore(batch: Batch, item: Item, scope: Scope) -> Restored:
    restored = Restored(item.path or item.slot, "restored", item.size)
    if not _is_still_there(item):
        return restored._replace(outcome="gone")
    moves.announce(item.slot)
    if objection := quarantine.restore(item, scope):
        return restored._replace(outcome="refused", reasons=(objection,))
    Journal(scope.host, batch.name).write("restored", path=item.path, sizeBytes=item.size)
    return restored


def protected_items(batch: Batch, scope: Scope) -> dict[Item, str]:
    """Those that have been protected since they were quarantined, each with the reason."""
    bounds, kept = exclusions.protected_now(scope), {}
    for item in batch.items:
        stored = f"{item.slot}/{paths.name(item.place)}"
        why = exclusions.keeping(item.place if paths.is_normal(item.place) else stored, stored, [bounds])
        if not why and isinstance(bounds, exclusions.Bounds):
            where_it_is = bounds.contained(item.slot) or bounds.covering(item.slot)
            if where_it_is and paths.within(where_it_is, scope.host.state_dir):
                why = f"the config protects {where_it_is}"
        if why:
            kept[item] = why
    return kept


def protected_archives(archives: Iterable[salvage.Archive], scope: Scope) -> dict[salvage.Archive, str]:
    """Likewise those that hold something from a place that is protected now."""
    bounds, kept = exclusions.protected_now(scope), {}
    if not isinstance(bounds, exclusions.Bounds):
        return dict.fromkeys(archives, bounds.text)
    for one in archives if scope.config.protect else ():
        entry = bounds.covering(one.file)
        entry = entry if entry and paths.within(paths.parent(entry), scope.host.state_dir) else None
        with suppress(OSError):
            entry = entry or next(filter(None, map(bounds.covering, salvage.names_in_archive(one))), None)
        if entry:
            kept[one] = f"the config protects {entry}"
    return kept


def purge(listed: Batch, disposer: Disposer) -> tuple[Batch, str | None]:
    """Delete the listed items of a batch for good. Returns those that were still there, and what failed."""
    host = disposer.host
    failures: list[str] = []

    def delete(path: str, part: Batch) -> None:
        def done(ending: Ending) -> None:
            failure, tombstone, _ = ending
            if failure:
                failures.append(failure)
                return
            Journal(host, part.name).write("purged", path=path, sizeBytes=part.size, tombstone=tombstone)
            if path != part.path:
                quarantine.tidy(path)

        moves.announce(path)
        with moves.opened(path) as descriptor:
            identity = identify(descriptor)
        if not disposer.deleter.bury(path, identity, part.size, done):
            quarantine.forget_records(part)
            disposer.deleter.remove_in_place(path, identity, done)

    disposer.measure_from_now(host.quarantine_dir)
    batch = listed
    try:
        with _one_at_a_time(host):
            batch = replace(listed, items=tuple(filter(_is_still_there, listed.items)))
            slots = (f"{batch.path}/{name}" for name in names_in(batch.path) if name.isdecimal())
            # A run that is at work may be adding to this very batch.
            if disposer.shared.alone and set(filter(names_in, slots)) <= {item.slot for item in batch.items}:
                with suppress(FileNotFoundError):
                    delete(batch.path, batch)
            else:
                for item in batch.items:
                    delete(item.slot, replace(batch, items=(item,)))
    except OSError as error:
        failures.append(display.cause(error))
    disposer.deleter.wait()
    return batch, next(iter(failures), None)


def purge_salvage(batch: str, archives: Sequence[salvage.Archive], disposer: Disposer) -> str | None:
    """Returns what failed."""
    host = disposer.host
    disposer.measure_from_now(salvage.location(host))
    try:
        salvage.purge(host, batch, archives, disposer.shared.alone)
    except OSError as error:
        return display.cause(error)
    if archives:
        size = sum(one.size for one in archives)
        Journal(host, batch).write("purged", path=paths.parent(archives[0].file), sizeBytes=size)
    return None


def _is_still_there(item: Item) -> bool:
    """A purge in place takes the record first."""
    return bool(names_in(item.slot)) and (bool(item.damage) or os.path.exists(item.slot + ".json"))


@contextmanager
def _one_at_a_time(host: Host) -> Iterator[None]:
    """Without this, a restore could bring back what a purge had begun to empty."""
    with ExitStack() as stack:
        with suppress(FileNotFoundError):
            if not locks.acquire(stack.enter_context(moves.opened(host.quarantine_dir)), fcntl.LOCK_EX):
                raise OSError(
                    errno.EBUSY, "another restore or purge holds the lock, and may be stopped; try again"
                )
        yield
