"""The choice of who plays next in a continuous ladder. Bots are identified by the ids of their versions.

Each table is made for one bot that needs games. Its opponents are the bots that it has met least. So every bot meets
the whole field evenly, as in a round-robin, and a rank does not depend on who happened to upload at the same time.

Only games against the current field count. When a bot is replaced, the others' games against it stop counting, so they
play its new version just as often. A bot plays its first games against quick opponents, so that it soon has a rank.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import NamedTuple

import numpy as np

from arena.pairing.ladder import cost_classes
from arena.pairing.tables import GAMES_FOR_EACH_BOT, adjacent_pairs, seating_orders_of
from arena.ratings.matrices import Flags, Floats
from arena.records import Circle

NEWCOMER_GAMES = 100  # A bot with fewer games than this is a newcomer, and plays before all others.
CLEAR_GAMES = 400  # This many games are enough for a bot whose rating differs clearly from all others.
ENOUGH_GAMES = GAMES_FOR_EACH_BOT
_BOTS_SHARING_A_ONE_PLAYER_DEAL = 4  # In a game for one player, this many bots play the same deals.
_SEATING_ORDERS_TO_TRY = 6
QUICK_SHARE = 0.75  # Until a bot has this share of its games, it avoids slow opponents if it can.
_SLOW_BOT_COST_RATIO = 4  # A bot is slow if its games cost this many times as much as the median bot's.


class Need(NamedTuple):
    """A bot that needs more games, and the number of games that it had when it was chosen."""

    bot: int
    games: float


@dataclass
class Matchmaker:
    """The chooser of tables for a continuous ladder, which tracks how often each pair of bots has met.

    All its arrays are in the order of `bots`.
    """

    seats: int
    bots: list[int]
    kept_apart: Flags  # True for each pair of bots that may not share a table.
    meetings: Floats  # The games that each pair has shared. In a game for one player, the deals.
    own_games: Floats  # Each bot's number of games. It is used only in a game for one player.
    is_clear: Flags  # True for each bot whose rating differs clearly from all others.
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    follows: Counter[tuple[int, int]] = field(default_factory=Counter)  # How often each bot has sat after each other.

    def __post_init__(self) -> None:
        self._index_of_bot = {bot: index for index, bot in enumerate(self.bots)}
        self._cannot_meet = self.kept_apart | np.eye(len(self.bots), dtype=bool)
        self._can_get_a_table = ~self._cannot_meet.all(axis=1) | (self.seats == 1)
        self._game_counts = self.own_games.copy() if self.seats == 1 else self.meetings.sum(axis=1) / (self.seats - 1)
        self._target_games = np.where(self.is_clear, CLEAR_GAMES, ENOUGH_GAMES)
        self.update_speeds(lambda bot: None)

    @property
    def _needs_more_games(self) -> Flags:
        return np.asarray(self._can_get_a_table & (self._game_counts < self._target_games))

    @property
    def has_work(self) -> bool:
        """True if any bot needs more games and has an opponent that it may meet."""
        return bool(self._needs_more_games.any())

    def may_meet(self, bots: Iterable[int]) -> bool:
        """Return whether all these bots may share a table."""
        indexes = [self._index_of_bot[bot] for bot in bots]
        return not any(self.kept_apart[two] for two in permutations(indexes, 2))

    def without(self, bots: Container[int]) -> "Matchmaker":
        """Return a new matchmaker for the same field without these bots."""
        kept = [index for index, bot in enumerate(self.bots) if bot not in bots]
        both, games = np.ix_(kept, kept), self._game_counts[kept]
        figures = self.kept_apart[both], self.meetings[both], games, self.is_clear[kept]
        return Matchmaker(self.seats, [self.bots[index] for index in kept], *figures, self.rng, self.follows)

    def update_speeds(self, seconds_of: Callable[[int], float | None]) -> None:
        """Update each bot's cost in time, and which bots may be slow.

        `seconds_of` returns the time that a bot adds to a game, or None if that has not been measured.
        """
        seconds = np.array([seconds_of(bot) for bot in self.bots], float)
        is_unknown = np.isnan(seconds)
        usual = 0.0 if is_unknown.all() else np.nanquantile(seconds, 0.5, method="lower")
        self._relative_time_costs = cost_classes(np.where(is_unknown, usual, seconds))
        is_untried = is_unknown & (self._game_counts < NEWCOMER_GAMES)
        self._may_be_slow = is_untried | (
            self._relative_time_costs >= _SLOW_BOT_COST_RATIO * cost_classes(np.array(usual))
        )

    def choose_bot_needing_games(self, among_newcomers: bool) -> Need | None:
        """Choose the next bot to get a table: the one that needs games and has used the least playing time.

        Choose among the newcomers or among the other bots, and return None if none of them needs games. Going by the
        number of games instead would let a slow bot hold up the quick ones.
        """
        eligible = self._needs_more_games & ((self._game_counts < NEWCOMER_GAMES) == among_newcomers)
        if not eligible.any():
            return None
        times = np.where(eligible, (self._game_counts + 1) * self._relative_time_costs, np.inf)
        index = self.rng.choice(np.flatnonzero(times == times.min()))
        return Need(self.bots[index], float(self._game_counts[index]))

    def time_for(self, need: Need | None) -> float:
        """Estimate the relative time that a bot's games so far, plus one more, take. The bot with the lowest plays
        first.
        """
        return (
            (need.games + 1) * self._relative_time_costs[self._index_of_bot[need.bot]]
            if need and need.bot in self._index_of_bot
            else 0.0
        )

    def circles_for(self, bot: int) -> list[Circle]:
        """Choose opponents for a bot, and return a list with the table's seating order.

        In a game for one player, return one seating order for each bot that gets the same deals.
        """
        seated = [self._index_of_bot[bot]]
        size = _BOTS_SHARING_A_ONE_PLAYER_DEAL if self.seats == 1 else self.seats
        last_resort = self._may_be_slow & (self._game_counts[seated[0]] < QUICK_SHARE * self._target_games[seated[0]])
        # Meetings with this bot count most, then meetings with its other opponents. Ties are broken at random.
        met = (size - 1) * self.meetings[seated[0]] + self.seats * (1 + self.rng.random(len(self.bots)))
        while len(seated) < size and not (barred := self._cannot_meet[seated].any(axis=0)).all():
            seated.append(int(np.lexsort((met * np.sqrt(self._relative_time_costs), last_resort, barred))[0]))
            met += self.meetings[seated[-1]]
        bots = [self.bots[index] for index in seated]
        if self.seats == 1:
            return [(one,) for one in bots]
        orders = (self.rng.permutation(bots).tolist() for _ in range(_SEATING_ORDERS_TO_TRY))
        circles = [
            circle for order in orders for circle in seating_orders_of(order, self.seats)[:_SEATING_ORDERS_TO_TRY]
        ]
        circle = min(circles, key=lambda one: sum(map(self.follows.__getitem__, adjacent_pairs(one))))
        self.follows.update(adjacent_pairs(circle))
        return [circle]

    def count(self, circles: Sequence[Circle], deals: int) -> None:
        """Add deals that are about to be played to the bots' counts of games and meetings."""
        present = [self._index_of_bot[bot] for circle in circles for bot in circle if bot in self._index_of_bot]
        for one, other in permutations(present, 2):
            if one != other:
                self.meetings[one, other] += deals * self.seats
                self._game_counts[one] += deals * self.seats / (self.seats - 1) if self.seats > 1 else 0
        if self.seats == 1:
            self._game_counts[present] += deals
