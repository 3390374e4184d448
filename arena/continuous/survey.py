"""The survey of the ladder's field, which reads how much each bot has played and whose rank is already clear."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.rulesets import all_rulesets, table_of
from arena.league.rulings import separated_places
from arena.league.tournaments import fields_of, tournaments_of
from arena.pairing.ladder import SETTLED_Z
from arena.pairing.matchmaker import CLEAR_GAMES, ENOUGH_GAMES, Matchmaker
from arena.ratings import head_to_head
from arena.records import Limits, RankBy
from arena.standings.shown_versions import withdrawn_versions
from arena.standings.tally import tally
from arena.tournament.history import rate_field


class Terms(NamedTuple):
    """The ruleset, game file, limits and ranking method under which the ladder's games are played."""

    ruleset: int
    game_file: str | None
    limits: Limits
    rank_by: RankBy | None


def survey(folder: Path, terms: Terms, field: Sequence[Version]) -> Matchmaker:
    """Build a matchmaker from the stored games of the bots in `field`, leaving out the withdrawn bots.

    This may take seconds, so call it in a thread.
    """
    with LeagueDatabase(folder) as league, league.reading():
        table = table_of(all_rulesets(league), terms.ruleset)
        tournaments = [one for one in tournaments_of(league, table.id) if one.counts_in_overall_standings]
        # A withdrawal counts only under the same limits, so a bot is tried again if, say, it gets more memory.
        with_same_limits = [one for one in tournaments if one.limits == terms.limits]
        withdrawn = withdrawn_versions(with_same_limits, fields_of(league, [one.id for one in with_same_limits]))
        field = [one for one in field if one.id not in withdrawn]
        separated, games = separated_places(league, field), tally(league, tournaments) if tournaments else None
    count, seats = len(field), len(table.sides)
    owners = np.array([one.owner or -one.id for one in field], int)
    kept_apart = (owners[:, None] == owners) & (seats > 1)
    for first, second in separated if seats > 1 else ():
        kept_apart[first, second] = kept_apart[second, first] = True
    meetings, own_games, is_clear = np.zeros((count, count)), np.zeros(count), np.zeros(count, bool)
    numbers = {version: player for player, version in enumerate(games.versions if games else ())}
    if games and (known := [place for place, one in enumerate(field) if one.id in numbers]):
        players = [numbers[field[place].id] for place in known]
        wins = head_to_head(replace(games.results, weights=None), players)
        meetings[np.ix_(known, known)], own_games[known] = wins + wins.T, games.games[players]
        played = own_games if seats == 1 else meetings.sum(axis=1) / (seats - 1)
        if len(known) == count and np.any((played >= CLEAR_GAMES) & (played < ENOUGH_GAMES)):
            by_score = seats == 1 or (terms.rank_by or table.rank_by) == "score"
            ratings = rate_field(games, players, players, by_score, SETTLED_Z)
            if len({*ratings.group[players].tolist()}) == 1:
                is_clear[:] = [best == worst for best, worst in ratings.rank_ranges(players)]
    return Matchmaker(seats, [one.id for one in field], kept_apart, meetings, own_games, is_clear)
