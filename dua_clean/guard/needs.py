"""What the links, Git hooks and environments that the walk met depend on."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

from dua_clean.guard import referrers
from dua_clean.guard.dependents import Need
from dua_clean.guard.links import Links
from dua_clean.model import paths
from dua_clean.model.host import TOMBSTONE_PREFIX
from dua_clean.model.options import Scope
from dua_clean.model.store import CheckoutStore
from dua_clean.model.survey import Survey
from dua_clean.system import exclusions, locations, textfile
from dua_clean.system.git.hooks import Hooks, Setup
from dua_clean.system.git.layout import GitError
from dua_clean.system.memo import Memo
from dua_clean.tools import catalog
from dua_clean.tools.shared import sources
from dua_clean.tools.shared.checkouts import BadRecord, RemoteCheckout

if TYPE_CHECKING:
    from dua_clean.guard.references import References

# What lies in these has been thrown away.
_DISCARDED = (f"/{TOMBSTONE_PREFIX}", "/.Trash/", "/.Trash-", "/.Trashes/")


class Needs:
    def __init__(self, scope: Scope) -> None:
        self._host = scope.host
        self._memo = Memo(self._host, exclusions.resolver(scope))
        self._links, self._hooks = Links(self._host, self._memo), Hooks(self._host)
        self._sources = sources.worth_reading(scope)
        self._checkout_around = cache(self._find_checkout)

    @cached_property
    def _references(self) -> "References":
        from dua_clean.guard.references import References  # most repositories have no hook

        return References(self._host, self._memo)

    def of(self, survey: Survey) -> list[Need]:
        """Any part of a survey will do: the answers add up."""
        needs: list[Need] = []
        for link, _ in survey.links:
            if self._counts(link):
                needs += self._of_link(link)
        for path in survey.files:
            if self._counts(path):
                with suppress(OSError, ValueError, GitError):  # what its tool cannot read runs nothing
                    needs += self._of_hooks(path) if paths.name(path) == ".git" else self._of_load_paths(path)
                needs += self._of_sources(path)
        return needs

    def _counts(self, source: str) -> bool:
        return not source.startswith(self._idle_places) and not any(map(source.__contains__, _DISCARDED))

    @cached_property
    def _idle_places(self) -> tuple[str, ...]:
        places = (*locations.locate(referrers.KEEP_NOTHING, self._host), self._host.state_dir)
        return tuple(f"{place}/" for place in places if not paths.within(self._host.home, place))

    def _of_link(self, link: str) -> Iterator[Need]:
        followed, beside = self._memo.follow(link), paths.parent(link)
        if not followed.status or (followed.is_file and paths.parent(followed.end) == beside):
            return  # it is broken already, or is another name for a library
        is_package = not referrers.DEPENDENCIES.isdisjoint(beside.rsplit("/", 2)[1:])
        is_program = (
            followed.is_file
            and os.access(followed.end, os.X_OK)
            and textfile.read_start(followed.end, 2) == b"#!"
        )
        checkout = self._checkout_around(beside)
        is_kept_apart = checkout and not paths.within(link, checkout)  # as a build tool's state is
        for place in self._links.needed_by(followed) if is_package or is_program else followed.places:
            if place != link and not (is_kept_apart and paths.within(place, checkout)):
                yield Need(link, place, True, checkout)

    def _of_hooks(self, dot_git: str) -> Iterator[Need]:
        top = paths.parent(dot_git)
        setup = self._hooks.setup_of(top)
        for file, command in setup.commands:
            if "/" in command:
                yield from _named(file, self._references.in_command(command))
        if hooks := setup.files(self._memo):
            trail = self._references.trail(top)
            for hook in hooks:
                followed = self._memo.follow(hook)
                yield from _named(setup.named_in or hook, followed.places)
                yield from _named(hook, self._references.in_hook(followed.end, top))
                yield from _named(hook, trail.run_by(followed.end, (top,)), checkout=top)
        if hooks or setup.own_commands:
            yield from self._of_hook_commands(top, setup, hooks)

    def _of_hook_commands(self, top: str, setup: Setup, hooks: list[str]) -> Iterator[Need]:
        """What a hook or a filter only finds in its own project is a weak sign."""
        from dua_clean.guard.hook_commands import HookCommands  # most repositories have no hook

        def needs(file: str, places: set[str], commands: HookCommands) -> Iterator[Need]:
            own = (top, setup.main, *commands.installs)
            return (Need(file, place, False, top, bool(paths.nearest(place, own))) for place in places)

        for name, files in setup.active(hooks).items():
            commands = HookCommands(self._host, self._memo, top, name)
            for file in files:
                yield from needs(file, commands.places(file), commands)
        for file, command in setup.own_commands:
            commands = HookCommands(self._host, self._memo, top, "")
            yield from needs(file, commands.places_of_command(command), commands)

    def _of_load_paths(self, marker: str) -> Iterator[Need]:
        directory = paths.parent(marker)
        for place, file in self._links.load_paths(
            directory, referrers.LOAD_PATHS.get(paths.name(marker), ())
        ):
            yield Need(file, place, False, self._checkout_around(directory))

    def _of_sources(self, marker: str) -> Iterator[Need]:
        """The worktrees from which a project, a build or an environment takes source."""
        directory = paths.parent(marker)
        for pattern, expression in self._sources.get(paths.name(marker), ()):
            for file in self._memo.glob(pattern, directory):
                with suppress(OSError):
                    for path in re.findall(expression, textfile.read_text(file)):
                        followed = self._memo.follow(os.path.join(directory, unquote(path)))
                        top = self._checkout_around(followed.end) if followed.status else ""
                        if top and not paths.within(file, top) and os.path.isfile(f"{top}/.git"):
                            yield Need(file, top, False, self._checkout_around(directory))

    def _find_checkout(self, directory: str) -> str:
        """The nearest one, or the one whose state a tool keeps there."""
        for above in (directory, *paths.ancestors(directory)):
            if paths.within(self._host.home, above):
                break
            if os.path.lexists(f"{above}/.git"):
                return above
            for store in self._stores.get(paths.parent(above), ()):
                with suppress(OSError, BadRecord, RemoteCheckout):
                    for record in store.read(above) if store.read else ():
                        return self._memo.follow(record.checkout).end
        return ""

    @cached_property
    def _stores(self) -> dict[str, list[CheckoutStore]]:
        found: dict[str, list[CheckoutStore]] = {}
        for store in catalog.CHECKOUT_STORES:
            with suppress(OSError, ValueError):
                for place in locations.locate(store.places_on(self._host), self._host):
                    found.setdefault(place, []).append(store)
        return found


def _named(source: str, places: Iterable[str], checkout: str = "") -> Iterator[Need]:
    return (Need(source, place, False, checkout) for place in places if place != source)
