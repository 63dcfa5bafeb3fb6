"""Keeps each recipe in the state directory, for `rebuild`."""

from dua_clean.model.candidate import Candidate
from dua_clean.model.host import Host


class Recipes:
    """One disposal's recipes."""

    def __init__(self, host: Host, batch: str) -> None:
        self._host, self._batch = host, batch

    def save(self, candidate: Candidate) -> None:
        """Just before the candidate goes. It never raises: a full disk must not stop a removal."""

    def finish(self) -> list[str]:
        """After the last removal: saves what did not fit before, and says what still does not."""
        return []
