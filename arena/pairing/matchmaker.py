"""Who plays next in a continuous ladder. Bots are identified by the ids of their versions.

Each table is for one bot that needs games. Its opponents are the bots that it has met least. So every bot meets the
whole field evenly, as in a round-robin, and a rank does not depend on who happened to upload at the same time.

Only games against the present field count. When a bot is replaced, the others' games against it stop counting, so
they play its new version as often. A bot plays its first games against quick opponents, so that it soon has a rank.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import NamedTuple

import numpy as np

from arena.pairing.ladder import cost_classes
from arena.pairing.tables import GAMES_FOR_EACH_BOT, circles_of
from arena.ratings.matrices import Flags, Floats
from arena.records import Circle

NEWCOMER_GAMES = 100  # A bot with fewer goes before all others.
CLEAR_GAMES = 400  # These are enough for a bot that is told apart from every other.
ENOUGH_GAMES = GAMES_FOR_EACH_BOT
_SOLO_GROUP = 4  # In a game for one player, so many bots play the same deals.
_ORDERS_TRIED = 6
QUICK_SHARE = 0.75  # Until a bot has this share of its games, it gets no slow opponent if there is another.
_SLOW = 4  # A bot is slow if its games cost this many times as much as those of the median bot.


class Need(NamedTuple):
    """A bot that needs a table, and the games that it had when it was chosen."""

    bot: int
    games: float


@dataclass
class Matchmaker:
    """The arrays are in the order of `bots`."""

    seats: int
    bots: list[int]
    kept_apart: Flags  # For each two: they may not share a table.
    meetings: Floats  # For each two: the games, or in a game for one player the deals, that they have shared.
    own_games: Floats  # These count only in a game for one player.
    is_clear: Flags  # It is told apart from every other bot.
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    follows: Counter[tuple[int, int]] = field(default_factory=Counter)  # How often one bot has sat after another.

    def __post_init__(self) -> None:
        self._index = {bot: index for index, bot in enumerate(self.bots)}
        self._barred = self.kept_apart | np.eye(len(self.bots), dtype=bool)
        self._can_play = ~self._barred.all(axis=1) | (self.seats == 1)
        self._games = self.own_games.copy() if self.seats == 1 else self.meetings.sum(axis=1) / (self.seats - 1)
        self._needed = np.where(self.is_clear, CLEAR_GAMES, ENOUGH_GAMES)
        self.note_speeds(lambda bot: None)

    @property
    def _in_need(self) -> Flags:
        return np.asarray(self._can_play & (self._games < self._needed))

    @property
    def has_work(self) -> bool:
        return bool(self._in_need.any())

    def may_meet(self, bots: Iterable[int]) -> bool:
        indexes = [self._index[bot] for bot in bots]
        return not any(self.kept_apart[two] for two in permutations(indexes, 2))

    def without(self, bots: Container[int]) -> "Matchmaker":
        kept = [index for index, bot in enumerate(self.bots) if bot not in bots]
        both, games = np.ix_(kept, kept), self._games[kept]
        figures = self.kept_apart[both], self.meetings[both], games, self.is_clear[kept]
        return Matchmaker(self.seats, [self.bots[index] for index in kept], *figures, self.rng, self.follows)

    def note_speeds(self, seconds_of: Callable[[int], float | None]) -> None:
        """`seconds_of` gives the time that a bot adds to a game, or None if that has not been measured."""
        seconds = np.array([seconds_of(bot) for bot in self.bots], float)
        is_unknown = np.isnan(seconds)
        usual = 0.0 if is_unknown.all() else np.nanquantile(seconds, 0.5, method="lower")
        self._costs = cost_classes(np.where(is_unknown, usual, seconds))
        is_untried = is_unknown & (self._games < NEWCOMER_GAMES)
        self._may_be_slow = is_untried | (self._costs >= _SLOW * cost_classes(np.array(usual)))

    def neediest(self, among_newcomers: bool) -> Need | None:
        """Return the bot whose games take the least time. Going by games, a slow bot would hold up the quick ones."""
        eligible = self._in_need & ((self._games < NEWCOMER_GAMES) == among_newcomers)
        if not eligible.any():
            return None
        times = np.where(eligible, (self._games + 1) * self._costs, np.inf)
        index = self.rng.choice(np.flatnonzero(times == times.min()))
        return Need(self.bots[index], float(self._games[index]))

    def time_for(self, need: Need | None) -> float:
        """Return a measure of the time that a bot's games and one more take. The least goes first."""
        return (need.games + 1) * self._costs[self._index[need.bot]] if need and need.bot in self._index else 0.0

    def circles_for(self, bot: int) -> list[Circle]:
        """Seat a bot with its opponents. In a game for one player, return a circle for each bot that gets its deals."""
        seated = [self._index[bot]]
        size = _SOLO_GROUP if self.seats == 1 else self.seats
        last_resort = self._may_be_slow & (self._games[seated[0]] < QUICK_SHARE * self._needed[seated[0]])
        # Meetings with this bot count most, then those with its other opponents. Chance breaks ties.
        met = (size - 1) * self.meetings[seated[0]] + self.seats * (1 + self.rng.random(len(self.bots)))
        while len(seated) < size and not (barred := self._barred[seated].any(axis=0)).all():
            seated.append(int(np.lexsort((met * np.sqrt(self._costs), last_resort, barred))[0]))
            met += self.meetings[seated[-1]]
        bots = [self.bots[index] for index in seated]
        if self.seats == 1:
            return [(one,) for one in bots]
        orders = (self.rng.permutation(bots).tolist() for _ in range(_ORDERS_TRIED))
        circles = [circle for order in orders for circle in circles_of(order, self.seats)[:_ORDERS_TRIED]]
        circle = min(circles, key=lambda one: sum(map(self.follows.__getitem__, _neighbours(one))))
        self.follows.update(_neighbours(circle))
        return [circle]

    def count(self, circles: Sequence[Circle], deals: int) -> None:
        """Count deals that are about to be played."""
        present = [self._index[bot] for circle in circles for bot in circle if bot in self._index]
        for one, other in permutations(present, 2):
            if one != other:
                self.meetings[one, other] += deals * self.seats
                self._games[one] += deals * self.seats / (self.seats - 1) if self.seats > 1 else 0
        if self.seats == 1:
            self._games[present] += deals


def _neighbours(circle: Circle) -> list[tuple[int, int]]:
    return list(zip(circle, circle[1:] + circle[:1], strict=True))
