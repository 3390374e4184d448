"""The workers that play a tournament's heats."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import NamedTuple, Protocol

from arena.records import Program, Role
from arena.referee.heat import HeatReport
from arena.sandbox.machine import obstacle
from arena.workers.messages import Order
from arena.workers.worker import Deliver, Worker, cores, cores_for


class Slot(Protocol):
    """A place for one heat at a time."""

    kept: set[Role]  # For its user, to note which processes it has.

    @property
    def workers_on_its_machine(self) -> int: ...

    async def play(self, order: Order, deliver: Deliver) -> HeatReport:
        """Like `Worker.play`. Each record is delivered at most once."""


class WorkerPool(Protocol):
    @property
    def slots(self) -> Sequence[Slot]:
        """Those that there are just now."""

    async def obstacle(self, program: Program) -> str | None:
        """Why no worker can run the program, if none can."""


class _LocalSlot(Worker):
    def __init__(self, core: int | None, workers: int) -> None:
        super().__init__(core)
        self.kept: set[Role] = set()
        self.workers_on_its_machine = workers


class _LocalPool(NamedTuple):
    slots: Sequence[Slot]

    async def obstacle(self, program: Program) -> str | None:
        return obstacle(program)


@asynccontextmanager
async def local_pool(jobs: int | None) -> AsyncIterator[WorkerPool]:
    """Worker processes on this machine: by default, one for each core."""
    places = cores_for(jobs or cores())
    async with AsyncExitStack() as stack:
        yield _LocalPool([await stack.enter_async_context(_LocalSlot(core, len(places))) for core in places])


def open_pool(
    jobs: int | None, cluster: str | None, game: str, sandbox: bool, unsafe: bool, say: Callable[[str], None]
) -> AbstractAsyncContextManager[WorkerPool]:
    """Open the local workers, or a cluster's. `unsafe` allows a cluster that is on the network without TLS."""
    if cluster is None:
        return local_pool(jobs)
    from arena.workers.cluster import cluster_pool

    return cluster_pool(cluster, jobs, game, sandbox, unsafe, say)
