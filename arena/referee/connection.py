"""The connection to one bot process: sending what is queued, and waiting for its messages against the clock."""

import os
import select
from typing import Any

import trio

from arena.referee.wire import Conversation
from arena.sandbox.bot_process import BotProcess
from arena.sandbox.clock import MEASURES_CPU, SLICE, Clock, asleep
from arena.sandbox.errors import BotProcessError

# A pass through Trio's scheduler costs several times as much as a quick bot's whole turn. So the referee, which has
# nothing else to do meanwhile, first waits for this long without it.
_QUICK_MILLISECONDS = 2
_GOODBYE_SECONDS = 0.2


class Connection:
    __slots__ = ("_clock", "_deaf", "_format", "_poll", "conversation", "outbox", "process")

    def __init__(self, process: BotProcess, conversation: Conversation) -> None:
        self.process = process
        self.conversation = conversation
        self.outbox = conversation.outbox
        self._clock = Clock(process.pid)
        self._format = conversation.format
        self._deaf = False
        watcher = select.poll()
        watcher.register(process.incoming, select.POLLIN)
        self._poll = watcher.poll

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

    def receive_quickly(self) -> tuple[list[Any], float] | None:
        """Send, and return the messages that come at once with the seconds that they cost, or None."""
        if self.outbox:
            self.send()
        if self._poll(_QUICK_MILLISECONDS):
            self._format.check()
            if messages := self._format.feed(os.read(self.process.incoming, 65536)):
                return messages, self._clock.settle()
        return None

    async def receive(self, allowed: float) -> tuple[list[Any], float]:
        """Send, and wait for at least one message. Returns them with the seconds that they cost together."""
        clock = self._clock
        while True:
            self._format.check()
            fed = bool(self.outbox) and self.send()
            if not fed:
                with trio.move_on_after(SLICE):
                    await trio.lowlevel.wait_readable(self.process.incoming)
            cpu, is_asleep = clock.sample()
            exited = self.process.exited
            if self._poll(0):
                data = os.read(self.process.incoming, 65536)
                if not data:
                    raise await self._gone("closed its stdout")
                if messages := self._format.feed(data):
                    return messages, clock.settle()
                is_asleep = False  # It wrote, so no whole slice has passed. The cap below ends a slow drip.
            elif exited or (self._deaf and is_asleep):
                raise await self._gone("closed its stdin")
            elif fed or (self.outbox and self.send()):  # It may have been waiting for us.
                continue
            # The cap on wall time is for a bot that gets no core at all, and is far beyond any ordinary load.
            if clock.add_slice(cpu, is_asleep) > allowed or clock.waited > 30 + 30 * allowed:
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
            sleeps += not MEASURES_CPU or asleep(self.process.pid)
            await trio.sleep(SLICE)

    def shut_down(self) -> None:
        """Send the last messages, and close the bot's input."""
        if self.outbox:
            self.send()
        self.process.close_input()

    async def drain(self) -> None:
        """Give the bot a moment to read its last messages and leave."""
        with trio.move_on_after(_GOODBYE_SECONDS):
            while True:
                await trio.lowlevel.wait_readable(self.process.incoming)
                if not os.read(self.process.incoming, 65536):
                    return


def late(allowed: float) -> BotProcessError:
    return BotProcessError("timeout", f"did not answer within {allowed:.3g} s")
