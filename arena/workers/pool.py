"""Pools of workers that play a tournament's heats, on this machine or on a cluster."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import NamedTuple, Protocol

from arena.records import Program, Role
from arena.referee.heat import HeatReport
from arena.sandbox.machine import obstacle
from arena.workers.messages import Order
from arena.workers.worker import Deliver, Worker, cores, cores_for


class Slot(Protocol):
    """A worker in a pool, which plays one heat at a time."""

    kept: set[Role]  # The roles whose idle processes this slot has. The slot's user keeps this up to date.

    @property
    def workers_on_its_machine(self) -> int:
        """The number of the pool's slots that share this slot's machine, including this slot."""

    async def play(self, order: Order, deliver: Deliver) -> HeatReport:
        """Carry out an order, pass each of its game records to `deliver` at most once, and return its report."""


class WorkerPool(Protocol):
    """The workers that are available to play heats."""

    @property
    def slots(self) -> Sequence[Slot]:
        """The slots that are available now. On a cluster, they change as workers join and leave."""

    async def obstacle(self, program: Program) -> str | None:
        """Return the reason why no worker can run the program, or None if some worker can."""


class _LocalWorkerSlot(Worker):
    def __init__(self, core: int | None, workers: int) -> None:
        super().__init__(core)
        self.kept: set[Role] = set()
        self.workers_on_its_machine = workers


class _LocalWorkerPool(NamedTuple):
    slots: Sequence[Slot]

    async def obstacle(self, program: Program) -> str | None:
        return obstacle(program)


@asynccontextmanager
async def local_pool(jobs: int | None) -> AsyncIterator[WorkerPool]:
    """Yield a pool of `jobs` worker processes on this machine. The default is one for each core."""
    assigned_cores = cores_for(jobs or cores())
    async with AsyncExitStack() as stack:
        yield _LocalWorkerPool(
            [await stack.enter_async_context(_LocalWorkerSlot(core, len(assigned_cores))) for core in assigned_cores]
        )


def open_pool(
    jobs: int | None, cluster: str | None, game: str, sandbox: bool, unsafe: bool, say: Callable[[str], None]
) -> AbstractAsyncContextManager[WorkerPool]:
    """Open a pool of local workers, or of a cluster's workers if `cluster` is given.

    `unsafe` allows a cluster that is on the network without TLS.
    """
    if cluster is None:
        return local_pool(jobs)
    from arena.workers.cluster import cluster_pool

    return cluster_pool(cluster, jobs, game, sandbox, unsafe, say)
