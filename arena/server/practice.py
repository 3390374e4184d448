"""Competitors' requests for practice games. Only the games are stored, so a restart drops a request that waits."""

from functools import partial
from typing import Any

import trio

from arena.contest.contest import Say
from arena.league.bots import Version
from arena.league.competitors import Competitor
from arena.server import limits
from arena.server.checkers import Checkers, Job
from arena.server.config import ServerConfig
from arena.server.limits import RateLimit, RequestError
from arena.workbench.pending import contest_for_uploads
from arena.workbench.practice_games import play_practice

IDLE: dict[str, Any] = {"state": "idle", "place": None, "again": False, "error": None}


class PracticeQueue:
    def __init__(self, config: ServerConfig, checkers: Checkers, nursery: trio.Nursery) -> None:
        self._config, self._checkers, self._nursery = config, checkers, nursery
        self._rate = RateLimit("requests for practice", limits.PRACTICES_SECONDS)
        self._open: dict[int, tuple[int, Job[None]]] = {}  # By competitor: the bot, and its job.
        self._errors: dict[int, str] = {}  # By bot, of its last request.

    def __len__(self) -> int:
        return len(self._open)

    def request(self, competitor: Competitor, version: Version) -> None:
        if competitor.id in self._open:
            raise RequestError(429, "Your last practice games are not over yet. Wait for them.", 5)
        if len(self._open) >= limits.MOST_WAITING:
            raise RequestError(503, "Too many competitors are waiting for practice. Try again in a minute.", 60)
        self._rate.count(competitor.id, limits.PRACTICES)
        job = Job(("practice", competitor.id), partial(self._play, version))
        self._open[competitor.id] = version.bot_id, job
        self._errors.pop(version.bot_id, None)
        self._nursery.start_soon(self._see_through, competitor.id, version, job)

    def states(self, competitor: Competitor) -> dict[int, dict[str, Any]]:
        """By bot, for those whose last request is open or has failed."""
        states = {bot: IDLE | {"error": error} for bot, error in self._errors.items()}
        if competitor.id in self._open:
            bot, job = self._open[competitor.id]
            states[bot] = IDLE | self._checkers.progress(job, "playing")
        return states

    async def _see_through(self, competitor: int, version: Version, job: Job[None]) -> None:
        if error := await self._checkers.run(job):
            self._errors[version.bot_id] = f"Practice of version {version.short}: {error}"
        del self._open[competitor]

    async def _play(self, version: Version, say: Say) -> None:
        await play_practice(version, contest_for_uploads(self._config.folder, self._config.sandbox), say)
