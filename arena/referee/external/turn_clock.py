"""Timing a bot whose protocol Arena does not know.

A bot is *starting* until it first reads its input or writes. After that, a turn runs from the referee's first message
to the last output before its next message. CPU time always counts. Sleep counts unless the bot was waiting for input:
a referee also sends messages that need no answer, and the bot then sleeps while the others think.
"""

from dataclasses import dataclass

from arena.referee.connection import late
from arena.referee.external.text_seat import TextSeat
from arena.sandbox import procfs
from arena.sandbox.bot_process import BotProcess
from arena.sandbox.clock import SLICE
from arena.sandbox.errors import BotProcessError

_NOISE = 0.002  # The wall time of any turn exceeds its charge by up to this much.
_LATE_START = 0.5  # A referee allows more time for the first turn.


@dataclass
class Turn:
    """Times are in seconds."""

    is_first: bool
    wall: float = 0.0  # Since the referee's last message.
    charged: float = 0.0
    start: float = 0.0  # Of the first turn, what was charged to the bot's start.
    slept: bool = False
    is_answered: bool = False

    @property
    def delay(self) -> float:
        """Return the time that the machine added. Sleep is only sampled, so its charge may lack a slice."""
        return max(self.wall - self.charged - self.start - _NOISE - SLICE * self.slept, 0)

    def was_made_late(self, limit: float) -> bool:
        """Return whether only the machine took this turn over the limit."""
        if self.is_first:
            return self.charged <= limit and self.delay > max(limit, _LATE_START)
        return self.charged <= limit < self.charged + self.delay


class TurnClock:
    """The clock of one process. Its methods raise `BotProcessError` when the bot is over a limit."""

    def __init__(self, seat: TextSeat, process: BotProcess, now: float) -> None:
        self.turn = Turn(is_first=True)
        self.late_turn: Turn | None = None  # One that only the machine took over a limit.
        self.asked_at = now
        self.is_waiting = False  # It has been seen to wait for input since the referee's last message.
        self._seat, self._process, self._clock = seat, process, process.clock
        self._is_starting = True
        self._sampled_at = now

    @property
    def allowed(self) -> float:
        return self._seat.limits.move_time + self._seat.bank

    def note_input(self, arrived: float) -> None:
        if self.is_waiting or self.turn.is_answered:
            self._clock.forgive_sleep()
        if self.turn.is_answered:
            self.end_turn()
            self.turn = Turn(is_first=False)
        if self.is_waiting or not self._clock.waited:
            self._sampled_at = arrived
        self.asked_at, self.is_waiting = arrived, False

    def note_output(self, now: float) -> None:
        if not (self.is_waiting and self.turn.is_answered):  # Otherwise nothing asked for it, and no sleep was sampled.
            self.turn.wall = now - self.asked_at
        self._settle()
        self.turn.is_answered, self._sampled_at = True, now
        if self.turn.charged > self.allowed:
            raise late(self.allowed)

    def _settle(self) -> None:
        seconds = self._clock.settle()
        if self._is_starting:
            self._is_starting, self.turn.start = False, seconds
            self._seat.report.start_seconds = max(self._seat.report.start_seconds, seconds)
        else:
            self.turn.charged += seconds

    def is_due(self, now: float) -> bool:
        return now >= self._sampled_at + self._clock.slice

    def sample(self, now: float, written: int, is_input_open: bool, is_blocked: bool) -> None:
        """Look at the process, if a slice has passed. `is_blocked` says that the referee is not reading its output."""
        if not self.is_due(now):
            return
        process, turn = self._process, self.turn
        if self.is_waiting and turn.is_answered:
            owed, self._sampled_at = self._clock.unsettled_cpu(), now
        else:
            sample = self._clock.sample()
            owed, self._sampled_at = self._clock.add_slice(self._sampled_at, sample), sample.wall
            turn.slept |= sample.asleep
            unread = process.unread_input()
            if self._is_starting and (unread < written or not (written or is_input_open)):
                self._settle()
                return
            self.is_waiting |= is_blocked or (is_input_open and not unread and procfs.waits_for_input(process.pid))
            if self.is_waiting or (turn.is_answered and is_input_open):
                owed = self._clock.unsettled_cpu()
        if self._is_starting and owed > (start_time := self._seat.limits.start_time):
            raise BotProcessError("timeout", f"did not read its input within {start_time:g} s, the time to start")
        if not self._is_starting and turn.charged + owed > self.allowed:
            raise late(self.allowed)

    def stop(self, now: float) -> None:
        """Count the last turn. If the bot was still at work on it, its time so far counts."""
        if self.turn.is_answered:
            self.end_turn()
        else:
            self.turn.wall = now - self.asked_at
            if self.is_waiting:
                self._clock.forgive_sleep()
            self._settle()
            if not self.is_waiting:
                self._note_if_late()

    def end_turn(self) -> None:
        self._note_if_late()
        self._seat.add_move(self.turn.charged, self._seat.limits.move_time)

    def _note_if_late(self) -> None:
        if self.turn.was_made_late(self._seat.limits.move_time) or self.turn.was_made_late(self.allowed):
            self.late_turn = self.turn
