"""The web application of `arena serve`, with the handlers of its pages and of the competitors' routes.

docs/reference/http.md lists the routes.
"""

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
from arena.server.messages import (
    NO_CACHE_HEADERS,
    app_with_json_errors,
    json_response,
    not_found_response,
    page_response,
    token_of,
)
from arena.server.practice import IDLE_PRACTICE_STATE, PracticeQueue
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
    """Print warnings about the contest's settings, a downloadable game file and closed uploads before the server
    starts.
    """
    contest = contest_for_uploads(config.folder, config.sandbox)
    contest.warn(config.say)
    if is_game_file(contest.settings.game) and contest.settings.share_game:
        config.say("Anybody can download the game's file, and bots can read it. `--share-game off` withholds it.")
    if closed := config.why_closed(contest.settings):
        config.say(closed)


async def application(config: ServerConfig, nursery: trio.Nursery) -> Starlette:
    """Build the web application, queue the uploads that are still unchecked, and start the ladder if it is enabled.

    Checks of uploads, practice games, the ladder and finals run in `nursery`.
    """
    checkers = Checkers(min(max(cores() // 2, 2), 4), config.say)
    uploads = UploadQueue(config, checkers, nursery)
    if config.may_run_bots:  # Stored uploads are checked even after the deadline, because they arrived before it.
        await uploads.resume()
    if ladder := Ladder(config.folder, config.sandbox) if config.is_continuous else None:
        nursery.start_soon(run_in_thread, ladder.run, config.say)
    practice = PracticeQueue(config, checkers, uploads, nursery)
    routes = _RouteHandlers(config, uploads, practice, ladder, nursery)
    return app_with_json_errors(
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


class _RouteHandlers:
    """The request handlers for the site's pages, the server's status and the competitors' API."""

    def __init__(
        self,
        config: ServerConfig,
        uploads: UploadQueue,
        practice: PracticeQueue,
        ladder: Ladder | None,
        nursery: trio.Nursery,
    ) -> None:
        self._config, self._uploads, self._practice, self._ladder = config, uploads, practice, ladder
        self._live_site = LiveSite(config, nursery)
        self.visitors = Visitors(config, self._live_site, nursery)
        self._account_executor, self._log_executor = (
            SerialExecutor(config.folder),
            SerialExecutor(config.folder, public=True),
        )
        self._log_rate_limit = RateLimit("requests for logs", limits.LOG_READ_WINDOW_SECONDS)

    async def page(self, request: Request) -> Response:
        """Serve the page or file of the site at the request's path, or the "not found" page."""
        path = request.path_params["path"]
        if path.startswith("api/"):
            raise HTTPException(404)
        path += "index.html" * (not path or path.endswith("/"))
        page: bytes | None
        if path in ("submit.html", "guide.html", "join.html", "admin.html"):
            site = await self._live_site.site()
            facts = {
                "closed": self._why_uploads_closed(site.settings),
                "limits": limits.published_limits(site.settings.bot_size),
            }
            page = site.render(path, path, is_continuous=self._config.is_continuous, **facts)
        elif path.startswith("play"):
            page = await self.visitors.page(path)
        else:
            page = await self._live_site.page(path)
        if page is None:
            return not_found_response(await self._live_site.site(), path)
        return page_response(request, path, page)

    async def status(self, _: Request) -> Response:
        """Respond with the progress of the running tournament, the ladder's state and whether uploads are open."""
        running, latest, settings, _stamp = await self._live_site.state()
        is_playing = running and running.state(running.id) == "running"
        ladder = self._ladder and self._ladder.state
        if ladder == "resting" and is_playing:  # The site does not show the ladder's last games yet.
            ladder = "playing"
        return json_response(
            {
                "running": _describe_tournament_progress(running) if running and is_playing else None,
                "latest": latest and {"id": latest.id, "state": latest.state(running.id if running else None)},
                "uploads": (is_open := not self._why_uploads_closed(settings)),
                "deadline": (is_open and deadline_notice(settings)) or None,
            }
            | ({"ladder": ladder} if ladder else {})
        )

    async def me(self, request: Request) -> Response:
        """Respond with the bots, uploads and limits of the competitor whose token the request has."""
        competitor = await self._authenticate_competitor(request)
        # Read the queues before the league, so that a job that ends in between appears in at least one of them.
        arriving, practice = self._uploads.arriving(competitor), self._practice.states(competitor)
        bots, uploads = await self._account_executor.run(
            own_account, competitor, (await self._live_site.site()).featured
        )
        return json_response(
            {
                "competitor": competitor.name,
                "most_bots": competitor.most_bots,
                "has_fixed_name": bool(competitor.bot and competitor.most_bots == 1),
                "bots": [bot | {"practice": practice.get(bot["id"], IDLE_PRACTICE_STATE)} for bot in bots],
                "uploads": self._uploads.describe_uploads([*arriving, *uploads]),
                "limits": limits.published_limits((await self._live_site.state()).settings.bot_size),
            }
        )

    async def upload(self, request: Request) -> Response:
        """Receive a bot's file and queue it for a check. Respond with the report, or with the progress so far."""
        competitor = await self._authenticate_competitor(request)
        max_bytes = limits.published_limits((await self._require_uploads_open()).bot_size)["upload_bytes"]
        _check_upload_size(int(request.headers.get("Content-Length", 0)), max_bytes)
        if request.headers.get("Content-Type", "").startswith("multipart/"):
            raise RequestError(415, "Send the file itself as the body, not a form. With curl: --data-binary @bot.py")
        filename = request.query_params.get("filename", "")
        name = await self._account_executor.run(upload_name, request.query_params.get("name", ""), competitor)
        if not name:
            taken = self._uploads.bot_names_of_other_competitors(competitor)
            name = await self._account_executor.run(free_name, bot_name("", filename), competitor, taken)
        name = bot_name(name, filename)
        await self._account_executor.run(check_may_upload, name, competitor)
        wait_seconds, params = (
            _parse_wait_seconds(request),
            parse_setting("param", request.query_params.getlist("param"), "param"),
        )
        if others := [param.bot for param in params if param.bot]:
            raise BadInputError(f'param takes KEY=VALUE, with no bot and no dot in the key. Leave out "{others[0]}."')
        async with self._uploads.receiving(competitor, token_of(request), name, filename, params_for((), params)) as (
            number,
            body,
        ):
            try:
                with trio.fail_after(limits.UPLOAD_TIMEOUT_SECONDS):
                    async for chunk in request.stream():
                        _check_upload_size(body.tell() + len(chunk), max_bytes)
                        body.write(chunk)
            except (trio.TooSlowError, ClientDisconnect):
                raise RequestError(
                    408, f"The upload did not arrive within {limits.UPLOAD_TIMEOUT_SECONDS} s. Try again."
                ) from None
            # The deadline applies to the arrival of the last byte, however long the check then takes.
            await self._require_uploads_open()
        return await self._upload_response(competitor, number, wait_seconds)

    async def report(self, request: Request) -> Response:
        """Respond with the report of one of the competitor's uploads, or with the progress of its check."""
        return await self._upload_response(
            await self._authenticate_competitor(request), _parse_id_from_path(request), _parse_wait_seconds(request)
        )

    async def cancel(self, request: Request) -> Response:
        """Cancel one of the competitor's uploads that is still arriving."""
        if await self._uploads.cancel(await self._authenticate_competitor(request), _parse_id_from_path(request)):
            return json_response({"cancelled": True})
        raise RequestError(409, "No such upload of yours is arriving. It may have arrived already.")

    async def _upload_response(self, competitor: Competitor, upload: int, wait_seconds: int) -> Response:
        """Wait up to `wait_seconds` for an upload's check. Respond with 200 if it is done, and with 202 if not."""
        answer = await self._uploads.wait_for_report(competitor, upload, wait_seconds)
        return json_response(answer, 200 if answer["state"] == "done" else 202)

    async def practice(self, request: Request) -> Response:
        """Queue practice games for one of the competitor's bots."""
        competitor = await self._authenticate_competitor(request)
        if closed := self._why_uploads_closed(await self._account_executor.run(stored_settings)):
            raise RequestError(403, f"Practice games are only available while uploads are open. {closed}")
        version = await self._account_executor.run(own_active_version, competitor, _parse_id_from_path(request))
        self._practice.request(competitor, version)
        return json_response(self._practice.states(competitor)[version.bot_id], 202)

    @for_the_site()
    def _why_uploads_closed(self, settings: Settings) -> str | None:
        return self._config.why_closed(settings)

    async def _require_uploads_open(self) -> Settings:
        """Reload and return the contest's settings. Raise `RequestError` if uploads are closed."""
        if closed := self._why_uploads_closed(settings := await self._account_executor.run(stored_settings)):
            raise RequestError(403, closed)
        return settings

    async def logs(self, request: Request) -> Response:
        """Respond with the latest faults, logs and printed output of one of the competitor's bots."""
        return await self._private_data_response(request, own_logs)

    async def prints(self, request: Request) -> Response:
        """Respond with the text that the competitor's bots printed in a tournament's game."""
        return await self._private_data_response(request, own_prints)

    async def practice_prints(self, request: Request) -> Response:
        """Respond with the text that the competitor's bots printed in a practice game."""
        return await self._private_data_response(request, own_practice_prints)

    async def seat(self, request: Request) -> Response:
        """Respond with a JSON file of the turns that the competitor's seat played in a tournament's game."""
        return await self._private_data_response(request, own_seat, _parse_id_from_path(request, "seat"))

    async def practice_seat(self, request: Request) -> Response:
        """Respond with a JSON file of the turns that the competitor's seat played in a practice game."""
        return await self._private_data_response(request, own_practice_seat, _parse_id_from_path(request, "seat"))

    async def _private_data_response(
        self, request: Request, read: Callable[..., dict[str, Any] | bytes], *more: int
    ) -> Response:
        """Check the competitor's token and rate limit, and respond with the data that `read` returns for them."""
        competitor = await self._authenticate_competitor(request)
        self._log_rate_limit.count(competitor.id, limits.MAX_LOG_READS)
        answer = await self._log_executor.run(read, competitor, _parse_id_from_path(request), *more)
        return (
            json_response(answer)
            if isinstance(answer, dict)
            else Response(answer, 200, NO_CACHE_HEADERS, "application/json")
        )

    async def _authenticate_competitor(self, request: Request) -> Competitor:
        """Return the competitor whose token the request has. Raise `RequestError` if the token is not valid."""
        if competitor := await self._account_executor.run(holder_of, token_of(request)):
            return competitor
        raise RequestError(401, "That token is unknown or revoked. Copy it again, or ask the organiser for a new one.")


def _parse_id_from_path(request: Request, name: str = "id") -> int:
    text = request.path_params[name]
    if not (text.isdecimal() and len(text) < 19):
        raise HTTPException(404)
    return int(text)


def _check_upload_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        limit = short_size(max_bytes)
        raise RequestError(413, f"The upload is larger than {limit}, the limit. Leave out what the bot does not need.")


def _parse_wait_seconds(request: Request) -> int:
    """Return the seconds for which the request asks to wait for a check, from its `wait` parameter."""
    given = request.query_params.get("wait", str(limits.MAX_LONG_POLL_SECONDS))
    if not (given.isdecimal() and len(given) < 3 and int(given) <= limits.MAX_LONG_POLL_SECONDS):
        raise BadInputError(f"wait takes whole seconds from 0 to {limits.MAX_LONG_POLL_SECONDS}, as in ?wait=0.")
    return int(given)


def _describe_tournament_progress(running: StoredTournament) -> dict[str, Any]:
    return {
        "id": running.id,
        "ruleset": str(running.own_ruleset),
        "games": running.games,
        "games_left": running.games_left,
        "seconds_left": running.seconds_left,
        "share": running.share_done,
    }
