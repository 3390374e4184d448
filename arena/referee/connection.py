"""The connection to one bot process: sending what is queued, and waiting for its messages against the clock."""

import os
import select
import sys
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from time import monotonic
from typing import Any

import trio

from arena.referee.wire import Conversation
from arena.referee.wire_format import Format
from arena.sandbox.bot_process import BotProcess
from arena.sandbox.clock import SLICE
from arena.sandbox.errors import BotProcessError
from arena.sandbox.limits import Growth

# A pass through Trio's scheduler costs several times as much as a quick bot's whole turn. So the referee, which has
# nothing else to do meanwhile, first waits for this long without it.
_QUICK_MILLISECONDS = round(SLICE * 1000)
_GOODBYE_SECONDS = 0.2
_TEXT_SECONDS, _TEXT_SHOWN = 0.05, 2000  # For the rest of a text on stdout, and its characters in a fault.
TURN_FILE = ".arena-turn"  # In its working folder, where Python's kit notes the `n` of the turn that it is working on.
Answers = tuple[Sequence[Any], float]  # Messages, and the seconds that they cost together.


class Pipes:
    """The pipes to a process that has been entered. What is put in `outbox` is sent, and `format` reads the answers."""

    def __init__(self, process: BotProcess, outbox: bytearray, format: Format) -> None:
        self.process = process
        self.outbox = outbox
        self.clock = process.clock
        self._since = 0.0  # When a wait began that `receive_quickly` gave up.
        self._format = format
        self._deaf = False
        watcher = select.poll()
        watcher.register(process.incoming, select.POLLIN)
        self._poll = watcher.poll
        self._read = FileIO(process.incoming, closefd=False).read  # It returns None where `os.read` would raise.

    def send(self) -> bool:
        """Write as much of the outbox as the pipe takes. True if it took any."""
        try:
            del self.outbox[: os.write(self.process.outgoing, self.outbox)]
        except BlockingIOError:
            return False
        except BrokenPipeError:
            self._deaf = True  # What it has already written still counts.
            self.outbox.clear()
        return True

    def receive_quickly(self) -> Answers | None:
        """Send, and return the messages that come at once, or None."""
        if self.outbox:
            self.send()
        began = monotonic()
        # On one core the bot has mostly had its turn by the time that the write returns.
        data = self._read(65536) or (self._poll(_QUICK_MILLISECONDS) and self._read(65536))
        if data and (messages := self._format.feed(data)):
            return messages, self.clock.settle()
        self.process.read_log()  # A bot that waits for room in that pipe must not be found asleep.
        self._since = 0.0 if self.outbox else began
        return None

    async def receive(self, allowed: float) -> Answers:
        """Send, and wait for at least one message."""
        clock = self.clock
        began, self._since = self._since or monotonic(), 0.0
        while True:
            self._format.check()
            fed = bool(self.outbox) and self.send()
            # Part of a message does not begin a new slice, so a bot cannot choose the moments of its samples.
            with trio.move_on_after(0 if fed else max(began + clock.slice - monotonic(), 0)):
                await trio.lowlevel.wait_readable(self.process.incoming)
            sample = clock.sample() if monotonic() >= began + clock.slice else None
            is_gone = sample is not None and (self.process.exited or (self._deaf and sample.asleep))
            if self._poll(0):
                data = os.read(self.process.incoming, 65536)
                if not data:
                    raise await self._gone("closed its stdout")
                if messages := self._format.feed(data):
                    return messages, clock.settle()
            elif is_gone:
                raise await self._gone("closed its stdin")
            elif fed or (self.outbox and self.send()):  # It may have been waiting for us.
                began = monotonic()
                continue
            if sample is None:
                continue
            owed, began = clock.add_slice(began, sample), sample.wall
            # The cap on wall time is for a bot that gets no core at all, and is far beyond any ordinary load.
            if owed > allowed or clock.waited > 30 + 30 * allowed:
                self._format.check()
                if self._format.unfinished:
                    raise BotProcessError("protocol", "began a message and did not finish it in time")
                raise late(allowed)

    async def _gone(self, otherwise: str) -> BotProcessError:
        await self._wait_for_exit()
        error = self.process.post_mortem(otherwise)
        if error.kind == "crash" and self._format.unfinished:
            return BotProcessError("protocol", f"stopped in the middle of a message, and {error.message}")
        return error

    async def _wait_for_exit(self) -> None:
        """A process closes its pipes a little before it ends; on a busy machine, long before."""
        sleeps = 0
        for _ in range(500):
            if self.process.exited or sleeps > 5:
                return
            sleeps += self.clock.sample().asleep
            await trio.sleep(SLICE)


class Connection(Pipes):
    """Pipes that carry Arena's own wire. It owns the process until `aclose`."""

    def __init__(self, process: BotProcess, conversation: Conversation) -> None:
        super().__init__(process, conversation.outbox, conversation.format)
        self.conversation = conversation
        self.growth = Growth(process.allowance)
        self.games = 0  # That it has finished.
        self._turn_file: int | None = None

    async def explain(self, error: BotProcessError) -> BotProcessError:
        """The error as it is recorded: with any text that the bot wrote in place of a message, and no secret."""
        if error.kind == "protocol" and (stray := self._format.stray):
            with trio.move_on_after(_TEXT_SECONDS):
                while len(stray) < _TEXT_SHOWN:
                    await trio.lowlevel.wait_readable(self.process.incoming)
                    if not (data := self._read(_TEXT_SHOWN)):
                        break
                    stray += data
            text = stray[:_TEXT_SHOWN].decode(errors="replace").strip()
            error = self.process.blame_for_text(text) or BotProcessError("protocol", f"{error.message}:\n{text}")
        return BotProcessError(error.kind, self.process.tidy(error.message))

    def claim_turn_file(self) -> None:
        """Once the bot is ready. Its own code then never finds the file in its folder."""
        self._turn_file = self.process.claim_file(TURN_FILE)

    def answers_held(self) -> int:
        """How many answers Python's kit was holding back when the process failed. A bot may make it any number."""
        with suppress(OSError):
            if self._turn_file is not None:
                return int.from_bytes(os.pread(self._turn_file, 8, 0), sys.byteorder) - self.conversation.due
        return 0

    async def aclose(self) -> str:
        """End the process. Returns the rest of its log."""
        await self.process.__aexit__()
        return self.process.take_log()

    async def say_goodbye(self) -> None:
        """Send the last messages, close the bot's input, and give it a moment to read them and leave by itself."""
        if self.outbox:
            self.send()
        self.process.close_input()
        with trio.move_on_after(_GOODBYE_SECONDS):
            while True:
                await trio.lowlevel.wait_readable(self.process.incoming)
                if not os.read(self.process.incoming, 65536):
                    return


def late(allowed: float) -> BotProcessError:
    return BotProcessError("timeout", f"did not answer within {allowed:.3g} s")
