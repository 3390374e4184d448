"""The round-robin pairing.

The tables are put in a fixed order. The schedule passes through that order again and again, and gives each table its
next deal on each pass. A round is a consecutive part of that schedule. Rounds depend only on the field and the seed,
and never on the clock.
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
_TABLES_PER_ORDERING_BATCH = (
    600  # About this many tables are ordered together. The time grows with the square of this number.
)


class RoundRobin(Pairing):
    """A pairing in which every bot plays equally often. A table stops early if it only repeats its games."""

    # A round's size is this multiple of the deals before it. With a fixed number of deals, a bot is withdrawn only
    # between rounds, so each round at most doubles the games. With only a deadline, a round can be cut short, and a
    # long round lets each table play many deals in one heat.
    _round_growth, _round_growth_with_only_a_deadline = 1.0, 999.0
    _cached_table_order: "_LazyTableOrder | None" = None
    is_uneven = False

    def next_round(self, field: Sequence[int], last: Round | None, unplayed: int = 0) -> Round | None:
        if not self._has_enough_bots(field):
            return None
        if last and not self.is_outdated(last, field):
            return self._build_round(last.stage, last.bots, last.deals, last.reached, self._history.repetition())
        deals = self._total_deals_per_table(field)
        if last and last.deals and deals:  # The new field plays the share of the schedule that the old field had left.
            whole = (self._total_deals_per_table(last.bots) or 1) * self._table_order_for_field(last.bots).count
            deals = -(-deals * ((last.later or 0) + unplayed) // whole)
        # If every possible table is played, the numbering of the bots does not affect who meets, so it is not shuffled.
        chosen = len(self._tables_for_field(field)) < comb(len(field), self._seats)
        bots = self._shuffle_by_seed(field) if chosen else list(field)
        return self._build_round(last.stage + 1 if last else 0, bots, deals, 0, Repetition())

    def _can_form_any_table(self) -> bool:
        field = list(range(len(self._terms.owners)))
        return self._has_enough_bots(field) and self._table_order_for_field(field).count > 0

    def _has_enough_bots(self, field: Sequence[int]) -> bool:
        return len(field) >= min(self._seats, 2)

    def _tables_for_field(self, bots: Sequence[int]) -> TableSet:
        """Return the set of tables for a field. Their seating orders hold indexes into `bots`."""
        return tables_for(len(bots), self._seats)

    def _total_deals_per_table(self, bots: Sequence[int]) -> int | None:
        """Return the number of deals that each table plays in total, or None if play goes on until the deadline."""
        return self._terms.deals or (None if self._terms.endless else self._tables_for_field(bots).default_deals)

    def _build_round(
        self, stage: int, bots: list[int], deals: int | None, start: int, repeats: Repetition
    ) -> Round | None:
        """Build the round that begins at position `start` of the schedule. Return None if nothing is left to play."""
        order, seats = self._table_order_for_field(bots), self._seats
        total = None if deals is None else deals * order.count
        if not order.count or (total is not None and start >= total):
            return None
        enough = ceil(STREAK_LIMIT / seats)  # The deals that one bot must play before it can be withdrawn.
        least = enough if len(bots) <= seats else ceil((enough + 2) * len(bots) / seats)
        if self._terms.at_once > 1:
            least = max(least, self._terms.at_once * order.count * order.tables.orders)
        growth = (
            self._round_growth if total is not None or repeats.is_possible else self._round_growth_with_only_a_deadline
        )
        size = max(least, int(start * growth))
        if seats == 1:  # In a game for one player, all bots play a deal in the same round.
            size += -(start + size) % order.count
        stop = start + size if total is None or start + 1.5 * size < total else total
        tables, step = [], order.tables.orders
        for position in range(start, min(stop, start + step * order.count)):
            deal, place = divmod(position, order.count)
            circle = tuple(bots[bot] for bot in order.tables.circle(order[place], deal))
            if circle not in repeats.exhausted:
                tables.append(Table(order[place], circle, deal, ceil((stop - place) / order.count), step))
        return Round(stage, bots, deals, stop, None if total is None else total - stop, tables) if tables else None

    def _table_order_for_field(self, bots: list[int]) -> "_LazyTableOrder":
        """Return the order of play of this field's tables. The order for the latest field is cached."""
        if not self._cached_table_order or self._cached_table_order.bots != bots:
            tables, barred = self._tables_for_field(bots), set[int]()
            if self._has_bots_to_keep_apart:
                barred = tables.tables_with_clash(lambda one, other: self._are_kept_apart(bots[one], bots[other]))
            self._cached_table_order = _LazyTableOrder(
                bots, tables, len(tables) - len(barred), self._tables_in_balanced_order(tables, barred)
            )
        return self._cached_table_order

    def _shuffle_by_seed(self, items: Sequence[T]) -> list[T]:
        """Return the items in a random order that depends only on the tournament's seed."""
        return sorted(items, key=lambda item: blake2b(repr(item).encode(), key=self._seed_hash, digest_size=8).digest())

    def _tables_in_balanced_order(self, tables: TableSet, barred: set[int]) -> Iterator[int]:
        """Yield the table numbers in an order that keeps the bots' games balanced, leaving out the `barred` tables.

        All bots play equally often within an orbit (see tables.py), so only a few orbits are ordered at a time.
        """
        if tables.seats == 1:
            yield from range(len(tables))
            return
        orbits = self._shuffle_by_seed(tables.orbits) if tables.seats == 2 else tables.orbits
        at_once = max(1, _TABLES_PER_ORDERING_BATCH // tables.bots)
        for start in range(0, len(orbits), at_once):
            block = [table for orbit in orbits[start : start + at_once] for table in orbit if table not in barred]
            circles = {table: tables.circle(table, 0) for table in block}
            if block := self._shuffle_by_seed(block):
                yield from (
                    block[place]
                    for place in _order_tables_least_played_first([circles[one] for one in block], tables.bots)
                )


class _LazyTableOrder:
    """The numbers of a field's tables in their order of play. The order is computed only as far as it is read."""

    def __init__(self, bots: list[int], tables: TableSet, count: int, numbers: Iterator[int]) -> None:
        self.bots, self.tables, self.count = bots, tables, count
        self._remaining_numbers = numbers
        self._computed_numbers: list[int] = []

    def __getitem__(self, place: int) -> int:
        self._computed_numbers += islice(self._remaining_numbers, max(place + 1 - len(self._computed_numbers), 0))
        return self._computed_numbers[place]


def _order_tables_least_played_first(circles: Sequence[Sequence[int]], bots: int) -> Iterator[int]:
    """Yield indexes into `circles`, each time choosing the table whose bots have played least so far.

    A tie goes to the table whose bots have met each other least.
    """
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
