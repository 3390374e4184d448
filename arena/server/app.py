"""The server's routes. docs/routes.md lists them."""

from collections.abc import Callable
from typing import Any

import trio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from arena.blocking import run_in_thread
from arena.config.per_bot import params_for
from arena.config.reading import parse_setting
from arena.config.settings import Settings
from arena.contest.stored import stored_settings
from arena.continuous.ladder import Ladder
from arena.errors import BadInputError
from arena.games.registry import is_game_file
from arena.hints import for_the_site
from arena.league.competitors import Competitor, holder_of
from arena.league.entering import check_may_upload, free_name, upload_name
from arena.league.tournaments import StoredTournament
from arena.server import limits
from arena.server.admin.routes import AdminRoutes
from arena.server.checkers import Checkers
from arena.server.config import ServerConfig
from arena.server.executor import SerialExecutor
from arena.server.joining import Joining
from arena.server.limits import RateLimit, RequestError
from arena.server.live import LiveSite
from arena.server.messages import NOT_CACHED, json_response, missing_response, page_response, token_of, with_refusals
from arena.server.practice import IDLE, PracticeQueue
from arena.server.private import (
    own_account,
    own_active_version,
    own_logs,
    own_practice_prints,
    own_practice_seat,
    own_prints,
    own_seat,
)
from arena.server.uploads import UploadQueue, bot_name
from arena.server.visitors import Visitors
from arena.site.rendering import deadline_notice
from arena.text import short_size
from arena.workbench.pending import contest_for_uploads
from arena.workers.worker import cores


def warn_organiser(config: ServerConfig) -> None:
    """Say what the organiser should know before the server starts."""
    contest = contest_for_uploads(config.folder, config.sandbox)
    contest.warn(config.say)
    if is_game_file(contest.settings.game) and contest.settings.share_game:
        config.say("Anybody can download the game's file, and bots can read it. `--share-game off` withholds it.")
    if closed := config.why_closed(contest.settings):
        config.say(closed)


async def application(config: ServerConfig, nursery: trio.Nursery) -> Starlette:
    """Checks, practice games, the ladder and finals run in the nursery."""
    checkers = Checkers(min(max(cores() // 2, 2), 4), config.say)
    uploads = UploadQueue(config, checkers, nursery)
    if config.may_run_bots:  # Also after the deadline, since they came before it.
        await uploads.resume()
    if ladder := Ladder(config.folder, config.sandbox) if config.is_continuous else None:
        nursery.start_soon(run_in_thread, ladder.run, config.say)
    practice = PracticeQueue(config, checkers, uploads, nursery)
    routes = _Routes(config, uploads, practice, ladder, nursery)
    return with_refusals(
        [
            Route("/api/status", routes.status),
            Route("/api/join", Joining(config).join, methods=["POST"]),
            Route("/api/me", routes.me),
            Route("/api/uploads", routes.upload, methods=["POST"]),
            Route("/api/uploads/{id}", routes.report),
            Route("/api/uploads/{id}/cancel", routes.cancel, methods=["POST"]),
            Route("/api/bots/{id}/logs", routes.logs),
            Route("/api/bots/{id}/practice", routes.practice, methods=["POST"]),
            Route("/api/games/{id}/prints", routes.prints),
            Route("/api/practice/{id}/prints", routes.practice_prints),
            Route("/api/games/{id}/seats/{seat}", routes.seat),
            Route("/api/practice/{id}/seats/{seat}", routes.practice_seat),
            *routes.visitors.games.routes,
            *AdminRoutes(config, uploads, practice, ladder, nursery).routes,
            Route("/{path:path}", routes.page),
        ],
        config.folder,
        config.say,
    )


class _Routes:
    def __init__(
        self,
        config: ServerConfig,
        uploads: UploadQueue,
        practice: PracticeQueue,
        ladder: Ladder | None,
        nursery: trio.Nursery,
    ) -> None:
        self._config, self._uploads, self._practice, self._ladder = config, uploads, practice, ladder
        self._live = LiveSite(config, nursery)
        self.visitors = Visitors(config, self._live, nursery)
        self._accounts, self._logs = SerialExecutor(config.folder), SerialExecutor(config.folder, public=True)
        self._reads = RateLimit("requests for logs", limits.READS_SECONDS)

    async def page(self, request: Request) -> Response:
        path = request.path_params["path"]
        if path.startswith("api/"):
            raise HTTPException(404)
        path += "index.html" * (not path or path.endswith("/"))
        page: bytes | None
        if path in ("submit.html", "guide.html", "join.html", "admin.html"):
            site = await self._live.site()
            facts = {"closed": self._closed(site.settings), "limits": limits.stated(site.settings.bot_size)}
            page = site.render(path, path, is_continuous=self._config.is_continuous, **facts)
        elif path.startswith("play"):
            page = await self.visitors.page(path)
        else:
            page = await self._live.page(path)
        if page is None:
            return missing_response(await self._live.site(), path)
        return page_response(request, path, page)

    async def status(self, _: Request) -> Response:
        running, latest, settings, _stamp = await self._live.state()
        is_playing = running and running.state(running.id) == "running"
        ladder = self._ladder and self._ladder.state
        if ladder == "resting" and is_playing:  # The site does not have its last games yet.
            ladder = "playing"
        return json_response(
            {
                "running": _progress(running) if running and is_playing else None,
                "latest": latest and {"id": latest.id, "state": latest.state(running.id if running else None)},
                "uploads": (is_open := not self._closed(settings)),
                "deadline": (is_open and deadline_notice(settings)) or None,
            }
            | ({"ladder": ladder} if ladder else {})
        )

    async def me(self, request: Request) -> Response:
        competitor = await self._competitor(request)
        # These are read before the league, so that what ends meanwhile is in one or the other.
        arriving, practice = self._uploads.arriving(competitor), self._practice.states(competitor)
        bots, uploads = await self._accounts.run(own_account, competitor, (await self._live.site()).featured)
        return json_response(
            {
                "competitor": competitor.name,
                "most_bots": competitor.most_bots,
                "has_fixed_name": bool(competitor.bot and competitor.most_bots == 1),
                "bots": [bot | {"practice": practice.get(bot["id"], IDLE)} for bot in bots],
                "uploads": self._uploads.listed([*arriving, *uploads]),
                "limits": limits.stated((await self._live.state()).settings.bot_size),
            }
        )

    async def upload(self, request: Request) -> Response:
        competitor = await self._competitor(request)
        most_bytes = limits.stated((await self._check_open()).bot_size)["upload_bytes"]
        _check_size(int(request.headers.get("Content-Length", 0)), most_bytes)
        if request.headers.get("Content-Type", "").startswith("multipart/"):
            raise RequestError(415, "Send the file itself as the body, not a form. With curl: --data-binary @bot.py")
        filename = request.query_params.get("filename", "")
        name = await self._accounts.run(upload_name, request.query_params.get("name", ""), competitor)
        if not name:
            taken = self._uploads.names_of_others(competitor)
            name = await self._accounts.run(free_name, bot_name("", filename), competitor, taken)
        name = bot_name(name, filename)
        await self._accounts.run(check_may_upload, name, competitor)
        patience, params = _patience(request), parse_setting("param", request.query_params.getlist("param"), "param")
        if others := [one.bot for one in params if one.bot]:
            raise BadInputError(f'param takes KEY=VALUE, with no bot and no dot in the key. Leave out "{others[0]}."')
        async with self._uploads.receiving(competitor, token_of(request), name, filename, params_for((), params)) as (
            number,
            body,
        ):
            try:
                with trio.fail_after(limits.UPLOAD_SECONDS):
                    async for chunk in request.stream():
                        _check_size(body.tell() + len(chunk), most_bytes)
                        body.write(chunk)
            except (trio.TooSlowError, ClientDisconnect):
                raise RequestError(
                    408, f"The upload did not arrive within {limits.UPLOAD_SECONDS} s. Try again."
                ) from None
            await self._check_open()  # What counts is when its last byte came, however long its check then takes.
        return await self._awaited(competitor, number, patience)

    async def report(self, request: Request) -> Response:
        return await self._awaited(await self._competitor(request), _id(request), _patience(request))

    async def cancel(self, request: Request) -> Response:
        if await self._uploads.cancel(await self._competitor(request), _id(request)):
            return json_response({"cancelled": True})
        raise RequestError(409, "No such upload of yours is arriving. It may have arrived already.")

    async def _awaited(self, competitor: Competitor, upload: int, patience: int) -> Response:
        answer = await self._uploads.answer(competitor, upload, patience)
        return json_response(answer, 200 if answer["state"] == "done" else 202)

    async def practice(self, request: Request) -> Response:
        competitor = await self._competitor(request)
        if closed := self._closed(await self._accounts.run(stored_settings)):
            raise RequestError(403, f"There is practice only while uploads are open. {closed}")
        version = await self._accounts.run(own_active_version, competitor, _id(request))
        self._practice.request(competitor, version)
        return json_response(self._practice.states(competitor)[version.bot_id], 202)

    @for_the_site()
    def _closed(self, settings: Settings) -> str | None:
        return self._config.why_closed(settings)

    async def _check_open(self) -> Settings:
        """Read the contest afresh, and refuse the request if uploads are closed."""
        if closed := self._closed(settings := await self._accounts.run(stored_settings)):
            raise RequestError(403, closed)
        return settings

    async def logs(self, request: Request) -> Response:
        return await self._private(request, own_logs)

    async def prints(self, request: Request) -> Response:
        return await self._private(request, own_prints)

    async def practice_prints(self, request: Request) -> Response:
        return await self._private(request, own_practice_prints)

    async def seat(self, request: Request) -> Response:
        return await self._private(request, own_seat, _id(request, "seat"))

    async def practice_seat(self, request: Request) -> Response:
        return await self._private(request, own_practice_seat, _id(request, "seat"))

    async def _private(self, request: Request, read: Callable[..., dict[str, Any] | bytes], *more: int) -> Response:
        competitor = await self._competitor(request)
        self._reads.count(competitor.id, limits.READS)
        answer = await self._logs.run(read, competitor, _id(request), *more)
        return (
            json_response(answer) if isinstance(answer, dict) else Response(answer, 200, NOT_CACHED, "application/json")
        )

    async def _competitor(self, request: Request) -> Competitor:
        if competitor := await self._accounts.run(holder_of, token_of(request)):
            return competitor
        raise RequestError(401, "That token is unknown or revoked. Copy it again, or ask the organiser for a new one.")


def _id(request: Request, name: str = "id") -> int:
    text = request.path_params[name]
    if not (text.isdecimal() and len(text) < 19):
        raise HTTPException(404)
    return int(text)


def _check_size(size: int, most: int) -> None:
    if size > most:
        limit = short_size(most)
        raise RequestError(413, f"The upload is larger than {limit}, the limit. Leave out what the bot does not need.")


def _patience(request: Request) -> int:
    given = request.query_params.get("wait", str(limits.WAIT_SECONDS))
    if not (given.isdecimal() and len(given) < 3 and int(given) <= limits.WAIT_SECONDS):
        raise BadInputError(f"wait takes whole seconds from 0 to {limits.WAIT_SECONDS}, as in ?wait=0.")
    return int(given)


def _progress(running: StoredTournament) -> dict[str, Any]:
    return {
        "id": running.id,
        "ruleset": str(running.own_ruleset),
        "games": running.games,
        "games_left": running.games_left,
        "seconds_left": running.seconds_left,
        "share": running.share_done,
    }
