"""Cutting the deals of some tables into heats, and the order in which those are played.

Which games there are is settled before. The clock decides only how they are cut, and where a deadline ends them. Play
goes in laps: a lap brings each table up to the same number of deals. A visit to a table makes a heat for each seating.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from heapq import heapreplace
from math import ceil, inf
from operator import attrgetter
from typing import NamedTuple, Protocol

from arena.records import Assignment, Role, Seating
from arena.tournament.costs import Costs

# A full heat is the longest of: a share of the time so far, within bounds; this many times its overhead; and this many
# times a game on its own. By the last, heats grow for as long as playing more games at once makes each cheaper.
_HEAT_SHARE, _LEAST_SECONDS, _MOST_SECONDS = 0.005, 1.0, 15.0
_HEAT_IN_OVERHEADS, _HEAT_IN_LONE_GAMES = 40, 4
_MOST_DEALS = 20_000  # In one heat.
_CAUTION, _SPARE_SECONDS = 1.25, 0.1  # On what is expected of the last heats before a deadline.
_LAP_SHARE = 0.8  # Of the time left. The rest is for a last and finer lap, which makes up for a wrong guess.
_DEAR_START_SECONDS, _TABLES_BEHIND = 0.2, 3
_EXPECTED_SECONDS = attrgetter("seconds")
_MOST_QUEUED = 1024  # Heats among which to look for one that needs few starts.


class Playable(Protocol):
    """A table. Each of its deals is played once by each of its seatings."""

    @property
    def deals(self) -> range: ...

    @property
    def seatings(self) -> list[Seating]: ...


class Capacity(NamedTuple):
    """What the next heat will be played with."""

    kept: Set[Role]  # By the worker that is to play it,
    all_kept: Sequence[Set[Role]]  # and by each of the workers.
    seconds_left: float = inf


@dataclass
class TableProgress:
    opened: int = 0  # How many of its deals have been made into heats.
    owed: dict[int, set[int]] = field(default_factory=dict)  # Of those, by number: the rotations that are in no heat.


class Schedule:
    """A lap adds at most `growth` times the deals so far, so that an interruption finds the tables near balance."""

    def __init__(
        self, tables: Sequence[Playable], costs: Costs, growth: float, progress: Mapping[int, TableProgress] = {}
    ) -> None:
        self._tables = tables
        self._costs = costs
        self._growth = growth
        self._seatings, self._seats = len(tables[0].seatings), len(tables[0].seatings[0])
        self._progress = [progress.get(table) or TableProgress() for table in range(len(tables))]
        self.unopened = sum(len(table.deals) - one.opened for table, one in zip(tables, self._progress, strict=True))
        self._owing = dict.fromkeys(table for table, one in sorted(progress.items()) if one.owed)
        self._queue: list[Assignment] = []
        self._playing: dict[tuple[int, int, int], float] = {}  # By heat: the seconds that will be left at its end.
        self._lap: deque[int] = deque()
        self._goal = 0
        self._probes: deque[int] = deque()
        self._worth_completing: Callable[[int, float], bool] | None = None  # Set once it is closed.

    @property
    def games_left(self) -> int:
        """Those that have not been handed out."""
        owed = sum(len(rotations) for table in self._owing for rotations in self._progress[table].owed.values())
        return self.unopened * self._seatings + owed + sum(len(heat.numbers) for heat in self._queue)

    @property
    def _is_closed(self) -> bool:
        return self._worth_completing is not None

    @property
    def is_done(self) -> bool:
        return not (self._playing or self._queue or self._owing or (self.unopened and not self._is_closed))

    def take(self, capacity: Capacity) -> Assignment | None:
        """The next heat, or None if there is none that can be finished."""
        if not self._queue:
            self._fill_queue(capacity)
        if not (heats := self._heats_for(capacity)):
            return None
        start = self._costs.start
        # The one that saves the most starting, and of equals the oldest.
        heat = max(heats, key=lambda one: sum(start[role.bot] for role in one.seating if role in capacity.kept))
        if not self._costs.crowded and all(role in capacity.kept for role in heats[0].seating):
            heat = heats[0]
        self._queue.remove(heat)
        seconds = self._seconds(heat, [capacity.kept])
        self._playing[heat.name] = capacity.seconds_left - seconds
        return heat

    def _heats_for(self, capacity: Capacity) -> list[Assignment]:
        """Those of the queue that this worker should choose from.

        Sooner or later a worker needs every bot in every seat but one: the bots of the first seat can be shared out.
        So a heat is left to the worker that keeps its first role, unless that one falls too far behind.
        """
        start = self._costs.start
        while self._queue and not self._costs.crowded:
            if own := [heat for heat in self._queue if not self._is_anothers(heat, capacity.kept, capacity.all_kept)]:
                return own
            if len(self._queue) >= _TABLES_BEHIND * self._seatings:
                break
            if not self._visit(capacity):  # It has nothing else to do, but a start may take longer than the wait.
                backlog = sum(heat.seconds for heat in self._queue)
                return [heat for heat in self._queue if backlog > start[heat.seating[0].bot] + heat.seconds]
        return self._queue

    def _is_anothers(self, heat: Assignment, kept: Set[Role], all_kept: Sequence[Set[Role]]) -> bool:
        role = heat.seating[0]
        is_dear = role not in kept and self._costs.start[role.bot] > _DEAR_START_SECONDS
        return is_dear and any(role in others for others in all_kept)

    def end(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        """A heat leaves deals unplayed if its worker dies, or if it takes far longer than was expected."""
        del self._playing[heat.name]
        if unplayed:
            self._take_back([heat._replace(numbers=list(unplayed))])

    def probe(self, tables: Iterable[int]) -> None:
        """Have each of these play one new deal before anything else, the least advanced first."""
        self._take_back([])
        self._probes = deque(sorted(filter(self._has_more, tables), key=self._reached))

    def close(self, worth_completing: Callable[[int, float], bool]) -> None:
        """Begin no more deals. Those begun are completed, at each table for which that is worth the seconds."""
        self._worth_completing = worth_completing
        self._take_back([])

    def _take_back(self, heats: list[Assignment]) -> None:
        """These heats and the queued ones are to be cut again. A deal that no seating has begun is unopened again."""
        for heat in (*heats, *self._queue):
            self._owing[heat.table] = None
            for number in heat.numbers:
                self._progress[heat.table].owed.setdefault(number, set()).add(heat.rotation)
        self._queue.clear()
        self._lap.clear()
        for table in list(self._owing):
            progress, deals = self._progress[table], self._tables[table].deals
            while progress.opened and len(progress.owed.get(deals[progress.opened - 1], ())) == self._seatings:
                progress.opened -= 1
                self.unopened += 1
                del progress.owed[deals[progress.opened]]
            if not progress.owed:
                del self._owing[table]

    def _fill_queue(self, capacity: Capacity) -> None:
        """Where processes are short of room, with the heats of many tables, so that some of them share processes."""
        costs = self._costs
        seconds = costs.total_seconds if costs.crowded and capacity.kept else 0.0
        while self._visit(capacity) and len(self._queue) < _MOST_QUEUED and self._queued_seconds() < seconds:
            pass

    def _queued_seconds(self) -> float:
        return sum(map(_EXPECTED_SECONDS, self._queue)) + len(self._queue) * self._costs.overhead

    def _visit(self, capacity: Capacity) -> bool:
        """Queue the heats of the next table, if there are any."""
        while self._probes and not self._is_closed:
            if self._has_more(table := self._probes.popleft()):
                return self._open(table, 1, capacity)
        while self._owing:
            if self._complete(next(iter(self._owing)), capacity):
                return True
        if self._is_closed or not self.unopened:
            return False
        while self._lap and not (self._has_more(self._lap[0]) and self._reached(self._lap[0]) < self._goal):
            self._lap.popleft()
        if not self._lap:
            self._plan_lap(capacity)
        table = self._lap[0]
        # The pace may have turned out slower than the lap was planned for.
        most = min(3 * self._full_heat(), self._affordable(capacity, len(self._lap), 1.0))
        if opened := self._open(table, min(self._goal - self._reached(table), most), capacity):
            self._lap.popleft()
        return opened

    def _has_more(self, table: int) -> bool:
        return self._progress[table].opened < len(self._tables[table].deals)

    def _reached(self, table: int) -> int:
        """With its deals of earlier rounds."""
        deals = self._tables[table].deals
        return deals.start // deals.step + self._progress[table].opened

    def _plan_lap(self, capacity: Capacity) -> None:
        tables = sorted(filter(self._has_more, range(len(self._tables))), key=self._reached)
        costs, least, workers = self._costs, self._reached(tables[0]), len(capacity.all_kept)
        # Where every heat starts processes, one that plays for less time than that is waste.
        grown = max(least * self._growth, costs.overhead / costs.mean_game(self._seats) if least else 0)
        step = min(self._full_heat(), int(grown), self._affordable(capacity, len(tables), _LAP_SHARE))
        for_each_worker = self.unopened * self._seatings / workers
        self._goal = least + max(1, min(step, ceil(for_each_worker)))
        self._lap = deque(table for table in tables if self._reached(table) < self._goal)

    def _full_heat(self) -> int:
        """In deals."""
        costs, seats = self._costs, self._seats
        seconds = max(
            min(max(_HEAT_SHARE * costs.total_seconds, _LEAST_SECONDS), _MOST_SECONDS),
            _HEAT_IN_OVERHEADS * costs.overhead,
            _HEAT_IN_LONE_GAMES * costs.mean_lone_game(seats),
        )
        return min(max(1, round(seconds / costs.mean_game(seats))), _MOST_DEALS)

    def _affordable(self, capacity: Capacity, tables: int, share: float) -> int:
        """The deals that each of so many tables can play in a share of the time left."""
        seconds = share * capacity.seconds_left * len(capacity.all_kept) / (tables * self._seatings)
        return max(1, int(min((seconds - self._costs.overhead) / self._costs.mean_game(self._seats), _MOST_DEALS)))

    def _open(self, table: int, count: int, capacity: Capacity) -> bool:
        """Queue as many of its next `count` deals as can be finished. False if not even one can."""
        progress, seatings = self._progress[table], self._tables[table].seatings
        numbers = self._tables[table].deals[progress.opened :][: count if self._costs.is_measured(seatings[0]) else 1]
        while numbers:
            heats = [self._heat(table, turn, seating, list(numbers)) for turn, seating in enumerate(seatings)]
            if self._can_finish(heats, capacity):
                progress.opened += len(numbers)
                self.unopened -= len(numbers)
                self._queue += heats
                return True
            numbers = numbers[: len(numbers) // 2]
        return False

    def _complete(self, table: int, capacity: Capacity) -> bool:
        """Queue the oldest games that a table owes, or give them all up."""
        owed, seatings = self._progress[table].owed, self._tables[table].seatings
        seconds = self._costs.play(seatings[0], sum(map(len, owed.values())))
        if self._worth_completing and not self._worth_completing(table, seconds):
            owed.clear()
        count = 1
        if self._costs.is_measured(seatings[0]):
            count = min(self._full_heat(), self._affordable(capacity, 1, 0.5))
        oldest = {number: owed.pop(number) for number in sorted(owed)[:count]}
        for turn, seating in enumerate(seatings):
            if numbers := [number for number, rotations in oldest.items() if turn in rotations]:
                self._queue.append(self._heat(table, turn, seating, numbers))
        if not owed:
            del self._owing[table]
        return bool(oldest)

    def _heat(self, table: int, rotation: int, seating: Seating, numbers: list[int]) -> Assignment:
        return Assignment(table, rotation, seating, numbers, self._costs.play(seating, len(numbers)))

    def _seconds(self, heat: Assignment, all_kept: Sequence[Set[Role]]) -> float:
        """With the starts that it would need, on average over those of these workers that it is likely to go to."""
        start, likely = self._costs.start, [kept for kept in all_kept if heat.seating[0] in kept] or all_kept
        starts = sum(start[role.bot] for kept in likely for role in heat.seating if role not in kept)
        return heat.seconds + max(starts / len(likely), self._costs.overhead)

    def _can_finish(self, heats: list[Assignment], capacity: Capacity) -> bool:
        """After those in play and in the queue, if each goes to the worker that is free first."""
        costs, left, all_kept = self._costs, capacity.seconds_left, capacity.all_kept
        if left == inf or not costs.total_seconds:
            return True
        # A long queue is taken to be shared evenly.
        ahead, listed = (self._queued_seconds() / len(all_kept), heats) if costs.crowded else (0, self._queue + heats)
        busy = [max(left - left_at_end, 0) for left_at_end in self._playing.values()]
        free_after = sorted(busy + [0.0] * (len(all_kept) - len(busy)))
        for heat in listed:
            heapreplace(free_after, free_after[0] + self._seconds(heat, all_kept))
        # A heat may wait for the worker that keeps its first role, for as long as starting that would take.
        shared_out = [heat for heat in listed if self._is_anothers(heat, set(), all_kept)]
        waiting = min(
            sum(heat.seconds for heat in shared_out) * (1 - 1 / len(all_kept)),
            max((costs.start[heat.seating[0].bot] for heat in shared_out), default=0),
        )
        return _CAUTION * (ahead + max(free_after) + waiting) + _SPARE_SECONDS < left
