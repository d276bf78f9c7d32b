"""Running tasks on a Dask cluster."""

from __future__ import annotations

import logging
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from airmend.core.errors import InputError, counted, listed
from airmend.core.extras import missing_extra
from airmend.core.messages import note, warn

try:
    import cloudpickle
    import dask
    import distributed
except ImportError as error:
    raise missing_extra("--scheduler needs the dask extra", "dask") from error

Item = TypeVar("Item")
Result = TypeVar("Result")

_ANSWER_SECONDS = 4  # For a first answer from the scheduler.
_BUSY_SECONDS = 30  # For any later one.
_FIRST_WORKER_SECONDS = 4
_POLL_SECONDS = 5  # Between looks at whether any worker is left.
_REPLACEMENT_SECONDS = 60  # For a worker to appear, once all have gone.
_LARGE_GRAPH = "distributed.admin.large-graph-warning-threshold"
_NUMERICAL = ("numpy", "scipy", "pandas", "lightgbm")


@dataclass(frozen=True)
class Cluster:
    """A connection to a scheduler whose workers can run airmend."""

    client: distributed.Client
    address: str

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield `work(item)` in order, with only a few tasks for each thread under way.

        Data go as the arguments of tasks, and are never scattered. The scheduler therefore keeps
        them, and can repeat whatever a lost worker was doing.
        """

        def call(work: bytes, item: bytes) -> Any:  # Sent whole: the scheduler needs no airmend.
            return pickle.loads(work)(pickle.loads(item))

        under_way: deque[distributed.Future] = deque()
        with self._connected():
            most = 4 * max(sum(self.client.nthreads().values()), 1)
            shared = self.client.submit(bytes, cloudpickle.dumps(work), pure=False)
        for item in items:
            with self._connected():
                future = self.client.submit(call, shared, cloudpickle.dumps(item), pure=False)
            under_way.append(future)
            if len(under_way) > most:
                yield self._result(under_way.popleft())
        while under_way:
            yield self._result(under_way.popleft())

    def _result(self, future: distributed.Future) -> Any:
        """Wait in short spells, since Dask would wait for ever on a cluster without workers."""
        seconds = _POLL_SECONDS
        while future.status != "error":
            with self._connected():
                try:
                    return future.result(seconds)
                except Exception as error:
                    if future.status == "error":
                        break
                    if not isinstance(error, TimeoutError):
                        raise
                self.require_worker(_REPLACEMENT_SECONDS)
            seconds *= 2 if future.done() else 1  # A large result is slow to fetch.
        try:
            return future.result()  # Raises what the task raised.
        except distributed.KilledWorker as error:
            raise InputError(
                f"A task killed several workers of {self.address}, most likely for want of "
                "memory. Give each more, or fewer threads."
            ) from error

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """Dask has many ways to fail once its scheduler is gone. They become one message."""
        lost = InputError(f"Lost the Dask scheduler at {self.address}. Restart it, and run again.")
        if self.client.status != "running":
            raise lost
        try:
            yield
        except Exception as error:
            if self.client.status != "running" or isinstance(error, OSError | CancelledError):
                raise lost from error
            raise

    def require_worker(self, seconds: float) -> None:
        """Wait so long for there to be a worker."""
        try:
            self.client.wait_for_workers(1, timeout=seconds)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {self.address} has no workers. "
                f"Start some with: dask worker {self.address}"
            ) from None

    def require_same_software(self) -> None:
        """Refuse workers that have another airmend, and warn of other numerical libraries."""

        def installed(names: Iterable[str]) -> dict[str, str | None]:  # Runs without airmend.
            from importlib.metadata import distributions

            return {n: next((d.version for d in distributions(name=n)), None) for n in names}

        names = ("airmend", *_NUMERICAL)
        ours, workers = installed(names), self.client.run(installed, names)
        for worker, theirs in workers.items():
            if theirs["airmend"] != ours["airmend"]:
                has = f"has airmend {theirs['airmend']}" if theirs["airmend"] else "lacks airmend"
                raise InputError(
                    f"The Dask worker at {worker} {has}. "
                    f"Install airmend {ours['airmend']} on every worker."
                )
        if other := [n for n in _NUMERICAL if any(v[n] != ours[n] for v in workers.values())]:
            warn(f"Workers have other versions of {listed(other)}, so results may differ.")
        note(f"Using {counted(len(workers), 'Dask worker')} at {self.address}.")


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Connect for the length of a block, or say within seconds why that cannot be done."""
    if not (isinstance(address, str) and address.strip()):  # Dask would start a cluster itself.
        raise InputError(f"scheduler must be an address such as tcp://host:8786, not {address!r}.")
    with ExitStack() as stack:
        # Dask would warn of the data that go with tasks, and log tracebacks beside our errors.
        stack.enter_context(dask.config.set({_LARGE_GRAPH: "1TB"}))
        log = logging.getLogger("distributed.client")
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        try:
            _client(address, _ANSWER_SECONDS).close()
            client = _client(address, _BUSY_SECONDS)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Check the address, which looks like "
                "tcp://host:8786, and that `dask scheduler` is running."
            ) from error
        stack.callback(client.close)
        cluster = Cluster(client, address)
        cluster.require_worker(_FIRST_WORKER_SECONDS)
        cluster.require_same_software()
        yield cluster


def _client(address: str, seconds: float) -> distributed.Client:
    return distributed.Client(address, timeout=seconds, set_as_default=False)
