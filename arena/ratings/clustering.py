"""How far whole deals stray from the fit: the middle of the sandwich estimator, with deals as clusters.

Liang and Zeger, "Longitudinal data analysis using generalized linear models", Biometrika 73 (1986).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.ratings.bradley_terry import chance
from arena.ratings.groups import Group
from arena.ratings.matrices import SMALL, CellSums, Floats, Integers, Matrix, among, matrix_of
from arena.ratings.results import Batch, Results

_DENSE_CELLS = 16  # For each seat played. Up to here, a table of all deals by all players is quicker than sorting.


class Scatter(NamedTuple):
    """Sums over deals. A player's surprise in a deal is the pairs that it won, less those that the fit expects."""

    products: Matrix  # Of the surprises of each two players.
    deals: Floats  # How many each player had.
    seats: Floats  # The mean size of each player's tables.

    def among(self, members: Integers) -> "Scatter":
        if len(members) == len(self.deals):
            return self
        return Scatter(among(self.products, members), self.deals[members], self.seats[members])


def scatter_by_deal(results: Results, strengths: Floats, groups: Sequence[Group] = ()) -> Scatter:
    """Sum the surprises. Each pair has the weight that it has in `groups`."""
    side = results.count + 1
    weights = _weights_of_pairs(groups, results.groups, side)
    padded, products = np.append(strengths, 0), DealProducts(side)
    expected = chance(padded[:, None] - padded).ravel() if side <= SMALL else None  # It is quicker to look up.
    deals, games, seats = np.zeros((3, side))
    for batch in results.batches():
        taken = batch.players < results.count
        surprises = _surprises(batch, padded, expected, weights, full=bool(taken.all()))
        if batch.emphasis is not None:
            surprises *= batch.emphasis
        players = batch.players.ravel()
        copies = np.ones(len(batch.deals))
        if batch.weights is not None:
            copies = batch.weights
            surprises *= np.sqrt(copies)  # Independent copies add their squares.
        sizes = taken.sum(axis=0)
        played = np.tile(copies * (sizes > 1), len(taken))
        games += np.bincount(players, played, side)
        seats += np.bincount(players, (played.reshape(taken.shape) * sizes).ravel(), side)
        cells = (batch.deals * side + batch.players).ravel()
        deals += products.add(cells, surprises.ravel(), played)
    return Scatter(products.total()[:-1, :-1], deals[:-1], (seats / np.where(games > 0, games, 1))[:-1])


def _weights_of_pairs(groups: Sequence[Group], plain: Sequence[Group], side: int) -> Matrix | None:
    """Return the weights that `groups` add to the `plain` ones, which only sum up the emphasis of the games."""
    if all(pairs.weights is None for _, pairs in groups):
        return None
    parts = [
        (members[pairs.first], members[pairs.second], pairs.weighted(pairs.met) / before.pairs.weighted(pairs.met))
        for (members, pairs), before in zip(groups, plain, strict=True)
    ]
    upper = matrix_of(side, *map(np.concatenate, zip(*parts, strict=True)))
    return upper + upper.T


def _surprises(batch: Batch, strengths: Floats, expected: Floats | None, weights: Matrix | None, full: bool) -> Floats:
    """Each seat's surprise in each game. A pair of one player's own seats cancels when they are summed."""
    surprises, count = np.zeros(batch.players.shape), len(strengths) - 1
    for seat, cells, wins in batch.pairs(count):
        if expected is None:
            wins -= chance(strengths[batch.players[seat]] - strengths[batch.players[seat + 1 :]])
        else:
            wins -= expected.take(cells)
        if weights is not None:
            wins *= weights[np.divmod(cells.ravel(), count + 1)].reshape(cells.shape)
        elif not full:
            wins *= (batch.players[seat] < count) & (batch.players[seat + 1 :] < count)
        surprises[seat] += wins.sum(axis=0)
        surprises[seat + 1 :] -= wins
    return surprises


class PairSquares(NamedTuple):
    """Sums over deals, in the row of each pair's lower-numbered player. Its lead is its wins minus its losses."""

    leads: Matrix  # Of the squared lead,
    mixed: Matrix  # the lead times the meetings,
    meetings: Matrix  # and the squared meetings.


def pair_squares(results: Results) -> PairSquares:
    """Sum up how each pair's result varies from deal to deal."""
    side = results.count + 1
    sums = [CellSums(side) for _ in PairSquares._fields]
    for batch in results.batches():
        packed = []  # Each meeting's deal, pair and half-wins in one number, because sorting those is quickest.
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
        for total, figure in zip(sums, (lead * lead, lead * met, met * met), strict=True):
            total.add(cell, figure * copies)  # Independent copies add their squares.
    return PairSquares(*(total.total()[:-1, :-1] for total in sums))


class DealProducts:
    """For each two of `count` players: the sum, over deals, of the product of their figures in the deal."""

    def __init__(self, count: int) -> None:
        self._half = CellSums(count)  # The rest is its transpose.

    def add(self, cells: Integers, figures: Floats, copies: Floats) -> Floats:
        """Take whole deals, and count each player's. A cell is a place in a table of deals by players."""
        side = self._half.count
        size = (int(cells.max()) // side + 1) * side
        if side <= SMALL and size <= _DENSE_CELLS * len(cells):
            table = np.bincount(cells, figures, size).reshape(-1, side)
            self._half.add_all(table.T @ table / 2)
            present = np.zeros(size)
            np.maximum.at(present, cells, copies)
            return np.ones(len(table)) @ present.reshape(-1, side)

        used, places = np.unique(cells, return_inverse=True)
        deals, players = np.divmod(used, side)
        sums = np.bincount(places, figures)
        self._half.add(players * (side + 1), sums * sums / 2)
        first = np.arange(len(used))
        for gap in range(1, side):  # The players of a deal are neighbours in `used`.
            first = first[first + gap < len(used)]
            first = first[deals[first] == deals[first + gap]]
            if not len(first):
                break
            self._half.add(players[first] * side + players[first + gap], sums[first] * sums[first + gap])
        present = np.zeros(len(used))
        np.maximum.at(present, places, copies)
        return np.bincount(players, present, side).astype(float)

    def total(self) -> Matrix:
        half = self._half.total()
        return half + half.T
