"""Likelihood intervals from the shape of the likelihood at its peak.

Profiling every difference among n players would take n² fits. Instead each profile is replaced by the binomial
likelihood that has the same curvature and skew, which for two players is the profile itself. On the third
derivative as the measure of skew: Sprott, "Normal likelihoods and their relation to large sample theory of
estimation", Biometrika 60 (1973).
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.ratings.matrices import Floats

Z_95 = NormalDist().inv_cdf(0.975)


class Likelihood(NamedTuple):
    """The likelihoods of many differences in strength, each about its own estimate."""

    variance: Floats
    skew: Floats  # The rate at which the logarithm of the information grows with the difference.
    scale: Floats  # How far the binomial's log-odds move for each unit of the difference.
    freedom: Floats  # The degrees of freedom of `variance`.
    slack: Floats  # The end of the interval on this side of the estimate lies this much further out.

    def rejects(self, shift: Floats, z: float = Z_95) -> NDArray[np.bool_]:
        """Whether the estimate plus `shift` is outside the 95% interval, or one of `z` standard errors."""
        rare, turn, allowed = self._binomial(z)
        beyond = shift - np.clip(shift, np.minimum(self.slack, 0), np.maximum(self.slack, 0))
        return _fall(rare, turn * beyond) > allowed

    def reach(self, direction: int) -> Floats:
        """The shift from the estimate to the lower (-1) or upper (1) end of the 95% interval."""
        rare, turn, allowed = self._binomial()
        odds = direction * np.sign(turn) * np.sqrt(2 * allowed / (rare * (1 - rare)))
        for _ in range(100):  # Newton's method, from the normal interval. The fall is convex, so it converges.
            growth = np.expm1(np.minimum(odds, 600))
            step = (_fall(rare, odds) - allowed) * (1 + rare * growth) / (rare * (1 - rare) * growth)
            odds -= step
            if np.all(np.abs(step) < 1e-9 * np.abs(odds)):
                break
        return np.asarray(odds / turn + np.where(direction * self.slack > 0, self.slack, 0))

    def _binomial(self, z: float = Z_95) -> tuple[Floats, Floats, Floats]:
        """The chance of its rarer outcome, that outcome's log-odds for a unit shift, and the fall allowed a trial."""
        rare = np.maximum((1 - np.abs(self.skew) / self.scale) / 2, 1e-12)
        trials = 1 / (self.variance * self.scale**2 * rare * (1 - rare))
        return rare, np.copysign(self.scale, self.skew), student_quantile(self.freedom, z) ** 2 / (2 * trials)


def student_quantile(freedom: Floats, z: float = Z_95) -> Floats:
    """Student's t for a normal `z`, by Fisher's series in 1 / `freedom`. At 95% it is right to 0.001 from 4 degrees."""
    terms = [
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (z**3 + z) / 4,
        z,
    ]
    return np.asarray(np.polyval(terms, 1 / freedom))


def _fall(rare: Floats, odds: Floats) -> Floats:
    """The log-likelihood lost in each trial when the log-odds move by `odds` from their best value."""
    safe = np.minimum(odds, 600)  # Past this `exp` would overflow, and the curve is a straight line.
    return np.asarray(np.log1p(rare * np.expm1(safe)) + (odds - safe) - rare * odds)
