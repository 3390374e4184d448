"""Relaying input and output between one launcher and the real bot that Arena runs for it."""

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

_MAX_BOT_OUTPUT_BYTES = 64 * 2**20  # For each bot process.
_MAX_BUFFERED_BYTES = 2**20  # For each direction. Reading pauses while this much is waiting.
# It is sent twice, because the referee may take the first line for the bot's name.
_FAILED_BOT_NOTICE = b"Arena: this bot has failed.\n" * 2


class Relay:
    """A two-way link between a launcher's streams and a bot's process, which also times the bot's turns.

    The referee may share the launcher's descriptors, so they stay in blocking mode and are used only when ready.
    """

    def __init__(
        self, launch: Launch, seat: TextSeat, process: BotProcess, now: float, relays: Sequence["Relay"]
    ) -> None:
        self.launch, self.seat, self.process = launch, seat, process
        self.clock = TurnClock(seat, process, now)
        self.bytes_in = self.bytes_out = 0  # The bytes that were sent to the bot, and that it wrote.
        self.wrote_at = 0.0
        self.failure: BotProcessError | None = None  # None if the bot exited with status 0, or the referee ended it.
        self.failed_turn = 0
        self.is_running = True
        self.is_input_open = True  # The referee has not closed the bot's input.
        self.is_after_game = False  # The way in which the referee closed the bot's streams shows that the game is over.
        self.is_alone = True  # No other bot has run at the same time.
        self.status: int | None = None  # The exit status, if the bot exited by itself.
        self.missed_input = False  # The referee wrote to the bot after the bot had exited.
        self.is_output_closed = False
        self._to_bot, self._to_referee = bytearray(), bytearray()
        self._has_closed_stdin = False  # The bot has closed its end of its input.
        self._reads_a_file = stat.S_ISREG(os.fstat(launch.source).st_mode)
        self._relays, self._read_at = relays, now
        self._sink_poller = select.poll()
        self._sink_poller.register(launch.sink, select.POLLOUT)

    @property
    def is_done(self) -> bool:
        """True if the bot has stopped, and all its output has been passed on."""
        return not (self.is_running or self._to_referee)

    @property
    def is_working(self) -> bool:
        """True if the bot is starting or thinking. Its clock runs meanwhile, so this cannot last for ever."""
        return self.is_running and not (self.clock.is_waiting or (self.clock.turn.is_answered and self.is_input_open))

    @property
    def was_asked(self) -> bool:
        """True if the referee has given the bot any input or command-line arguments."""
        return bool(self.bytes_in or self.launch.arguments)

    def watch(self, readable: list[int], writable: list[int]) -> None:
        """Append the descriptors that this relay is waiting for to the lists for `select`."""
        readable.append(self.launch.link.fileno())
        if self._to_referee:
            writable.append(self.launch.sink)
        if self.is_running:
            if self.is_input_open and len(self._to_bot) < _MAX_BUFFERED_BYTES:
                readable.append(self.launch.source)
            if not self.is_output_closed and len(self._to_referee) < _MAX_BUFFERED_BYTES:
                readable += self.process.incoming, self.process.errors
            if self._to_bot:
                writable.append(self.process.outgoing)

    async def pump(self, readable: Container[int], arrived: float, now: float) -> None:
        """Pass on any data that is ready. End the bot if it has exited, exceeded a limit or lost its launcher."""
        if self.is_running:
            try:
                self._transfer_data_and_check_clock(readable, arrived, now)
            except BotProcessError as error:
                await self.stop(now, error)
        if self.launch.link.fileno() in readable:
            self._to_referee.clear()
            await self.stop(now)
        self._write_to_referee()

    def _transfer_data_and_check_clock(self, readable: Container[int], arrived: float, now: float) -> None:
        process = self.process
        if process.errors in readable:
            process.read_log()
        if process.incoming in readable:
            self._read_from_bot(now)
        if self.launch.source in readable:
            self._read_from_referee(arrived, now)
        self._write_to_bot()
        if (self.is_output_closed or self.clock.is_due(now)) and process.exited:
            while not self.is_output_closed and self._read_from_bot(now):
                pass
            self.status = process.status
            raise process.diagnose_failure("")
        is_open = self.is_input_open or bool(self._to_bot)
        self.clock.sample(now, self.bytes_in - len(self._to_bot), is_open, len(self._to_referee) >= _MAX_BUFFERED_BYTES)

    def _read_from_referee(self, arrived: float, now: float) -> None:
        if not (data := self.read_source()):
            self.is_input_open = False
            self.is_after_game = self._end_of_input_ends_game()
            return
        if not (self._reads_a_file and self.bytes_in):  # A file is one message, however long it is.
            self.clock.note_input(arrived)
        self.bytes_in, self._read_at = self.bytes_in + len(data), now
        if not self._has_closed_stdin:
            self._to_bot += data

    def read_source(self) -> bytes:
        """Read the referee's next bytes for the bot. Return no bytes at the end of the input."""
        with suppress(OSError):  # A socket may have been reset.
            return os.read(self.launch.source, 2**16)
        return b""

    def _end_of_input_ends_game(self) -> bool:
        """Return True if the end of the bot's input means that the game is over.

        Otherwise it only marks the end of a request, which the bot must still answer.
        """
        if self._reads_a_file or self.launch.is_in_a_pipeline:
            return False
        has_play_gone_on = any(other.wrote_at > self._read_at for other in self._relays)
        return bool(self.bytes_out) or has_play_gone_on or not self.was_asked

    def _write_to_bot(self) -> None:
        try:
            if self._to_bot:
                del self._to_bot[: os.write(self.process.outgoing, self._to_bot)]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._to_bot.clear()
            self._has_closed_stdin = True
        if not (self.is_input_open or self._to_bot):
            self.process.close_input()

    def _read_from_bot(self, now: float) -> bool:
        """Read the bot's output, and queue it for the referee. Return True if there was any."""
        try:
            data = os.read(self.process.incoming, 2**16)
        except BlockingIOError:
            return False
        self.is_output_closed = not data
        if data:
            self.clock.note_output(now)
            self.bytes_out, self.wrote_at = self.bytes_out + len(data), now
            if self.bytes_out > _MAX_BOT_OUTPUT_BYTES:
                raise BotProcessError("protocol", f"wrote more than {_MAX_BOT_OUTPUT_BYTES >> 20} MB to stdout")
            if not self.is_after_game:
                self.seat.answers_hash.update(data)
            self._to_referee += data
        return bool(data)

    def _write_to_referee(self) -> None:
        try:
            while self._to_referee and self._sink_poller.poll(0):
                del self._to_referee[: os.write(self.launch.sink, self._to_referee[: select.PIPE_BUF])]
        except BlockingIOError:
            pass
        except (BrokenPipeError, ConnectionResetError):
            self._to_referee.clear()
            self.is_after_game = True

    async def stop(self, now: float, error: BotProcessError | None = None) -> None:
        """End the bot's process and, if `error` shows that the bot clearly failed during play, record its fault."""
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
            self._to_referee += _FAILED_BOT_NOTICE
            self._write_to_referee()

    def close(self, keep_source: bool = False) -> None:
        """Close the launcher's streams, and make it exit with the bot's exit status."""
        self.launch.close(1 if self.status is None or self.status < 0 else self.status, keep_source)
