"""The inverse of one group's information matrix. It says how the strengths move with each player's wins."""

import warnings

import numpy as np

from arena.ratings.matrices import SMALL, Floats, Integers, dense
from arena.ratings.pairs import Pairs

MOST_DENSE = 5000  # Players. Their whole inverse takes 200 MB, and a few seconds.
_PROBES = 32
_PAIRS_AT_ONCE = 1 << 13


class _DenseInverse:
    def __init__(self, pairs: Pairs, links: Floats) -> None:
        information = dense(pairs.information(links))
        if pairs.players <= SMALL:
            self._inverse = np.asarray(np.linalg.inv(information), float)
            return
        from scipy.linalg import LinAlgWarning, inv

        with warnings.catch_warnings(action="ignore", category=LinAlgWarning):  # A barely known player sets it off.
            # Only the transpose is in the order that SciPy can invert in place.
            self._inverse = inv(information.T, overwrite_a=True, check_finite=False, assume_a="pos")

    def times(self, wins: Floats) -> Floats:
        return np.asarray(self._inverse @ wins, float)

    def columns(self, players: Integers) -> Floats:
        return np.ascontiguousarray(self._inverse[:, players])

    def variances(self, first: Integers, second: Integers) -> Floats:
        """Return the variances of these differences in strength, assuming that all pairs are independent games."""
        own = self._inverse.diagonal()
        return variance_of_difference(own[first], own[second], self._inverse[first, second])


class _FactoredInverse:
    """LU factors. A version meets only versions of its own time, so sorting by last meeting keeps them sparse."""

    def __init__(self, pairs: Pairs, links: Floats) -> None:
        from scipy.sparse import csr_array
        from scipy.sparse.linalg import splu

        newest = np.arange(pairs.players)  # Of a player and its opponents. Versions are numbered by age.
        np.maximum.at(newest, pairs.first, pairs.second)
        self._order = np.argsort(newest, kind="stable")
        self._place = np.argsort(self._order)
        ordered = pairs._replace(first=self._place[pairs.first], second=self._place[pairs.second])
        self._factors = splu(ordered.information(links).T, "NATURAL", 0, options={"SymmetricMode": True})

        # Each pair's result is shaken by its standard error. How far two strengths then move apart, squared, is on
        # average their variance: Spielman and Srivastava's estimate of effective resistance. It is exact for a pair
        # that is the only link between two sets, and elsewhere its errors average out over a player's pairs.
        shakes, rng = np.zeros((pairs.players, _PROBES)), np.random.default_rng(0)
        for start in range(0, len(links), 16 * _PAIRS_AT_ONCE):
            these = slice(start, start + 16 * _PAIRS_AT_ONCE)
            errors = np.sqrt(links[these])
            signs = 2.0 * rng.integers(2, size=(len(errors), _PROBES), dtype=bool) - 1
            for side, sign in (pairs.first, 1), (pairs.second, -1):
                cells = side[these], np.arange(len(errors))
                shakes += csr_array((sign * errors, cells), shape=(pairs.players, len(errors))) @ signs
        self._moved = self.times(shakes)

    def times(self, wins: Floats) -> Floats:
        return np.ascontiguousarray(self._factors.solve(wins[self._order])[self._place])

    def columns(self, players: Integers) -> Floats:
        wins = np.zeros((len(self._order), len(players)))
        wins[players, np.arange(len(players))] = 1
        return self.times(wins)

    def variances(self, first: Integers, second: Integers) -> Floats:
        found = np.empty(len(first))
        for start in range(0, len(first), _PAIRS_AT_ONCE):
            these = slice(start, start + _PAIRS_AT_ONCE)
            gaps = self._moved[first[these]] - self._moved[second[these]]
            found[these] = np.einsum("ij,ij->i", gaps, gaps) / _PROBES
        return np.maximum(found, 1e-100)


Inverse = _DenseInverse | _FactoredInverse


def invert(pairs: Pairs, links: Floats) -> Inverse:
    """Invert the information matrix. `links` holds the information that each pair gives."""
    return _DenseInverse(pairs, links) if pairs.players <= MOST_DENSE else _FactoredInverse(pairs, links)


def variance_of_difference(one: Floats, other: Floats, shared: Floats) -> Floats:
    """Combine two variances and their covariance. The result is never less than its possible rounding error."""
    rounding = 1e-5 if shared.dtype == np.float32 else np.finfo(float).eps
    return np.maximum(one + other - 2 * shared, rounding * np.abs(one + other) + 1e-30)
