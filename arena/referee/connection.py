"""The connection to one bot process: sending queued messages, and waiting for answers within the time limit."""

import os
import select
import sys
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from time import monotonic
from typing import Any

import trio

from arena.referee.bot_protocol import Conversation
from arena.referee.formats import Format
from arena.sandbox.bot_process import BotProcess
from arena.sandbox.clock import SLICE_SECONDS
from arena.sandbox.errors import BotProcessError
from arena.sandbox.limits import LeakDetector

# A pass through Trio's scheduler costs several times as much as a fast bot's whole turn. The referee has nothing else
# to do meanwhile, so it first waits for this long without Trio.
_BLOCKING_POLL_MILLISECONDS = round(SLICE_SECONDS * 1000)
_EXIT_WAIT_SECONDS = 0.2
_STRAY_TEXT_WAIT_SECONDS = 0.05  # The wait for the rest of any text that a bot printed to stdout by mistake.
_MAX_STRAY_TEXT_BYTES = 2000  # A fault message shows this much of that text.
# A file in the bot's scratch directory, in which the Python kit writes the `n` of the turn that it is working on.
TURN_FILE = ".arena-turn"
Answers = tuple[Sequence[Any], float]  # Some messages, and the total seconds that the bot is charged for them.


class Pipes:
    """The stdin and stdout of a running bot, with a time limit on reading.

    Bytes that are added to `outbox` are sent to the bot. `format` parses the bot's output into messages.
    """

    def __init__(self, process: BotProcess, outbox: bytearray, format: Format) -> None:
        self.process = process
        self.outbox = outbox
        self.clock = process.clock
        self._wait_began_at = 0.0  # The time at which `receive_quickly` began a wait that found no message.
        self._format = format
        self._has_closed_stdin = False
        watcher = select.poll()
        watcher.register(process.incoming, select.POLLIN)
        self._poll = watcher.poll
        self._read = FileIO(process.incoming, closefd=False).read  # It returns None where `os.read` would raise.

    def send(self) -> bool:
        """Write as much of the outbox as the pipe accepts without blocking. Return False if the pipe was full."""
        try:
            del self.outbox[: os.write(self.process.outgoing, self.outbox)]
        except BlockingIOError:
            return False
        except BrokenPipeError:
            self._has_closed_stdin = True  # The answers that the bot has already written still count.
            self.outbox.clear()
        return True

    def receive_quickly(self) -> Answers | None:
        """Send the outbox, and wait briefly without Trio. Return the messages and their time, or None if none came."""
        if self.outbox:
            self.send()
        began = monotonic()
        # On a shared core, the bot has usually answered by the time that the write returns.
        data = self._read(65536) or (self._poll(_BLOCKING_POLL_MILLISECONDS) and self._read(65536))
        if data and (messages := self._format.feed(data)):
            return messages, self.clock.settle()
        self.process.read_log()  # A bot that is blocked on a full stderr pipe must not be charged for sleeping.
        self._wait_began_at = 0.0 if self.outbox else began
        return None

    async def receive(self, move_time: float, allowed: float) -> Answers:
        """Send the outbox, wait for at least one message, and return the messages with the time charged for them.

        Raise `BotProcessError` if the bot fails, or uses more than `allowed` seconds. `move_time` is the part of
        `allowed` that is not from the bank, and only appears in the fault message.
        """
        clock = self.clock
        began, self._wait_began_at = self._wait_began_at or monotonic(), 0.0
        while True:
            self._format.check()
            has_sent = bool(self.outbox) and self.send()
            # A partial message does not begin a new slice, so a bot cannot choose when it is sampled.
            with trio.move_on_after(0 if has_sent else max(began + clock.slice - monotonic(), 0)):
                await trio.lowlevel.wait_readable(self.process.incoming)
            sample = clock.sample() if monotonic() >= began + clock.slice else None
            is_gone = sample is not None and (self.process.exited or (self._has_closed_stdin and sample.asleep))
            if self._poll(0):
                data = os.read(self.process.incoming, 65536)
                if not data:
                    raise await self._diagnose_closed_pipe("closed its stdout")
                if messages := self._format.feed(data):
                    return messages, clock.settle()
            elif is_gone:
                raise await self._diagnose_closed_pipe("closed its stdin")
            elif has_sent or (self.outbox and self.send()):  # The bot may have been waiting for the rest of its input.
                began = monotonic()
                continue
            if sample is None:
                continue
            owed, began = clock.add_slice(began, sample), sample.wall
            # The limit on wall time catches a bot that never gets a core. It is far beyond any ordinary load.
            if owed > allowed or clock.waited > 30 + 30 * allowed:
                self._format.check()
                if self._format.unfinished:
                    raise BotProcessError("protocol", "began a message and did not finish it in time")
                raise timeout_fault(move_time, allowed)

    async def _diagnose_closed_pipe(self, message_if_running: str) -> BotProcessError:
        await self._wait_for_exit()
        error = self.process.diagnose_failure(message_if_running)
        if error.kind == "crash" and self._format.unfinished:
            return BotProcessError("protocol", f"stopped in the middle of a message, and {error.message}")
        return error

    async def _wait_for_exit(self) -> None:
        """Wait until a process that closed a pipe has exited, or has been found asleep several times.

        A process closes its pipes shortly before it exits. On a busy machine, that can be long before.
        """
        sleeps = 0
        for _ in range(500):
            if self.process.exited or sleeps > 5:
                return
            sleeps += self.clock.sample().asleep
            await trio.sleep(SLICE_SECONDS)


class Connection(Pipes):
    """The pipes to a bot that speaks Arena's protocol. The connection owns the process until `aclose`."""

    def __init__(self, process: BotProcess, conversation: Conversation) -> None:
        super().__init__(process, conversation.outbox, conversation.format)
        self.conversation = conversation
        self.leak_detector = LeakDetector(process.allowance)
        self.games = 0  # The number of games that this process has finished.
        self._turn_file: int | None = None

    async def explain(self, error: BotProcessError) -> BotProcessError:
        """Return the error in the form to record: with any text that the bot printed to stdout, and without secrets."""
        if error.kind == "protocol" and (stray := self._format.stray):
            with trio.move_on_after(_STRAY_TEXT_WAIT_SECONDS):
                while len(stray) < _MAX_STRAY_TEXT_BYTES:
                    await trio.lowlevel.wait_readable(self.process.incoming)
                    if not (data := self._read(_MAX_STRAY_TEXT_BYTES)):
                        break
                    stray += data
            text = stray[:_MAX_STRAY_TEXT_BYTES].decode(errors="replace").strip()
            error = self.process.java_memory_fault(text) or BotProcessError("protocol", f"{error.message}:\n{text}")
        return BotProcessError(error.kind, self.process.clean_text(error.message))

    def claim_turn_file(self) -> None:
        """Open and unlink the file in which the Python kit writes its current turn number.

        Call this once the bot is ready. The bot's own code then never sees the file in its directory.
        """
        self._turn_file = self.process.claim_file(TURN_FILE)

    def count_unsent_answers(self) -> int:
        """Return how many finished answers the Python kit had not yet sent when the process failed.

        The bot controls this number, so the caller must check its range.
        """
        with suppress(OSError):
            if self._turn_file is not None:
                return int.from_bytes(os.pread(self._turn_file, 8, 0), sys.byteorder) - self.conversation.due
        return 0

    async def aclose(self) -> str:
        """End the process, and return the rest of its log."""
        await self.process.__aexit__()
        return self.process.take_log()

    async def ask_to_exit(self) -> None:
        """Send the remaining messages, close the bot's stdin, and give the bot a moment to exit by itself."""
        if self.outbox:
            self.send()
        self.process.close_input()
        with trio.move_on_after(_EXIT_WAIT_SECONDS):
            while True:
                await trio.lowlevel.wait_readable(self.process.incoming)
                if not os.read(self.process.incoming, 65536):
                    return


def timeout_fault(move_time: float, allowed: float) -> BotProcessError:
    """Return the fault of a bot that took too long. `allowed` is the move time plus what was left in its bank."""
    if (bank := allowed - move_time) < 1e-6:
        return BotProcessError("timeout", f"took longer than the move time of {move_time:g} s")
    # The list of a tournament's faults cuts a message after 70 characters.
    return BotProcessError(
        "timeout", f"took longer than the {move_time:g} s move time plus {bank:.3g} s left in its bank"
    )
