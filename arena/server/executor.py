"""Work on the league, off the event loop."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import trio

from arena.contest.stored import public_league
from arena.league.database import LeagueDatabase
from arena.server.limits import MOST_WAITING, RequestError

T = TypeVar("T")


class SerialExecutor:
    """Runs one job at a time, so that a flood of one kind of request holds up no other. `public` obeys the freeze."""

    def __init__(self, folder: Path, public: bool = False, most_waiting: int | None = MOST_WAITING) -> None:
        self._folder, self._open, self._most_waiting = folder, public_league if public else LeagueDatabase, most_waiting
        self._turn = trio.CapacityLimiter(1)

    async def run(self, job: Callable[..., T], *arguments: Any) -> T:
        """Call `job(league, *arguments)` in a thread."""

        def work() -> T:
            with self._open(self._folder) as league:
                return job(league, *arguments)

        if self._most_waiting and self._turn.statistics().tasks_waiting >= self._most_waiting:
            raise RequestError(503, "The server is busy. Try again in a moment.", 5)
        return await trio.to_thread.run_sync(work, limiter=self._turn, abandon_on_cancel=True)
