"""Find the bots that have had a fault in so many consecutive games that they must be withdrawn from a tournament."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from arena.league.results import ResultStore
from arena.records import Assignment, FinishedGame, Round, Table
from arena.withdrawal import STREAK_LIMIT, FaultStreaks


def failing_after_rounds(store: ResultStore, bots: Iterable[int]) -> list[int]:
    """Return the bots that had a fault in each of their last `STREAK_LIMIT` games of the completed rounds.

    The games are read in reverse order of the schedule, not of arrival, so that timing cannot change the answer.
    """
    undecided, streaks = {bot for bot in bots if store.faults(bot) >= STREAK_LIMIT}, FaultStreaks()
    for stage, table, number in _deals_latest_first(store.rounds_backwards()) if undecided else ():
        for faulted in reversed(store.faulted(stage, table, number)) if undecided.intersection(table.circle) else ():
            for bot in undecided.intersection(table.circle):
                streaks.add(bot, bot in faulted)
                if bot not in faulted or streaks.is_failing(bot):
                    undecided.remove(bot)
        if not undecided:
            break
    return sorted(streaks.failing)


def _deals_latest_first(rounds: Iterable[Round]) -> Iterator[tuple[int, Table, int]]:
    """Yield (stage, table, deal number) for each deal of these rounds, starting with each round's last deal."""
    for one in rounds:
        for lap in reversed(range(max((len(table.deals) for table in one.tables), default=0))):
            for table in reversed(one.tables):
                if lap < len(table.deals):
                    yield one.stage, table, table.deals[lap]


class LiveStreaks(FaultStreaks):
    """Counts each bot's consecutive games with a fault, while a tournament's games are still arriving.

    A heat has only one seating, and a bot may fail only in one seat or against one opponent. So a long streak is not
    enough to withdraw a bot. The streak must also cover as many seatings as it would if deals were played one at a
    time.
    """

    def __init__(self) -> None:
        super().__init__()
        self.recovered: set[int] = set()  # Bots that had a long streak and then played a game without a fault.
        # Games with a fault end sooner than others. So each heat's games are held here, and counted in the order in
        # which they started.
        self._uncounted_faults_by_heat: dict[tuple[int, int, int], dict[int, set[int]]] = {}
        self._games_counted_by_heat: Counter[tuple[int, int, int]] = Counter()

    def add_game(self, table: Table, game: FinishedGame) -> None:
        """Update the streaks with a finished game, once the earlier games of its heat have arrived."""
        heat, _, record = game
        early = self._uncounted_faults_by_heat.setdefault(heat.name, {})
        early[record.index] = {heat.seating[fault.seat].bot for fault in record.faults}
        while (faulted := early.pop(self._games_counted_by_heat[heat.name], None)) is not None:
            self._games_counted_by_heat[heat.name] += 1
            if faulted or self._streak_games_by_bot:
                for bot in set(table.circle):
                    if bot not in faulted and self.is_failing(bot):
                        self.recovered.add(bot)
                    self.add(bot, bot in faulted, seating=(table.number, table.circle, heat.rotation))

    def end_heat(self, heat: Assignment) -> None:
        """Discard the bookkeeping for a heat that has ended."""
        self._uncounted_faults_by_heat.pop(heat.name, None)
        self._games_counted_by_heat.pop(heat.name, None)

    def tables_to_try(self, bot: int, tables: Sequence[Table]) -> list[int]:
        """Return the indexes of the tables that have a seating in which a failing bot has not failed yet.

        An empty list means that the bot's streak covers enough seatings for it to be withdrawn.
        """
        if len(tried := self.seatings(bot)) >= STREAK_LIMIT:
            return []
        return [
            index
            for index, table in enumerate(tables)
            if bot in table.circle
            and any((table.number, table.circle, turn) not in tried for turn in range(len(table.circle)))
        ]
