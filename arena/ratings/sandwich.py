"""The uncertainty of every difference within one group: a sandwich variance, mended for small samples.

The clustered variance is too small with few deals, and is zero when every deal splits or one player wins them all.
So a share of the variance that independent games would have is added, which fades as the evidence grows. The idea
is that of Morel, Bokossa and Neerchal, "Small sample correction for the variance of GEE estimators", Biometrical
Journal 45 (2003). Here each pair has its own share, since one part of a field can be known far better than another.
"""

import numpy as np

from arena.ratings.bradley_terry import chance, grounded, laplacian, with_prior
from arena.ratings.clustering import Scatter
from arena.ratings.likelihood import Likelihood
from arena.ratings.results import Floats

# The weight, in deals, of the assumption that games are independent. If n deals all split, a side might still sweep
# 3 in n (the rule of three), and with this weight the interval reaches about that far.
_ASSUMED_DEALS = 4.0
# The prior draws a lopsided estimate inwards, and the outer end of its interval by about twice as much. Left there,
# that end misses the truth in over 10% of matches in which the weaker side expects less than one win.
_SLACK = 2.0


def likelihoods(wins: Floats, prior: float, strengths: Floats, scatter: Scatter) -> tuple[Likelihood, Likelihood]:
    """For each player less the group's mean, and for each row's player less each column's."""
    count = len(wins)
    above = chance(strengths[:, None] - strengths)
    padded = with_prior(wins, prior)
    links = (padded + padded.T) * above * above.T
    inverse = np.linalg.inv(grounded(laplacian(links)))
    # A column says how the strengths move with one player's wins. The mean joins as a last player, which makes
    # every figure below a difference between two columns.
    moves = np.column_stack([inverse, inverse.mean(axis=1)])
    plain = _of_differences(np.vstack([moves, moves.mean(axis=0)]))

    products = scatter.products + laplacian(links * _assumed_share(wins, prior, plain[:-1, :-1], scatter))
    variance = _of_differences(moves.T @ products @ moves)
    skew = _third_derivatives(links * (above.T - above), moves) / plain**2
    # How far one step of Newton's method would move each column if the prior were taken away.
    pull = ((wins - (wins + wins.T) * above).sum(axis=1)) @ moves
    slack = _SLACK * (pull[:, None] - pull)
    freedom = np.maximum(scatter.deals, _ASSUMED_DEALS)
    span = np.ptp(inverse - moves[:, -1:], axis=0) / plain[:-1, -1]
    ones = np.broadcast_to(1.0, (count, count))  # Within a difference of two players, no pair moves more than theirs.
    return (
        Likelihood(variance[:-1, -1], skew[:-1, -1], span, freedom, slack[:-1, -1]),
        Likelihood(variance[:-1, :-1], skew[:-1, :-1], ones, _fewer(freedom), slack[:-1, :-1]),
    )


def _assumed_share(wins: Floats, prior: float, plain: Floats, scatter: Scatter) -> Floats:
    """The variance to add for each pair, as a multiple of its information."""
    pairs_a_deal = (wins + wins.T).sum(axis=1) / scatter.deals
    # The number of evenly matched deals that would tell as much about this difference. A sweep is worth two games for
    # each game of the prior, but shows nothing of how deals vary, so that much is taken off.
    evidence = np.maximum(4 / plain - 2 * prior, 0) / _mean(pairs_a_deal)
    # A random place among n seats varies (n + 1) / 3 times as much as n - 1 independent pairs would.
    within_a_game = (_mean(scatter.seats) + 1) / 3
    return within_a_game * _ASSUMED_DEALS / (_ASSUMED_DEALS + evidence)


def _of_differences(covariance: Floats) -> Floats:
    """The variance of each difference. The diagonal is 1, only so that it is safe to divide by."""
    own = covariance.diagonal()
    rounding = np.finfo(float).eps * (own[:, None] + own)
    variance = np.maximum(own[:, None] + own - covariance - covariance.T, rounding)
    np.fill_diagonal(variance, 1)
    return np.asarray(variance)


def _third_derivatives(bends: Floats, moves: Floats) -> Floats:
    """For each two columns of `moves`, with v their difference: the sum over pairs of bends[a, b] (v[a] - v[b])³.

    Multiplied out, this is three matrix products, in place of a pass over all pairs for each of n² differences.
    """
    squares = moves**2
    mixed = (bends.sum(axis=1)[:, None] * squares - 2 * moves * (bends @ moves) + bends @ squares).T @ moves
    own = mixed.diagonal()
    return np.asarray(own[:, None] - own - 3 * (mixed - mixed.T))


def _mean(values: Floats) -> Floats:
    return (values[:, None] + values) / 2


def _fewer(values: Floats) -> Floats:
    return np.minimum(values[:, None], values)
