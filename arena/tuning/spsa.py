"""The optimiser: simultaneous perturbation stochastic approximation (SPSA), with no I/O.

A point has one coordinate from 0 to 1 for each param. A trial moves every coordinate up or down at random, plays that
point against its mirror image, and steps towards the better of the two. The answer is the mean of the later points,
which has far less noise than the last one.

Steps are shares of each range, and a result is measured against the size of recent results. So the same constants suit
any ranges and any scale of scores. No constant depends on the length of the search, so a search can be extended.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Floats

_FEWEST_DEALS, _MOST_DEALS = 8, 256  # In one trial. Each trial starts the bot twice, so later trials are longer.
_SHORT_TRIALS, _SHORT_TRIALS_FOR_EACH_PARAM = 80, 16  # Trials begin to grow after the larger number.
_STEP, _STEP_DEALS = 0.04, 160  # The usual first step. It has halved after three times so many deals.
_REACH = 0.15, 0.3  # How far from the point the candidates lie at first.
_START_MARGIN = 0.35  # A search starts this far from the ends, where a bad value often plays like its neighbours.
# The reach shrinks after a trial with a clear winner, grows back after an unclear one, and grows beyond its first size
# while the candidates get exactly the same results.
_CLEAR, _SHRINK, _REGROW, _WIDEN = 2.5, 0.85, 1.03, 1.3  # The first is in standard errors.
_LEAST_ZOOM, _MOST_ZOOM = 0.15, 2.5


class Outcome(NamedTuple):
    """The result of a trial. The sums are of the first candidate's lead over the second in each deal."""

    deals: int
    total: float
    squares: float


class _State(NamedTuple):
    point: Floats
    deals: int = 0  # Those of all trials so far.
    squares: float = 0.0  # The sum of the squared results so far.
    zoom: float = 1.0  # The factor on the reach.


class Spsa:
    """`grains` has the distance between neighbouring values of each param, which is 0 where there are fractions."""

    def __init__(self, start: Sequence[float], grains: Sequence[float], seed: str) -> None:
        self._least_reach = 0.501 * np.array(grains)  # So that the candidates never round to the same value.
        self._seed = seed
        self._states = [_State(np.clip(np.array(start, float), _START_MARGIN, 1 - _START_MARGIN))]
        self.outcomes: list[Outcome] = []

    @property
    def deals(self) -> int:
        return self._states[-1].deals

    def trial_deals(self, deals_before: int) -> int:
        """Return the length of the trial that follows so many deals."""
        grown = deals_before // max(_SHORT_TRIALS, _SHORT_TRIALS_FOR_EACH_PARAM * len(self._least_reach))
        return min(max(grown, _FEWEST_DEALS), _MOST_DEALS)

    def candidates(self, trial: int, known: int) -> tuple[Floats, Floats]:
        """Return a trial's two points, using only the first `known` outcomes. Later trials may still be in play."""
        state, (signs, share) = self._states[known], self._draw(trial)
        least, most = _REACH[0] * state.zoom * (state.zoom <= 1), _REACH[1] * state.zoom
        offset = signs * np.maximum(least + share * (most - least), self._least_reach)
        return np.clip(state.point + offset, 0, 1), np.clip(state.point - offset, 0, 1)

    def add(self, outcome: Outcome) -> None:
        """Take the outcome of the next trial in order."""
        state, (signs, _) = self._states[-1], self._draw(len(self.outcomes))
        result = outcome.total / outcome.deals**0.5 / min(state.zoom, 1)
        squares = state.squares + result**2
        size = _STEP * (outcome.deals / _FEWEST_DEALS / (1 + state.deals / _STEP_DEALS)) ** 0.5
        step = size * result / (squares / len(self._states)) ** 0.5 if squares else 0.0
        point = np.clip(state.point + step * signs, 0, 1)
        self._states.append(_State(point, state.deals + outcome.deals, squares, _next_zoom(state.zoom, outcome)))
        self.outcomes.append(outcome)

    @property
    def best(self) -> Floats:
        """The mean point over the second half of the deals."""
        later = [state for state in self._states if 2 * state.deals >= self.deals]
        weights = np.diff([self.deals / 2 - 1, *(state.deals for state in later)])
        return np.asarray(np.average([state.point for state in later], axis=0, weights=weights))

    def _draw(self, trial: int) -> tuple[Floats, float]:
        """Return a trial's direction, and a number from 0 to 1 that chooses its reach."""
        rng = Random(f"{self._seed} {trial}".encode(errors="surrogatepass"))
        return np.array([rng.choice((-1.0, 1.0)) for _ in self._least_reach]), rng.random()


def _next_zoom(zoom: float, outcome: Outcome) -> float:
    if not outcome.squares:
        return min(zoom * _WIDEN, _MOST_ZOOM)
    if abs(outcome.total) > _CLEAR * outcome.squares**0.5:
        return max(min(zoom, 1) * _SHRINK, _LEAST_ZOOM)
    return min(zoom * _REGROW, 1)
