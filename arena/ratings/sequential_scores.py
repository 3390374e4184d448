"""The sequential test, for mean scores.

Betting needs bounds, and a game states none. So the lowest and the highest score seen so far serve as the bounds, and
at each look all deals are weighed afresh.
"""

import math

import numpy as np

from arena.ratings.results import Floats
from arena.ratings.sequential import Estimate, MeanBets, check_margin, verdict_of

_FEWEST_DEALS = 30  # Before that, the scores seen say too little of those that are possible.
_MARGIN_SHARE = 0.01  # Of their range, unless a margin is given.


class SequentialScoreTest:
    """The figures of its `result`, and `margin`, are points of score."""

    def __init__(self, margin: float | None, alpha: float) -> None:
        check_margin(margin or 0, "points")
        self._given_margin, self._alpha = margin, alpha
        self._lowest, self._highest = math.inf, -math.inf
        self._scores = np.empty((0, 2, 0))
        self._bets, self._bounds = MeanBets(alpha), (0.0, 0.0)
        self._total = 0.0
        self.result = Estimate("undecided", 0.0, -math.inf, math.inf, 0)

    @property
    def margin(self) -> float:
        return _MARGIN_SHARE * self._span if self._given_margin is None else self._given_margin

    @property
    def _span(self) -> float:
        return self._highest - self._lowest if self._highest > self._lowest else 1.0

    def note(self, scores: Floats) -> None:
        """Take in the scores of every side of some games, also those that a stand-in made."""
        self._lowest, self._highest = min(self._lowest, float(scores.min())), max(self._highest, float(scores.max()))

    def add(self, scores: Floats) -> Estimate:
        """By deal, by A and B, and by game. NaN stands for a fault, which scores the lowest that has been noted."""
        self._scores = np.concatenate([self._scores, scores]) if len(self._scores) else scores
        if self._bounds != (self._lowest, self._highest):
            self._bets, self._bounds = MeanBets(self._alpha), (self._lowest, self._highest)
            scores, self._total = self._scores, 0.0
        a, b = np.nan_to_num(scores, nan=self._lowest).mean(axis=2).T
        self._bets.add(np.clip((a - b) / self._span, -1, 1))
        self._total += float((a - b).sum())
        deals, low, high = len(self._scores), -math.inf, math.inf
        if deals >= _FEWEST_DEALS:
            low, high = (self._span * end for end in self._bets.interval())
        self.result = Estimate(verdict_of(low, high, self.margin), self._total / deals, low, high, deals)
        return self.result
