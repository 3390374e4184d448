"""Who plays next in a continuous ladder. Bots are identified by the ids of their versions.

Each table is for one bot that needs games. Its opponents are the bots that it has met least. So every bot meets the
whole field evenly, as in a round-robin, and a rank does not depend on who happened to upload at the same time.

Only games against the present field count. When a bot is replaced, the others lose their games against it, and they
make those up against its new version.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import permutations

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

    @property
    def _in_need(self) -> Flags:
        return np.asarray(self._can_play & (self._games < np.where(self.is_clear, CLEAR_GAMES, ENOUGH_GAMES)))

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

    def costs(self, seconds_of: Callable[[int], float]) -> Floats:
        """Return how slow each bot is, as a power of two. `seconds_of` gives a bot's thinking time in a game."""
        return cost_classes(np.array([seconds_of(bot) for bot in self.bots]))

    def neediest(self, among_newcomers: bool, costs: Floats) -> tuple[int, float] | None:
        """Return the bot whose games have taken the least time so far, and a measure of that time.

        Going by time, and not by games, keeps a slow bot from holding up the quick ones.
        """
        eligible = self._in_need & ((self._games < NEWCOMER_GAMES) == among_newcomers)
        if not eligible.any():
            return None
        served = np.where(eligible, self._games * costs, np.inf)
        index = self.rng.choice(np.flatnonzero(served == served.min()))
        return self.bots[index], float(served[index])

    def circles_for(self, bot: int, costs: Floats) -> list[Circle]:
        """Seat a bot with its opponents. In a game for one player, return a circle for each bot that gets its deals."""
        seated = [self._index[bot]]
        size = _SOLO_GROUP if self.seats == 1 else self.seats
        # Meetings with this bot count most, then those with its other opponents. Chance breaks ties.
        met = (size - 1) * self.meetings[seated[0]] + self.seats * (1 + self.rng.random(len(costs)))
        while len(seated) < size and not (out := self._barred[seated].any(axis=0)).all():
            seated.append(int(np.where(out, np.inf, met * np.sqrt(costs)).argmin()))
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
