"""The state of the machine as a whole, at one moment. A part that cannot be read is a reason to hold."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING

from dua_clean import config, display, exclusions, paths
from dua_clean.evidence import commands, mounts
from dua_clean.exclusions import Bounds
from dua_clean.model import InputError, Reason, hold
from dua_clean.scope import Scope

if TYPE_CHECKING:
    from dua_clean.liveness import Liveness


class Moment:
    """Each part is read when it is first needed."""

    def __init__(self, scope: Scope, helpers: Callable[[], Collection[int]]) -> None:
        self.began = time.monotonic()
        self._scope = scope
        self._helpers = helpers

    @cached_property
    def liveness(self) -> Liveness:
        from dua_clean.liveness import Liveness  # psutil loads while the workers are already walking

        return Liveness(self._scope.host, self._helpers())

    @cached_property
    def mounts(self) -> dict[str, str] | Reason:
        try:
            return paths.by_directory((point, point) for point in mounts.mount_points())
        except OSError as error:
            return hold("mounts-unreadable", display.cause(error))

    @cached_property
    def commands(self) -> dict[str, str] | Reason:
        try:
            return paths.by_directory(commands.linked_commands(self._scope.host.env))
        except OSError as error:
            return hold("path-unreadable", display.cause(error))

    @cached_property
    def protected(self) -> Bounds | Reason:
        """Read again, so that a protection added while the TUI is open counts."""
        try:
            entries = (*self._scope.config.protect, *config.load(self._scope.host).protect)
        except InputError as error:
            return hold("config-unreadable", str(error))
        return exclusions.protected(tuple(dict.fromkeys(entries)), self._scope)
