"""The queue of competitors' requests for practice games. Only the games are stored, so a restart drops waiting
requests.
"""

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

IDLE_PRACTICE_STATE: dict[str, Any] = {"state": "idle", "place": None, "again": False, "error": None, "version": None}


@dataclass
class _PracticeRequest:
    bot: int
    version: Version | None = None  # `version` and `job` are None while the request waits for an upload's check.
    job: Job[None] | None = None


class PracticeQueue:
    """The requests for practice games that are waiting or being played. Each competitor may have one."""

    def __init__(self, config: ServerConfig, checkers: Checkers, uploads: UploadQueue, nursery: trio.Nursery) -> None:
        self._config, self._checkers, self._uploads, self._nursery = config, checkers, uploads, nursery
        self._read_executor = SerialExecutor(config.folder, max_waiting=None)
        self._rate_limit = RateLimit("requests for practice", limits.PRACTICE_WINDOW_SECONDS)
        self._open_requests: dict[int, _PracticeRequest] = {}  # The key is the competitor's id.
        self._last_errors: dict[int, str] = {}  # The error of each bot's last request, by the bot's id.

    def __len__(self) -> int:
        return len(self._open_requests)

    def request(self, competitor: Competitor, version: Version) -> None:
        """Queue practice games for a competitor's bot. Raise `RequestError` if a limit has been reached."""
        if competitor.id in self._open_requests:
            raise RequestError(429, "Your last practice games are not over yet. Wait for them.", 5)
        if len(self._open_requests) >= limits.MAX_QUEUE_LENGTH:
            raise RequestError(503, "Too many competitors are waiting for practice. Try again in a minute.", 60)
        self._rate_limit.count(competitor.id, limits.MAX_PRACTICE_REQUESTS)
        request = self._open_requests[competitor.id] = _PracticeRequest(version.bot_id)
        if not (checks := self._uploads.pending_checks_of(competitor, version.name)):
            self._create_practice_job(request, competitor, version)
        self._last_errors.pop(version.bot_id, None)
        self._nursery.start_soon(self._run_request_after_checks, competitor, request, checks)

    def states(self, competitor: Competitor) -> dict[int, dict[str, Any]]:
        """Return the practice state of each bot whose last request is unfinished or has failed, by the bot's id."""
        states = {bot: IDLE_PRACTICE_STATE | {"error": error} for bot, error in self._last_errors.items()}
        if request := self._open_requests.get(competitor.id):
            progress = self._checkers.progress(request.job, "playing") if request.job else {"state": "waiting"}
            states[request.bot] = (
                IDLE_PRACTICE_STATE | progress | {"version": request.version and request.version.short}
            )
        return states

    def _create_practice_job(self, request: _PracticeRequest, competitor: Competitor, version: Version) -> None:
        request.version, request.job = (
            version,
            Job(("practice", competitor.id), partial(self._play_practice_games, version)),
        )

    async def _run_request_after_checks(
        self, competitor: Competitor, request: _PracticeRequest, checks: list[trio.Event]
    ) -> None:
        """Play a request's practice games once the pending checks of the bot's uploads have ended, and record any
        error.

        A competitor who asks for practice during a check wants the new version to play.
        """
        for check in checks:
            await check.wait()
        try:
            if checks:
                self._create_practice_job(
                    request, competitor, await self._read_executor.run(own_active_version, competitor, request.bot)
                )
        except RequestError as error:
            self._last_errors[request.bot] = str(error)
        except (BadInputError, HarnessError, OSError) as error:
            self._config.say(f"Practice games cannot start: {error}")
            self._last_errors[request.bot] = "The server failed, which is not your bot's fault. Tell the organiser."
        if request.job and request.version and (failure := await self._checkers.run(request.job)):
            self._last_errors[request.bot] = f"Practice of version {request.version.short}: {failure}"
        del self._open_requests[competitor.id]

    async def _play_practice_games(self, version: Version, say: Say) -> None:
        await play_practice(version, contest_for_uploads(self._config.folder, self._config.sandbox), say)
