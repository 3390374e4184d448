"""The options with which a standings table is computed."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.config.per_bot import Anchor
from arena.config.settings import Settings
from arena.errors import BadInputError
from arena.hints import match_name, setting
from arena.records import RankBy
from arena.standings.where import Where


class TableOptions(NamedTuple):
    """The options that decide which games a standings table counts, which rows it has, and how it is ranked."""

    anchors: Sequence[Anchor] = ()
    rank_by: RankBy | None = None  # If this is None, the game decides.
    all_versions: bool = False
    where: Where = ()
    by_competitor: bool = False
    latest_only: bool = False  # In standings by competitor, only each bot's latest submission may have a row.
    beats: str | None = None
    by_bracket: bool = False  # A knockout will decide the ranks, so warnings about the order by rating do not apply.
    trials: bool = False  # A version that was run from a path, or with params, takes its bot's row.
    min_games: int = 0
    # Ignore an anchor that cannot be used. The contest's anchors serve all its standings tables.
    lenient_anchors: bool = False
    earlier_intervals: int = 0  # The number of recent versions without a row that also get an interval.
    last_field: bool = False  # Every version in the last tournament has a row, even if its bot has another.

    @classmethod
    def of(cls, settings: Settings) -> "TableOptions":
        """Return the options that a contest's settings imply."""
        return cls(settings.anchor, settings.rank_by, min_games=settings.min_games, lenient_anchors=True)


def is_by_competitor(given: object, all_versions: bool) -> bool:
    """Parse the `by` setting, and return whether it asks for one row for each competitor."""
    by_competitor = given is not None and match_name("kind of row", given, ("bot", "competitor")) == "competitor"
    if by_competitor and all_versions:
        raise BadInputError(
            f"standings by competitor show only one version for each competitor. Leave out {setting('all_versions')}."
        )
    return by_competitor
