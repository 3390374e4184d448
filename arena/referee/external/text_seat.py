"""One seat of one game, for a bot that speaks the game's own protocol: its processes, its time and its fault."""

from collections.abc import Sequence
from hashlib import blake2b

import trio
from msgspec.structs import replace

from arena.records import Fault, FaultKind
from arena.referee.heat import Heat, SeatReport
from arena.referee.machine_faults import MachineFaults, bots_own_fault
from arena.referee.running_game import FAULT_CHARACTERS, GAME_LOG_CHARACTERS
from arena.sandbox.bot_process import BotProcess, Surroundings
from arena.sandbox.errors import BotProcessError


class TextSeat:
    def __init__(self, number: int, heat: Heat, surroundings: Surroundings, nursery: trio.Nursery) -> None:
        self.number = number
        self.limits = heat.limits
        self.bank = heat.limits.bank  # What is left of it.
        self.report = SeatReport(games=1)  # Of this game alone. It always has the seconds of every move.
        self.fault: Fault | None = None
        self.answers_hash = blake2b(digest_size=8)
        self._program = heat.seats[number]
        self._surroundings = surroundings
        self._nursery = nursery
        self._processes: list[BotProcess] = []
        self._machine = MachineFaults(self._program, heat.limits)

    async def start(self, arguments: Sequence[str] = (), node_preload: str = "") -> BotProcess:
        """Start the bot. If it runs in Node, that loads the file `node_preload` first."""
        self.report.starts += 1
        (runner, *rest), surroundings = self._program.command, self._surroundings
        if node_preload and runner == "node":
            rest, surroundings = ["--require", node_preload, *rest], surroundings._replace(readable=[node_preload])
        program = replace(self._program, command=[runner, *rest, *arguments])
        self._processes.append(process := await BotProcess(program, surroundings).__aenter__())
        process.watch(self._nursery)
        return process

    def add_move(self, seconds: float, move_time: float) -> None:
        self.report.move_seconds.append(seconds)
        self.bank = max(self.bank - max(seconds - move_time, 0), 0)

    def blame(self, kind: FaultKind, message: str, turn: int | None = None) -> None:
        """Note the seat's first fault. Turns count this seat's own answers, and the default is the next."""
        turn = len(self.report.move_seconds) + 1 if turn is None else turn
        self.fault = self.fault or Fault(self.number, kind, max(turn, 1), message[:FAULT_CHARACTERS])

    async def end(self, process: BotProcess, error: BotProcessError | None = None) -> BotProcessError | None:
        """End a process. If it has failed, return the bot's fault, or raise `MachineError` if the machine caused it."""
        if error:
            self._machine.check(process, error.message)
        was_killed = bool(error) and process.was_oom_killed
        self._processes.remove(process)
        await process.__aexit__()
        self.report.log = (self.report.log + process.take_log())[:GAME_LOG_CHARACTERS]
        if error and was_killed:
            return bots_own_fault(process, self.number)
        return error and BotProcessError(error.kind, process.tidy(error.message))

    async def aclose(self) -> None:
        while self._processes:
            await self.end(self._processes[0])
