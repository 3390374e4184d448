"""Having heats played by a worker process."""

import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from typing import NamedTuple, Self

import trio
from msgspec import Struct, msgpack

from arena.errors import HarnessError
from arena.referee.heat import GameRecord, Heat, HeatReport
from arena.sandbox import scratch

# Imports and games both make many containers and few cycles, so garbage is seldom worth a search.
_START = "import gc; gc.set_threshold(50_000); from arena.workers.main import main; gc.freeze(); main()"
HEADER = struct.Struct("<I")  # The length of the message that follows.
Deliver = Callable[[list[GameRecord]], Awaitable[None]]


class WorkerMessage(Struct):
    """From a worker. A report or a failure ends the heat."""

    records: list[GameRecord]
    report: HeatReport | None = None
    failure: str | None = None


class WorkerDiedError(HarnessError):
    """A worker ended in the middle of a heat. The games that it had not delivered can be tried again."""


class Played(NamedTuple):
    records: list[GameRecord]  # In the order of the heat's deals.
    report: HeatReport


_decode_news = msgpack.Decoder(WorkerMessage).decode


def frame(message: Struct) -> bytes:
    body = msgpack.encode(message)
    return HEADER.pack(len(body)) + body


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Worker:
    """Plays one heat at a time. Its process starts when needed, and dies with the thread that started it."""

    def __init__(self, core: int | None = None) -> None:
        """With `core`, it and its bots stay on that one."""
        self._core = core
        self._child: subprocess.Popen[bytes] | None = None
        self._workdir = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> subprocess.Popen[bytes]:
        self._workdir = os.path.join(os.path.realpath(tempfile.gettempdir()), f"arena-{os.urandom(8).hex()}")
        command = [sys.executable, "-P", "-c", _START, str(os.getpid()), self._workdir]
        # In a session of its own, so that Ctrl-C reaches only the arena, which then stops it in good order.
        pipe = subprocess.PIPE
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, start_new_session=True)
        if self._core is not None and sys.platform == "linux":
            with suppress(OSError):
                os.sched_setaffinity(child.pid, {self._core})
        return child

    async def play(self, heat: Heat, deliver: Deliver) -> HeatReport:
        """Play a heat, passing on its records as they come."""
        child = self._child = self._child or self._start()
        assert child.stdin and child.stdout
        try:
            async with (
                trio.lowlevel.FdStream(os.dup(child.stdin.fileno())) as outgoing,
                trio.lowlevel.FdStream(os.dup(child.stdout.fileno())) as incoming,
            ):
                with suppress(trio.BrokenResourceError):
                    await outgoing.send_all(frame(heat))
                buffer = bytearray()
                async for data in incoming:
                    buffer += data
                    for news in _unframe(buffer):
                        if news.failure:
                            raise HarnessError(news.failure)
                        if news.records:
                            await deliver(news.records)
                        if news.report:
                            return news.report
            raise WorkerDiedError("a worker process died")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if child := self._child:
            self._child = None
            assert child.stdin and child.stdout
            child.terminate()
            child.stdin.close()
            child.stdout.close()
            try:
                child.wait(1)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
            with suppress(OSError):  # The bots of a killed worker may still be dying.
                scratch.remove(self._workdir)

    def play_all(self, heat: Heat) -> Played:
        """Play a heat to its end, for a caller that is not in Trio."""
        return trio.run(self.collect, heat)

    async def collect(self, heat: Heat) -> Played:
        records: list[GameRecord] = []

        async def keep(more: list[GameRecord]) -> None:
            records.extend(more)

        report = await self.play(heat, keep)
        return Played(sorted(records, key=lambda record: record.index), report)


def _unframe(buffer: bytearray) -> Iterator[WorkerMessage]:
    while len(buffer) >= HEADER.size and len(buffer) >= (end := HEADER.size + HEADER.unpack_from(buffer)[0]):
        news = _decode_news(buffer[HEADER.size : end])
        del buffer[:end]
        yield news
