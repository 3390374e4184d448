"""Starting a worker process, sending it heats and receiving their results."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, closing, suppress
from typing import Self, TypeVar

import trio

from arena.disk import remove_tree
from arena.errors import HarnessError
from arena.records import GameRecord
from arena.referee.browser_seat import TableUpdate
from arena.referee.heat import HeatReport, HeatResult
from arena.sandbox.errors import MachineError
from arena.sandbox.process import Child
from arena.sandbox.workdir import new_workdir_path
from arena.workers.messages import MESSAGE_DECODER, Order, TableOrder, WorkerMessage, frame, read_frame

# Imports and games create many containers but few cycles, so the garbage collector is set to run rarely.
_WORKER_STARTUP_CODE = f"import gc; gc.set_threshold(50_000); from {__package__}.main import main; gc.freeze(); main()"
_SHUTDOWN_GRACE_SECONDS = 1
T = TypeVar("T")
Deliver = Callable[[list[GameRecord]], None]


class WorkerDiedError(HarnessError):
    """The error raised when a worker ends in the middle of a heat. Its undelivered games can be played again."""


class WorkerUnfitError(WorkerDiedError):
    """The error raised when a worker's machine failed or was suspended.

    The heat did not cause the failure. The pool drops such a worker.
    """


def cores() -> int:
    """Return the number of CPU cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def cores_for(workers: int) -> Sequence[int | None]:
    """Return the core to pin each of a machine's workers to. All are None unless there is exactly one core for each.

    A worker and its bots take turns, and waking another core for each turn would cost more than the turn itself.
    """
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" and workers == cores() else [None] * workers


class Worker:
    """A handle on a worker process, which plays one heat at a time within the `async with` block.

    The process starts when it is first needed, and again after a heat that failed. It dies with the thread that started
    it.
    """

    def __init__(self, core: int | None = None) -> None:
        """Create a worker that is pinned, with its bots, to `core` if one is given."""
        self._core = core
        self._child: Child | None = None
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stop_process()

    async def _start_process(self) -> Child:
        workdir = new_workdir_path()
        self._stack.callback(_try_to_remove_workdir, workdir)
        command = [sys.executable, "-P", "-c", _WORKER_STARTUP_CODE, str(os.getpid()), workdir]
        child = Child(command, _SHUTDOWN_GRACE_SECONDS, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        await self._stack.enter_async_context(child)
        if self._core is not None and sys.platform == "linux":
            with suppress(OSError):
                os.sched_setaffinity(child.pid, {self._core})
        return child

    async def _stop_process(self) -> None:
        self._child = None
        await self._stack.aclose()

    async def play(self, order: Order, deliver: Deliver) -> HeatReport:
        """Play a heat or release idle processes, and return the report. Pass records to `deliver` as they arrive."""
        return await self._send_order_and_wait_for_answer(order, deliver, lambda message: message.report)

    async def play_table(self, order: TableOrder) -> TableUpdate:
        """Start or continue a game in a browser, and return its next update."""
        return await self._send_order_and_wait_for_answer(order, lambda _: None, lambda message: message.table)

    async def _send_order_and_wait_for_answer(
        self, order: Order | TableOrder, deliver: Deliver, answer_in: Callable[[WorkerMessage], T | None]
    ) -> T:
        """Send an order to the process, and read its messages until `answer_in` finds the answer in one of them."""
        child = self._child = self._child or await self._start_process()
        assert child.stdin and child.stdout
        try:
            with (
                closing(trio.lowlevel.FdStream(os.dup(child.stdin.fileno()))) as outgoing,
                closing(trio.lowlevel.FdStream(os.dup(child.stdout.fileno()))) as incoming,
            ):
                with suppress(trio.BrokenResourceError):
                    await outgoing.send_all(frame(order))
                while message := await read_frame(incoming, MESSAGE_DECODER):
                    message.raise_if_bot_was_killed()
                    if message.failure:
                        raise (MachineError if message.is_machine_failure else HarnessError)(message.failure)
                    if message.records:
                        deliver(message.records)
                    if answer := answer_in(message):
                        return answer
            raise WorkerDiedError("a worker process died. Check the machine's memory and its system log.")
        except BaseException:
            await self._stop_process()
            raise

    async def collect(self, order: Order) -> HeatResult:
        """Play a whole heat, and return all its records in the order of its deals, with its report."""
        records: list[GameRecord] = []
        report = await self.play(order, records.extend)
        return HeatResult(sorted(records, key=lambda record: record.index), report)


def _try_to_remove_workdir(workdir: str) -> None:
    with suppress(OSError):  # The bots of a killed worker may still be exiting.
        remove_tree(workdir)
