"""Competitors' requests for practice games. Only the games are stored, so a restart drops a request that waits."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import trio

from arena.contest.contest import Say
from arena.errors import BadInputError, HarnessError
from arena.league.bots import Version
from arena.league.competitors import Competitor
from arena.server import limits
from arena.server.checkers import Checkers, Job
from arena.server.config import ServerConfig
from arena.server.executor import SerialExecutor
from arena.server.limits import RateLimit, RequestError
from arena.server.private import own_active_version
from arena.server.uploads import UploadQueue
from arena.workbench.pending import contest_for_uploads
from arena.workbench.practice_games import play_practice

IDLE: dict[str, Any] = {"state": "idle", "place": None, "again": False, "error": None, "version": None}


@dataclass
class _Request:
    bot: int
    version: Version | None = None  # This and the next are None while it waits for the check of an upload.
    job: Job[None] | None = None


class PracticeQueue:
    def __init__(self, config: ServerConfig, checkers: Checkers, uploads: UploadQueue, nursery: trio.Nursery) -> None:
        self._config, self._checkers, self._uploads, self._nursery = config, checkers, uploads, nursery
        self._reader = SerialExecutor(config.folder, most_waiting=None)
        self._rate = RateLimit("requests for practice", limits.PRACTICES_SECONDS)
        self._open: dict[int, _Request] = {}  # By competitor.
        self._errors: dict[int, str] = {}  # By bot, of its last request.

    def __len__(self) -> int:
        return len(self._open)

    def request(self, competitor: Competitor, version: Version) -> None:
        if competitor.id in self._open:
            raise RequestError(429, "Your last practice games are not over yet. Wait for them.", 5)
        if len(self._open) >= limits.MOST_WAITING:
            raise RequestError(503, "Too many competitors are waiting for practice. Try again in a minute.", 60)
        self._rate.count(competitor.id, limits.PRACTICES)
        request = self._open[competitor.id] = _Request(version.bot_id)
        if not (checks := self._uploads.checks_of(competitor, version.name)):
            self._give_job(request, competitor, version)
        self._errors.pop(version.bot_id, None)
        self._nursery.start_soon(self._see_through, competitor, request, checks)

    def states(self, competitor: Competitor) -> dict[int, dict[str, Any]]:
        """Return the state of each bot whose last request is open or has failed, by the bot's id."""
        states = {bot: IDLE | {"error": error} for bot, error in self._errors.items()}
        if request := self._open.get(competitor.id):
            progress = self._checkers.progress(request.job, "playing") if request.job else {"state": "waiting"}
            states[request.bot] = IDLE | progress | {"version": request.version and request.version.short}
        return states

    def _give_job(self, request: _Request, competitor: Competitor, version: Version) -> None:
        request.version, request.job = version, Job(("practice", competitor.id), partial(self._play, version))

    async def _see_through(self, competitor: Competitor, request: _Request, checks: list[trio.Event]) -> None:
        """A competitor who asks during a check means the new version, so the practice waits for that check."""
        for check in checks:
            await check.wait()
        try:
            if checks:
                self._give_job(request, competitor, await self._reader.run(own_active_version, competitor, request.bot))
        except RequestError as error:
            self._errors[request.bot] = str(error)
        except (BadInputError, HarnessError, OSError) as error:
            self._config.say(f"Practice games cannot start: {error}")
            self._errors[request.bot] = "The server failed, which is not your bot's fault. Tell the organiser."
        if request.job and request.version and (failure := await self._checkers.run(request.job)):
            self._errors[request.bot] = f"Practice of version {request.version.short}: {failure}"
        del self._open[competitor.id]

    async def _play(self, version: Version, say: Say) -> None:
        await play_practice(version, contest_for_uploads(self._config.folder, self._config.sandbox), say)
