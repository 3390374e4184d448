"""The heats that are cut and not yet over: which of them a worker should play, and whether there is time for more."""

from collections.abc import Callable, Sequence, Set
from heapq import heapreplace
from math import inf
from operator import attrgetter
from typing import NamedTuple

from arena.records import Assignment, Role
from arena.tournament.costs import Costs

_CAUTION, SPARE_SECONDS = 1.25, 0.1  # On what is expected of the last heats before a deadline.
_MOST_QUEUED = 1024  # Heats among which to look for one that needs few starts.
_DEAR_START_SECONDS = 0.2
_TABLES_BEHIND = 3  # That a worker may be, before another starts a process to help it.


class Capacity(NamedTuple):
    """What the next heat will be played with."""

    kept: Set[Role]  # By the worker that is to play it,
    all_kept: Sequence[Set[Role]]  # and by each of the workers.
    seconds_left: float = inf


class HeatQueue:
    def __init__(self, costs: Costs, heats_of_a_table: int) -> None:
        self.waiting: list[Assignment] = []
        self._costs = costs
        self._most_behind = _TABLES_BEHIND * heats_of_a_table
        self._playing: dict[tuple[int, int, int], float] = {}  # By heat: the seconds that will be left at its end.

    @property
    def is_empty(self) -> bool:
        return not (self.waiting or self._playing)

    def take(self, capacity: Capacity, add_more: Callable[[], bool]) -> Assignment | None:
        """`add_more` puts the heats of another table in `waiting`, and says whether there were any."""
        if not self.waiting:
            self._fill(capacity, add_more)
        if not (heats := self._choice(capacity, add_more)):
            return None
        heat, start = heats[0], self._costs.start
        if self._costs.crowded or not all(role in capacity.kept for role in heat.seating):
            # The one that saves the most starting, and of equals the oldest.
            heat = max(heats, key=lambda one: sum(start[role.bot] for role in one.seating if role in capacity.kept))
        self.waiting.remove(heat)
        return self.begin(heat, capacity)

    def begin(self, heat: Assignment, capacity: Capacity) -> Assignment:
        self._playing[heat.name] = capacity.seconds_left - self._seconds(heat, [capacity.kept])
        return heat

    @property
    def tables_in_play(self) -> set[int]:
        return {table for table, _, _ in self._playing}

    def end(self, heat: Assignment) -> None:
        del self._playing[heat.name]

    def _fill(self, capacity: Capacity, add_more: Callable[[], bool]) -> None:
        """Where processes are short of room, with the heats of many tables, so that some of them share processes."""
        seconds = self._costs.total_seconds if self._costs.crowded and capacity.kept else 0.0
        while add_more() and len(self.waiting) < _MOST_QUEUED and self._waiting_seconds() < seconds:
            pass

    def _choice(self, capacity: Capacity, add_more: Callable[[], bool]) -> list[Assignment]:
        """The heats that this worker may play.

        Sooner or later a worker needs every bot in every seat but one: the bots of the first seat can be shared out.
        So a heat is left to the worker that keeps its first role, unless that one falls too far behind.
        """
        while self.waiting and not self._costs.crowded:
            if own := [heat for heat in self.waiting if not self._is_anothers(heat, capacity.kept, capacity.all_kept)]:
                return own
            if len(self.waiting) >= self._most_behind:
                break
            if not add_more():  # It has nothing else to do, but a start may take longer than the wait.
                backlog, start = sum(heat.seconds for heat in self.waiting), self._costs.start
                return [heat for heat in self.waiting if backlog > start[heat.seating[0].bot] + heat.seconds]
        return self.waiting

    def _is_anothers(self, heat: Assignment, kept: Set[Role], all_kept: Sequence[Set[Role]]) -> bool:
        role = heat.seating[0]
        is_dear = role not in kept and self._costs.start[role.bot] > _DEAR_START_SECONDS
        return is_dear and any(role in others for others in all_kept)

    def can_finish(self, heats: list[Assignment], capacity: Capacity) -> bool:
        """These too, after those that play and those that wait, if each goes to the worker that is free first."""
        costs, left, all_kept = self._costs, capacity.seconds_left, capacity.all_kept
        if left == inf or not costs.total_seconds:
            return True
        # A long queue is taken to be shared evenly.
        ahead, listed = (self._waiting_seconds() / len(all_kept), heats) if costs.crowded else (0, self.waiting + heats)
        busy = [max(left - left_at_end, 0) for left_at_end in self._playing.values()]
        free_after = sorted(busy + [0.0] * (len(all_kept) - len(busy)))
        for heat in listed:
            heapreplace(free_after, free_after[0] + self._seconds(heat, all_kept))
        # A heat may wait for the worker that keeps its first role, for as long as starting that would take.
        shared_out = [heat for heat in listed if self._is_anothers(heat, set(), all_kept)]
        delay = min(
            sum(heat.seconds for heat in shared_out) * (1 - 1 / len(all_kept)),
            max((costs.start[heat.seating[0].bot] for heat in shared_out), default=0),
        )
        return _CAUTION * (ahead + max(free_after) + delay) + SPARE_SECONDS < left

    def _waiting_seconds(self) -> float:
        play: float = sum(map(attrgetter("seconds"), self.waiting))
        return play + len(self.waiting) * self._costs.overhead

    def _seconds(self, heat: Assignment, all_kept: Sequence[Set[Role]]) -> float:
        """With the starts that it would need, on average over those of these workers that it is likely to go to."""
        start, likely = self._costs.start, [kept for kept in all_kept if heat.seating[0] in kept] or all_kept
        starts = sum(start[role.bot] for kept in likely for role in heat.seating if role not in kept)
        return heat.seconds + max(starts / len(likely), self._costs.overhead)
