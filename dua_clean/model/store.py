"""A store of per-checkout state as data. Built-in ones and those of the config file have this one shape."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from dua_clean.model.evidence import Evidence
from dua_clean.model.host import Host
from dua_clean.model.reasons import Reason


class CheckoutStore(NamedTuple):
    """A directory of per-checkout state, each child of which holds a record that names its checkout."""

    name: str
    location: str = ""
    record: str = ""
    key: str = ""  # the record is JSON, with the path under this key; otherwise it is the path alone
    locks: tuple[str, ...] = ()
    review: bool = False
    rebuild: str = ""
    has_virtualenvs: bool = False  # which pin the interpreters that they run on
    doubts: tuple[Reason, ...] = ()  # these apply even when the checkout is proven gone
    # Code, for a tool whose locations, record or proof cannot be described by the fields above.
    locate: Callable[[Host], Iterable[str]] | None = None
    read: Callable[[str], list[Any]] | None = None
    prove: Callable[[str, Host], Reason] | None = None
    evidence: Callable[..., Evidence] | None = None  # if it holds environments, which are then salvaged

    def places_on(self, host: Host) -> Iterable[str]:
        """A tool's config that cannot be read is an OSError or a ValueError."""
        return self.locate(host) if self.locate else [self.location]
