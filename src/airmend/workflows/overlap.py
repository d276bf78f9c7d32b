"""Two stages of a job at once, so that each uses the cores that the other leaves idle."""

import warnings
from collections.abc import Callable
from contextvars import copy_context
from multiprocessing.pool import ThreadPool
from typing import TypeVar

import joblib
from joblib.parallel import get_active_backend

from airmend.core.messages import Message, heard_by, progress, tell, tracked_by
from airmend.parallel.tasks import MOST_JOBS

First = TypeVar("First")
Second = TypeVar("Second")


def has_spare_cores() -> bool:
    """Whether there are several cores, and the user has set no limit on them."""
    return get_active_backend()[1] is None and joblib.cpu_count() > 1


def overlapped(
    first: Callable[[], First], second: Callable[[], Second], label: str
) -> tuple[First, Second]:
    """Call `first` here, and `second` on another thread. A progress bar with `label` waits for it.

    `first` gets only half the cores, so that `second`, the longer, never waits for one.
    Notes and errors come as if they had been called in turn. If `first` fails or is interrupted,
    nothing waits for `second`, whose result is dropped.
    """
    messages: list[Message] = []
    with heard_by(messages.append), tracked_by(lambda items, label: items):
        unseen = copy_context()
    # Libraries set and restore the process's warning filters. With this one held throughout,
    # neither stage can remove it while the other depends on it.
    quiet = warnings.catch_warnings(action="ignore", category=RuntimeWarning)
    with quiet, ThreadPool(1) as pool:
        pending = pool.apply_async(unseen.run, [second])
        with joblib.parallel_config(n_jobs=max(min(joblib.cpu_count() // 2, MOST_JOBS), 1)):
            done = first()
        for waiting in progress([pending], label):
            waiting.wait()
    for message in messages:
        tell(message)
    return done, pending.get()
