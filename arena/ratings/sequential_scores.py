"""The sequential test, for mean scores.

Betting needs bounds, and a game states none. So the lowest and the highest score seen so far serve as the bounds, and
at each look all deals are weighed afresh.
"""

import math

import numpy as np
from numpy.typing import NDArray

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
        self._scores = np.empty((0, 2, 0))
        self._bets, self._total = MeanBets(alpha), 0.0
        self.result = Estimate("undecided", 0.0, -math.inf, math.inf, 0)

    def add(self, scores: Floats, faults: NDArray[np.bool_]) -> Estimate:
        """Add scores indexed by deal, bot and game. A fault gets the lowest score seen, a stand-in's included."""
        lowest, highest = min(self._lowest, float(scores.min())), max(self._highest, float(scores.max()))
        scores = np.where(faults, np.nan, scores)
        self._scores = np.concatenate([self._scores, scores]) if len(self._scores) else scores
        if (lowest, highest) != (self._lowest, self._highest):
            self._lowest, self._highest = lowest, highest
            self._bets, self._total = MeanBets(self._alpha), 0.0
            scores = self._scores
        span = highest - lowest if highest > lowest else 1.0
        a, b = np.nan_to_num(scores, nan=lowest).mean(axis=2).T
        self._bets.add(np.clip((a - b) / span, -1, 1))
        self._total += float((a - b).sum())
        if self._has_default_margin and highest > lowest:
            first = np.nan_to_num(self._scores[:_DEALS_FOR_MARGIN], nan=lowest)
            self.margin = _MARGIN_SHARE * float(np.ptp(np.quantile(first, (0.05, 0.95))))
        deals, low, high = len(self._scores), -math.inf, math.inf
        if deals >= _FEWEST_DEALS:
            low, high = (span * end for end in self._bets.interval())
        self.result = Estimate(verdict_of(low, high, self.margin), self._total / deals, low, high, deals)
        return self.result
