"""The two ways out of quarantine, each with its line in the journal."""

from collections.abc import Iterator

from dua_clean import display
from dua_clean.disposal import moves, quarantine
from dua_clean.disposal.disposer import Disposer
from dua_clean.disposal.journal import Journal
from dua_clean.disposal.quarantine import Batch, Item
from dua_clean.evidence.directories import identify
from dua_clean.model.host import Host, InputError
from dua_clean.model.options import Scope


def select(host: Host, name: str | None, wanted: tuple[str, ...] = ()) -> list[tuple[Batch, Item]]:
    """The items of a batch, or of the newest. A wanted path comes from the newest batch that has it."""
    batches = [batch for batch in quarantine.batches(host) if batch.items and name in (None, batch.name)]
    if name and not batches:
        raise InputError(f"The quarantine has no batch {name}; `dua-clean history` lists them.")
    if not wanted:
        return [(batch, item) for batch in batches[-1:] for item in batch.items]
    newest = {item.path: (batch, item) for batch in batches for item in batch.items}
    for path in wanted:
        if path not in newest:
            raise InputError(f"{path} is not in {f'batch {name}' if name else 'the quarantine'}.")
    return [newest[path] for path in dict.fromkeys(wanted)]


def restore(selected: list[tuple[Batch, Item]], scope: Scope) -> Iterator[tuple[Item, str | None]]:
    """Each item, with the reason why it stays in quarantine if it does."""
    for batch, item in selected:
        moves.announce(item.slot)
        objection = quarantine.restore(item, scope)
        if objection is None:
            Journal(scope.host, batch.name).write("restored", path=item.path, sizeBytes=item.size)
        yield item, objection


def purge(batch: Batch, disposer: Disposer, host: Host) -> str | None:
    """Delete a batch for good. Returns what failed."""
    failures: list[str] = []

    def done(failure: str | None, tombstone: str | None) -> None:
        if failure:
            failures.append(failure)
        else:
            Journal(host, batch.name).write(
                "purged", path=batch.path, sizeBytes=batch.size, tombstone=tombstone
            )

    moves.announce(batch.path)
    disposer.measure_from_now(quarantine.location(host))
    try:
        with moves.opened(batch.path) as descriptor:
            identity = identify(descriptor)
        if not disposer.deleter.bury(batch.path, identity, batch.size, done):
            quarantine.forget_records(batch)
            disposer.deleter.remove_in_place(batch.path, identity, done)
    except FileNotFoundError:
        return None  # another run restored or purged it
    except OSError as error:
        return display.cause(error)
    disposer.deleter.wait()
    return next(iter(failures), None)
