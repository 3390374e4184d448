"""Which of a table's tournaments are rated together. A void tournament is not, and a final is rated alone."""

from collections.abc import Sequence
from dataclasses import replace

from arena.league.bots import versions_by_bot
from arena.league.contest import contest_tournaments
from arena.league.database import LeagueDatabase
from arena.league.tournaments import StoredTournament, finals_of, tournaments_of
from arena.standings.bracket import bracket_of, is_decided, ranked_by_bracket
from arena.standings.compute import league_standings
from arena.standings.notes import numbered
from arena.standings.options import TableOptions
from arena.standings.rated import RatedGames, rate_games
from arena.standings.table import Standings, with_caveats, with_notes
from arena.standings.whose_row import with_newer_versions


def pooled(tournaments: Sequence[StoredTournament]) -> list[StoredTournament]:
    """Return the tournaments that are rated together. If there are only finals, return the latest."""
    valid = [one for one in tournaments if not one.void]
    return [one for one in valid if not one.final] or valid[-1:]


def rated_with(league: LeagueDatabase, tournament: StoredTournament) -> list[StoredTournament]:
    """Return the tournaments that are rated together with this one, including it."""
    if tournament.final or tournament.void:
        return [tournament]
    return pooled(tournaments_of(league, tournament.ruleset.id)) or [tournament]


def season_standings(
    league: LeagueDatabase, tournaments: Sequence[StoredTournament], options: TableOptions
) -> Standings:
    """Return the standings of one table's tournaments, with that table's final."""
    with league.reading():
        table, _ = rate_season(league, tournaments, options)
        is_current = any(one in tournaments for one in contest_tournaments(league)[-1:])
        return with_newer_versions(table, versions_by_bot(league)) if is_current else table


def rate_season(
    league: LeagueDatabase, tournaments: Sequence[StoredTournament], options: TableOptions
) -> tuple[Standings, RatedGames]:
    """Return the standings of one table's tournaments, and the ratings behind them."""
    with league.reading():
        rated = pooled(tournaments)
        games = rate_games(league, rated or tournaments, options, without_games=not rated)
        if len(rated) == 1 and rated[0].final:
            table = _own_table(league, games, options)
        else:
            table = league_standings(league, games, options)
        finals = finals_of(league, tournaments[0].ruleset.id)
        final = final_that_counts(league, finals)
        if final and final not in rated:
            own = TableOptions(rank_by=options.rank_by, by_competitor=options.by_competitor)
            table = replace(table, final=tournament_standings(league, final, own))
    notes = []
    if void := sorted({one.id for one in (*tournaments, *finals) if one.void}):
        notes.append(f"The organiser has voided {numbered(void)}. Those games count for nothing.")
    if final and (earlier := [one.id for one in finals if not one.void and one.id < final.id]):
        notes.append(f"The final is tournament {final.id}. It replaces that of {numbered(earlier)}.")
    if final and (later := [one.id for one in finals if not one.void and one.id > final.id]):
        notes.append(f"The final is tournament {final.id}, since that of {numbered(later)} has no result.")
    return with_notes(table, notes), games


def final_that_counts(league: LeagueDatabase, finals: Sequence[StoredTournament]) -> StoredTournament | None:
    """Return the latest final that has a result, or else the latest final."""
    valid = [one for one in finals if not one.void]
    return max(valid, key=lambda one: (has_result(league, one), one.id), default=None)


def has_result(league: LeagueDatabase, tournament: StoredTournament) -> bool:
    return bool(tournament.is_complete and tournament.games) and is_decided(bracket_of(league, tournament))


def tournament_standings(league: LeagueDatabase, tournament: StoredTournament, options: TableOptions) -> Standings:
    """Rate one tournament on its own games, even if it is void."""
    with league.reading():
        options = options._replace(last_field=True)
        return _own_table(league, rate_games(league, [tournament], options), options)


def _own_table(league: LeagueDatabase, games: RatedGames, options: TableOptions) -> Standings:
    (tournament,) = games.tournaments
    bracket = bracket_of(league, tournament)
    # Rated alone, a tournament is headed with its own clock and edition, even if it was joined to another table.
    games = replace(games, tournaments=[replace(tournament, ruleset=tournament.own_ruleset)])
    table = league_standings(league, games, options._replace(by_bracket=bool(bracket)))
    if bracket:
        table = ranked_by_bracket(table, bracket)
    caveats = ["The organiser has voided this tournament. Its games count for nothing."] * tournament.void
    if tournament.final:
        table = replace(table, title=f"The final (tournament {tournament.id}), {table.title}")
        caveats += ["This final is not finished, so these ranks are no result."] * (
            not tournament.is_complete and not bracket
        )
    return with_caveats(table, [*caveats, *table.caveats])


def standings_after(league: LeagueDatabase, tournament: StoredTournament, options: TableOptions) -> Standings:
    """Return the table in which a run's games count, with a row for each version that it played."""
    with league.reading():
        if tournament.final or tournament.void:
            return tournament_standings(league, tournament, options)
        others = [one for one in tournaments_of(league, tournament.ruleset.id) if one.id != tournament.id]
        table = season_standings(league, [*others, tournament], options._replace(trials=True, last_field=True))
        return replace(table, tournaments=sorted(table.tournaments), final=None, bracket=bracket_of(league, tournament))
