"""Mean scores at tables of two or more, estimated for a full round-robin of the field.

A *cell* is one player at one table, with all the deals that it played there. If a player has sat at every table of the
round-robin, those cells count equally and no others count. Otherwise its cells are weighted so that each opponent has
its fair share, as far as that is possible, and `unmet_opponents.py` estimates the rest.
"""

from math import comb, gcd
from typing import NamedTuple

import numpy as np

from arena.ratings.clustering import DealProducts
from arena.ratings.matrices import Flags, Floats, Integers, dense
from arena.ratings.results import row_checksums
from arena.ratings.score_rows import ScoreEstimates, ScoreRows, mean_by, sum_by
from arena.ratings.unmet_opponents import Cells, FullRoundRobin, adjust_for_opponents

_WEIGHT_BALANCING_ITERATIONS = 12
_MIN_UNMET_OPPONENT_SHARE = 1e-6  # This keeps the share of an opponent outside the field above zero.
_MAX_ROUND_ROBIN_TABLES = 10**15
_SCORES_PER_BATCH = 1 << 16


def estimate_at_tables(rows: ScoreRows, count: int, field: Flags, group: Integers) -> ScoreEstimates:
    """Estimate the mean score that each of players 0 to `count` - 1 would get in a full round-robin of the field.

    Players with higher numbers are only opponents, and are not in the field.
    """
    cells, seats = _group_scores_by_player_and_table(rows, count)
    round_robin = _describe_full_round_robin(rows.players.shape[1], count, field, group)
    weights, lacking = _weight_tables_for_round_robin(cells, round_robin)
    player, cell, is_single = cells.player[seats.cell], seats.cell, cells.deals < 2
    squares = sum_by(player, seats.evidence * (seats.scores - cells.means[cell]) ** 2 * ~is_single[cell], count)
    noise = squares / np.maximum(sum_by(cells.player, (cells.deals - 1) * ~is_single, count), 1)
    adjustments, unknown = adjust_for_opponents(cells, weights, round_robin, lacking, noise)
    means = sum_by(cells.player, weights * (cells.means + adjustments), count).clip(
        rows.scores.min(), rows.scores.max()
    )

    # A residual is measured from its cell's mean. In a cell with one deal, the opponents' effect counts as noise.
    residuals = seats.scores - np.where(is_single, means[cells.player] - adjustments, cells.means)[cell]
    residuals[np.abs(residuals) < 1e-11 * mean_by(player, np.abs(seats.scores), 1, count)[player]] = 0
    residuals *= np.sqrt(seats.evidence)
    each, counts = weights / cells.deals, weights > 0
    covariance, third, deals = _clustered_residual_moments(
        player, residuals * each[cell], seats.deals, seats.evidence * counts[cell], count
    )
    own_seats = 1 + (cells.opponents == cells.player[:, None]).sum(axis=1)
    fitted = sum_by(cells.player, (counts & ~is_single) / own_seats, count).round()
    freedom = deals - fitted - (sum_by(cells.player, counts & is_single, count) > 0)
    scale = np.sqrt(deals / np.maximum(freedom, 1))
    covariance *= scale[:, None] * scale

    # A cell of a few deals can have a large weight and happen to vary little. The player's pooled variance is a floor.
    evenly = 1 / np.maximum(sum_by(cells.player, cells.deals * counts, count), 1)
    floor = mean_by(player, residuals**2, counts[cell], count) * (sum_by(cells.player, weights * each, count) - evenly)
    covariance[np.diag_indices(count)] = np.maximum(covariance.diagonal(), floor * scale**2)
    return ScoreEstimates(np.where(deals > 0, means, np.nan), covariance + unknown, third * scale**3, deals, freedom)


class _ScoresBySeat(NamedTuple):
    """The individual scores of the players being estimated, with one item for each of their seats in each deal."""

    cell: Integers
    scores: Floats
    deals: Integers
    evidence: Floats


def _group_scores_by_player_and_table(rows: ScoreRows, count: int) -> tuple[Cells, _ScoresBySeat]:
    """Group the scores into cells, one for each player at each table. Return the cells and the individual scores.

    The seating order makes no difference. A player with two seats at a table has two cells.
    """
    size, order = rows.players.shape[1], np.argsort(rows.players, axis=1, kind="stable")
    players, scores = np.take_along_axis(rows.players, order, 1), np.take_along_axis(rows.scores, order, 1)
    _, firsts, table = np.unique(row_checksums(players), return_index=True, return_inverse=True)
    row, place = np.nonzero(players < count)
    used, cell = np.unique(table[row] * size + place, return_inverse=True)
    seats = _ScoresBySeat(cell, scores[row, place], rows.deals[row], rows.evidence[row])
    at, own = np.divmod(used, size)
    opponents = players[firsts[at, None], (own[:, None] + np.arange(1, size)) % size]
    deals = sum_by(cell, seats.evidence, len(used)).round(9)
    means = mean_by(cell, seats.scores, seats.evidence, len(used))
    return Cells(players[firsts[at], own], opponents, deals, means), seats


def _describe_full_round_robin(seats: int, count: int, field: Flags, group: Integers) -> FullRoundRobin:
    """Describe the full round-robin that each player would play against the field of its group.

    If the field is smaller than a table, its bots take turns to fill the spare seats.
    """
    bots = np.bincount(group[field] + 1, minlength=group.max() + 2)[group[:count] + 1] + ~field[:count]
    each, spare = np.divmod(seats, bots)
    itself = (spare * (each + 1) ** 2 + (bots - spare) * each**2) / seats - 1
    tables = {
        size: min(comb(size - 1, seats - 1), _MAX_ROUND_ROBIN_TABLES) if size > seats else seats // gcd(size, seats)
        for size in set(bots.tolist())
    }
    fair = (seats - 1 - itself) / np.maximum(bots - 1, 1)
    return FullRoundRobin(
        field, group, bots - 1, fair, itself, np.array([tables[size] for size in bots.tolist()], float)
    )


def _weight_tables_for_round_robin(cells: Cells, round_robin: FullRoundRobin) -> tuple[Floats, Flags]:
    """Return each cell's weight in its player's mean, and a mask of the players who missed some tables of the
    round-robin.

    Each player's weights add up to 1.
    """
    count, player, seats = len(round_robin.rivals), cells.player, cells.opponents.shape[1] + 1
    is_rival = round_robin.field[cells.opponents] & (cells.opponents != player[:, None])
    rivals = (np.diff(np.sort(np.where(is_rival, cells.opponents, -1)), prepend=-1) != 0).sum(axis=1)
    belongs = (is_rival | (cells.opponents == player[:, None])).all(axis=1)
    belongs &= rivals == np.minimum(round_robin.rivals[player], seats - 1)
    is_alone = round_robin.rivals == 0  # A player without rivals is scored against the opponents that it had.
    lacking = (np.bincount(player, belongs, count) < round_robin.cells) & ~is_alone
    weights = np.where((lacking | is_alone)[player], cells.deals, belongs)
    if (these := lacking[player]).any():
        weights[these] = _weights_to_balance_opponents(Cells(*(column[these] for column in cells)), round_robin)
    return weights / np.bincount(player, weights)[player], lacking


def _weights_to_balance_opponents(cells: Cells, round_robin: FullRoundRobin) -> Floats:
    """Return cell weights that bring each opponent close to its share in a round-robin, by iterative proportional
    fitting.

    The shares of opponents that a player never met are divided among those that it did meet.
    """
    count, others = len(round_robin.rivals), cells.opponents.shape[1]
    pairs, pair = np.unique(
        cells.player[:, None].astype(np.int64) * len(round_robin.field) + cells.opponents, return_inverse=True
    )
    player, opponent = np.divmod(pairs, len(round_robin.field))
    wanted = round_robin.share(player, opponent)
    missing = np.maximum(others - np.bincount(player, wanted, count), _MIN_UNMET_OPPONENT_SHARE)
    wanted += missing[player] / np.bincount(player)[player]
    pair, weights = pair.reshape(cells.opponents.shape), cells.deals.copy()
    for _ in range(1 if others == 1 else _WEIGHT_BALANCING_ITERATIONS):
        weights *= np.exp(np.log(wanted / np.bincount(pair.ravel(), weights.repeat(others)))[pair].mean(axis=1))
    return weights


def _clustered_residual_moments(
    players: Integers, residuals: Floats, deals: Integers, evidence: Floats, count: int
) -> tuple[Floats, Floats, Floats]:
    """Return the covariance matrix and third moments of the players' residuals, clustered by deal, and their deal
    counts.
    """
    products, (cubes, own_deals) = DealProducts(count), np.zeros((2, count))
    numbers = np.unique(deals, return_inverse=True)[1]
    order = np.argsort(numbers, kind="stable")
    cuts = np.unique(np.searchsorted(numbers[order], numbers[order][::_SCORES_PER_BATCH]))
    for these in np.split(order, cuts[1:]):
        cells = (numbers[these] - numbers[these[0]]) * count + players[these]
        own_deals += products.add(cells, residuals[these], evidence[these])
        used, places = np.unique(cells, return_inverse=True)
        cubes += np.bincount(used % count, np.bincount(places, residuals[these]) ** 3, count)
    return dense(products.total()), cubes, own_deals.round(9)
