"""The worker process: it reads heats on stdin, plays them one by one, and writes what happens on stdout."""

import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress

import trio
from msgspec import msgpack

from arena.errors import BadInputError, HarnessError, first_of
from arena.games.game import GameContractError
from arena.referee.heat import ForkServerError, GameRecord, Heat
from arena.referee.play import play_heat
from arena.sandbox import scratch
from arena.sandbox.kernel import die_with_parent
from arena.sandbox.runtime import make_library
from arena.sandbox.workdir import library_of
from arena.workers.worker import HEADER, WorkerMessage, frame

_SEND_SECONDS = 0.5  # The longest that a finished game waits here.


async def _play(heat: Heat, workdir: str, send: Callable[[WorkerMessage], None]) -> WorkerMessage:
    """Returns the last news. The arena may answer that with a signal, which Trio cannot take while it closes."""
    records: list[GameRecord] = []

    async def send_regularly() -> None:
        while True:
            await trio.sleep(_SEND_SECONDS)
            if records:
                send(WorkerMessage(records))
                records.clear()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(send_regularly)
        report = await play_heat(heat, workdir, records.append)
        nursery.cancel_scope.cancel()
    return WorkerMessage(records, report)


def _explain(error: BaseException) -> str:
    if isinstance(error, HarnessError | BadInputError):
        return str(error)
    if isinstance(error, GameContractError):
        return f"the game is unsound, and no bot is charged for it: {error} Run `arena check-game`."
    if isinstance(error, OSError):
        return f"the machine failed while bots were playing: {error}. Check its free disk space and memory."
    trace = "".join(traceback.format_exception(error, limit=-3)).rstrip()
    return f"the game's code failed, and no bot is charged for it:\n{trace}"


def _leave(*_: object) -> None:
    """Leave as for Ctrl-C, for which Trio picks a safe moment. That ends the bots and removes their folders."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.raise_signal(signal.SIGINT)


def _serve(parent: int, workdir: str) -> None:
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, _leave)
        die_with_parent(parent, signal.SIGTERM)
        with open(os.dup(1), "wb") as outgoing:
            os.dup2(2, 1)  # A game's own prints must not reach the wire.

            def send(news: WorkerMessage) -> None:
                outgoing.write(frame(news))
                outgoing.flush()

            while header := sys.stdin.buffer.read(HEADER.size):
                body = sys.stdin.buffer.read(*HEADER.unpack(header))
                try:
                    if not os.path.exists(workdir):
                        os.mkdir(workdir, 0o700)
                        make_library(library_of(workdir))
                    send(trio.run(_play, msgpack.decode(body, type=Heat), workdir, send))
                except BaseException as raised:  # A game may even call exit().
                    if isinstance(error := first_of(raised), ForkServerError | KeyboardInterrupt):
                        return
                    send(WorkerMessage([], failure=_explain(error)))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        scratch.remove(workdir)


def main() -> None:
    with suppress(BrokenPipeError, KeyboardInterrupt):  # The arena has gone, or has told us to.
        _serve(int(sys.argv[1]), sys.argv[2])
    os._exit(0)  # The arena waits for each worker in turn, and nothing is left to tidy.
