"""Ending a deadlock between a referee that has no clock and a bot that is waiting for more input.

A bot that has not flushed its answer looks the same as a bot that has nothing to answer. So when every process has been
idle for a long time, Arena ends the most likely bot. It blames that bot only if the referee then continues the game
promptly. Otherwise the game is played again, and the next suspect is ended. When no suspect is left, the referee itself
is hanging.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from arena.referee.external.referee import PlayAgain, RuledOutSeats
from arena.referee.external.relay import Relay
from arena.sandbox import procfs
from arena.sandbox.errors import BotProcessError
from arena.sandbox.process import Child

UNFLUSHED_ANSWER_MESSAGE = "did not flush its answer, or waited for input when it had to answer"
_MIN_DEADLOCK_IDLE_SECONDS = 1.0  # The referee must stay idle for this long after a bot's time has run out.
_MAX_IDLE_CPU_SHARE = 0.05  # A waiting referee, such as one in Java, may still use this share of a core.
_REFEREE_REACTION_SECONDS = 0.3


class DeadlockBreaker:
    """A watcher of one game that ends a suspected bot when the referee and the bots are all waiting."""

    def __init__(self, referee: Child, relays: Sequence[Relay], ruled_out: RuledOutSeats) -> None:
        # The suspects that were ended. It is emptied once the game continues without them.
        self.ended: Sequence[Relay] = ()
        self._referee, self._relays, self._ruled_out = referee, relays, ruled_out
        self._last_cpu_reading = 0.0, 0.0  # A time, and the referee's CPU seconds at that time.
        self._progress_when_ended = 0  # The progress count when the suspects were ended.

    async def check(self, quiet_since: float, now: float) -> None:
        """End the suspected bots if the game is deadlocked. Raise `PlayAgain` if ending them did not help."""
        if self.ended:
            if self._count_referee_progress() != self._progress_when_ended:
                self.ended = ()
            elif self._has_referee_been_idle(0, now, _REFEREE_REACTION_SECONDS):
                self._ruled_out.add(_seat_numbers_of(self.ended))
                raise PlayAgain("the referee and the bots all waited for each other. Check the referee's command.")
        elif (
            (suspects := self._choose_bots_to_end(now - quiet_since))
            and self._has_referee_been_idle(quiet_since, now, _MIN_DEADLOCK_IDLE_SECONDS)
            and procfs.waits_for_input(self._referee.pid)
        ):
            for suspect in suspects:
                await suspect.stop(now, BotProcessError("timeout", UNFLUSHED_ANSWER_MESSAGE))
            self.ended, self._progress_when_ended = suspects, self._count_referee_progress()

    def _has_referee_been_idle(self, quiet_since: float, now: float, seconds: float) -> bool:
        """Return True if a quiet period of this length has just ended, in which the referee used almost no CPU time."""
        since, used = self._last_cpu_reading
        if since > quiet_since and now < since + seconds:
            return False
        self._last_cpu_reading = now, self._referee_cpu_seconds()
        return since > quiet_since and self._last_cpu_reading[1] - used <= _MAX_IDLE_CPU_SHARE * (now - since)

    def _count_referee_progress(self) -> int:
        """Return a count that grows whenever the referee starts a bot, writes to a bot or finishes with a bot."""
        return sum(1 + relay.bytes_in + (not relay.is_input_open) + (not relay.is_running) for relay in self._relays)

    def _choose_bots_to_end(self, quiet_seconds: float) -> Sequence[Relay]:
        """Return the bots that most likely cause the deadlock and have not been ruled out.

        Return none while any bot is still working, or while a suspect still has time left.
        """
        if quiet_seconds < _REFEREE_REACTION_SECONDS or any(relay.is_working for relay in self._relays):
            return ()
        group = next(
            (group for group in self._suspect_groups_by_likelihood() if _seat_numbers_of(group) not in self._ruled_out),
            (),
        )
        return group if all(quiet_seconds > relay.clock.allowed for relay in group) else ()

    def _suspect_groups_by_likelihood(self) -> Iterator[Sequence[Relay]]:
        """Yield the groups of bots to suspect, the most likely first.

        Each bot comes alone, starting with the unanswered bot that was asked last. The last group has all the bots that
        have never written, because the referee may be waiting for several at once.
        """
        asked = [relay for relay in self._relays if relay.is_running and relay.bytes_in]
        for relay in sorted(asked, key=lambda relay: (relay.clock.turn.is_answered, -relay.clock.asked_at)):
            yield [relay]
        yield [relay for relay in asked if not relay.bytes_out]

    def _referee_cpu_seconds(self) -> float:
        """Return the CPU time of the referee's own processes."""
        seconds = 0.0
        for pid in set(procfs.tree(self._referee.pid)) - {relay.launch.pid for relay in self._relays}:
            with suppress(OSError):
                seconds += procfs.cpu_seconds(pid)
        return seconds


def _seat_numbers_of(relays: Sequence[Relay]) -> frozenset[int]:
    return frozenset(relay.seat.number for relay in relays)
