"""The live site's cache of pages. All visitors share one copy, so each page is rendered only once."""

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
from arena.site.live_pages import is_unlimited_page_kind, live_page
from arena.site.pages import Site

_MIN_LEAGUE_POLL_SECONDS = 0.2  # The league is checked for changes at most this often.
# During a tournament the server pauses between rebuilds of the site, so that they take at most a tenth of one core.
_MIN_REBUILD_PAUSE_SECONDS = 2.0
_PAUSE_TO_REBUILD_TIME_RATIO = 10
_MAX_REBUILD_OVERDUE_SECONDS = 10  # If a rebuild is later than this, the next visitor waits for it.
_MAX_PAGE_CACHE_BYTES = 64 * 2**20


class LeagueState(NamedTuple):
    """A snapshot of the league's running and latest tournaments and its settings, with a change stamp."""

    running: StoredTournament | None = None
    latest: StoredTournament | None = None
    settings: Settings = Settings()
    stamp: tuple[Any, ...] = ()  # The time of the last stored game, followed by all else that affects the pages.


class LiveSite:
    """The cache of the live site's ratings and pages, which is rebuilt when the league changes."""

    def __init__(self, config: ServerConfig, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._poll_executor, self._site_executor, self._page_executor, self._endless_page_executor = (
            SerialExecutor(config.folder, public=True) for _ in range(4)
        )
        self._poll_lock, self._rebuild_lock = trio.Lock(), trio.Lock()
        self._last_poll_time = self._next_rebuild_time = -inf
        self._state = LeagueState()
        self._site: Site | None = None
        self._site_stamp: tuple[Any, ...] = ()
        self._page_cache: dict[str, bytes] = {}
        self._cached_bytes = 0

    async def state(self) -> LeagueState:
        """Return a snapshot of the league's tournaments and settings, reloading it unless it is very recent."""
        async with self._poll_lock:
            if time.monotonic() - self._last_poll_time >= _MIN_LEAGUE_POLL_SECONDS:
                self._state = await self._poll_executor.run(_read_league_state)
                self._last_poll_time = time.monotonic()
        return self._state

    async def site(self) -> Site:
        """Return the site with its ratings, rebuilding it first if the league has changed.

        While one request waits for a rebuild, the others get the previous site.
        """
        await self.state()
        if self._site and self._rebuild_lock.locked():
            return self._site
        running, overdue = self._state.running, time.monotonic() - self._next_rebuild_time
        has_only_new_games = self._state.stamp[1:] == self._site_stamp[1:]
        is_ladder = running and running.is_continuous and self._is_tournament_running
        # A ladder adds games all the time, so rebuild in the background, unless the site has had no recent visitor.
        if self._site and is_ladder and has_only_new_games and overdue < _MAX_REBUILD_OVERDUE_SECONDS:
            if overdue >= 0:
                self._nursery.start_soon(self._rebuild_site_in_background)
            return self._site
        return await self._rebuild_site_if_due()

    @property
    def _is_tournament_running(self) -> bool:
        return bool((running := self._state.running) and running.state(running.id) == "running")

    async def _rebuild_site_in_background(self) -> None:
        try:
            await self._rebuild_site_if_due()
        except Exception:  # The next request retries the rebuild, and gets the error.
            self._next_rebuild_time = -inf

    async def _rebuild_site_if_due(self) -> Site:
        async with self._rebuild_lock:
            stamp, began = self._state.stamp, time.monotonic()
            due = stamp != self._site_stamp and (began >= self._next_rebuild_time or not self._is_tournament_running)
            if not self._site or due or stamp[1:] != self._site_stamp[1:]:
                self._site = await self._site_executor.run(_build_site_from_league, self._site, not due)
                self._site_stamp, self._page_cache, self._cached_bytes = (stamp[0] if due else None, *stamp[1:]), {}, 0
                if due:
                    self._next_rebuild_time = time.monotonic() + max(
                        _MIN_REBUILD_PAUSE_SECONDS, _PAUSE_TO_REBUILD_TIME_RATIO * (time.monotonic() - began)
                    )
            return self._site

    async def page(self, path: str) -> bytes | None:
        """Return the page or asset at `path`, from the cache if possible. Return None if there is none."""
        site = await self.site()
        pages = self._page_cache
        if known := site.assets.get(path) or pages.get(path):
            return known

        def render_and_cache(league: LeagueDatabase) -> bytes | None:
            if path in pages:  # Another request rendered the page while this one waited.
                return pages[path]
            if (page := site.page(league, path)) and self._cached_bytes < _MAX_PAGE_CACHE_BYTES * (
                0.5 if endless else 1
            ):
                pages[path] = page
                self._cached_bytes += len(page)
            # Live pages are not cached, because they can change while the stamp stays the same.
            return page or live_page(site, league, path)

        # Pages that exist in unlimited numbers get their own executor and at most half the cache, to leave room for the
        # rest.
        endless = is_unlimited_page_kind(path)
        return await (self._endless_page_executor if endless else self._page_executor).run(render_and_cache)


def _build_site_from_league(league: LeagueDatabase, earlier: Site | None, hurried: bool) -> Site:
    return Site(league, inherited_settings(league), True, earlier, hurried)


def _read_league_state(league: LeagueDatabase) -> LeagueState:
    running, settings = running_tournament(league), stored_settings(league)
    stamp = (*change_stamp(league), running and running.id, settings.is_closed())
    return LeagueState(running, latest_tournament(league), settings, stamp)
