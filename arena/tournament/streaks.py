"""Finding the bots to withdraw from a tournament: from its stored rounds, or from games as they come in."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from arena.league.results import ResultStore
from arena.records import Assignment, FinishedGame, Round, Table
from arena.withdrawal import STREAK_LIMIT, FaultStreaks


def failing_after_rounds(store: ResultStore, bots: Iterable[int]) -> list[int]:
    """Read complete rounds backwards, in the order of the schedule, so that timing cannot change the answer."""
    undecided, streaks = {bot for bot in bots if store.faults(bot) >= STREAK_LIMIT}, FaultStreaks()
    for stage, table, number in _latest_first(store.rounds_backwards()) if undecided else ():
        for faulted in reversed(store.faulted(stage, table, number)) if undecided.intersection(table.circle) else ():
            for bot in undecided.intersection(table.circle):
                streaks.add(bot, bot in faulted)
                if bot not in faulted or streaks.is_failing(bot):
                    undecided.remove(bot)
        if not undecided:
            break
    return sorted(streaks.failing)


def _latest_first(rounds: Iterable[Round]) -> Iterator[tuple[int, Table, int]]:
    """Yield (stage, table, the deal's number) for each deal."""
    for one in rounds:
        for lap in reversed(range(max((len(table.deals) for table in one.tables), default=0))):
            for table in reversed(one.tables):
                if lap < len(table.deals):
                    yield one.stage, table, table.deals[lap]


class LiveStreaks(FaultStreaks):
    """The streaks of a tournament whose games are still coming in.

    A heat has one seating, and a bot may fail only in one seat or against one opponent. So a long streak only makes a
    bot a suspect, until the streak covers as many seatings as it would if deals were played one at a time.
    """

    def __init__(self) -> None:
        super().__init__()
        self.cleared: set[int] = set()  # Suspects that then played a game without a fault.
        # Games with a fault end sooner than others. So each heat's games wait here, to be counted in starting order.
        self._early: dict[tuple[int, int, int], dict[int, set[int]]] = {}
        self._counted: Counter[tuple[int, int, int]] = Counter()

    def add_game(self, table: Table, game: FinishedGame) -> None:
        heat, _, record = game
        early = self._early.setdefault(heat.name, {})
        early[record.index] = {heat.seating[fault.seat].bot for fault in record.faults}
        while (faulted := early.pop(self._counted[heat.name], None)) is not None:
            self._counted[heat.name] += 1
            if faulted or self._games:
                for bot in set(table.circle):
                    if bot not in faulted and self.is_failing(bot):
                        self.cleared.add(bot)
                    self.add(bot, bot in faulted, seating=(table.number, table.circle, heat.rotation))

    def end_heat(self, heat: Assignment) -> None:
        self._early.pop(heat.name, None)
        self._counted.pop(heat.name, None)

    def tables_to_try(self, bot: int, tables: Sequence[Table]) -> list[int]:
        """Return the indexes of the tables with a seating in which a suspect has not failed yet."""
        if len(tried := self.seatings(bot)) >= STREAK_LIMIT:
            return []
        return [
            index
            for index, table in enumerate(tables)
            if bot in table.circle
            and any((table.number, table.circle, turn) not in tried for turn in range(len(table.circle)))
        ]
