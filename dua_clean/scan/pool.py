"""Worker processes, and the loop that keeps them fed without ever waiting on one of them.

A job is a function and a list of items. A task is one call, `function(*fixed, some_items)`, which
does a bounded amount of work and returns a partial result and the items still to do. So a large job
spreads over all workers, and jobs take turns: a small one finishes while a large one goes on.
"""

from __future__ import annotations

import os
import resource
import select
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from dua_clean.scan.children import Channel, Child

_MOST_WORKERS = 64
_TASKS_PER_WORKER = 18  # enough that no worker runs dry while this process is busy judging
_ITEMS_PER_TASK = 256
_STUCK_AFTER = 0.5


@dataclass(eq=False)
class Job:
    function: Callable[..., tuple[Any, list[Any]]]
    fixed: tuple[Any, ...]
    todo: list[Any]
    on_part: Callable[[Any], None]
    on_end: Callable[[str | None], None]  # with what went wrong, if a task was lost
    repeatable: bool = True  # a task may safely run twice, or after the job has ended
    out: int = 0
    failure: str | None = None


@dataclass(eq=False)
class _Worker:
    child: Child
    tasks: deque[tuple[Job, list[Any]] | None] = field(default_factory=deque)  # None: taken back
    unsent: list[tuple[Any, ...]] = field(default_factory=list)
    heard: float = 0.0
    stuck: bool = False


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Workers start when there is a task that no idle one can take. `size` 0 suits the machine."""

    def __init__(self, size: int = 0) -> None:
        self._size = min(size, _MOST_WORKERS) or min(processors(), 8)
        self._size_for_disk = self._size if size else min(4 * processors(), 16)
        self._workers: list[_Worker] = []
        self._turns: deque[Job] = deque()  # the jobs with items to hand out
        self.jobs = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._workers:
            self._workers.pop().child.stop()

    def add(self, job: Job) -> None:
        self.jobs += 1
        self._turns.append(job)

    def cancel(self, job: Job) -> None:
        """Hand out no more of a job. It ends when the tasks that are out have come back."""
        job.failure = job.failure or "cancelled"
        if job.todo:
            job.todo.clear()
            self._turns.remove(job)

    def step(self, timeout: float) -> None:
        """Hand out tasks, then take in what comes back within `timeout` seconds."""
        self.feed()
        poll = select.poll()
        by_descriptor = {}
        for worker in self._workers:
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
        while self._turns and (worker := self._least_busy()):
            job = self._turns.popleft()
            # Split a job only when there are too few others to keep every worker busy.
            shares = 1 if len(self._turns) >= 2 * self._size else 2 * self._size
            amount = min(_ITEMS_PER_TASK, -(-len(job.todo) // shares))
            items = job.todo[-amount:]
            del job.todo[-amount:]
            if job.todo:
                self._turns.append(job)
            job.out += 1
            if not worker.tasks:
                worker.heard = time.monotonic()
            worker.tasks.append((job, items))
            worker.unsent.append((job.function, job.fixed, items))
        for worker in self._workers:
            if worker.unsent:
                worker.child.channel.queue(worker.unsent)  # together, which pickles far faster
                worker.unsent = []
                _flush(worker.child.channel)

    def _least_busy(self) -> _Worker | None:
        best, able = None, 0
        for worker in self._workers:
            if not worker.stuck:
                able += 1
                best = worker if best is None or len(worker.tasks) < len(best.tasks) else best
        if (best is None or best.tasks) and able < self._size and len(self._workers) < _MOST_WORKERS:
            try:
                self._workers.append(best := _Worker(Child(_serve)))
            except OSError:
                if not self._workers:
                    raise
        return best if best and len(best.tasks) < _TASKS_PER_WORKER else None

    def _hear(self, worker: _Worker) -> None:
        try:
            replies = worker.child.channel.receive()
        except EOFError:
            self._workers.remove(worker)
            worker.child.stop()
            self._take_back(worker, only_repeatable=False)
            if worker.tasks and (task := worker.tasks[0]):
                self._finish(task[0], f"its worker process (pid {worker.child.pid}) died")
            return
        for failure, part, left, read_disk in replies:
            worker.heard, worker.stuck = time.monotonic(), False
            if read_disk:
                self._size = self._size_for_disk  # workers that wait for a disk leave processors idle
            if task := worker.tasks.popleft():
                job = task[0]
                if not failure:
                    job.on_part(part)
                    self._extend(job, left)
                self._finish(job, failure)

    def _take_back(self, worker: _Worker, only_repeatable: bool) -> None:
        """Give the tasks that wait behind a worker's current one to the others."""
        for index, task in enumerate(list(worker.tasks)):
            if index and task and (task[0].repeatable or not only_repeatable):
                worker.tasks[index] = None
                self._extend(*task)
                self._finish(task[0], None)

    def _extend(self, job: Job, items: list[Any]) -> None:
        if items and not job.failure:
            if not job.todo:
                self._turns.append(job)
            job.todo += items

    def _finish(self, job: Job, failure: str | None) -> None:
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


def _serve(channel: Channel) -> None:
    """Each reply goes out by itself, so that a task which never ends hides none that did."""
    blocks, read_disk = 0, False
    while True:
        for tasks in channel.receive():
            for function, fixed, items in tasks:
                try:
                    reply = (None, *function(*fixed, items))
                except Exception as error:  # whatever it was, its candidate is held and the rest go on
                    reply = (f"{type(error).__name__}: {error}", None, [])
                channel.send((*reply, read_disk))
            before, blocks = blocks, resource.getrusage(resource.RUSAGE_SELF).ru_inblock
            read_disk = blocks - before > 512
