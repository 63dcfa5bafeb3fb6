"""The machine at one moment, as indexes by directory. One worker takes it, and checks only look it up."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dua_clean.guard.dependents import Dependents, going_with
from dua_clean.guard.in_use import Users
from dua_clean.guard.path_index import PathIndex
from dua_clean.model.candidate import Find
from dua_clean.model.reasons import Code, Reason, skip


class Snapshot(NamedTuple):
    began: float  # nothing in it was last looked at before this moment
    dependents: dict[Code, PathIndex]
    scripts: Dependents
    failures: list[Reason]
    users: Users | None  # None under `--ignore-live`
    notes: list[str]

    def depending_on(self, find: Find) -> Iterator[Reason]:
        yield from self.failures
        going = going_with(find)
        for code, index in self.dependents.items():
            for path in going:
                if dependent := index.under(path):
                    yield skip(code, dependent)
                    return
        yield from self.scripts.first_of(find)

    def leads_into(self, project: str) -> bool:
        return any(index.under(project) for index in self.dependents.values()) or self.scripts.leads_into(
            project
        )

    def using(self, find: Find) -> Iterable[Reason]:
        return self.users.reasons(find) if self.users else ()

    @property
    def unknown_children(self) -> set[int]:
        """Of the scanning process. One of them may be a worker that had only just started."""
        return self.users.children if self.users else set()
