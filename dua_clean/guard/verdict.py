"""Puts a find through the checks: first those on the disk, then those in a snapshot."""

import os
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from dua_clean.guard.checks import IN_SNAPSHOT, ON_DISK, Check, out_of_bounds
from dua_clean.guard.disk import Disk
from dua_clean.guard.snapshot import Snapshot
from dua_clean.model import display
from dua_clean.model.candidate import Candidate, Choice, Find, Tier
from dua_clean.model.content import Tree
from dua_clean.model.options import Options
from dua_clean.model.reasons import GONE, Code, Reason, Status, hold, refuse
from dua_clean.model.usage import Usage
from dua_clean.system.git.layout import GitError

GROWTH_FACTOR = 1.5
GROWTH_ALLOWANCE = 1 << 20
_status = attrgetter("status")


def needs_checks(find: Find) -> bool:
    """Not if nothing offers it, or if its own finder already keeps it, as a pin does a version."""
    return bool(find.rule) and Status.SKIP not in map(_status, find.reasons)


def on_disk(sized: Sequence[tuple[Find, Tree | None]], disk: Disk, explain: bool) -> list[tuple[Reason, ...]]:
    questions = [(find, tree, disk) if needs_checks(find) else None for find, tree in sized]
    verdicts = []
    for (find, tree), said in zip(sized, _ask(ON_DISK, disk.scope.options, explain, questions), strict=True):
        if explain and not find.rule:  # whoever has kept a project asks about that, and not its artifacts
            said += out_of_bounds(find, disk)
        # Last, because every other answer is void if the directory went away meanwhile.
        void = _vanished(find, tree.usage if tree else Usage()) if find.rule else None
        verdicts.append((void,) if void else tuple(dict.fromkeys((*find.reasons, *said))))
    return verdicts


def in_snapshot(
    finds: Iterable[Find], snapshot: Snapshot, options: Options, explain: bool
) -> list[list[Reason]]:
    questions = [(snapshot, find) if needs_checks(find) else None for find in finds]
    return _ask(IN_SNAPSHOT, options, explain, questions)


def as_chosen(candidate: Candidate, choice: Choice) -> Candidate:
    """What is ready must also still be what the user selected."""
    candidate = candidate.overruled() if choice.ignore_idle else candidate
    return candidate.with_reasons(*_differences(candidate, choice)) if candidate.ready else candidate


def _ask(
    checks: tuple[Check, ...], options: Options, explain: bool, questions: Sequence[tuple[Any, ...] | None]
) -> list[list[Reason]]:
    """The answers to each question. One check is put to all of them before the next, which is quicker."""
    answers: list[list[Reason]] = [[] for _ in questions]
    asked = [(question, said) for question, said in zip(questions, answers, strict=True) if question]
    for ask, all_clear, lifted_by in checks:
        if lifted_by and getattr(options, lifted_by):
            continue
        for question, said in asked:
            try:
                answer = [*ask(*question)]
            except GitError as error:
                answer = [hold(Code.GIT_ERROR, f"Git's answer is unknown: {error}")]
            except OSError as error:
                answer = [hold(Code.UNREADABLE, display.cause(error))]
            if answer:
                said += answer
            elif explain and all_clear:
                said.append(all_clear)
    return answers


def _vanished(find: Find, usage: Usage) -> Reason | None:
    try:
        status = os.lstat(find.path)
    except (FileNotFoundError, NotADirectoryError):
        return GONE
    except OSError as error:
        return hold(Code.UNREADABLE, display.cause(error))
    if usage.identity and (status.st_dev, status.st_ino) != usage.identity[:2]:
        return hold(Code.CHANGED, "it was replaced while it was being checked")
    return None


def _differences(candidate: Candidate, choice: Choice) -> Iterator[Reason]:
    usage, shown = candidate.usage, choice.size
    if choice.shown and choice.shown.usage.identity not in (None, usage.identity):
        yield refuse(Code.REPLACED, "it is not the directory that was shown")
    if shown is not None and usage.size > max(shown * GROWTH_FACTOR, shown + GROWTH_ALLOWANCE):
        yield refuse(Code.GROWN, f"it grew from {display.size(shown)} to {display.size(usage.size)}")
    if candidate.tier is Tier.REVIEW and not choice.allow_review:
        yield refuse(Code.REVIEW, "it needs a person's decision: its own mark, or --allow-review")
