"""The design of a comparison, with no I/O: who sits where in each deal, and what a deal's two games say.

Bots go by number: 0 is A, 1 is B, and the opponents follow.
"""

from collections.abc import Iterator, Sequence
from math import gcd
from typing import NamedTuple

import numpy as np

from arena.games import Ruleset
from arena.games.cover_your_assets import CoverYourAssets
from arena.games.cover_your_assets.controls import draw_luck
from arena.ratings.results import Floats
from arena.referee.heat import GameRecord

OPPONENTS = ("tactician", "greedy")  # Unless the user names others.
_LOOK_GROWTH = 50  # The test is looked at whenever the deals have grown by one part in this many.
_LONGEST_BLOCK = 400


class Pairing(NamedTuple):
    """A deal is played twice: with A in `seat`, and with B."""

    seat: int
    seatings: tuple[tuple[int, ...], tuple[int, ...]]


class Outing(NamedTuple):
    """One of those two games."""

    deal: bytes
    seat: int
    record: GameRecord

    @property
    def share(self) -> float:
        """Of the other seats, those that it placed above. A tie is a half."""
        ranks = self.record.ranks
        own = ranks[self.seat]
        return (sum(rank > own for rank in ranks) + (ranks.count(own) - 1) / 2) / (len(ranks) - 1)


def pairings(players: int, opponents: int) -> list[Pairing]:
    """The cycle that the deals go through. With no opponents, A and B play each other."""
    if not opponents:
        return [Pairing(0, ((0, 1), (1, 0)))]
    others = players - 1
    cycle = []
    for lineup in range(1 if opponents <= others else opponents // gcd(opponents, others)):
        table = [2 + (lineup * others + place) % opponents for place in range(others)]
        for seat in range(players):
            before, after = table[:seat], table[seat:]
            cycle.append(Pairing(seat, ((*before, 0, *after), (*before, 1, *after))))
    return cycle


def looks(cycle: int) -> Iterator[int]:
    """The numbers of deals at which the test is looked at: whole cycles, and the same on any machine."""
    deals = 0
    while True:
        deals += cycle * max(1, min(deals // _LOOK_GROWTH, _LONGEST_BLOCK) // cycle)
        yield deals


def shares(a: Floats, b: Floats, direct: bool) -> tuple[Floats, Floats]:
    """A's and B's for each deal, from those of their outings. Playing directly, each is also in the other's."""
    return ((1 + a - b) / 2, (1 - a + b) / 2) if direct else (a, b)


def unlike(a: Sequence[Outing], b: Sequence[Outing]) -> list[int]:
    """The deals whose two games differ. In the others A and B had the very same luck."""
    return [number for number, one in enumerate(a) if one.record.moves != b[number].record.moves]


def controls_pay(unlike_deals: int, deals: int) -> bool:
    """Judged by the earlier deals. Where most are played alike, a fit rests on too few and does more harm than good."""
    return 2 * unlike_deals >= deals


def extra_luck(ruleset: Ruleset, a: Sequence[Outing], b: Sequence[Outing]) -> Floats:
    """For each deal, how much more luck A had than B. It is zero in a game that has no measure of luck."""
    luck = np.zeros(len(a))
    if ruleset.game is CoverYourAssets:
        numbers = unlike(a, b)
        outings = [side[number] for side in (a, b) for number in numbers]
        each = draw_luck(ruleset, [(one.deal, one.record.moves, one.seat) for one in outings])
        luck[numbers] = each[: len(numbers)] - each[len(numbers) :]
    return luck
