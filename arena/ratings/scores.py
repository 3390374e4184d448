"""Mean scores with confidence intervals. As for Elo ratings, the variance is clustered by deal."""

from collections.abc import Sequence

import numpy as np

from arena.ratings.likelihood import Z_95, student_quantile
from arena.ratings.matrices import Floats, Integers
from arena.ratings.ratings import Ratings, places_among
from arena.ratings.score_rows import MIN_DEALS_FOR_INTERVAL, ScoreRows
from arena.ratings.solo_scores import estimate_solo
from arena.ratings.table_scores import estimate_at_tables

MAX_SCORE_MAGNITUDE = 1e50  # A larger score is clipped to this, so that sums of cubes stay finite.


def mean_scores(
    rows: ScoreRows,
    group: Integers,
    bounds: tuple[float, float],
    z: float = Z_95,
    measured: Sequence[int] | None = None,
    field: Sequence[int] | None = None,
) -> Ratings:
    """Estimate the mean score that each `measured` player would have in a full round-robin of `field`.

    By default all players are measured, and they are the field. Players are compared only within a `group`, which is
    as in `Ratings`. `bounds` are the lowest and the highest score of any game. `z` is as for `rate_players`.
    """
    everybody = np.arange(len(group))
    is_measured = np.isin(everybody, everybody if measured is None else [*measured, *(field or ())])
    chosen, in_field = np.flatnonzero(is_measured), is_measured if field is None else np.isin(everybody, field)
    (value, low, high), place = np.full((3, len(group)), np.nan), places_among(len(group), chosen)
    if not len((rows := rows.having(chosen)).deals):
        return Ratings(value, low, high, group, place, np.zeros((len(chosen) + 1,) * 2, bool))

    order = np.argsort(~is_measured, kind="stable")  # The estimators number the measured players first.
    rows = rows._replace(players=np.argsort(order).astype(np.int32)[rows.players])
    if rows.players.shape[1] == 1:
        means, covariance, third, deals, freedom = estimate_solo(rows, len(chosen))
    else:
        means, covariance, third, deals, freedom = estimate_at_tables(rows, len(chosen), in_field[order], group[order])
    known = (deals >= MIN_DEALS_FOR_INTERVAL) & (freedom >= MIN_DEALS_FOR_INTERVAL - 1)
    freedom = np.where(known, freedom, MIN_DEALS_FOR_INTERVAL)

    rounding = 1e-11 * np.abs(means)
    own = np.where(covariance.diagonal() > rounding**2, covariance.diagonal(), 0)
    lower, upper = _skew_corrected_t_interval(means, own, third, student_quantile(freedom))
    # If all n deals gave the same score, 3 in n might still give any score. This is the rule of three.
    unseen = np.where(own > 0, 0, 3 / np.maximum(deals, 3))
    value[chosen] = means
    low[chosen] = np.where(known, lower - unseen * (means - bounds[0]), np.nan)
    high[chosen] = np.where(known, upper + unseen * (bounds[1] - means), np.nan)

    standard_error = np.sqrt(np.maximum(own[:, None] + own - 2 * covariance, 0))
    threshold = (
        student_quantile(np.minimum(freedom[:, None], freedom), z) * standard_error + rounding[:, None] + rounding
    )
    groups = group[chosen]
    comparable = known[:, None] & known & (groups[:, None] == groups) & (groups >= 0)
    return Ratings(value, low, high, group, place, np.pad(comparable & (means[:, None] - means > threshold), (0, 1)))


def _skew_corrected_t_interval(
    means: Floats, variance: Floats, third: Floats, quantile: Floats
) -> tuple[Floats, Floats]:
    """Return the lower and upper bounds of Student's t interval, extended on the side of the longer tail.

    Where large scores are rare, a sample that lacks them has both too low a mean and too small a variance. The
    extension is the first term of the Cornish-Fisher expansion of the t statistic.
    """
    error = np.sqrt(variance)
    skew = third / np.where(error > 0, error, 1) ** 3
    move = skew * (2 * quantile**2 + 1) / 6
    return means - error * (quantile - np.minimum(move, 0)), means + error * (quantile + np.maximum(move, 0))
