"""Ratings over time: what the standings said after each tournament, on today's scale."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from arena.league.database import LeagueDatabase
from arena.league.tournaments import StoredTournament
from arena.ratings import fit, head_to_head
from arena.records import RankBy
from arena.standings.table import Row
from arena.standings.tally import tally

_MOST_POINTS = 40
_MOST_CELLS = 5_000_000  # Of all the head-to-head tables that are fitted. A large field gets fewer points.


class History(NamedTuple):
    tournaments: list[StoredTournament]
    elo: dict[str, list[float | None]]  # By bot, after each of them: that of the version that it had by then.


def rating_history(
    league: LeagueDatabase,
    tournaments: Sequence[StoredTournament],
    today: Mapping[int, Row],
    played: Mapping[str, Mapping[int, int]],
    rank_by: RankBy,
) -> History:
    """`today` has every version's row, and `played` has each bot's version by tournament.

    It is empty for a table that is ranked by score, whose order a chart of Elo would belie.
    """
    if len(tournaments) < 2 or rank_by == "score":
        return History([], {})
    counted = tally(league, tournaments)
    rows = [today[version] for version in counted.versions]
    players = {version: player for player, version in enumerate(counted.versions)}
    now = np.array([row.elo for row in rows], dtype=float)
    groups = np.array([row.group or 0 for row in rows])
    points = min(len(tournaments), _MOST_POINTS, max(3, _MOST_CELLS // len(rows) ** 2))
    wanted = set(np.linspace(0, len(tournaments) - 1, points).round().astype(int).tolist())

    history = History([], {name: [] for name in played})
    wins, done = np.zeros((len(rows), len(rows))), 0
    player_of: dict[str, int] = {}
    for place, tournament in enumerate(tournaments):
        player_of |= {name: players[its[tournament.id]] for name, its in played.items() if tournament.id in its}
        if place not in wanted:
            continue
        wins += head_to_head(counted.results_of(done, place + 1))
        done = place + 1
        elo = fit(wins)
        shift = now - elo  # Newcomers move the mean, and that is no change in anybody's strength.
        for group in set(groups[np.isfinite(shift)]):
            elo[groups == group] += np.nanmean(shift[groups == group])
        history.tournaments.append(tournament)
        for name, line in history.elo.items():
            known = name in player_of and np.isfinite(elo[player_of[name]])
            line.append(float(elo[player_of[name]]) if known else None)
    return history
