"""Mean scores for standings that are ranked by score, and the notes that explain them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from arena.hints import pointer
from arena.ratings import Ratings, ScoreRows, mean_scores
from arena.ratings.fault_scores import charge_faults
from arena.ratings.likelihood import Z_95
from arena.ratings.matrices import Floats
from arena.ratings.score_rows import MIN_DEALS_FOR_INTERVAL, sum_by
from arena.standings.notes import Note, NoteKind, detail
from arena.standings.table import Standings
from arena.standings.tally import Tally, seated_players


def charged_scores(games: Tally, field: Sequence[int]) -> Floats:
    """Return the scores by deal, rotation and side, with the score of each game with a fault replaced by a penalty."""
    return charge_faults(seated_players(games.deals.circles), games.deals.scores, games.deals.faults, field)


def charged_totals(games: Tally, charged: Floats) -> Floats:
    """Return each player's total score on each side, from scores in which faults are already penalised."""
    count, size = len(games.versions), len(games.sides)
    cells = seated_players(games.deals.circles).astype(np.intp) * size + np.arange(size)
    return sum_by(cells.ravel(), charged.ravel(), count * size).reshape(count, size)


def rate_scores(
    games: Tally, charged: Floats, measured: Sequence[int], field: Sequence[int], z: float = Z_95
) -> Ratings:
    """Estimate each `measured` player's mean score, with its interval, in a round-robin of the players in `field`.

    `charged` is the result of `charged_scores`. In a one-player game, players need not have met to be compared.
    """
    deals, size = games.deals, len(games.sides)
    turns = np.arange(size)
    by_place = charged[:, turns[:, None], (turns - turns[:, None]) % size].mean(axis=1)
    listed = deals.scores[np.isin(deals.circles, measured).any(axis=1)]
    bounds = (listed.min(), listed.max()) if listed.size else (0.0, 0.0)
    group = games.results.group if size > 1 else np.where(games.games > 0, 0, -1)
    rows = ScoreRows(deals.circles, by_place, deals.labels, games.repeats.evidence)
    return mean_scores(rows, group, bounds, z, measured, field)


def score_notes(games: Tally, charged: Floats, owners: Mapping[str, int | None], table: Standings) -> Iterator[Note]:
    """Yield notes on the score that a fault gets, and on missing or wide intervals. `owners` are by bot name."""
    if len(fault_scores := charged[games.deals.faults]):
        score = f"{'at most ' * bool(np.ptp(fault_scores))}{fault_scores.max():z,.10g}"
        yield detail(
            f"A game with a fault scores {score} for that bot. That is the lowest score that is not an outlier."
        )
    if any(row.rank and row.score_low is None for row in table.rows):
        yield Note(
            NoteKind.FEW_GAMES,
            f"A mean score has an interval only after {MIN_DEALS_FOR_INTERVAL} different deals."
            " Do not trust a rank that has no interval.",
        )
    groups = np.array([row.group if row.rank else -1 - place for place, row in enumerate(table.rows)])
    unmet = np.triu((table.head_to_head + table.head_to_head.T == 0) & (groups[:, None] == groups), 1)
    if len(games.sides) > 1 and unmet.any():
        owner = np.array([owners[row.bot] or -1 - place for place, row in enumerate(table.rows)])
        could_meet = unmet & (owner[:, None] != owner)
        places = divmod(int((could_meet if could_meet.any() else unmet).argmax()), len(groups))
        advice = pointer(" A round-robin of all these bots would narrow the intervals.")
        yield Note(
            NoteKind.FEW_GAMES,
            f"Some bots have not met, such as {' and '.join(table.rows[place].bot for place in places)}. Their scores"
            " against each other are estimated, so their ranks are less certain."
            + (advice if could_meet.any() else " Two bots of one competitor never share a table."),
        )
