"""Cargo targets that a variable, a config or a link has put where no search may come."""

from contextlib import suppress

from dua_clean import locations, tool_settings
from dua_clean.evidence.reach import NoAnswer
from dua_clean.finders.artifacts import markers
from dua_clean.guard import exclusions
from dua_clean.model.options import Scope

PLACES = ("$CARGO_TARGET_DIR", "$CARGO_BUILD_TARGET_DIR", "$CARGO_BUILD_BUILD_DIR")


def moved_targets(scope: Scope, link: str = "") -> list[str]:
    """Those that are configured, or else the one behind `link`. Only `--all` looks so far."""
    if not scope.options.all or scope.confined:
        return []
    found = [] if link else locations.locate(PLACES, tool_settings.applied(scope.host))
    with suppress(NoAnswer):
        found += [exclusions.reach(scope).physical(link)] if link else []
    return list(filter(markers.is_cargo_target, found))
