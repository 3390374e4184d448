"""The overall standings of a ruleset, and the standings of a single tournament.

The overall standings rate all of a ruleset's tournaments together, except those that are void and the finals. A final
is rated alone.
"""

from collections.abc import Sequence
from dataclasses import replace

from arena.league.bots import versions_by_bot
from arena.league.contest import contest_tournaments
from arena.league.database import LeagueDatabase
from arena.league.tournaments import StoredTournament, finals_of, tournaments_of
from arena.standings.bracket import bracket_of, is_decided, ranked_by_bracket
from arena.standings.compute import league_standings
from arena.standings.notes import Note, NoteKind, detail
from arena.standings.options import TableOptions
from arena.standings.rated import RatedGames, rate_games
from arena.standings.shown_versions import with_newer_versions
from arena.standings.table import Standings, with_notes
from arena.standings.tournament_notes import name_tournaments


def pooled_tournaments(tournaments: Sequence[StoredTournament]) -> list[StoredTournament]:
    """Return the tournaments that count in the overall standings: those that are neither void nor a final.

    If there are only finals, return the latest.
    """
    valid = [one for one in tournaments if not one.void]
    return [one for one in valid if not one.final] or valid[-1:]


def rated_with(league: LeagueDatabase, tournament: StoredTournament) -> list[StoredTournament]:
    """Return the tournaments whose games are rated together with this tournament's, including itself."""
    if tournament.final or tournament.void:
        return [tournament]
    return pooled_tournaments(tournaments_of(league, tournament.ruleset.id)) or [tournament]


def overall_standings(
    league: LeagueDatabase, tournaments: Sequence[StoredTournament], options: TableOptions
) -> Standings:
    """Return the overall standings of one ruleset's tournaments, with the standings of its final attached."""
    with league.reading():
        table, _ = rate_overall_standings(league, tournaments, options)
        is_current = any(one in tournaments for one in contest_tournaments(league)[-1:])
        return with_newer_versions(table, versions_by_bot(league)) if is_current else table


def rate_overall_standings(
    league: LeagueDatabase, tournaments: Sequence[StoredTournament], options: TableOptions
) -> tuple[Standings, RatedGames]:
    """Return the overall standings of one ruleset's tournaments, together with the fitted ratings behind them."""
    with league.reading():
        rated = pooled_tournaments(tournaments)
        games = rate_games(league, rated or tournaments, options, without_games=not rated)
        if len(rated) == 1 and rated[0].final:
            table = _single_tournament_standings(league, games, options)
        else:
            table = league_standings(league, games, options)
        finals = finals_of(league, tournaments[0].ruleset.id)
        final = final_that_counts(league, finals)
        if final and final not in rated:
            own = TableOptions(rank_by=options.rank_by, by_competitor=options.by_competitor)
            table = replace(table, final=tournament_standings(league, final, own))
    notes = []
    if void := sorted({one.id for one in (*tournaments, *finals) if one.void}):
        text = f"The organiser has voided {name_tournaments(void)}, so those games do not count for any bot."
        notes.append(Note(NoteKind.GAMES_NOT_COUNTED, text))
    if final and (earlier := [one.id for one in finals if not one.void and one.id < final.id]):
        notes.append(detail(f"The final is tournament {final.id}. It replaces that of {name_tournaments(earlier)}."))
    if final and (later := [one.id for one in finals if not one.void and one.id > final.id]):
        text = (
            f"The final is tournament {final.id}, because the later final in {name_tournaments(later)} has no result."
        )
        notes.append(Note(NoteKind.GAMES_NOT_COUNTED, text, "a later final has no result"))
    return with_notes(table, notes), games


def final_that_counts(league: LeagueDatabase, finals: Sequence[StoredTournament]) -> StoredTournament | None:
    """Return the final that decides the contest: the latest with a result, or else the latest that is not void."""
    valid = [one for one in finals if not one.void]
    return max(valid, key=lambda one: (has_result(league, one), one.id), default=None)


def has_result(league: LeagueDatabase, tournament: StoredTournament) -> bool:
    """Return whether a tournament has games and was played to its end. A knockout must also have a winner."""
    return bool(tournament.is_complete and tournament.games) and is_decided(bracket_of(league, tournament))


def tournament_standings(league: LeagueDatabase, tournament: StoredTournament, options: TableOptions) -> Standings:
    """Return the standings of one tournament from its own games alone, even if it is void."""
    with league.reading():
        options = options._replace(last_field=True)
        return _single_tournament_standings(league, rate_games(league, [tournament], options), options)


def _single_tournament_standings(league: LeagueDatabase, games: RatedGames, options: TableOptions) -> Standings:
    """Build the standings of a single rated tournament. A knockout is ranked by its bracket."""
    (tournament,) = games.tournaments
    bracket = bracket_of(league, tournament)
    # The title shows the tournament's own clock and edition, even if it was joined to another standings table.
    games = replace(games, tournaments=[replace(tournament, ruleset=tournament.own_ruleset)])
    table = league_standings(league, games, options._replace(by_bracket=bool(bracket)))
    if bracket:
        table = ranked_by_bracket(table, bracket)
    warnings = ["The organiser has voided this tournament, so its games do not count anywhere."] * tournament.void
    if tournament.final:
        table = replace(table, title=f"The final (tournament {tournament.id}), {table.title}")
        if not (tournament.is_complete or bracket):
            warnings.append("This final is not finished, so it has no result yet. These ranks may change.")
    return with_notes(table, (Note(NoteKind.NO_RESULT, warning) for warning in warnings))


def standings_after(league: LeagueDatabase, tournament: StoredTournament, options: TableOptions) -> Standings:
    """Return the standings to print after a run: those in which its games count, with a row for each version in it."""
    with league.reading():
        if tournament.final or tournament.void:
            return tournament_standings(league, tournament, options)
        others = [one for one in tournaments_of(league, tournament.ruleset.id) if one.id != tournament.id]
        table = overall_standings(league, [*others, tournament], options._replace(trials=True, last_field=True))
        return replace(table, tournaments=sorted(table.tournaments), final=None, bracket=bracket_of(league, tournament))
