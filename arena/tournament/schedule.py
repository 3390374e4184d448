"""Divide the deals of a set of tables into heats.

The caller has already decided which games exist. Timing decides only how they are grouped into heats, and how many are
played before a deadline.

The schedule uses four terms of its own:

- A lap is one pass over the tables, which brings each table up to the same number of deals. At each table, it makes one
  heat for each seating.
- A deal is opened once heats have been made for it.
- A game is owed if its deal is opened but the game is neither played nor in a heat, for example after a worker died.
- A probe is a single deal that is played ahead of the queue, to see whether a failing bot also fails at that table.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from math import ceil, inf
from typing import Protocol

from arena.records import Assignment, Seating, Sides, for_each_seat, sides_without_teams
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import SPARE_SECONDS, Capacity, HeatQueue

# A full heat lasts for the longest of three times: a fixed number of seconds, a multiple of the overhead of a heat, and
# a multiple of a game played on its own. The third lets heats grow while playing more games at once makes each cheaper.
_MIN_FULL_HEAT_SECONDS = 2.0
_FULL_HEAT_TO_OVERHEAD_RATIO = 40
_FULL_HEAT_TO_SINGLE_GAME_RATIO = 4
_SHORT_HEAT_SECONDS = 0.025  # A shorter heat spends much of its time on waking its bots.
# A heat that is longer than its lap's step adds at most this share to an average bot's deals.
_MAX_SHARE_OF_BOT_DEALS_PER_HEAT = 0.33
_MAX_DEALS_PER_HEAT = 20_000
_MAX_SHARE_OF_TIME_LEFT_PER_LAP = 0.8  # The rest is for a last, shorter lap, which corrects for a wrong estimate.


class SchedulableTable(Protocol):
    """The interface of a table in a schedule. Each of its deals is played once by each of its seatings."""

    @property
    def deals(self) -> range: ...

    @property
    def seatings(self) -> list[Seating]:
        """The seatings that play each deal. Each seating has one role for each side."""


@dataclass
class TableProgress:
    """A record of how many of a table's deals have been put into heats, and which games must be scheduled again."""

    opened: int = 0  # The number of the table's deals that have been put into heats.
    owed: dict[int, set[int]] = field(default_factory=dict)  # The rotations that are owed, by deal number.


class _LapOverTables:
    """One pass over the tables of a schedule, held as a queue of the tables that it has yet to visit.

    It aims to bring each table to `min_deals + step` deals. `min_deals` is the count of the table that was furthest
    behind when the lap was planned.
    """

    def __init__(self, min_deals: int = 0, step: int = 0) -> None:
        self.min_deals, self.step = min_deals, step
        self._tables: deque[tuple[int, int]] = deque()
        self._total_deals = 0

    def __len__(self) -> int:
        return len(self._tables)

    @property
    def next_table(self) -> int:
        return self._tables[0][0]

    @property
    def mean_deals_so_far(self) -> float:
        """The average number of deals that the lap's remaining tables have been given so far."""
        return self._total_deals / len(self._tables)

    def add(self, table: int, reached: int) -> None:
        """Append a table to the lap. `reached` is the number of deals that it has been given so far."""
        self._tables.append((table, reached))
        self._total_deals += reached

    def advance(self) -> None:
        """Remove the next table from the lap."""
        self._total_deals -= self._tables.popleft()[1]


class Schedule:
    """Divides the deals of some tables into heats, and keeps all the tables at about the same number of deals.

    One pass over the tables usually adds at most `growth` times the deals so far. So the tables are nearly level
    whenever play is interrupted.
    """

    def __init__(
        self,
        tables: Sequence[SchedulableTable],
        costs: Costs,
        growth: float,
        progress: Mapping[int, TableProgress] = {},
        sides: Sides = (),
    ) -> None:
        self._tables = tables
        self._costs = costs
        self._growth = growth
        self._sides = sides or sides_without_teams(len(tables[0].seatings[0]))
        self._seatings_per_table, self._seats = len(tables[0].seatings), sum(map(len, self._sides))
        self._progress = [progress.get(table) or TableProgress() for table in range(len(tables))]
        self.unopened = sum(len(table.deals) - one.opened for table, one in zip(tables, self._progress, strict=True))
        self._tables_owing_games = dict.fromkeys(table for table, one in sorted(progress.items()) if one.owed)
        self._queue = HeatQueue(costs, self._seatings_per_table)
        self._lap = _LapOverTables()
        self._probes: deque[Assignment] = deque()  # These heats are played before those in the queue.
        self._worth_completing: Callable[[int, float], bool] | None = None  # Set by `close`.

    @property
    def games_left(self) -> int:
        """The number of games that have not yet been handed to a worker."""
        owed = sum(
            len(rotations) for table in self._tables_owing_games for rotations in self._progress[table].owed.values()
        )
        return (
            self.unopened * self._seatings_per_table
            + owed
            + sum(len(heat.numbers) for heat in self._queue.waiting)
            + len(self._probes)
        )

    @property
    def is_closed(self) -> bool:
        """True once `close` has been called, so that no new deals are started."""
        return self._worth_completing is not None

    @property
    def is_done(self) -> bool:
        """True if no heat is in play and there are no more heats to hand out."""
        return self._queue.is_empty and not (
            self._tables_owing_games or self._probes or (self.unopened and not self.is_closed)
        )

    def take(self, capacity: Capacity) -> Assignment | None:
        """Return the next heat for a worker, or None if there is none that it should play and can finish in time."""
        if self._probes:
            return self._queue.begin(self._probes.popleft(), capacity)
        return self._queue.take(capacity, lambda: self._queue_next_table(capacity))

    def end(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        """Record that a heat has ended, and schedule its unplayed deals again.

        A heat leaves deals unplayed if its worker dies, or if it takes far longer than estimated.
        """
        self._queue.end(heat)
        if unplayed:
            self._cancel_and_reschedule_heats([heat._replace(numbers=list(unplayed))])

    def probe(self, tables: Iterable[int]) -> None:
        """Schedule one new deal, ahead of all other heats, at whichever of these tables has played the fewest deals.

        Do nothing if such a deal is already waiting. Skip tables that have a heat in play: that heat may give deals
        back, and they would all have to be played before the new deal.
        """
        if self._probes or self.is_closed:
            return
        self._cancel_and_reschedule_heats([])
        idle = filter(self._has_unscheduled_deals, set(tables) - self._queue.tables_in_play)
        if (table := min(idle, key=lambda one: (self._deals_scheduled_so_far(one), one), default=None)) is not None:
            self._probes += self._mark_deals_as_scheduled(table, self._make_heats_for_next_deals(table, 1))

    def close(self, worth_completing: Callable[[int, float], bool]) -> None:
        """Stop starting new deals.

        A table completes the deals that it has begun only if `worth_completing(table, estimated_seconds)` returns true.
        """
        self._worth_completing = worth_completing
        self._cancel_and_reschedule_heats(self._probes)
        self._probes.clear()

    def _cancel_and_reschedule_heats(self, heats: Iterable[Assignment]) -> None:
        """Cancel these heats and all queued heats, so that their games are divided into new heats.

        A deal that no seating has begun becomes unopened again.
        """
        for heat in (*heats, *self._queue.waiting):
            self._tables_owing_games[heat.table] = None
            for number in heat.numbers:
                self._progress[heat.table].owed.setdefault(number, set()).add(heat.rotation)
        self._queue.waiting.clear()
        self._lap = _LapOverTables()
        for table in list(self._tables_owing_games):
            progress, deals = self._progress[table], self._tables[table].deals
            while (
                progress.opened and len(progress.owed.get(deals[progress.opened - 1], ())) == self._seatings_per_table
            ):
                progress.opened -= 1
                self.unopened += 1
                del progress.owed[deals[progress.opened]]
            if not progress.owed:
                del self._tables_owing_games[table]

    def _queue_next_table(self, capacity: Capacity) -> bool:
        """Queue the heats of the next table, starting with games that must be rescheduled. Return whether any were
        queued.
        """
        while self._tables_owing_games:
            if self._queue_missing_games(next(iter(self._tables_owing_games)), capacity):
                return True
        if self.is_closed or not self.unopened:
            return False
        while not (wanted := self._deals_for_next_table(capacity)):
            self._lap.advance()
        table = self._lap.next_table
        count = min(wanted, max(self._lap.step, int(_MAX_SHARE_OF_BOT_DEALS_PER_HEAT * self._costs.deals_per_bot)))
        if opened := self._queue_deals_that_fit_deadline(table, count, capacity):
            self._lap.advance()
            if count < wanted:  # The table gets the rest once the other tables have caught up.
                self._lap.add(table, self._deals_scheduled_so_far(table))
        return opened

    def _deals_for_next_table(self, capacity: Capacity) -> int:
        """Return how many deals the lap's next table should get. Plan a new lap first if the current one is over."""
        lap = self._lap = self._lap or self._plan_next_lap(capacity)
        # Play may be slower or faster than the lap was planned for. One extra table is the safety margin.
        by_time = lap.mean_deals_so_far + self._deals_that_fit_in_time(capacity, len(lap) + 1, 1.0)
        goal = min(lap.min_deals + max(lap.step, self._deals_in_short_heat(capacity)), round(by_time))
        count = min(goal - self._deals_scheduled_so_far(lap.next_table), 3 * self._deals_in_full_heat())
        return max(count, 0) if self._has_unscheduled_deals(lap.next_table) else 0

    def _has_unscheduled_deals(self, table: int) -> bool:
        return self._progress[table].opened < len(self._tables[table].deals)

    def _deals_scheduled_so_far(self, table: int) -> int:
        """Return how many deals a table has been given so far, including those of earlier rounds."""
        deals = self._tables[table].deals
        return deals.start // deals.step + self._progress[table].opened

    def _plan_next_lap(self, capacity: Capacity) -> _LapOverTables:
        """Plan the next pass over the tables: choose how many deals to add, and list the tables that need them."""
        tables = sorted(filter(self._has_unscheduled_deals, range(len(self._tables))), key=self._deals_scheduled_so_far)
        min_deals = self._deals_scheduled_so_far(tables[0])
        grown = max(int(min_deals * self._growth), self._costs.min_deals_per_heat)
        affordable = self._deals_that_fit_in_time(capacity, len(tables), _MAX_SHARE_OF_TIME_LEFT_PER_LAP)
        lap = _LapOverTables(
            min_deals, min(self._deals_in_full_heat(), grown, affordable, self._max_deals_per_worker(capacity))
        )
        goal = min_deals + max(lap.step, self._deals_in_short_heat(capacity))
        for table in takewhile(lambda one: self._deals_scheduled_so_far(one) < goal, tables):
            lap.add(table, self._deals_scheduled_so_far(table))
        return lap

    def _max_deals_per_worker(self, capacity: Capacity) -> int:
        """Return the maximum deals for a heat, which is one worker's share of the games left.

        A longer heat would leave the other workers idle.
        """
        return ceil(self.unopened * self._seatings_per_table / len(capacity.all_kept))

    def _deals_in_short_heat(self, capacity: Capacity) -> int:
        """Return the number of deals in the shortest efficient heat.

        If there is time, a lap adds at least this many deals, even when its step is smaller.
        """
        deals = max(self._costs.overhead, _SHORT_HEAT_SECONDS) / self._costs.mean_game_seconds(self._seats)
        return min(int(deals), self._max_deals_per_worker(capacity))

    def _deals_in_full_heat(self) -> int:
        """Return the number of deals in a full-length heat, which is long enough to make its overhead negligible."""
        costs, seats = self._costs, self._seats
        seconds = max(
            _MIN_FULL_HEAT_SECONDS,
            _FULL_HEAT_TO_OVERHEAD_RATIO * costs.overhead,
            _FULL_HEAT_TO_SINGLE_GAME_RATIO * costs.mean_single_game_seconds(seats),
        )
        return min(max(costs.min_deals_per_heat, round(seconds / costs.mean_game_seconds(seats))), _MAX_DEALS_PER_HEAT)

    def _deals_in_unmeasured_heat(self, capacity: Capacity) -> int:
        """Return the number of deals for a heat whose bots are not timed yet. With a deadline, only one is safe."""
        return self._costs.min_deals_per_heat if capacity.seconds_left == inf else 1

    def _deals_that_fit_in_time(self, capacity: Capacity, tables: int, share: float) -> int:
        """Return how many deals each of `tables` tables can play in a share of the time left, and at least 1."""
        seconds = (
            share
            * (capacity.seconds_left - SPARE_SECONDS)
            * len(capacity.all_kept)
            / (tables * self._seatings_per_table)
        )
        return max(
            1,
            int(
                min((seconds - self._costs.overhead) / self._costs.mean_game_seconds(self._seats), _MAX_DEALS_PER_HEAT)
            ),
        )

    def _queue_deals_that_fit_deadline(self, table: int, count: int, capacity: Capacity) -> bool:
        """Queue as many of a table's next `count` deals as can finish before the deadline. Return False if none can."""
        if not self._costs.is_measured(self._tables[table].seatings[0]):
            count = min(count, self._deals_in_unmeasured_heat(capacity))
        heats = self._make_heats_for_next_deals(table, count)
        while not self._queue.can_finish(heats, capacity):
            if not (count := len(heats[0].numbers) // 2):
                return False
            heats = self._make_heats_for_next_deals(table, count)
        self._queue.waiting += self._mark_deals_as_scheduled(table, heats)
        return True

    def _make_heats_for_next_deals(self, table: int, count: int) -> list[Assignment]:
        """Return one heat for each seating of a table's next `count` deals, without queueing them."""
        numbers = list(self._tables[table].deals[self._progress[table].opened :][:count])
        return [
            self._make_heat(table, turn, seating, numbers)
            for turn, seating in enumerate(self._seatings_with_every_seat(table))
        ]

    def _mark_deals_as_scheduled(self, table: int, upcoming: list[Assignment]) -> list[Assignment]:
        self._progress[table].opened += len(upcoming[0].numbers)
        self.unopened -= len(upcoming[0].numbers)
        return upcoming

    def _queue_missing_games(self, table: int, capacity: Capacity) -> bool:
        """Queue the oldest missing games of the deals that a table has begun, and return whether any were queued.

        If the schedule is closed and those games are not worth their time, drop them all.
        """
        owed, seatings = self._progress[table].owed, self._seatings_with_every_seat(table)
        seconds = self._costs.estimate_play_seconds(seatings[0], sum(map(len, owed.values())))
        if self._worth_completing and not self._worth_completing(table, seconds):
            owed.clear()
        count = self._deals_in_unmeasured_heat(capacity)
        if self._costs.is_measured(seatings[0]):
            count = min(self._deals_in_full_heat(), self._deals_that_fit_in_time(capacity, 1, 0.5))
        oldest = {number: owed.pop(number) for number in sorted(owed)[:count]}
        for turn, seating in enumerate(seatings):
            if numbers := [number for number, rotations in oldest.items() if turn in rotations]:
                self._queue.waiting.append(self._make_heat(table, turn, seating, numbers))
        if not owed:
            del self._tables_owing_games[table]
        return bool(oldest)

    def _seatings_with_every_seat(self, table: int) -> list[Seating]:
        """Return a table's seatings with one role, and so one process, for every seat of each team."""
        seatings = self._tables[table].seatings
        return seatings if len(self._sides) == self._seats else [for_each_seat(one, self._sides) for one in seatings]

    def _make_heat(self, table: int, rotation: int, seating: Seating, numbers: list[int]) -> Assignment:
        return Assignment(table, rotation, seating, numbers, self._costs.estimate_play_seconds(seating, len(numbers)))
