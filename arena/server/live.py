"""The site as it is now. Readers share one copy, so that their number does not set the work."""

import time
from math import inf
from typing import Any, NamedTuple

import trio

from arena.config.settings import Settings
from arena.contest.stored import inherited_settings, stored_settings
from arena.league.database import LeagueDatabase
from arena.league.tournaments import StoredTournament, change_stamp, latest_tournament, running_tournament
from arena.server.config import ServerConfig
from arena.server.executor import SerialExecutor
from arena.site.live_pages import is_endless, live_page
from arena.site.pages import Site

_POLL_SECONDS = 0.2  # The league is asked at most this often whether anything has changed.
_LEAST_REST, _REST_IN_WORK = 2.0, 10  # During a run, rating it again takes at most a tenth of one core.
_MOST_OVERDUE = 10  # Seconds.
_KEPT_BYTES = 64 * 2**20


class LeagueState(NamedTuple):
    running: StoredTournament | None = None
    latest: StoredTournament | None = None
    settings: Settings = Settings()
    stamp: tuple[Any, ...] = ()  # When a game was last stored, and then all else that the pages show.


class LiveSite:
    def __init__(self, config: ServerConfig, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._polls, self._site_jobs, self._page_jobs, self._endless_jobs = (
            SerialExecutor(config.folder, public=True) for _ in range(4)
        )
        self._polling, self._rebuilding = trio.Lock(), trio.Lock()
        self._polled = self._rested = -inf
        self._state = LeagueState()
        self._site: Site | None = None
        self._site_stamp: tuple[Any, ...] = ()
        self._pages: dict[str, bytes] = {}
        self._kept = 0

    async def state(self) -> LeagueState:
        async with self._polling:
            if time.monotonic() - self._polled >= _POLL_SECONDS:
                self._state = await self._polls.run(_read_state)
                self._polled = time.monotonic()
        return self._state

    async def site(self) -> Site:
        """While one reader waits for new ratings, the others get the last ones."""
        await self.state()
        if self._site and self._rebuilding.locked():
            return self._site
        running, overdue = self._state.running, time.monotonic() - self._rested
        has_only_new_games = self._state.stamp[1:] == self._site_stamp[1:]
        is_ladder = running and running.is_continuous and self._is_playing
        # A ladder's games keep coming, so no reader waits for them, unless the site has gone unread for a while.
        if self._site and is_ladder and has_only_new_games and overdue < _MOST_OVERDUE:
            if overdue >= 0:
                self._nursery.start_soon(self._renew_in_background)
            return self._site
        return await self._renewed()

    @property
    def _is_playing(self) -> bool:
        return bool((running := self._state.running) and running.state(running.id) == "running")

    async def _renew_in_background(self) -> None:
        try:
            await self._renewed()
        except Exception:  # The next reader tries again, and gets the error.
            self._rested = -inf

    async def _renewed(self) -> Site:
        async with self._rebuilding:
            stamp, began = self._state.stamp, time.monotonic()
            due = stamp != self._site_stamp and (began >= self._rested or not self._is_playing)
            if not self._site or due or stamp[1:] != self._site_stamp[1:]:
                self._site = await self._site_jobs.run(_read_site, self._site, not due)
                self._site_stamp, self._pages, self._kept = (stamp[0] if due else None, *stamp[1:]), {}, 0
                if due:
                    self._rested = time.monotonic() + max(_LEAST_REST, _REST_IN_WORK * (time.monotonic() - began))
            return self._site

    async def page(self, path: str) -> bytes | None:
        site = await self.site()
        pages = self._pages
        if known := site.assets.get(path) or pages.get(path):
            return known

        def make(league: LeagueDatabase) -> bytes | None:
            if path in pages:  # It was made for another reader while this one waited.
                return pages[path]
            if (page := site.page(league, path)) and self._kept < _KEPT_BYTES * (0.5 if endless else 1):
                pages[path] = page
                self._kept += len(page)
            return page or live_page(site, league, path)  # These also change with what no stamp shows.

        endless = is_endless(path)  # They must not crowd out the rest.
        return await (self._endless_jobs if endless else self._page_jobs).run(make)


def _read_site(league: LeagueDatabase, earlier: Site | None, hurried: bool) -> Site:
    return Site(league, inherited_settings(league), True, earlier, hurried)


def _read_state(league: LeagueDatabase) -> LeagueState:
    running, settings = running_tournament(league), stored_settings(league)
    stamp = (*change_stamp(league), running and running.id, settings.is_closed())
    return LeagueState(running, latest_tournament(league), settings, stamp)
