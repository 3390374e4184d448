"""The interface that every external referee implements, and the types that the referees share."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from arena.records import ReplayFile
from arena.referee.external.text_seat import TextSeat

MAX_REPLAY_BYTES, MAX_COMPRESSED_REPLAY_BYTES = 64 * 2**20, 4 * 2**20
YIELD_SECONDS = 0.05  # A referee's loop lets Trio's other tasks run this often.
# The groups of seats that have been ruled out as the cause of a deadlock. See `deadlock.py`.
RuledOutSeats = set[frozenset[int]]


class Outcome(NamedTuple):
    """The result of a game, as an external referee reports it. Faults are recorded in the seats instead."""

    scores: list[float]  # Higher is better.
    merits: Sequence[float]  # The values that decide the ranks. Higher is better.
    stats: Mapping[str, Any]
    replay: ReplayFile | None = None


class PlayAgain(Exception):
    """The signal that an attempt at a game cannot be scored, so the game must be played again.

    The message gives the reason, and what to do if it keeps happening.
    """


class Referee(Protocol):
    """Another program that referees games, such as a CodinGame jar or a referee command."""

    async def play(self, seed: int, seats: Sequence[TextSeat], ruled_out: RuledOutSeats) -> Outcome:
        """Play one game, and return its outcome. Raise `HarnessError` if the referee fails.

        The caller passes the same `ruled_out` to every attempt at one game.
        """

    async def aclose(self) -> None: ...


def replay_file(suffix: str, data: bytes) -> ReplayFile | None:
    """Compress a referee's replay file for storage. Return None if it is too large to store."""
    if len(data) > MAX_REPLAY_BYTES or len(compressed := zlib.compress(data, 1)) > MAX_COMPRESSED_REPLAY_BYTES:
        return None
    return ReplayFile(suffix, len(data), compressed)
