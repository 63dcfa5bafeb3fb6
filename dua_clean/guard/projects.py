"""What lies in and around a candidate's project, read once for all of that project's candidates."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import islice, takewhile

from dua_clean import paths
from dua_clean.model.candidate import Find
from dua_clean.model.options import Scope


class Projects:
    def __init__(self, scope: Scope) -> None:
        self._host = scope.host
        self._is_wrapper = cache(self._holds_one_thing)

    def with_wrappers(self, find: Find) -> Find:
        wrappers = tuple(self._wrappers(find)) if find.project else ()
        return find._replace(wrappers=wrappers) if wrappers else find

    def _wrappers(self, find: Find) -> Iterator[str]:
        for start in filter(None, dict.fromkeys((find.project, find.repository))):
            yield from takewhile(self._is_wrapper, paths.ancestors(start))

    def _holds_one_thing(self, directory: str) -> bool:
        if paths.within(self._host.home, directory):
            return False
        try:
            with os.scandir(directory) as listing:
                visible = (entry for entry in listing if not entry.name.startswith("."))
                return len(list(islice(visible, 2))) < 2
        except OSError:
            return True  # a doubt keeps
