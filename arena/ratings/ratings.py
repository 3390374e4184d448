"""The result of rating some players: their figures and intervals, and who is told apart from whom."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from arena.ratings.matchups import Matchups
from arena.ratings.matrices import Flags, Floats, Integers

_CONTRADICTED = 1.5  # Times the reach of an interval: about three standard errors.


@dataclass(frozen=True, eq=False)
class Ratings:
    """Each player's Elo or mean score. It is NaN where the games do not give it.

    Ratings compare only within a `group`. The largest is 0, and -1 marks the unrated. Only the players that were
    measured have a 95% interval, and can be told apart.
    """

    value: Floats
    low: Floats
    high: Floats
    group: Integers
    _place: Integers = field(repr=False)  # Of each player among those measured. The others share one more place.
    _above: Flags = field(repr=False)  # By those places.

    def apart(self, one: int, other: int) -> bool:
        """Whether the 95% interval of their difference leaves out zero. Never so for players of two groups."""
        one, other = self._place[one], self._place[other]
        return bool(self._above[one, other] or self._above[other, one])

    def clearly_below(self, one: int, others: Integers) -> Flags:
        return np.asarray(self._above[self._place[one], self._place[others]])

    def rank_ranges(self, shown: Sequence[int]) -> list[tuple[int, int]]:
        """The best and worst plausible rank of each shown player, among the shown players of its group.

        An unrated player could have any rank among all who are shown.
        """
        chosen = np.asarray(shown, dtype=np.intp)
        above, group = self._above[self._place[chosen]][:, self._place[chosen]], self.group[chosen]
        rivals = np.where(group < 0, len(chosen), np.bincount(group + 1)[group + 1])
        return list(zip((1 + above.sum(axis=0)).tolist(), (rivals - above.sum(axis=1)).tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class EloRatings(Ratings):
    blurred: Flags = field(repr=False)  # Far less is known of it than of most who are shown in its group.
    drift: Floats = field(repr=False)  # The standard error that those add to a rating, and that its interval omits.
    matchups: Matchups = field(repr=False)  # How the pairs were weighed.
    _errors: NDArray[np.float32] | None = field(repr=False)
    is_evened: bool = False  # Crowded tables gave another result than the rest, so they count for less.
    _unconfirmed: Flags | None = field(default=None, repr=False)

    def is_unconfirmed(self, one: int, other: int) -> bool:
        """Whether the first would be told apart above the other, if they had not sat together so often."""
        return self._unconfirmed is not None and bool(self._unconfirmed[self._place[one], self._place[other]])

    def checked_by(self, evened: "EloRatings", first: Integers, second: Integers) -> "EloRatings":
        """Tell these crowded pairs apart only if the `evened` ratings do too. Return those if they contradict these."""
        players = np.union1d(first, second)
        low, high = (evened.value + _CONTRADICTED * (end - evened.value) for end in (evened.low, evened.high))
        if np.any((self.value < low)[players] | (self.value > high)[players]):
            return replace(evened, is_evened=True)
        above = self._above.copy()
        cells = self._place[np.append(first, second)], self._place[np.append(second, first)]
        above[cells] &= evened._above[cells]
        return replace(self, _above=above, _unconfirmed=self._above & ~above)

    def errors(self, players: Sequence[int]) -> Floats:
        """The standard error of each two's difference. It is infinite where they cannot be compared."""
        assert self._errors is not None
        places = self._place[list(players)]
        errors = np.array(self._errors[np.ix_(places, places)], float)
        np.fill_diagonal(errors, 0)
        return errors


def places_among(count: int, measured: Integers) -> Integers:
    places = np.full(count, len(measured))
    places[measured] = np.arange(len(measured))
    return places
