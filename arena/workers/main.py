"""The worker process: it reads heats on stdin, plays them one by one, and writes what happens on stdout."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import trio

from arena.disk import remove_tree
from arena.errors import BadInputError, HarnessError, first_of
from arena.games.blame import comes_from_a_game, explain_crash
from arena.records import GameRecord
from arena.referee.browser_seat import Command, StartBrowserGame, TableUpdate, play_in_browser
from arena.referee.heat import Heat, Release
from arena.referee.kept import KeptProcesses, keeping
from arena.referee.play import play_heat
from arena.sandbox.errors import ForkServerError, MachineError
from arena.sandbox.kernel import die_with_parent
from arena.sandbox.workdir import Workdir
from arena.streams import outlive_readers
from arena.workers.messages import ORDER_DECODER, WorkerMessage, frame, read_frame

_SEND_SECONDS = 0.5  # The longest that a finished game waits here.
_NICENESS = 10  # Of a game in a browser, below the contest's games. Scheduler autogroups ignore it.
Send = Callable[[WorkerMessage], None]


async def _play(heat: Heat, kept: KeptProcesses, send: Send) -> None:
    records: list[GameRecord] = []

    async def send_regularly() -> None:
        while True:
            await trio.sleep(_SEND_SECONDS)
            if records:
                send(WorkerMessage(records))
                records.clear()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(send_regularly)
        report = await play_heat(heat, kept, records.append)
        nursery.cancel_scope.cancel()
    send(WorkerMessage(records, report))


async def _play_in_browser(
    order: StartBrowserGame, workdir: Workdir, orders: trio.abc.ReceiveStream, send: Send
) -> None:
    async def exchange(update: TableUpdate) -> Command:
        send(WorkerMessage([], table=update))
        if not isinstance(command := await read_frame(orders, ORDER_DECODER), Command):
            raise KeyboardInterrupt  # The arena has gone.
        return command

    os.nice(_NICENESS)
    send(WorkerMessage([], table=await play_in_browser(order, workdir, exchange)))


async def _serve(path: str, send: Send) -> None:
    try:
        orders = trio.lowlevel.FdStream(os.dup(0))
        async with Workdir(path) as workdir, keeping(workdir) as kept:
            while order := await read_frame(orders, ORDER_DECODER):
                if isinstance(order, Heat):
                    await _play(order, kept, send)
                elif isinstance(order, Release):
                    send(WorkerMessage([], await kept.release(order.bots)))
                elif isinstance(order, StartBrowserGame):
                    await _play_in_browser(order, workdir, orders, send)
    finally:
        _ignore_sigterm()  # Trio cannot take an interruption while it closes.


def _is_machine_failure(error: BaseException) -> bool:
    return isinstance(error, MachineError) or (isinstance(error, OSError) and not comes_from_a_game(error))


def _explain(error: BaseException) -> str:
    if isinstance(error, HarnessError | BadInputError):
        return str(error)
    if _is_machine_failure(error):
        return f"the machine failed while bots were playing: {error}. Check its folders, disk space and memory."
    return explain_crash(error)


def _ignore_sigterm() -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # With SIG_IGN, Python complains of one that has already come.


def _interrupt(*_: object) -> None:
    """Exit as for Ctrl-C, for which Trio picks a safe moment. This also stops a game that loops for ever."""
    _ignore_sigterm()
    signal.raise_signal(signal.SIGINT)


def main() -> None:
    parent, path = int(sys.argv[1]), sys.argv[2]
    with suppress(BrokenPipeError, KeyboardInterrupt), open(os.dup(1), "wb") as outgoing:  # The arena has gone.

        def send(message: WorkerMessage) -> None:
            outgoing.write(frame(message))
            outgoing.flush()

        try:
            os.dup2(2, 1)  # A game's own prints must not reach the arena's pipe.
            outlive_readers()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGTERM, _interrupt)
            die_with_parent(parent, signal.SIGTERM)
            trio.run(_serve, path, send)
        except BaseException as raised:  # A game may even call exit().
            # After the death of its fork server a worker just ends, and the arena has the heat played again.
            if not isinstance(error := first_of(raised), ForkServerError | KeyboardInterrupt):
                send(WorkerMessage.of_failure(error, _explain(error), _is_machine_failure(error)))
        finally:
            _ignore_sigterm()
            remove_tree(path)  # The interruption may have struck while the workdir was being made or removed.
            sys.stdout.flush()
    os._exit(0)  # The arena waits for each worker in turn, and nothing is left to tidy.
