"""The rule for withdrawing a failing bot: each of its last 30 games had a fault."""

from collections import Counter
from collections.abc import Hashable

STREAK_LIMIT = 30


class FaultStreaks:
    """A count of each bot's consecutive games with a fault. The caller chooses the numbers that identify the bots."""

    def __init__(self) -> None:
        self._streak_games_by_bot: dict[int, Counter[Hashable]] = {}

    def add(self, bot: int, faulted: bool, games: int = 1, seating: Hashable = None) -> None:
        """Record that a bot played more games, with or without a fault. A game without a fault ends its streak."""
        if faulted:
            self._streak_games_by_bot.setdefault(bot, Counter())[seating] += games
        else:
            self._streak_games_by_bot.pop(bot, None)

    def length(self, bot: int) -> int:
        """Return the number of consecutive games, up to its latest, in which a bot had a fault."""
        return self._streak_games_by_bot[bot].total() if bot in self._streak_games_by_bot else 0

    def seatings(self, bot: int) -> set[Hashable]:
        """Return the different seatings in which the games of a bot's streak were played."""
        return set(self._streak_games_by_bot.get(bot, ()))

    def is_failing(self, bot: int) -> bool:
        """Return whether a bot's streak of games with a fault has reached the limit for withdrawal."""
        return self.length(bot) >= STREAK_LIMIT

    @property
    def failing(self) -> list[int]:
        """The bots whose streaks of games with a fault have reached the limit for withdrawal."""
        return [bot for bot in self._streak_games_by_bot if self.is_failing(bot)]
