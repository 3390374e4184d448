"""How much of the gap between two mean scores comes from having met other opponents."""

from itertools import product

import numpy as np

from arena.errors import HarnessError
from arena.ratings.matrices import CellSums, Floats, Integers, Matrix, among, dense

_RIDGE = 1e-9  # Where the tables cannot tell two opponents' effects apart, it shares them evenly.


def opponent_bias(circles: Integers, strays: Floats, weights: Floats, count: int, players: Integers) -> Floats:
    """By pair of `players`: the first's lead from its opponents alone. It is zero if both had the same mix of them.

    A row is one deal at one table, with its weight, and `strays` are the scores less each player's mean. A score is
    taken to be the player's own level plus an effect of each opponent. The effects are fitted by least squares.
    """
    together = _together(circles, weights, count)
    totals = together.sum(axis=1) / circles.shape[1]
    totals[totals == 0] = 1
    company = together * (1 / totals)[:, None]  # How many of each a player has at its table on average, itself too.

    def sums(figures: Floats) -> Floats:
        return np.bincount(circles.ravel(), (weights[:, None] * figures).ravel(), count).astype(float)

    # A player whose scores swing wildly says little of its opponents.
    variances = sums(strays**2) / totals
    usual = np.median(variances[variances > 0]) if variances.any() else 1.0
    trust = usual / np.maximum(variances, usual)
    trusted = _together(circles, weights * trust[circles].sum(axis=1), count)
    table_strays = np.broadcast_to((trust[circles] * strays).sum(axis=1, keepdims=True), circles.shape)
    effects = _least_squares(trusted, together * trust, company, sums(table_strays))

    # In a fair pair, each has the other's company with their two places exchanged.
    gains, company, theirs = (company @ effects)[players], dense(among(company, players)), effects[players]
    own = company.diagonal()
    exchanged = (own[:, None] + own - company - company.T) / 2 * (theirs[:, None] - theirs)
    bias: Floats = gains[:, None] - gains - exchanged
    return np.where(np.abs(bias) > 1e-9 * np.abs(effects).max(initial=0), bias, 0)


def _least_squares(whole: Matrix, left: Matrix, right: Matrix, known: Floats) -> Floats:
    """The smallest solution for `whole - left @ right`. In a large field that product would not be sparse."""
    if isinstance(whole, np.ndarray):
        ridge = _RIDGE * max(left.max(initial=0), 1) * np.eye(len(known))
        return np.asarray(np.linalg.solve(whole - left @ right + ridge, known), float)
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import aslinearoperator, cg

    ridged = whole + _RIDGE * max(left.max(), 1) * eye_array(len(known))
    normal = aslinearoperator(ridged) - aslinearoperator(left.tocsr()) @ aslinearoperator(right.tocsr())
    effects, unfinished = cg(normal, known, rtol=1e-5)  # It may take ten steps a player, and a chain needs half a step.
    if unfinished:
        raise HarnessError(
            "the opponents' effects on the scores did not converge. Rate fewer tournaments, or rank them by place."
        )
    return np.asarray(effects)


def _together(circles: Integers, weights: Floats, count: int) -> Matrix:
    """By pair, the weight of the times that they sat at one table. A player sits with itself."""
    together = CellSums(count)
    for one, other in product(circles.T.astype(np.intp), repeat=2):
        together.add(one * count + other, weights)
    return together.total()
