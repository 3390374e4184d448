"""How a table is to be made."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.config.values import parse_count
from arena.errors import BadInputError
from arena.hints import match_name, setting
from arena.records import RankBy
from arena.standings.anchors import Anchor
from arena.standings.where import Where


class TableOptions(NamedTuple):
    anchors: Sequence[Anchor] = ()
    rank_by: RankBy | None = None  # None leaves it to the game.
    all_versions: bool = False
    where: Where = ()
    by_competitor: bool = False
    beats: str | None = None
    by_bracket: bool = False  # It will be ranked by a knockout, so doubts of the order by merit do not apply.
    trials: bool = False  # What a run played from a path, or with params, has its bot's row.
    min_games: int = 0
    lenient_anchors: bool = False  # The same ones serve a whole site, so each counts only where it can.
    earlier_intervals: int = 0  # So many of the latest versions that have no row get an interval too.


def read_min_games(given: object) -> int:
    try:
        return 0 if given is None else parse_count(given, least=0)
    except ValueError:
        raise BadInputError(f'{setting("min_games")} takes a whole number, such as 20, not "{given}".') from None


def read_by(given: object, all_versions: bool) -> bool:
    """Whether it is by competitor."""
    by_competitor = given is not None and match_name("kind of row", given, ("bot", "competitor")) == "competitor"
    if by_competitor and all_versions:
        raise BadInputError(f"a competitor has one row, for one version. Leave out {setting('all_versions')}.")
    return by_competitor
