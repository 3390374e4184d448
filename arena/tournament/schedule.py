"""Cutting the deals of some tables into heats.

Which games there are is settled before. The clock decides only how they are cut, and where a deadline ends them. Play
goes in laps: a lap brings each table up to the same number of deals. A visit to a table makes a heat for each seating.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from math import ceil, inf
from typing import Protocol

from arena.records import Assignment, Seating, Sides, each_for_itself, for_each_seat
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import SPARE_SECONDS, Capacity, HeatQueue

# A full heat is the longest of: these seconds; this many times its overhead; and this many times a game on its own.
# By the last, heats grow for as long as playing more games at once makes each cheaper.
_HEAT_SECONDS, _HEAT_IN_OVERHEADS, _HEAT_IN_LONE_GAMES = 2.0, 40, 4
_SHORT_HEAT_SECONDS = 0.025  # A shorter heat spends much of its time on waking its bots.
_LEAD = 0.33  # A heat that is longer than its lap's step adds at most this share to an average bot's deals.
_MOST_DEALS = 20_000  # In one heat.
_LAP_SHARE = 0.8  # Of the time left. The rest is for a last and finer lap, which makes up for a wrong guess.


class Playable(Protocol):
    """A table. Each of its deals is played once by each of its seatings."""

    @property
    def deals(self) -> range: ...

    @property
    def seatings(self) -> list[Seating]:
        """With a role for each side."""


@dataclass
class TableProgress:
    opened: int = 0  # How many of its deals have been made into heats.
    owed: dict[int, set[int]] = field(default_factory=dict)  # Of those, by number: the rotations that are in no heat.


class _Lap:
    """The tables that a lap has yet to visit. It aims to bring each to `step` more deals than the `least`."""

    def __init__(self, least: int = 0, step: int = 0) -> None:
        self.least, self.step = least, step
        self._tables: deque[tuple[int, int]] = deque()
        self._total = 0

    def __len__(self) -> int:
        return len(self._tables)

    @property
    def next(self) -> int:
        return self._tables[0][0]

    @property
    def mean_reached(self) -> float:
        return self._total / len(self._tables)

    def add(self, table: int, reached: int) -> None:
        self._tables.append((table, reached))
        self._total += reached

    def advance(self) -> None:
        self._total -= self._tables.popleft()[1]


class Schedule:
    """A lap mostly adds at most `growth` times the deals so far, so an interruption finds the tables near balance."""

    def __init__(
        self,
        tables: Sequence[Playable],
        costs: Costs,
        growth: float,
        progress: Mapping[int, TableProgress] = {},
        sides: Sides = (),
    ) -> None:
        self._tables = tables
        self._costs = costs
        self._growth = growth
        self._sides = sides or each_for_itself(len(tables[0].seatings[0]))
        self._seatings, self._seats = len(tables[0].seatings), sum(map(len, self._sides))
        self._progress = [progress.get(table) or TableProgress() for table in range(len(tables))]
        self.unopened = sum(len(table.deals) - one.opened for table, one in zip(tables, self._progress, strict=True))
        self._owing = dict.fromkeys(table for table, one in sorted(progress.items()) if one.owed)
        self._queue = HeatQueue(costs, self._seatings)
        self._lap = _Lap()
        self._probes: deque[Assignment] = deque()  # They go before the queue.
        self._worth_completing: Callable[[int, float], bool] | None = None  # Set once it is closed.

    @property
    def games_left(self) -> int:
        """Those that have not been handed out."""
        owed = sum(len(rotations) for table in self._owing for rotations in self._progress[table].owed.values())
        return (
            self.unopened * self._seatings
            + owed
            + sum(len(heat.numbers) for heat in self._queue.waiting)
            + len(self._probes)
        )

    @property
    def is_closed(self) -> bool:
        return self._worth_completing is not None

    @property
    def is_done(self) -> bool:
        return self._queue.is_empty and not (self._owing or self._probes or (self.unopened and not self.is_closed))

    def take(self, capacity: Capacity) -> Assignment | None:
        """The next heat, or None if there is none that can be finished."""
        if self._probes:
            return self._queue.begin(self._probes.popleft(), capacity)
        return self._queue.take(capacity, lambda: self._visit(capacity))

    def end(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        """A heat leaves deals unplayed if its worker dies, or if it takes far longer than was expected."""
        self._queue.end(heat)
        if unplayed:
            self._take_back([heat._replace(numbers=list(unplayed))])

    def probe(self, tables: Iterable[int]) -> None:
        """Have the least advanced of these play one new deal before anything else, unless a probe is waiting.

        Not one that is playing: its heat may give deals back, which would all have to be played before that one.
        """
        if self._probes or self.is_closed:
            return
        self._take_back([])
        idle = filter(self._has_more, set(tables) - self._queue.tables_in_play)
        if (table := min(idle, key=lambda one: (self._reached(one), one), default=None)) is not None:
            self._probes += self._open(table, self._upcoming(table, 1))

    def close(self, worth_completing: Callable[[int, float], bool]) -> None:
        """Begin no more deals. Those begun are completed, at each table for which that is worth the seconds."""
        self._worth_completing = worth_completing
        self._take_back(self._probes)
        self._probes.clear()

    def _take_back(self, heats: Iterable[Assignment]) -> None:
        """These heats and the queued ones are to be cut again. A deal that no seating has begun is unopened again."""
        for heat in (*heats, *self._queue.waiting):
            self._owing[heat.table] = None
            for number in heat.numbers:
                self._progress[heat.table].owed.setdefault(number, set()).add(heat.rotation)
        self._queue.waiting.clear()
        self._lap = _Lap()
        for table in list(self._owing):
            progress, deals = self._progress[table], self._tables[table].deals
            while progress.opened and len(progress.owed.get(deals[progress.opened - 1], ())) == self._seatings:
                progress.opened -= 1
                self.unopened += 1
                del progress.owed[deals[progress.opened]]
            if not progress.owed:
                del self._owing[table]

    def _visit(self, capacity: Capacity) -> bool:
        """Queue the heats of the next table, if there are any."""
        while self._owing:
            if self._complete(next(iter(self._owing)), capacity):
                return True
        if self.is_closed or not self.unopened:
            return False
        while not (wanted := self._next_count(capacity)):
            self._lap.advance()
        table = self._lap.next
        count = min(wanted, max(self._lap.step, int(_LEAD * self._costs.deals_per_bot)))
        if opened := self._queue_what_fits(table, count, capacity):
            self._lap.advance()
            if count < wanted:  # It gets the rest when the other tables have caught up.
                self._lap.add(table, self._reached(table))
        return opened

    def _next_count(self, capacity: Capacity) -> int:
        """Return how many deals the lap's next table should get. Plan a new lap if this one is over."""
        lap = self._lap = self._lap or self._plan_lap(capacity)
        # The pace may have turned out slower or quicker than the lap was planned for. One more table is the margin.
        by_time = lap.mean_reached + self._affordable(capacity, len(lap) + 1, 1.0)
        goal = min(lap.least + max(lap.step, self._short_heat(capacity)), round(by_time))
        count = min(goal - self._reached(lap.next), 3 * self._full_heat())
        return max(count, 0) if self._has_more(lap.next) else 0

    def _has_more(self, table: int) -> bool:
        return self._progress[table].opened < len(self._tables[table].deals)

    def _reached(self, table: int) -> int:
        """With its deals of earlier rounds."""
        deals = self._tables[table].deals
        return deals.start // deals.step + self._progress[table].opened

    def _plan_lap(self, capacity: Capacity) -> _Lap:
        tables = sorted(filter(self._has_more, range(len(self._tables))), key=self._reached)
        least = self._reached(tables[0])
        grown = max(int(least * self._growth), self._costs.least_deals)
        affordable = self._affordable(capacity, len(tables), _LAP_SHARE)
        lap = _Lap(least, min(self._full_heat(), grown, affordable, self._longest_heat(capacity)))
        goal = least + max(lap.step, self._short_heat(capacity))
        for table in takewhile(lambda one: self._reached(one) < goal, tables):
            lap.add(table, self._reached(table))
        return lap

    def _longest_heat(self, capacity: Capacity) -> int:
        """Return a worker's share of the games that are left. A longer heat would leave the other workers idle."""
        return ceil(self.unopened * self._seatings / len(capacity.all_kept))

    def _short_heat(self, capacity: Capacity) -> int:
        """Return the deals that a lap adds if there is time, even where its step is smaller."""
        deals = max(self._costs.overhead, _SHORT_HEAT_SECONDS) / self._costs.mean_game(self._seats)
        return min(int(deals), self._longest_heat(capacity))

    def _full_heat(self) -> int:
        """Return the deals of a full heat."""
        costs, seats = self._costs, self._seats
        seconds = max(
            _HEAT_SECONDS,
            _HEAT_IN_OVERHEADS * costs.overhead,
            _HEAT_IN_LONE_GAMES * costs.mean_lone_game(seats),
        )
        return min(max(costs.least_deals, round(seconds / costs.mean_game(seats))), _MOST_DEALS)

    def _unmeasured_heat(self, capacity: Capacity) -> int:
        """The deals of a heat whose cost is not known yet. Before a deadline, only one is safe."""
        return self._costs.least_deals if capacity.seconds_left == inf else 1

    def _affordable(self, capacity: Capacity, tables: int, share: float) -> int:
        """The deals that each of so many tables can play in a share of the time left."""
        seconds = share * (capacity.seconds_left - SPARE_SECONDS) * len(capacity.all_kept) / (tables * self._seatings)
        return max(1, int(min((seconds - self._costs.overhead) / self._costs.mean_game(self._seats), _MOST_DEALS)))

    def _queue_what_fits(self, table: int, count: int, capacity: Capacity) -> bool:
        """Queue as many of its next `count` deals as can be finished. False if not even one can."""
        if not self._costs.is_measured(self._tables[table].seatings[0]):
            count = min(count, self._unmeasured_heat(capacity))
        heats = self._upcoming(table, count)
        while not self._queue.can_finish(heats, capacity):
            if not (count := len(heats[0].numbers) // 2):
                return False
            heats = self._upcoming(table, count)
        self._queue.waiting += self._open(table, heats)
        return True

    def _upcoming(self, table: int, count: int) -> list[Assignment]:
        numbers = list(self._tables[table].deals[self._progress[table].opened :][:count])
        return [self._heat(table, turn, seating, numbers) for turn, seating in enumerate(self._seatings_of(table))]

    def _open(self, table: int, upcoming: list[Assignment]) -> list[Assignment]:
        self._progress[table].opened += len(upcoming[0].numbers)
        self.unopened -= len(upcoming[0].numbers)
        return upcoming

    def _complete(self, table: int, capacity: Capacity) -> bool:
        """Queue the oldest games that a table owes, or give them all up."""
        owed, seatings = self._progress[table].owed, self._seatings_of(table)
        seconds = self._costs.play(seatings[0], sum(map(len, owed.values())))
        if self._worth_completing and not self._worth_completing(table, seconds):
            owed.clear()
        count = self._unmeasured_heat(capacity)
        if self._costs.is_measured(seatings[0]):
            count = min(self._full_heat(), self._affordable(capacity, 1, 0.5))
        oldest = {number: owed.pop(number) for number in sorted(owed)[:count]}
        for turn, seating in enumerate(seatings):
            if numbers := [number for number, rotations in oldest.items() if turn in rotations]:
                self._queue.waiting.append(self._heat(table, turn, seating, numbers))
        if not owed:
            del self._owing[table]
        return bool(oldest)

    def _seatings_of(self, table: int) -> list[Seating]:
        """With a role, and so a process, for each seat of a team."""
        seatings = self._tables[table].seatings
        return seatings if len(self._sides) == self._seats else [for_each_seat(one, self._sides) for one in seatings]

    def _heat(self, table: int, rotation: int, seating: Seating, numbers: list[int]) -> Assignment:
        return Assignment(table, rotation, seating, numbers, self._costs.play(seating, len(numbers)))
