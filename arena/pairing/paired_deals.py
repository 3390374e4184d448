"""The design of a comparison: who sits where in each deal, and what a deal's two games say.

Bots go by number: 0 is A, 1 is B, and the opponents follow. A team is one seat here.
"""

from collections.abc import Iterator, Sequence
from math import gcd
from typing import NamedTuple

from arena.ratings.matrices import Floats
from arena.records import Circle, Role, Seating

_LOOK_GROWTH = 50  # The test is looked at whenever the deals have grown by one part in this many.
_LONGEST_BLOCK = 400


class PairedDeal(NamedTuple):
    """A deal is played twice: with A in `seat`, and with B."""

    seat: int
    seatings: tuple[Circle, Circle]

    @property
    def roles(self) -> list[Seating]:
        """An opponent has the same seat in both games, so it has a process for each. A and B need only one."""
        return [
            tuple(Role(bot, seat, side if bot > 1 else 0) for seat, bot in enumerate(bots))
            for side, bots in enumerate(self.seatings)
        ]


def deal_cycle(players: int, opponents: int) -> list[PairedDeal]:
    """The cycle that the deals go through. With no opponents, A and B play each other, or each alone."""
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
    """The numbers of deals at which the test is looked at: whole cycles, and the same on any machine."""
    deals = 0
    while True:
        deals += cycle * max(1, min(deals // _LOOK_GROWTH, _LONGEST_BLOCK) // cycle)
        yield deals


def share_of(ranks: Sequence[int], seat: int) -> float:
    """Of the other seats, those that this one placed above. A tie is a half."""
    own = ranks[seat]
    return (sum(rank > own for rank in ranks) + (ranks.count(own) - 1) / 2) / (len(ranks) - 1)


def shares(a: Floats, b: Floats, direct: bool) -> tuple[Floats, Floats]:
    """A's and B's for each deal, from those of their own games. Playing directly, each is also in the other's."""
    return ((1 + a - b) / 2, (1 - a + b) / 2) if direct else (a, b)
