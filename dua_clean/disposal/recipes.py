"""Keeps each recipe in the state directory, for `rebuild`. Only its owner can read it."""

import errno
import itertools
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from dua_clean.disposal import archive, attempts, moves, salvage
from dua_clean.disposal.salvage import Archive
from dua_clean.model import display, paths
from dua_clean.model.candidate import Candidate, Find
from dua_clean.model.host import Host, InputError
from dua_clean.model.recipe import SAVED, Recipe, Step, as_typed
from dua_clean.system import ownership, textfile, validation
from dua_clean.system.directories import names_in

VERSION = 1
_HINTS = "hints.json"  # for what has only words on how it comes back
_KEPT_FOR = 2 * 365 * 86400
_BATCHES_WITH_HINTS = 20
_LARGEST = 256 << 20
_STEPS = ("steps", "with_salvage")


class Saved(NamedTuple):
    """One removed directory. It has a recipe, or only a hint to show."""

    path: str
    batch: str
    recipe: Recipe | None = None
    file: str = ""
    hint: str = ""
    project: str = ""  # of an environment that is kept elsewhere
    first_batch: str = ""  # that has its salvage, if this one removed only what a failed rebuild had left
    is_built: bool = False  # with only a hint, whether its salvage can go back before that is followed
    salvage: tuple[Archive, ...] = ()

    @property
    def steps(self) -> tuple[Step, ...]:
        """The salvage has what some steps would make, unless a part was too large to save."""
        assert self.recipe
        with suppress(OSError):
            if self.recipe.with_salvage and self.salvage:
                is_partial = any(archive.record_of(one.file).get("partial") for one in self.salvage)
                return self.recipe.steps if is_partial else self.recipe.with_salvage
        return self.recipe.steps

    @property
    def lines(self) -> list[str]:
        """Safe to show: no secret, and nothing that a terminal would act on."""
        if self.recipe is None:
            return [display.escape(self.hint or "no command is known")]
        lines = as_typed(self.steps)
        if self.recipe.summary:
            lines.append(f"# {self.recipe.summary}")
        if self.file and any(step.private for step in self.recipe.steps):
            lines.append(f"# the values left out are in {self.file}")
        return [display.escape(line) for line in lines]


def location(host: Host) -> str:
    return os.path.join(host.state_dir, "recipes")


class Recipes:
    """One disposal's recipes."""

    def __init__(self, host: Host, batch: str) -> None:
        self._host, self._batch = host, batch
        self._directory = os.path.join(location(host), batch)
        self._numbers = itertools.count(1)
        self._safe: dict[str, Recipe] = {}
        self._unsaved: dict[str, Saved] = {}
        self._hints: dict[str, str] = {}
        self._built: set[str] = set()

    def save(self, candidate: Candidate) -> bool:
        """Whether its recipe, if it has one, is now safe. It may be asked again once there is room."""
        saved = [self._save(find) for find in (candidate.find, *candidate.find.inner)]
        return all(saved)

    def _save(self, find: Find) -> bool:
        if find.is_trim or self._safe.get(find.path, ()) == find.recipe:
            return True
        saved = self._unsaved.pop(find.path, None) or self._to_save(find)
        if saved.recipe is None:
            if find.rebuild or find.policy.salvaged:
                self._hints[find.path] = find.rebuild
            if find.policy.salvaged:
                self._built.add(find.path)
            return True
        try:
            self._write(saved, saved.recipe)
        except OSError:
            self._unsaved[find.path] = saved
            return False
        self._safe[find.path] = find.recipe or saved.recipe
        return True

    def finish(self, with_salvage: Iterable[str]) -> list[str]:
        """After the last removal: saves what did not fit before, and says what still does not."""
        with suppress(OSError):
            _forget_old(self._host)
        warnings = []
        for saved in self._unsaved.values():
            try:
                if saved.recipe and not os.path.lexists(saved.path):
                    self._write(saved, saved.recipe)
            except OSError as error:
                steps = "; ".join(saved.lines)
                warnings.append(
                    f"the way back for {saved.path} was not saved ({display.cause(error)}): {steps}"
                )
        self._unsaved.clear()
        if self._hints:
            with suppress(OSError):  # the listing has shown them
                self._make_directory()
                built = self._built.intersection(with_salvage)
                hints = {path: hint for path, hint in self._hints.items() if hint or path in built}
                textfile.replace(
                    f"{self._directory}/{_HINTS}", _encoded({"hints": hints, "built": sorted(built)}), 0o600
                )
        return warnings

    def _to_save(self, find: Find) -> Saved:
        """What a failed rebuild left says less than the recipe that it was following."""
        for earlier in self._unfinished:
            if earlier.path == find.path and attempts.is_as_left(earlier.file, find.path):
                return earlier._replace(first_batch=earlier.first_batch or earlier.batch)
        return Saved(find.path, self._batch, find.recipe, project=find.project or "")

    @cached_property
    def _unfinished(self) -> list[Saved]:
        files = attempts.unfinished(location(self._host))
        names = sorted({paths.name(paths.parent(file)) for file in files}, reverse=True)
        every = (saved for batch in names for saved in load(self._host, batch))
        return [saved for saved in every if isinstance(saved, Saved) and saved.file in files]

    def _make_directory(self) -> None:
        for directory in (self._host.state_dir, location(self._host), self._directory):
            ownership.make_directories(directory)

    def _write(self, saved: Saved, recipe: Recipe) -> None:
        self._make_directory()
        number = next(self._numbers)
        record: dict[str, Any] = {
            "path": saved.path,
            "project": saved.project,
            "first_batch": saved.first_batch,
        }
        record |= recipe._asdict() | {
            key: [step._asdict() for step in getattr(recipe, key)] for key in _STEPS
        }
        del record["files"]
        with moves.opened(self._directory) as directory:
            if recipe.files:
                ownership.make_directory(str(number), dir_fd=directory)
            for name, text in recipe.files:
                content = text.encode(errors="surrogateescape")
                moves.create(f"{number}/{name}", content, directory, durable=True)
            moves.create(
                f"{number}.json", _encoded(record), directory, durable=True
            )  # last, so that it is whole


def _encoded(record: dict[str, Any]) -> bytes:
    return json.dumps({"version": VERSION} | record, indent=1).encode()


def _forget_old(host: Host) -> None:
    oldest = time.strftime("%Y%m%d", time.gmtime(time.time() - _KEPT_FOR))
    with_salvage = set(salvage.batches(host))
    for age, batch in enumerate(reversed(batches(host))):
        directory = os.path.join(location(host), batch)
        if batch in with_salvage:
            continue
        if batch < oldest:
            moves.announce(directory)
            shutil.rmtree(directory)
        elif age >= _BATCHES_WITH_HINTS:
            with suppress(OSError):
                os.unlink(f"{directory}/{_HINTS}")
                os.rmdir(directory)  # unless it has recipes


def batches(host: Host) -> list[str]:
    """Oldest first."""
    return [name for name in names_in(location(host)) if name.replace("-", "").isdecimal()]


def recipe_files(host: Host, batch: str) -> list[str]:
    directory = os.path.join(location(host), batch)
    return [
        f"{directory}/{name}" for name in names_in(directory) if name.endswith(".json") and name != _HINTS
    ]


def load(host: Host, batch: str) -> Iterator[Saved | InputError]:
    """What a batch saved, and an error for each file that cannot be used."""
    hints = os.path.join(location(host), batch, _HINTS)
    for file in (*recipe_files(host, batch), *filter(os.path.exists, [hints])):
        try:
            record = _read(file, host)
            if file == hints:
                built = set(record.get("built", ()))
                yield from (Saved(p, batch, hint=hint, is_built=p in built) for p, hint in _hints_in(record))
            else:
                recipe = _recipe_in(record, file.removesuffix(".json"))
                project, first = (_text(record.get(key, "")) for key in ("project", "first_batch"))
                yield Saved(_text(record["path"]), batch, recipe, file, project=project, first_batch=first)
        except OSError as error:
            yield InputError(f"{display.cause(error)}.")
        except (ValueError, KeyError, TypeError, RecursionError):
            yield InputError(f"{file} is damaged, or from a newer dua-clean.")


def _read(file: str, host: Host) -> Any:
    status = os.stat(file)
    if status.st_uid != host.uid or status.st_mode & 0o002:
        raise OSError(errno.EPERM, "Another user can change it, so its steps are not trusted", file)
    record = json.loads(textfile.read_text(file, _LARGEST))
    if record["version"] != VERSION:
        raise ValueError(record["version"])
    return record


def _text(value: object) -> str:
    if not isinstance(value, str) or b"\0" in os.fsencode(value):
        raise ValueError(value)
    return value


def _hints_in(record: Any) -> list[tuple[str, str]]:
    return [(_text(path), _text(hint)) for path, hint in dict(record["hints"]).items()]


def _recipe_in(record: Any, saved: str) -> Recipe:
    def resolved(words: tuple[str, ...]) -> tuple[str, ...]:
        if not words:
            raise ValueError("a step has no words")
        return tuple(_text(saved + w.removeprefix(SAVED) if w.startswith(f"{SAVED}/") else w) for w in words)

    def ready(steps: tuple[Step, ...]) -> tuple[Step, ...]:
        return tuple(
            s._replace(words=resolved(s.words), fallback=tuple(map(resolved, s.fallback))) for s in steps
        )

    rows = {key: [_in_order(step, Step) for step in record[key]] for key in _STEPS if key in record}
    recipe = validation.checked(_in_order(record | rows, Recipe), Recipe)
    return recipe._replace(steps=ready(recipe.steps), with_salvage=ready(recipe.with_salvage))


def _in_order(table: dict[str, object], kind: Any) -> list[object]:
    """The values for a named tuple. A key that an earlier release did not write has its default."""
    return [{**kind._field_defaults, **table}[name] for name in kind._fields]
