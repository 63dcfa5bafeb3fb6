"""A tombstone is a self-ignoring directory beside a candidate, into which it moves to be emptied.

So a project sees its directory whole or absent, and Git sees nothing.
"""

import fcntl
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple, TypedDict

from dua_clean.disposal import journal, moves
from dua_clean.model import display, paths, shell
from dua_clean.model.host import TOMBSTONE_PREFIX, Host, InputError
from dua_clean.model.options import Scope
from dua_clean.model.usage import Identity
from dua_clean.system import exclusions, locks, ownership
from dua_clean.system.directories import identify
from dua_clean.system.resolver import NoAnswer
from dua_clean.system.textfile import read_bytes
from dua_clean.system.validation import checked

RECENT = 1 << 18  # as many bytes of the journal as a listing reads
CONTENT = "content"
VOUCHED = "vouched.json"  # so that a later run need not save all that is left
BATCH = re.compile(r"\d{8}-\d{6}-\d{6}")
_MARKER = ".gitignore"
_MARKER_TEXT = b"# dua-clean is removing this directory.\n*\n"
_NAME = re.compile(re.escape(TOMBSTONE_PREFIX) + "[0-9a-f]{16}")
_ENDED = re.compile(rb'"event": ?"(?:removed|purged|finished)"')
_CHECKPOINT = b'"event": "checkpoint"'
_MOST_REMEMBERED = 10_000


class Tombstone(NamedTuple):
    path: str
    origin: str = ""  # what was moved into it, if the journal says
    out_of_reach: str | None = None  # why it could not be looked at


class Note(TypedDict):
    """The marker's last line, a comment. It tells a later run how to finish."""

    version: Literal[1]
    name: str
    batch: str
    salvaged: list[
        str
    ]  # directories below it with archives of their own, "" among them; or none if none is due


def beside(path: str) -> str:
    return paths.child(paths.parent(path), TOMBSTONE_PREFIX + os.urandom(8).hex())


@contextmanager
def made(tombstone: str, note: Note) -> Iterator[int]:
    """A new tombstone, open. If what follows fails, it goes again."""
    with moves.opened(paths.parent(tombstone)) as above:
        ownership.make_directory(paths.name(tombstone), dir_fd=above)
        try:
            with moves.opened(paths.name(tombstone), above) as inside:
                moves.create(_MARKER, _MARKER_TEXT + f"# {json.dumps(note)}\n".encode(), inside)
                yield inside
        except OSError:
            with suppress(OSError):
                clear_away(tombstone)
            raise


def take_away(place: str, tombstone: str | None) -> None:
    """Remove a directory that should be empty by now, and its tombstone if it has one."""
    with moves.opened(paths.parent(place)) as above, suppress(FileNotFoundError):
        os.rmdir(paths.name(place), dir_fd=above)
    if tombstone:
        clear_away(tombstone)


def clear_away(tombstone: str) -> None:
    """Remove a tombstone whose content has gone. The marker goes last: it is what proves one ours."""
    with moves.opened(paths.parent(tombstone)) as above:
        with moves.opened(paths.name(tombstone), above) as inside, suppress(FileNotFoundError):
            if (names := set(os.listdir(inside))) <= {VOUCHED, _MARKER}:
                for name in sorted(names, key=_MARKER.__eq__):
                    os.unlink(name, dir_fd=inside)
        os.rmdir(paths.name(tombstone), dir_fd=above)


def unfinished(
    scope: Scope, most_bytes: int | None = None, into: journal.Journal | None = None
) -> list[Tombstone]:
    """The tombstones that the journal names and that still stand, oldest first.

    Written `into` it are the ends that it lacks and, if they were far to seek, a checkpoint that lists them.
    No other run may be at work then.
    """
    read = 0

    def counted(lines: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal read
        for line in lines:
            read += len(line)
            yield line

    lines = journal.newest_first(scope.host, most_bytes)
    found: dict[str, Tombstone] = {}
    unrecorded, resolver = [], None
    for named in _named(counted(lines) if into else lines):
        resolver = resolver or exclusions.resolver(scope)
        try:
            resolver.require(named.path)
            if os.path.lexists(named.path) and _is_ours(named.path, scope.host.uid):
                found[named.path] = named
            elif into and _has_ended(named):
                unrecorded.append(named.path)
        except NoAnswer as error:
            found[named.path] = named._replace(out_of_reach=display.cause(error))
    standing = list(reversed(found.values()))
    if into:
        for path in unrecorded:
            into.write("finished", path=path, tombstone=path, hadContent=True)
    if into and read > RECENT // 2:
        into.write("checkpoint", path="", unfinished={one.path: one.origin for one in standing})
    return standing


def _has_ended(tombstone: Tombstone) -> bool:
    """Its run was stopped between the last step and the line that says so."""
    is_gone = not os.path.lexists(tombstone.path) and not os.path.lexists(tombstone.origin)
    return is_gone and os.path.isdir(paths.parent(tombstone.path))


def _named(newest_first: Iterable[bytes]) -> Iterator[Tombstone]:
    """Back to the last checkpoint, those that no line ends. Few lines are worth parsing."""
    ended: set[bytes] = set()
    prefix = f"/{TOMBSTONE_PREFIX}".encode()
    for line in newest_first:
        _, mentioned, rest = line.rpartition(prefix)
        if _CHECKPOINT in line:
            for record in journal.parse([line]):
                if isinstance(listed := record.get("unfinished"), dict):
                    yield from (Tombstone(path, str(origin)) for path, origin in reversed(listed.items()))
                    return
        elif not mentioned or rest[:16] in ended:
            continue
        elif _ENDED.search(line):
            if len(ended) > _MOST_REMEMBERED:
                ended.clear()  # one that is forgotten costs only a look at the disk
            ended.add(rest[:16])
        else:
            for record in journal.parse([line]):
                if isinstance(path := record.get("tombstone"), str):
                    yield Tombstone(path, record["path"])


def report(scope: Scope, most_bytes: int | None = RECENT) -> list[str]:
    """A sentence on each unfinished tombstone, for the commands that only look."""
    try:
        standing = unfinished(scope, most_bytes)
        if standing and _is_a_run_at_work(scope.host):
            return list(map(under_way, standing))
        return [_sentence(one, scope, "dua-clean purge --yes") for one in standing]
    except OSError as error:
        return [f"the journal could not be read: {display.cause(error)}"]


def describe(path: str, host: Host) -> str | None:
    """A sentence on a directory that a search passed, if it is a tombstone and `report` would miss it."""
    if not _is_ours(path, host.uid):
        return None
    with suppress(OSError):
        if any(one.path == path for one in _named(journal.newest_first(host, RECENT))):
            return None
    return _sentence(found_at(path, host), Scope(host, ()), f"dua-clean purge --yes {shell.quote(path)}")


def found_at(path: str, host: Host) -> Tombstone:
    """One that may have moved with its project. Raises InputError if it is none."""
    if not _is_ours(path, host.uid):
        raise InputError(f"{path} is not an unfinished removal of this user's.")
    with suppress(OSError):
        for one in _named(journal.newest_first(host, RECENT)):
            if paths.name(one.path) == paths.name(path):
                return Tombstone(path, paths.child(paths.parent(path), paths.name(one.origin)))
    return Tombstone(path)


def objection(tombstone: Tombstone, scope: Scope) -> str | None:
    """Why it must stay as it is."""
    if tombstone.out_of_reach or paths.within(tombstone.path, scope.host.state_dir):
        return tombstone.out_of_reach
    bounds = (exclusions.protected_now(scope), exclusions.excluded(scope))
    content = f"{tombstone.path}/{CONTENT}"
    places = filter(paths.is_normal, (tombstone.origin, tombstone.path))
    return next(filter(None, (exclusions.keeping(place, content, bounds) for place in places)), None)


def under_way(tombstone: Tombstone) -> str:
    return f"{tombstone.path}: a removal is under way in another run"


def _is_a_run_at_work(host: Host) -> bool:
    try:
        descriptor = os.open(host.running_file, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        return not locks.acquire(descriptor, fcntl.LOCK_EX, patience=0)
    finally:
        os.close(descriptor)


def _sentence(tombstone: Tombstone, scope: Scope, command: str) -> str:
    why = objection(tombstone, scope)
    return f"{tombstone.path}: an unfinished removal; " + (
        f"it stays: {why}" if why else f"`{command}` ends it"
    )


def note_in(tombstone: str) -> Note | None:
    """Version 0.2 left none."""
    try:
        note = checked(
            json.loads(read_bytes(f"{tombstone}/{_MARKER}").removeprefix(_MARKER_TEXT + b"#")), Note
        )
    except (OSError, ValueError):
        return None
    return note if paths.is_normal(f"/{note['name']}") and BATCH.fullmatch(note["batch"]) else None


def content_of(tombstone: str) -> Identity | None:
    try:
        with moves.opened(f"{tombstone}/{CONTENT}") as descriptor:
            return identify(descriptor)
    except FileNotFoundError:
        return None


def _is_ours(tombstone: str, uid: int) -> bool:
    """The journal can be torn or edited, so the directory itself must bear it out."""
    if not paths.is_normal(tombstone) or not _NAME.fullmatch(paths.name(tombstone)):
        return False
    try:
        with moves.opened(tombstone) as inside:
            names = set(os.listdir(inside))
            owners = (uid, os.stat(paths.parent(tombstone)).st_uid if uid == 0 else uid)  # see `ownership`
            if os.fstat(inside).st_uid not in owners or not names <= {_MARKER, CONTENT, VOUCHED}:
                return False
        marker = read_bytes(f"{tombstone}/{_MARKER}") if names else b""
    except OSError:
        return False
    return marker.startswith(_MARKER_TEXT) or (not marker and CONTENT not in names)
