"""Sums of residuals with each deal as one cluster: the middle term (the "meat") of the sandwich estimator.

Liang and Zeger, "Longitudinal data analysis using generalized linear models", Biometrika 73 (1986).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.ratings.bradley_terry import win_probability
from arena.ratings.matrices import MAX_SMALL_FIELD, CellSums, Floats, Integers, Matrix, among, matrix_of
from arena.ratings.pairs import Group
from arena.ratings.results import Batch, Results

# Up to this many cells for each seat played, a dense array of deals by players is quicker than sorting.
_MAX_DENSE_CELLS_PER_SEAT = 16


class ClusterSums(NamedTuple):
    """The cross-products of the players' residuals, summed over deals, for the sandwich estimator.

    A player's residual in a deal is the number of pairwise comparisons that it won, minus the number that the fit
    expects.
    """

    products: Matrix  # For each two players, the sum over deals of the product of their residuals.
    deals: Floats  # The number of deals that each player played.
    seats: Floats  # The mean number of seats at each player's tables.

    def among(self, members: Integers) -> "ClusterSums":
        """Return the sums for these players only."""
        if len(members) == len(self.deals):
            return self
        return ClusterSums(among(self.products, members), self.deals[members], self.seats[members])


def sum_residuals_by_deal(results: Results, strengths: Floats, groups: Sequence[Group] = ()) -> ClusterSums:
    """Compute each player's residual in each deal, and sum their cross-products over all deals.

    If `groups` is given, each pair has the weight that it has there.
    """
    side = results.count + 1
    weights = _relative_pair_weights(groups, results.groups, side)
    padded, products = np.append(strengths, 0), DealProducts(side)
    # In a small field, looking up the expected wins is quicker than computing them for every game.
    expected = win_probability(padded[:, None] - padded).ravel() if side <= MAX_SMALL_FIELD else None
    deals, games, seats = np.zeros((3, side))
    for batch in results.batches():
        taken = batch.players < results.count
        residuals = _residuals_by_seat(batch, padded, expected, weights, all_seats_taken=bool(taken.all()))
        if batch.emphasis is not None:
            residuals *= batch.emphasis
        players = batch.players.ravel()
        copies = np.ones(len(batch.deals))
        if batch.weights is not None:
            copies = batch.weights
            residuals *= np.sqrt(copies)  # The squares of independent copies add up.
        sizes = taken.sum(axis=0)
        played = np.tile(copies * (sizes > 1), len(taken))
        games += np.bincount(players, played, side)
        seats += np.bincount(players, (played.reshape(taken.shape) * sizes).ravel(), side)
        cells = (batch.deals * side + batch.players).ravel()
        deals += products.add(cells, residuals.ravel(), played)
    return ClusterSums(products.total()[:-1, :-1], deals[:-1], (seats / np.where(games > 0, games, 1))[:-1])


def _relative_pair_weights(groups: Sequence[Group], unweighted: Sequence[Group], side: int) -> Matrix | None:
    """Return a matrix of each pair's weight in `groups` divided by its weight in `unweighted`, or None without weights.

    Any weights in `unweighted` only reflect the games' emphasis, which the caller applies itself.
    """
    if all(pairs.weights is None for _, pairs in groups):
        return None
    parts = [
        (members[pairs.first], members[pairs.second], pairs.weighted(pairs.met) / before.pairs.weighted(pairs.met))
        for (members, pairs), before in zip(groups, unweighted, strict=True)
    ]
    upper = matrix_of(side, *map(np.concatenate, zip(*parts, strict=True)))
    return upper + upper.T


def _residuals_by_seat(
    batch: Batch, strengths: Floats, expected: Floats | None, weights: Matrix | None, all_seats_taken: bool
) -> Floats:
    """Return each seat's residual in each game: its pairwise wins minus the wins that the fit expects.

    If a player has two seats, the comparison between them cancels when its residuals are summed.
    """
    residuals, count = np.zeros(batch.players.shape), len(strengths) - 1
    for seat, cells, wins in batch.pairs(count):
        if expected is None:
            wins -= win_probability(strengths[batch.players[seat]] - strengths[batch.players[seat + 1 :]])
        else:
            wins -= expected.take(cells)
        if weights is not None:
            wins *= weights[np.divmod(cells.ravel(), count + 1)].reshape(cells.shape)
        elif not all_seats_taken:
            wins *= (batch.players[seat] < count) & (batch.players[seat + 1 :] < count)
        residuals[seat] += wins.sum(axis=0)
        residuals[seat + 1 :] -= wins
    return residuals


class PairSquares(NamedTuple):
    """Sums of squares, over deals, that measure how much each pair's result varies from deal to deal.

    A pair's sums are in the row of its lower-numbered player. That player's lead in a deal is its wins minus its
    losses.
    """

    leads: Matrix  # The sum of the squared leads.
    mixed: Matrix  # The sum of the lead times the number of meetings.
    meetings: Matrix  # The sum of the squared numbers of meetings.


def pair_squares(results: Results) -> PairSquares:
    """Compute the sums of squares that measure how much each pair's result varies from deal to deal."""
    side = results.count + 1
    sums = [CellSums(side) for _ in PairSquares._fields]
    for batch in results.batches():
        # Each meeting's deal, pair and half-wins are packed into one integer, because integers sort fastest.
        packed = []
        for seat, _, wins in batch.pairs(results.count):
            one, other = batch.players[seat], batch.players[seat + 1 :]
            pair = (batch.deals * side + np.minimum(one, other)) * side + np.maximum(one, other)
            packed.append((4 * pair + (2 * np.where(one < other, wins, 1 - wins)).astype(int)).ravel())
        if not packed:
            continue
        ordered = np.sort(np.concatenate(packed))
        starts = np.flatnonzero(np.diff(ordered >> 2, prepend=-1))
        met = np.diff(starts, append=len(ordered)).astype(float)
        lead, (deal, cell) = np.add.reduceat(ordered & 3, starts) - met, np.divmod(ordered[starts] >> 2, side**2)
        copies = 1 if batch.weights is None else batch.weights[np.searchsorted(batch.deals, deal)]
        for total, value in zip(sums, (lead * lead, lead * met, met * met), strict=True):
            total.add(cell, value * copies)  # The squares of independent copies add up.
    return PairSquares(*(total.total()[:-1, :-1] for total in sums))


class DealProducts:
    """An accumulator that sums, over deals, the product of each two players' totals in the deal."""

    def __init__(self, count: int) -> None:
        self._half = CellSums(count)  # The full matrix is this one plus its transpose.

    def add(self, cells: Integers, values: Floats, copies: Floats) -> Floats:
        """Add the values of some whole deals, and return how many of those deals each player played.

        `cells` gives each value's flat index in an array of deals by players. `copies` gives the number of independent
        deals that each value stands for.
        """
        side = self._half.count
        size = (int(cells.max()) // side + 1) * side
        if side <= MAX_SMALL_FIELD and size <= _MAX_DENSE_CELLS_PER_SEAT * len(cells):
            table = np.bincount(cells, values, size).reshape(-1, side)
            self._half.add_all(table.T @ table / 2)
            present = np.zeros(size)
            np.maximum.at(present, cells, copies)
            return np.ones(len(table)) @ present.reshape(-1, side)

        used, places = np.unique(cells, return_inverse=True)
        deals, players = np.divmod(used, side)
        sums = np.bincount(places, values)
        self._half.add(players * (side + 1), sums * sums / 2)
        first = np.arange(len(used))
        for gap in range(1, side):  # The players of one deal are adjacent in `used`.
            first = first[first + gap < len(used)]
            first = first[deals[first] == deals[first + gap]]
            if not len(first):
                break
            self._half.add(players[first] * side + players[first + gap], sums[first] * sums[first + gap])
        present = np.zeros(len(used))
        np.maximum.at(present, places, copies)
        return np.bincount(players, present, side).astype(float)

    def total(self) -> Matrix:
        """Return the symmetric matrix of summed products, with a row and a column for each player."""
        half = self._half.total()
        return half + half.T
