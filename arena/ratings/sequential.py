"""A test of A against B that may be looked at after every deal: a confidence sequence, by betting.

A gambler who stakes a fixed share s of their wealth on each deal's difference d multiplies it by 1 + s·d. If the
true mean is m, dividing by 1 + s·m makes the bet fair, and by Ville's inequality a fair bet ever multiplies wealth by
k with a chance of at most 1 / k. The interval is the means under which neither A's backers nor B's have got rich.

Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", JRSS B 86 (2024).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from arena.errors import BadInputError
from arena.ratings.bradley_terry import ELO
from arena.ratings.matrices import Floats
from arena.records import Verdict

MARGIN = 10.0  # Elo.
# The best stake is the mean over the variance, and neither is known, so the wealth is split among many stakes.
# The small ones only pay in very long runs, which can best afford to start with less.
_STAKES = 0.95 * 0.7 ** np.arange(18)
_LOG_SHARES = np.log(np.sqrt(_STAKES) / np.sqrt(_STAKES).sum())


@dataclass(frozen=True)
class Estimate:
    """A's lead over B, with its interval. An end that the deals do not yet bound is infinite."""

    verdict: Verdict  # Said of A. "equal" means within the margin.
    lead: float
    low: float
    high: float
    deals: int


class MeanBets:
    """The confidence sequence for the mean of differences, each from -1 to 1."""

    def __init__(self, alpha: float) -> None:
        if not 0 < alpha < 1:
            raise BadInputError(f"an error rate of {alpha:g} is out of range. Give one between 0 and 1, such as 0.05.")
        self._log_threshold = math.log(2 / alpha)
        self._log_wealth = np.zeros((2, len(_STAKES)))  # Of A's backers, and of B's.
        self.count = 0

    def add(self, differences: Floats) -> None:
        gains = np.outer(differences, _STAKES)
        self._log_wealth += np.log1p([gains, -gains]).sum(axis=1)
        self.count += len(differences)

    def interval(self) -> tuple[float, float]:
        return self._lower_bound(0), -self._lower_bound(1)

    def _lower_bound(self, side: int) -> float:
        """Return the smallest mean difference in this side's favour that its backers' wealth does not refute."""
        wealth = _LOG_SHARES + self._log_wealth[side]
        refuted, possible = -1.0, 1.0
        for _ in range(36):
            mean = (refuted + possible) / 2
            if np.logaddexp.reduce(wealth - self.count * np.log1p(_STAKES * mean)) >= self._log_threshold:
                refuted = mean
            else:
                possible = mean
        return refuted


def check_margin(margin: float, unit: str) -> None:
    if not 0 <= margin < math.inf:
        raise BadInputError(f"a margin of {margin:g} is out of range. Give 0 or more {unit}, such as 10.")


def verdict_of(low: float, high: float, margin: float) -> Verdict:
    if low > 0 or high < 0:
        return "stronger" if low > 0 else "weaker"
    return "equal" if -margin < low and high < margin else "undecided"


class SequentialTest:
    """Decides between A and B, or that they differ by less than `margin` Elo.

    However often it is looked at, the chance that any of its intervals misses the truth is at most `alpha`.
    With `direct`, A and B play each other. Otherwise each in turn takes the same seat among the same opponents.
    """

    def __init__(self, *, direct: bool, margin: float = MARGIN, alpha: float = 0.05) -> None:
        self._bets = MeanBets(alpha)
        check_margin(margin, "Elo")
        self._direct, self.margin = direct, margin
        self._differences = self._levels = 0.0
        self.result = Estimate("undecided", 0.0, -math.inf, math.inf, 0)

    def add(self, a: ArrayLike, b: ArrayLike) -> Estimate:
        """Add more deals, in an order that does not depend on how they went. Stop at the first verdict.

        `a` and `b` give, for each deal, the share of its opponents that each bot placed above, with a tie as a half.
        In a direct test they add up to 1.
        """
        ours, theirs = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
        if ours.ndim != 1 or ours.shape != theirs.shape or not np.all(np.abs(np.stack([ours, theirs]) - 0.5) <= 0.5):
            raise BadInputError("the shares do not fit. Give each bot one share from 0 to 1 for each deal.")
        if self._direct and not np.allclose(ours + theirs, 1):
            raise BadInputError("the shares of a direct test do not add up to 1. Give B what A did not win.")
        self._bets.add(ours - theirs)
        self._differences += float((ours - theirs).sum())
        self._levels += float((ours + theirs).sum()) / 2
        if self._bets.count:
            self.result = self._estimate()
        return self.result

    def _estimate(self) -> Estimate:
        low, high = map(self._to_elo, self._bets.interval())
        # One level deal is added, here and in `_to_elo`, to keep the estimate of a clean sweep finite.
        room = 2 * min(self._levels, self._bets.count - self._levels)
        elo = self._to_elo(min(max(self._differences, -room), room) / (self._bets.count + 1))
        return Estimate(verdict_of(low, high, self.margin), min(max(elo, low), high), low, high, self._bets.count)

    def _to_elo(self, difference: float) -> float:
        level = (self._levels + 0.5) / (self._bets.count + 1)
        if abs(difference) / 2 >= min(level, 1 - level) - 1e-12:
            return math.copysign(math.inf, difference)
        ours, theirs = level + difference / 2, level - difference / 2
        lead = ELO * math.log(ours * (1 - theirs) / (theirs * (1 - ours)))
        return lead / 2 if self._direct else lead  # Played directly, each share already holds the whole lead.
