"""Estimates of what a player would have scored at the tables that it never played, and the error of those estimates.

A score is modelled as the player's own level, plus an effect of each opponent, plus a matchup effect that is particular
to the table. The opponents' effects are fitted by ridge regression. Matchup effects cannot be observed at tables that
were not played. Their variance is assumed to equal that of all scores, until the tables that were played show
otherwise.
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.likelihood import Z_95, student_quantile
from arena.ratings.matrices import CellSums, Flags, Floats, Integers, dense
from arena.ratings.score_rows import mean_by

_MATCHUP_VARIANCE_PRIOR_WEIGHT = (
    2.0  # This is the weight, in cells, of the prior assumption that matchup effects are large.
)
_MAX_OUTSIDE_OPPONENTS_FITTED = (
    1000  # This many opponents outside the field get an effect of their own. The rest share one effect.
)
# An opponent's effect on one player may differ by at least this share from its effect on the others.
_MIN_OPPONENT_EFFECT_RELATIVE_ERROR = 0.5


class Cells(NamedTuple):
    """The mean score and number of deals of each player at each table. One such combination is called a cell."""

    player: Integers
    opponents: Integers  # A column for each other seat.
    deals: Floats
    means: Floats


class FullRoundRobin(NamedTuple):
    """The opponents and tables that each player would have in a full round-robin.

    `field` and `group` cover all players. The other arrays cover only the players being estimated.
    """

    field: Flags
    group: Integers
    rivals: Integers  # The number of other players that the player would meet.
    fair: Floats  # The mean number of seats that each of those would have at the player's table.
    itself: Floats  # The mean number of further seats that the player itself would have.
    cells: Floats  # The number of cells that the player would have.

    def share(self, player: Integers, opponent: Integers) -> Floats:
        """Return how many seats each opponent would have at the player's table, on average."""
        is_rival = self.field[opponent] & (self.group[opponent] == self.group[player])
        return np.where(player == opponent, self.itself[player], self.fair[player] * is_rival)


def adjust_for_opponents(
    cells: Cells, weights: Floats, round_robin: FullRoundRobin, lacking: Flags, noise: Floats
) -> tuple[Floats, Floats]:
    """Estimate how the players' scores would change if they had met the opponents of a full round-robin.

    Return the amount to add to each cell's mean, and the covariance that this estimate adds to the players' means.
    `lacking` marks the players who missed some tables. `noise` is the variance of each player's score at one table.
    """
    count, player, others = len(lacking), cells.player, cells.opponents.shape[1]
    if not (lacking := lacking & (np.bincount(player, minlength=count) > 0)).any():
        return np.zeros(len(player)), np.zeros((count, count))
    columns, size = _assign_regression_columns(cells.opponents, weights * lacking[player], count)
    wanted = np.zeros((count, size))
    wanted[:, :count] = round_robin.share(np.arange(count)[:, None], np.arange(count))
    surplus = (_weighted_cooccurrence_matrix(player[:, None], columns, weights, size)[:count] - wanted) * lacking[
        :, None
    ]

    levels = mean_by(player, cells.means, 1, count)
    score_variance = _robust_score_variance(cells, count)
    matchups = np.maximum(mean_by(player, (cells.means - levels[player]) ** 2, 1, count), score_variance)
    for _ in range(2):
        fit = _fit_opponent_effects(
            cells, columns, size, score_variance / (matchups[player] + noise[player] / cells.deals), count
        )
        matchups, freedom = _estimate_matchup_variances(cells, fit, noise, score_variance)

    # The residual of a cell with one deal includes its matchup effect, so the deals' variance already has that part.
    is_outside = (wanted[player[:, None], columns] == 0).any(axis=1)
    fair = ~is_outside / round_robin.cells[player]
    unseen = np.bincount(player, (weights - fair) ** 2 - fair**2 - weights**2 * (cells.deals < 2), count)
    unseen = np.maximum(unseen + 1 / round_robin.cells, 0) + (others > 1) * (surplus**2).sum(axis=1) / others
    # A player that has met only the easier opponents may do very differently against the harder ones.
    relative_variance = np.maximum(
        matchups / max(others * fit.effects[:count].var(), score_variance / 100), _MIN_OPPONENT_EFFECT_RELATIVE_ERROR**2
    )
    own = lacking * (matchups * unseen + relative_variance * (surplus @ fit.effects) ** 2)
    covariance = score_variance * surplus @ fit.inverse @ surplus.T + np.diag(own)
    adjustments = ((wanted @ fit.effects)[player] - fit.effects[columns].sum(axis=1)) * lacking[player]
    return adjustments, covariance * (student_quantile(np.array(max(freedom, 4))) / Z_95) ** 2


class _OpponentEffectsFit(NamedTuple):
    """The fitted effect of each opponent on a player's score, with the covariance and residuals of the regression."""

    effects: Floats  # One effect for each column of the regression.
    inverse: Floats  # The covariance of the effects, divided by the variance of the scores.
    residuals: Floats  # One residual for each cell.
    fitted: float  # The effective degrees of freedom that the effects use.


def _fit_opponent_effects(
    cells: Cells, columns: Integers, size: int, precision: Floats, count: int
) -> _OpponentEffectsFit:
    """Fit each opponent's effect on a player's score, by ridge regression.

    The ridge is a prior with the variance of the scores. It decides any effects that the games leave undetermined.
    """
    player = cells.player
    centred_means = cells.means - mean_by(player, cells.means, precision, count)[player]
    opponent_weights = _weighted_cooccurrence_matrix(player[:, None], columns, precision, size)[:count]
    totals = np.maximum(np.bincount(player, precision, count), 1e-300)
    inverse = np.linalg.inv(
        _weighted_cooccurrence_matrix(columns, columns, precision, size)
        - opponent_weights.T / totals @ opponent_weights
        + np.eye(size)
    )
    effects = inverse @ np.bincount(columns.ravel(), (precision * centred_means).repeat(columns.shape[1]), size)
    residuals = centred_means - effects[columns].sum(axis=1) + (opponent_weights @ effects / totals)[player]
    return _OpponentEffectsFit(effects, np.asarray(inverse, float), residuals, size - float(inverse.trace()))


def _estimate_matchup_variances(
    cells: Cells, fit: _OpponentEffectsFit, noise: Floats, score_variance: float
) -> tuple[Floats, float]:
    """Estimate the variance of each player's matchup effects. Return those, and the estimate's degrees of freedom."""
    count = len(noise)
    spare = np.maximum(np.bincount(cells.player, minlength=count) - 1, 0)
    freedom = spare * max(1 - fit.fitted / max(spare.sum(), 1), 0)
    squares = np.bincount(cells.player, fit.residuals**2, count)
    excess = squares - freedom * noise * mean_by(cells.player, 1 / cells.deals, 1, count)
    # Clipping keeps one player whose scores vary wildly from setting the variance for all.
    seen = max(np.clip(excess, -4 * score_variance * freedom, 4 * score_variance * freedom).sum(), 0)
    usual = (seen + _MATCHUP_VARIANCE_PRIOR_WEIGHT * score_variance) / (freedom.sum() + _MATCHUP_VARIANCE_PRIOR_WEIGHT)
    own = (excess + _MATCHUP_VARIANCE_PRIOR_WEIGHT * usual) / (freedom + _MATCHUP_VARIANCE_PRIOR_WEIGHT)
    return np.maximum(own, usual), float(freedom.sum() + _MATCHUP_VARIANCE_PRIOR_WEIGHT)


def _robust_score_variance(cells: Cells, count: int) -> float:
    """Return a robust variance of the cells' mean scores, which a few players with huge scores do not inflate."""
    squares = (cells.means - np.median(cells.means)) ** 2
    by_player = mean_by(cells.player, squares, 1, count)
    if not by_player.any():
        return 1e-24 * max(float(np.abs(cells.means).max()) ** 2, 1e-100)
    usual = np.quantile(by_player[by_player > 0], 0.5, method="lower")
    return float(np.minimum(squares, 100 * usual).mean())


def _assign_regression_columns(opponents: Integers, weights: Floats, count: int) -> tuple[Integers, int]:
    """Map each opponent to a column of the regression. Return the mapped opponents and the number of columns.

    Each estimated player has its own column, and so do the other opponents with the most weight. The rest share one.
    """
    mass = np.bincount(opponents.ravel(), weights.repeat(opponents.shape[1]) + 1e-12, count)
    outsiders = count + np.argsort(-mass[count:])[: min(np.count_nonzero(mass[count:]), _MAX_OUTSIDE_OPPONENTS_FITTED)]
    column = np.full(len(mass), count + len(outsiders))
    column[:count], column[outsiders] = np.arange(count), count + np.arange(len(outsiders))
    return column[opponents], count + len(outsiders) + 1


def _weighted_cooccurrence_matrix(rows: Integers, columns: Integers, weights: Floats, size: int) -> Floats:
    """Return a square matrix in which each cell's weight is added at every combination of its `rows` and `columns`."""
    sums = CellSums(size)
    for row in rows.T.astype(np.intp):
        for column in columns.T:
            sums.add(row * size + column, weights)
    return dense(sums.total())
