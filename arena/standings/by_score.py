"""The mean scores by which a table is ranked, and the notes that explain them."""

from collections.abc import Iterator, Sequence

import numpy as np

from arena.hints import pointer
from arena.ratings import Ratings, ScoreRows, mean_scores
from arena.ratings.likelihood import Z_95
from arena.ratings.matrices import Floats
from arena.ratings.score_rows import FEWEST_DEALS
from arena.standings.table import Standings
from arena.standings.tally import Tally, seated_players


def charged_totals(games: Tally) -> Floats:
    """Return the total scores by player and side, with faults at their price."""
    count, size = len(games.versions), len(games.sides)
    cells = seated_players(games.deals.circles).astype(np.intp) * size + np.arange(size)
    return np.bincount(cells.ravel(), games.charged_scores.ravel(), count * size).reshape(count, size).astype(float)


def rate_scores(games: Tally, measured: Sequence[int], field: Sequence[int], z: float = Z_95) -> Ratings:
    """Estimate mean scores in a round-robin of `field`. Players that play alone need not have met."""
    deals, size = games.deals, len(games.sides)
    turns = np.arange(size)
    by_place = games.charged_scores[:, turns[:, None], (turns - turns[:, None]) % size].mean(axis=1)
    bounds = (games.lowest, games.highest) if games.played else (0.0, 0.0)
    group = games.results.group if size > 1 else np.where(games.games > 0, 0, -1)
    rows = ScoreRows(deals.circles, by_place, deals.labels, games.repeats.copies)
    return mean_scores(rows, group, bounds, z, measured, field)


def score_notes(games: Tally, table: Standings) -> Iterator[str]:
    if len(prices := games.charged_scores[games.deals.faults]):
        price = f"{'at most ' * bool(np.ptp(prices))}{prices.max() + 0.0:,.10g}"
        yield f"A game with a fault scores {price} for that bot: the lowest score here, leaving out outliers."
    if any(row.rank and row.score_low is None for row in table.rows):
        yield f"A mean score has an interval only after {FEWEST_DEALS} deals."
    groups = np.array([row.group if row.rank else -1 - place for place, row in enumerate(table.rows)])
    unmet = np.triu((table.head_to_head + table.head_to_head.T == 0) & (groups[:, None] == groups), 1)
    if len(games.sides) > 1 and unmet.any():
        one, other = (table.rows[place].bot for place in divmod(int(unmet.argmax()), len(groups)))
        yield (
            f"Some bots have not met, such as {one} and {other}. Their scores against each other are estimated, so the"
            " intervals and the ranges are wider." + pointer(" A round-robin of all these bots would narrow them.")
        )
