"""The design of a comparison of two bots, A and B: who sits where in each deal, and how a deal's games are scored.

Bots are numbered: 0 is A, 1 is B, and the opponents follow. A team counts as one seat.
"""

from collections.abc import Iterator, Sequence
from math import gcd
from typing import NamedTuple

from arena.ratings.matrices import Floats
from arena.records import Circle, Role, Seating

# The stopping test runs each time that the deals have grown by one part in this many.
_DEALS_PLAYED_TO_TEST_INTERVAL_RATIO = 50
_MAX_DEALS_BETWEEN_TESTS = 400


class PairedDeal(NamedTuple):
    """The two seatings of one deal in a comparison: one with bot A in `seat`, and one with bot B in that seat."""

    seat: int
    seatings: tuple[Circle, Circle]

    @property
    def roles(self) -> list[Seating]:
        """The roles for each of the deal's two games.

        An opponent has the same seat in both games, so it needs a separate process for each. A and B need only one.
        """
        return [
            tuple(Role(bot, seat, side if bot > 1 else 0) for seat, bot in enumerate(bots))
            for side, bots in enumerate(self.seatings)
        ]


def deal_cycle(players: int, opponents: int) -> list[PairedDeal]:
    """Return the seatings that a comparison's deals cycle through, so that A and B take each seat equally often.

    With no opponents, A and B play each other. In a game for one player, each plays alone.
    """
    if players == 1:
        return [PairedDeal(0, ((0,), (1,)))]
    if not opponents:
        return [PairedDeal(0, ((0, 1), (1, 0)))]
    others = players - 1
    cycle = []
    for lineup in range(1 if opponents <= others else opponents // gcd(opponents, others)):
        table = [2 + (lineup * others + place) % opponents for place in range(others)]
        for seat in range(players):
            before, after = table[:seat], table[seat:]
            cycle.append(PairedDeal(seat, ((*before, 0, *after), (*before, 1, *after))))
    return cycle


def looks(cycle: int) -> Iterator[int]:
    """Yield the numbers of deals after which a comparison tests whether it can stop.

    Each is a whole number of cycles of length `cycle`. The numbers are the same on every machine.
    """
    deals = 0
    while True:
        deals += cycle * max(1, min(deals // _DEALS_PLAYED_TO_TEST_INTERVAL_RATIO, _MAX_DEALS_BETWEEN_TESTS) // cycle)
        yield deals


def share_of(ranks: Sequence[int], seat: int) -> float:
    """Return the share of the other seats that this seat placed above. A tie counts as half."""
    own = ranks[seat]
    return (sum(rank > own for rank in ranks) + (ranks.count(own) - 1) / 2) / (len(ranks) - 1)


def shares(a: Floats, b: Floats, direct: bool) -> tuple[Floats, Floats]:
    """Return A's and B's share of opponents beaten in each deal, given the shares from each bot's own game.

    If they play each other (`direct`), each also sits in the other's game, so both games are averaged.
    """
    return ((1 + a - b) / 2, (1 - a + b) / 2) if direct else (a, b)
