"""The inverse of one group's Fisher information matrix, which is the Hessian of the negative log-likelihood.

The inverse gives the change in every strength that one more win for a player would cause.
"""

import warnings

import numpy as np

from arena.ratings.matrices import MAX_SMALL_FIELD, Floats, Integers, dense
from arena.ratings.pairs import Pairs

MAX_DENSE_PLAYERS = 5000  # For this many players, the dense inverse takes 200 MB and a few seconds.
_RANDOM_PROBES_FOR_VARIANCE = 32
_PAIRS_PER_BATCH = 1 << 13


class _DenseInverseInformation:
    """The inverse of the information matrix, computed in full and stored as a dense array."""

    def __init__(self, pairs: Pairs, information: Floats) -> None:
        matrix = dense(pairs.information_matrix(information))
        if pairs.players <= MAX_SMALL_FIELD:
            self._inverse = np.asarray(np.linalg.inv(matrix), float)
            return
        from scipy.linalg import LinAlgWarning, inv

        # A player with very little information makes SciPy warn of an ill-conditioned matrix.
        with warnings.catch_warnings(action="ignore", category=LinAlgWarning):
            # Only the transpose has the memory layout that SciPy can invert in place.
            self._inverse = inv(matrix.T, overwrite_a=True, check_finite=False, assume_a="pos")

    def times(self, wins: Floats) -> Floats:
        """Multiply the inverse by a vector or matrix of extra wins, and return the resulting changes in strength."""
        return np.asarray(self._inverse @ wins, float)

    def columns(self, players: Integers) -> Floats:
        """Return these players' columns of the inverse."""
        return np.ascontiguousarray(self._inverse[:, players])

    def variances(self, first: Integers, second: Integers) -> Floats:
        """Return the variance of each difference in strength, treating all meetings as independent games."""
        own = self._inverse.diagonal()
        return variance_of_difference(own[first], own[second], self._inverse[first, second])


class _SparseLUInverseInformation:
    """The inverse of a large information matrix, represented by sparse LU factors.

    A version meets only versions of about its own age, so ordering the players by their newest opponent keeps the
    factors sparse.
    """

    def __init__(self, pairs: Pairs, information: Floats) -> None:
        from scipy.sparse import csr_array
        from scipy.sparse.linalg import splu

        newest = np.arange(pairs.players)  # The newest of each player and its opponents. Versions are numbered by age.
        np.maximum.at(newest, pairs.first, pairs.second)
        self._order = np.argsort(newest, kind="stable")
        self._place = np.argsort(self._order)
        ordered = pairs._replace(first=self._place[pairs.first], second=self._place[pairs.second])
        self._factors = splu(ordered.information_matrix(information).T, "NATURAL", 0, options={"SymmetricMode": True})

        # Perturb each pair's result at random by its standard error. The mean squared change in a difference of two
        # strengths then estimates its variance. This is Spielman and Srivastava's estimate of effective resistance. It
        # is exact for a pair that is the only link between two sets of players. Elsewhere its errors average out over a
        # player's pairs.
        perturbations, rng = np.zeros((pairs.players, _RANDOM_PROBES_FOR_VARIANCE)), np.random.default_rng(0)
        for start in range(0, len(information), 16 * _PAIRS_PER_BATCH):
            these = slice(start, start + 16 * _PAIRS_PER_BATCH)
            errors = np.sqrt(information[these])
            signs = 2.0 * rng.integers(2, size=(len(errors), _RANDOM_PROBES_FOR_VARIANCE), dtype=bool) - 1
            for side, sign in (pairs.first, 1), (pairs.second, -1):
                cells = side[these], np.arange(len(errors))
                perturbations += csr_array((sign * errors, cells), shape=(pairs.players, len(errors))) @ signs
        self._probe_responses = self.times(perturbations)

    def times(self, wins: Floats) -> Floats:
        """Multiply the inverse by a vector or matrix of extra wins, and return the resulting changes in strength."""
        return np.ascontiguousarray(self._factors.solve(wins[self._order])[self._place])

    def columns(self, players: Integers) -> Floats:
        """Return these players' columns of the inverse."""
        wins = np.zeros((len(self._order), len(players)))
        wins[players, np.arange(len(players))] = 1
        return self.times(wins)

    def variances(self, first: Integers, second: Integers) -> Floats:
        """Estimate the variance of each difference in strength from random probes, treating all meetings as
        independent.
        """
        found = np.empty(len(first))
        for start in range(0, len(first), _PAIRS_PER_BATCH):
            these = slice(start, start + _PAIRS_PER_BATCH)
            gaps = self._probe_responses[first[these]] - self._probe_responses[second[these]]
            found[these] = np.einsum("ij,ij->i", gaps, gaps) / _RANDOM_PROBES_FOR_VARIANCE
        return np.maximum(found, 1e-100)


Inverse = _DenseInverseInformation | _SparseLUInverseInformation


def invert(pairs: Pairs, information: Floats) -> Inverse:
    """Invert a group's Fisher information matrix, given the information from each pair. A large one is factored
    instead.
    """
    return (
        _DenseInverseInformation(pairs, information)
        if pairs.players <= MAX_DENSE_PLAYERS
        else _SparseLUInverseInformation(pairs, information)
    )


def variance_of_difference(one: Floats, other: Floats, covariance: Floats) -> Floats:
    """Return the variance of a difference, given the two variances and their covariance.

    The result is never less than its possible rounding error.
    """
    rounding = 1e-5 if covariance.dtype == np.float32 else np.finfo(float).eps
    return np.maximum(one + other - 2 * covariance, rounding * np.abs(one + other) + 1e-30)
