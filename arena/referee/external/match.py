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
from arena.referee.external.referee import YIELD_SECONDS, RuledOutSeats
from arena.referee.external.relay import Relay
from arena.referee.external.text_seat import TextSeat
from arena.sandbox.clock import SLICE_SECONDS
from arena.sandbox.errors import BotProcessError
from arena.sandbox.process import Child

_MAX_REFEREE_OUTPUT_BYTES = 2**20  # Only the end of a longer output is kept.
_EXIT_POLL_INTERVAL_SECONDS = 0.001


class Match:
    """One run of a referee command, which starts a bot for each launcher and relays their streams."""

    def __init__(
        self, referee: Child, listener: socket.socket, seats: Sequence[TextSeat], ruled_out: RuledOutSeats
    ) -> None:
        self.relays: list[Relay] = []  # All the relays so far, including those that have finished.
        self._referee, self._listener, self._seats = referee, listener, seats
        self._deadlock = DeadlockBreaker(referee, self.relays, ruled_out)
        self._outputs = {pipe.fileno(): bytearray() for pipe in (referee.stdout, referee.stderr) if pipe}
        self._open_outputs = list(self._outputs)
        self._pending_launchers: dict[
            int, socket.socket
        ] = {}  # Launchers that have connected, but have not sent their seat yet.
        self._active_relays: list[Relay] = []
        # The bots that exited with status 0, by input descriptor. More input shows that a bot exited too early.
        self._exited_relays: dict[int, Relay] = {}

    @property
    def outputs(self) -> list[str]:
        """The referee's stdout and, if it is a separate stream, its stderr."""
        return [output.decode(errors="replace") for output in self._outputs.values()]

    @property
    def has_unproved_fault(self) -> bool:
        """True if a bot was ended to break a deadlock, and the referee has not continued since."""
        return bool(self._deadlock.ended)

    async def run(self, timeout: float) -> bool:
        """Relay the bots' streams until the referee exits. Return False if it still runs after `timeout` seconds."""
        now = began = quiet_since = monotonic()
        yield_at = check_at = 0.0
        while True:
            readable = [self._listener.fileno(), *self._pending_launchers, *self._open_outputs, *self._exited_relays]
            writable: list[int] = []
            for relay in self._active_relays:
                relay.watch(readable, writable)
            is_ending = not self._open_outputs or any(relay.is_output_closed for relay in self._active_relays)
            wait = _EXIT_POLL_INTERVAL_SECONDS if is_ending and now < quiet_since + 5 * SLICE_SECONDS else SLICE_SECONDS
            ready, can_write, _ = select.select(readable, writable, (), wait)
            # If this process had to wait for a core, a message may have arrived as early as the end of `wait`.
            arrived, now = now + wait, monotonic()
            if ready or can_write:
                quiet_since = now
            await self._service_ready_descriptors(ready, min(arrived, now), now)
            if not ready or now > check_at:
                check_at = now + SLICE_SECONDS
                if self._referee.status is not None:
                    self._drain_referee_output()
                    return True
                if now > began + timeout and not any(relay.is_working for relay in self._active_relays):
                    return False
                await self._deadlock.check(quiet_since, now)
            if now > yield_at:
                await trio.lowlevel.checkpoint()
                yield_at = now + YIELD_SECONDS

    async def _service_ready_descriptors(self, ready: list[int], arrived: float, now: float) -> None:
        self._note_input_sent_to_exited_bots(ready)
        for relay in self._active_relays[:]:
            await relay.pump(ready, arrived, now)
            if relay.is_done:
                self._active_relays.remove(relay)
                relay.close(keep_source := relay.status == 0 and relay.is_input_open)
                if keep_source:
                    self._exited_relays[relay.launch.source] = relay
        for descriptor in ready:
            if descriptor in self._open_outputs:
                self._read_referee_output(descriptor)
        for descriptor in self._pending_launchers.keys() & ready:
            if launch := read_launch(self._pending_launchers.pop(descriptor)):
                await self._start_bot_for_launcher(launch)
        if self._listener.fileno() in ready:
            link, _ = self._listener.accept()
            self._pending_launchers[link.fileno()] = link

    def _read_referee_output(self, descriptor: int) -> None:
        output = self._outputs[descriptor]
        output += (data := os.read(descriptor, 2**16))
        del output[:-_MAX_REFEREE_OUTPUT_BYTES]
        if not data:
            self._open_outputs.remove(descriptor)

    def _note_input_sent_to_exited_bots(self, ready: list[int]) -> None:
        for source in self._exited_relays.keys() & ready:
            relay = self._exited_relays.pop(source)
            relay.missed_input = bool(relay.read_source())
            os.close(source)

    def _drain_referee_output(self) -> None:
        self._note_input_sent_to_exited_bots(select.select(self._exited_relays, (), (), 0)[0])
        for _ in range(_MAX_REFEREE_OUTPUT_BYTES >> 16):  # A process that the referee left behind may still be writing.
            for descriptor in select.select(self._open_outputs, (), (), 0)[0]:
                self._read_referee_output(descriptor)

    async def _start_bot_for_launcher(self, launch: Launch) -> None:
        seat, began = self._seats[launch.seat], monotonic()
        try:
            if any(os.path.sameopenfile(launch.sink, output) for output in self._outputs):
                raise HarnessError(
                    "the command gives a bot the referee's own output, where the bot could print any result. Send the"
                    " bot's output to a file or a pipe, as in: {bot1} < in.txt > out.txt"
                )
            if not seat.fault:  # A referee may start the bot again for each move.
                relay = Relay(launch, seat, await seat.start(launch.arguments), began, self.relays)
                self.relays.append(relay)
                self._active_relays.append(relay)
                for active in self._active_relays:
                    active.is_alone &= len(self._active_relays) == 1
                return
        except BotProcessError as error:
            seat.blame(error.kind, error.message)
        except BaseException:
            launch.close()
            raise
        launch.close()

    async def aclose(self) -> None:
        for link in self._pending_launchers.values():
            link.close()
        for source in self._exited_relays:
            os.close(source)
        while self._active_relays:
            relay = self._active_relays.pop()
            try:
                await relay.stop(monotonic())
            finally:
                relay.close()
