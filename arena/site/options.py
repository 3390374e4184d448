"""What the organiser chooses about a site."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from arena.config.moments import moment_text, read_moment
from arena.records import RankBy
from arena.standings.anchors import Anchor, read_anchors
from arena.standings.options import TableOptions, read_min_games
from arena.standings.selection import read_rank_by


class SiteOptions(NamedTuple):
    title: str = "Arena"
    anchors: tuple[Anchor, ...] = ()
    rank_by: RankBy | None = None  # None leaves it to each game.
    closes: datetime | None = None
    freeze: datetime | None = None
    min_games: int = 0
    pack: bool = True  # Whether the live site offers the practice pack.

    @property
    def for_tables(self) -> TableOptions:
        return TableOptions(self.anchors, self.rank_by, lenient_anchors=True)

    @property
    def frozen_at(self) -> float | None:
        return self.freeze.timestamp() if self.freeze else None

    def is_past_deadline(self) -> bool:
        return self.closes is not None and time.time() > self.closes.timestamp()

    def times(self) -> Iterator[str]:
        """With their zones, so that a wrong one shows."""
        if self.closes:
            yield f"The deadline for uploads is {moment_text(self.closes)}."
        if self.freeze:
            yield f"Tournaments that begin after {moment_text(self.freeze)} are not shown."


def read_site_options(
    title: str, anchor: object, rank_by: object, closes: object, freeze: object, min_games: object
) -> SiteOptions:
    times = read_moment("closes", closes), read_moment("freeze", freeze)
    return SiteOptions(title, read_anchors(anchor), read_rank_by(rank_by), *times, read_min_games(min_games))
