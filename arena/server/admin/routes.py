"""The routes under api/admin. Each needs the organiser's token."""

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.continuous.ladder import Ladder
from arena.league.competitors import all_competitors, holder_of
from arena.league.database import LeagueDatabase
from arena.league.organiser import is_admin_token
from arena.league.uploads import StoredUpload, latest_uploads
from arena.server.admin.actions import ACTIONS, Void
from arena.server.admin.finals import FinalRequest, Finals
from arena.server.admin.overview import disk_use, findings, overview
from arena.server.config import ServerConfig
from arena.server.executor import SerialExecutor
from arena.server.limits import RequestError
from arena.server.messages import json_response, read_json, token_of
from arena.server.practice import PracticeQueue
from arena.server.uploads import UploadQueue

_UPLOADS_LISTED = 50  # Besides all that wait for a check.


class AdminRoutes:
    def __init__(
        self,
        config: ServerConfig,
        uploads: UploadQueue,
        practice: PracticeQueue,
        ladder: Ladder | None,
        nursery: trio.Nursery,
    ) -> None:
        self._config, self._uploads, self._practice, self._ladder = config, uploads, practice, ladder
        self._finals = Finals(config, nursery)
        # Tokens have their own executor, so that a flood of wrong ones and a slow audit do not hold up the page.
        self._tokens, self._quick, self._slow = (SerialExecutor(config.folder) for _ in range(3))
        self.routes = [
            Route("/api/admin", self._overview),
            Route("/api/admin/audit", self._audit),
            Route("/api/admin/disk", self._disk),
            Route("/api/admin/{action}", self._act, methods=["POST"]),
        ]

    async def _check_token(self, request: Request) -> None:
        if await self._tokens.run(is_admin_token, token := token_of(request)):
            return
        if await self._tokens.run(holder_of, token):
            raise RequestError(403, "That is a competitor's token. This needs the organiser's.")
        raise RequestError(401, "That is not the organiser's token. `arena token admin` prints a new one.")

    async def _overview(self, request: Request) -> Response:
        await self._check_token(request)
        uploads, senders = await self._quick.run(_uploads_and_senders)
        ladder = self._ladder and {"state": self._ladder.state, "problem": self._ladder.problem}
        listed = [one | {"competitor": senders[one["id"]]} for one in self._uploads.listed(uploads)]
        live = {"ladder": ladder, "final": self._finals.describe(), "uploads": listed, "practices": len(self._practice)}
        return json_response(await self._quick.run(overview) | live)

    async def _audit(self, request: Request) -> Response:
        await self._check_token(request)
        return json_response(await self._slow.run(findings))

    async def _disk(self, request: Request) -> Response:
        await self._check_token(request)
        return json_response(await self._slow.run(disk_use))

    async def _act(self, request: Request) -> Response:
        await self._check_token(request)
        if (name := request.path_params["action"]) == "final":
            return json_response(await self._finals.start(await read_json(request, FinalRequest)))
        if name not in ACTIONS:
            raise HTTPException(404)
        action = await read_json(request, ACTIONS[name])
        answer = await self._quick.run(action.perform)
        if isinstance(action, Void) and not action.undo:
            await self._finals.stop(action.tournament)
        if answer["changed"]:
            self._config.say(f"On the organiser's page: {answer['message']}")
        return json_response(answer)


def _uploads_and_senders(league: LeagueDatabase) -> tuple[list[StoredUpload], dict[int, str | None]]:
    """Return the latest uploads, and by their ids the names of their competitors."""
    with league.reading():
        uploads, names = latest_uploads(league, _UPLOADS_LISTED), {one.id: one.name for one in all_competitors(league)}
    return uploads, {one.id: names.get(one.competitor) for one in uploads}
