"""Running independent tasks side by side, with the same results wherever they run."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from typing import TYPE_CHECKING, Literal, TypeVar

import joblib
import pyarrow
from joblib.parallel import get_active_backend
from numpy.random import Generator

from airmend.core.errors import InputError
from airmend.core.messages import Message, heard_by, progress, tell
from airmend.core.options import parse_count
from airmend.models.threads import one_blas_thread

if TYPE_CHECKING:
    from airmend.models.cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")
Workers = Literal["processes", "threads"] | None

MOST_JOBS = 8  # Unless more are asked for. Each process takes some hundreds of megabytes.

_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)
_in_task: ContextVar[bool] = ContextVar("in_task", default=False)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Say where the work of a block is done. The results are the same wherever that is.

    Args:
        jobs: How many of this computer's cores to use. By default all, up to eight.
        scheduler: The address of a Dask scheduler, such as `tcp://127.0.0.1:8786`, whose workers
            take over the tasks. It must be one that you trust.

    >>> import airmend
    >>> with airmend.workers(jobs=1):
    ...     filled = airmend.fill(airmend.generate(stations=2, days=20), "pm25", "linear")
    """
    with ExitStack() as stack:
        if jobs is not None:
            stack.enter_context(joblib.parallel_config(n_jobs=parse_count("jobs", jobs, least=1)))
            stack.callback(pyarrow.set_cpu_count, pyarrow.cpu_count())
            pyarrow.set_cpu_count(min(jobs, joblib.cpu_count()))
        if scheduler is not None:
            from airmend.models.cluster import connect

            stack.callback(_cluster.reset, _cluster.set(stack.enter_context(connect(scheduler))))
        yield


def run_tasks(
    work: Callable[[Item], Result],
    items: Collection[Item],
    workers: Workers,
    label: str | None = None,
    most_jobs: int = MOST_JOBS,
) -> Iterator[Result]:
    """Yield `work(item)` for every item, in order.

    A task may run on another computer, so it must return what it finds and change nothing. Its
    notes and errors reach the caller. Tasks that it starts run one after another.

    Args:
        workers: What suits the work on one computer; a cluster takes the place of either kind.
            None keeps the tasks here, and lets each share out its own.
        label: For a progress bar.
        most_jobs: How many tasks to run at once on this computer, unless the user has chosen.
    """
    cluster = _cluster.get()
    jobs = get_active_backend()[1] or min(joblib.cpu_count(), most_jobs, MOST_JOBS)
    results: Iterator[Result]
    if workers is None or len(items) < 2 or _in_task.get() or (jobs == 1 and not cluster):
        results = map(one_blas_thread()(work), items)
    else:
        task = partial(_as_task, work)
        results = _told(cluster.map(task, items) if cluster else _map(task, items, workers, jobs))
    for _, result in zip(progress(items, label) if label else items, results, strict=True):
        yield result


def each(
    work: Callable[[Item, Generator], Result],
    items: Sequence[Item],
    rng: Generator,
    workers: Workers,
    label: str | None = None,
) -> list[Result]:
    """As `run_tasks`, for work that takes a random stream. Each item gets its own."""
    tasks = list(zip(items, rng.spawn(len(items)), strict=True))
    return list(run_tasks(partial(_with_stream, work), tasks, workers, label))


def _with_stream(work: Callable[[Item, Generator], Result], task: tuple[Item, Generator]) -> Result:
    return work(*task)


def _as_task(work: Callable[[Item], Result], item: Item) -> tuple[Result, list[Message]]:
    messages: list[Message] = []
    token = _in_task.set(True)
    try:
        with one_blas_thread(), heard_by(messages.append):
            return work(item), messages
    finally:
        _in_task.reset(token)


def _told(outcomes: Iterable[tuple[Result, list[Message]]]) -> Iterator[Result]:
    for result, messages in outcomes:
        for message in messages:
            tell(message)
        yield result


def _map(
    work: Callable[[Item], Result], items: Iterable[Item], workers: Workers, jobs: int
) -> Iterator[Result]:
    """Map on this computer's cores."""
    parallel = joblib.Parallel(
        n_jobs=jobs,
        require="sharedmem" if workers == "threads" else None,
        return_as="generator",
        batch_size=1,
        max_nbytes=None,  # Arrays are sent, not left in temporary files.
    )
    calls = map(joblib.delayed(partial(_for_parent, os.getpid(), work)), items)
    try:
        # The limit is the whole process's, so one thread must not lift it while others work.
        with one_blas_thread():
            with _ignoring_ctrl_c() if workers == "processes" else nullcontext():
                results = parallel(calls)
            yield from results
    except BrokenExecutor as error:
        raise InputError(
            "A worker process died, most likely for want of memory. Use fewer --jobs."
        ) from error


def _for_parent(parent: int, work: Callable[[Item], Result], item: Item) -> Result:
    if os.getppid() == parent:
        _end_with(parent)
    return work(item)


@cache
def _end_with(parent: int) -> None:
    """End this worker if its parent is killed. It would wait for ever to hand over a result."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """For the moment in which workers start, since they go on ignoring it.

    A terminal interrupts them all, and each would print a traceback. The parent ends them instead.
    """
    handler = signal.getsignal(signal.SIGINT)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
