"""The adapter that lets the tournament runner play a review's stream of scripted games."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from arena.records import Assignment, FinishedGame, GameRecord, LogPiece, Script, Seating
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity

# Heats are short, so that little work is lost when the time is up.
_TARGET_HEAT_SECONDS = 0.5
_MAX_GAMES_PER_HEAT = 512


class Task(NamedTuple):
    """One scripted game to play, with the callback that receives its record."""

    seating: Seating
    deal: bytes
    script: Script
    finish: Callable[[GameRecord], None]


class TaskPlan:
    """A `Plan` for the runner that plays a stream of tasks in order.

    Consecutive tasks with the same seating share a heat. Play ends at the time `until`, or later if `has_enough` is not
    yet true. `report` is called about twice a second.
    """

    def __init__(
        self,
        tasks: Iterator[Task],
        costs: Costs,
        until: float,
        has_enough: Callable[[], bool],
        report: Callable[[], None],
    ) -> None:
        self._tasks, self._costs, self._until, self._has_enough, self._report = tasks, costs, until, has_enough, report
        self._queued_tasks: deque[Task] = deque()
        self._tasks_in_play: dict[int, Task] = {}
        self._numbers = count()
        self._heat_size_limit = 1  # Heats grow gradually, because the first ones give a poor estimate of the speed.

    @property
    def is_over(self) -> bool:
        """True once the time is up and there are enough results."""
        return time.time() > self._until and self._has_enough()

    def _peek_next_task(self) -> Task | None:
        if not self._queued_tasks and (task := next(self._tasks, None)):
            self._queued_tasks.append(task)
        return self._queued_tasks[0] if self._queued_tasks else None

    def take(self, capacity: Capacity) -> Assignment | None:
        """Return the next heat, made of consecutive tasks with the same seating, or None if no task is left."""
        if not (first := self._peek_next_task()):
            return None
        seconds_per_game = self._costs.mean_game_seconds(len(first.seating))
        heat_size = min(max(int(_TARGET_HEAT_SECONDS / seconds_per_game), 1), self._heat_size_limit)
        tasks = dict[int, Task]()
        while len(tasks) < heat_size and (task := self._peek_next_task()) and task.seating == first.seating:
            tasks[next(self._numbers)] = self._queued_tasks.popleft()
        self._tasks_in_play |= tasks
        scripts = [task.script for task in tasks.values()]
        return Assignment(0, 0, first.seating, [*tasks], _TARGET_HEAT_SECONDS, scripts)

    def deals(self, heat: Assignment) -> list[bytes]:
        """Return the deal of each game in a heat."""
        return [self._tasks_in_play[number].deal for number in heat.numbers]

    def add(self, games: Sequence[FinishedGame]) -> None:
        """Pass the record of each finished game to its task's callback."""
        for heat, _, record in games:
            self._tasks_in_play.pop(heat.numbers[record.index]).finish(record)

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        """Put a heat's unplayed tasks back at the front of the queue, and allow larger heats from now on."""
        self._queued_tasks.extendleft(self._tasks_in_play.pop(number) for number in reversed(unplayed))
        self._heat_size_limit = min(2 * self._heat_size_limit, _MAX_GAMES_PER_HEAT)

    def log(self, piece: LogPiece) -> None:
        """Discard a bot's output, because a review stores no logs."""

    def flush(self, in_progress: int) -> None:
        """Report the progress so far."""
        self._report()
