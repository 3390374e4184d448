"""Timing the turns of a bot whose protocol Arena does not know.

A bot is starting until it first reads its input or writes. After that, a turn runs from the referee's first message to
the bot's last output before the referee's next message.

CPU time is always charged. Sleep is charged unless the bot was waiting for input, because a referee also sends messages
that need no answer, and the bot then sleeps while the others think.
"""

from dataclasses import dataclass

from arena.referee.connection import timeout_fault
from arena.referee.external.text_seat import TextSeat
from arena.sandbox import procfs
from arena.sandbox.bot_process import BotProcess
from arena.sandbox.clock import SLICE_SECONDS
from arena.sandbox.errors import BotProcessError

_TIMING_NOISE_SECONDS = 0.002  # The wall time of any turn can exceed its charged time by this much.
# A referee allows more time for the first turn, so a shorter delay is harmless.
_MAX_HARMLESS_START_DELAY_SECONDS = 0.5


@dataclass
class Turn:
    """The timing of one turn of a bot, in seconds."""

    is_first: bool
    wall: float = 0.0  # The wall time since the referee's last message.
    charged: float = 0.0
    start: float = 0.0  # The time that was charged to the bot's start-up. Only the first turn has any.
    slept: bool = False
    is_answered: bool = False

    @property
    def delay(self) -> float:
        """The seconds by which a busy machine lengthened the turn, beyond what the bot was charged.

        Sleep is only sampled, so one slice is allowed for sleep that was not charged.
        """
        return max(self.wall - self.charged - self.start - _TIMING_NOISE_SECONDS - SLICE_SECONDS * self.slept, 0)

    def was_made_late(self, limit: float) -> bool:
        """Return True if the bot stayed within the limit, but the machine's delay took the turn over it."""
        if self.is_first:
            return self.charged <= limit and self.delay > max(limit, _MAX_HARMLESS_START_DELAY_SECONDS)
        return self.charged <= limit < self.charged + self.delay


class TurnClock:
    """The clock that divides one bot process's activity into turns and times them.

    Its methods raise `BotProcessError` when the bot exceeds a time limit.
    """

    def __init__(self, seat: TextSeat, process: BotProcess, now: float) -> None:
        self.turn = Turn(is_first=True)
        self.late_turn: Turn | None = None  # A turn that exceeded a limit only because of the machine's delay.
        self.asked_at = now
        self.is_waiting = False  # The bot has been seen waiting for input since the referee's last message.
        self._seat, self._process, self._clock = seat, process, process.clock
        self._is_starting = True
        self._sampled_at = now

    @property
    def allowed(self) -> float:
        """The seconds that the bot may use for this turn: the move time plus what is left in its bank."""
        return self._seat.limits.move_time + self._seat.bank

    def note_input(self, arrived: float) -> None:
        """Record that a message from the referee has arrived. If the bot had answered, this starts a new turn."""
        if self.is_waiting or self.turn.is_answered:
            self._clock.forgive_sleep()
        if self.turn.is_answered:
            self.end_turn()
            self.turn = Turn(is_first=False)
        if self.is_waiting or not self._clock.waited:
            self._sampled_at = arrived
        self.asked_at, self.is_waiting = arrived, False

    def note_output(self, now: float) -> None:
        """Record that the bot has written output, and charge its time so far to the current turn."""
        # Output from a bot that has answered and is waiting was not requested, and no sleep was sampled for it.
        if not (self.is_waiting and self.turn.is_answered):
            self.turn.wall = now - self.asked_at
        self._charge_time_used()
        self.turn.is_answered, self._sampled_at = True, now
        if self.turn.charged > self.allowed:
            raise timeout_fault(self._seat.limits.move_time, self.allowed)

    def _charge_time_used(self) -> None:
        seconds = self._clock.settle()
        if self._is_starting:
            self._is_starting, self.turn.start = False, seconds
            self._seat.report.start_seconds = max(self._seat.report.start_seconds, seconds)
        else:
            self.turn.charged += seconds

    def is_due(self, now: float) -> bool:
        """Return True if it is time to sample the process again."""
        return now >= self._sampled_at + self._clock.slice

    def sample(self, now: float, written: int, is_input_open: bool, is_blocked: bool) -> None:
        """Sample the process if a sample is due, and raise a timeout fault if the bot has used up its time.

        `written` is the number of bytes sent to the bot so far. `is_blocked` means that the referee is not reading the
        bot's output.
        """
        if not self.is_due(now):
            return
        process, turn = self._process, self.turn
        if self.is_waiting and turn.is_answered:
            owed, self._sampled_at = self._clock.unsettled_cpu(), now
        else:
            sample = self._clock.sample()
            owed, self._sampled_at = self._clock.add_slice(self._sampled_at, sample), sample.wall
            turn.slept |= sample.asleep
            unread = process.count_unread_input()
            if self._is_starting and (unread < written or not (written or is_input_open)):
                self._charge_time_used()
                return
            self.is_waiting |= is_blocked or (is_input_open and not unread and procfs.waits_for_input(process.pid))
            if self.is_waiting or (turn.is_answered and is_input_open):
                owed = self._clock.unsettled_cpu()
        if self._is_starting and owed > (start_time := self._seat.limits.start_time):
            raise BotProcessError("timeout", f"did not read its input within the start time of {start_time:g} s")
        if not self._is_starting and turn.charged + owed > self.allowed:
            raise timeout_fault(self._seat.limits.move_time, self.allowed)

    def stop(self, now: float) -> None:
        """Finish timing the bot's last turn. If the bot was still working on it, its time so far is charged."""
        if self.turn.is_answered:
            self.end_turn()
        else:
            self.turn.wall = now - self.asked_at
            if self.is_waiting:
                self._clock.forgive_sleep()
            self._charge_time_used()
            if not self.is_waiting:
                self._note_if_machine_made_turn_late()

    def end_turn(self) -> None:
        """Record the current turn as a finished move of the seat."""
        self._note_if_machine_made_turn_late()
        self._seat.add_move(self.turn.charged, self._seat.limits.move_time)

    def _note_if_machine_made_turn_late(self) -> None:
        if self.turn.was_made_late(self._seat.limits.move_time) or self.turn.was_made_late(self.allowed):
            self.late_turn = self.turn
