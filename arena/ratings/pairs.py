"""The pairs of players that met. A season has far fewer of them than a table of all by all has cells."""

from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers, Matrix, matrix_of, upper_cells


class Pairs(NamedTuple):
    """Among players 0 to `players` - 1. Each pair is listed once, with how often its first placed above and below."""

    players: int
    first: Integers
    second: Integers
    won: Floats
    lost: Floats
    repeated: Flags | None = None  # Whether the pair only repeats a few games.
    weights: Floats | None = None  # How much each of the pair's games counts in a fit. None means 1.

    @classmethod
    def of(cls, wins: Matrix) -> "Pairs":
        """From how often each row's player placed above each column's."""
        # As the two parts of a complex number, a pair's wins and losses need no look-up in a sparse matrix.
        first, second, both = upper_cells(wins + 1j * wins.T)
        return cls(wins.shape[0], first, second, both.real.copy(), both.imag.copy())

    @property
    def met(self) -> Floats:
        return self.won + self.lost

    def weighted(self, values: Floats) -> Floats:
        """Multiply a value for each pair by the pair's weight."""
        return values if self.weights is None else values * self.weights

    def gaps(self, values: Floats) -> Floats:
        """From a value for each player: the first's less the second's."""
        return values[self.first] - values[self.second]

    def totals(self, values: Floats, sign: int = 1) -> Floats:
        """From a value for each pair: each player's sum. The second player gets the value times `sign`."""
        of_first, of_second = (np.bincount(side, values, self.players) for side in (self.first, self.second))
        return np.asarray(of_first + sign * of_second, float)

    def matrix(self, values: Floats, sign: int = 1, diagonal: Floats | None = None) -> Matrix:
        """With each pair's value in the first player's row, and that times `sign` in the second's."""
        upper, everyone = matrix_of(self.players, self.first, self.second, values), np.arange(self.players)
        both = upper + upper.T if sign > 0 else upper - upper.T
        return both if diagonal is None else both + matrix_of(self.players, everyone, everyone, diagonal)

    def laplacian(self, links: Floats) -> Matrix:
        """The matrix of the sum, over pairs, of a pair's link times its squared difference."""
        return self.matrix(-links, diagonal=self.totals(links))

    def information(self, links: Floats) -> Matrix:
        """The Laplacian, made invertible by holding the best-known player in place.

        Only differences can be known, and these stay as they were. Holding the mean instead would let one barely known
        player swamp the rest with rounding errors.
        """
        diagonal = self.totals(links)
        diagonal[diagonal.argmax()] *= 2
        return self.matrix(-links, diagonal=diagonal)
