"""Detection of *crowded* pairs, which met far more often than they would in a round-robin, as a ladder's leaders do.

The games that two such players shared decide their order nearly alone. If there is a matchup effect between them, that
order is wrong for a round-robin, and too few other games disagree for the effect to be detected. So the games are rated
a second time, with those tables weighted down to what a round-robin would give them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers
from arena.ratings.pairs import Pairs
from arena.ratings.results import Results, row_checksums

# A pair is crowded only if it passes all three of these thresholds.
_MIN_CROWDED_MEETINGS_RATIO = 1.5  # The pair's meetings, divided by the mean meetings of its busier player's pairs.
_MIN_CROWDED_MEETINGS = 30
_MIN_EXCESS_MEETINGS_SHARE = 0.03  # The pair's excess meetings, as a share of all meetings of its busier player.
_REWEIGHTING_ITERATIONS = 30
_MIN_TABLE_EMPHASIS = 1e-4


class Crowding(NamedTuple):
    """The pairs that met far more often than others, and the results reweighted to make up for that."""

    first: Integers  # `first` and `second` hold the two players of each crowded pair.
    second: Integers
    reweighted: Results  # The same games, with less emphasis on those pairs' tables.


def find_crowding(results: Results, field: Flags) -> Crowding | None:
    """Find the pairs in the field that met far more often than is usual, and weight their tables down.

    Return None if there are no such pairs.
    """
    if all(group.pairs.met.max() <= _MIN_CROWDED_MEETINGS for group in results.groups):
        return None
    pairs = Pairs.of(results.wins)
    met = pairs.met
    opponents = np.clip(pairs.totals(np.ones(len(met))), 1, max(int(field.sum()) - 1, 1))

    def usual_meetings(meetings: Floats) -> Floats:
        """Return, for each pair, the mean number of meetings per opponent of whichever of its players met more."""
        means = pairs.totals(meetings) / opponents
        return np.maximum(means[pairs.first], means[pairs.second])

    capped, in_field = met, field[pairs.first] & field[pairs.second]
    times = np.maximum(
        1 + _MIN_EXCESS_MEETINGS_SHARE * np.maximum(opponents[pairs.first], opponents[pairs.second]),
        _MIN_CROWDED_MEETINGS_RATIO,
    )
    # Crowded pairs raise the mean, so one of them can hide another until it is capped.
    for _ in range(_REWEIGHTING_ITERATIONS):
        is_crowded = in_field & (met > np.maximum(times * usual_meetings(capped), _MIN_CROWDED_MEETINGS))
        if not is_crowded.any():
            return None
        capped = np.where(is_crowded, np.minimum(met, usual_meetings(capped)), met)

    first, second = pairs.first[is_crowded], pairs.second[is_crowded]
    rows = np.flatnonzero(np.isin(results.players, np.union1d(first, second)).sum(axis=1) > 1)
    seated = np.sort(results.players[rows])
    _, firsts, table = np.unique(row_checksums(seated), return_index=True, return_inverse=True)
    at, pair = _list_pairs_at_tables(seated[firsts], pairs)
    games = np.bincount(table, None if results.weights is None else results.weights[rows])
    by_table, emphasis = np.ones(len(firsts)), np.ones(len(results.deals))
    for _ in range(_REWEIGHTING_ITERATIONS):
        meetings = met - np.bincount(pair, (games * (1 - by_table))[at], len(met))
        factors = np.ones(len(firsts))
        np.minimum.at(factors, at, np.where(is_crowded, usual_meetings(meetings) / meetings, 1)[pair])
        by_table = np.maximum(by_table * factors, _MIN_TABLE_EMPHASIS)
    emphasis[rows] = by_table[table]
    return Crowding(first, second, replace(results, emphasis=emphasis))


def _list_pairs_at_tables(tables: Integers, pairs: Pairs) -> tuple[Integers, Integers]:
    """List every two players who share a table, as two arrays: the table's index, and the pair's index in `pairs`.

    The players in each row of `tables` must be sorted.
    """
    known = pairs.first.astype(np.int64) * pairs.players + pairs.second
    order, found = np.argsort(known), []
    for seat in range(tables.shape[1] - 1):
        taken = np.flatnonzero(tables[:, seat] >= 0)
        keys = tables[taken, seat, None].astype(np.int64) * pairs.players + tables[taken, seat + 1 :]
        places = order[np.searchsorted(known, keys, sorter=order).clip(max=len(known) - 1)]
        is_pair = known[places] == keys  # One player in two seats is not a pair.
        found.append((taken[np.nonzero(is_pair)[0]], places[is_pair]))
    at, pair = map(np.concatenate, zip(*found, strict=True))
    return at, pair
