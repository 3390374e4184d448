"""Playing paired deals until the sequential test decides.

Heats are sized by how fast they go and end in any order. The test takes the deals in their own order, and is looked at
after fixed numbers of them. So its verdict depends on the seed alone, and never on which games were quick.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np
import trio

from arena.games.luck import deal_from
from arena.pairing.paired_deals import Outing, controls_pay, extra_luck, looks, pairings, shares, unlike
from arena.ratings import SequentialTest
from arena.referee.heat import FaultTally, GameRecord, Heat, HeatReport, Program
from arena.workbench.bot_check import Conditions
from arena.workers.pool import WorkerPool, local_pool

_FIRST_HEAT = 4  # Deals, before anything is known of the pace.
_LONGEST_HEAT = 2000
# A heat plays for as long as the earlier ones of its seating did together, so a quick verdict wastes few games.
# It stops growing at this many times its start-up.
_PLAY_TO_START = 25


@dataclass
class _Lane:
    """One seating, to which one deal of each cycle falls."""

    side: int
    seat: int
    seating: tuple[int, ...]
    upcoming: int  # The first of its deals that no heat has been given.
    seconds: float = 0.0


@dataclass
class _Pace:
    """Of A's heats, or of B's."""

    games: int = 0
    playing: float = 0.0
    starting: float = inf  # The quickest: a worker's first heat also starts the worker.

    def learn(self, games: int, report: HeatReport) -> None:
        self.games += games
        self.playing += report.play_seconds
        self.starting = min(self.starting, report.start_seconds)

    def heat_size(self, lane: _Lane) -> int:
        if not self.playing:
            return _FIRST_HEAT
        seconds = min(max(lane.seconds, 2 * self.starting), _PLAY_TO_START * self.starting)
        return min(int(seconds * self.games / self.playing) + 1, _LONGEST_HEAT)


@dataclass
class Faults:
    """One bot's, in the deals that the test has taken."""

    tallies: FaultTally = field(default_factory=FaultTally)
    kinds: Counter[str] = field(default_factory=Counter)
    first_messages: dict[str, str] = field(default_factory=dict)


class Contest:
    """`programs` are A, B and their opponents. With no opponents, A and B play each other."""

    def __init__(
        self, conditions: Conditions, programs: Sequence[Program], margin: float, alpha: float, most: int | None
    ) -> None:
        self._conditions = conditions
        self._ruleset = conditions.rules.load()
        self._programs = programs
        self._direct = len(programs) == 2
        self._most = most or 2**62
        cycle = pairings(self._ruleset.players, len(programs) - 2)
        self._cycle = len(cycle)
        self._lanes = [
            _Lane(side, pairing.seat, seating, number)
            for number, pairing in enumerate(cycle)
            for side, seating in enumerate(pairing.seatings)
        ]
        self._paces = _Pace(), _Pace()
        self._played: tuple[dict[int, Outing], ...] = {}, {}  # By side and deal, until the test takes them.
        self._complete = 0  # All deals before this one have both their games.
        self._unlike = 0
        self._looks = looks(self._cycle)
        self._look = next(self._looks)
        self.test = SequentialTest(direct=self._direct, margin=margin, alpha=alpha)
        self.faults = [Faults() for _ in programs]
        self.games = 0  # Played, whether or not the test has come to them.

    @property
    def is_futile(self) -> bool:
        """Two bots that keep failing would only ever share last place."""
        return all(faults.tallies.keeps_failing for faults in self.faults[:2])

    @property
    def _is_over(self) -> bool:
        return bool(self.test.result.verdict) or self.test.result.deals == self._most or self.is_futile

    async def play(self, jobs: int | None, deadline: float | None, on_progress: Callable[[], None]) -> None:
        """Play until there is a verdict, the last deal is played, or the deadline comes."""
        async with local_pool(jobs) as pool, trio.open_nursery() as nursery:
            for _ in range(pool.size):
                nursery.start_soon(self._keep_playing, pool, nursery.cancel_scope)
            while deadline is None or time.time() < deadline:
                await trio.sleep(0.1)
                on_progress()
            nursery.cancel_scope.cancel()

    async def _keep_playing(self, pool: WorkerPool, scope: trio.CancelScope) -> None:
        while (lane := min(self._lanes, key=lambda lane: lane.upcoming)).upcoming < self._most:
            numbers = range(lane.upcoming, self._most, self._cycle)[: self._paces[lane.side].heat_size(lane)]
            lane.upcoming = numbers[-1] + self._cycle
            await self._play_heat(pool, lane, numbers, scope)

    async def _play_heat(self, pool: WorkerPool, lane: _Lane, numbers: range, scope: trio.CancelScope) -> None:
        conditions = self._conditions
        deals = [deal_from(conditions.seed, "compare", number) for number in numbers]

        async def deliver(records: list[GameRecord]) -> None:
            self.games += len(records)
            for record in records:
                self._played[lane.side][numbers[record.index]] = Outing(deals[record.index], lane.seat, record)
            self._catch_up()
            if self._is_over:
                scope.cancel()

        seats = [self._programs[bot] for bot in lane.seating]
        report = await pool.play(Heat(conditions.rules, conditions.limits, seats, deals, conditions.hidden), deliver)
        lane.seconds += report.play_seconds
        self._paces[lane.side].learn(len(deals), report)

    def _catch_up(self) -> None:
        while all(self._complete in side for side in self._played):
            self._complete += 1
        while not self._is_over and (end := min(self._look, self._most)) <= self._complete:
            numbers = range(self.test.result.deals, end)
            a, b = ([side.pop(number) for number in numbers] for side in self._played)
            for side, outings in enumerate((a, b)):
                for number, outing in zip(numbers, outings, strict=True):
                    self._note_faults(self._lanes[2 * (number % self._cycle) + side].seating, outing.record)
            self._weigh(a, b)
            self._look = next(self._looks)

    def _weigh(self, a: list[Outing], b: list[Outing]) -> None:
        ours, theirs = (np.array([outing.share for outing in side]) for side in (a, b))
        controlled = controls_pay(self._unlike, self.test.result.deals)
        luck = extra_luck(self._ruleset, a, b) if controlled else np.zeros(len(a))
        self._unlike += len(unlike(a, b))
        self.test.add(*shares(ours, theirs, self._direct), luck[:, None])

    def _note_faults(self, seating: tuple[int, ...], record: GameRecord) -> None:
        for bot in seating:
            self.faults[bot].tallies.games += 1
        for fault in record.faults:
            faults = self.faults[seating[fault.seat]]
            faults.tallies.faults += 1
            faults.kinds[fault.kind] += 1
            faults.first_messages.setdefault(fault.kind, fault.message)
