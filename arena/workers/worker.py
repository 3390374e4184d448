"""Having heats played by a worker process."""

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
from arena.sandbox.workdir import unused_path
from arena.workers.messages import MESSAGE_DECODER, Order, TableOrder, WorkerMessage, frame, read_frame

# Imports and games both make many containers and few cycles, so garbage is seldom worth a search.
_START = f"import gc; gc.set_threshold(50_000); from {__package__}.main import main; gc.freeze(); main()"
_GRACE_SECONDS = 1
T = TypeVar("T")
Deliver = Callable[[list[GameRecord]], None]


class WorkerDiedError(HarnessError):
    """A worker ended in the middle of a heat. The games that it had not delivered can be tried again."""


class WorkerUnfitError(WorkerDiedError):
    """The worker's machine failed or was suspended, so the heat is not to blame. The pool drops such workers."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def cores_for(workers: int) -> Sequence[int | None]:
    """Return the core to pin each of a machine's workers to. All are None unless there is exactly one core for each.

    A worker and its bots take turns, and waking another core for each turn costs more than the turn.
    """
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" and workers == cores() else [None] * workers


class Worker:
    """Plays one heat at a time, within its `async with`.

    Its process starts when needed, and afresh after a heat that did not end well. It also dies with the thread that
    started it.
    """

    def __init__(self, core: int | None = None) -> None:
        """Pin the worker and its bots to `core`, if one is given."""
        self._core = core
        self._child: Child | None = None
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stop()

    async def _start(self) -> Child:
        workdir = unused_path()
        self._stack.callback(_remove, workdir)
        command = [sys.executable, "-P", "-c", _START, str(os.getpid()), workdir]
        child = Child(command, _GRACE_SECONDS, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        await self._stack.enter_async_context(child)
        if self._core is not None and sys.platform == "linux":
            with suppress(OSError):
                os.sched_setaffinity(child.pid, {self._core})
        return child

    async def _stop(self) -> None:
        self._child = None
        await self._stack.aclose()

    async def play(self, order: Order, deliver: Deliver) -> HeatReport:
        """Play a heat, passing on its records as they come, or release the kept processes."""
        return await self._carry_out(order, deliver, lambda message: message.report)

    async def play_table(self, order: TableOrder) -> TableUpdate:
        """Begin or continue a game in a browser, and return its next update."""
        return await self._carry_out(order, lambda _: None, lambda message: message.table)

    async def _carry_out(
        self, order: Order | TableOrder, deliver: Deliver, answer_in: Callable[[WorkerMessage], T | None]
    ) -> T:
        child = self._child = self._child or await self._start()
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
                        raise (MachineError if message.of_the_machine else HarnessError)(message.failure)
                    if message.records:
                        deliver(message.records)
                    if answer := answer_in(message):
                        return answer
            raise WorkerDiedError("a worker process died. Check the machine's memory and its system log.")
        except BaseException:
            await self._stop()
            raise

    async def collect(self, order: Order) -> HeatResult:
        """Play a heat to its end."""
        records: list[GameRecord] = []
        report = await self.play(order, records.extend)
        return HeatResult(sorted(records, key=lambda record: record.index), report)


def _remove(workdir: str) -> None:
    with suppress(OSError):  # The bots of a killed worker may still be dying.
        remove_tree(workdir)
