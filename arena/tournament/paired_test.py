"""The runner's `Plan` for a comparison: play each deal once with bot A and once with bot B, until the test decides.

Heats vary in size and can end in any order. The test takes the deals in numerical order, and is evaluated only after
fixed numbers of deals. So the verdict depends on the seed alone, and never on which games were quick.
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

_LAP_GROWTH_FACTOR = 0.25  # Most games of the lap in which the verdict comes are wasted, so laps grow slowly.
_MIN_DEALS_TO_WARN_OF_SAME_MOVES = 8


class _PairedTable(NamedTuple):
    """A table in a comparison's schedule. It has two seatings, one for bot A and one for bot B.

    It plays one deal in each cycle through the tables.
    """

    deals: range
    seatings: list[Seating]


class Parting(NamedTuple):
    """A deal of a comparison in which the two bots' games had different moves."""

    number: int
    side: int  # The side that A played in the first game, and B in the second.
    result_gap: tuple[int, float]  # The absolute differences in rank and in score.


class PairedTest:
    """The `Plan` that plays two bots, A and B, on the same deals until their comparison is decided.

    `names` lists A, B and then their opponents. With no opponents, A and B play each other. The test does not stop for
    a winner before `fewest` deals, and plays at most `most`.

    With a `store`, the test starts from the stored deals and stores the new ones. It then ends at the next multiple of
    `most` deals, so that repeating the command always plays more.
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
        self._requirement = require
        self._seed = seed
        self._tell = tell
        self._store = store
        self._min_deals = fewest
        self._seating_cycle = cycle = deal_cycle(len(judge.sides), len(names) - 2)
        self._deals_with_same_moves = 0  # The number of deals whose two games had the same moves.
        # The next four attributes are keyed by bot, and cover only the deals that the test has taken.
        self._games_by_bot: Counter[int] = Counter()
        self._streaks = FaultStreaks()
        self._faults: Counter[tuple[int, str]] = Counter()  # Keyed by bot and kind of fault.
        self._first_messages: dict[tuple[int, str], str] = {}
        self.partings: list[Parting] = []  # This list and the next two are filled only if there is a store.
        self._results: list[PairedGames] = []
        self._deals_to_store: list[PairedRecords] = []

        if stored := [self._record_finished_deal(*deal) for deal in enumerate(store.stored_deals() if store else ())]:
            judge.add(stored)
        done = len(stored)
        self._max_deals = (done // most + 1) * most if most else 2**62
        tables = [
            _PairedTable(range(done + (table - done) % len(cycle), self._max_deals, len(cycle)), one.roles)
            for table, one in enumerate(cycle)
        ]
        self._schedule = Schedule(tables, costs, _LAP_GROWTH_FACTOR, sides=judge.sides)
        # The games of A and of B that the test has not yet taken, by deal number.
        self._pending_games: tuple[dict[int, GameRecord], ...] = {}, {}
        self._first_incomplete_deal = done  # Every deal before this one has both of its games.
        self._checkpoints = (look for look in looks(len(cycle)) if look > done)
        self._next_checkpoint = next(self._checkpoints)
        self._games_played = 2 * done  # The games played, including those that the test has not yet taken.

    @property
    def _required_outcome(self) -> Goal | None:
        return self._requirement and Goal(self._requirement, self._judge.margin)

    @property
    def result(self) -> Comparison:
        """The result of the comparison so far."""
        names, found, places = self._names, self._judge.result, self._judge.by_place
        faults = [
            FaultSummary(names[bot], kind, times, self._games_by_bot[bot], self._first_messages[bot, kind])
            for (bot, kind), times in sorted(self._faults.most_common(), key=lambda item: item[0][0])
        ]
        figures = places.lead, places.low, places.high, found.deals, 2 * found.deals
        always = [bot for bot, games in self._games_by_bot.items() if self._streaks.length(bot) == games]
        failing = [names[bot] for bot in sorted({*self._streaks.failing, *always})]
        passed = self._required_outcome and self._required_outcome.is_met(found.low) and not failing
        outcome = faults, self._reason_for_ending, [*dict.fromkeys(failing)], passed, self._judge.margin
        result = Comparison(names[0], names[1], found.verdict, *figures, *outcome, repeats=self._judge.has_repeats)
        if self._store:
            result = replace(result, tournament=self._store.id, parted_deals=len(self.partings))
        if self._judge.by_score:
            return replace(result, rank_by="score", score=found.lead, score_low=found.low, score_high=found.high)
        return result

    @property
    def result_with_ending(self) -> Comparison:
        """The comparison's final result, for use after the runner returns.

        If the test is not over by then, the result says that the time ran out.
        """
        return self.result if self.is_over else replace(self.result, ended_by="duration")

    def by_opponent(self) -> list[OpponentResult]:
        """Return A's lead over B against each opponent, for a recorded comparison.

        Return an empty list if games were repeated, because the intervals would then be too narrow.
        """
        found = []
        for name in dict.fromkeys(self._names[2:] if not self._judge.has_repeats else ()):
            sides = [
                [side for side, bot in enumerate(deal.seatings[0]) if bot > 1 and self._names[bot] == name]
                for deal in self._seating_cycle
            ]
            if deals := [deal for deal in self._results if sides[deal.table]]:
                lead = self._judge.against(deals, [sides[deal.table] for deal in deals])
                found.append(OpponentResult(name, len(deals), lead.lead, lead.low, lead.high))
        return found

    @property
    def made_same_moves(self) -> bool:
        """True if both bots made the same moves in every deal, and there were enough deals for that to be notable."""
        return self._deals_with_same_moves == self._judge.result.deals >= _MIN_DEALS_TO_WARN_OF_SAME_MOVES

    @property
    def _reason_for_ending(self) -> Ending | None:
        """The reason why the comparison is over, or None if it must continue."""
        found = self._judge.result
        is_decided = found.verdict == "equal" or (found.verdict != "undecided" and found.deals >= self._min_deals)
        if is_decided and not (
            self._required_outcome and self._required_outcome.could_still_be_met(found.low, found.high)
        ):
            return "verdict"
        # The two bots would only ever share last place.
        if self._streaks.is_failing(0) and self._streaks.is_failing(1):
            return "faults"
        if self._required_outcome and self._required_outcome.is_met(found.low):
            return "requirement"
        if self._judge.is_exhausted:
            return "repeats"
        return "deals" if found.deals == self._max_deals else None

    @property
    def is_over(self) -> bool:
        return self._reason_for_ending is not None

    def take(self, capacity: Capacity) -> Assignment | None:
        return self._schedule.take(capacity)

    def deals(self, heat: Assignment) -> list[bytes]:
        return [*map(self._derive_deal_from_seed, heat.numbers)]

    def _derive_deal_from_seed(self, number: int) -> bytes:
        return deal_from(self._seed, "compare", number)

    def add(self, games: Sequence[FinishedGame]) -> None:
        """Accept finished games, and update the test each time that all the deals up to a checkpoint are complete."""
        self._games_played += len(games)
        for heat, _, record in games:
            self._pending_games[heat.rotation][heat.numbers[record.index]] = record
        while all(self._first_incomplete_deal in side for side in self._pending_games):
            self._first_incomplete_deal += 1
        while not self.is_over and (end := min(self._next_checkpoint, self._max_deals)) <= self._first_incomplete_deal:
            numbers = range(self._judge.result.deals, end)
            pairs = {number: [side.pop(number) for side in self._pending_games] for number in numbers}
            self._judge.add([self._record_finished_deal(*deal) for deal in pairs.items()])
            for number, records in pairs.items() if self._store else ():
                seatings = self._seating_cycle[number % len(self._seating_cycle)].seatings
                self._deals_to_store.append(
                    PairedRecords(number, self._derive_deal_from_seed(number), seatings, records)
                )
            self._next_checkpoint = next(self._checkpoints)

    def _record_finished_deal(self, number: int, records: Sequence[GameRecord]) -> PairedGames:
        """Record the faults and the differences in a deal's two games, and return the deal as `PairedGames`."""
        deal = self._seating_cycle[table := number % len(self._seating_cycle)]
        for circle, record in zip(deal.seatings, records, strict=True):
            self._count_faults(circle, record)
        self._deals_with_same_moves += records[0].moves == records[1].moves and not records[0].faults
        if self._store:
            (a, b), seat = records, self._judge.sides[deal.seat][0]
            if a.moves != b.moves:
                result_gap = abs(a.ranks[seat] - b.ranks[seat]), abs(a.scores[seat] - b.scores[seat])
                self.partings.append(Parting(number, deal.seat, result_gap))
            bare = [structs.replace(one, moves=b"", stats={}, logs=[], replay=None) for one in records]
            self._results.append(PairedGames(table, deal.seat, bare))
        return PairedGames(table, deal.seat, records)

    def _count_faults(self, circle: Circle, record: GameRecord) -> None:
        side_of = by_seat(range(len(circle)), self._judge.sides)
        # Faults of two partners count as one.
        faults = {side_of[fault.seat]: fault for fault in reversed(record.faults)}
        faulted = {circle[side] for side in faults}
        for bot in circle:
            self._games_by_bot[bot] += 1
            self._streaks.add(bot, bot in faulted)
        for side, fault in faults.items():
            self._faults[circle[side], fault.kind] += 1
            self._first_messages.setdefault((circle[side], fault.kind), fault.message)

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        self._schedule.end(heat, unplayed)

    def log(self, piece: LogPiece) -> None:
        """Discard a process's log. A comparison keeps only what bots print during their turns."""

    def flush(self, in_progress: int) -> None:
        """Store the deals that the test has taken since the last call, and report the result so far."""
        deals, self._deals_to_store = self._deals_to_store, []
        if self._store and deals and not self._store.store(deals):
            raise BadInputError("another command is continuing this comparison. Wait for it to end, or stop it.")
        result = self.result
        text = counted(self._games_played, "game") + (f"; so far {difference(result)}" if result.deals else "")
        self._tell(Progress("games", text, self._games_played, comparison=result))
