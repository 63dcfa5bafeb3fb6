"""From options to a scope. Everything wrong is found here, before any work."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from dua_clean.model import paths, values
from dua_clean.model.candidate import Kind
from dua_clean.model.host import Host, InputError
from dua_clean.model.options import OPTIONS, Option, Options, Scope
from dua_clean.system import config, textfile, walker
from dua_clean.system.resolver import NoAnswer, Resolver

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]

# Worktrees hold source and extras contact an engine, so they come only when they are named.
_ALL = (Kind.ARTIFACT, Kind.ORPHAN, Kind.TOOLCHAIN, Kind.CACHE)


def several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def options_of(keywords: Mapping[str, object], for_scan: bool = True) -> Options:
    """From a program's keywords. For paths that are given, a filter is an error, and is never ignored."""
    read: dict[str, Any] = {}
    for name, given in keywords.items():
        if name not in OPTIONS:
            raise InputError(f"{name} is no option.")
        if given is not None and OPTIONS[name].selects and not for_scan:
            raise InputError(f"{name} selects in a scan; pass it to scan(), and use what that gives.")
        try:
            read |= {} if given is None else {name: _value(OPTIONS[name], given)}
        except InputError as error:
            raise InputError(f"{name}: {error}.") from None
    return Options(**read)


def _value(option: Option, given: Any) -> object:
    """A string is read as on the command line."""
    if option.read is None:
        if not isinstance(given, bool):
            raise InputError(f"{given!r} is not True or False")
        return given
    if option.repeats:
        return tuple(one for text in several(given) for one in option.read(os.fspath(text)))
    if hasattr(given, "total_seconds"):
        return option.read(f"{given.total_seconds():f}s")
    return option.read(given if isinstance(given, str) else f"{given}{option.unit}")


def scope_of(roots: Paths, options: Options, host: Host) -> Scope:
    """For a scan."""
    named = several(roots) or [host.home if options.all else "."]
    kinds = (*_ALL, *options.kinds) if options.all else options.kinds or [Kind.ARTIFACT]
    if options.free is not None and options.keep_free is not None:
        raise InputError("--free and --keep-free cannot be combined.")
    if options.has_goal:
        options = options._replace(apparent_size=False)  # a file's length is not what it frees
    scope = _scope(options, host, directories(named, host), kinds, confined=False)
    # Among toolchains any tool may be installed, and only the scan can tell.
    if options.only and Kind.TOOLCHAIN not in kinds:
        from dua_clean.scan import tool_names  # it loads every tool

        tool_names.check(scope)
    return scope


def scope_within(roots: Paths, options: Options, host: Host) -> Scope:
    """For paths that are given and not found: the kinds of `--all` and those named, in home and roots."""
    bounds = dict.fromkeys((host.home, *directories(several(roots), host)))
    return _scope(options, host, tuple(bounds), (*_ALL, *options.kinds), confined=True)


def scope_around(name: Path, roots: Paths, options: Options, host: Host) -> tuple[str, Scope]:
    """A path that is asked about, wherever it is, and the scope in which to judge it."""
    path, bounds = physical_parent(name, host), (host.home, *directories(several(roots), host))
    try:
        Resolver().require(path)
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{name}: {error.strerror}.") from error
    except OSError:
        pass  # the guard says what is wrong
    bounds += () if paths.nearest(path, bounds) else ("/",)
    kinds = (*_ALL, Kind.WORKTREE, *options.kinds)
    return path, _scope(options, host, tuple(dict.fromkeys(bounds)), kinds, confined=True)


def spellings(roots: Iterable[Path], host: Host) -> dict[str, str]:
    """From `~`, home and the roots as they are typed, to where they are. These alone may be symlinks."""
    typed = (os.path.expanduser("~"), *(absolute(root, host) for root in roots))
    resolver = Resolver(lenient=True)
    found = {os.path.normpath(name): resolver.physical(name) for name in typed} | {"~": host.home}
    return {name: place for name, place in found.items() if name != "/"}


def as_listed(name: Path, typed: Mapping[str, str], host: Host) -> str:
    return paths.respelt(absolute(name, host).replace("/./", "/"), typed)


def directories(named: Iterable[Path], host: Host) -> tuple[str, ...]:
    """Physical, and each once however it was reached."""
    found: dict[tuple[int, int], str] = {}
    resolver = Resolver()
    for name in named:
        path = absolute(name, host)
        try:
            resolver.physical(path)
            status = os.stat(path)
        except NoAnswer:
            found[(-1, len(found))] = Resolver(lambda point: True, lenient=True).physical(path)
            continue
        except PermissionError:
            found[(-1, len(found))] = os.path.realpath(path)  # the scan reports it as unreadable
            continue
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}.") from error
        if not os.path.isdir(path):
            raise InputError(f"{name} is not a directory.")
        found.setdefault((status.st_dev, status.st_ino), os.path.realpath(path))
    return tuple(found.values())


def absolute(name: Path, host: Host) -> str:
    """Not normalised, because `link/..` is not where the link is."""
    path = host.expand(values.path(os.fspath(name)))
    try:
        return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    except FileNotFoundError as error:
        raise InputError("The working directory no longer exists.") from error


def physical_parent(name: Path, host: Host) -> str:
    """A path with every symlink resolved but its last component."""
    above, last = os.path.split(absolute(name, host).rstrip("/") or "/")
    return os.path.normpath(os.path.join(Resolver(lenient=True).physical(above), last))


def _scope(
    options: Options, host: Host, roots: tuple[str, ...], kinds: Iterable[Kind], confined: bool
) -> Scope:
    here = "/" if all(map(os.path.isabs, options.ignore_dirs)) else paths.parent(absolute(".", host))
    lines = tuple(line for name in options.ignore_from for line in _lines(name, host))
    return Scope(host, roots, config.load(host), options, frozenset(kinds), here, lines, confined)


def _lines(name: str, host: Host) -> list[str]:
    try:
        return textfile.decode(textfile.read_stream(absolute(name, host), textfile.SMALL)).split("\n")
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from error


def walker_name() -> str:
    return walker.NAME
