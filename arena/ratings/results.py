"""Results as plain arrays, and the pairs that they break into.

A game of several players counts as all its pairs: the full rank-breaking of Azari Soufiani, Chen, Parkes and Xia,
"Generalized method-of-moments for rank aggregation", NeurIPS 2013.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInputError
from arena.ratings.groups import Group, find_groups, group_numbers
from arena.ratings.matrices import CellSums, Flags, Floats, Integers, Matrix, among, dense
from arena.ratings.pairs import Pairs

_BATCH_SEATS = 1 << 15  # Few enough that a batch's arrays stay in the processor's cache.


class Batch(NamedTuple):
    """The games of some whole deals. `players` and `ranks` have a row for each seat and a column for each game."""

    players: Integers  # An empty seat holds `count`, so a table with a spare row and column absorbs its pairs.
    ranks: Integers
    deals: Integers  # Ascending from 0.
    weights: Floats | None
    emphasis: Floats | None

    def pairs(self, count: int) -> Iterator[tuple[int, Integers, Floats]]:
        """Each seat against all later seats: the seat, the pairs' cells in such a table, and the seat's wins."""
        for seat in range(len(self.players) - 1):
            mine, theirs = self.ranks[seat], self.ranks[seat + 1 :]
            halves = (mine < theirs).view(np.int8) + (mine <= theirs).view(np.int8)
            yield seat, self.players[seat] * (count + 1) + self.players[seat + 1 :], halves * 0.5


@dataclass(frozen=True, eq=False)
class Results:
    """Games among players 0 to `count` - 1, with a row for each game and a column for each seat.

    In `players`, -1 is an empty seat. The lower rank is the better, and equal ranks are half a win each. Games with
    one label in `deals` share their luck. A weight of n stands for n independent copies of a game. Sums over the
    arrays are cached, so do not change them afterwards.
    """

    count: int
    players: Integers
    ranks: Integers
    deals: Integers
    weights: Floats | None = None
    repeated: Flags | None = None  # Whether the game is at a table that only repeats a few games.
    emphasis: Floats | None = None  # How much the game counts in a fit. Unlike a weight, it adds no evidence.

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
            raise BadInputError("the weights do not fit. Give each game one finite weight of 0 or more.")

    def batches(self) -> Iterator[Batch]:
        """All the games, a few deals at a time, so that the memory in use does not grow with their number."""
        if not self.players.size:
            return
        order, starts = self._by_deal
        wanted = np.arange(0, len(self.deals), max(1, _BATCH_SEATS // self.players.shape[1]))
        cuts = np.unique(np.append(np.searchsorted(starts, wanted), len(starts) - 1))
        for first, last in pairwise(cuts):
            rows = order[starts[first] : starts[last]]
            players = self.players.take(rows, axis=0).T.astype(np.intp, order="C")
            # Pairs grow with the square of the seats, so one large game must not widen all the others.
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
        """The same games, as if the seats were the players."""
        count = self.players.shape[1]
        seats = np.where(self.players < 0, -1, np.arange(count, dtype=np.int16))
        results = Results(count, seats, self.ranks, self.deals, self.weights)
        vars(results)["_by_deal"] = self._by_deal  # Saves sorting the same deals again.
        return results

    @cached_property
    def _by_deal(self) -> tuple[Integers, Integers]:
        """An order of the rows that keeps each deal together, and the bounds of the deals in that order."""
        starts = _runs(self.deals)
        labels = np.sort(self.deals[starts[:-1]])
        if np.all(labels[1:] != labels[:-1]):
            return np.arange(len(self.deals)), starts
        order = np.argsort(self.deals)
        return order, _runs(self.deals[order])

    @cached_property
    def wins(self) -> Matrix:
        """How often the row's player placed above the column's, with a tie as a half. Ignore the diagonal."""
        side = self.count + 1
        sums = CellSums(side)
        for batch in self.batches():
            for seat, cells, wins in batch.pairs(self.count):
                mirrored = batch.players[seat + 1 :] * side + batch.players[seat]
                for its_cells, part in (cells, wins), (mirrored, 1 - wins):
                    sums.add(its_cells.ravel(), (part if batch.weights is None else part * batch.weights).ravel())
        return sums.total()[:-1, :-1]

    @cached_property
    def groups(self) -> list[Group]:
        pairs = Pairs.of(self.wins)
        first, second = pairs.first, pairs.second
        weights = np.ones(len(self.deals)) if self.weights is None else self.weights
        if self.emphasis is not None:
            # A pair counts as the number of equal games that would be as precise, and its weight makes up the rest.
            wins, squares = (self._wins_with(weights * self.emphasis**power) for power in (1, 2))
            won, lost = wins[first, second], wins[second, first]
            each = (squares[first, second] + squares[second, first]) / (won + lost)
            pairs = pairs._replace(won=won / each, lost=lost / each, weights=each)
        if self.repeated is not None and len(first):
            fresh = self._wins_with(weights * ~self.repeated)
            pairs = pairs._replace(repeated=fresh[first, second] + fresh[second, first] == 0)
        return find_groups(pairs)

    def _wins_with(self, weights: Floats) -> Matrix:
        return replace(self, weights=weights).wins

    @cached_property
    def group(self) -> Integers:
        """Each player's place in `groups`, or -1."""
        return group_numbers(self.groups, self.count)


def head_to_head(results: Results, players: Sequence[int]) -> Floats:
    """The wins among these players, in their order. The diagonal is zero."""
    table = dense(among(results.wins, np.asarray(players, np.intp)))
    np.fill_diagonal(table, 0)
    return table


def _runs(labels: Integers) -> Integers:
    """Where each run of equal labels starts, and where the last one ends."""
    bounds = np.ones(len(labels) + 1, dtype=bool)
    bounds[1:-1] = labels[1:] != labels[:-1]
    return np.flatnonzero(bounds)


def row_checksums(rows: NDArray[Any]) -> NDArray[np.uint64]:
    """Equal for equal rows of whole numbers, and as good as never otherwise. Sorting whole rows takes far longer."""
    sums = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        sums = (sums ^ sums >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.uint64)
    return sums
