"""The small server of `arena play --browser`. It needs no league, and serves only the game, its rules and replays."""

from functools import partial

import trio
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.contest.contest import Say
from arena.server.messages import app_with_json_errors, not_found_response, page_response
from arena.server.play import BrowserGames, PlayPolicy
from arena.site.play_pages import REPLAY_PATH, human_replay_page, play_page
from arena.site.rendering import BareSite
from arena.site.rules_page import RULES_PAGES, contest_rules_page
from arena.workbench.table_offer import TableOffer


async def local_table(offer: TableOffer, say: Say, nursery: trio.Nursery) -> Starlette:
    """Build the web application in which a person plays against the bots of `offer` on their own machine."""

    async def get_offer() -> TableOffer:
        return offer

    async def never_closed() -> None:
        return None

    games = BrowserGames(PlayPolicy(get_offer, never_closed, say, is_public=False), nursery)
    page = partial(_serve_page, BareSite(offer.contest.settings), offer, games)
    return app_with_json_errors([*games.routes, Route("/{path:path}", page)], offer.contest.folder.absolute(), say)


async def _serve_page(site: BareSite, offer: TableOffer, games: BrowserGames, request: Request) -> Response:
    path, page = request.path_params["path"] or "play.html", None
    if path == "play.html":
        page = play_page(site, offer)
    elif path in RULES_PAGES:
        page = contest_rules_page(site, path, offer.contest.settings)
    elif (match := REPLAY_PATH.fullmatch(path)) and (game := games.finished(match[1])):
        page = human_replay_page(site, path, *game)
    page = page or site.assets.get(path)
    return not_found_response(site, path) if page is None else page_response(request, path, page)
