"""The worker process, which reads orders from stdin, plays them one at a time, and writes the results to stdout."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import trio

from arena.disk import remove_tree
from arena.errors import BadInputError, HarnessError, unwrap_exception_group
from arena.games.blame import comes_from_a_game, explain_crash
from arena.records import GameRecord
from arena.referee.browser_seat import Command, StartBrowserGame, TableUpdate, play_in_browser
from arena.referee.heat import Heat, Release
from arena.referee.kept import KeptProcesses, keeping
from arena.referee.play import play_heat
from arena.sandbox.errors import ForkServerError, MachineError
from arena.sandbox.kernel import die_with_parent
from arena.sandbox.workdir import Workdir
from arena.streams import tolerate_closed_output
from arena.workers.messages import ORDER_DECODER, WorkerMessage, frame, read_frame

_RECORD_SEND_INTERVAL_SECONDS = 0.5  # A finished game's record waits at most this long before it is sent.
# Games in a browser get a lower priority than the contest's games. Linux's scheduler autogroups ignore this.
_BROWSER_GAME_NICENESS = 10
Send = Callable[[WorkerMessage], None]


async def _play_heat_and_send_records(heat: Heat, kept: KeptProcesses, send: Send) -> None:
    records: list[GameRecord] = []

    async def send_regularly() -> None:
        while True:
            await trio.sleep(_RECORD_SEND_INTERVAL_SECONDS)
            if records:
                send(WorkerMessage(records))
                records.clear()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(send_regularly)
        report = await play_heat(heat, kept, records.append)
        nursery.cancel_scope.cancel()
    send(WorkerMessage(records, report))


async def _serve_browser_game(
    order: StartBrowserGame, workdir: Workdir, orders: trio.abc.ReceiveStream, send: Send
) -> None:
    async def exchange(update: TableUpdate) -> Command:
        send(WorkerMessage([], table=update))
        if not isinstance(command := await read_frame(orders, ORDER_DECODER), Command):
            raise KeyboardInterrupt  # The parent process has exited.
        return command

    os.nice(_BROWSER_GAME_NICENESS)
    send(WorkerMessage([], table=await play_in_browser(order, workdir, exchange)))


async def _carry_out_orders_from_stdin(path: str, send: Send) -> None:
    try:
        orders = trio.lowlevel.FdStream(os.dup(0))
        async with Workdir(path) as workdir, keeping(workdir) as kept:
            while order := await read_frame(orders, ORDER_DECODER):
                if isinstance(order, Heat):
                    await _play_heat_and_send_records(order, kept, send)
                elif isinstance(order, Release):
                    send(WorkerMessage([], await kept.release(order.bots)))
                elif isinstance(order, StartBrowserGame):
                    await _serve_browser_game(order, workdir, orders, send)
    finally:
        _ignore_sigterm()  # Trio cannot handle an interruption while it shuts down.


def _is_machine_failure(error: BaseException) -> bool:
    return isinstance(error, MachineError) or (isinstance(error, OSError) and not comes_from_a_game(error))


def _describe_failure(error: BaseException) -> str:
    if isinstance(error, HarnessError | BadInputError):
        return str(error)
    if _is_machine_failure(error):
        return f"the machine failed while bots were playing: {error}. Check its directories, disk space and memory."
    return explain_crash(error)


def _ignore_sigterm() -> None:
    # With SIG_IGN, Python complains about a signal that has already arrived.
    signal.signal(signal.SIGTERM, lambda *_: None)


def _handle_sigterm_as_interrupt(*_: object) -> None:
    """Handle SIGTERM like Ctrl-C, which Trio delivers at a safe moment. This also stops a game that loops for ever."""
    _ignore_sigterm()
    signal.raise_signal(signal.SIGINT)


def main() -> None:
    """Run the worker process. Its arguments are the parent's process id and the path for its workdir."""
    parent, path = int(sys.argv[1]), sys.argv[2]
    # Either error means that the parent process has exited.
    with suppress(BrokenPipeError, KeyboardInterrupt), open(os.dup(1), "wb") as outgoing:

        def send(message: WorkerMessage) -> None:
            outgoing.write(frame(message))
            outgoing.flush()

        try:
            os.dup2(2, 1)  # A game's own prints must not reach the pipe to the parent.
            tolerate_closed_output()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGTERM, _handle_sigterm_as_interrupt)
            die_with_parent(parent, signal.SIGTERM)
            trio.run(_carry_out_orders_from_stdin, path, send)
        except BaseException as raised:  # A game may even call exit().
            # If its fork server has died, the worker just exits, and the parent has the heat played again.
            if not isinstance(error := unwrap_exception_group(raised), ForkServerError | KeyboardInterrupt):
                send(WorkerMessage.of_failure(error, _describe_failure(error), _is_machine_failure(error)))
        finally:
            _ignore_sigterm()
            remove_tree(path)  # The interruption may have come while the workdir was being created or removed.
            sys.stdout.flush()
    os._exit(0)  # Exit at once, because the parent waits for each worker in turn and nothing is left to clean up.
