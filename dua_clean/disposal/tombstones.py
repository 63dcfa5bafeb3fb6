"""A tombstone is a self-ignoring directory beside a candidate, into which it moves to be emptied.

So a project sees its directory whole or absent, and Git sees nothing.
"""

import os
import re
from contextlib import suppress

from dua_clean import display, paths
from dua_clean.disposal import journal, moves
from dua_clean.evidence.directories import identify
from dua_clean.model.candidate import Identity
from dua_clean.model.host import TOMBSTONE_PREFIX, Host
from dua_clean.textfile import read_bytes

CONTENT = "content"
_MARKER = ".gitignore"
_MARKER_TEXT = b"# dua-clean is removing this directory.\n*\n"
_NAME = re.compile(re.escape(TOMBSTONE_PREFIX) + "[0-9a-f]{16}")


def beside(path: str) -> str:
    return paths.child(paths.parent(path), TOMBSTONE_PREFIX + os.urandom(8).hex())


def bury(path: str, identity: Identity | None, tombstone: str) -> Identity:
    """Move `path` into a new tombstone. If that fails, nothing has changed."""
    with moves.opened(paths.parent(tombstone)) as above:
        os.mkdir(paths.name(tombstone), 0o700, dir_fd=above)
        try:
            with moves.opened(paths.name(tombstone), above) as inside:
                moves.create(_MARKER, _MARKER_TEXT, inside)
                return moves.move(path, identity, inside, CONTENT)
        except OSError:
            with suppress(OSError):
                clear_away(tombstone)
            raise


def clear_away(tombstone: str) -> None:
    """Remove a tombstone whose content has gone. The marker goes last: it is what proves one ours."""
    with moves.opened(paths.parent(tombstone)) as above:
        with moves.opened(paths.name(tombstone), above) as inside, suppress(FileNotFoundError):
            if os.listdir(inside) == [_MARKER]:
                os.unlink(_MARKER, dir_fd=inside)
        os.rmdir(paths.name(tombstone), dir_fd=above)


def unfinished(host: Host) -> list[str]:
    """The tombstones that the journal names and that still stand."""
    named: dict[str, None] = {}
    for record in journal.parse([line for line in journal.lines(host) if TOMBSTONE_PREFIX.encode() in line]):
        tombstone = record.get("tombstone")
        if not isinstance(tombstone, str):
            continue
        if record["event"] in ("removed", "purged", "finished"):
            named.pop(tombstone, None)
        else:
            named[tombstone] = None
    return [tombstone for tombstone in named if _is_ours(tombstone, host.uid)]


def report(host: Host) -> list[str]:
    """A sentence on each unfinished tombstone, for the commands that only look."""
    try:
        return [
            f"{path}: an unfinished removal; `dua-clean purge --yes` ends it" for path in unfinished(host)
        ]
    except OSError as error:
        return [f"the journal could not be read: {display.cause(error)}"]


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
            if os.fstat(inside).st_uid != uid or not names <= {_MARKER, CONTENT}:
                return False
        marker = read_bytes(f"{tombstone}/{_MARKER}") if names else b""
    except OSError:
        return False
    return marker == _MARKER_TEXT or (not marker and CONTENT not in names)
