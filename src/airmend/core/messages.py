"""Notes and progress. The library only reports them; the command decides how they are shown."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from airmend.core.wording import printable, respelt

T = TypeVar("T")
Tracker = Callable[[Collection[Any], str], Iterable[Any]]
Message = tuple[int, str]  # A logging level, and the text.
Listener = Callable[[Message], None]

_MANY = 5

logger = logging.getLogger("airmend")
_listener: ContextVar[Listener] = ContextVar(
    "listener", default=lambda said: logger.log(said[0], printable(respelt(said[1])))
)
_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def note(text: str) -> None:
    """Say what was recognised, assumed or done. Python callers see it if they log at INFO."""
    tell((logging.INFO, text))


def warn(text: str) -> None:
    """Say something that a user must not miss. Python callers see it on standard error."""
    tell((logging.WARNING, text))


def tell(message: Message) -> None:
    """Pass on a note or a warning."""
    _listener.get()(message)


@contextmanager
def heard_by(listener: Listener) -> Iterator[None]:
    """Send a block's notes and warnings to `listener`, and nowhere else."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def collected_notes(shown: bool = False) -> Iterator[list[str]]:
    """Yield a block's notes and warnings as a list without repeats; hide them unless `shown`."""
    collected: list[str] = []
    outer = _listener.get()

    def collect(message: Message) -> None:
        if message[1] not in collected:
            collected.append(message[1])
            if shown:
                outer(message)

    with heard_by(collect):
        yield collected


def labelled(label: str) -> AbstractContextManager[None]:
    """Put a label before a block's notes and warnings."""
    outer = _listener.get()
    return heard_by(lambda message: outer((message[0], label + message[1])))


def progress(items: Collection[T], label: str, if_many: bool = False) -> Iterable[T]:
    """Iterate over the stages of a long job, behind a progress bar if one is being shown.

    With `if_many`, the stages are short, and a few of them get no bar.
    """
    tracker = _tracker.get()
    return items if tracker is None or (if_many and len(items) < _MANY) else tracker(items, label)


@contextmanager
def tracked_by(tracker: Tracker) -> Iterator[None]:
    """Send every `progress` loop in a block through `tracker`."""
    token = _tracker.set(tracker)
    try:
        yield
    finally:
        _tracker.reset(token)
