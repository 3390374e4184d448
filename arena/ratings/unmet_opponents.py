"""What a player would have scored at the tables that it lacks, and how wrong that guess may be.

A score is taken to be the player's own level, plus an effect of each opponent, plus a matchup effect that is particular
to the table. The opponents' effects are fitted by least squares. Matchup effects cannot be seen at tables that were not
played. They are assumed to be as large as the spread of all scores, until the tables that were played show otherwise.
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.likelihood import Z_95, student_quantile
from arena.ratings.matrices import CellSums, Flags, Floats, Integers, dense
from arena.ratings.score_rows import mean_by

_ASSUMED_CELLS = 2.0  # The weight of the assumption that matchup effects are large.
_MOST_OUTSIDERS = 1000  # So many opponents outside the field get an effect of their own, and the rest share one.
_LEAST_DOUBT = 0.5  # An opponent may cost one player this share more, or less, than it costs the others.


class Cells(NamedTuple):
    """An item for each player at each table."""

    player: Integers
    opponents: Integers  # A column for each other seat.
    deals: Floats
    means: Floats


class FullRoundRobin(NamedTuple):
    """A full round-robin. The first two arrays are for all players, and the others for those that are estimated."""

    field: Flags
    group: Integers
    rivals: Integers  # How many others it would meet.
    fair: Floats  # How many seats each of those would have at its table, on average,
    itself: Floats  # and how many more it would have itself.
    cells: Floats  # How many cells it would have.

    def share(self, player: Integers, opponent: Integers) -> Floats:
        """Return how many seats each opponent would have at the player's table, on average."""
        is_rival = self.field[opponent] & (self.group[opponent] == self.group[player])
        return np.where(player == opponent, self.itself[player], self.fair[player] * is_rival)


def adjust_for_opponents(
    cells: Cells, weights: Floats, round_robin: FullRoundRobin, lacking: Flags, noise: Floats
) -> tuple[Floats, Floats]:
    """Return what to add to each cell for its opponents, and the covariance that the guess adds to the players' means.

    `lacking` says which players lack tables, and `noise` is the variance of each player's score at one table.
    """
    count, player, others = len(lacking), cells.player, cells.opponents.shape[1]
    if not (lacking := lacking & (np.bincount(player, minlength=count) > 0)).any():
        return np.zeros(len(player)), np.zeros((count, count))
    columns, size = _columns(cells.opponents, weights * lacking[player], count)
    wanted = np.zeros((count, size))
    wanted[:, :count] = round_robin.share(np.arange(count)[:, None], np.arange(count))
    surplus = (_sums(player[:, None], columns, weights, size)[:count] - wanted) * lacking[:, None]

    levels = mean_by(player, cells.means, 1, count)
    spread = _spread(cells, count)
    matchups = np.maximum(mean_by(player, (cells.means - levels[player]) ** 2, 1, count), spread)
    for _ in range(2):
        fit = _fit(cells, columns, size, spread / (matchups[player] + noise[player] / cells.deals), count)
        matchups, freedom = _matchup_variances(cells, fit, noise, spread)

    # One deal's stray includes its table's matchup effect, so the variance of the deals has that part already.
    is_outside = (wanted[player[:, None], columns] == 0).any(axis=1)
    fair = ~is_outside / round_robin.cells[player]
    unseen = np.bincount(player, (weights - fair) ** 2 - fair**2 - weights**2 * (cells.deals < 2), count)
    unseen = np.maximum(unseen + 1 / round_robin.cells, 0) + (others > 1) * (surplus**2).sum(axis=1) / others
    # A player that has met the milder opponents only may fare very differently against the harsher ones.
    doubt = np.maximum(matchups / max(others * fit.effects[:count].var(), spread / 100), _LEAST_DOUBT**2)
    own = lacking * (matchups * unseen + doubt * (surplus @ fit.effects) ** 2)
    covariance = spread * surplus @ fit.inverse @ surplus.T + np.diag(own)
    adjustments = ((wanted @ fit.effects)[player] - fit.effects[columns].sum(axis=1)) * lacking[player]
    return adjustments, covariance * (student_quantile(np.array(max(freedom, 4))) / Z_95) ** 2


class _Fit(NamedTuple):
    effects: Floats  # By column.
    inverse: Floats  # Their covariance, in units of the spread.
    residuals: Floats  # By cell.
    fitted: float  # How many degrees of freedom the effects have used.


def _fit(cells: Cells, columns: Integers, size: int, precision: Floats, count: int) -> _Fit:
    """Fit the opponents' effects. A prior with the variance of the spread settles what the tables leave open."""
    player = cells.player
    strays = cells.means - mean_by(player, cells.means, precision, count)[player]
    company = _sums(player[:, None], columns, precision, size)[:count]
    totals = np.maximum(np.bincount(player, precision, count), 1e-300)
    inverse = np.linalg.inv(_sums(columns, columns, precision, size) - company.T / totals @ company + np.eye(size))
    effects = inverse @ np.bincount(columns.ravel(), (precision * strays).repeat(columns.shape[1]), size)
    residuals = strays - effects[columns].sum(axis=1) + (company @ effects / totals)[player]
    return _Fit(effects, np.asarray(inverse, float), residuals, size - float(inverse.trace()))


def _matchup_variances(cells: Cells, fit: _Fit, noise: Floats, spread: float) -> tuple[Floats, float]:
    """Return the variance of each player's matchup effects, and the degrees of freedom of the estimate."""
    count = len(noise)
    spare = np.maximum(np.bincount(cells.player, minlength=count) - 1, 0)
    freedom = spare * max(1 - fit.fitted / max(spare.sum(), 1), 0)
    squares = np.bincount(cells.player, fit.residuals**2, count)
    excess = squares - freedom * noise * mean_by(cells.player, 1 / cells.deals, 1, count)
    # One player whose scores swing wildly must not set the variance for all.
    seen = max(np.clip(excess, -4 * spread * freedom, 4 * spread * freedom).sum(), 0)
    usual = (seen + _ASSUMED_CELLS * spread) / (freedom.sum() + _ASSUMED_CELLS)
    own = (excess + _ASSUMED_CELLS * usual) / (freedom + _ASSUMED_CELLS)
    return np.maximum(own, usual), float(freedom.sum() + _ASSUMED_CELLS)


def _spread(cells: Cells, count: int) -> float:
    """Return the variance of the cells' means, in a way that a few players with vast scores do not change."""
    squares = (cells.means - np.median(cells.means)) ** 2
    by_player = mean_by(cells.player, squares, 1, count)
    if not by_player.any():
        return 1e-24 * max(float(np.abs(cells.means).max()) ** 2, 1e-100)
    usual = np.quantile(by_player[by_player > 0], 0.5, method="lower")
    return float(np.minimum(squares, 100 * usual).mean())


def _columns(opponents: Integers, weights: Floats, count: int) -> tuple[Integers, int]:
    """Give a column to each estimated player, and to the other opponents that weigh most. Return their number too."""
    mass = np.bincount(opponents.ravel(), weights.repeat(opponents.shape[1]) + 1e-12, count)
    outsiders = count + np.argsort(-mass[count:])[: min(np.count_nonzero(mass[count:]), _MOST_OUTSIDERS)]
    column = np.full(len(mass), count + len(outsiders))
    column[:count], column[outsiders] = np.arange(count), count + np.arange(len(outsiders))
    return column[opponents], count + len(outsiders) + 1


def _sums(rows: Integers, columns: Integers, weights: Floats, size: int) -> Floats:
    """Return a square matrix that has each cell's weight added at each of its rows and columns."""
    sums = CellSums(size)
    for row in rows.T.astype(np.intp):
        for column in columns.T:
            sums.add(row * size + column, weights)
    return dense(sums.total())
