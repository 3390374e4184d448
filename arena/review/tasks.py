"""A stream of scripted games as the runner's `Plan`."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from arena.records import Assignment, FinishedGame, GameRecord, LogPiece, Script, Seating
from arena.tournament.costs import Costs
from arena.tournament.heat_queue import Capacity

_HEAT_SECONDS, _MOST_GAMES = 0.5, 512  # Heats are short, so that little is lost when the time is up.


class Task(NamedTuple):
    """One game to play, and the function that takes its record."""

    seating: Seating
    deal: bytes
    script: Script
    finish: Callable[[GameRecord], None]


class Tasks:
    """Plays tasks in their order. Neighbours with the same seating share a heat.

    Play ends at the time `until`, or later if `has_enough` is not yet true. `report` is called about twice a second.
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
        self._next: deque[Task] = deque()
        self._playing: dict[int, Task] = {}
        self._numbers = count()
        self._largest = 1  # Heats grow step by step, since the first ones say little of the pace.

    @property
    def is_over(self) -> bool:
        return time.time() > self._until and self._has_enough()

    def _peek(self) -> Task | None:
        if not self._next and (task := next(self._tasks, None)):
            self._next.append(task)
        return self._next[0] if self._next else None

    def take(self, capacity: Capacity) -> Assignment | None:
        if not (first := self._peek()):
            return None
        each = self._costs.mean_game(len(first.seating))
        most, tasks = min(max(int(_HEAT_SECONDS / each), 1), self._largest), dict[int, Task]()
        while len(tasks) < most and (task := self._peek()) and task.seating == first.seating:
            tasks[next(self._numbers)] = self._next.popleft()
        self._playing |= tasks
        scripts = [task.script for task in tasks.values()]
        return Assignment(0, 0, first.seating, [*tasks], _HEAT_SECONDS, scripts)

    def deals(self, heat: Assignment) -> list[bytes]:
        return [self._playing[number].deal for number in heat.numbers]

    def add(self, games: Sequence[FinishedGame]) -> None:
        for heat, _, record in games:
            self._playing.pop(heat.numbers[record.index]).finish(record)

    def end_heat(self, heat: Assignment, unplayed: Sequence[int]) -> None:
        self._next.extendleft(self._playing.pop(number) for number in reversed(unplayed))
        self._largest = min(2 * self._largest, _MOST_GAMES)

    def log(self, piece: LogPiece) -> None:
        """A review keeps no logs."""

    def flush(self, in_progress: int) -> None:
        self._report()
