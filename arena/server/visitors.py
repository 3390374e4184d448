"""Play against the bots on the live site: what the contest offers to visitors, and their pages."""

from dataclasses import replace

import trio

from arena.league.bots import versions_by_id
from arena.league.database import LeagueDatabase
from arena.server.config import ServerConfig
from arena.server.executor import SerialExecutor
from arena.server.live import LiveSite
from arena.server.play import BrowserGames, PlayPolicy
from arena.site.pages import Site
from arena.site.play_pages import REPLAY_PATH, human_replay_page, play_page
from arena.standings.table import has_many_groups
from arena.workbench.pending import contest_for_uploads
from arena.workbench.table_offer import TURNED_OFF, TableOffer, visitor_offer


class Visitors:
    def __init__(self, config: ServerConfig, live: LiveSite, nursery: trio.Nursery) -> None:
        self._config, self._live, self._jobs = config, live, SerialExecutor(config.folder)
        self.games = BrowserGames(PlayPolicy(self._offer, self._why_closed, config.say, is_public=True), nursery)

    async def _offer(self) -> TableOffer | str:
        def read(league: LeagueDatabase) -> TableOffer | str:
            contest = contest_for_uploads(self._config.folder, self._config.sandbox)
            return visitor_offer(league, contest, self._config.may_run_bots)

        offer = await self._jobs.run(read)
        return offer if isinstance(offer, str) else offer.advised_by_best(_ranks(await self._live.site()))

    async def _why_closed(self) -> str | None:
        return TURNED_OFF if (await self._live.state()).settings.human_play == "off" else None

    async def page(self, path: str) -> bytes | None:
        site = await self._live.site()
        if path == "play.html":
            offer = await self._offer() if site.brief() else "The server cannot load the game. Tell the organiser."
            return play_page(site, offer, _ranks(site))
        if not ((match := REPLAY_PATH.fullmatch(path)) and (game := self.games.finished(match[1]))):
            return None
        replay, rules = game

        def render(league: LeagueDatabase) -> bytes:
            today = versions_by_id(league, [bot.id for bot in replay.bots])  # A bot may have lost its name since.
            return human_replay_page(
                site, path, replace(replay, bots=[today.get(one.id, one) for one in replay.bots]), rules
            )

        return await self._jobs.run(render)


def _ranks(site: Site) -> dict[str, int]:
    """Return the rank of each bot whose row is that of its entered version, unless the bots never all met."""
    rows = site.featured.standings.rows if site.featured else []
    is_split = has_many_groups(rows)
    return {row.bot: row.rank for row in rows if row.rank and not (row.newer_version or is_split)}
