"""Sequential tests of bot A against bot B, by Elo or by mean score, whose results may be read after every deal.

Both use a confidence sequence, built by testing by betting. A gambler who stakes a fixed share s of their wealth on
each deal's difference d multiplies that wealth by 1 + s·d. If the true mean is m, dividing by 1 + s·m makes the wealth
a martingale. By Ville's inequality, the probability that it ever grows by a factor of k is at most 1 / k. The interval
holds the means under which neither the bets on A nor the bets on B have grown that much.

Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", JRSS B 86 (2024).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena.errors import BadInputError
from arena.ratings.bradley_terry import ELO_PER_LOG_ODDS
from arena.ratings.fault_scores import charge_faults
from arena.ratings.matrices import Floats
from arena.records import Verdict

DEFAULT_MARGIN_ELO = 10.0
# The best stake is the mean divided by the variance. Neither is known, so the wealth is split among many stakes. Small
# stakes pay only in very long runs, which can best afford to start with less wealth.
_BET_FRACTIONS = 0.95 * 0.7 ** np.arange(18)
_LOG_STARTING_WEALTH_PER_BET = np.log(np.sqrt(_BET_FRACTIONS) / np.sqrt(_BET_FRACTIONS).sum())

_MIN_DEALS_FOR_SCORE_VERDICT = 30  # With fewer deals, the scores seen are a poor guide to the possible scores.
# The default margin is a share of the range of the middle 90% of scores, so that one outlier cannot widen it.
_DEFAULT_MARGIN_SHARE_OF_SCORE_RANGE = 0.01
_MAX_DEALS_FOR_DEFAULT_MARGIN = 1000


@dataclass(frozen=True)
class Estimate:
    """The state of a sequential test: bot A's estimated lead over bot B, its interval, and the verdict.

    An end of the interval is infinite until the deals bound it.
    """

    verdict: Verdict  # The verdict describes A. "equal" means that the difference is within the margin.
    lead: float
    low: float
    high: float
    deals: int


class ConfidenceSequence:
    """A confidence sequence for the mean of values from -1 to 1: an interval that stays valid as values are added."""

    def __init__(self, alpha: float) -> None:
        if not 0 < alpha < 1:
            raise BadInputError(f"an error rate of {alpha:g} is out of range. Give one between 0 and 1, such as 0.05.")
        self._log_threshold = math.log(2 / alpha)
        self._log_wealth = np.zeros((2, len(_BET_FRACTIONS)))  # Row 0 holds the bets on A, and row 1 the bets on B.
        self.count = 0

    def add(self, differences: Floats) -> None:
        """Update the wealth of every bet with these further differences."""
        gains = np.outer(differences, _BET_FRACTIONS)
        self._log_wealth += np.log1p([gains, -gains]).sum(axis=1)
        self.count += len(differences)

    def interval(self) -> tuple[float, float]:
        """Return the current lower and upper bounds for the mean."""
        return self._lower_confidence_bound(0), -self._lower_confidence_bound(1)

    def _lower_confidence_bound(self, side: int) -> float:
        """Return the lower confidence bound for the mean difference in favour of A (side 0) or B (side 1), by
        bisection.
        """
        wealth = _LOG_STARTING_WEALTH_PER_BET + self._log_wealth[side]
        refuted, possible = -1.0, 1.0
        for _ in range(36):
            mean = (refuted + possible) / 2
            if np.logaddexp.reduce(wealth - self.count * np.log1p(_BET_FRACTIONS * mean)) >= self._log_threshold:
                refuted = mean
            else:
                possible = mean
        return refuted


def check_margin(margin: float, unit: str) -> None:
    """Raise `BadInputError` unless the margin is finite and not negative."""
    if not 0 <= margin < math.inf:
        raise BadInputError(f"a margin of {margin:g} is out of range. Give 0 or more {unit}, such as 10.")


def verdict_of(low: float, high: float, margin: float) -> Verdict:
    """Return the verdict for an interval of A's lead: stronger, weaker, equal within `margin`, or undecided."""
    if low > 0 or high < 0:
        return "stronger" if low > 0 else "weaker"
    return "equal" if -margin < low and high < margin else "undecided"


class SequentialTest:
    """A sequential test that decides whether bot A or bot B is stronger, or that they differ by less than `margin` Elo.

    However often the result is read, the probability that any of its intervals misses the true lead is at most `alpha`.
    With `direct`, A and B play each other. Otherwise each in turn takes the same seat among the same opponents.
    """

    def __init__(self, *, direct: bool, margin: float = DEFAULT_MARGIN_ELO, alpha: float = 0.05) -> None:
        self._sequence = ConfidenceSequence(alpha)
        check_margin(margin, "Elo")
        self._direct, self.margin = direct, margin
        self._difference_sum = self._mean_share_sum = 0.0
        self.result = Estimate("undecided", 0.0, -math.inf, math.inf, 0)

    def add(self, a: ArrayLike, b: ArrayLike) -> Estimate:
        """Add the results of more deals, and return the updated estimate.

        `a` and `b` give, for each deal, the share of its opponents that each bot placed above, with a tie as a half. In
        a direct test they add up to 1. The order of the deals must not depend on their results, and the caller should
        stop at the first verdict.
        """
        ours, theirs = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
        if ours.ndim != 1 or ours.shape != theirs.shape or not np.all(np.abs(np.stack([ours, theirs]) - 0.5) <= 0.5):
            raise BadInputError("the shares are invalid. Give each bot one share from 0 to 1 for each deal.")
        if self._direct and not np.allclose(ours + theirs, 1):
            raise BadInputError("the shares of a direct test do not add up to 1. Give B what A did not win.")
        self._sequence.add(ours - theirs)
        self._difference_sum += float((ours - theirs).sum())
        self._mean_share_sum += float((ours + theirs).sum()) / 2
        if self._sequence.count:
            self.result = self._compute_current_estimate()
        return self.result

    def _compute_current_estimate(self) -> Estimate:
        low, high = map(self._share_difference_to_elo, self._sequence.interval())
        # One drawn deal is added, here and in the conversion to Elo, so that a perfect score has a finite estimate.
        room = 2 * min(self._mean_share_sum, self._sequence.count - self._mean_share_sum)
        elo = self._share_difference_to_elo(min(max(self._difference_sum, -room), room) / (self._sequence.count + 1))
        return Estimate(verdict_of(low, high, self.margin), min(max(elo, low), high), low, high, self._sequence.count)

    def _share_difference_to_elo(self, difference: float) -> float:
        level = (self._mean_share_sum + 0.5) / (self._sequence.count + 1)
        if abs(difference) / 2 >= min(level, 1 - level) - 1e-12:
            return math.copysign(math.inf, difference)
        ours, theirs = level + difference / 2, level - difference / 2
        lead = ELO_PER_LOG_ODDS * math.log(ours * (1 - theirs) / (theirs * (1 - ours)))
        return lead / 2 if self._direct else lead  # In a direct test, each bot's share already reflects the whole lead.


class SequentialScoreTest:
    """A sequential test that decides whether bot A or bot B has the higher mean score.

    `result` and `margin` are in points of score. A confidence sequence needs bounds on the scores, and a game states
    none. So the lowest and highest scores seen so far serve as the bounds, and all deals are processed again whenever
    those change.
    """

    def __init__(self, margin: float | None, alpha: float) -> None:
        check_margin(margin or 0, "points")
        self.margin = _DEFAULT_MARGIN_SHARE_OF_SCORE_RANGE if margin is None else margin
        self._has_default_margin, self._alpha = margin is None, alpha
        self._min_score, self._max_score = math.inf, -math.inf
        self._scores, self._faults, self._penalised_scores = (
            np.empty((0, 2, 0)),
            np.empty((0, 2, 0), bool),
            np.empty((0, 2, 0)),
        )
        self._sequence, self._difference_sum = ConfidenceSequence(alpha), 0.0
        self.result = Estimate("undecided", 0.0, -math.inf, math.inf, 0)

    def add(self, scores: Floats, faults: NDArray[np.bool_]) -> Estimate:
        """Add the scores of more deals, indexed by deal, bot and game, and return the updated estimate.

        A game with a fault gets the same penalty score as in the standings, computed from all the scores so far.
        """
        lowest, highest = min(self._min_score, float(scores.min())), max(self._max_score, float(scores.max()))
        done, before = len(self._scores), self._penalised_scores
        self._scores = np.concatenate([self._scores, scores]) if done else scores
        self._faults = np.concatenate([self._faults, faults]) if done else faults
        bots = np.broadcast_to(np.arange(2)[:, None], self._scores.shape)
        self._penalised_scores = charge_faults(bots, self._scores, self._faults, (0, 1))
        if (lowest, highest) != (self._min_score, self._max_score) or not np.array_equal(
            before, self._penalised_scores[:done]
        ):
            self._min_score, self._max_score = lowest, highest
            self._sequence, self._difference_sum, done = ConfidenceSequence(self._alpha), 0.0, 0
        span = highest - lowest if highest > lowest else 1.0
        a, b = self._penalised_scores[done:].mean(axis=2).T
        self._sequence.add(np.clip((a - b) / span, -1, 1))
        self._difference_sum += float((a - b).sum())
        if self._has_default_margin and highest > lowest:
            first = self._penalised_scores[:_MAX_DEALS_FOR_DEFAULT_MARGIN]
            self.margin = _DEFAULT_MARGIN_SHARE_OF_SCORE_RANGE * float(np.ptp(np.quantile(first, (0.05, 0.95))))
        deals, low, high = len(self._scores), -math.inf, math.inf
        if deals >= _MIN_DEALS_FOR_SCORE_VERDICT:
            low, high = (span * end for end in self._sequence.interval())
        self.result = Estimate(verdict_of(low, high, self.margin), self._difference_sum / deals, low, high, deals)
        return self.result
