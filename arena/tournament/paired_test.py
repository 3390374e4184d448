"""A comparison as the runner's `Plan`: paired deals, until the sequential test decides.

Heats are sized by how fast they go and end in any order. The test takes the deals in their own order, and is looked at
after fixed numbers of them. So its verdict depends on the seed alone, and never on which games were quick.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from arena.games.luck import deal_from
from arena.pairing.paired_deals import deal_cycle, looks, share_of, shares
from arena.ratings import SequentialTest
from arena.records import Assignment, Circle, FaultTally, FinishedGame, GameRecord
from arena.referee.heat import HeatReport
from arena.text import counted
from arena.tournament.progress import Progress, Tell
from arena.tournament.verdict import Comparison, Ending, FaultSummary, difference

_FIRST_HEAT = 4  # Deals, before anything is known of the pace.
_LONGEST_HEAT = 2000
# A heat plays for as long as the earlier ones of its seating did together, so a quick verdict wastes few games.
# It stops growing at this many times its start-up.
_PLAY_TO_START = 25


@dataclass
class _Seating:
    """One seating, to which one deal of each cycle falls."""

    side: int
    seat: int
    bots: Circle
    upcoming: int  # The first of its deals that no heat has been given.
    seconds: float = 0.0


@dataclass
class _SidePace:
    """Of A's heats, or of B's."""

    games: int = 0
    playing: float = 0.0
    starting: float = inf  # The quickest: a worker's first heat also starts the worker.

    def learn(self, games: int, report: HeatReport) -> None:
        self.games += games
        self.playing += report.play_seconds
        self.starting = min(self.starting, report.start_seconds)

    def heat_size(self, seating: _Seating) -> int:
        if not self.playing:
            return _FIRST_HEAT
        seconds = min(max(seating.seconds, 2 * self.starting), _PLAY_TO_START * self.starting)
        return min(int(seconds * self.games / self.playing) + 1, _LONGEST_HEAT)


class PairedTest:
    """`names` are of A, B and their opponents. With no opponents, A and B play each other.

    A heat's `table` is its place among the seatings, of which each deal of the cycle has two: A's, then B's.
    """

    def __init__(
        self, names: Sequence[str], players: int, test: SequentialTest, seed: str, most: int | None, tell: Tell
    ) -> None:
        self._names = names
        self._test = test
        self._seed = seed
        self._most = most or 2**62
        self._tell = tell
        cycle = deal_cycle(players, len(names) - 2)
        self._cycle = len(cycle)
        self._seatings = [
            _Seating(side, deal.seat, bots, number)
            for number, deal in enumerate(cycle)
            for side, bots in enumerate(deal.seatings)
        ]
        self._paces = _SidePace(), _SidePace()
        self._waiting: tuple[dict[int, GameRecord], ...] = {}, {}  # By side and deal, until the test takes them.
        self._complete = 0  # All deals before this one have both their games.
        self._looks = looks(self._cycle)
        self._look = next(self._looks)
        self._played = 0  # Games, whether or not the test has come to them.
        self._tallies = [FaultTally() for _ in names]  # These three are of the deals that the test has taken.
        self._faults: Counter[tuple[int, str]] = Counter()  # By bot and kind.
        self._first_messages: dict[tuple[int, str], str] = {}

    @property
    def result(self) -> Comparison:
        names, found = self._names, self._test.result
        faults = [
            FaultSummary(names[bot], kind, times, self._tallies[bot].games, self._first_messages[bot, kind])
            for (bot, kind), times in sorted(self._faults.most_common(), key=lambda item: item[0][0])
        ]
        figures = found.elo, found.low, found.high, found.deals, 2 * found.deals
        return Comparison(names[0], names[1], found.verdict, *figures, faults, self._ending)

    @property
    def _ending(self) -> Ending | None:
        if self._test.result.verdict != "undecided":
            return "verdict"
        if all(tally.keeps_failing for tally in self._tallies[:2]):  # They would only ever share last place.
            return "faults"
        return "deals" if self._test.result.deals == self._most else None

    @property
    def is_over(self) -> bool:
        return self._ending is not None

    def take(self, workers: int, seconds_left: float) -> Assignment | None:
        table, seating = min(enumerate(self._seatings), key=lambda item: item[1].upcoming)
        numbers = range(seating.upcoming, self._most, self._cycle)[: self._paces[seating.side].heat_size(seating)]
        if not numbers:
            return None
        seating.upcoming = numbers[-1] + self._cycle
        return Assignment(0, table, seating.bots, 0, list(numbers))

    def deals(self, heat: Assignment) -> list[bytes]:
        return [deal_from(self._seed, "compare", number) for number in heat.numbers]

    def tallies(self, heat: Assignment) -> list[FaultTally]:
        return []  # No heat is cut short, since the test needs every deal.

    def add(self, games: Sequence[FinishedGame]) -> None:
        self._played += len(games)
        for heat, _, record in games:
            self._waiting[self._seatings[heat.table].side][heat.numbers[record.index]] = record
        while all(self._complete in side for side in self._waiting):
            self._complete += 1
        while not self.is_over and (end := min(self._look, self._most)) <= self._complete:
            numbers = range(self._test.result.deals, end)
            a, b = (np.array([self._take_game(side, number) for number in numbers]) for side in (0, 1))
            self._test.add(*shares(a, b, direct=len(self._names) == 2))
            self._look = next(self._looks)

    def _take_game(self, side: int, number: int) -> float:
        """Note its faults, and return the share of places that A, or B, had in it."""
        record, seating = self._waiting[side].pop(number), self._seatings[2 * (number % self._cycle) + side]
        for bot in seating.bots:
            self._tallies[bot].games += 1
        for fault in record.faults:
            bot = seating.bots[fault.seat]
            self._tallies[bot].faults += 1
            self._faults[bot, fault.kind] += 1
            self._first_messages.setdefault((bot, fault.kind), fault.message)
        return share_of(record.ranks, seating.seat)

    def end_heat(self, heat: Assignment, report: HeatReport, tallies: Sequence[FaultTally]) -> None:
        seating = self._seatings[heat.table]
        seating.seconds += report.play_seconds
        self._paces[seating.side].learn(len(heat.numbers), report)

    def still_wants(self, heat: Assignment) -> bool:
        return True

    def flush(self, in_progress: int) -> None:
        result = self.result
        text = counted(self._played, "game") + f"; so far {difference(result)}" * bool(result.deals)
        self._tell(Progress("games", text, self._played, comparison=result))
