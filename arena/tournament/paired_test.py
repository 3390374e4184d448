"""A comparison as the runner's `Plan`: paired deals, until the sequential test decides.

Heats are sized by how fast they go and end in any order. The test takes the deals in their own order, and is looked at
after fixed numbers of them. So its verdict depends on the seed alone, and never on which games were quick.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from arena.errors import BadInputError
from arena.games.luck import deal_from
from arena.league.comparisons import ComparisonStore, PairedRecords
from arena.pairing.paired_deals import deal_cycle, looks
from arena.records import Assignment, Circle, FinishedGame, GameRecord, LogPiece, Seating, by_seat
from arena.text import counted
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity
from arena.tournament.judge import Judge, PairedGames
from arena.tournament.progress import Progress, Tell
from arena.tournament.schedule import Schedule
from arena.tournament.verdict import Comparison, Ending, FaultSummary, Goal, OpponentResult, Requirement, difference
from arena.withdrawal import FaultStreaks

_GROWTH = 0.25  # The games of the lap in which the verdict comes are mostly wasted, so laps grow slowly.
_TELLING_DEALS = 8


class _PairedTable(NamedTuple):
    """A table that plays one deal of each cycle. Its seatings are A's, then B's."""

    deals: range
    seatings: list[Seating]


class Parting(NamedTuple):
    """A deal whose two games had different moves."""

    number: int
    side: int  # A's in the first game, and B's in the second.
    result_gap: tuple[int, float]  # The size of the difference in rank, and in score.


class PairedTest:
    """`names` are of A, B and their opponents. With no opponents, A and B play each other.

    With a `store`, the test begins with the stored deals and stores the new ones. It then ends at the next multiple of
    `most` deals, so that the same command always plays on. It does not stop for a winner before `fewest` deals.
    """

    def __init__(
        self,
        names: Sequence[str],
        judge: Judge,
        require: Requirement | None,
        seed: str,
        most: int | None,
        costs: Costs,
        tell: Tell,
        store: ComparisonStore | None = None,
        fewest: int = 0,
    ) -> None:
        self._names = names
        self._judge = judge
        self._require = require
        self._seed = seed
        self._tell = tell
        self._store = store
        self._fewest = fewest
        self._cycle = cycle = deal_cycle(len(judge.sides), len(names) - 2)
        self._alike = 0  # Deals whose two games had the same moves.
        self._games: Counter[int] = Counter()  # These four are by bot, of the deals that the test has taken.
        self._streaks = FaultStreaks()
        self._faults: Counter[tuple[int, str]] = Counter()  # And by kind.
        self._first_messages: dict[tuple[int, str], str] = {}
        self.partings: list[Parting] = []  # This and the next two are kept only with a store.
        self._results: list[PairedGames] = []
        self._unstored: list[PairedRecords] = []

        if stored := [self._take_deal(*deal) for deal in enumerate(store.stored_deals() if store else ())]:
            judge.add(stored)
        done = len(stored)
        self._most = (done // most + 1) * most if most else 2**62
        tables = [
            _PairedTable(range(done + (table - done) % len(cycle), self._most, len(cycle)), one.roles)
            for table, one in enumerate(cycle)
        ]
        self._schedule = Schedule(tables, costs, _GROWTH, sides=judge.sides)
        self._waiting: tuple[dict[int, GameRecord], ...] = {}, {}  # By side and deal, until the test takes them.
        self._complete = done  # All deals before this one have both their games.
        self._looks = (look for look in looks(len(cycle)) if look > done)
        self._look = next(self._looks)
        self._played = 2 * done  # Games, whether or not the test has come to them.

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
        if self._store:
            result = replace(result, tournament=self._store.id, parted_deals=len(self.partings))
        if self._judge.by_score:
            return replace(result, rank_by="score", score=found.lead, score_low=found.low, score_high=found.high)
        return result

    @property
    def result_with_ending(self) -> Comparison:
        """The result once the runner has returned. If the test is not over by then, the time ran out."""
        return self.result if self.is_over else replace(self.result, ended_by="duration")

    def by_opponent(self) -> list[OpponentResult]:
        """Split a recorded result by opponent. Return nothing where repeats would make the intervals too narrow."""
        found = []
        for name in dict.fromkeys(self._names[2:] if not self._judge.has_repeats else ()):
            sides = [
                [side for side, bot in enumerate(deal.seatings[0]) if bot > 1 and self._names[bot] == name]
                for deal in self._cycle
            ]
            if deals := [deal for deal in self._results if sides[deal.table]]:
                lead = self._judge.against(deals, [sides[deal.table] for deal in deals])
                found.append(OpponentResult(name, len(deals), lead.lead, lead.low, lead.high))
        return found

    @property
    def played_alike(self) -> bool:
        return self._alike == self._judge.result.deals >= _TELLING_DEALS

    @property
    def _ending(self) -> Ending | None:
        found = self._judge.result
        is_decided = found.verdict == "equal" or (found.verdict != "undecided" and found.deals >= self._fewest)
        if is_decided and not (self._goal and self._goal.is_open(found.low, found.high)):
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
        return [*map(self._deal, heat.numbers)]

    def _deal(self, number: int) -> bytes:
        return deal_from(self._seed, "compare", number)

    def add(self, games: Sequence[FinishedGame]) -> None:
        self._played += len(games)
        for heat, _, record in games:
            self._waiting[heat.rotation][heat.numbers[record.index]] = record
        while all(self._complete in side for side in self._waiting):
            self._complete += 1
        while not self.is_over and (end := min(self._look, self._most)) <= self._complete:
            numbers = range(self._judge.result.deals, end)
            pairs = {number: [side.pop(number) for side in self._waiting] for number in numbers}
            self._judge.add([self._take_deal(*deal) for deal in pairs.items()])
            for number, records in pairs.items() if self._store else ():
                seatings = self._cycle[number % len(self._cycle)].seatings
                self._unstored.append(PairedRecords(number, self._deal(number), seatings, records))
            self._look = next(self._looks)

    def _take_deal(self, number: int, records: Sequence[GameRecord]) -> PairedGames:
        deal = self._cycle[table := number % len(self._cycle)]
        for circle, record in zip(deal.seatings, records, strict=True):
            self._note_faults(circle, record)
        self._alike += records[0].moves == records[1].moves and not records[0].faults
        if self._store:
            (a, b), seat = records, self._judge.sides[deal.seat][0]
            if a.moves != b.moves:
                result_gap = abs(a.ranks[seat] - b.ranks[seat]), abs(a.scores[seat] - b.scores[seat])
                self.partings.append(Parting(number, deal.seat, result_gap))
            bare = [structs.replace(one, moves=b"", stats={}, logs=[], replay=None) for one in records]
            self._results.append(PairedGames(table, deal.seat, bare))
        return PairedGames(table, deal.seat, records)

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
        """A comparison keeps only what bots print in their turns."""

    def flush(self, in_progress: int) -> None:
        deals, self._unstored = self._unstored, []
        if self._store and deals and not self._store.store(deals):
            raise BadInputError("another command is continuing this comparison. Wait for its end, or stop it.")
        result = self.result
        text = counted(self._played, "game") + (f"; so far {difference(result)}" if result.deals else "")
        self._tell(Progress("games", text, self._played, comparison=result))
