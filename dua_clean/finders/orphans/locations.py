"""Where each tool keeps its per-checkout state on this host.

Those that read a tool's own config yield the usual places first, so that a broken config, which
raises OSError or ValueError, loses only the places that it would have added.
"""

import os
import pwd
import re
from collections.abc import Iterator
from contextlib import suppress

from dua_clean import paths
from dua_clean.model import Host
from dua_clean.textfile import read_text


def hermes_root(host: Host) -> str:
    root = os.path.realpath(f"{host.home}/.hermes{host.env.get('HERMES_DATA_DIR_SUFFIX', '')}")
    for home in _named(host, "HERMES_HOME"):
        if not paths.within(os.path.realpath(home), root):
            above = paths.parent(home)
            root = paths.parent(above) if paths.name(above) == "profiles" else home
    return os.path.realpath(root)


def hermes(host: Host) -> Iterator[str]:
    yield f"{hermes_root(host)}/installs"


def bazel(host: Host) -> Iterator[str]:
    roots = [f"{cache}/bazel" for cache in _cache_homes(host)]
    if host.platform == "darwin":
        roots.append("/private/var/tmp")  # before Bazel 9
    users = [host.env["USER"]] if host.env.get("USER") else []
    with suppress(KeyError):  # a container's uid may have no name
        users.append(pwd.getpwuid(host.uid).pw_name)
    return (f"{root}/_bazel_{user}" for root in roots for user in users)


def pipenv(host: Host) -> Iterator[str]:
    yield from _named(host, "WORKON_HOME")
    yield f"{host.directory('XDG_DATA_HOME', '.local/share')}/virtualenvs"
    yield f"{host.home}/.virtualenvs"


def poetry(host: Host) -> Iterator[str]:
    caches = _named(host, "POETRY_CACHE_DIR") or [f"{cache}/pypoetry" for cache in _cache_homes(host)]
    yield from _named(host, "POETRY_VIRTUALENVS_PATH")
    yield from (f"{cache}/virtualenvs" for cache in caches)
    for directory in _named(host, "POETRY_CONFIG_DIR") or [f"{top}/pypoetry" for top in _config_homes(host)]:
        config = f"{directory}/config.toml"
        cache = _setting(config, "cache-dir") or caches[0]
        configured = _setting(config, "virtualenvs", "path") or "{cache-dir}/virtualenvs"
        yield from _absolute(host, configured.replace("{cache-dir}", cache))


def pixi(host: Host) -> Iterator[str]:
    usual = [f"{cache}/{name}" for cache in _cache_homes(host) for name in ("pixi", "rattler/cache")]
    caches = _named(host, "PIXI_CACHE_DIR") or _named(host, "RATTLER_CACHE_DIR") or usual
    yield from _named(host, "PIXI_CACHE_DETACHED_ENVIRONMENTS_DIR")
    yield from (f"{cache}/envs" for cache in caches)
    for directory in (host.directory("PIXI_HOME", ".pixi"), *(f"{top}/pixi" for top in _config_homes(host))):
        yield from _absolute(host, _setting(f"{directory}/config.toml", "detached-environments"))


def xcode(host: Host) -> Iterator[str]:
    yield f"{host.home}/Library/Developer/Xcode/DerivedData"


def editor(host: Host, products: tuple[str, ...]) -> Iterator[str]:
    for top in _named(host, "VSCODE_APPDATA") or _config_homes(host):
        yield from (f"{top}/{product}/User/workspaceStorage" for product in products)


def vscode(host: Host) -> Iterator[str]:
    yield from (f"{top}/user-data/User/workspaceStorage" for top in _named(host, "VSCODE_PORTABLE"))
    yield from editor(host, ("Code", "Code - Insiders", "Code - OSS", "VSCodium"))


def cursor(host: Host) -> Iterator[str]:
    return editor(host, ("Cursor",))


def _cache_homes(host: Host) -> list[str]:
    """On macOS, whether a tool obeys XDG depends on its version."""
    native = [f"{host.home}/Library/Caches"] if host.platform == "darwin" else []
    return [*native, host.directory("XDG_CACHE_HOME", ".cache")]


def _config_homes(host: Host) -> list[str]:
    native = [f"{host.home}/Library/Application Support"] if host.platform == "darwin" else []
    return [*native, host.directory("XDG_CONFIG_HOME", ".config")]


def _named(host: Host, variable: str) -> list[str]:
    """The directory that a variable names, if any. Hermes and pipenv expand other variables in it."""
    value = host.env.get(variable, "").strip()
    return _absolute(host, re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda m: host.env.get(m[1] or m[2], m[0]), value))


def _absolute(host: Host, value: str) -> list[str]:
    path = host.expand(value)
    return [path.rstrip("/") or "/"] if path.startswith("/") and "\0" not in path else []


def _setting(file: str, *keys: str) -> str:
    """A string in a TOML file, or an empty one."""
    try:
        text = read_text(file)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    import tomllib  # most homes have none of these files

    try:
        value: object = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file} is not valid TOML") from error
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
