"""The seat of a bot that speaks an external referee's own text protocol."""

from collections.abc import Sequence
from hashlib import blake2b

import trio
from msgspec.structs import replace

from arena.records import Fault, FaultKind
from arena.referee.heat import Heat, SeatReport
from arena.referee.machine_faults import MachineChecks, memory_fault_or_raise
from arena.referee.running_game import FAULT_CHARACTERS, GAME_LOG_CHARACTERS
from arena.sandbox.bot_process import BotProcess, Surroundings
from arena.sandbox.errors import BotProcessError


class TextSeat:
    """One seat in one game with an external referee: the bot's processes, the time that it has used, and its fault."""

    def __init__(self, number: int, heat: Heat, surroundings: Surroundings, nursery: trio.Nursery) -> None:
        self.number = number
        self.limits = heat.limits
        self.bank = heat.limits.bank  # The seconds that are left in the bank.
        self.report = SeatReport(games=1)  # The report covers only this game. It always has the seconds of every move.
        self.fault: Fault | None = None
        self.answers_hash = blake2b(digest_size=8)
        self._program = heat.seats[number]
        self._surroundings = surroundings
        self._nursery = nursery
        self._processes: list[BotProcess] = []
        self._machine_checks = MachineChecks(self._program, heat.limits)

    async def start(self, arguments: Sequence[str] = (), node_preload: str = "") -> BotProcess:
        """Start a process for the bot. If the bot runs in Node, Node first loads the file `node_preload`."""
        self.report.starts += 1
        (runner, *rest), surroundings = self._program.command, self._surroundings
        if node_preload and runner == "node":
            rest, surroundings = ["--require", node_preload, *rest], surroundings._replace(readable=[node_preload])
        program = replace(self._program, command=[runner, *rest, *arguments])
        self._processes.append(process := await BotProcess(program, surroundings).__aenter__())
        process.watch(self._nursery)
        return process

    def add_move(self, seconds: float, move_time: float) -> None:
        """Record a move's seconds, and take any time beyond the move time from the bank."""
        self.report.move_seconds.append(seconds)
        self.bank = max(self.bank - max(seconds - move_time, 0), 0)

    def blame(self, kind: FaultKind, message: str, turn: int | None = None) -> None:
        """Record a fault, unless the seat already has one.

        `turn` counts this seat's own answers. It defaults to the next answer.
        """
        turn = len(self.report.move_seconds) + 1 if turn is None else turn
        self.fault = self.fault or Fault(self.number, kind, max(turn, 1), message[:FAULT_CHARACTERS])

    async def end(self, process: BotProcess, error: BotProcessError | None = None) -> BotProcessError | None:
        """End one of the bot's processes. If `error` is given, return the fault to record for it.

        Raise `MachineError` if the machine caused the failure.
        """
        if error:
            self._machine_checks.check(process, error.message)
        was_killed = bool(error) and process.was_oom_killed
        self._processes.remove(process)
        await process.__aexit__()
        self.report.log = (self.report.log + process.take_log())[:GAME_LOG_CHARACTERS]
        if error and was_killed:
            return memory_fault_or_raise(process, self.number)
        return error and BotProcessError(error.kind, process.clean_text(error.message))

    async def aclose(self) -> None:
        while self._processes:
            await self.end(self._processes[0])
