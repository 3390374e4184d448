"""The result of rating some players: their estimates and intervals, and which differences are significant."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from arena.ratings.matchups import Matchups
from arena.ratings.matrices import Flags, Floats, Integers

# One fit contradicts another beyond this many half-widths of its interval, which is about three standard errors.
_CONTRADICTION_THRESHOLD_HALF_WIDTHS = 1.5


@dataclass(frozen=True, eq=False)
class Ratings:
    """Each player's Elo rating or mean score, with its 95% interval. A value that the games do not give is NaN.

    Ratings are comparable only within a `group`. The largest group is 0, and -1 marks an unrated player. Only the
    players that the caller asked to have measured get an interval, and only they can be told apart.
    """

    value: Floats
    low: Floats
    high: Floats
    group: Integers
    # Each player's index among the measured players. All other players share one extra index.
    _measured_index: Integers = field(repr=False)
    # True where the row is significantly above the column, by those indexes.
    _is_significantly_above: Flags = field(repr=False)

    def apart(self, one: int, other: int) -> bool:
        """Return whether two players differ significantly: the 95% interval of their difference excludes zero.

        Players in different groups never do.
        """
        one, other = self._measured_index[one], self._measured_index[other]
        return bool(self._is_significantly_above[one, other] or self._is_significantly_above[other, one])

    def clearly_below(self, one: int, others: Integers) -> Flags:
        """Return a mask of the `others` who are rated significantly below the player `one`."""
        return np.asarray(self._is_significantly_above[self._measured_index[one], self._measured_index[others]])

    def rank_ranges(self, shown: Sequence[int]) -> list[tuple[int, int]]:
        """Return the best and worst plausible rank of each shown player, among the shown players of its group.

        An unrated player could have any rank among all who are shown.
        """
        chosen = np.asarray(shown, dtype=np.intp)
        above, group = (
            self._is_significantly_above[self._measured_index[chosen]][:, self._measured_index[chosen]],
            self.group[chosen],
        )
        rivals = np.where(group < 0, len(chosen), np.bincount(group + 1)[group + 1])
        return list(zip((1 + above.sum(axis=0)).tolist(), (rivals - above.sum(axis=1)).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class EloRatings(Ratings):
    """Elo ratings with their intervals, and with details of how they were fitted and how reliable they are."""

    # True for a player whose standard error is far above that of most shown players in its group.
    is_uncertain: Flags = field(repr=False)
    # The standard error that uncertain players add to each rating through the group's mean. Intervals leave it out.
    error_of_mean: Floats = field(repr=False)
    matchups: Matchups = field(repr=False)  # The model by which the pairs were weighted.
    _difference_standard_errors: NDArray[np.float32] | None = field(repr=False)
    is_reweighted: bool = False  # True if crowded tables contradicted the other games, and were weighted down.
    _is_unconfirmed_lead: Flags | None = field(default=None, repr=False)

    def is_unconfirmed(self, one: int, other: int) -> bool:
        """Return whether `one` is significantly above `other` only until their unusually many shared games are weighted
        down.
        """
        return self._is_unconfirmed_lead is not None and bool(
            self._is_unconfirmed_lead[self._measured_index[one], self._measured_index[other]]
        )

    def checked_by(self, reweighted: "EloRatings", first: Integers, second: Integers) -> "EloRatings":
        """Cross-check these ratings against a second fit in which the crowded pairs `first` and `second` are weighted
        down.

        If the second fit contradicts this one, return the second fit. Otherwise return these ratings, with a crowded
        pair told apart only if both fits tell it apart.
        """
        players = np.union1d(first, second)
        low, high = (
            reweighted.value + _CONTRADICTION_THRESHOLD_HALF_WIDTHS * (end - reweighted.value)
            for end in (reweighted.low, reweighted.high)
        )
        if np.any((self.value < low)[players] | (self.value > high)[players]):
            return replace(reweighted, is_reweighted=True)
        above = self._is_significantly_above.copy()
        cells = self._measured_index[np.append(first, second)], self._measured_index[np.append(second, first)]
        above[cells] &= reweighted._is_significantly_above[cells]
        return replace(self, _is_significantly_above=above, _is_unconfirmed_lead=self._is_significantly_above & ~above)

    def errors(self, players: Sequence[int]) -> Floats:
        """Return a matrix of the standard error of the difference between each two of these players.

        The error is infinite for players who cannot be compared.
        """
        assert self._difference_standard_errors is not None
        places = self._measured_index[list(players)]
        errors = np.array(self._difference_standard_errors[np.ix_(places, places)], float)
        np.fill_diagonal(errors, 0)
        return errors


def places_among(count: int, measured: Integers) -> Integers:
    """Return each player's index in `measured`. Every other player gets the index `len(measured)`."""
    places = np.full(count, len(measured))
    places[measured] = np.arange(len(measured))
    return places
