"""The workers that play a tournament's heats."""

import os
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Protocol

from arena.referee.heat import Heat, HeatReport
from arena.workers.worker import Deliver, Worker, cores


class WorkerPool(Protocol):
    @property
    def size(self) -> int:
        """How many heats it can play at once, just now."""

    async def play(self, heat: Heat, deliver: Deliver) -> HeatReport:
        """Like `Worker.play`. Each record is delivered at most once."""


class _LocalPool:
    def __init__(self, workers: list[Worker]) -> None:
        self.size = len(workers)
        self._idle = workers

    async def play(self, heat: Heat, deliver: Deliver) -> HeatReport:
        worker = self._idle.pop()
        try:
            return await worker.play(heat, deliver)
        finally:
            self._idle.append(worker)


@asynccontextmanager
async def local_pool(jobs: int | None) -> AsyncIterator[WorkerPool]:
    """Worker processes on this machine: by default, one for each core."""
    places: Sequence[int | None] = [None] * (jobs or cores())
    # A worker and its bots take turns, and waking another core for each turn costs more than the turn. So when
    # there is a worker for every core, each keeps to its own.
    if sys.platform == "linux" and len(places) == cores():
        places = sorted(os.sched_getaffinity(0))
    async with AsyncExitStack() as stack:
        yield _LocalPool([await stack.enter_async_context(Worker(core)) for core in places])


def open_pool(
    jobs: int | None, cluster: str | None, sandbox: bool, say: Callable[[str], None]
) -> AbstractAsyncContextManager[WorkerPool]:
    if cluster is None:
        return local_pool(jobs)
    from arena.workers.cluster import cluster_pool

    return cluster_pool(cluster, jobs, sandbox, say)
