"""Passing the streams between one launcher and the bot that runs for it."""

import os
import select
import stat
from collections.abc import Container
from contextlib import suppress

from arena.referee.external.launchers import Launch
from arena.referee.external.text_seat import TextSeat
from arena.referee.external.turn_clock import TurnClock
from arena.sandbox.bot_process import BotProcess
from arena.sandbox.errors import BotProcessError

OUTPUT_BYTES = 64 * 2**20  # Of one process.
_BUFFER_BYTES = 2**20  # In each direction. No more is read while so much waits.


class Relay:
    """The referee may share the launcher's descriptors, so they stay blocking, and are used only when ready."""

    def __init__(self, launch: Launch, seat: TextSeat, process: BotProcess, now: float) -> None:
        self.launch, self.seat, self.process = launch, seat, process
        self.clock = TurnClock(seat, process, now)
        self.heard = self.said = 0  # Bytes.
        self.failure: BotProcessError | None = None  # How it ended, unless the referee ended it.
        self.is_running = True
        self.is_input_open = True  # On the referee's side.
        self.was_dismissed = False  # The referee closed its streams after an answer, so the game may be over.
        self.has_exited = False  # By itself.
        self.status: int | None = None
        self.is_output_closed = False
        self._inward, self._outward = bytearray(), bytearray()
        self._is_deaf = False  # The bot's end of its input is closed.
        self._reads_a_file = stat.S_ISREG(os.fstat(launch.source).st_mode)
        self._sink = select.poll()
        self._sink.register(launch.sink, select.POLLOUT)

    @property
    def is_done(self) -> bool:
        return not (self.is_running or self._outward)

    @property
    def is_at_work(self) -> bool:
        """Whether the bot's own limits will end its present turn."""
        return self.is_running and not (self.clock.is_waiting or (self.clock.turn.is_answered and self.is_input_open))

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
            self._read_input(arrived)
        self._write_inward()
        if (self.is_output_closed or self.clock.is_due(now)) and process.exited:
            while not self.is_output_closed and self._read_output(now):
                pass
            self.has_exited = True
            raise process.post_mortem("")
        is_open = self.is_input_open or bool(self._inward)
        self.clock.sample(now, self.heard - len(self._inward), is_open, len(self._outward) >= _BUFFER_BYTES)

    def _read_input(self, arrived: float) -> None:
        data = b""
        with suppress(OSError):  # A socket may have been reset.
            data = os.read(self.launch.source, 2**16)
        if not data:
            self.is_input_open = False
            self.was_dismissed = bool(self.said) and not self._reads_a_file
            return
        if not (self._reads_a_file and self.heard):  # A file is one message, however long it is.
            self.clock.note_input(arrived)
        self.heard += len(data)
        self._inward += data * (not self._is_deaf)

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
            self.said += len(data)
            if self.said > OUTPUT_BYTES:
                raise BotProcessError("protocol", f"wrote more than {OUTPUT_BYTES >> 20} MB")
            if not self.was_dismissed:
                self.seat.said.update(data)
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
            self.was_dismissed = True

    async def stop(self, now: float, error: BotProcessError | None = None) -> None:
        if self.is_running:
            self.is_running = False
            self.status = self.process.status if self.has_exited else None
            self.clock.stop(now)
            is_clean = self.has_exited and self.status == 0 and error and error.kind == "crash"
            self.failure = await self.seat.end(self.process, None if is_clean else error)
            if is_clean:
                self.failure = BotProcessError("crash", "exited with status 0 before it had answered")
            elif self.failure and self._is_certain(self.failure):
                self.seat.blame(self.failure.kind, self.failure.message, self.failed_turn)

    def _is_certain(self, failure: BotProcessError) -> bool:
        """Many bots crash or spin at the end of their input. `verdicts.py` decides whether that was a fault."""
        return not self.was_dismissed and (self.is_input_open or failure.kind != "crash")

    @property
    def failed_turn(self) -> int:
        return len(self.seat.report.move_seconds) + (not self.clock.turn.is_answered)

    def close(self) -> None:
        """Let the launcher exit as the bot did."""
        self.launch.close(1 if self.status is None or self.status < 0 else self.status)
