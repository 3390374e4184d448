"""Passing the streams between one launcher and the bot that runs for it."""

import os
import select
import stat
from collections.abc import Container, Sequence
from contextlib import suppress

from arena.referee.external.launchers import Launch
from arena.referee.external.text_seat import TextSeat
from arena.referee.external.turn_clock import TurnClock
from arena.sandbox.bot_process import BotProcess
from arena.sandbox.errors import BotProcessError

_MOST_OUTPUT_BYTES = 64 * 2**20  # Of one process.
_BUFFER_BYTES = 2**20  # In each direction. No more is read while so much waits.
_NO_ANSWER = b"Arena: this bot has failed.\n" * 2  # The first line may pass for its name.


class Relay:
    """The referee may share the launcher's descriptors, so they stay blocking, and are used only when ready."""

    def __init__(
        self, launch: Launch, seat: TextSeat, process: BotProcess, now: float, relays: Sequence["Relay"]
    ) -> None:
        self.launch, self.seat, self.process = launch, seat, process
        self.clock = TurnClock(seat, process, now)
        self.bytes_in = self.bytes_out = 0  # Of the bot.
        self.wrote_at = 0.0
        self.failure: BotProcessError | None = None  # None if it exited with status 0, or the referee ended it.
        self.failed_turn = 0
        self.is_running = True
        self.is_input_open = True  # On the referee's side.
        self.is_after_game = False  # The way in which the referee closed its streams says that the game is over.
        self.is_alone = True  # No other bot has run beside it.
        self.status: int | None = None  # If it exited by itself.
        self.missed_input = False  # The referee wrote to it after it had exited.
        self.is_output_closed = False
        self._inward, self._outward = bytearray(), bytearray()
        self._is_deaf = False  # The bot's end of its input is closed.
        self._reads_a_file = stat.S_ISREG(os.fstat(launch.source).st_mode)
        self._relays, self._read_at = relays, now
        self._sink = select.poll()
        self._sink.register(launch.sink, select.POLLOUT)

    @property
    def is_done(self) -> bool:
        return not (self.is_running or self._outward)

    @property
    def is_at_work(self) -> bool:
        """Whether the bot is starting or thinking. Its clock then runs, so it cannot do that for ever."""
        return self.is_running and not (self.clock.is_waiting or (self.clock.turn.is_answered and self.is_input_open))

    @property
    def was_asked(self) -> bool:
        return bool(self.bytes_in or self.launch.arguments)

    def watch(self, readable: list[int], writable: list[int]) -> None:
        """Add the descriptors that this relay waits for."""
        readable.append(self.launch.link.fileno())
        if self._outward:
            writable.append(self.launch.sink)
        if self.is_running:
            if self.is_input_open and len(self._inward) < _BUFFER_BYTES:
                readable.append(self.launch.source)
            if not self.is_output_closed and len(self._outward) < _BUFFER_BYTES:
                readable += self.process.incoming, self.process.errors
            if self._inward:
                writable.append(self.process.outgoing)

    async def pump(self, readable: Container[int], arrived: float, now: float) -> None:
        """Move what is ready, and end the bot if it has exited, is over a limit, or has lost its launcher."""
        if self.is_running:
            try:
                self._move(readable, arrived, now)
            except BotProcessError as error:
                await self.stop(now, error)
        if self.launch.link.fileno() in readable:
            self._outward.clear()
            await self.stop(now)
        self._write_outward()

    def _move(self, readable: Container[int], arrived: float, now: float) -> None:
        process = self.process
        if process.errors in readable:
            process.read_log()
        if process.incoming in readable:
            self._read_output(now)
        if self.launch.source in readable:
            self._read_input(arrived, now)
        self._write_inward()
        if (self.is_output_closed or self.clock.is_due(now)) and process.exited:
            while not self.is_output_closed and self._read_output(now):
                pass
            self.status = process.status
            raise process.post_mortem("")
        is_open = self.is_input_open or bool(self._inward)
        self.clock.sample(now, self.bytes_in - len(self._inward), is_open, len(self._outward) >= _BUFFER_BYTES)

    def _read_input(self, arrived: float, now: float) -> None:
        if not (data := self.read_source()):
            self.is_input_open = False
            self.is_after_game = self._end_of_input_ends_game()
            return
        if not (self._reads_a_file and self.bytes_in):  # A file is one message, however long it is.
            self.clock.note_input(arrived)
        self.bytes_in, self._read_at = self.bytes_in + len(data), now
        if not self._is_deaf:
            self._inward += data

    def read_source(self) -> bytes:
        with suppress(OSError):  # A socket may have been reset.
            return os.read(self.launch.source, 2**16)
        return b""

    def _end_of_input_ends_game(self) -> bool:
        """Return False if the end of the input is only the end of a question, which the bot must still answer."""
        if self._reads_a_file or self.launch.is_in_a_pipeline:
            return False
        has_play_gone_on = any(other.wrote_at > self._read_at for other in self._relays)
        return bool(self.bytes_out) or has_play_gone_on or not self.was_asked

    def _write_inward(self) -> None:
        try:
            if self._inward:
                del self._inward[: os.write(self.process.outgoing, self._inward)]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._inward.clear()
            self._is_deaf = True
        if not (self.is_input_open or self._inward):
            self.process.close_input()

    def _read_output(self, now: float) -> bool:
        """Return whether there was any."""
        try:
            data = os.read(self.process.incoming, 2**16)
        except BlockingIOError:
            return False
        self.is_output_closed = not data
        if data:
            self.clock.note_output(now)
            self.bytes_out, self.wrote_at = self.bytes_out + len(data), now
            if self.bytes_out > _MOST_OUTPUT_BYTES:
                raise BotProcessError("protocol", f"wrote more than {_MOST_OUTPUT_BYTES >> 20} MB")
            if not self.is_after_game:
                self.seat.answers_hash.update(data)
            self._outward += data
        return bool(data)

    def _write_outward(self) -> None:
        try:
            while self._outward and self._sink.poll(0):
                del self._outward[: os.write(self.launch.sink, self._outward[: select.PIPE_BUF])]
        except BlockingIOError:
            pass
        except (BrokenPipeError, ConnectionResetError):
            self._outward.clear()
            self.is_after_game = True

    async def stop(self, now: float, error: BotProcessError | None = None) -> None:
        if not self.is_running:
            return
        self.is_running = False
        self.clock.stop(now)
        self.failed_turn = len(self.seat.report.move_seconds) + (not self.clock.turn.is_answered)
        self.is_after_game |= not (self.is_input_open or self.launch.is_output_read)
        has_failed = error and not (self.status == 0 and error.kind == "crash")
        self.failure = failure = await self.seat.end(self.process, error if has_failed else None)
        # Many bots crash at the end of their input. `verdicts.py` decides whether that was a fault.
        if failure and not self.is_after_game and (self.is_input_open or failure.kind != "crash"):
            self.seat.blame(failure.kind, failure.message, self.failed_turn)
        if error and not self.is_after_game and self.launch.hides_end_of_output:
            self._outward += _NO_ANSWER
            self._write_outward()

    def close(self, keep_source: bool = False) -> None:
        """Let the launcher exit as the bot did."""
        self.launch.close(1 if self.status is None or self.status < 0 else self.status, keep_source)
