"""Ending a deadlock between a referee that has no clock and a bot that waits for more input.

A bot that has not flushed its answer looks just like one that has nothing to answer. So once everything has long been
idle, Arena ends the likeliest bot, and blames it only if the referee wakes up at once and goes on. If the referee does
not, the game is played again with the next suspect. When no suspect is left, it is the referee that hangs.
"""

from collections.abc import Sequence
from contextlib import suppress

from arena.referee.external.referee import PlayAgain
from arena.referee.external.relay import Relay
from arena.sandbox import procfs
from arena.sandbox.errors import BotProcessError
from arena.sandbox.process import Child

_IDLE_SECONDS = 1.0  # For this long after a bot's time is over, the referee must be idle too.
_IDLE_SHARE = 0.05  # Of a core. A referee that waits, such as one in Java, may still use this much.
_REACTION_SECONDS = 0.3


class DeadlockBreaker:
    def __init__(self, referee: Child, relays: Sequence[Relay], cleared: set[int]) -> None:
        self._referee, self._relays, self._cleared = referee, relays, cleared
        self._mark = 0.0, 0.0  # A moment, and the referee's CPU time then.
        self._ended: Relay | None = None  # The suspect, until the game has gone on without it.
        self._traffic = 0  # When the suspect was ended.
        self._awaits_reaction = False

    async def check(self, quiet_since: float, now: float) -> None:
        """End a suspect if it is time to. Raise `PlayAgain` if that turns out to have been the wrong one."""
        (since, used), ended = self._mark, self._ended
        if ended and self._awaits_reaction and now > since + _REACTION_SECONDS:
            self._awaits_reaction = False
            if self._referee_seconds() == used:
                raise self._clear(ended)
        if self._awaits_reaction or not (suspect := self._suspect(now - quiet_since)):
            return
        if since > quiet_since and now < since + _IDLE_SECONDS:
            return
        self._mark = now, self._referee_seconds()
        if since <= quiet_since or self._mark[1] - used > _IDLE_SHARE * (now - since):
            return
        traffic = sum(relay.heard + relay.said for relay in self._relays)
        if ended and traffic == self._traffic:  # The referee noticed its end, and still waits for another bot.
            raise self._clear(ended)
        self._ended, self._traffic, self._awaits_reaction = suspect, traffic, True
        cause = f"did not answer within {suspect.clock.allowed:.3g} s. It seemed to be waiting for more input"
        await suspect.stop(now, BotProcessError("timeout", cause))

    def _suspect(self, quiet_seconds: float) -> Relay | None:
        """Return the bot that was asked last, if its time is over and no bot is at work."""
        if quiet_seconds < _REACTION_SECONDS or any(relay.is_at_work for relay in self._relays):
            return None
        suspects = [
            one for one in self._relays if one.is_running and one.heard and one.seat.number not in self._cleared
        ]
        suspect = min(suspects, key=lambda one: (one.clock.turn.is_answered, -one.clock.asked_at), default=None)
        return suspect if suspect and quiet_seconds > suspect.clock.allowed else None

    def _clear(self, relay: Relay) -> PlayAgain:
        self._cleared.add(relay.seat.number)
        return PlayAgain("the referee and the bots all waited for each other. Check the referee's command.")

    def _referee_seconds(self) -> float:
        """Return a total of CPU time that changes whenever any of the referee's own processes runs."""
        seconds = 0.0
        for pid in sorted(set(procfs.tree(self._referee.pid)) - {relay.launch.pid for relay in self._relays}):
            with suppress(OSError):
                seconds += procfs.cpu_seconds(pid)
        return seconds
