"""Rows for grading: the best of each competitor, and whether each bot beats a given one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.league.bots import Version
from arena.ratings import Ratings
from arena.standings.table import Row


def with_beats(rows: Mapping[int, Row], ratings: Ratings, rival: int) -> dict[int, Row]:
    """`rows` are by player."""
    if ratings.group[rival] < 0:
        raise BadInputError(f"{setting('beats')}: {rows[rival].bot} has no rated game here. Choose a bot that has.")

    def verdict(player: int) -> str | None:
        status = rows[player].status
        if player == rival:
            return None
        if status in ("disqualified", "withdrawn"):
            return "no"
        if not ratings.apart(player, rival):
            return "undecided"
        return "yes" if ratings.value[player] > ratings.value[rival] else "no"

    return {player: replace(row, beats=verdict(player)) for player, row in rows.items()}


def best_of_each_competitor(
    rows: Mapping[int, Row], ratings: Ratings, versions: Mapping[int, Version], competitors: Mapping[int, str]
) -> dict[int, Row]:
    """Only what they submitted counts, and a bot that is still in goes before one that is not, or is provisional."""
    values = np.nan_to_num(ratings.value, nan=-np.inf)
    best = {
        owner: player
        for player in sorted(rows, key=lambda one: (rows[one].status is None, not rows[one].provisional, values[one]))
        if (owner := versions[player].owner) and versions[player].files_submission
    }
    return {player: replace(rows[player], competitor=competitors[owner]) for owner, player in best.items()}
