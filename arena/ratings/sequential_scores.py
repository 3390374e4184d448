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
_DEALS_FOR_MARGIN = 1000  # The first.


class SequentialScoreTest:
    """The figures of its `result`, and `margin`, are points of score."""

    def __init__(self, margin: float | None, alpha: float) -> None:
        check_margin(margin or 0, "points")
        self._given_margin, self._alpha = margin, alpha
        self._lowest, self._highest = math.inf, -math.inf
        self._scores = np.empty((0, 2, 0))
        self._bets, self._bounds = MeanBets(alpha), (0.0, 0.0)
        self._total, self._usual_span = 0.0, 1.0
        self.result = Estimate("undecided", 0.0, -math.inf, math.inf, 0)

    @property
    def margin(self) -> float:
        return _MARGIN_SHARE * self._usual_span if self._given_margin is None else self._given_margin

    @property
    def _span(self) -> float:
        return self._highest - self._lowest if self._highest > self._lowest else 1.0

    def add(self, scores: Floats, faults: NDArray[np.bool_]) -> Estimate:
        """By deal, by A and B, and by game. A fault gets the lowest of all their scores, a stand-in's included."""
        self._lowest, self._highest = min(self._lowest, float(scores.min())), max(self._highest, float(scores.max()))
        scores = np.where(faults, np.nan, scores)
        self._scores = np.concatenate([self._scores, scores]) if len(self._scores) else scores
        if self._bounds != (self._lowest, self._highest):
            self._bets, self._bounds = MeanBets(self._alpha), (self._lowest, self._highest)
            scores, self._total = self._scores, 0.0
        a, b = np.nan_to_num(scores, nan=self._lowest).mean(axis=2).T
        self._bets.add(np.clip((a - b) / self._span, -1, 1))
        self._total += float((a - b).sum())
        if self._highest > self._lowest:
            first = np.nan_to_num(self._scores[:_DEALS_FOR_MARGIN], nan=self._lowest)
            self._usual_span = float(np.ptp(np.quantile(first, (0.05, 0.95))))
        deals, low, high = len(self._scores), -math.inf, math.inf
        if deals >= _FEWEST_DEALS:
            low, high = (self._span * end for end in self._bets.interval())
        self.result = Estimate(verdict_of(low, high, self.margin), self._total / deals, low, high, deals)
        return self.result
