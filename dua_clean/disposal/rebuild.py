"""Follows saved recipes, and then compares what they made with what was there."""

import os
import re
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import suppress
from typing import NamedTuple

from dua_clean.disposal import attempts, salvage, steps
from dua_clean.disposal.recipes import Saved
from dua_clean.model import display, paths, patterns
from dua_clean.model.action import Words
from dua_clean.model.host import Host
from dua_clean.model.recipe import Step
from dua_clean.model.secrets import without_secrets
from dua_clean.model.tool import Tool
from dua_clean.tools import catalog

_LAST_LINES = 5
_MOST_NAMED = 50
_MOST_UNREACHABLE = 3  # tries in a row, after which the other packages are not tried
_UNREACHABLE = re.compile(
    r"ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH|ConnectionRefused|NewConnectionError|ProxyError"
    r"|connection refused|failed to establish|could(n't| not) (resolve|connect)|dns error"
    r"|error sending request|name resolution|network is unreachable|network connection|HTTP 000",
    re.IGNORECASE,
)


class Rebuilt(NamedTuple):
    path: str
    outcome: str  # `rebuilt`, `differs`, `exists`, `manual` (it has no steps to run) or `failed`
    detail: str = ""

    @property
    def ok(self) -> bool:
        return self.outcome not in ("failed", "differs")


class _Failure(NamedTuple):
    sentence: str
    is_unreachable: bool = False


class _Ending(NamedTuple):
    """How a recipe's steps went."""

    failure: _Failure | None = None  # it stopped them
    passed_over: tuple[_Failure, ...] = ()


def is_back(saved: Saved) -> str | None:
    """The directory that exists again, unless it is empty or just as an unfinished rebuild left it."""
    for path in filter(os.path.lexists, (saved.path, saved.recipe.replaces if saved.recipe else "")):
        with suppress(OSError):  # a file, or a directory that cannot be read, is not known to be empty
            if not os.listdir(path):
                continue
        return None if saved.file and attempts.is_as_left(saved.file, path) else path
    return None


def in_the_way(selected: Collection[Saved]) -> dict[str, str]:
    """By path, the directory that exists again. A workspace's steps could empty any of its members."""
    back = {saved.path: path for saved in selected if (path := is_back(saved))}
    by_steps = {one.recipe.steps: back[one.path] for one in selected if one.recipe and one.path in back}
    shared = {
        one.path: by_steps[one.recipe.steps]
        for one in selected
        if one.recipe and one.recipe.steps in by_steps
    }
    return shared | back


def leader(members: list[Saved]) -> Saved:
    """Whose steps are run. In a workspace, only the root's recipe has those that count on the salvage."""
    return next((saved for saved in members if saved.recipe and saved.recipe.with_salvage), members[0])


def follow(host: Host, selected: Collection[Saved], may_ask: bool = False) -> Iterator[str | Rebuilt]:
    """One result for each, after the lines that its tools wrote. Those are safe to show."""
    alike: dict[tuple[Step, ...], list[Saved]] = {}  # the members of a workspace have the same steps
    manual, standing = [], in_the_way(selected)
    for saved in selected:
        if back := standing.get(saved.path):
            said = "it exists again" if back == saved.path else f"it was not made, since {back} exists again"
            yield Rebuilt(saved.path, "exists", "; ".join((said, *_where_saved(saved))))
        elif saved.recipe:
            alike.setdefault(saved.recipe.steps, []).append(saved)
        else:
            manual.append(saved)
    for members in alike.values():
        yield from _Rebuild(host, members, may_ask).run()
    for saved in manual:
        yield _without_steps(saved)


def _where_saved(saved: Saved) -> list[str]:
    return (
        [f"what was saved of it: dua-clean restore {saved.salvage[0].batch} --to DIR"]
        if saved.salvage
        else []
    )


def _without_steps(saved: Saved) -> Rebuilt:
    yourself = f"to make it again yourself: {saved.lines[0]}"
    if not saved.is_built or not os.path.isdir(paths.parent(saved.path)) or not saved.salvage:
        return Rebuilt(saved.path, "manual", "; ".join((yourself, *_where_saved(saved))))
    if problems := salvage.put_back(saved.salvage):
        return Rebuilt(saved.path, "failed", f"its saved files could not all be put back: {problems[0]}")
    return Rebuilt(saved.path, "manual", f"its saved files are back; {yourself}")


class _Rebuild:
    """Of directories that have the same steps."""

    def __init__(self, host: Host, members: list[Saved], may_ask: bool) -> None:
        assert members[0].recipe
        self._host, self._members, self._recipe, self._may_ask = host, members, members[0].recipe, may_ask
        values = (word.partition("=")[2] for step in self._recipe.steps for word in step.private)
        self._secrets = sorted(filter(None, values), key=len, reverse=True)
        self._tool = next((tool for tool in catalog.TOOLS if tool.name == self._recipe.tool), None)
        self._left_out: dict[str, list[str]] = {saved.path: [] for saved in members}  # a sentence on each

    def run(self) -> Iterator[str | Rebuilt]:
        self._at_work()
        try:
            ending = self._put_back() if self._recipe.unpack_first else None
            ending = ending or (yield from self._steps())
            if not ending.failure and not self._recipe.unpack_first:
                ending = self._put_back() or ending
            results = [self._result(saved, ending) for saved in self._members]
        finally:
            for saved in self._members:
                attempts.stopped(saved.file)
        for saved, result in zip(self._members, results, strict=True):
            if result.outcome != "failed":
                attempts.finished(saved.file)
        yield from results

    def _at_work(self) -> None:
        for saved in self._members:
            attempts.at_work(saved.file)

    def _put_back(self) -> _Ending | None:
        """The salvage, and an ending if that fails."""
        is_outdated = self._follows_a_newer_lockfile()
        for saved in self._members:
            if self._recipe.unpack_first and not os.path.isdir(project := self._recipe.steps[0].directory):
                return _Ending(_Failure(f"{project} is gone"))
            if is_outdated and saved.recipe and saved.steps == saved.recipe.with_salvage:
                self._left_out[saved.path].append("no install script was run, which a new package may need")
            wanted = self._wanted(saved, is_outdated)
            if problems := salvage.put_back(saved.salvage, wanted, self._left_out[saved.path].append):
                return _Ending(_Failure(f"its saved files could not all be put back: {problems[0]}"))
        return None

    def _follows_a_newer_lockfile(self) -> bool:
        with suppress(OSError, ValueError):
            if os.stat(self._recipe.lockfile).st_ctime >= os.stat(self._members[0].file).st_mtime:
                return any(_new_and_missing(saved, self._tool)[0] for saved in self._members)
        return False

    def _wanted(self, saved: Saved, is_outdated: bool) -> Callable[[str], bool]:
        assert saved.recipe
        made_anew, before = patterns.from_lines(saved.recipe.made_anew), set(saved.recipe.expected)
        fits = self._tool.still_fits if self._tool and is_outdated else None
        changed = {name for archive in saved.salvage for name in archive.changed}

        def wanted(name: str) -> bool:
            if fits and not fits(saved.path, before, name):
                if name in changed:
                    self._left_out[saved.path].append(f"your {name} was not put over the new version")
                return False
            return not made_anew.excluding(os.fsencode(name), is_directory=False)

        return wanted

    def _steps(self) -> Generator[str, None, _Ending]:
        passed_over: list[_Failure] = []
        for step in leader(self._members).steps:
            if os.path.lexists(step.unless):
                continue
            if (failure := (yield from self._try(step.words, step))) is None:
                continue
            if not step.fallback:
                return _Ending(failure)
            in_a_row = int(failure.is_unreachable)
            for words in step.fallback:
                if in_a_row >= _MOST_UNREACHABLE:
                    break
                failure = yield from self._try(words, step)
                in_a_row = in_a_row + 1 if failure and failure.is_unreachable else 0
                passed_over += [failure] if failure else []
        # What could not be reached may well be had on a later try, so that is no finished rebuild.
        return _Ending(next((one for one in passed_over if one.is_unreachable), None), tuple(passed_over))

    def _try(self, words: Words, step: Step) -> Generator[str, None, _Failure | None]:
        last: list[str] = []
        is_unreachable = False
        output = steps.run(words, step, self._host, self._may_ask, self._at_work)
        try:
            while True:
                line = self._scrubbed(next(output))
                is_unreachable |= bool(_UNREACHABLE.search(line))
                last = [*last, line][-_LAST_LINES:] if line.strip() else last
                yield line
        except StopIteration as ended:
            status = ended.value
        except OSError as error:
            return _Failure(display.cause(error))
        finally:
            output.close()
        if not status:
            return None
        said = " ".join(" ".join(last).split())[-500:]
        sentence = f"`{self._scrubbed(step._replace(words=words).text)}` ended with status {status}"
        if is_unreachable:
            sentence = f"the registry could not be reached, so try again later; {sentence}"
        return _Failure(f"{sentence}: {said}" if said else sentence, is_unreachable)

    def _scrubbed(self, text: str) -> str:
        """A tool may repeat a secret that it was given."""
        for secret in self._secrets:
            text = text.replace(secret, "...")
        return display.escape(without_secrets(text).expandtabs())

    def _result(self, saved: Saved, ending: _Ending) -> Rebuilt:
        if ending.failure:
            return Rebuilt(saved.path, "failed", "; ".join((ending.failure.sentence, *_where_saved(saved))))
        assert saved.recipe
        differences = _differences(saved, self._tool)
        if ending.passed_over and (differences or not saved.recipe.tool):
            differences += (failure.sentence for failure in ending.passed_over[:3])
        if left_out := self._left_out[saved.path]:
            differences += (_some(left_out), *_where_saved(saved))
        return Rebuilt(saved.path, "differs" if differences else "rebuilt", "; ".join(differences))


def _new_and_missing(saved: Saved, tool: Tool | None) -> tuple[list[str], list[str]]:
    if tool is None or tool.inventory is None or saved.recipe is None:
        return [], []
    now = set(tool.inventory(saved.path)) if os.path.lexists(saved.path) else set()
    return sorted(now.difference(saved.recipe.expected)), sorted(set(saved.recipe.expected) - now)


def _differences(saved: Saved, tool: Tool | None) -> list[str]:
    try:
        new, missing = _new_and_missing(saved, tool)
    except (OSError, ValueError) as error:
        return [without_secrets(f"what it holds now could not be listed: {error}")]
    return [f"{word}: {_some(names)}" for word, names in (("missing", missing), ("new", new)) if names]


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
