"""Pairs that sat together far more often than a round-robin would have them, as the leaders of a ladder do.

The games that two such players shared decide their order nearly alone. If one has a knack against the other, the order
is wrong for a round-robin, and too few other games disagree for that to be detected. So the games are rated a second
time, with those tables counting for no more than a round-robin would give them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers
from arena.ratings.pairs import Pairs
from arena.ratings.results import Results, row_checksums

_TIMES_USUAL = 1.5  # A pair is crowded if it met this many times as often as is usual for the busier of the two,
_FEWEST_MEETINGS = 30  # at least this often,
_LEAST_EXCESS = 0.03  # and if the excess is at least this share of that player's meetings.
_STEPS = 30
_LEAST_EMPHASIS = 1e-4


class Crowding(NamedTuple):
    first: Integers  # The two players of each crowded pair.
    second: Integers
    evened: Results  # The same games, with less emphasis on those pairs' tables.


def find_crowding(results: Results, field: Flags) -> Crowding | None:
    """Return the crowded pairs of the field, if there are any."""
    if all(group.pairs.met.max() <= _FEWEST_MEETINGS for group in results.groups):
        return None
    pairs = Pairs.of(results.wins)
    met = pairs.met
    opponents = np.clip(pairs.totals(np.ones(len(met))), 1, max(field.sum() - 1, 1))

    def usual(meetings: Floats) -> Floats:
        """Return, for each pair, the mean meetings of its busier player."""
        means = pairs.totals(meetings) / opponents
        return np.maximum(means[pairs.first], means[pairs.second])

    capped, in_field = met, field[pairs.first] & field[pairs.second]
    times = np.maximum(1 + _LEAST_EXCESS * np.maximum(opponents[pairs.first], opponents[pairs.second]), _TIMES_USUAL)
    for _ in range(_STEPS):  # Crowded pairs raise the mean, and can hide each other.
        is_crowded = in_field & (met > np.maximum(times * usual(capped), _FEWEST_MEETINGS))
        if not is_crowded.any():
            return None
        capped = np.where(is_crowded, np.minimum(met, usual(capped)), met)

    first, second = pairs.first[is_crowded], pairs.second[is_crowded]
    rows = np.flatnonzero(np.isin(results.players, np.union1d(first, second)).sum(axis=1) > 1)
    seated = np.sort(results.players[rows])
    _, firsts, table = np.unique(row_checksums(seated), return_index=True, return_inverse=True)
    at, pair = _pairs_at(seated[firsts], pairs)
    games = np.bincount(table, None if results.weights is None else results.weights[rows])
    by_table, emphasis = np.ones(len(firsts)), np.ones(len(results.deals))
    for _ in range(_STEPS):
        meetings = met - np.bincount(pair, (games * (1 - by_table))[at], len(met))
        factors = np.ones(len(firsts))
        np.minimum.at(factors, at, np.where(is_crowded, usual(meetings) / meetings, 1)[pair])
        by_table = np.maximum(by_table * factors, _LEAST_EMPHASIS)
    emphasis[rows] = by_table[table]
    return Crowding(first, second, replace(results, emphasis=emphasis))


def _pairs_at(tables: Integers, pairs: Pairs) -> tuple[Integers, Integers]:
    """Return the table and the place in `pairs` of each two players who sit together. Each table is sorted."""
    known = pairs.first.astype(np.int64) * pairs.players + pairs.second
    order, found = np.argsort(known), []
    for seat in range(tables.shape[1] - 1):
        taken = np.flatnonzero(tables[:, seat] >= 0)
        keys = tables[taken, seat, None].astype(np.int64) * pairs.players + tables[taken, seat + 1 :]
        places = order[np.searchsorted(known, keys, sorter=order).clip(max=len(known) - 1)]
        is_pair = known[places] == keys  # A player in two seats is none.
        found.append((taken[np.nonzero(is_pair)[0]], places[is_pair]))
    at, pair = map(np.concatenate, zip(*found, strict=True))
    return at, pair
