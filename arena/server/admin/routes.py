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

_MAX_UPLOADS_LISTED = 50  # Uploads that wait for a check are listed in addition to these.


class AdminRoutes:
    """The handlers of the routes under api/admin, which serve the organiser's page."""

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
        # Token checks and slow queries have their own executors, so that wrong tokens or an audit do not hold up the
        # page.
        self._token_executor, self._quick_executor, self._slow_executor = (
            SerialExecutor(config.folder) for _ in range(3)
        )
        self.routes = [
            Route("/api/admin", self._handle_overview_request),
            Route("/api/admin/audit", self._handle_audit_request),
            Route("/api/admin/disk", self._handle_disk_use_request),
            Route("/api/admin/{action}", self._handle_action_request, methods=["POST"]),
        ]

    async def _require_organiser_token(self, request: Request) -> None:
        if await self._token_executor.run(is_admin_token, token := token_of(request)):
            return
        if await self._token_executor.run(holder_of, token):
            raise RequestError(403, "That is a competitor's token. This page needs the organiser's token.")
        raise RequestError(401, "That is not the organiser's token. `arena token admin` prints a new one.")

    async def _handle_overview_request(self, request: Request) -> Response:
        await self._require_organiser_token(request)
        uploads, senders = await self._quick_executor.run(_latest_uploads_with_competitor_names)
        ladder = self._ladder and {"state": self._ladder.state, "problem": self._ladder.problem}
        listed = [item | {"competitor": senders[item["id"]]} for item in self._uploads.describe_uploads(uploads)]
        live = {"ladder": ladder, "final": self._finals.describe(), "uploads": listed, "practices": len(self._practice)}
        return json_response(await self._quick_executor.run(overview) | live)

    async def _handle_audit_request(self, request: Request) -> Response:
        await self._require_organiser_token(request)
        return json_response(await self._slow_executor.run(findings))

    async def _handle_disk_use_request(self, request: Request) -> Response:
        await self._require_organiser_token(request)
        return json_response(await self._slow_executor.run(disk_use))

    async def _handle_action_request(self, request: Request) -> Response:
        await self._require_organiser_token(request)
        if (name := request.path_params["action"]) == "final":
            return json_response(await self._finals.start(await read_json(request, FinalRequest)))
        if name not in ACTIONS:
            raise HTTPException(404)
        action = await read_json(request, ACTIONS[name])
        answer = await self._quick_executor.run(action.perform)
        if isinstance(action, Void) and not action.undo:
            await self._finals.stop(action.tournament)
        if answer["changed"]:
            self._config.say(f"On the organiser's page: {answer['message']}")
        return json_response(answer)


def _latest_uploads_with_competitor_names(league: LeagueDatabase) -> tuple[list[StoredUpload], dict[int, str | None]]:
    """Return the latest uploads, and a mapping from each upload's id to its competitor's name."""
    with league.reading():
        uploads, names = (
            latest_uploads(league, _MAX_UPLOADS_LISTED),
            {item.id: item.name for item in all_competitors(league)},
        )
    return uploads, {item.id: names.get(item.competitor) for item in uploads}
