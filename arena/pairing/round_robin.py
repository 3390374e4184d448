"""A round-robin, as a run of rounds.

Its tables stand in one order, and lap after lap each is given its next deal. A round is a stretch of that sequence.
Rounds depend on the field and the seed alone, and never on the clock.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import combinations, islice
from math import ceil, comb
from typing import TypeVar

import numpy as np

from arena.pairing.pairing import Pairing, Repetition
from arena.pairing.tables import TableSet, tables_for
from arena.records import Round, Table
from arena.withdrawal import STREAK_LIMIT

T = TypeVar("T")
_BLOCK = 600  # About this many tables are put in order together, which takes the square of that in time.


class RoundRobin(Pairing):
    """Every bot plays equally, except that a table stops once it only repeats its games."""

    # With a set number of deals a bot is withdrawn only between rounds, so each at most doubles the games. Before a
    # deadline a round can be cut short, and a long round lets each table play many deals in one heat.
    _growth, _growth_to_a_deadline = 1.0, 999.0
    _order: "_Order | None" = None
    is_uneven = False

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        if not self._can_play(field):
            return None
        if last and not self.is_outdated(last, field):
            return self._round(last.stage, last.bots, last.deals, last.reached, self._history.repetition())
        deals = self._whole(field)
        if last and last.deals and deals:  # The new field plays the share that the old one had left.
            whole = (self._whole(last.bots) or 1) * self._order_of(last.bots).count
            deals = -(-deals * ((last.later or 0) + unplayed) // whole)
        # Where every possible table is played, the numbering decides nothing.
        chosen = len(self._tables(field)) < comb(len(field), self._seats)
        bots = self._shuffled(field) if chosen else list(field)
        return self._round(last.stage + 1 if last else 0, bots, deals, 0, Repetition())

    def _can_be_seated(self) -> bool:
        field = list(range(len(self._terms.owners)))
        return self._can_play(field) and self._order_of(field).count > 0

    def _can_play(self, field: Sequence[int]) -> bool:
        return len(field) >= min(self._seats, 2)

    def _tables(self, bots: Sequence[int]) -> TableSet:
        """Return the tables for a field. Their circles hold places in `bots`."""
        return tables_for(len(bots), self._seats)

    def _whole(self, bots: Sequence[int]) -> int | None:
        return self._terms.deals or (None if self._terms.endless else self._tables(bots).default_deals)

    def _round(self, stage: int, bots: list[int], deals: int | None, start: int, repeats: Repetition) -> Round | None:
        order, seats = self._order_of(bots), self._seats
        total = None if deals is None else deals * order.count
        if not order.count or (total is not None and start >= total):
            return None
        enough = ceil(STREAK_LIMIT / seats)  # Deals of one bot.
        least = enough if len(bots) <= seats else ceil((enough + 2) * len(bots) / seats)
        if self._terms.at_once > 1:
            least = max(least, self._terms.at_once * order.count * order.tables.orders)
        growth = self._growth if total is not None or repeats.is_possible else self._growth_to_a_deadline
        size = max(least, int(start * growth))
        if seats == 1:  # All bots play a deal in the same round.
            size += -(start + size) % order.count
        stop = start + size if total is None or start + 1.5 * size < total else total
        tables, step = [], order.tables.orders
        for position in range(start, min(stop, start + step * order.count)):
            deal, place = divmod(position, order.count)
            circle = tuple(bots[bot] for bot in order.tables.circle(order[place], deal))
            if circle not in repeats.exhausted:
                tables.append(Table(order[place], circle, deal, ceil((stop - place) / order.count), step))
        return Round(stage, bots, deals, stop, None if total is None else total - stop, tables) if tables else None

    def _order_of(self, bots: list[int]) -> "_Order":
        if not self._order or self._order.bots != bots:
            tables, barred = self._tables(bots), set[int]()
            if self._keeps_any_apart:
                barred = tables.with_a_clash(lambda one, other: self._are_kept_apart(bots[one], bots[other]))
            self._order = _Order(bots, tables, len(tables) - len(barred), self._balanced(tables, barred))
        return self._order

    def _shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda item: blake2b(repr(item).encode(), key=self._key, digest_size=8).digest())

    def _balanced(self, tables: TableSet, barred: set[int]) -> Iterator[int]:
        """Yield the tables in order of play. All bots play equally in an orbit, so a few are ordered at a time."""
        if tables.seats == 1:
            yield from range(len(tables))
            return
        orbits = self._shuffled(tables.orbits) if tables.seats == 2 else tables.orbits
        at_once = max(1, _BLOCK // tables.bots)
        for start in range(0, len(orbits), at_once):
            block = [table for orbit in orbits[start : start + at_once] for table in orbit if table not in barred]
            circles = {table: tables.circle(table, 0) for table in block}
            if block := self._shuffled(block):
                yield from (block[place] for place in _least_played_first([circles[one] for one in block], tables.bots))


class _Order:
    """The numbers of a field's tables in the order of play, worked out only as far as it is needed."""

    def __init__(self, bots: list[int], tables: TableSet, count: int, numbers: Iterator[int]) -> None:
        self.bots, self.tables, self.count = bots, tables, count
        self._numbers = numbers
        self._known: list[int] = []

    def __getitem__(self, place: int) -> int:
        self._known += islice(self._numbers, max(place + 1 - len(self._known), 0))
        return self._known[place]


def _least_played_first(circles: Sequence[Sequence[int]], bots: int) -> Iterator[int]:
    """Places in `circles`: each time that whose bots have played least and, of those, have met least."""
    seated = np.sort(circles, axis=1)
    first, second = np.array(list(combinations(range(seated.shape[1]), 2))).T
    pairs = np.unique(seated[:, first] * bots + seated[:, second], return_inverse=True)[1].reshape(len(seated), -1)
    played, met, left = np.zeros(bots, np.int64), np.zeros(pairs.max() + 1, np.int64), np.arange(len(seated))
    while len(left):
        costs = ((played[seated[left]] - played.min()) ** 2).sum(axis=1)
        least = left[costs == costs.min()]
        best = least[met[pairs[least]].sum(axis=1).argmin()]
        np.add.at(played, seated[best], 1)
        met[pairs[best]] += 1
        left = left[left != best]
        yield int(best)
