"""Building a league's standings table from its fitted ratings: the rows, the results by seat, and the notes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from arena.hints import pointer, setting
from arena.league.database import LeagueDatabase
from arena.ratings import seat_advantage
from arena.standings import tournament_notes
from arena.standings.anchors import find_player
from arena.standings.by_score import charged_scores, charged_totals, rate_scores, score_notes
from arena.standings.change import rating_changes, scale_notes
from arena.standings.few_games import drop_rows_with_few_games, with_few_opponents, with_provisional
from arena.standings.game_notes import describe_disagreement, game_notes, high_scores_win, may_disagree
from arena.standings.grades import best_of_each_competitor, with_beats
from arena.standings.notes import Note, NoteKind
from arena.standings.options import TableOptions
from arena.standings.ranking import rank_rows, rounded, rounded_score
from arena.standings.rated import RatedGames
from arena.standings.rating_notes import uncertain_mean_details
from arena.standings.shown_versions import status_of
from arena.standings.table import Row, SeatAdvantage, SeatResult, Standings, with_notes
from arena.standings.where import format_where


def league_standings(league: LeagueDatabase, rated: RatedGames, options: TableOptions) -> Standings:
    """Build the standings table for games that `rate_games` has rated with the same options."""
    games_tally, elo, scores, ruleset = rated.tally, rated.elo, rated.scores, rated.tournaments[0].ruleset
    rows, left_out = _build_unranked_rows(rated, options), list[Note]()
    if not options.by_bracket:
        # A grade sheet keeps the rows with too few games, and marks them as provisional.
        min_games = options.min_games if options.by_competitor else 0
        rows = with_provisional(rows, (scores or elo).group, min_games)
        if scores and len(games_tally.sides) > 1:
            rows = with_few_opponents(rows, rated.field, games_tally.results)
    if options.beats is not None:
        rows = with_beats(rows, scores or elo, find_player("beats", options.beats, rated.current))
    if options.by_competitor:
        rows = best_of_each_competitor(league, rows, scores or elo, rated.versions, options.latest_only)
    elif not options.by_bracket:
        rows, left_out = drop_rows_with_few_games(rows, options.min_games)
    title = str(ruleset) + (f", where {format_where(options.where)}" if options.where else "")
    table = rank_rows(title, games_tally.played, rows, games_tally.results, elo, scores, options.by_bracket)
    seats = seat_advantage(games_tally.results) if games_tally.played and len(games_tally.sides) > 1 else []
    return replace(
        with_notes(table, [*left_out, *_collect_notes(table, rated, rows, options)]),
        ruleset=str(ruleset),
        tournaments=[] if rated.without_games else [one.id for one in rated.tournaments],
        seats=[SeatAdvantage(*(round(figure, 3) + 0.0 for figure in seat)) for seat in seats],
        sides=[list(side) for side in games_tally.sides],
        by_seat=_results_by_seat(rated, rows, table) if seats else [],
    )


def _build_unranked_rows(rated: RatedGames, options: TableOptions) -> dict[int, Row]:
    """Return a row for each listed player, with its games, wins, faults and status, but with no rating or rank yet."""
    games_tally, without_games, moved = rated.tally, rated.without_games, rating_changes(rated)
    faults: Counter[int] = Counter()
    for entry in (entry for field in rated.fields for entry in field if entry.faults and not without_games):
        faults[entry.version.id] += entry.faults
    # If some games do not count, their faults are not shown.
    is_narrowed = (
        options.where or games_tally.disqualified_games or games_tally.separated_games or games_tally.superseded
    )
    return {
        player: Row(
            bot=version.name,
            version=version.short,
            games=int(games_tally.games[player]),
            wins=round(float(games_tally.wins[player].sum()), 6),
            faults=int(games_tally.faults[player].sum()) if is_narrowed else faults[version.id],
            change=rounded(moved.get(player, np.nan), 3),
            mean_score=rounded_score(_divide_or_nan(games_tally.scores[player].mean(), games_tally.places[player])),
            move_seconds=rounded(
                _divide_or_nan(games_tally.seconds[player] or np.nan, games_tally.decisions[player]), 7
            ),
            status=status_of(version, rated.current[version.name] == player, player in rated.withdrawn),
        )
        for player, version in rated.versions.items()
        if player in rated.shown
    }


def _collect_notes(table: Standings, rated: RatedGames, rows: dict[int, Row], options: TableOptions) -> Iterator[Note]:
    """Yield a league's notes and details for a standings table. `rows` are by player."""
    games, tournaments, versions = rated.tally, rated.tournaments, rated.versions
    names = {player: version.name for player, version in versions.items()}
    rated_deals = np.bincount(games.deals.tournaments, minlength=len(tournaments))
    with_games = [tournament for tournament, deals in zip(tournaments, rated_deals, strict=True) if deals]
    yield from game_notes(tournaments, games, table.rank_by)
    yield from tournament_notes.mixed_condition_notes(with_games)
    yield from tournament_notes.uncounted_game_notes(versions.values(), games)
    yield from tournament_notes.repeated_game_notes(tournaments[0], games, names)
    if not options.by_bracket:
        yield from tournament_notes.withdrawal_notes(table.rows)
        yield from _place_and_score_notes(rated, rows, names)
        yield from tournament_notes.pairing_details(tournaments, not rated.scores and len(games.sides) > 1)
    if not (options.all_versions or options.by_competitor):
        shown = {name: versions[player] for name, player in rated.current.items()}
        last_field = () if options.last_field else rated.fields[-1]
        yield from tournament_notes.trial_notes(last_field, shown, tournaments[-1].id)
    if rated.charged is not None:
        yield from score_notes(games, rated.charged, {one.name: one.owner for one in versions.values()}, table)
    else:
        yield from uncertain_mean_details(rated.elo, [names[player] for player in range(len(names))], rated.shown)
        if options.anchors and games.played and not rated.anchoring.used:
            yield Note(
                NoteKind.SHIFTED_SCALE,
                f"The anchor {options.anchors[0].name} has no rated game here, so the mean rating is 1500. Compare"
                " these ratings only with each other.",
            )
        yield from scale_notes(rated, rows)
        yield from tournament_notes.stand_in_notes(table.rows, tournaments[-1].rules.game)
    yield from tournament_notes.param_details(versions[player] for player in rows)
    yield from tournament_notes.trust_notes(tournaments, rated.fields)


def _place_and_score_notes(rated: RatedGames, rows: dict[int, Row], names: dict[int, str]) -> Iterator[Note]:
    """Yield a note if ranking by place and ranking by score sharply disagree about the best bot."""
    games, elo = rated.tally, rated.elo
    shown = [player for player, row in rows.items() if row.rank and row.group == 1 and row.elo is not None]
    means = rated.scores.value if rated.scores else games.scores.sum(axis=1) / np.maximum(games.places, 1)
    is_any_apart = any(best > 1 for best, _ in elo.rank_ranges(shown))
    if not (is_any_apart and high_scores_win(games) and may_disagree(elo.value, means, shown)):
        return
    scores = rated.scores or rate_scores(games, charged_scores(games, rated.field), shown, rated.field)
    if not (disagreement := describe_disagreement({"place": elo, "score": scores}, shown, names)):
        return
    if rated.scores:
        yield Note(NoteKind.PLACES_DISAGREE, f"{disagreement} This table is by score, so aim for a high mean score.")
    else:
        advice = pointer(f" If the score is what counts, use {setting('rank_by', 'score')}.")
        yield Note(NoteKind.SCORES_DISAGREE, f"{disagreement} This table is by place.{advice}")


def _results_by_seat(rated: RatedGames, rows: dict[int, Row], table: Standings) -> list[SeatResult]:
    """Return each listed bot's games, wins and mean score in each seat, in the order of the standings."""
    games_tally = rated.tally
    totals = games_tally.scores if rated.charged is None else charged_totals(games_tally, rated.charged)
    players = {(row.bot, row.version): player for player, row in rows.items()}
    return [
        SeatResult(
            bot=row.bot,
            version=row.version,
            seat=seats[0],
            games=int(games),
            wins=round(float(games_tally.wins[player, side]), 6),
            mean_score=rounded_score(totals[player, side] / games) or 0.0,
        )
        for row in table.rows
        if (games := games_tally.places[player := players[row.bot, row.version]])
        for side, seats in enumerate(games_tally.sides)
    ]


def _divide_or_nan(total: float, count: float) -> float:
    return total / count if count else np.nan
