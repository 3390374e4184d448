"""Keeping the replays of earlier publications, so that a link that somebody has shared continues to work.

The replays are rendered again from the league each time, so that a rename, a freeze or a deleted name applies to them
too.
"""

import re
from collections.abc import Iterable, Iterator

from arena.league.database import LeagueDatabase
from arena.league.games import has_game
from arena.site.pages import ID, Site

MAX_KEPT_REPLAYS, MAX_KEPT_REPLAY_BYTES = 1000, 100 * 2**20
_MAX_DROPPED_REPLAY_NOTICES = 10_000  # This many replays beyond the limit get a page that says why they are gone.


def kept_replays(site: Site, league: LeagueDatabase, published: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the page of each earlier replay in `published` that the site would no longer include.

    The newest games are kept, up to a limit. Older ones get a short page that explains why the replay is gone.
    """
    matches = (re.fullmatch(rf"games/{ID}\.html", path) for path in set(published) - set(site.paths()))
    numbers = sorted((int(match[1]) for match in matches if match), reverse=True)
    count = size = 0
    for number in numbers[: MAX_KEPT_REPLAYS + _MAX_DROPPED_REPLAY_NOTICES]:
        path, is_known = f"games/{number}.html", has_game(league, number)
        if is_known and count < MAX_KEPT_REPLAYS and size < MAX_KEPT_REPLAY_BYTES and (page := site.page(league, path)):
            count, size = count + 1, size + len(page)
            if size <= MAX_KEPT_REPLAY_BYTES:
                yield path, page
                continue
        yield (
            path,
            site.render(
                "dropped.html",
                path,
                number=number,
                is_known=is_known,
                most=MAX_KEPT_REPLAYS,
                most_bytes=MAX_KEPT_REPLAY_BYTES,
            ),
        )
