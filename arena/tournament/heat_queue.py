"""Track the heats that are queued or in play, choose one for each worker, and estimate whether more fit in time."""

from collections.abc import Callable, Sequence, Set
from heapq import heapreplace
from math import inf
from operator import attrgetter
from typing import NamedTuple

from arena.records import Assignment, Role
from arena.tournament.costs import Costs

_DEADLINE_SAFETY_FACTOR = 1.25  # It multiplies the estimated time of the last heats before a deadline.
SPARE_SECONDS = 0.1  # The time left unused before a deadline.
_MAX_QUEUED_HEATS = 1024  # The heats among which to look for one that needs few process starts.
_SLOW_START_SECONDS = 0.2
_MAX_BACKLOG_TABLES = 3  # With this many tables queued for one worker, another worker starts a process to help.


class Capacity(NamedTuple):
    """The resources available for the next heat: the workers' running bot processes, and the time to the deadline."""

    kept: Set[Role]  # The roles that have a running process on the worker that is to play the heat.
    all_kept: Sequence[Set[Role]]  # The same, for every worker.
    seconds_left: float = inf


class HeatQueue:
    """The heats that are waiting for a worker or in play. It prefers to give a worker heats for its running bots."""

    def __init__(self, costs: Costs, heats_per_table: int) -> None:
        self.waiting: list[Assignment] = []
        self._costs = costs
        self._max_backlog_heats = _MAX_BACKLOG_TABLES * heats_per_table
        # For each heat in play: the seconds that are expected to remain before the deadline when it ends.
        self._seconds_left_after_heat: dict[tuple[int, int, int], float] = {}

    @property
    def is_empty(self) -> bool:
        return not (self.waiting or self._seconds_left_after_heat)

    def take(self, capacity: Capacity, add_more: Callable[[], bool]) -> Assignment | None:
        """Remove and return the best waiting heat for a worker, or None if there is no suitable heat.

        `add_more` adds the heats of another table to `waiting`, and returns whether there were any.
        """
        if not self.waiting:
            self._refill_queue(capacity, add_more)
        if not (heats := self._heats_this_worker_may_play(capacity, add_more)):
            return None
        heat, start = heats[0], self._costs.start
        if self._costs.crowded or not all(role in capacity.kept for role in heat.seating):
            # Choose the heat that saves the most start-up time, and the oldest in a tie.
            heat = max(heats, key=lambda one: sum(start[role.bot] for role in one.seating if role in capacity.kept))
        self.waiting.remove(heat)
        return self.begin(heat, capacity)

    def begin(self, heat: Assignment, capacity: Capacity) -> Assignment:
        """Mark a heat as in play, record when it should end, and return it."""
        self._seconds_left_after_heat[heat.name] = capacity.seconds_left - self._estimate_heat_seconds(
            heat, [capacity.kept]
        )
        return heat

    @property
    def tables_in_play(self) -> set[int]:
        return {table for table, _, _ in self._seconds_left_after_heat}

    def end(self, heat: Assignment) -> None:
        """Mark a heat as no longer in play."""
        del self._seconds_left_after_heat[heat.name]

    def _refill_queue(self, capacity: Capacity, add_more: Callable[[], bool]) -> None:
        """Queue the heats of the next table.

        When memory for idle processes is short, queue many tables, so that some heats can share processes.
        """
        seconds = self._costs.total_seconds if self._costs.crowded and capacity.kept else 0.0
        while add_more() and len(self.waiting) < _MAX_QUEUED_HEATS and self._estimate_queued_seconds() < seconds:
            pass

    def _heats_this_worker_may_play(self, capacity: Capacity, add_more: Callable[[], bool]) -> list[Assignment]:
        """Return the waiting heats that this worker may play.

        Each worker eventually needs a process for every bot in every seat except the first. The bots of the first seat
        can be divided among the workers. So a heat is left for the worker that already runs its first role, unless that
        worker falls too far behind.
        """
        while self.waiting and not self._costs.crowded:
            if own := [
                heat
                for heat in self.waiting
                if not self._is_reserved_for_other_worker(heat, capacity.kept, capacity.all_kept)
            ]:
                return own
            if len(self.waiting) >= self._max_backlog_heats:
                break
            # This worker has nothing else to do, but starting a process may take longer than waiting for the other
            # worker.
            if not add_more():
                backlog, start = sum(heat.seconds for heat in self.waiting), self._costs.start
                return [heat for heat in self.waiting if backlog > start[heat.seating[0].bot] + heat.seconds]
        return self.waiting

    def _is_reserved_for_other_worker(self, heat: Assignment, kept: Set[Role], all_kept: Sequence[Set[Role]]) -> bool:
        """Return whether the heat's first role is slow to start and already runs on a different worker."""
        role = heat.seating[0]
        is_slow_to_start = role not in kept and self._costs.start[role.bot] > _SLOW_START_SECONDS
        return is_slow_to_start and any(role in others for others in all_kept)

    def can_finish(self, heats: list[Assignment], capacity: Capacity) -> bool:
        """Return whether these heats can end before the deadline, after the heats that are in play or waiting.

        The estimate assumes that each heat goes to the first free worker.
        """
        costs, left, all_kept = self._costs, capacity.seconds_left, capacity.all_kept
        if left == inf or not costs.total_seconds:
            return True
        # Assume that a long queue is shared evenly among the workers.
        ahead, listed = (
            (self._estimate_queued_seconds() / len(all_kept), heats) if costs.crowded else (0, self.waiting + heats)
        )
        busy = [max(left - left_at_end, 0) for left_at_end in self._seconds_left_after_heat.values()]
        free_after = sorted(busy + [0.0] * (len(all_kept) - len(busy)))
        for heat in listed:
            heapreplace(free_after, free_after[0] + self._estimate_heat_seconds(heat, all_kept))
        # A heat may wait for the worker that runs its first role, for as long as starting that role would take.
        shared_out = [heat for heat in listed if self._is_reserved_for_other_worker(heat, set(), all_kept)]
        delay = min(
            sum(heat.seconds for heat in shared_out) * (1 - 1 / len(all_kept)),
            max((costs.start[heat.seating[0].bot] for heat in shared_out), default=0),
        )
        return _DEADLINE_SAFETY_FACTOR * (ahead + max(free_after) + delay) + SPARE_SECONDS < left

    def _estimate_queued_seconds(self) -> float:
        play: float = sum(map(attrgetter("seconds"), self.waiting))
        return play + len(self.waiting) * self._costs.overhead

    def _estimate_heat_seconds(self, heat: Assignment, all_kept: Sequence[Set[Role]]) -> float:
        """Estimate the seconds that a heat takes, including the processes that it must start.

        The start-up time is averaged over the workers in `all_kept` that are likely to get the heat.
        """
        start, likely = self._costs.start, [kept for kept in all_kept if heat.seating[0] in kept] or all_kept
        starts = sum(start[role.bot] for kept in likely for role in heat.seating if role not in kept)
        return heat.seconds + max(starts / len(likely), self._costs.overhead)
