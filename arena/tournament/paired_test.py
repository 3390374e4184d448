"""A comparison as the runner's `Plan`: paired deals, until the sequential test decides.

Heats are sized by how fast they go and end in any order. The test takes the deals in their own order, and is looked at
after fixed numbers of them. So its verdict depends on the seed alone, and never on which games were quick.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from arena.games.luck import deal_from
from arena.pairing.paired_deals import deal_cycle, looks
from arena.records import Assignment, Circle, FinishedGame, GameRecord, LogPiece, Seating, by_seat
from arena.text import counted
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity
from arena.tournament.judge import Judge, PairedGames
from arena.tournament.progress import Progress, Tell
from arena.tournament.schedule import Schedule
from arena.tournament.verdict import Comparison, Ending, FaultSummary, Goal, Requirement, difference
from arena.withdrawal import FaultStreaks

_GROWTH = 0.25  # The games of the lap in which the verdict comes are mostly wasted, so laps grow slowly.
_TELLING_DEALS = 8


class _PairedTable(NamedTuple):
    """A table that plays one deal of each cycle. Its seatings are A's, then B's."""

    deals: range
    seatings: list[Seating]


class PairedTest:
    """`names` are of A, B and their opponents. With no opponents, A and B play each other."""

    def __init__(
        self,
        names: Sequence[str],
        judge: Judge,
        require: Requirement | None,
        seed: str,
        most: int | None,
        costs: Costs,
        tell: Tell,
    ) -> None:
        self._names = names
        self._judge = judge
        self._require = require
        self._seed = seed
        self._most = most or 2**62
        self._tell = tell
        self._cycle = cycle = deal_cycle(len(judge.sides), len(names) - 2)
        tables = [_PairedTable(range(first, self._most, len(cycle)), one.roles) for first, one in enumerate(cycle)]
        self._schedule = Schedule(tables, costs, _GROWTH, sides=judge.sides)
        self._waiting: tuple[dict[int, GameRecord], ...] = {}, {}  # By side and deal, until the test takes them.
        self._complete = 0  # All deals before this one have both their games.
        self._looks = looks(len(cycle))
        self._look = next(self._looks)
        self._played = 0  # Games, whether or not the test has come to them.
        self._alike = 0  # Deals whose two games had the same moves.
        self._games: Counter[int] = Counter()  # These four are by bot, of the deals that the test has taken.
        self._streaks = FaultStreaks()
        self._faults: Counter[tuple[int, str]] = Counter()  # And by kind.
        self._first_messages: dict[tuple[int, str], str] = {}

    @property
    def _goal(self) -> Goal | None:
        return self._require and Goal(self._require, self._judge.margin)

    @property
    def result(self) -> Comparison:
        names, found, places = self._names, self._judge.result, self._judge.by_place
        faults = [
            FaultSummary(names[bot], kind, times, self._games[bot], self._first_messages[bot, kind])
            for (bot, kind), times in sorted(self._faults.most_common(), key=lambda item: item[0][0])
        ]
        figures = places.lead, places.low, places.high, found.deals, 2 * found.deals
        always = [bot for bot, games in self._games.items() if self._streaks.length(bot) == games]
        failing = [names[bot] for bot in sorted({*self._streaks.failing, *always})]
        passed = self._goal and self._goal.is_shown_by(found.low) and not failing
        outcome = faults, self._ending, [*dict.fromkeys(failing)], passed, self._judge.margin
        result = Comparison(names[0], names[1], found.verdict, *figures, *outcome, repeats=self._judge.has_repeats)
        if self._judge.by_score:
            return replace(result, rank_by="score", score=found.lead, score_low=found.low, score_high=found.high)
        return result

    @property
    def played_alike(self) -> bool:
        return self._alike == self._judge.result.deals >= _TELLING_DEALS

    @property
    def _ending(self) -> Ending | None:
        found = self._judge.result
        if found.verdict != "undecided" and not (self._goal and self._goal.is_open(found.low, found.high)):
            return "verdict"
        if self._streaks.is_failing(0) and self._streaks.is_failing(1):  # They would only ever share last place.
            return "faults"
        if self._goal and self._goal.is_shown_by(found.low):
            return "requirement"
        if self._judge.is_exhausted:
            return "repeats"
        return "deals" if found.deals == self._most else None

    @property
    def is_over(self) -> bool:
        return self._ending is not None

    def take(self, capacity: Capacity) -> Assignment | None:
        return self._schedule.take(capacity)

    def deals(self, heat: Assignment) -> list[bytes]:
        return [deal_from(self._seed, "compare", number) for number in heat.numbers]

    def add(self, games: Sequence[FinishedGame]) -> None:
        self._played += len(games)
        for heat, _, record in games:
            self._waiting[heat.rotation][heat.numbers[record.index]] = record
        while all(self._complete in side for side in self._waiting):
            self._complete += 1
        while not self.is_over and (end := min(self._look, self._most)) <= self._complete:
            self._judge.add([self._take_deal(number) for number in range(self._judge.result.deals, end)])
            self._look = next(self._looks)

    def _take_deal(self, number: int) -> PairedGames:
        deal, records = self._cycle[number % len(self._cycle)], [side.pop(number) for side in self._waiting]
        for circle, record in zip(deal.seatings, records, strict=True):
            self._note_faults(circle, record)
        self._alike += records[0].moves == records[1].moves and not records[0].faults
        return PairedGames(number % len(self._cycle), deal.seat, records)

    def _note_faults(self, circle: Circle, record: GameRecord) -> None:
        side_of = by_seat(range(len(circle)), self._judge.sides)
        faults = {side_of[fault.seat]: fault for fault in reversed(record.faults)}  # Those of two partners are one.
        faulted = {circle[side] for side in faults}
        for bot in circle:
            self._games[bot] += 1
            self._streaks.add(bot, bot in faulted)
        for side, fault in faults.items():
            self._faults[circle[side], fault.kind] += 1
            self._first_messages.setdefault((circle[side], fault.kind), fault.message)

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        self._schedule.end(heat, unplayed)

    def log(self, piece: LogPiece) -> None:
        """A comparison records nothing."""

    def flush(self, in_progress: int) -> None:
        result = self.result
        text = counted(self._played, "game") + (f"; so far {difference(result)}" if result.deals else "")
        self._tell(Progress("games", text, self._played, comparison=result))
