"""Finding a hopeless bot: one whose last 30 games all had a fault."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from arena.league.results import ResultStore
from arena.records import HOPELESS_GAMES, Assignment, Circle, FinishedGame, Round, Table

SeatingName = tuple[int, Circle, int]  # A table's number, its circle and a rotation.


def hopeless_after_rounds(store: ResultStore, bots: Iterable[int]) -> list[int]:
    """With the games in the order of the rounds, which no timing can change. All rounds must be complete."""
    suspects = {bot: 0 for bot in bots if store.faults(bot) >= HOPELESS_GAMES}
    found = []
    for stage, table, number in _latest_first(store.rounds_backwards()) if suspects else ():
        for faulted in reversed(store.faulted(stage, table, number)) if suspects.keys() & table.circle else ():
            for bot in suspects.keys() & table.circle:
                suspects[bot] += 1
                if bot not in faulted or suspects[bot] == HOPELESS_GAMES:
                    if bot in faulted:
                        found.append(bot)
                    del suspects[bot]
        if not suspects:
            break
    return sorted(found)


def _latest_first(rounds: Iterable[Round]) -> Iterator[tuple[int, Table, int]]:
    """(stage, table, the deal's number)."""
    for one in rounds:
        for lap in reversed(range(max((len(table.deals) for table in one.tables), default=0))):
            for table in reversed(one.tables):
                if lap < len(table.deals):
                    yield one.stage, table, table.deals[lap]


class Streaks:
    """Each bot's run of games with a fault, as they come in.

    A heat has one seating, and a bot may fail only in one seat or against one opponent. So a run counts only once it
    has spread over as many seatings as it would have with one deal at a time.
    """

    def __init__(self) -> None:
        self._runs: dict[int, Counter[SeatingName]] = {}
        self.cleared: set[int] = set()  # Suspects that then played a game without a fault.
        # By heat: games with a fault end sooner and would seem the rule, so they are counted in the order begun.
        self._early: dict[tuple[int, int, int], dict[int, set[int]]] = {}
        self._counted: Counter[tuple[int, int, int]] = Counter()

    def add(self, table: Table, game: FinishedGame) -> None:
        heat, _, record = game
        early = self._early.setdefault(heat.name, {})
        early[record.index] = {heat.seating[fault.seat].bot for fault in record.faults}
        while (faulted := early.pop(self._counted[heat.name], None)) is not None:
            self._counted[heat.name] += 1
            for bot in faulted:
                self._runs.setdefault(bot, Counter())[table.number, table.circle, heat.rotation] += 1
            for bot in (self._runs.keys() & table.circle) - faulted if self._runs else ():
                if self._runs.pop(bot).total() >= HOPELESS_GAMES:
                    self.cleared.add(bot)

    def end_heat(self, heat: Assignment) -> None:
        self._early.pop(heat.name, None)
        self._counted.pop(heat.name, None)

    @property
    def suspects(self) -> list[int]:
        return [bot for bot, run in self._runs.items() if run.total() >= HOPELESS_GAMES]

    def tables_to_try(self, bot: int, tables: Sequence[Table]) -> list[int]:
        """The places of the tables at which a suspect has yet to fail in some seating: none, if it is hopeless."""
        run = self._runs[bot]
        if len(run) >= HOPELESS_GAMES:
            return []
        return [
            place
            for place, table in enumerate(tables)
            if bot in table.circle
            and any((table.number, table.circle, turn) not in run for turn in range(len(table.circle)))
        ]
