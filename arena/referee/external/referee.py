"""What `play.py` needs from a referee."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from arena.records import ReplayFile
from arena.referee.external.text_seat import TextSeat

REPLAY_BYTES, COMPRESSED_REPLAY_BYTES = 64 * 2**20, 4 * 2**20
YIELD_SECONDS = 0.05  # A referee's loop lets Trio's other tasks run this often.
Tried = set[frozenset[int]]  # The groups of seats that were found not to cause a deadlock. See `deadlock.py`.


class Outcome(NamedTuple):
    """What the referee says of a game. Faults are noted in the seats."""

    scores: list[float]  # Higher is better.
    merits: Sequence[float]  # They decide the places. Higher is better.
    stats: Mapping[str, Any]
    replay: ReplayFile | None = None


class PlayAgain(Exception):
    """This attempt at a game cannot be scored. The message says why, and what to do if that keeps happening."""


class Referee(Protocol):
    async def play(self, seed: int, seats: Sequence[TextSeat], tried: Tried) -> Outcome:
        """Play one game. Raise `HarnessError` if the referee fails. `tried` is kept between attempts at a game."""

    async def aclose(self) -> None: ...


def replay_file(suffix: str, data: bytes) -> ReplayFile | None:
    """Return None for a file that is too large to keep."""
    if len(data) > REPLAY_BYTES or len(compressed := zlib.compress(data, 1)) > COMPRESSED_REPLAY_BYTES:
        return None
    return ReplayFile(suffix, len(data), compressed)
