"""The optimiser: simultaneous perturbation stochastic approximation (SPSA). It does no I/O.

A point has one coordinate from 0 to 1 for each param. A trial perturbs every coordinate up or down at random, and plays
that candidate against the candidate with the opposite perturbation. The point then steps towards the better of the two.
The answer is the mean of the later points, which is far less noisy than the last point.

Steps are fractions of each range, and each result is divided by the typical size of the results so far. So the same
constants suit any ranges and any scale of scores. No constant depends on the length of the search, so a search can be
extended.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Floats

# Each trial starts the bot twice, so later trials are made longer.
_MIN_DEALS_PER_TRIAL, _MAX_DEALS_PER_TRIAL = 8, 256
# Trials begin to grow after the larger of these two numbers of trials.
_MIN_SHORT_TRIALS, _SHORT_TRIALS_PER_PARAM = 80, 16
# The step size has halved after three times `_STEP_DECAY_DEALS` deals.
_INITIAL_STEP_SIZE, _STEP_DECAY_DEALS = 0.04, 160
# The minimum and maximum distance of the candidates from the point, at the start.
_INITIAL_PERTURBATION_RANGE = 0.15, 0.3
# Near the ends of a range, a bad value often plays just like its neighbours, so a search does not start there.
_MIN_START_DISTANCE_FROM_RANGE_ENDS = 0.35
# The perturbation shrinks after a trial with a clear winner, and grows back after an unclear one. It grows beyond its
# initial size while the candidates get exactly the same results.
_CLEAR_WIN_STANDARD_ERRORS = 2.5
_PERTURBATION_FACTOR_AFTER_CLEAR_WIN = 0.85
_PERTURBATION_FACTOR_AFTER_UNCLEAR_TRIAL = 1.03
_PERTURBATION_FACTOR_AFTER_IDENTICAL_RESULTS = 1.3
_MIN_PERTURBATION_SCALE, _MAX_PERTURBATION_SCALE = 0.15, 2.5


class Outcome(NamedTuple):
    """The result of one trial.

    `total` is the sum, over the deals, of the first candidate's lead over the second. `squares` is the sum of the
    squares of those leads.
    """

    deals: int
    total: float
    squares: float


class _OptimiserState(NamedTuple):
    """The optimiser's state after some number of trials."""

    point: Floats
    deals: int = 0  # The number of deals in all trials so far.
    squares: float = 0.0  # The sum of the squared results so far.
    scale: float = 1.0  # The factor by which the initial perturbation is multiplied.


class Spsa:
    """An SPSA optimiser, which proposes two candidates for each trial and moves towards the one that did better.

    `grains` has the distance between neighbouring values of each param. It is 0 for a param whose values are floats.
    """

    def __init__(self, start: Sequence[float], grains: Sequence[float], seed: str) -> None:
        self._min_perturbation = 0.501 * np.array(grains)  # This stops both candidates from rounding to the same value.
        self._seed = seed
        margin = _MIN_START_DISTANCE_FROM_RANGE_ENDS
        self._states = [_OptimiserState(np.clip(np.array(start, float), margin, 1 - margin))]
        self.outcomes: list[Outcome] = []

    @property
    def deals(self) -> int:
        """The number of deals in all the trials whose outcomes have been added."""
        return self._states[-1].deals

    def trial_deals(self, deals_before: int) -> int:
        """Return the number of deals for a trial that starts after `deals_before` deals of the search."""
        grown = deals_before // max(_MIN_SHORT_TRIALS, _SHORT_TRIALS_PER_PARAM * len(self._min_perturbation))
        return min(max(grown, _MIN_DEALS_PER_TRIAL), _MAX_DEALS_PER_TRIAL)

    def candidates(self, trial: int, known: int) -> tuple[Floats, Floats]:
        """Return the two points that a trial compares.

        Only the first `known` outcomes are used, because later trials may still be in progress.
        """
        state, (signs, share) = self._states[known], self._draw_random_perturbation(trial)
        least = _INITIAL_PERTURBATION_RANGE[0] * state.scale * (state.scale <= 1)
        most = _INITIAL_PERTURBATION_RANGE[1] * state.scale
        offset = signs * np.maximum(least + share * (most - least), self._min_perturbation)
        return np.clip(state.point + offset, 0, 1), np.clip(state.point - offset, 0, 1)

    def add(self, outcome: Outcome) -> None:
        """Add the outcome of the next trial, and step towards its better candidate. Outcomes must come in order."""
        state, (signs, _) = self._states[-1], self._draw_random_perturbation(len(self.outcomes))
        result = outcome.total / outcome.deals**0.5 / min(state.scale, 1)
        squares = state.squares + result**2
        size = (
            _INITIAL_STEP_SIZE * (outcome.deals / _MIN_DEALS_PER_TRIAL / (1 + state.deals / _STEP_DECAY_DEALS)) ** 0.5
        )
        step = size * result / (squares / len(self._states)) ** 0.5 if squares else 0.0
        point = np.clip(state.point + step * signs, 0, 1)
        self._states.append(
            _OptimiserState(point, state.deals + outcome.deals, squares, _next_perturbation_scale(state.scale, outcome))
        )
        self.outcomes.append(outcome)

    @property
    def best(self) -> Floats:
        """The current estimate of the best point: the mean point over the second half of the deals."""
        later = [state for state in self._states if 2 * state.deals >= self.deals]
        weights = np.diff([self.deals / 2 - 1, *(state.deals for state in later)])
        return np.asarray(np.average([state.point for state in later], axis=0, weights=weights))

    def _draw_random_perturbation(self, trial: int) -> tuple[Floats, float]:
        """Return a trial's random direction, and a number from 0 to 1 that sets the size of its perturbation."""
        rng = Random(f"{self._seed} {trial}".encode(errors="surrogatepass"))
        return np.array([rng.choice((-1.0, 1.0)) for _ in self._min_perturbation]), rng.random()


def _next_perturbation_scale(scale: float, outcome: Outcome) -> float:
    if not outcome.squares:
        return min(scale * _PERTURBATION_FACTOR_AFTER_IDENTICAL_RESULTS, _MAX_PERTURBATION_SCALE)
    if abs(outcome.total) > _CLEAR_WIN_STANDARD_ERRORS * outcome.squares**0.5:
        return max(min(scale, 1) * _PERTURBATION_FACTOR_AFTER_CLEAR_WIN, _MIN_PERTURBATION_SCALE)
    return min(scale * _PERTURBATION_FACTOR_AFTER_UNCLEAR_TRIAL, 1)
