"""Work in several steps, written as a generator that yields each step and is sent its results."""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from dua_clean.model.reasons import Reason
from dua_clean.system.pool import Job, Pool

T = TypeVar("T")
_FILES_PER_BATCH = 500


class Step(NamedTuple):
    """As a job of the pool. One that is lost raises an OSError in the generator."""

    function: Callable[..., tuple[Any, list[Any]]]
    fixed: tuple[Any, ...]
    todo: list[Any]
    on_part: Callable[[Any], None] | None = None


Steps = Generator[Step, list[Any], T]


def start(pool: Pool, steps: Steps[T], on_end: Callable[[T], None]) -> None:
    def resume(parts: Any, lost: Reason | None) -> None:
        try:
            step = _resumed(steps, OSError(lost.text) if lost else parts)
        except StopIteration as ended:
            on_end(ended.value)
            return
        results: list[Any] = []

        def heard(part: Any) -> None:
            results.append(part)
            if step.on_part:
                step.on_part(part)

        def ended_step(failure: Reason | None) -> None:
            resume(results, failure)

        if step.todo:
            pool.add(Job(step.function, step.fixed, list(step.todo), heard, ended_step, repeatable=False))
        else:
            resume(results, None)

    resume(None, None)


def wait_for(pool: Pool, steps: Steps[T]) -> T:
    ended: list[T] = []
    start(pool, steps, ended.append)
    while not ended:
        pool.step(0.1)
    return ended[0]


def inline(steps: Steps[T]) -> T:
    """In this process, which for little work is quicker than a message for each step."""
    try:
        step = next(steps)
        while True:
            step = _resumed(steps, _answer_to(step))
    except StopIteration as ended:
        result: T = ended.value
        return result


def together(several: list[tuple[Steps[T], Callable[[T], None]]]) -> Steps[None]:
    """Each with what hears of its end. Their first steps make one task, then their second, and so on."""
    answers: list[Any] = [None] * len(several)
    while several:
        going, next_steps = [], []
        for (steps, on_end), answer in zip(several, answers, strict=True):
            try:
                next_steps.append(_resumed(steps, answer))
                going.append((steps, on_end))
            except StopIteration as ended:
                on_end(ended.value)
        several = going
        try:
            answers = (yield from call(_answers_to, next_steps)) if several else []
        except OSError as lost:
            answers = [lost] * len(several)


def _resumed(steps: Steps[T], answer: Any) -> Step:
    return steps.throw(answer) if isinstance(answer, OSError) else steps.send(answer)


def _answer_to(step: Step) -> list[Any] | OSError:
    parts, todo = [], list(step.todo)
    try:
        while todo:
            part, todo = step.function(*step.fixed, todo)
            parts.append(part)
    except OSError as error:
        return error
    return parts


def _answers_to(several: list[Step]) -> list[list[Any] | OSError]:
    return list(map(_answer_to, several))


def call(function: Callable[..., T], *arguments: Any) -> Steps[T]:
    """One call on a worker. An OSError comes back as it was raised."""
    [answer] = yield Step(_call, (function, arguments), [None])
    if isinstance(answer, OSError):
        raise answer
    result: T = answer
    return result


def in_one_task(make: Callable[..., Steps[T]], *arguments: Any) -> Steps[T]:
    """All the steps that `make` gives, on one worker."""
    return call(_make_inline, make, *arguments)


def _make_inline(make: Callable[..., Steps[T]], *arguments: Any) -> T:
    return inline(make(*arguments))


def _call(function: Callable[..., Any], arguments: tuple[Any, ...], _: list[None]) -> tuple[Any, list[None]]:
    try:
        return function(*arguments), []
    except OSError as error:
        return error, []


def batches(items: Iterable[T], files_in: Callable[[T], int]) -> Iterator[list[T]]:
    """Runs of items, each enough for one task."""
    batch, files = list[T](), 0
    for item in items:
        batch.append(item)
        files += files_in(item)
        if files >= _FILES_PER_BATCH:
            yield batch
            batch, files = [], 0
    if batch:
        yield batch
