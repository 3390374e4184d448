"""Approximate profile-likelihood intervals, from the shape of the likelihood at its maximum.

Profiling every difference among n players would take n² fits. Instead each profile is replaced by the binomial
likelihood that has the same curvature and skew. For two players, that is the profile itself.

On the third derivative as the measure of skew, see Sprott, "Normal likelihoods and their relation to large sample
theory of estimation", Biometrika 60 (1973).
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.ratings.matrices import Floats

Z_95 = NormalDist().inv_cdf(0.975)


class Likelihood(NamedTuple):
    """Approximate profile likelihoods for an array of differences in strength, each centred on its own estimate."""

    variance: Floats
    skew: Floats  # The rate at which the logarithm of the information grows with the difference.
    scale: Floats  # The change in the binomial's log-odds for each unit of the difference.
    degrees_of_freedom: Floats  # The degrees of freedom of `variance`.
    # A signed allowance for the prior's bias. It extends the end of the interval that lies in its direction.
    bias_allowance: Floats

    def rejects(self, shift: Floats, z: float = Z_95) -> NDArray[np.bool_]:
        """Return whether each estimate plus `shift` lies outside its confidence interval (95% by default)."""
        rare_probability, log_odds_per_unit, max_drop = self._approximating_binomial(z)
        beyond = shift - np.clip(shift, np.minimum(self.bias_allowance, 0), np.maximum(self.bias_allowance, 0))
        return _log_likelihood_drop(rare_probability, log_odds_per_unit * beyond) > max_drop

    def distance_to_bound(self, direction: int) -> Floats:
        """Return the signed distance from each estimate to the lower (-1) or upper (1) end of its 95% interval."""
        rare_probability, log_odds_per_unit, max_drop = self._approximating_binomial()
        odds = (
            direction * np.sign(log_odds_per_unit) * np.sqrt(2 * max_drop / (rare_probability * (1 - rare_probability)))
        )
        # Newton's method starts from the normal interval. It converges because the drop in log-likelihood is convex.
        for _ in range(100):
            growth = np.expm1(np.minimum(odds, 600))
            step = (
                (_log_likelihood_drop(rare_probability, odds) - max_drop)
                * (1 + rare_probability * growth)
                / (rare_probability * (1 - rare_probability) * growth)
            )
            odds -= step
            if np.all(np.abs(step) < 1e-9 * np.abs(odds)):
                break
        return np.asarray(
            odds / log_odds_per_unit + np.where(direction * self.bias_allowance > 0, self.bias_allowance, 0)
        )

    def _approximating_binomial(self, z: float = Z_95) -> tuple[Floats, Floats, Floats]:
        """Return the parameters of the binomial likelihood that approximates each profile likelihood.

        They are the probability of the rarer outcome, the change in its log-odds for a unit shift, and the drop in
        log-likelihood per trial at the ends of the interval.
        """
        rare_probability = np.maximum((1 - np.abs(self.skew) / self.scale) / 2, 1e-12)
        trials = 1 / (self.variance * self.scale**2 * rare_probability * (1 - rare_probability))
        return (
            rare_probability,
            np.copysign(self.scale, self.skew),
            student_quantile(self.degrees_of_freedom, z) ** 2 / (2 * trials),
        )


def student_quantile(degrees_of_freedom: Floats, z: float = Z_95) -> Floats:
    """Return the quantile of Student's t distribution that corresponds to the normal quantile `z`.

    It uses Fisher's series in 1 / `degrees_of_freedom`. At 95%, that is accurate to 0.001 from 4 degrees of freedom.
    """
    terms = [
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (z**3 + z) / 4,
        z,
    ]
    return np.asarray(np.polyval(terms, 1 / degrees_of_freedom))


def _log_likelihood_drop(rare_probability: Floats, odds: Floats) -> Floats:
    """Return the binomial log-likelihood lost per trial when the log-odds move by `odds` from their best value."""
    safe = np.minimum(odds, 600)  # Beyond this, `exp` would overflow, and the curve is a straight line.
    return np.asarray(np.log1p(rare_probability * np.expm1(safe)) + (odds - safe) - rare_probability * odds)
