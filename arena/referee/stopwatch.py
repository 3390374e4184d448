"""Working out where a heat's time went, besides the worker's own work and the time that bots were charged."""

from collections.abc import Sequence
from time import monotonic, process_time

from arena.referee.bot_seat import BotSeat
from arena.sandbox.procfs import queued_seconds


class Stopwatch:
    """Times one part of a heat, from the moment that it is made."""

    def __init__(self, seats: Sequence[BotSeat]) -> None:
        self._seats = seats
        self.began, self._worked, self._queued = monotonic(), process_time(), queued_seconds("thread-self")

    def stop(self, charged: float) -> tuple[float, float]:
        """Divide the time that this process did not use and the bots were not `charged` for into two parts.

        The first is the wait for a core. The second is the rest, such as naps that are too short for a bot's clock.
        The kernel's count of waiting is only an upper limit, since the worker and its bots also wait for each other.
        """
        unexplained = max(monotonic() - self.began - (process_time() - self._worked) - charged, 0.0)
        queued = queued_seconds("thread-self") - self._queued
        queued += sum(seat.connection.clock.take_queued() for seat in self._seats if seat.connection)
        return min(unexplained, queued), max(unexplained - queued, 0.0)
