"""The rule by which Arena gives up on a bot: each of its last 30 games had a fault."""

from collections import Counter
from collections.abc import Hashable

STREAK_LIMIT = 30


class FaultStreaks:
    """Counts each bot's consecutive games with a fault. Bots are identified by any numbers."""

    def __init__(self) -> None:
        self._games: dict[int, Counter[Hashable]] = {}

    def add(self, bot: int, faulted: bool, games: int = 1, seating: Hashable = None) -> None:
        """Record a bot's next games. A game without a fault ends its streak."""
        if faulted:
            self._games.setdefault(bot, Counter())[seating] += games
        else:
            self._games.pop(bot, None)

    def length(self, bot: int) -> int:
        return self._games[bot].total() if bot in self._games else 0

    def seatings(self, bot: int) -> set[Hashable]:
        """Return the different seatings in which the games of a bot's streak were played."""
        return set(self._games.get(bot, ()))

    def is_failing(self, bot: int) -> bool:
        return self.length(bot) >= STREAK_LIMIT

    @property
    def failing(self) -> list[int]:
        return [bot for bot in self._games if self.is_failing(bot)]
