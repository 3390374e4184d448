"""Control variates: the part of a deal's outcome that its luck explains, by least squares on earlier deals only.

Coefficients that were fixed before a deal leave the mean of its controls at zero, so a poor fit costs games but
brings no bias. Burch, Schmid, Moravčík, Morrill and Bowling, "AIVAT: a new variance reduction technique for agent
evaluation in imperfect information games", AAAI 2018.
"""

import numpy as np

from arena.ratings.results import Floats

_SPARE_DEALS = 30  # Beyond two for each control, before the first fit.
_REMEMBERED = 2000  # Deals from which the bound is taken.
_HEADROOM = 1.5


class Controls:
    """A running regression of outcomes on `count` controls."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._moments = np.zeros((count + 2, count + 2))  # Of a constant, the controls and the outcome.
        self._recent = np.empty((0, count))

    def explain(self, controls: Floats) -> tuple[Floats, float]:
        """What luck added to each new deal, and a bound on its size that is taken from earlier deals."""
        coefficients = self._coefficients()
        return controls @ coefficients, _HEADROOM * float(np.abs(self._recent @ coefficients).max(initial=0))

    def learn(self, controls: Floats, outcomes: Floats) -> None:
        rows = np.column_stack([np.ones(len(outcomes)), controls, outcomes])
        self._moments += rows.T @ rows
        self._recent = np.vstack([self._recent, controls])[-_REMEMBERED:]

    def _coefficients(self) -> Floats:
        deals, sums = self._moments[0, 0], self._moments[0, 1:]
        if not self.count or deals < 2 * self.count + _SPARE_DEALS:
            return np.zeros(self.count)
        spread = self._moments[1:, 1:] - np.outer(sums, sums) / deals
        # In units of their own size, so that a control in dollars does not drown one in shares.
        units = np.sqrt(self._moments.diagonal()[1:-1])
        units[units == 0] = 1
        solution, _, rank, _ = np.linalg.lstsq(spread[:-1, :-1] / np.outer(units, units), spread[:-1, -1] / units, 1e-9)
        coefficients = solution / units
        explained = float(coefficients @ spread[:-1, -1])
        by_chance = rank * max(spread[-1, -1] - explained, 0) / (deals - rank - 1)
        # Shrunk by the part that chance would explain, so that useless controls add next to no noise.
        return np.asarray(coefficients * (1 - by_chance / explained if explained > by_chance else 0))
