"""Where each tool keeps its per-checkout state on this host, as places for the resolver.

Those that read a tool's own config yield the usual places first, so that a broken config, which
raises OSError or ValueError, loses only the places that it would have added.
"""

import os
import pwd
from collections.abc import Iterator
from contextlib import suppress

from dua_clean import paths, textfile
from dua_clean.locations import locate, spellings
from dua_clean.model.host import Host


def hermes_root(host: Host) -> str:
    root = os.path.realpath(f"{host.home}/.hermes{host.env.get('HERMES_DATA_DIR_SUFFIX', '')}")
    for home in spellings("$HERMES_HOME", host):
        if os.path.isabs(home := home.strip().rstrip("/")) and not paths.within(os.path.realpath(home), root):
            above = paths.parent(home)
            root = paths.parent(above) if paths.name(above) == "profiles" else home
    return os.path.realpath(root)


def hermes(host: Host) -> Iterator[str]:
    yield f"{hermes_root(host)}/installs"


def bazel(host: Host) -> list[str]:
    roots = ["<cache>/bazel"] + ["/private/var/tmp"] * (host.platform == "darwin")  # before Bazel 9
    users = [host.env["USER"]] if host.env.get("USER") else []
    with suppress(KeyError):  # a container's uid may have no name
        users.append(pwd.getpwuid(host.uid).pw_name)
    return [f"{root}/_bazel_{user}" for root in roots for user in users]


def pipenv(host: Host) -> list[str]:
    return ["$WORKON_HOME", "$XDG_DATA_HOME/virtualenvs", "~/.virtualenvs"]


def poetry(host: Host) -> Iterator[str]:
    caches = locate(["$POETRY_CACHE_DIR"], host) or locate(["<cache>/pypoetry"], host)
    yield from ("$POETRY_VIRTUALENVS_PATH", *(f"{cache}/virtualenvs" for cache in caches))
    for directory in locate(["$POETRY_CONFIG_DIR"], host) or locate(["<config>/pypoetry"], host):
        config = f"{directory}/config.toml"
        cache = _setting(config, "cache-dir") or caches[0]
        configured = _setting(config, "virtualenvs", "path") or "{cache-dir}/virtualenvs"
        yield configured.replace("{cache-dir}", cache)


def pixi(host: Host) -> Iterator[str]:
    moved = locate(("$PIXI_CACHE_DIR", "$RATTLER_CACHE_DIR"), host)[:1]
    yield "$PIXI_CACHE_DETACHED_ENVIRONMENTS_DIR"
    yield from (f"{cache}/envs" for cache in moved or ("<cache>/pixi", "<cache>/rattler/cache"))
    for directory in (locate(("$PIXI_HOME", "~/.pixi"), host)[0], *locate(["<config>/pixi"], host)):
        yield _setting(f"{directory}/config.toml", "detached-environments")


def editor(host: Host, products: tuple[str, ...] = ("Cursor",)) -> list[str]:
    top = "$VSCODE_APPDATA" if locate(["$VSCODE_APPDATA"], host) else "<config>"
    return [f"{top}/{product}/User/workspaceStorage" for product in products]


def vscode(host: Host) -> list[str]:
    products = ("Code", "Code - Insiders", "Code - OSS", "VSCodium")
    return ["$VSCODE_PORTABLE/user-data/User/workspaceStorage", *editor(host, products)]


def _setting(file: str, *keys: str) -> str:
    """A string in a TOML file, or an empty one."""
    try:
        value: object = textfile.toml(textfile.read_text(file))
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except ValueError as error:
        raise ValueError(f"{file} is not valid TOML") from error
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
