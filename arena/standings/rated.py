"""The games of some tournaments, with their ratings: the slow part of the standings, which the site uses again."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from arena.errors import BadInputError
from arena.hints import setting
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.tournaments import Entry, StoredTournament, fields_of
from arena.ratings import EloRatings, Ratings, rate_players
from arena.ratings.inverse import MOST_DENSE
from arena.ratings.matrices import Floats
from arena.standings.anchors import Anchoring, place_anchors
from arena.standings.by_score import charged_scores, rate_scores
from arena.standings.options import TableOptions
from arena.standings.tally import Tally, tally
from arena.standings.where import deals_where
from arena.standings.whose_row import shown_versions, withdrawn_versions

MOST_ROWS = MOST_DENSE  # Each two rows are compared, so the work grows with their square.


@dataclass(frozen=True)
class RatedGames:
    """Every version is rated. Only those that are shown, and a few earlier ones, have intervals."""

    tournaments: Sequence[StoredTournament]
    fields: Sequence[Sequence[Entry]]
    without_games: bool  # All the tournaments are void, so they give the table only its bots.
    tally: Tally
    versions: Mapping[int, Version]  # By player.
    current: Mapping[str, int]  # By bot, the player that has its row,
    previous: Mapping[str, int]  # and the one that had it before the last tournament.
    shown: Collection[int]  # The players that have a row.
    withdrawn: Collection[int]
    field: Sequence[int]  # The players of the round-robin that the table estimates.
    anchoring: Anchoring
    elo: EloRatings
    scores: Ratings | None  # If they rank,
    charged: Floats | None  # and then each game's scores, with faults at their price.


def rate_games(
    league: LeagueDatabase, tournaments: Sequence[StoredTournament], options: TableOptions, without_games: bool = False
) -> RatedGames:
    """Rate exactly these tournaments, which share a table."""
    ids, where = [one.id for one in tournaments], options.where
    with league.reading():
        fields = fields_of(league, ids)
        by_id = {entry.version.id: entry.version for field in fields for entry in field}
        if options.all_versions and len(by_id) > MOST_ROWS:
            raise BadInputError(
                f"these tournaments have {len(by_id):,} versions, and a table may have {MOST_ROWS:,} rows. Choose fewer"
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
        doubt_untested=any(one.pairing.is_uneven and not one.pairing.challengers for one in tournaments),
    )
    by_score = (options.rank_by or tournaments[0].ruleset.rank_by) == "score"
    charged = charged_scores(games, field) if by_score else None
    scores = None if charged is None else rate_scores(games, charged, [*shown, *earlier], field)
    players = versions, current, previous, {*shown}, withdrawn, field
    return RatedGames(tournaments, fields, without_games, games, *players, anchoring, elo, scores, charged)
