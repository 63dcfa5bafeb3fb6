"""From parsed arguments to a scope and filters. Everything wrong is found here, before any work."""

import os
from argparse import Namespace
from collections.abc import Iterable, Iterator

from dua_clean import config, textfile
from dua_clean.model import Host, InputError, Kind, Tier
from dua_clean.scan.filters import Filters
from dua_clean.scope import Scope


def scope_of(arguments: Namespace, host: Host) -> Scope:
    """For a scan."""
    named = arguments.directories or [host.home if arguments.all else "."]
    kinds = Kind if arguments.all else arguments.kinds or [Kind.ARTIFACT]
    return _scope(arguments, host, directories(named, host), kinds, confined=False)


def scope_within(arguments: Namespace, host: Host, roots: Iterable[str]) -> Scope:
    """For paths that are given and not found: any kind, inside these roots."""
    return _scope(arguments, host, tuple(dict.fromkeys(roots)), Kind, confined=True)


def filters_of(arguments: Namespace) -> Filters:
    tiers = arguments.tiers or [tier for tier in Tier if tier is not Tier.REVIEW or arguments.allow_review]
    return Filters(arguments.min_size, arguments.older_than, arguments.top, frozenset(tiers))


def directories(named: Iterable[str], host: Host) -> tuple[str, ...]:
    """Physical, and each once however it was reached."""
    found: dict[tuple[int, int], str] = {}
    for name in named:
        path = absolute(name, host)
        try:
            status = os.stat(path)
        except PermissionError:
            found[(-1, len(found))] = os.path.realpath(path)  # the scan reports it as unreadable
            continue
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}.") from error
        if not os.path.isdir(path):
            raise InputError(f"{name} is not a directory.")
        found.setdefault((status.st_dev, status.st_ino), os.path.realpath(path))
    return tuple(found.values())


def absolute(name: str, host: Host) -> str:
    """Not normalised, because `link/..` is not where the link is."""
    path = host.expand(name)
    try:
        return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    except FileNotFoundError as error:
        raise InputError("The working directory no longer exists.") from error


def physical_parent(name: str, host: Host) -> str:
    """A path with every symlink resolved but its last component."""
    above, last = os.path.split(absolute(name, host).rstrip("/") or "/")
    return os.path.normpath(os.path.join(os.path.realpath(above), last))


def _scope(
    arguments: Namespace, host: Host, roots: tuple[str, ...], kinds: Iterable[Kind], confined: bool
) -> Scope:
    return Scope(
        host=host,
        roots=roots,
        config=config.load(host),
        kinds=frozenset(kinds),
        names=tuple(arguments.names or ()),
        depth=arguments.depth,
        ignore_dirs=tuple(form for name in arguments.ignore_dirs or () for form in _exclusions(name, host)),
        ignore_patterns=tuple(line for name in arguments.ignore_from or () for line in _lines(name, host)),
        stay_on_filesystem=arguments.stay_on_filesystem,
        apparent_size=arguments.apparent_size,
        count_hard_links=arguments.count_hard_links,
        workers=arguments.threads,
        ignore_live=arguments.ignore_live,
        protect_locked=not arguments.no_protect_locked,
        accept_baseline=arguments.accept_baseline,
        confined=confined,
    )


def _exclusions(value: str, host: Host) -> Iterator[str]:
    """A relative one means that path from here, and those components anywhere. A comma may part several."""
    for name in filter(None, dict.fromkeys((value, *value.split(",")))):
        yield physical_parent(name, host)
        if name.partition("/")[0] not in ("", "~", ".", ".."):
            yield os.path.normpath(name)


def _lines(name: str, host: Host) -> list[str]:
    try:
        with open(absolute(name, host), "rb") as file:  # which may be a pipe
            data = file.read(textfile.SMALL + 1)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from error
    if len(data) > textfile.SMALL:
        raise InputError(f"{name} is too large to be a list of patterns.")
    return textfile.decode(data).split("\n")
