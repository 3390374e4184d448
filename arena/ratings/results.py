"""Game results as NumPy arrays, and the pairwise wins that they break down into.

A game of several players counts as all its pairs. This is the full rank-breaking of Azari Soufiani, Chen, Parkes and
Xia, "Generalized method-of-moments for rank aggregation", NeurIPS 2013.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInputError
from arena.ratings.matrices import CellSums, Flags, Floats, Integers, Matrix, among, dense
from arena.ratings.pairs import Group, Pairs, find_groups, group_numbers

_SEATS_PER_BATCH = 1 << 15  # This is few enough for a batch's arrays to stay in the processor's cache.


class Batch(NamedTuple):
    """The games of some whole deals. `players` and `ranks` have a row for each seat and a column for each game."""

    # An empty seat holds the number of players, so its pairs land in a spare row and column of a matrix.
    players: Integers
    ranks: Integers
    deals: Integers  # Each game's deal, numbered in ascending order from 0.
    weights: Floats | None
    emphasis: Floats | None

    def pairs(self, count: int) -> Iterator[tuple[int, Integers, Floats]]:
        """Yield each seat's comparisons with all later seats, as the seat, the pairs' matrix cells, and the seat's
        wins.

        The cells are flat indexes in a matrix with `count` + 1 rows and columns. A tie is half a win.
        """
        for seat in range(len(self.players) - 1):
            mine, theirs = self.ranks[seat], self.ranks[seat + 1 :]
            halves = (mine < theirs).view(np.int8) + (mine <= theirs).view(np.int8)
            yield seat, self.players[seat] * (count + 1) + self.players[seat + 1 :], halves * 0.5


@dataclass(frozen=True, eq=False)
class Results:
    """The games among players 0 to `count` - 1, as arrays with a row for each game and a column for each seat.

    In `players`, -1 is an empty seat. The lower rank is the better, and equal ranks are half a win each. Games with the
    same label in `deals` share their random numbers. `weights` are frequency weights: n stands for n independent copies
    of a game. Sums over the arrays are cached, so do not change the arrays afterwards.
    """

    count: int
    players: Integers
    ranks: Integers
    deals: Integers
    weights: Floats | None = None
    repeated: Flags | None = None  # True for a game at a table that only repeats a few games.
    emphasis: Floats | None = None  # Each game's importance in a fit. Unlike a weight, it adds no evidence.

    def __post_init__(self) -> None:
        games = self.players.shape[:1]
        if self.players.ndim != 2 or self.ranks.shape != self.players.shape or self.deals.shape != games:
            raise BadInputError(
                "the results differ in shape. Give each game a row of players, a row of ranks and a deal."
            )
        if self.players.size and not -1 <= int(self.players.min()) <= int(self.players.max()) < self.count:
            raise BadInputError(
                f"a player is out of range. Number them 0 to {self.count - 1}, with -1 for an empty seat."
            )
        weights = self.weights
        if weights is not None and (weights.shape != games or not np.all(np.isfinite(weights) & (weights >= 0))):
            raise BadInputError("the weights are invalid. Give each game one finite weight of 0 or more.")

    def batches(self) -> Iterator[Batch]:
        """Yield all the games in batches of whole deals, so that memory use does not grow with the number of games."""
        if not self.players.size:
            return
        order, starts = self._order_and_bounds_by_deal
        wanted = np.arange(0, len(self.deals), max(1, _SEATS_PER_BATCH // self.players.shape[1]))
        cuts = np.unique(np.append(np.searchsorted(starts, wanted), len(starts) - 1))
        for first, last in pairwise(cuts):
            rows = order[starts[first] : starts[last]]
            players = self.players.take(rows, axis=0).T.astype(np.intp, order="C")
            # Trim unused seats. The pairs grow with the square of the seats, so one large game must not slow every
            # batch.
            seats = np.flatnonzero((players >= 0).any(axis=1)).max(initial=1) + 1
            players = players[:seats]
            players[players < 0] = self.count
            yield Batch(
                players,
                np.ascontiguousarray(self.ranks.take(rows, axis=0).T[:seats]),
                np.repeat(np.arange(last - first), np.diff(starts[first : last + 1])),
                None if self.weights is None else self.weights[rows].astype(float),
                None if self.emphasis is None else self.emphasis[rows],
            )

    def by_seat(self) -> "Results":
        """Return the same games with each player replaced by its seat number, so that the seats can be rated."""
        count = self.players.shape[1]
        seats = np.where(self.players < 0, -1, np.arange(count, dtype=np.int16))
        results = Results(count, seats, self.ranks, self.deals, self.weights)
        # This avoids sorting the same deals again.
        vars(results)["_order_and_bounds_by_deal"] = self._order_and_bounds_by_deal
        return results

    @cached_property
    def _order_and_bounds_by_deal(self) -> tuple[Integers, Integers]:
        """An order of the rows that keeps each deal together, and the boundaries of the deals in that order."""
        starts = _find_run_boundaries(self.deals)
        labels = np.sort(self.deals[starts[:-1]])
        if np.all(labels[1:] != labels[:-1]):
            return np.arange(len(self.deals)), starts
        order = np.argsort(self.deals)
        return order, _find_run_boundaries(self.deals[order])

    @cached_property
    def wins(self) -> Matrix:
        """A matrix of how often each row's player placed above each column's player.

        A tie counts as half. The diagonal has no meaning.
        """
        side = self.count + 1
        sums = CellSums(side)
        for batch in self.batches():
            for seat, cells, wins in batch.pairs(self.count):
                mirrored = batch.players[seat + 1 :] * side + batch.players[seat]
                for part_cells, part in (cells, wins), (mirrored, 1 - wins):
                    sums.add(part_cells.ravel(), (part if batch.weights is None else part * batch.weights).ravel())
        return sums.total()[:-1, :-1]

    @cached_property
    def groups(self) -> list[Group]:
        """The groups of players that are connected by games, largest first, each with the results of its pairs."""
        pairs = Pairs.of(self.wins)
        first, second = pairs.first, pairs.second
        weights = np.ones(len(self.deals)) if self.weights is None else self.weights
        if self.emphasis is not None:
            # A pair's count becomes its effective sample size, and its weight restores its total emphasis.
            wins, squares = (self._count_wins_with_weights(weights * self.emphasis**power) for power in (1, 2))
            won, lost = wins[first, second], wins[second, first]
            each = (squares[first, second] + squares[second, first]) / (won + lost)
            pairs = pairs._replace(won=won / each, lost=lost / each, weights=each)
        if self.repeated is not None and len(first):
            fresh = self._count_wins_with_weights(weights * ~self.repeated)
            pairs = pairs._replace(repeated=fresh[first, second] + fresh[second, first] == 0)
        return find_groups(pairs)

    def _count_wins_with_weights(self, weights: Floats) -> Matrix:
        return replace(self, weights=weights).wins

    @cached_property
    def group(self) -> Integers:
        """The index in `groups` of each player's group, or -1 for a player who met nobody."""
        return group_numbers(self.groups, self.count)


def head_to_head(results: Results, players: Sequence[int]) -> Floats:
    """Return a dense matrix of how often each of these players placed above each other one. The diagonal is zero."""
    table = dense(among(results.wins, np.asarray(players, np.intp)))
    np.fill_diagonal(table, 0)
    return table


def _find_run_boundaries(labels: Integers) -> Integers:
    """Return the index at which each run of equal labels starts, followed by the length of the array."""
    bounds = np.ones(len(labels) + 1, dtype=bool)
    bounds[1:-1] = labels[1:] != labels[:-1]
    return np.flatnonzero(bounds)


def row_checksums(rows: NDArray[Any]) -> NDArray[np.uint64]:
    """Return a 64-bit hash of each row of integers. Comparing the hashes is far faster than sorting whole rows.

    Different rows almost never have the same hash.
    """
    sums = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        sums = (sums ^ sums >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.uint64)
    return sums
