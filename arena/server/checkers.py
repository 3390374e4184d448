"""Sharing the machine among competitors' jobs: checks of uploads, and practice games.

Nobody can tell beforehand which job is slow. So each begins in the quick lane, and may stay there only so long while
others wait. It then goes on in the slow lane or, if that is full, is stopped and starts afresh when that has room.
"""

import traceback
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import trio

from arena.blocking import run_in_thread
from arena.contest.contest import Say
from arena.errors import BadInputError, HarnessError
from arena.hints import for_the_site
from arena.server import limits
from arena.server.limits import RequestError

T = TypeVar("T")
_POLL_SECONDS = 0.1


@dataclass(eq=False)
class Job(Generic[T]):
    owner: Hashable  # The jobs of one owner run one at a time, in their order.
    work: Callable[[Say], Awaitable[T]]
    is_running: bool = False


class _Lane:
    """First come, first served."""

    def __init__(self, size: int) -> None:
        self._places = trio.CapacityLimiter(size)
        self.waiting: list[Job[Any]] = []

    async def enter(self, job: Job[Any]) -> None:
        if not self.enter_if_free(job):
            self.waiting.append(job)
            try:
                await self._places.acquire_on_behalf_of(job)
            finally:
                self.waiting.remove(job)

    def enter_if_free(self, job: Job[Any]) -> bool:
        try:
            self._places.acquire_on_behalf_of_nowait(job)
        except trio.WouldBlock:
            return False
        return True

    def leave(self, job: Job[Any]) -> None:
        if job in self._places.statistics().borrowers:
            self._places.release_on_behalf_of(job)


class Checkers:
    """Each of the two lanes runs `size` jobs at once."""

    def __init__(self, size: int, say: Say, quick_seconds: float = limits.QUICK_SECONDS) -> None:
        self._quick, self._slow = _Lane(size), _Lane(size)
        self._turns: defaultdict[Hashable, trio.StrictFIFOLock] = defaultdict(trio.StrictFIFOLock)
        self._say, self._quick_seconds = say, quick_seconds

    def place(self, job: Job[Any]) -> int | None:
        """In its queue, where 1 is next. One that waits for its owner's earlier job is yet to join the end."""
        if job.is_running:
            return None
        lane = next((lane.waiting for lane in (self._quick, self._slow) if job in lane.waiting), None)
        return lane.index(job) + 1 if lane else len(self._quick.waiting) + 1

    def has_made_way(self, job: Job[Any]) -> bool:
        """Whether it was stopped, and waits for the slow lane."""
        return job in self._slow.waiting

    def progress(self, job: Job[Any], running: str) -> dict[str, Any]:
        """As the routes give it. `running` is its state once it no longer waits."""
        place = self.place(job)
        return {"state": "waiting" if place else running, "place": place, "again": self.has_made_way(job)}

    async def run(self, job: Job[T]) -> T | RequestError:
        """Its result, or what to tell its competitor."""
        results: list[T | RequestError] = []
        async with self._turns[job.owner]:
            try:
                await self._quick.enter(job)
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._make_way, job, nursery.cancel_scope)
                    results.append(await self._attempt(job))
                    nursery.cancel_scope.cancel()
                if results:
                    return results[0]
                self._quick.leave(job)
                await self._slow.enter(job)
                return await self._attempt(job)
            finally:
                self._quick.leave(job)
                self._slow.leave(job)

    async def _make_way(self, job: Job[Any], attempt: trio.CancelScope) -> None:
        await trio.sleep(self._quick_seconds)
        while not self._slow.enter_if_free(job):
            if self._quick.waiting:
                return attempt.cancel()
            await trio.sleep(_POLL_SECONDS)
        return self._quick.leave(job)

    async def _attempt(self, job: Job[T]) -> T | RequestError:
        job.is_running = True
        try:
            with for_the_site():
                return await run_in_thread(job.work, self._say)
        except BadInputError as error:
            return RequestError(400, str(error))
        except Exception as error:  # The cause can name the organiser's files, so only the organiser sees it.
            for line in (str(error) if isinstance(error, HarnessError) else traceback.format_exc()).split("\n"):
                self._say(line)
            return RequestError(500, "The server failed, which is not your bot's fault. Tell the organiser.")
        finally:
            job.is_running = False
