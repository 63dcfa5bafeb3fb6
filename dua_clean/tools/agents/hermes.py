"""Hermes, which keeps an install for each checkout."""

import os
from collections.abc import Iterator
from functools import partial

from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.model.reasons import Code, Reason, hold, proof
from dua_clean.model.store import CheckoutStore
from dua_clean.model.tool import Tool
from dua_clean.system.locations import spellings
from dua_clean.tools.shared import absence, checkouts

_LOCKS = (
    ".install.lock",
    "pm-runtime/.prepare.lock",
    "environments/*/.leases/*",
    "pm-runtime/generations/*/.leases/*",
    "leases/*/*/*",
)


def _data_root(host: Host) -> str:
    root = os.path.realpath(f"{host.home}/.hermes{host.env.get('HERMES_DATA_DIR_SUFFIX', '')}")
    for home in spellings("$HERMES_HOME", host):
        if os.path.isabs(home := home.strip().rstrip("/")) and not paths.within(os.path.realpath(home), root):
            above = paths.parent(home)
            root = paths.parent(above) if paths.name(above) == "profiles" else home
    return os.path.realpath(root)


def _places(host: Host) -> Iterator[str]:
    yield f"{_data_root(host)}/installs"


def _is_gone(checkout: str, host: Host) -> Reason:
    """Containers share a data root, and record paths that never existed on this side."""
    if doubt := absence.out_of_sight(checkout):
        return hold(Code.UNPROVEN, f"{checkout} is missing, but {doubt}")
    above = paths.parent(checkout)
    if paths.within(os.path.realpath(checkout), _data_root(host)):
        return proof(Code.ORPHAN, f"{checkout} is gone from Hermes's own data root")
    if paths.name(above) == ".worktrees" and absence.exists(above):
        return proof(Code.ORPHAN, f"{checkout} is gone, and its .worktrees is still there")
    return hold(Code.UNPROVEN, f"{checkout} is missing, but may be in a container or on an unmounted volume")


_CHECKOUT = partial(checkouts.keyed, file="inputs/.project-root", algorithm="sha256", digits=16)

HERMES = Tool(
    "hermes",
    checkout_stores=(
        CheckoutStore(
            "hermes", locate=_places, read=_CHECKOUT, rebuild="hermes", prove=_is_gone, locks=_LOCKS
        ),
    ),
    virtualenvs=("$HERMES_HOME",),
)
