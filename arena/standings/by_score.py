"""The mean scores by which a table is ranked, and the notes that explain them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from arena.hints import pointer
from arena.ratings import Ratings, ScoreRows, mean_scores
from arena.ratings.fault_scores import charge_faults
from arena.ratings.likelihood import Z_95
from arena.ratings.matrices import Floats
from arena.ratings.score_rows import FEWEST_DEALS, sum_by
from arena.standings.table import Standings
from arena.standings.tally import Tally, seated_players


def charged_scores(games: Tally, field: Sequence[int]) -> Floats:
    """Return the scores by deal, rotation and side, with faults at their price."""
    return charge_faults(seated_players(games.deals.circles), games.deals.scores, games.deals.faults, field)


def charged_totals(games: Tally, charged: Floats) -> Floats:
    """Return the sums of the charged scores, by player and side."""
    count, size = len(games.versions), len(games.sides)
    cells = seated_players(games.deals.circles).astype(np.intp) * size + np.arange(size)
    return sum_by(cells.ravel(), charged.ravel(), count * size).reshape(count, size)


def rate_scores(
    games: Tally, charged: Floats, measured: Sequence[int], field: Sequence[int], z: float = Z_95
) -> Ratings:
    """Estimate the mean `charged` scores in a round-robin of `field`. Players that play alone need not have met."""
    deals, size = games.deals, len(games.sides)
    turns = np.arange(size)
    by_place = charged[:, turns[:, None], (turns - turns[:, None]) % size].mean(axis=1)
    listed = deals.scores[np.isin(deals.circles, measured).any(axis=1)]
    bounds = (listed.min(), listed.max()) if listed.size else (0.0, 0.0)
    group = games.results.group if size > 1 else np.where(games.games > 0, 0, -1)
    rows = ScoreRows(deals.circles, by_place, deals.labels, games.repeats.evidence)
    return mean_scores(rows, group, bounds, z, measured, field)


def score_notes(games: Tally, charged: Floats, owners: Mapping[str, int | None], table: Standings) -> Iterator[str]:
    """Explain the price of a fault, and any missing or wide intervals. `owners` are by the bots' names."""
    if len(prices := charged[games.deals.faults]):
        price = f"{'at most ' * bool(np.ptp(prices))}{prices.max():z,.10g}"
        yield f"A game with a fault scores {price} for that bot. That is the lowest score that is not an outlier."
    if any(row.rank and row.score_low is None for row in table.rows):
        yield f"A mean score has an interval only after {FEWEST_DEALS} different deals."
    groups = np.array([row.group if row.rank else -1 - place for place, row in enumerate(table.rows)])
    unmet = np.triu((table.head_to_head + table.head_to_head.T == 0) & (groups[:, None] == groups), 1)
    if len(games.sides) > 1 and unmet.any():
        owner = np.array([owners[row.bot] or -1 - place for place, row in enumerate(table.rows)])
        could_meet = unmet & (owner[:, None] != owner)
        places = divmod(int((could_meet if could_meet.any() else unmet).argmax()), len(groups))
        advice = pointer(" A round-robin of all these bots would narrow them.")
        yield (
            f"Some bots have not met, such as {' and '.join(table.rows[place].bot for place in places)}. Their scores"
            " against each other are estimated, so the intervals and the ranges are wider."
            + (advice if could_meet.any() else " Two bots of one competitor never share a table.")
        )
