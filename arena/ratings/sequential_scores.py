"""The sequential test, for mean scores.

Betting needs bounds, and a game states none. So the lowest and the highest score seen so far serve as the bounds, and
at each look all deals are weighed afresh.
"""

import math

import numpy as np
from numpy.typing import NDArray

from arena.ratings.fault_scores import charge_faults
from arena.ratings.matrices import Floats
from arena.ratings.sequential import Estimate, MeanBets, check_margin, verdict_of

_FEWEST_DEALS = 30  # Before that, the scores seen say too little of those that are possible.
_MARGIN_SHARE = 0.01  # Of the range of the middle 90%, unless a margin is given. One freak score must not widen it.
_DEALS_FOR_MARGIN = 1000  # The default margin is computed from the first deals only.


class SequentialScoreTest:
    """Decides between A and B by mean score. `result` and `margin` are in points of score."""

    def __init__(self, margin: float | None, alpha: float) -> None:
        check_margin(margin or 0, "points")
        self.margin = _MARGIN_SHARE if margin is None else margin
        self._has_default_margin, self._alpha = margin is None, alpha
        self._lowest, self._highest = math.inf, -math.inf
        self._scores, self._faults, self._charged = np.empty((0, 2, 0)), np.empty((0, 2, 0), bool), np.empty((0, 2, 0))
        self._bets, self._total = MeanBets(alpha), 0.0
        self.result = Estimate("undecided", 0.0, -math.inf, math.inf, 0)

    def add(self, scores: Floats, faults: NDArray[np.bool_]) -> Estimate:
        """Add scores indexed by deal, bot and game. A fault is priced as in the standings, by all scores so far."""
        lowest, highest = min(self._lowest, float(scores.min())), max(self._highest, float(scores.max()))
        done, before = len(self._scores), self._charged
        self._scores = np.concatenate([self._scores, scores]) if done else scores
        self._faults = np.concatenate([self._faults, faults]) if done else faults
        bots = np.broadcast_to(np.arange(2)[:, None], self._scores.shape)
        self._charged = charge_faults(bots, self._scores, self._faults, (0, 1))
        if (lowest, highest) != (self._lowest, self._highest) or not np.array_equal(before, self._charged[:done]):
            self._lowest, self._highest = lowest, highest
            self._bets, self._total, done = MeanBets(self._alpha), 0.0, 0
        span = highest - lowest if highest > lowest else 1.0
        a, b = self._charged[done:].mean(axis=2).T
        self._bets.add(np.clip((a - b) / span, -1, 1))
        self._total += float((a - b).sum())
        if self._has_default_margin and highest > lowest:
            first = self._charged[:_DEALS_FOR_MARGIN]
            self.margin = _MARGIN_SHARE * float(np.ptp(np.quantile(first, (0.05, 0.95))))
        deals, low, high = len(self._scores), -math.inf, math.inf
        if deals >= _FEWEST_DEALS:
            low, high = (span * end for end in self._bets.interval())
        self.result = Estimate(verdict_of(low, high, self.margin), self._total / deals, low, high, deals)
        return self.result
