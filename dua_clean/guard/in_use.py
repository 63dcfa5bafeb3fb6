"""Who is using what: processes and tmux sessions at one moment, indexed by directory."""

import re
from collections.abc import Iterator

from dua_clean import paths
from dua_clean.model.candidate import Find
from dua_clean.model.reasons import Code, Reason, skip


class Users:
    def __init__(self, home: str) -> None:
        self.home = home
        self.holding: dict[str, str] = {}  # directory -> who holds something at or under it
        self.working: dict[str, str] = {}  # directory -> who works at or under it
        self.running_from: dict[str, str] = {}  # directory -> a runtime whose working directory it is
        self.commands: dict[str, list[str]] = {}  # who -> its arguments
        self.sessions: list[tuple[str, str]] = []  # each name, and its words
        self.children: set[int] = set()  # of the scanning process, and not known to be its workers
        self.failures: list[Reason] = []
        self.partly_read = 0

    def reasons(self, find: Find) -> Iterator[Reason]:
        yield from self.failures
        if (
            user := self.holding.get(find.path)
            or self._daemon(find)
            or self._project_user(find.project, find.repository)
        ):
            yield skip(Code.IN_USE, user)
        if session := self._session(find):
            yield skip(Code.TMUX, f"the tmux session {session} is named after this project")

    def _project_user(self, project: str | None, worktree: str | None) -> str | None:
        if project is None or project in (self.home, "/"):
            return None
        if user := self.working.get(project):
            return user
        # A runtime at the root of a monorepo loads its members without naming them.
        if worktree and not paths.within(self.home, worktree):
            around = (above for above in paths.ancestors(project) if paths.within(above, worktree))
            return next(filter(None, map(self.running_from.get, around)), None)
        return None

    def _daemon(self, find: Find) -> str | None:
        for word in find.policy.daemons:
            for who, arguments in self.commands.items():
                if any(word in argument for argument in arguments):
                    return f"{who} is its tool's daemon"
        return None

    def _session(self, find: Find) -> str | None:
        if not self.sessions or find.project is None or find.project in (self.home, "/"):
            return None
        below = paths.relative(find.project, find.root) if paths.within(find.project, find.root) else ""
        names = below.split("/") if below else [paths.name(find.root), paths.name(find.project)]
        wanted = [words_of(name) for name in names if len(name) >= 3 and words_of(name).strip()]
        return next((name for name, words in self.sessions if any(word in words for word in wanted)), None)


def words_of(name: str) -> str:
    """Spaced so that `in` matches whole words. tmux itself turns dots and colons into underscores."""
    return " " + " ".join(re.findall(r"[^\W_]+", name.casefold())) + " "
