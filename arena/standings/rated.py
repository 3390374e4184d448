"""Fitting ratings to the games of some tournaments. This is the slow step, so the site reuses its result."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from arena.errors import BadInputError
from arena.hints import setting
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.tournaments import Entry, StoredTournament, fields_of
from arena.ratings import EloRatings, Ratings, rate_players
from arena.ratings.inverse import MAX_DENSE_PLAYERS
from arena.ratings.matrices import Floats
from arena.standings.anchors import Anchoring, place_anchors
from arena.standings.by_score import charged_scores, rate_scores
from arena.standings.options import TableOptions
from arena.standings.shown_versions import shown_versions, withdrawn_versions
from arena.standings.tally import Tally, tally
from arena.standings.where import deals_where

MAX_ROWS = MAX_DENSE_PLAYERS  # Every pair of rows is compared, so the work grows with the square of their number.


@dataclass(frozen=True)
class RatedGames:
    """The games of some tournaments, with the ratings that were fitted to them.

    Every version is rated. Only the versions that have a row, and a few earlier ones, have intervals.
    """

    tournaments: Sequence[StoredTournament]
    fields: Sequence[Sequence[Entry]]
    without_games: bool  # True if all the tournaments are void. They then supply the bots, but no games.
    tally: Tally
    versions: Mapping[int, Version]  # The version that each player stands for.
    current: Mapping[str, int]  # By bot: the player that has its row.
    previous: Mapping[str, int]  # By bot: the player that had its row before the latest tournament.
    shown: Collection[int]  # The players that have a row.
    withdrawn: Collection[int]
    field: Sequence[int]  # The players of the round-robin whose results the standings estimate.
    anchoring: Anchoring
    elo: EloRatings
    scores: Ratings | None  # The mean scores, if the standings are ranked by score.
    charged: Floats | None  # Each game's scores with faults penalised, if the standings are ranked by score.


def rate_games(
    league: LeagueDatabase, tournaments: Sequence[StoredTournament], options: TableOptions, without_games: bool = False
) -> RatedGames:
    """Read and rate the games of exactly these tournaments, which must belong to one standings table."""
    ids, where = [one.id for one in tournaments], options.where
    with league.reading():
        fields = fields_of(league, ids)
        by_id = {entry.version.id: entry.version for field in fields for entry in field}
        if options.all_versions and len(by_id) > MAX_ROWS:
            raise BadInputError(
                f"these tournaments have {len(by_id):,} versions, and a table may have {MAX_ROWS:,} rows. Choose fewer"
                f" with {setting('since')} and {setting('through')}, or leave out {setting('all_versions')}."
            )
        only = () if without_games else deals_where(league, ids, where) if where else None
        games = tally(league, tournaments, only)
    number = {version: player for player, version in enumerate(games.versions)}
    versions = {number[version.id]: version for version in by_id.values()}
    current = {name: number[version.id] for name, version in shown_versions(fields, options.trials).items()}
    previous = {name: number[version.id] for name, version in shown_versions(fields[:-1]).items()}

    shown = list(versions if options.all_versions else current.values())
    if options.last_field and not options.by_competitor:
        shown = [*dict.fromkeys([*shown, *(number[entry.version.id] for entry in fields[-1])])]
    withdrawn = set() if without_games else {number[one] for one in withdrawn_versions(tournaments, fields)}
    field = [player for player in shown if player not in withdrawn]
    earlier = sorted(versions.keys() - shown, reverse=True)[: options.earlier_intervals]
    anchoring = place_anchors(options.anchors, current, games.results.group.tolist(), options.lenient_anchors)
    elo = rate_players(
        games.results,
        anchors=anchoring.ratings,
        shown=shown,
        also=[*previous.values(), *earlier],
        field=field,
        failing=games.failing(),
        assume_untested_matchups=any(one.pairing.is_uneven and not one.pairing.challengers for one in tournaments),
    )
    by_score = (options.rank_by or tournaments[0].ruleset.rank_by) == "score"
    charged = charged_scores(games, field) if by_score else None
    scores = None if charged is None else rate_scores(games, charged, [*shown, *earlier], field)
    players = versions, current, previous, {*shown}, withdrawn, field
    return RatedGames(tournaments, fields, without_games, games, *players, anchoring, elo, scores, charged)
