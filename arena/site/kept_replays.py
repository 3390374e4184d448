"""The replays of earlier publications, which stay so that a link that was sent goes on working.

They are made again from the league each time, so that a rename, a freeze or a forgotten name holds for them too.
"""

import re
from collections.abc import Iterable, Iterator

from arena.league.database import LeagueDatabase
from arena.league.games import has_game
from arena.site.pages import ID, Site

MOST_KEPT, MOST_KEPT_BYTES = 1000, 100 * 2**20
_MOST_EXPLAINED = 10_000  # Beyond the budget, so many addresses still say what became of their replay.


def kept_replays(site: Site, league: LeagueDatabase, published: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """For the `published` replays that the site would not have now. The newest games stay longest."""
    matches = (re.fullmatch(rf"games/{ID}\.html", path) for path in set(published) - set(site.paths()))
    numbers = sorted((int(match[1]) for match in matches if match), reverse=True)
    count = size = 0
    for number in numbers[: MOST_KEPT + _MOST_EXPLAINED]:
        path, is_known = f"games/{number}.html", has_game(league, number)
        if is_known and count < MOST_KEPT and size < MOST_KEPT_BYTES and (page := site.page(league, path)):
            count, size = count + 1, size + len(page)
            if size <= MOST_KEPT_BYTES:
                yield path, page
                continue
        yield (
            path,
            site.render(
                "dropped.html", path, number=number, is_known=is_known, most=MOST_KEPT, most_bytes=MOST_KEPT_BYTES
            ),
        )
