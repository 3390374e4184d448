"""Calling one worker of a Dask cluster, and detecting that it has stopped answering."""

import asyncio
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import Any, TypeVar

import trio

from arena.errors import HarnessError
from arena.workers.worker import WorkerDiedError

T = TypeVar("T")
POLL_SECONDS = 0.5
SILENCE_SECONDS = 20.0  # A worker sends a heartbeat at least every few seconds, however busy its bots are.
# A longer gap between two polls means that the scheduler or this machine was paused.
_MAX_SILENCE_SECONDS_COUNTED_PER_POLL = 2.0


async def in_thread(function: Callable[[], T]) -> T:
    """Run a blocking Dask call in a thread, and return its result. If this task is cancelled, abandon the thread."""
    return await trio.to_thread.run_sync(function, abandon_on_cancel=True, limiter=trio.CapacityLimiter(inf))


@dataclass(eq=False)
class Member:
    """A Dask worker that the scheduler lists. After it is dropped, every call to it raises `WorkerDiedError`."""

    client: Any
    address: str
    name: str
    heartbeat: float  # The time of its latest heartbeat, by the scheduler's clock.
    bundles: set[str] = field(default_factory=set)
    sending: trio.Lock = field(default_factory=trio.Lock)
    failures: list[float] = field(default_factory=list)  # The times of its machine's recent failures.
    _silent_seconds: float = 0
    _drop_error: type[WorkerDiedError] | None = None
    _pending_call_scopes: set[trio.CancelScope] = field(default_factory=set)

    @property
    def is_dropped(self) -> bool:
        return self._drop_error is not None

    @property
    def is_silent(self) -> bool:
        """True if the worker has sent no heartbeat for `SILENCE_SECONDS`."""
        return self._silent_seconds >= SILENCE_SECONDS

    def note_heartbeat(self, heartbeat: float, seconds: float) -> None:
        """Record the heartbeat that the scheduler reports, `seconds` after the previous poll."""
        self._silent_seconds = (
            self._silent_seconds + min(seconds, _MAX_SILENCE_SECONDS_COUNTED_PER_POLL)
            if heartbeat == self.heartbeat
            else 0
        )
        self.heartbeat = heartbeat

    def drop(self, error: type[WorkerDiedError] = WorkerDiedError) -> None:
        """Stop using the worker, and make its calls in progress raise this error.

        The results of those calls are never read, so no game's record arrives twice.
        """
        self._drop_error = self._drop_error or error
        for call in self._pending_call_scopes:
            call.cancel()

    async def _call_unless_worker_is_dropped(self, function: Callable[[], T]) -> T:
        if not self._drop_error:
            with trio.CancelScope() as call:
                self._pending_call_scopes.add(call)
                try:
                    return await in_thread(function)
                finally:
                    self._pending_call_scopes.remove(call)
        assert self._drop_error
        raise self._drop_error(f"worker {self.name} was lost")

    async def ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function on the worker, even while all its threads are busy. Return the result or the exception."""
        # The call runs in a thread, because a slow call on the worker's event loop would stop its heartbeats.
        run = partial(self.client.run, asyncio.to_thread, function, *arguments)
        try:
            return (await self._call_unless_worker_is_dropped(partial(run, workers=[self.address], on_error="return")))[
                self.address
            ]
        except OSError as error:
            return error

    async def task(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run a function as a Dask task on this worker, and return its result."""
        with warnings.catch_warnings():
            # The large graph is a bundle, which is sent only once.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self.client.submit(function, *arguments, workers=[self.address], pure=False)
        try:
            results: list[T] = await self._call_unless_worker_is_dropped(partial(self._fetch_task_result, future))
        except OSError as error:
            raise HarnessError(f"on worker {self.name}: {error}. Check its disk and its network.") from None
        finally:
            future.release()
        if not results:
            await trio.sleep(2 * POLL_SECONDS)  # Wait until a poll has shown what happened to the worker.
            raise WorkerDiedError(f"worker {self.name} was lost")
        return results[0]

    def _fetch_task_result(self, future: Any) -> list[Any]:
        """Wait for a task, and return its result in a list. The list is empty if the result was lost.

        `future.result()` fetches the results of several tasks together, so one suspended worker would delay them all.
        """
        from distributed import KilledWorker

        if (error := future.exception()) and not isinstance(error, KilledWorker):
            raise error
        if future.status != "finished":
            return []
        return [*self.client.sync(self.client.scheduler.gather, keys=[future.key]).get("data", {}).values()]
