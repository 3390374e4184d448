"""Work on the league, off the event loop."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import trio

from arena.league.database import LeagueDatabase
from arena.server.limits import MOST_WAITING, RequestError

T = TypeVar("T")


class SerialExecutor:
    """One job at a time. A flood in one of these holds up no other."""

    def __init__(self, folder: Path, freeze: float | None = None, most_waiting: int | None = MOST_WAITING) -> None:
        self._folder, self._freeze, self._most_waiting = folder, freeze, most_waiting
        self._turn = trio.CapacityLimiter(1)

    async def run(self, job: Callable[..., T], *arguments: Any) -> T:
        """`job` is given a league, and then the arguments."""

        def work() -> T:
            with LeagueDatabase(self._folder, freeze=self._freeze) as league:
                return job(league, *arguments)

        if self._most_waiting and self._turn.statistics().tasks_waiting >= self._most_waiting:
            raise RequestError(503, "The server is busy. Try again in a moment.", 5)
        return await trio.to_thread.run_sync(work, limiter=self._turn, abandon_on_cancel=True)
