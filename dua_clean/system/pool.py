"""Worker processes, and the loop that keeps them fed without ever waiting on one of them.

A job is a function and a list of items. A task is one call, `function(*fixed, some_items)`, which
does a bounded amount of work and returns a partial result and the items still to do. So a large job
spreads over all workers. Large jobs get every other turn and finish in order, and the rest share the
other turns.
"""

import os
import resource
import select
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from typing import Any, Self

from dua_clean.model.reasons import Code, Reason, hold
from dua_clean.system.children import Channel, Child, failure_of

PATIENCE = 8  # seconds in which a worker does nothing at all, after which it is ended
_LATE_AFTER = 1.0
_LARGEST_SIZE, _MOST_WORKERS = 24, 64  # the second includes those that are late
_TASKS_PER_WORKER = 3  # enough that none runs dry while this process is busy
_ITEMS_PER_TASK = 256
_NICENESS = 4  # everything waits for this process and for its own worker, so the others make way
_MANY_WAITS = 50  # in one task, which then depends on a disk and not on a processor


@dataclass(eq=False)
class Job:
    function: Callable[..., tuple[Any, list[Any]]]
    fixed: tuple[Any, ...]
    todo: list[Any]
    on_part: Callable[[Any], None]
    on_end: Callable[[Reason | None], None]  # with what went wrong, if a task was lost
    on_late: Callable[[list[Any]], None] | None = None  # takes over the items of a task that is stuck or lost
    repeatable: bool = True  # a task may safely run twice, or after the job has ended
    in_context: bool = False  # the function is a method of the worker's context
    own_worker: bool = (
        False  # it goes to the one worker that takes no other jobs, so it never waits behind them
    )
    large: bool = False
    loads_code: bool = False  # such jobs keep to one worker while it can take them, so that only one loads it
    out: int = 0
    failure: Reason | None = None


class _Task:
    def __init__(self, job: Job, items: list[Any]) -> None:
        self.job: Job | None = job  # None once another worker has been given its items
        self.items = items


class _Worker:
    def __init__(self, child: Child) -> None:
        self.child = child
        self.tasks: deque[_Task] = deque()
        self.due = 0.0  # when to look at it next, unless it answers first
        self.is_late = self.has_code = False
        self.activity: object = None
        self.idle_looks = 0


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Workers start when there is a task that no idle one can take. `size` 0 suits the machine.

    `context` makes, in each worker, an object that lasts from one task to the next.
    """

    def __init__(self, size: int = 0, context: Callable[[], object] = object) -> None:
        self._context = context
        self._size = min(size, _LARGEST_SIZE) or min(processors(), 8)
        self.most_at_work = self._size if size else min(3 * processors(), 12)
        self._workers: list[_Worker] = []
        self._own_worker: _Worker | None = None
        self._small: deque[Job] = deque()  # the jobs with items to hand out
        self._large: deque[Job] = deque()
        self._turn = self.jobs = 0
        self.first_is_awaited = False  # so all workers join in on one large job after another

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        workers, self._workers, self._own_worker = self._all(), [], None
        Child.stop(*(worker.child for worker in workers))

    def _all(self) -> list[_Worker]:
        return [*self._workers, self._own_worker] if self._own_worker else self._workers

    def expect_disk_waits(self) -> None:
        """Workers that wait for a disk leave processors idle, so allow more of them."""
        self._size = self.most_at_work

    def add(self, job: Job) -> None:
        self.jobs += 1
        if job.own_worker:
            self._own_worker = self._own_worker or _Worker(Child(_serve, self._context, 0))
            self._assign(self._own_worker, job)
        else:
            (self._large if job.large else self._small).append(job)

    def cancel(self, job: Job) -> None:
        """Hand out no more of a begun job. It ends when the tasks that are out have come back."""
        job.failure = job.failure or hold(Code.NOT_SIZED, "it was cancelled")
        if job.todo:
            job.todo.clear()
            (self._large if job.large else self._small).remove(job)

    def step(self, timeout: float) -> None:
        """Hand out tasks, then take in what comes back within `timeout` seconds."""
        self.feed()
        poll = select.poll()
        by_descriptor = {}
        for worker in self._all():
            channel = worker.child.channel
            by_descriptor[channel.socket.fileno()] = worker
            poll.register(channel.socket, select.POLLIN | (0 if _flush(channel) else select.POLLOUT))
        for descriptor, _ in poll.poll(timeout * 1000 if self.jobs else 0):
            self._hear(by_descriptor[descriptor])
        now = time.monotonic()
        for worker in [worker for worker in self._all() if worker.tasks and worker.due < now]:
            self._look_at(worker)

    def feed(self) -> None:
        while (queues := [one for one in (self._small, self._large) if one]) and (
            worker := self._least_busy()
        ):
            self._turn += 1
            job = queues[self._turn % len(queues)].popleft()
            self._assign(self._with_code(worker) if job.loads_code else worker, job)

    def _with_code(self, least_busy: _Worker) -> _Worker:
        for worker in self._workers:
            if worker.has_code and not worker.is_late and len(worker.tasks) < 2 * _TASKS_PER_WORKER:
                return worker
        least_busy.has_code = True
        return least_busy

    def _assign(self, worker: _Worker, job: Job) -> None:
        # While there is a large job for each worker, none needs to be divided.
        is_whole = job.large and not self.first_is_awaited and len(self._large) >= self._size
        shares = 1 if is_whole else self._size
        amount = min(_ITEMS_PER_TASK, -(-len(job.todo) // shares))
        items = job.todo[-amount:]
        del job.todo[-amount:]
        if job.todo:
            self._queue_again(job)
        job.out += 1
        if not worker.tasks:
            worker.due = time.monotonic() + _LATE_AFTER
        worker.tasks.append(_Task(job, items))
        worker.child.channel.queue((job.function, job.in_context, job.fixed, items))
        _flush(worker.child.channel)

    def _queue_again(self, job: Job) -> None:
        self._large.appendleft(job) if job.large else self._small.append(job)

    def _least_busy(self) -> _Worker | None:
        on_time = [worker for worker in self._workers if not worker.is_late]
        best = min(on_time, key=lambda worker: len(worker.tasks), default=None)
        # Beyond the pool's size only when every worker is late: a slow disk is not helped by more.
        has_room = len(self._workers) < (self._size if best else _MOST_WORKERS)
        if has_room and (best is None or best.tasks):
            try:
                self._workers.append(best := _Worker(Child(_serve, self._context, _NICENESS)))
            except OSError:
                if not self._workers:
                    raise
        return best if best and len(best.tasks) < _TASKS_PER_WORKER else None

    def _hear(self, worker: _Worker) -> None:
        try:
            replies = worker.child.channel.receive()
        except EOFError:
            self._lose(worker, hold(Code.UNREADABLE, f"its worker process (pid {worker.child.pid}) died"))
            return
        for failure, part, left, read_disk in replies:
            worker.due, worker.is_late, worker.idle_looks = time.monotonic() + _LATE_AFTER, False, 0
            if read_disk:
                self.expect_disk_waits()
            self._take(worker.tasks.popleft(), failure, part, left)

    def _take(self, task: _Task, failure: Reason | None, part: Any, left: list[Any]) -> None:
        if failure and failure.code is Code.INTERNAL_ERROR:
            os.write(2, failure.text.partition("\n")[2].encode(errors="replace"))  # any traceback
        if failure:
            self._give_up(task, failure)
        elif task.job:
            task.job.on_part(part)
            self._end(task, left)

    def _look_at(self, worker: _Worker) -> None:
        """Nothing waits behind a late task. It has as long as it needs, while it does anything at all."""
        from dua_clean.system.processes import activity_of  # psutil, which is slow to load

        if not worker.is_late and worker is not self._own_worker:
            worker.is_late = True
            _, *behind = worker.tasks
            for task in behind:
                if task.job and task.job.repeatable:
                    self._end(task, task.items)
        before, worker.activity = worker.activity, activity_of(worker.child.pid)
        worker.idle_looks = worker.idle_looks + 1 if worker.activity == before else 1
        worker.due = time.monotonic() + _LATE_AFTER
        if worker.idle_looks > 1 and (job := worker.tasks[0].job) and job.on_late:
            self._give_up(worker.tasks[0], None)
        if worker.idle_looks * _LATE_AFTER >= PATIENCE:
            self._lose(
                worker,
                hold(Code.NO_ANSWER, f"a mount or a special file gave no answer in {PATIENCE} seconds"),
            )

    def _lose(self, worker: _Worker, failure: Reason) -> None:
        self._workers = [other for other in self._workers if other is not worker]
        self._own_worker = None if worker is self._own_worker else self._own_worker
        worker.child.stop()
        for index, task in enumerate(worker.tasks):
            self._end(task, task.items) if index else self._give_up(task, failure)

    def _give_up(self, task: _Task, failure: Reason | None) -> None:
        if job := task.job:
            if job.on_late:
                job.on_late(task.items)
            else:
                job.failure = failure
                self.cancel(job)
            self._end(task, [])

    def _end(self, task: _Task, left: list[Any]) -> None:
        job, task.job = task.job, None
        if job is None:
            return
        if left and not job.failure:
            if not job.todo:
                self._queue_again(job)
            job.todo += left
        job.out -= 1
        if not job.out and not job.todo:
            self.jobs -= 1
            job.on_end(job.failure)


class InlinePool(Pool):
    """Runs each task in this process, so a mount that hangs would hang the caller."""

    def __init__(self, context: Callable[[], object]) -> None:
        super().__init__(1)
        self._own_context = context()

    def add(self, job: Job) -> None:
        self.jobs += 1
        (self._large if job.large else self._small).append(job)

    def feed(self) -> None:
        pass

    def step(self, timeout: float) -> None:
        if queue := self._small or self._large:
            job = queue.popleft()
            task, job.todo, job.out = _Task(job, job.todo), [], 1
            with chdir("."):  # the Python walker changes it
                failure, part, left = _perform(
                    self._own_context, job.function, job.in_context, job.fixed, task.items
                )
            self._take(task, failure, part, left)


def _perform(
    context: object, function: Callable[..., Any], in_context: bool, fixed: tuple[Any, ...], items: list[Any]
) -> tuple[Reason | None, Any, list[Any]]:
    try:
        part, left = function(context, *fixed, items) if in_context else function(*fixed, items)
    except Exception as error:  # whatever it was, its candidate is held and the rest go on
        return failure_of(error), None, []
    return None, part, left


def _flush(channel: Channel) -> bool:
    try:
        return channel.flush()
    except ConnectionError:
        return True  # the worker is dead, and reading from it will say so


def _serve(channel: Channel, make_context: Callable[[], object], niceness: int) -> None:
    os.nice(niceness)
    waits, context = 0, make_context()
    while True:
        for task in channel.receive():
            modules = len(sys.modules)
            reply = _perform(context, *task)
            has_loaded_code = len(sys.modules) > modules  # which more workers would each have to load too
            before, waits = waits, resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
            channel.send((*reply, waits - before > _MANY_WAITS and not has_loaded_code))
