"""Games between visitors and bots on the live site: the choice of opponents, the Play page and the replays."""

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
    """The part of the live site in which visitors play against the contest's bots."""

    def __init__(self, config: ServerConfig, live: LiveSite, nursery: trio.Nursery) -> None:
        self._config, self._live_site, self._executor = config, live, SerialExecutor(config.folder)
        self._version_executor = SerialExecutor(config.folder)  # Moves must not wait while a page is rendered.
        policy = PlayPolicy(
            self._load_opponents_on_offer,
            self._why_play_is_closed,
            config.say,
            is_public=True,
            is_any_forgotten=self._is_any_version_forgotten,
        )
        self.games = BrowserGames(policy, nursery)

    async def _load_opponents_on_offer(self) -> TableOffer | str:
        def read(league: LeagueDatabase) -> TableOffer | str:
            contest = contest_for_uploads(self._config.folder, self._config.sandbox)
            return visitor_offer(league, contest, self._config.may_run_bots)

        offer = await self._executor.run(read)
        return (
            offer if isinstance(offer, str) else offer.advised_by_best(_ranks_by_bot_name(await self._live_site.site()))
        )

    async def _why_play_is_closed(self) -> str | None:
        return TURNED_OFF if (await self._live_site.state()).settings.human_play == "off" else None

    async def _is_any_version_forgotten(self, version_ids: list[int]) -> bool:
        versions = await self._version_executor.run(versions_by_id, version_ids)
        return any(version.forgotten for version in versions.values())

    async def page(self, path: str) -> bytes | None:
        """Render the Play page or the replay of a visitor's finished game. Return None if `path` is neither."""
        site = await self._live_site.site()
        if path == "play.html":
            offer = (
                await self._load_opponents_on_offer()
                if site.brief()
                else "The server cannot load the game. Tell the organiser."
            )
            return play_page(site, offer, _ranks_by_bot_name(site))
        if not ((match := REPLAY_PATH.fullmatch(path)) and (game := self.games.finished(match[1]))):
            return None
        replay, rules = game

        def render(league: LeagueDatabase) -> bytes:
            # A bot may have been renamed or forgotten since the game.
            current = versions_by_id(league, [bot.id for bot in replay.bots])
            return human_replay_page(
                site, path, replace(replay, bots=[current.get(bot.id, bot) for bot in replay.bots]), rules
            )

        return await self._executor.run(render)


def _ranks_by_bot_name(site: Site) -> dict[str, int]:
    """Return the rank of each bot whose row in the standings is for its entered version.

    The result is empty if the bots form separate groups whose ranks cannot be compared.
    """
    rows = site.featured.standings.rows if site.featured else []
    is_split = has_many_groups(rows)
    return {row.bot: row.rank for row in rows if row.rank and not (row.newer_version or is_split)}
