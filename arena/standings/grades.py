"""Two options of the standings that serve grading: one row for each competitor, and the Beats column."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.league.bots import Version, all_versions
from arena.league.competitors import all_competitors
from arena.league.database import LeagueDatabase
from arena.league.students import inactive_owners
from arena.ratings import Ratings
from arena.standings.table import Row


def with_beats(rows: Mapping[int, Row], ratings: Ratings, rival: int) -> dict[int, Row]:
    """Return the rows, which are by player, with `beats` saying whether each is clearly better than `rival`."""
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
    league: LeagueDatabase,
    rows: Mapping[int, Row],
    ratings: Ratings,
    versions: Mapping[int, Version],
    latest_only: bool,
) -> dict[int, Row]:
    """Return only the row of each competitor's best submitted bot, by player, with the competitor's name filled in.

    A bot that is still in the contest is preferred, and then one that is not provisional. With `latest_only`, only each
    bot's latest submission counts.
    """
    left_out = inactive_owners(league)
    names = {one.id: one.name for one in all_competitors(league) if one.id not in left_out}
    latest = {one.bot_id: one.submission for one in all_versions(league).values() if one.entered}

    def is_eligible(version: Version) -> bool:
        return bool(version.files_submission) and (
            not latest_only or version.files_submission == latest[version.bot_id]
        )

    values = np.nan_to_num(ratings.value, nan=-np.inf)
    best = {
        names[owner]: player
        for player in sorted(rows, key=lambda one: (rows[one].status is None, not rows[one].provisional, values[one]))
        if (owner := versions[player].owner) in names and is_eligible(versions[player])
    }
    return {player: replace(rows[player], competitor=name) for name, player in best.items()}
