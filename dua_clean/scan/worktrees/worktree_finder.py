"""The finder of worktrees: those that the walk passes, and those that its repositories list."""

import os
from collections.abc import Collection

from dua_clean.model.candidate import Find, Kind
from dua_clean.model.lazy import lazy
from dua_clean.model.options import Scope

_ENTRIES = f"{__package__}.entries"  # most runs have no use for it
around, _find_at = lazy(_ENTRIES, "around"), lazy(_ENTRIES, "find_at")


def territory(scope: Scope) -> list[str]:
    """Unasked, it has nothing to add: a worktree's `.git` refuses it to every other finder."""
    return ["/"] if Kind.WORKTREE in scope.kinds or scope.confined else []


def recognise(wanted: Collection[str], scope: Scope) -> dict[str, Find]:
    tops = (path for path in wanted if os.path.lexists(f"{path}/.git"))
    return {top: find for top in tops if (find := _find_at(top, scope))}
