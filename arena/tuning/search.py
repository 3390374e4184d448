"""The search as the runner's `Plan`: each trial is two heats, in which two candidates play the same deals.

A trial's candidates depend only on trials that began a fixed number earlier, and outcomes are taken in order. So a seed
gives the same search however the heats overlap, and also after an interruption.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import structs

from arena.errors import BadInputError
from arena.games.luck import deal_from
from arena.pairing.paired_deals import deal_cycle
from arena.ratings.matrices import Floats
from arena.records import Assignment, FinishedGame, GameRecord, LogPiece, Program, for_each_seat
from arena.text import indented
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity
from arena.tournament.judge import Judge, PairedGames
from arena.tuning.ranges import Range
from arena.tuning.spsa import Outcome, Spsa

_FEWEST_TRIALS_AT_ONCE, _MOST_TRIALS_AT_ONCE = 4, 16  # With more, each would start from too old a point.
_HOPELESS_TRIALS = 8  # The search stops after this many in a row in which every game had a fault.


@dataclass
class _Trial:
    numbers: range  # Of its deals.
    params: list[dict[str, Any]]  # Of its two candidates.
    records: tuple[dict[int, GameRecord], ...] = field(default_factory=lambda: ({}, {}))  # By side and deal.

    @property
    def is_complete(self) -> bool:
        return all(len(side) == len(self.numbers) for side in self.records)


def params_at(ranges: Sequence[Range], point: Floats) -> dict[str, Any]:
    return {one.key: one.value_at(share) for one, share in zip(ranges, point, strict=True)}


class Search:
    """Plays trials until the optimiser has had `most` deals.

    `programs` has the bot as number 0, and its opponents from number 2. The runner gets `self.programs`, in which the
    candidates come and go. `report` is called about twice a second.
    """

    def __init__(
        self,
        spsa: Spsa,
        ranges: Sequence[Range],
        programs: Mapping[int, Program],
        judge: Judge,
        seed: str,
        most: int,
        costs: Costs,
        report: Callable[[], None],
    ) -> None:
        self._spsa, self._ranges, self._judge, self._seed = spsa, ranges, judge, seed
        self._most, self._costs, self._report = most, costs, report
        self.programs = dict(programs)
        self._first_candidate = len(programs)
        self._cycle = deal_cycle(len(judge.sides), len(programs) - 2)
        self._trials: dict[int, _Trial] = {}  # Those that the optimiser has not taken yet, by number.
        self._heats: deque[Assignment] = deque()
        self._begun = spsa.deals
        self._hopeless = 0
        self.games = self.faults = 0  # Games that a candidate had a seat in, and those in which it had a fault.
        self.first_fault = ""

    @property
    def is_over(self) -> bool:
        return self._spsa.deals >= self._most

    def take(self, capacity: Capacity) -> Assignment | None:
        at_once = min(max(len(capacity.all_kept), _FEWEST_TRIALS_AT_ONCE), _MOST_TRIALS_AT_ONCE)
        if not self._heats and len(self._trials) < at_once and self._begun < self._most:
            self._begin_trial(number := len(self._spsa.outcomes) + len(self._trials), max(number + 1 - at_once, 0))
        return self._heats.popleft() if self._heats else None

    def _begin_trial(self, number: int, known: int) -> None:
        numbers = range(self._begun, min(self._begun + self._spsa.trial_deals(self._begun), self._most))
        params = [params_at(self._ranges, point) for point in self._spsa.candidates(number, known)]
        self._begun, self._trials[number] = numbers.stop, _Trial(numbers, params)
        bot, candidates = self.programs[0], self._candidates(number)
        for candidate, own in zip(candidates, params, strict=True):
            self.programs[candidate] = structs.replace(bot, params=bot.params | own)
        for side, roles in enumerate(self._cycle[number % len(self._cycle)].roles):
            roles = tuple(role._replace(bot=candidates[role.bot]) if role.bot < 2 else role for role in roles)
            seating = for_each_seat(roles, self._judge.sides)
            self._heats.append(Assignment(number, side, seating, [*numbers], self._costs.play(seating, len(numbers))))

    def _candidates(self, trial: int) -> range:
        """Return the numbers of a trial's candidates among the programs."""
        return range(first := self._first_candidate + 2 * trial, first + 2)

    def deals(self, heat: Assignment) -> list[bytes]:
        return [deal_from(self._seed, "tune", number) for number in heat.numbers]

    def add(self, games: Sequence[FinishedGame]) -> None:
        for heat, _, record in games:
            self._trials[heat.table].records[heat.rotation][heat.numbers[record.index]] = record
        while (trial := self._trials.get(number := len(self._spsa.outcomes))) and trial.is_complete:
            table = number % len(self._cycle)
            pairs = ([side[deal] for side in trial.records] for deal in trial.numbers)
            deals = [PairedGames(table, self._cycle[table].seat, records) for records in pairs]
            self._count_faults(trial, deals)
            leads = self._judge.leads(deals)
            self._spsa.add(Outcome(len(deals), float(leads.sum()), float(leads @ leads)))
            del self._trials[number]
            for candidate in self._candidates(number):  # The runner then ends their processes.
                del self.programs[candidate]

    def _count_faults(self, trial: _Trial, deals: Sequence[PairedGames]) -> None:
        faults = [
            (params, fault)
            for deal in deals
            for params, record in zip(trial.params, deal.records, strict=True)
            for fault in [one for one in record.faults if one.seat in self._judge.sides[deal.side]][:1]
        ]
        self.games, self.faults = self.games + 2 * len(deals), self.faults + len(faults)
        for params, fault in faults[: not self.first_fault]:
            values = ", ".join(f"{key}={value}" for key, value in params.items())
            self.first_fault = "\n".join([f"The first was with {values}: {fault.kind}", *indented(fault.message)])
        self._hopeless = self._hopeless + 1 if len(faults) == 2 * len(deals) else 0
        if self._hopeless == _HOPELESS_TRIALS:
            raise BadInputError(
                f"the bot had a fault in every game with the last {2 * _HOPELESS_TRIALS} sets of values. Correct the"
                f" bot or the ranges. {self.first_fault}"
            )

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        if unplayed:
            numbers = [*unplayed]
            self._heats.appendleft(heat._replace(numbers=numbers, seconds=self._costs.play(heat.seating, len(numbers))))

    def log(self, piece: LogPiece) -> None:
        """A search keeps no logs."""

    def flush(self, in_progress: int) -> None:
        self._report()
