"""One run of a referee command: starting a bot for each launcher, and relaying until the referee exits."""

import os
import select
import socket
from collections.abc import Sequence
from time import monotonic

import trio

from arena.errors import HarnessError
from arena.referee.external.deadlock import DeadlockBreaker
from arena.referee.external.launchers import Launch, read_launch
from arena.referee.external.referee import YIELD_SECONDS, Tried
from arena.referee.external.relay import Relay
from arena.referee.external.text_seat import TextSeat
from arena.sandbox.clock import SLICE
from arena.sandbox.errors import BotProcessError
from arena.sandbox.process import Child

_KEPT_BYTES = 2**20  # Of the end of each of the referee's streams.
_EXIT_POLL = 0.001


class Match:
    def __init__(self, referee: Child, listener: socket.socket, seats: Sequence[TextSeat], tried: Tried) -> None:
        self.relays: list[Relay] = []  # All that there have been.
        self._referee, self._listener, self._seats = referee, listener, seats
        self._deadlock = DeadlockBreaker(referee, self.relays, tried)
        self._outputs = {pipe.fileno(): bytearray() for pipe in (referee.stdout, referee.stderr) if pipe}
        self._open_outputs = list(self._outputs)
        self._links: dict[int, socket.socket] = {}  # Launchers that have connected, and not yet said who they are.
        self._active: list[Relay] = []
        # By their input, bots that exited with status 0. The referee may show that it had more to ask them.
        self._exited: dict[int, Relay] = {}

    @property
    def outputs(self) -> list[str]:
        """Return the referee's stdout and, unless that has it too, its stderr."""
        return [output.decode(errors="replace") for output in self._outputs.values()]

    @property
    def has_unproved_fault(self) -> bool:
        """Whether a bot was ended to break a deadlock, and the referee has not gone on."""
        return bool(self._deadlock.ended)

    async def run(self, timeout: float) -> bool:
        """Relay until the referee exits. Return False if it is not done in time."""
        now = began = quiet_since = monotonic()
        yield_at = check_at = 0.0
        while True:
            readable = [self._listener.fileno(), *self._links, *self._open_outputs, *self._exited]
            writable: list[int] = []
            for relay in self._active:
                relay.watch(readable, writable)
            is_ending = not self._open_outputs or any(relay.is_output_closed for relay in self._active)
            wait = _EXIT_POLL if is_ending and now < quiet_since + 5 * SLICE else SLICE
            ready, can_write, _ = select.select(readable, writable, (), wait)
            # If this process was kept from a core, a message may have been waiting for all the time beyond `wait`.
            arrived, now = now + wait, monotonic()
            if ready or can_write:
                quiet_since = now
            await self._pump(ready, min(arrived, now), now)
            if not ready or now > check_at:
                check_at = now + SLICE
                if self._referee.status is not None:
                    self._read_last_output()
                    return True
                if now > began + timeout and not any(relay.is_at_work for relay in self._active):
                    return False
                await self._deadlock.check(quiet_since, now)
            if now > yield_at:
                await trio.lowlevel.checkpoint()
                yield_at = now + YIELD_SECONDS

    async def _pump(self, ready: list[int], arrived: float, now: float) -> None:
        self._read_missed_input(ready)
        for relay in self._active[:]:
            await relay.pump(ready, arrived, now)
            if relay.is_done:
                self._active.remove(relay)
                relay.close(keep_source := relay.status == 0 and relay.is_input_open)
                if keep_source:
                    self._exited[relay.launch.source] = relay
        for descriptor in ready:
            if descriptor in self._open_outputs:
                self._read_output(descriptor)
        for descriptor in self._links.keys() & ready:
            if launch := read_launch(self._links.pop(descriptor)):
                await self._start(launch)
        if self._listener.fileno() in ready:
            link, _ = self._listener.accept()
            self._links[link.fileno()] = link

    def _read_output(self, descriptor: int) -> None:
        output = self._outputs[descriptor]
        output += (data := os.read(descriptor, 2**16))
        del output[:-_KEPT_BYTES]
        if not data:
            self._open_outputs.remove(descriptor)

    def _read_missed_input(self, ready: list[int]) -> None:
        for source in self._exited.keys() & ready:
            relay = self._exited.pop(source)
            relay.missed_input = bool(relay.read_source())
            os.close(source)

    def _read_last_output(self) -> None:
        self._read_missed_input(select.select(self._exited, (), (), 0)[0])
        for _ in range(_KEPT_BYTES >> 16):  # A process that the referee left behind may still be writing.
            for descriptor in select.select(self._open_outputs, (), (), 0)[0]:
                self._read_output(descriptor)

    async def _start(self, launch: Launch) -> None:
        seat, began = self._seats[launch.seat], monotonic()
        try:
            if any(os.path.sameopenfile(launch.sink, output) for output in self._outputs):
                raise HarnessError(
                    "the command gives a bot the referee's own output, where the bot could print any result. Send the"
                    " bot's output to a file or a pipe, as in: {bot1} < in.txt > out.txt"
                )
            if not seat.fault:  # A referee may start the bot anew for each move.
                relay = Relay(launch, seat, await seat.start(launch.arguments), began, self.relays)
                self.relays.append(relay)
                self._active.append(relay)
                for one in self._active:
                    one.is_alone &= len(self._active) == 1
                return
        except BotProcessError as error:
            seat.blame(error.kind, error.message)
        except BaseException:
            launch.close()
            raise
        launch.close()

    async def aclose(self) -> None:
        for link in self._links.values():
            link.close()
        for source in self._exited:
            os.close(source)
        while self._active:
            relay = self._active.pop()
            try:
                await relay.stop(monotonic())
            finally:
                relay.close()
