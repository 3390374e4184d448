"""The mean scores by which a table is ranked. In them a fault gets the lowest score of any game."""

from collections.abc import Iterator, Sequence

import numpy as np

from arena.league.tournaments import Entry
from arena.ratings import Ratings, mean_scores
from arena.ratings.results import Floats, Integers
from arena.ratings.scores import FEWEST_DEALS
from arena.standings.table import Row
from arena.standings.tally import Tally


def charged_scores(games: Tally) -> Floats:
    """The totals, by player and side."""
    return games.sound_scores + games.faults * (games.lowest if games.played else 0)


def rate_scores(games: Tally, met: Integers) -> Ratings:
    """`met` has the players' groups. Those that play alone need not have met, as no opponent shapes their scores."""
    deals, size = games.deals, len(games.sides)
    bounds = (games.lowest, games.highest) if games.played else (0.0, 0.0)
    scores = (deals.sound_scores + deals.faults * bounds[0]) / size
    group = met if size > 1 else np.where(games.games > 0, 0, -1)
    return mean_scores(deals.circles, scores, deals.labels, group, bounds)


def score_notes(games: Tally, rows: Sequence[Row]) -> Iterator[str]:
    if games.faults.any():
        yield f"A game with a fault scores {games.lowest:,.6g} for that bot: the lowest score of any game here."
    if any(row.rank and row.score_low is None for row in rows):
        yield f"A mean score has an interval only after {FEWEST_DEALS} deals."


def unequal_fields(games: Tally, fields: Sequence[Sequence[Entry]], rows: dict[int, Row]) -> bool:
    """Whether the bots that are ranked had different opponents to score against."""
    shown = {games.versions[player] for player, row in rows.items() if row.rank}
    played = {frozenset(entry.version.id for entry in field if entry.games) for field in fields}
    return len(games.sides) > 1 and any(field & shown and not field >= shown for field in played)
