"""The finder of toolchains. Every run asks for its territory, and only some need the rest loaded."""

from dua_clean.model.lazy import lazy
from dua_clean.model.options import Scope
from dua_clean.scan.toolchains.layouts import installs_of
from dua_clean.tools.catalog import VERSION_MANAGERS

_INSTALLED = f"{__package__}.installed_versions"
search, recognise = lazy(_INSTALLED, "find"), lazy(_INSTALLED, "recognise")


def territory(scope: Scope) -> list[str]:
    return [installs_of(layout, scope.host) for layout in VERSION_MANAGERS]
