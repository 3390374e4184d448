"""Scheduling the trials of a search for the tournament runner.

Each trial is two heats, in which two candidates play the same deals. A trial's candidates depend only on trials that
began a fixed number of trials earlier, and outcomes are passed to the optimiser in order. So a seed gives the same
search however the heats overlap, and also after an interruption.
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

# With more trials at once, each would start from an outdated point.
_MIN_CONCURRENT_TRIALS, _MAX_CONCURRENT_TRIALS = 4, 16
_MAX_CONSECUTIVE_FAILED_TRIALS = 8  # The search stops after this many trials in a row in which every game had a fault.


@dataclass
class _TrialInProgress:
    """A trial in progress: its deals, the params of its two candidates, and the records of its finished games."""

    numbers: range  # The numbers of the trial's deals.
    params: list[dict[str, Any]]  # The params of the two candidates.
    # The records, by candidate and then by deal.
    records: tuple[dict[int, GameRecord], ...] = field(default_factory=lambda: ({}, {}))

    @property
    def is_complete(self) -> bool:
        """True once both candidates have played all the trial's deals."""
        return all(len(side) == len(self.numbers) for side in self.records)


def params_at(ranges: Sequence[Range], point: Floats) -> dict[str, Any]:
    """Convert one of the optimiser's points, whose coordinates run from 0 to 1, to the values of the params."""
    return {one.key: one.value_at(share) for one, share in zip(ranges, point, strict=True)}


class Search:
    """A `Plan` for the runner that plays trials until the optimiser has the results of `max_deals` deals.

    In `programs`, the tuned bot is number 0 and its opponents start at number 2. The runner must be given
    `self.programs`, to which each trial's candidates are added while they play. `report` is called about twice a
    second.
    """

    def __init__(
        self,
        spsa: Spsa,
        ranges: Sequence[Range],
        programs: Mapping[int, Program],
        judge: Judge,
        seed: str,
        max_deals: int,
        costs: Costs,
        report: Callable[[], None],
    ) -> None:
        self._spsa, self._ranges, self._judge, self._seed = spsa, ranges, judge, seed
        self._max_deals, self._costs, self._report = max_deals, costs, report
        self.programs = dict(programs)
        self._first_candidate = len(programs)
        self._cycle = deal_cycle(len(judge.sides), len(programs) - 2)
        self._trials: dict[int, _TrialInProgress] = {}  # The trials that the optimiser has not received yet, by number.
        self._heats: deque[Assignment] = deque()
        self._deals_begun = spsa.deals
        self._consecutive_failed_trials = 0
        self.games = self.faults = 0  # The games that a candidate played, and those in which it had a fault.
        self.first_fault = ""

    @property
    def is_over(self) -> bool:
        """True once the optimiser has received the results of all the search's deals."""
        return self._spsa.deals >= self._max_deals

    def take(self, capacity: Capacity) -> Assignment | None:
        """Return the next heat, and begin a new trial for it if necessary. Return None if no heat can start now."""
        at_once = min(max(len(capacity.all_kept), _MIN_CONCURRENT_TRIALS), _MAX_CONCURRENT_TRIALS)
        if not self._heats and len(self._trials) < at_once and self._deals_begun < self._max_deals:
            self._begin_trial(number := len(self._spsa.outcomes) + len(self._trials), max(number + 1 - at_once, 0))
        return self._heats.popleft() if self._heats else None

    def _begin_trial(self, number: int, known: int) -> None:
        """Choose a trial's two candidates from the first `known` outcomes, and queue its two heats."""
        numbers = range(
            self._deals_begun, min(self._deals_begun + self._spsa.trial_deals(self._deals_begun), self._max_deals)
        )
        params = [params_at(self._ranges, point) for point in self._spsa.candidates(number, known)]
        self._deals_begun, self._trials[number] = numbers.stop, _TrialInProgress(numbers, params)
        bot, candidates = self.programs[0], self._candidate_program_numbers(number)
        for candidate, own in zip(candidates, params, strict=True):
            self.programs[candidate] = structs.replace(bot, params=bot.params | own)
        for side, roles in enumerate(self._cycle[number % len(self._cycle)].roles):
            roles = tuple(role._replace(bot=candidates[role.bot]) if role.bot < 2 else role for role in roles)
            seating = for_each_seat(roles, self._judge.sides)
            self._heats.append(
                Assignment(number, side, seating, [*numbers], self._costs.estimate_play_seconds(seating, len(numbers)))
            )

    def _candidate_program_numbers(self, trial: int) -> range:
        """Return the numbers of a trial's two candidates in `programs`."""
        return range(first := self._first_candidate + 2 * trial, first + 2)

    def deals(self, heat: Assignment) -> list[bytes]:
        """Return the deal of each game in a heat."""
        return [deal_from(self._seed, "tune", number) for number in heat.numbers]

    def add(self, games: Sequence[FinishedGame]) -> None:
        """Record finished games, and pass each trial that is now complete to the optimiser, in order."""
        for heat, _, record in games:
            self._trials[heat.table].records[heat.rotation][heat.numbers[record.index]] = record
        while (trial := self._trials.get(number := len(self._spsa.outcomes))) and trial.is_complete:
            table = number % len(self._cycle)
            pairs = ([side[deal] for side in trial.records] for deal in trial.numbers)
            deals = [PairedGames(table, self._cycle[table].seat, records) for records in pairs]
            self._count_candidate_faults(trial, deals)
            leads = self._judge.leads(deals)
            self._spsa.add(Outcome(len(deals), float(leads.sum()), float(leads @ leads)))
            del self._trials[number]
            for candidate in self._candidate_program_numbers(number):  # The runner then ends their processes.
                del self.programs[candidate]

    def _count_candidate_faults(self, trial: _TrialInProgress, deals: Sequence[PairedGames]) -> None:
        """Count the candidates' faults in a trial. Raise `BadInputError` if too many trials in a row have failed
        entirely.
        """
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
        self._consecutive_failed_trials = self._consecutive_failed_trials + 1 if len(faults) == 2 * len(deals) else 0
        if self._consecutive_failed_trials == _MAX_CONSECUTIVE_FAILED_TRIALS:
            raise BadInputError(
                f"the bot had a fault in every game with the last {2 * _MAX_CONSECUTIVE_FAILED_TRIALS} sets of values."
                " Correct the"
                f" bot or the ranges. {self.first_fault}"
            )

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        """Queue the unplayed deals of a heat again."""
        if unplayed:
            numbers = [*unplayed]
            self._heats.appendleft(
                heat._replace(numbers=numbers, seconds=self._costs.estimate_play_seconds(heat.seating, len(numbers)))
            )

    def log(self, piece: LogPiece) -> None:
        """Discard a bot's output, because a search stores no logs."""

    def flush(self, in_progress: int) -> None:
        """Report the progress so far."""
        self._report()
