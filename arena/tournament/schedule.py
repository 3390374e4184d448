"""The order in which heats are played, and their size.

Which games there are depends only on the seed, the tables and the number of deals. Timing decides only how they are
cut into heats. Play goes in laps: a lap brings each of its tables up to the same number of deals.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, inf

from arena.pairing.round_robin import tables_for
from arena.records import Assignment

_HEAT_IN_STARTS = 40  # A full heat lasts this many times its start-up, which then costs 2.5%.
_FIRST_LAP_IN_STARTS = 4  # Later laps at most double the games, so that an interruption finds them near balance.
# Before a deadline, a lap visits only as many orbits as can be started in this share of the time. A short run may
# spend more, since a few seconds then buy much more even meetings.
_SHARE_FOR_STARTS, _SHORT_RUN_SHARE, _SHORT_RUN_SECONDS = 0.035, 0.3, 15
_MOST_DEALS = 20_000  # In one heat.
_ENDLESS = 2**62


@dataclass
class Stage:
    """A round-robin among the bots that are still in. A withdrawal begins a new one."""

    number: int
    bots: list[int]  # Places in the tournament's field.
    deals: int | None  # For each table; None plays on until the deadline.
    reached: Mapping[int, int] = field(default_factory=dict)  # By table: the deals that were begun.
    missing: Iterable[tuple[int, int, int]] = ()  # Of those: each (table, deal, rotation) that has no record.
    owners: Sequence[int | None] = ()  # Of `bots`. Two bots of one competitor never share a table.


@dataclass
class Pace:
    """What heats have cost so far, in seconds of one core."""

    heats: int = 0
    games: int = 0
    starting: float = 0.0
    playing: float = 0.0

    def add(self, games: int, starting: float, playing: float) -> None:
        """Count one heat."""
        self.heats += 1
        self.games += games
        self.starting += starting
        self.playing += playing

    @property
    def start(self) -> float:
        return self.starting / self.heats

    @property
    def game(self) -> float:
        return max(self.playing / self.games, 1e-6)


class Schedule:
    def __init__(self, stage: Stage, seats: int) -> None:
        self.stage = stage
        self.pace = Pace()
        self._tables = tables_for(len(stage.bots), seats)
        self._reached = [stage.reached.get(table, 0) for table in range(len(self._tables))]
        for table in self._tables.shared_by_one_owner(stage.owners):
            self._reached[table] = _ENDLESS
        unbegun = sum(max((stage.deals or _ENDLESS) - one, 0) for one in self._reached)
        self._unbegun = inf if stage.deals is None and unbegun else unbegun
        self._lap: deque[int] = deque()
        self._goal = self._step = 0
        self.queue: deque[Assignment] = deque()
        runs: dict[tuple[int, int, int], list[int]] = {}
        for table, number, rotation in stage.missing:
            runs.setdefault((table, number % self._tables.orders, rotation), []).append(number)
        self.queue += (self._assignment(table, rotation, numbers) for (table, _, rotation), numbers in runs.items())

    @property
    def games_left(self) -> float:
        """Those that have not been handed out."""
        return self._unbegun * self._tables.seats + sum(len(heat.numbers) for heat in self.queue)

    def take(self, workers: int, seconds_left: float = inf) -> Assignment | None:
        """The next heat, or None if all have been handed out."""
        if not self.queue and self._unbegun:
            self._visit(workers * seconds_left)
        if not self.queue:
            return None
        most = _MOST_DEALS
        if workers > 1 and self.pace.games and self._unbegun < inf:  # Share the end out, so that no core stands idle.
            most = min(most, ceil(max(self.games_left / workers, 4 * self.pace.start / self.pace.game, 1)))
        heat = self.queue.popleft()
        if len(heat.numbers) > most:
            self.queue.appendleft(heat._replace(numbers=heat.numbers[most:]))
        return heat._replace(numbers=heat.numbers[:most])

    def _assignment(self, table: int, rotation: int, numbers: list[int]) -> Assignment:
        circle = tuple(self.stage.bots[bot] for bot in self._tables.circle(table, numbers[0]))
        return Assignment(self.stage.number, table, circle, rotation, numbers)

    def _visit(self, time_left: float) -> None:
        """Queue the heats of the lap's next table."""
        tables, step = self._next_lap(time_left)
        # A lap is planned again when the pace turns out to be far from the one that it assumed.
        if not self._lap or step > 3 * self._step:
            self._plan(tables, step)
        table = self._lap.popleft()
        first = self._reached[table]
        affordable = self._deals_within(time_left, len(self._lap) + 1) if time_left < inf else _ENDLESS
        last = self._reached[table] = min(self._goal, first + max(affordable, 1))
        self._unbegun -= last - first
        orders = self._tables.orders
        for start in range(first, min(first + orders, last)):
            numbers = list(range(start, last, orders))
            self.queue += (self._assignment(table, rotation, numbers) for rotation in range(self._tables.seats))

    def _plan(self, tables: int, step: int) -> None:
        reached, most = self._reached, self.stage.deals or _ENDLESS
        lap: list[int] = []
        for orbit in sorted(self._tables.orbits, key=lambda orbit: min(reached[orbit.start : orbit.stop])):
            if len(lap) < tables:
                lap += orbit
        goal = min(reached[table] for table in lap) + step
        self._goal = most if goal + step // 2 > most else goal
        self._step = step
        self._lap = deque(sorted((table for table in lap if reached[table] < self._goal), key=reached.__getitem__))

    def _next_lap(self, time_left: float) -> tuple[int, int]:
        """How many tables a new lap would visit, and how many deals it would add to each."""
        tables, pace = len(self._tables), self.pace
        if not pace.games:
            return tables, 1
        starts = self._starts(tables)
        time = _HEAT_IN_STARTS * starts
        if starts > 0.01 * time_left:  # Too dear to start more than once.
            affordable = max(_SHARE_FOR_STARTS * time_left, min(_SHORT_RUN_SHARE * time_left, _SHORT_RUN_SECONDS))
            orbit = len(self._tables.orbits[0])
            tables = tables if starts < affordable else orbit * max(1, int(affordable / self._starts(orbit)))
            time = time_left
        elif tables > 1:
            time = min(time, max(_FIRST_LAP_IN_STARTS * starts, pace.starting + pace.playing))
        step = self._deals_within(time if 2 * time < time_left else time_left, tables)
        orders = self._tables.orders
        return tables, max(1, step - step % orders if step > orders else step)

    def _starts(self, tables: int) -> float:
        return tables * self._tables.orders * self._tables.seats * self.pace.start

    def _deals_within(self, time: float, tables: int) -> int:
        if not self.pace.games:
            return 1
        return int((time - self._starts(tables)) / (tables * self._tables.seats * self.pace.game))
