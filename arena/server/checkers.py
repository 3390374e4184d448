"""A scheduler that shares the machine among competitors' jobs, which are checks of uploads and practice games.

A lane is a queue that runs a fixed number of jobs at once. A job's duration is not known in advance, so every job
starts in the quick lane. After a time limit it moves to the slow lane. If the slow lane is full and other jobs are
waiting for the quick lane, the job is stopped. It then restarts when the slow lane has room.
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
_SLOW_LANE_POLL_SECONDS = 0.1


@dataclass(eq=False)
class Job(Generic[T]):
    """A check of an upload, or a run of practice games, for `Checkers` to schedule."""

    owner: Hashable  # Jobs with the same owner run one at a time, in order of arrival.
    work: Callable[[Say], Awaitable[T]]
    is_running: bool = False


class _JobLane:
    """A first-in, first-out queue that lets at most `size` jobs run at once."""

    def __init__(self, size: int) -> None:
        self._slots = trio.CapacityLimiter(size)
        self.waiting: list[Job[Any]] = []

    async def enter(self, job: Job[Any]) -> None:
        """Wait until the lane has a free slot, and give it to the job."""
        if not self.enter_if_free(job):
            self.waiting.append(job)
            try:
                await self._slots.acquire_on_behalf_of(job)
            finally:
                self.waiting.remove(job)

    def enter_if_free(self, job: Job[Any]) -> bool:
        """Give the job a slot if one is free now. Return whether the job got one."""
        try:
            self._slots.acquire_on_behalf_of_nowait(job)
        except trio.WouldBlock:
            return False
        return True

    def leave(self, job: Job[Any]) -> None:
        """Release the job's slot, if it has one."""
        if job in self._slots.statistics().borrowers:
            self._slots.release_on_behalf_of(job)


class Checkers:
    """The scheduler for checks of uploads and practice games, which keeps slow jobs from holding up quick ones.

    It runs up to `size` quick jobs and `size` slow jobs at once. A job counts as slow after `quick_seconds`.
    """

    def __init__(self, size: int, say: Say, quick_seconds: float = limits.QUICK_JOB_SECONDS) -> None:
        self._quick_lane, self._slow_lane = _JobLane(size), _JobLane(size)
        self._owner_locks: defaultdict[Hashable, trio.StrictFIFOLock] = defaultdict(trio.StrictFIFOLock)
        self._say, self._quick_seconds = say, quick_seconds

    def queue_position(self, job: Job[Any]) -> int | None:
        """Return a job's position in its queue, where 1 is next, or None if the job is running.

        A job that waits for its owner's earlier job is not queued yet, so it gets the position after the last.
        """
        if job.is_running:
            return None
        lane = next((lane.waiting for lane in (self._quick_lane, self._slow_lane) if job in lane.waiting), None)
        return lane.index(job) + 1 if lane else len(self._quick_lane.waiting) + 1

    def is_waiting_to_restart(self, job: Job[Any]) -> bool:
        """Return whether a job was stopped for being slow, and is waiting to restart in the slow lane."""
        return job in self._slow_lane.waiting

    def progress(self, job: Job[Any], running: str) -> dict[str, Any]:
        """Return a job's state and queue position as JSON. `running` is the state to report once it has started."""
        place = self.queue_position(job)
        return {"state": "waiting" if place else running, "place": place, "again": self.is_waiting_to_restart(job)}

    async def run(self, job: Job[T]) -> T | RequestError:
        """Queue a job and run it. Return its result or, if it fails, the error to show to its competitor."""
        results: list[T | RequestError] = []
        async with self._owner_locks[job.owner]:
            try:
                await self._quick_lane.enter(job)
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._demote_job_when_slow, job, nursery.cancel_scope)
                    results.append(await self._run_job_in_thread(job))
                    nursery.cancel_scope.cancel()
                if results:
                    return results[0]
                self._quick_lane.leave(job)
                await self._slow_lane.enter(job)
                return await self._run_job_in_thread(job)
            finally:
                self._quick_lane.leave(job)
                self._slow_lane.leave(job)

    async def _demote_job_when_slow(self, job: Job[Any], attempt: trio.CancelScope) -> None:
        """Move a job to the slow lane once its time is up. Cancel it if that lane is full and other jobs wait."""
        await trio.sleep(self._quick_seconds)
        while not self._slow_lane.enter_if_free(job):
            if self._quick_lane.waiting:
                return attempt.cancel()
            await trio.sleep(_SLOW_LANE_POLL_SECONDS)
        return self._quick_lane.leave(job)

    async def _run_job_in_thread(self, job: Job[T]) -> T | RequestError:
        job.is_running = True
        try:
            with for_the_site():
                return await run_in_thread(job.work, self._say)
        except BadInputError as error:
            return RequestError(400, str(error))
        except Exception as error:  # The error can name the organiser's files, so only the organiser sees it.
            for line in (str(error) if isinstance(error, HarnessError) else traceback.format_exc()).split("\n"):
                self._say(line)
            return RequestError(500, "The server failed, which is not your bot's fault. Tell the organiser.")
        finally:
            job.is_running = False
