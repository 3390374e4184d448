"""The input and the output of the two ways to estimate mean scores: at a table, and alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arena.ratings.matrices import Floats, Integers

FEWEST_DEALS = 5  # With fewer, a bot has no interval and is told apart from nobody.


class ScoreRows(NamedTuple):
    """A row for each deal at each table, and a column for each player at that table."""

    players: Integers
    scores: Floats  # Each player's mean over the deal's rotations.
    deals: Integers  # Rows with one label share their luck.
    evidence: Floats  # How many deals the row is worth: 1, or less if it repeats other rows.

    def having(self, players: Integers) -> "ScoreRows":
        """Return the rows in which any of these players sat."""
        kept = np.isin(self.players, players).any(axis=1)
        return ScoreRows(self.players[kept], self.scores[kept], self.deals[kept], self.evidence[kept])


class ScoreEstimates(NamedTuple):
    """The arrays are by the players that were asked for. A player with no rows has a mean of NaN."""

    means: Floats
    covariance: Floats
    third: Floats  # The third moment of each mean's error.
    deals: Floats  # How many each player had,
    freedom: Floats  # and the degrees of freedom of its variance.


def sum_by(index: Integers, values: ArrayLike, count: int) -> Floats:
    """Return the sum of the values at each index."""
    return np.bincount(index, values, count).astype(float, copy=False)


def mean_by(index: Integers, values: Floats, weights: ArrayLike, count: int) -> Floats:
    """Return the weighted mean of the values at each index, or 0 where there are none."""
    totals = sum_by(index, np.broadcast_to(weights, values.shape), count)
    return sum_by(index, values * np.asarray(weights), count) / np.where(totals > 0, totals, 1)
