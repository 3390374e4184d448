"""How far whole deals stray from the fit: the middle of the sandwich estimator, with deals as clusters.

Liang and Zeger, "Longitudinal data analysis using generalized linear models", Biometrika 73 (1986).
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.bradley_terry import chance
from arena.ratings.results import Batch, Floats, Integers, Results

_DENSE_CELLS = 16  # For each seat played. Up to here, a table of all deals by all players is quicker than sorting.


class Scatter(NamedTuple):
    """Sums over deals. A player's surprise in a deal is the pairs that it won, less those that the fit expects."""

    products: Floats  # Of the surprises of each two players.
    deals: Floats  # How many each player had.
    seats: Floats  # The mean size of each player's tables.

    def among(self, members: Integers) -> "Scatter":
        return Scatter(self.products[np.ix_(members, members)], self.deals[members], self.seats[members])


def scatter_by_deal(results: Results, strengths: Floats) -> Scatter:
    side = results.count + 1
    expected = np.pad(chance(strengths[:, None] - strengths), (0, 1)).ravel()
    products = np.zeros((side, side))
    deals, games, seats = np.zeros((3, side))
    for batch in results.batches():
        taken = batch.players < results.count
        surprises = _surprises(batch, results.count, expected, full=bool(taken.all()))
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
        deals += add_deals(products, cells, surprises.ravel(), played)
    return Scatter(products[:-1, :-1], deals[:-1], (seats / np.where(games > 0, games, 1))[:-1])


def _surprises(batch: Batch, count: int, expected: Floats, full: bool) -> Floats:
    """Each seat's surprise in each game. A pair of one player's own seats cancels when they are summed."""
    surprises = np.zeros(batch.players.shape)
    for seat, cells, wins in batch.pairs(count):
        wins -= expected.take(cells)
        if not full:
            wins *= (batch.players[seat] < count) & (batch.players[seat + 1 :] < count)
        surprises[seat] += wins.sum(axis=0)
        surprises[seat + 1 :] -= wins
    return surprises


def add_deals(products: Floats, cells: Integers, surprises: Floats, copies: Floats) -> Floats:
    """Add to `products`, and count each player's deals. A cell is a place in a table of deals by players."""
    side = len(products)
    size = (int(cells.max()) // side + 1) * side
    if size <= _DENSE_CELLS * len(cells):
        table = np.bincount(cells, surprises, size).reshape(-1, side)
        products += table.T @ table
        present = np.zeros(size)
        np.maximum.at(present, cells, copies)
        return np.ones(len(table)) @ present.reshape(-1, side)

    used, places = np.unique(cells, return_inverse=True)
    deals, players = np.divmod(used, side)
    sums = np.bincount(places, surprises)
    flat = products.reshape(-1)
    np.add.at(flat, players * (side + 1), sums * sums)
    first = np.arange(len(used))
    for gap in range(1, side):  # The players of a deal are neighbours in `used`.
        first = first[first + gap < len(used)]
        first = first[deals[first] == deals[first + gap]]
        if not len(first):
            break
        one, other, product = players[first], players[first + gap], sums[first] * sums[first + gap]
        np.add.at(flat, one * side + other, product)
        np.add.at(flat, other * side + one, product)
    present = np.zeros(len(used))
    np.maximum.at(present, places, copies)
    return np.bincount(players, present, side).astype(float)
