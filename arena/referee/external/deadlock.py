"""Ending a deadlock between a referee that has no clock and a bot that waits for more input.

A bot that has not flushed its answer looks just like one that has nothing to answer. So once everything has long been
idle, Arena ends the likeliest bot, and blames it only if the referee at once goes on with the game. If the referee does
not, the game is played again with the next suspect. When no suspect is left, it is the referee that hangs.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from arena.referee.external.referee import PlayAgain, Tried
from arena.referee.external.relay import Relay
from arena.sandbox import procfs
from arena.sandbox.errors import BotProcessError
from arena.sandbox.process import Child

WAS_WAITING = "waited for more input when its answer was due, or did not flush that answer"
_IDLE_SECONDS = 1.0  # For this long after a bot's time is over, the referee must be idle too.
_IDLE_SHARE = 0.05  # Of a core. A referee that waits, such as one in Java, may still use this much.
_REACTION_SECONDS = 0.3


class DeadlockBreaker:
    def __init__(self, referee: Child, relays: Sequence[Relay], tried: Tried) -> None:
        self.ended: Sequence[Relay] = ()  # The suspects, until the game has gone on without them.
        self._referee, self._relays, self._tried = referee, relays, tried
        self._mark = 0.0, 0.0  # A moment, and the referee's CPU time then.
        self._progress_then = 0  # When the suspects were ended.

    async def check(self, quiet_since: float, now: float) -> None:
        """End suspects if it is time to. Raise `PlayAgain` if they turn out to have been the wrong ones."""
        if self.ended:
            if self._progress() != self._progress_then:
                self.ended = ()
            elif self._has_been_idle(0, now, _REACTION_SECONDS):
                self._tried.add(_seats(self.ended))
                raise PlayAgain("the referee and the bots all waited for each other. Check the referee's command.")
        elif (
            (suspects := self._suspects(now - quiet_since))
            and self._has_been_idle(quiet_since, now, _IDLE_SECONDS)
            and procfs.waits_for_input(self._referee.pid)
        ):
            for suspect in suspects:
                await suspect.stop(now, BotProcessError("timeout", WAS_WAITING))
            self.ended, self._progress_then = suspects, self._progress()

    def _has_been_idle(self, quiet_since: float, now: float, seconds: float) -> bool:
        """Return True at the end of so many quiet seconds in which the referee used next to no CPU time."""
        since, used = self._mark
        if since > quiet_since and now < since + seconds:
            return False
        self._mark = now, self._referee_seconds()
        return since > quiet_since and self._mark[1] - used <= _IDLE_SHARE * (now - since)

    def _progress(self) -> int:
        """Return a count that grows whenever the referee starts a bot, writes to one, or is done with one."""
        return sum(1 + one.bytes_in + (not one.is_input_open) + (not one.is_running) for one in self._relays)

    def _suspects(self, quiet_seconds: float) -> Sequence[Relay]:
        """Return the likeliest that have not been tried, if their time is over and no bot is at work."""
        if quiet_seconds < _REACTION_SECONDS or any(relay.is_at_work for relay in self._relays):
            return ()
        group = next((one for one in self._groups() if _seats(one) not in self._tried), ())
        return group if all(quiet_seconds > relay.clock.allowed for relay in group) else ()

    def _groups(self) -> Iterator[Sequence[Relay]]:
        """Yield each bot alone, the one that was asked last first. The referee may also wait for several at once."""
        asked = [one for one in self._relays if one.is_running and one.bytes_in]
        for relay in sorted(asked, key=lambda one: (one.clock.turn.is_answered, -one.clock.asked_at)):
            yield [relay]
        yield [one for one in asked if not one.bytes_out]

    def _referee_seconds(self) -> float:
        """Return the CPU time of the referee's own processes."""
        seconds = 0.0
        for pid in set(procfs.tree(self._referee.pid)) - {relay.launch.pid for relay in self._relays}:
            with suppress(OSError):
                seconds += procfs.cpu_seconds(pid)
        return seconds


def _seats(relays: Sequence[Relay]) -> frozenset[int]:
    return frozenset(relay.seat.number for relay in relays)
