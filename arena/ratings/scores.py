"""Mean scores with their intervals. Deals are the unit of evidence, as they are for Elo."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import comb

import numpy as np

from arena.ratings.clustering import DealProducts
from arena.ratings.intervals import Ratings, places_among
from arena.ratings.likelihood import Z_95, student_quantile
from arena.ratings.matrices import Floats, Integers, dense
from arena.ratings.opponents import opponent_bias
from arena.ratings.results import row_checksums

FEWEST_DEALS = 5  # With fewer, a bot has no interval and is told apart from nobody.
LARGEST_SCORE = 1e50  # A larger one counts as this, so that sums of cubes stay finite.
_EVEN = 2  # Tables are near even if none has more than this many times the deals of another.
_CELLS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class MeanScores(Ratings):
    """Two players are `apart` only by the part of a lead that their opponents do not explain."""

    _unfair: Floats = field(repr=False)

    def unfair_leads(self, players: Sequence[int]) -> Floats:
        """By pair: what its opponents gave the first, where that is beyond chance."""
        places = self._place[list(players)]
        return np.asarray(self._unfair[np.ix_(places, places)], float)


def mean_scores(
    circles: Integers,
    scores: Floats,
    deals: Integers,
    group: Integers,
    bounds: tuple[float, float],
    z: float = Z_95,
    measured: Sequence[int] | None = None,
) -> MeanScores:
    """A row is one deal at one table: its players, and each one's mean score over the rotations.

    Rows with one label in `deals` share their luck. Players are told apart only within a `group`, which is as in
    `Ratings`. `bounds` are the lowest and the highest score of any game. `z` is as for `rate_players`. By default
    all players are `measured`.
    """
    count, players = len(group), circles.ravel()
    tables = _even_tables(circles)
    sizes = np.bincount(tables)[tables] if tables is not None else np.ones(len(circles))
    weights = (1 / sizes).repeat(circles.shape[1])
    with np.errstate(invalid="ignore"):
        totals = np.bincount(players, weights, count)
        means = np.bincount(players, weights * scores.ravel(), count) / totals
        # By player, the error of floating point. It follows that player's own scores, however vast another's are.
        rounding = 1e-11 * np.bincount(players, weights * np.abs(scores.ravel()), count) / totals

    # A score strays from the bot's mean at its table, if the tables are no matter of chance, or else from its mean.
    named = players if tables is None else (tables[:, None] * count + circles).ravel()
    cells, cell = np.unique(named, return_inverse=True)
    strays = scores.ravel() - (np.bincount(cell, scores.ravel()) / np.bincount(cell))[cell]
    strays[np.abs(strays) < rounding[players]] = 0
    chosen = np.arange(count) if measured is None else np.unique(np.asarray(measured, np.intp))
    place = places_among(count, chosen)
    covariance, third, own_deals = _moments(place[circles], strays * weights / totals[players], deals, len(chosen))
    freedom = own_deals - np.bincount(cells % count, minlength=count)[chosen]
    known = (own_deals >= FEWEST_DEALS) & (freedom >= FEWEST_DEALS - 1)
    freedom = np.where(known, freedom, FEWEST_DEALS)
    scale = np.sqrt(own_deals / freedom)
    covariance *= scale[:, None] * scale

    mean, own, rounding, groups = means[chosen], covariance.diagonal(), rounding[chosen], group[chosen]
    least, most = _ends(mean, own, third * scale**3, student_quantile(freedom))
    # Where every deal gave the same, 3 in as many might still give anything: the rule of three.
    unseen = np.where(own > 0, 0, 3 / np.maximum(own_deals, 3))
    low, high = np.full((2, count), np.nan)
    low[chosen] = np.where(known, least - unseen * (mean - bounds[0]), np.nan)
    high[chosen] = np.where(known, most + unseen * (bounds[1] - mean), np.nan)

    spread = np.sqrt(np.maximum(own[:, None] + own - 2 * covariance, 0))
    reach = student_quantile(np.minimum(freedom[:, None], freedom), z) * spread + rounding[:, None] + rounding
    comparable = known[:, None] & known & (groups[:, None] == groups) & (groups >= 0)
    bias = opponent_bias(circles, scores - means[circles], 1 / sizes, count, chosen)
    above = comparable & (mean[:, None] - mean - np.maximum(bias, 0) > reach)
    unfair = np.where(comparable & (bias > reach), bias, 0)
    return MeanScores(means, low, high, group, place, np.pad(above, (0, 1)), np.pad(unfair, (0, 1)))


def _even_tables(circles: Integers) -> Integers | None:
    """Each row's table, if every possible table was played, and about equally often. They then count equally."""
    ordered = np.sort(circles, axis=1)
    _, firsts, tables, sizes = np.unique(
        row_checksums(ordered), return_index=True, return_inverse=True, return_counts=True
    )
    players, seats = len(np.unique(circles)), circles.shape[1]
    without_twins = np.all(np.diff(ordered[firsts], axis=1) > 0, axis=1).sum()
    is_whole = without_twins == comb(players, seats)
    return tables if len(sizes) and is_whole and sizes.min() > 1 and sizes.max() <= _EVEN * sizes.min() else None


def _moments(circles: Integers, strays: Floats, deals: Integers, measured: int) -> tuple[Floats, Floats, Floats]:
    """Of the players' strays, summed in each deal: their products, their cubes, and how many each player has.

    All players who are not measured have the number `measured`.
    """
    count = measured + 1
    products, (cubes, own_deals) = DealProducts(count), np.zeros((2, count))
    numbers = np.unique(deals, return_inverse=True)[1]
    order = np.argsort(numbers, kind="stable")
    cuts = np.unique(np.searchsorted(numbers[order], numbers[order][:: max(1, _CELLS_AT_ONCE // circles.shape[1])]))
    for rows in np.split(order, cuts[1:]) if len(order) else ():
        cells = ((numbers[rows] - numbers[rows[0]])[:, None] * count + circles[rows]).ravel()
        these = strays.reshape(circles.shape)[rows].ravel()
        own_deals += products.add(cells, these, np.ones(len(cells)))
        used, places = np.unique(cells, return_inverse=True)
        cubes += np.bincount(used % count, np.bincount(places, these) ** 3, count)
    return dense(products.total())[:-1, :-1], cubes[:-1], own_deals[:-1]


def _ends(means: Floats, variance: Floats, third: Floats, quantile: Floats) -> tuple[Floats, Floats]:
    """Student's interval, with the end on the side of the long tail moved out.

    Where large scores are rare, a sample that lacks them has both too low a mean and too small a variance. The move
    is the first term of the Cornish-Fisher expansion for Student's ratio.
    """
    error = np.sqrt(variance)
    skew = third / np.where(error > 0, error, 1) ** 3
    move = skew * (2 * quantile**2 + 1) / 6
    return means - error * (quantile - np.minimum(move, 0)), means + error * (quantile + np.maximum(move, 0))
