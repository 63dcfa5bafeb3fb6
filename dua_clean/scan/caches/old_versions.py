"""Versions that a ledger or a link shows to be superseded: extensions, editor servers and agents."""

import os
import re
from collections.abc import Iterator

from dua_clean.model import display
from dua_clean.model.candidate import Find, Kind, Policy, Tier
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, hold
from dua_clean.scan.protocol import from_list
from dua_clean.system import globs, locations
from dua_clean.tools import catalog


def territory(scope: Scope) -> list[str]:
    return locations.locate((row.place for row in catalog.OLD_VERSIONS), scope.host)


def _everything(scope: Scope) -> Iterator[Find]:
    for row in catalog.OLD_VERSIONS:
        for top in locations.locate([row.place], scope.host):
            names = [
                name
                for name in globs.readable_names(top)
                if re.fullmatch(row.shape, name) and not os.path.islink(f"{top}/{name}")
            ]
            try:
                reasons = list(row.judge(top, names, row.ledgers, scope.host)) if names else []
            except (OSError, ValueError) as error:
                cause = display.cause(error)
                reasons = [hold(Code.LEDGER, f"nothing says which version is in use: {cause}")] * len(names)
            for name, reason in zip(names, reasons, strict=True):
                path = f"{top}/{name}"
                policy = Policy(
                    Tier.ORPHAN, locks=row.locks, programs=row.programs, is_file=os.path.isfile(path)
                )
                yield Find(path, Kind.CACHE, row.tool, row.tool, name, top, (reason,), policy=policy)


search, recognise = from_list(_everything)
