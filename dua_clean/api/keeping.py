"""The config's `protect` list, edited for the user. The rest of the file stays as it was written."""

import fcntl
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dua_clean import config, display, ownership, paths, patterns, textfile
from dua_clean.api import settings
from dua_clean.disposal import moves
from dua_clean.model.host import Host, InputError

_FROM_WILDCARD_ON = re.compile(r"[^/]*[*?\[].*", re.DOTALL)


class Change(NamedTuple):
    path: str
    changed: bool  # if not, it was listed already


def kept(host: Host) -> list[str]:
    """The entries, with `~` and variables expanded."""
    return list(config.load(host).protect)


def keep(host: Host, names: Iterable[settings.Path], remove: bool = False) -> list[Change]:
    """Add these paths, or take them out. One bad path changes nothing."""
    wanted = list(dict.fromkeys(_checked(name, host, remove) for name in names))
    with _alone(host.config_file):
        entries, changes = kept(host), []
        dropped: set[int] = set()
        for path in wanted:
            listed = {n for n, entry in enumerate(entries) if _stands_for(entry, path, host)}
            if remove and not listed:
                raise InputError(f"{path} is not listed under protect; `dua-clean keep` shows what is.")
            dropped |= listed if remove else set()
            changes.append(Change(path, remove or not listed))
        added = [_entry(path, host) for path, changed in changes if changed and not remove]
        if added or dropped:
            _rewrite(host, added, dropped)
    return changes


def _checked(name: settings.Path, host: Host, remove: bool) -> str:
    path = settings.physical_parent(name, host)
    if not remove and not os.path.lexists(path):
        raise InputError(f"{name}: No such file or directory.")
    if re.search("[\udc80-\udcff]", path):
        raise InputError(
            f"{name}: the config cannot hold a name that is not UTF-8; keep a directory above it."
        )
    return path


def _entry(path: str, host: Host) -> str:
    """An entry is a pattern only from its first wildcard on, and this one must match nothing else."""
    return _FROM_WILDCARD_ON.sub(lambda rest: patterns.literally(rest[0]), display.tilde(path, host.home))


def _stands_for(entry: str, path: str, host: Host) -> bool:
    place = os.path.normpath(os.path.join(host.home, entry))
    return not {place, os.path.realpath(place)}.isdisjoint(
        (path, os.path.realpath(path), host.expand(_entry(path, host)))
    )


@contextmanager
def _alone(file: str) -> Iterator[None]:
    """Two edits at once would lose one of them."""
    moves.announce(os.path.realpath(file))
    ownership.make_directories(paths.parent(file), 0o777)
    with moves.opened(os.path.realpath(paths.parent(file))) as directory:
        fcntl.flock(directory, fcntl.LOCK_EX)
        yield


def _rewrite(host: Host, added: list[str], dropped: set[int]) -> None:
    file, exists = host.config_file, os.path.exists(host.config_file)
    if exists and not os.access(file, os.W_OK):
        raise InputError(f"{file} is read-only.")
    saved = textfile.read_bytes(file) if exists else b""
    try:
        text = _edited(textfile.decode(saved), added, dropped)
        config.parse(text, host)
    except ValueError as error:
        raise InputError(f"{file} must be edited by hand: {error}.") from error
    mode = stat.S_IMODE(os.stat(file).st_mode) if exists else 0o666
    textfile.replace(file, _saved_like(saved, text), mode)
    if exists:
        os.chmod(file, mode)  # whatever the umask took


def _edited(text: str, added: list[str], dropped: set[int]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    if "protect" not in document:
        # At the very top, where it parts no comment from what that describes.
        document = tomlkit.parse("protect = [\n]\n" + "\n" * bool(text) + text)
    entries = document["protect"]
    assert isinstance(entries, tomlkit.items.Array)
    for index in sorted(dropped, reverse=True):
        del entries[index]
    for entry in added:
        if not entries and "#" not in entries.as_string():
            entries.multiline(True)
        entries.append(entry)
    return tomlkit.dumps(document)


def _saved_like(saved: bytes, text: str) -> bytes:
    """With the encoding and the line endings that the file had."""
    encoding = json.detect_encoding(saved)
    ending = re.search("\r\n?|\n|$", saved.decode(encoding, "replace"))
    return text.replace("\n", (ending and ending[0]) or "\n").encode(encoding, "surrogateescape")
