"""The input and output types, and the array helpers, that the estimators of mean scores share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arena.ratings.matrices import Floats, Integers

MIN_DEALS_FOR_INTERVAL = 5  # With fewer deals, a bot has no interval and is told apart from nobody.


class ScoreRows(NamedTuple):
    """The scores from which mean scores are estimated, with a row for each deal at each table and a column for each
    player.
    """

    players: Integers
    scores: Floats  # Each player's mean score over the deal's rotations.
    deals: Integers  # Rows with the same label share their random numbers.
    evidence: Floats  # The number of deals that the row is worth: 1, or less if it repeats other rows.

    def having(self, players: Integers) -> "ScoreRows":
        """Return the rows in which any of these players sat."""
        kept = np.isin(self.players, players).any(axis=1)
        return ScoreRows(self.players[kept], self.scores[kept], self.deals[kept], self.evidence[kept])


class ScoreEstimates(NamedTuple):
    """The estimated mean scores of the requested players, with the moments that their intervals need.

    A player with no games has a mean of NaN.
    """

    means: Floats
    covariance: Floats
    third: Floats  # The third moment of each mean's error.
    deals: Floats  # The number of deals that each player played.
    freedom: Floats  # The degrees of freedom of each mean's variance.


def sum_by(index: Integers, values: ArrayLike, count: int) -> Floats:
    """Group the values by `index`, and return the sum for each index from 0 to `count` - 1."""
    return np.bincount(index, np.asarray(values), count).astype(float, copy=False)


def mean_by(index: Integers, values: Floats, weights: ArrayLike, count: int) -> Floats:
    """Group the values by `index`, and return the weighted mean for each index, or 0 for an index with no values."""
    totals = sum_by(index, np.broadcast_to(weights, values.shape), count)
    return sum_by(index, values * np.asarray(weights), count) / np.where(totals > 0, totals, 1)
