"""How much of the gap between two mean scores comes from having met other opponents."""

from itertools import product

import numpy as np

from arena.ratings.results import Floats, Integers

_RIDGE = 1e-9  # Where the tables cannot tell two opponents' effects apart, it shares them evenly.


def opponent_bias(circles: Integers, strays: Floats, weights: Floats, count: int) -> Floats:
    """By pair: the lead that the first has from its opponents alone. It is zero if the two had the same mix of them.

    A row is one deal at one table, with its weight, and `strays` are the scores less each player's mean. A score is
    taken to be the player's own level plus an effect of each opponent. The effects are fitted by least squares.
    """
    together = _together(circles, weights, count)
    totals = np.maximum(together.sum(axis=1) / circles.shape[1], np.finfo(float).tiny)
    company = together / totals[:, None]  # How many of each a player has at its table on average, itself included.

    def sums(figures: Floats) -> Floats:
        return np.bincount(circles.ravel(), (weights[:, None] * figures).ravel(), count).astype(float)

    # A player whose scores swing wildly says little of its opponents.
    variances = sums(strays**2) / totals
    usual = np.median(variances[variances > 0]) if variances.any() else 1.0
    trust = usual / np.maximum(variances, usual)
    normal = _together(circles, weights * trust[circles].sum(axis=1), count) - (together * trust) @ company
    ridge = _RIDGE * max(together.max(initial=0), 1) * np.eye(count)
    table_strays = np.broadcast_to((trust[circles] * strays).sum(axis=1, keepdims=True), circles.shape)
    effects = np.linalg.solve(normal + ridge, sums(table_strays))

    # In a fair pair, each has the other's company with their two places exchanged.
    own, gains = company.diagonal(), company @ effects
    exchanged = (own[:, None] + own - company - company.T) / 2 * (effects[:, None] - effects)
    bias: Floats = gains[:, None] - gains - exchanged
    return np.where(np.abs(bias) > 1e-9 * np.abs(effects).max(initial=0), bias, 0)


def _together(circles: Integers, weights: Floats, count: int) -> Floats:
    """By pair, the weight of the times that they sat at one table. A player sits with itself."""
    together = np.zeros(count * count)
    for one, other in product(circles.T.astype(np.intp), repeat=2):
        np.add.at(together, one * count + other, weights)
    return together.reshape(count, count)
