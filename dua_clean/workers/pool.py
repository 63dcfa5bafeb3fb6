"""Worker processes, and the loop that keeps them fed without ever waiting on one of them.

A job is a function and a list of items. A task is one call, `function(*fixed, some_items)`, which
does a bounded amount of work and returns a partial result and the items still to do. So a large job
spreads over all workers. Most jobs end with their first task, so first tasks go ahead of the rest:
a small job finishes while a large one goes on.
"""

import os
import resource
import select
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple, Self

from dua_clean.model.reasons import Code, Reason, hold
from dua_clean.workers.children import Channel, Child, failure_of

_MOST_WORKERS = 64
# A worker's load is the weight of its queued tasks. A later task is likely to be a long one.
_FIRST_WEIGHT, _LATER_WEIGHT = 1, 16
_FULL = 48  # enough that no worker runs dry while this process is busy judging
_EQUAL_TURN_EVERY = 4
_ITEMS_PER_TASK = 256
_STUCK_AFTER = 0.5


@dataclass(eq=False)
class Job:
    function: Callable[..., tuple[Any, list[Any]]]
    fixed: tuple[Any, ...]
    todo: list[Any]
    on_part: Callable[[Any], None]
    on_end: Callable[[Reason | None], None]  # with what went wrong, if a task was lost
    repeatable: bool = True  # a task may safely run twice, or after the job has ended
    in_context: bool = False  # the function is a method of the worker's context
    apart: bool = False  # it goes to the one worker that takes no other jobs, so it never waits behind them
    large: bool = False  # even its first task is likely to be a long one
    number: int = 0
    out: int = 0
    failure: Reason | None = None


class _Task(NamedTuple):
    job: Job | None  # None once it has been given to another worker
    items: list[Any]
    weight: int


@dataclass(eq=False)
class _Worker:
    child: Child
    tasks: deque[_Task] = field(default_factory=deque)
    load: int = 0
    unsent: list[tuple[Any, ...]] = field(default_factory=list)
    heard: float = 0.0
    stuck: bool = False


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Workers start when there is a task that no idle one can take. `size` 0 suits the machine.

    `context` makes, in each worker, an object that lasts from one task to the next.
    """

    def __init__(self, size: int = 0, context: Callable[[], object] = object) -> None:
        self._context = context
        self._apart: _Worker | None = None
        self._size = min(size, _MOST_WORKERS) or min(processors(), 8)
        self._size_for_disk = self._size if size else min(3 * processors(), 12)
        self._workers: list[_Worker] = []
        self._new: deque[Job] = deque()
        self._turns: deque[Job] = deque()  # the begun jobs with items to hand out
        self._added = self._turn = 0
        self.jobs = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._all():
            worker.child.stop()
        self._workers, self._apart = [], None

    def _all(self) -> list[_Worker]:
        return [*self._workers, self._apart] if self._apart else self._workers

    def expect_disk_waits(self) -> None:
        """Workers that wait for a disk leave processors idle, so allow more of them."""
        self._size = self._size_for_disk

    def add(self, job: Job) -> None:
        self.jobs += 1
        job.number = self._added = self._added + 1
        if job.apart:
            self._apart = self._apart or _Worker(Child(_serve, self._context))
            self._assign(self._apart, job, _FIRST_WEIGHT)
        else:
            (self._turns if job.large else self._new).append(job)

    def cancel(self, job: Job) -> None:
        """Hand out no more of a begun job. It ends when the tasks that are out have come back."""
        job.failure = job.failure or hold(Code.NOT_SIZED, "it was cancelled")
        if job.todo:
            job.todo.clear()
            self._turns.remove(job)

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
        overdue = time.monotonic() - _STUCK_AFTER
        for worker in self._workers:
            if worker.tasks and not worker.stuck and worker.heard < overdue and self._size_for_disk > 1:
                worker.stuck = True
                self._take_back(worker, only_repeatable=True)

    def feed(self) -> None:
        while self._new and (worker := self._least_busy()):
            self._assign(worker, self._new.popleft(), _FIRST_WEIGHT)
        # While small jobs stream through the first worker, no long task may get in their way.
        busy_lane = len(self._workers) > 1 and any(t.weight == _FIRST_WEIGHT for t in self._workers[0].tasks)
        while self._turns and (worker := self._least_busy(spare_first=busy_lane)):
            # Favour the oldest job, so that large ones finish one at a time.
            self._turn += 1
            is_oldest = self._turn % _EQUAL_TURN_EVERY
            job = min(self._turns, key=attrgetter("number")) if is_oldest else self._turns[0]
            self._turns.remove(job)
            self._assign(worker, job, _LATER_WEIGHT)
        for worker in self._all():
            if worker.unsent:
                worker.child.channel.queue(worker.unsent)  # together, which pickles far faster
                worker.unsent = []
                _flush(worker.child.channel)

    def _assign(self, worker: _Worker, job: Job, weight: int) -> None:
        amount = min(_ITEMS_PER_TASK, -(-len(job.todo) // self._size))
        items = job.todo[-amount:]
        del job.todo[-amount:]
        if job.todo:
            self._turns.append(job)
        job.out += 1
        if not worker.tasks:
            worker.heard = time.monotonic()
        worker.tasks.append(_Task(job, items, weight))
        worker.load += weight
        worker.unsent.append((job.function, job.in_context, job.fixed, items))

    def _least_busy(self, spare_first: bool = False) -> _Worker | None:
        best = None
        for worker in self._workers:
            if not worker.stuck and not (spare_first and worker is self._workers[0]):
                best = worker if best is None or worker.load < best.load else best
        # Beyond the pool's size only when every worker is stuck: a slow disk is not helped by more.
        has_room = len(self._workers) < self._size or all(worker.stuck for worker in self._workers)
        if (best is None or best.tasks) and has_room and len(self._workers) < _MOST_WORKERS:
            try:
                self._workers.append(best := _Worker(Child(_serve, self._context)))
            except OSError:
                if not self._workers:
                    raise
        return best if best and best.load < _FULL else None

    def _hear(self, worker: _Worker) -> None:
        try:
            replies = worker.child.channel.receive()
        except EOFError:
            self._workers = [other for other in self._workers if other is not worker]
            self._apart = None if worker is self._apart else self._apart
            worker.child.stop()
            self._take_back(worker, only_repeatable=False)
            if worker.tasks and (job := worker.tasks[0].job):
                self._finish(job, hold(Code.UNREADABLE, f"its worker process (pid {worker.child.pid}) died"))
            return
        for failure, part, left, read_disk in replies:
            worker.heard, worker.stuck = time.monotonic(), False
            if read_disk:
                self.expect_disk_waits()
            job, _, weight = worker.tasks.popleft()
            worker.load -= weight
            if job:
                if failure and failure.code is Code.INTERNAL_ERROR:
                    os.write(2, failure.text.partition("\n")[2].encode(errors="replace"))  # any traceback
                elif not failure:
                    job.on_part(part)
                    self._extend(job, left)
                self._finish(job, failure)

    def _take_back(self, worker: _Worker, only_repeatable: bool) -> None:
        """Give the tasks that wait behind a worker's current one to the others."""
        for index, task in enumerate(list(worker.tasks)):
            if index and task.job and (task.job.repeatable or not only_repeatable):
                worker.tasks[index] = task._replace(job=None)
                self._extend(task.job, task.items)
                self._finish(task.job, None)

    def _extend(self, job: Job, items: list[Any]) -> None:
        if items and not job.failure:
            if not job.todo:
                self._turns.append(job)
            job.todo += items

    def _finish(self, job: Job, failure: Reason | None) -> None:
        job.out -= 1
        if failure:
            job.failure = failure
            self.cancel(job)
        if not job.out and not job.todo:
            self.jobs -= 1
            job.on_end(job.failure)


def _flush(channel: Channel) -> bool:
    try:
        return channel.flush()
    except ConnectionError:
        return True  # the worker is dead, and reading from it will say so


def _serve(channel: Channel, make_context: Callable[[], object]) -> None:
    """Each reply goes out by itself, so that a task which never ends hides none that did."""
    os.nice(4)  # the process that feeds us and judges is the one that everything waits for
    blocks, read_disk, context = 0, False, make_context()
    while True:
        for tasks in channel.receive():
            for function, in_context, fixed, items in tasks:
                try:
                    reply = (None, *function(*[context] * in_context, *fixed, items))
                except Exception as error:  # whatever it was, its candidate is held and the rest go on
                    reply = (failure_of(error), None, [])
                channel.send((*reply, read_disk))
            before, blocks = blocks, resource.getrusage(resource.RUSAGE_SELF).ru_inblock
            read_disk = blocks - before > 512
