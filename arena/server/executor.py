"""An executor that runs database work in a thread, so that it does not block the event loop."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import trio

from arena.contest.stored import public_league
from arena.league.database import LeagueDatabase
from arena.server.limits import MAX_QUEUE_LENGTH, RequestError

T = TypeVar("T")


class SerialExecutor:
    """A queue that runs database jobs in a thread, one at a time.

    Each kind of request has its own executor, so that a flood of one kind holds up no other. With `public`, jobs do not
    see the tournaments that the freeze hides. A new job is refused if `max_waiting` jobs are already waiting.
    """

    def __init__(self, folder: Path, public: bool = False, max_waiting: int | None = MAX_QUEUE_LENGTH) -> None:
        self._folder, self._open_league, self._max_waiting = (
            folder,
            public_league if public else LeagueDatabase,
            max_waiting,
        )
        self._limiter = trio.CapacityLimiter(1)

    async def run(self, job: Callable[..., T], *arguments: Any) -> T:
        """Open the league, call `job(league, *arguments)` in a thread, and return its result."""

        def work() -> T:
            with self._open_league(self._folder) as league:
                return job(league, *arguments)

        if self._max_waiting and self._limiter.statistics().tasks_waiting >= self._max_waiting:
            raise RequestError(503, "The server is busy. Try again in a moment.", 5)
        return await trio.to_thread.run_sync(work, limiter=self._limiter, abandon_on_cancel=True)
