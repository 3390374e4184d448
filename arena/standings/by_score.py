"""The mean scores by which a table is ranked. In them a fault gets the lowest score of any game."""

from collections.abc import Iterator, Sequence

import numpy as np

from arena.hints import pointer, setting
from arena.league.tournaments import Entry
from arena.ratings import MeanScores, mean_scores
from arena.ratings.likelihood import Z_95
from arena.ratings.matrices import Floats
from arena.ratings.scores import FEWEST_DEALS
from arena.standings.table import Row
from arena.standings.tally import Tally


def charged_scores(games: Tally) -> Floats:
    """The totals, by player and side."""
    return games.sound_scores + games.faults * (games.lowest if games.played else 0)


def rate_scores(games: Tally, measured: Sequence[int], z: float = Z_95) -> MeanScores:
    """Players that play alone need not have met, as no opponent shapes their scores."""
    deals, size = games.deals, len(games.sides)
    bounds = (games.lowest, games.highest) if games.played else (0.0, 0.0)
    scores = (deals.sound_scores + deals.faults * bounds[0]) / size
    group = games.results.group if size > 1 else np.where(games.games > 0, 0, -1)
    return mean_scores(deals.circles, scores, deals.labels, group, bounds, z, measured)


def score_notes(games: Tally, rows: Sequence[Row]) -> Iterator[str]:
    if games.faults.any():
        yield f"A game with a fault scores {games.lowest:,.10g} for that bot: the lowest score of any game here."
    if any(row.rank and row.score_low is None for row in rows):
        yield f"A mean score has an interval only after {FEWEST_DEALS} deals."


def unequal_opponents(
    games: Tally, scores: MeanScores, fields: Sequence[Sequence[Entry]], rows: dict[int, Row]
) -> Iterator[str]:
    """A warning, if the bots that are ranked had different opponents to score against."""
    shown = [player for player, row in rows.items() if row.rank]
    versions = {games.versions[player] for player in shown}
    played = {frozenset(entry.version.id for entry in field if entry.games) for field in fields}
    if len(games.sides) > 1 and any(field & versions and not field >= versions for field in played):
        yield (
            "These bots did not all play in the same tournaments, and a mean score depends on the opponents."
            " For a fair order, choose one in which all played"
            + pointer(f", with {setting('tournament')}.", ", on the Tournaments page.")
        )
    elif (leads := scores.unfair_leads(shown)).any():
        lucky, unlucky = (rows[shown[place]].bot for place in divmod(int(leads.argmax()), len(shown)))
        yield (
            "These bots did not all meet the same opponents, as when a competitor has two or a night is short. That"
            f" alone gives {lucky} about {leads.max():,.3g} more than {unlucky}. Go by the ranges of the ranks, which"
            " allow for it."
        )
