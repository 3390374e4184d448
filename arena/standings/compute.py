"""Working out the standings: ratings joined with what else is known of each bot."""

from collections import Counter
from dataclasses import replace

import numpy as np

from arena.hints import pointer, setting
from arena.league.database import LeagueDatabase
from arena.ratings import seat_advantage
from arena.standings import notes
from arena.standings.anchors import find_player
from arena.standings.by_score import charged_scores, charged_totals, rate_scores, score_notes
from arena.standings.change import changes, scale_notes
from arena.standings.doubts import disagreement, doubts_of_the_games, high_scores_win, may_disagree
from arena.standings.few_games import with_enough_games, with_few_opponents, with_provisional
from arena.standings.grades import best_of_each_competitor, with_beats
from arena.standings.options import TableOptions
from arena.standings.ranking import ranked, rounded, rounded_score
from arena.standings.rated import RatedGames
from arena.standings.rating_notes import blurred_mean
from arena.standings.table import Row, SeatAdvantage, SeatResult, Standings, with_caveats, with_notes
from arena.standings.where import where_text
from arena.standings.whose_row import status_of


def league_standings(league: LeagueDatabase, rated: RatedGames, options: TableOptions) -> Standings:
    """Make the table of games that were rated with these options."""
    counted, elo, scores, ruleset = rated.tally, rated.elo, rated.scores, rated.tournaments[0].ruleset
    rows, left_out = _rows(rated, options), list[str]()
    if not options.by_bracket:
        least = options.min_games if options.by_competitor else 0  # A grade sheet marks the rows that others drop.
        rows = with_provisional(rows, (scores or elo).group, least)
        if scores and len(counted.sides) > 1:
            rows = with_few_opponents(rows, rated.field, counted.results)
    if options.beats is not None:
        rows = with_beats(rows, scores or elo, find_player("beats", options.beats, rated.current))
    if options.by_competitor:
        rows = best_of_each_competitor(league, rows, scores or elo, rated.versions, options.latest_only)
    elif not options.by_bracket:
        rows, left_out = with_enough_games(rows, options.min_games)
    title = str(ruleset) + (f", where {where_text(options.where)}" if options.where else "")
    table = ranked(title, counted.played, rows, counted.results, elo, scores)
    seats = seat_advantage(counted.results) if counted.played and len(counted.sides) > 1 else []
    return replace(
        _with_all_notes(with_notes(table, left_out), rated, rows, options),
        ruleset=str(ruleset),
        tournaments=[] if rated.without_games else [one.id for one in rated.tournaments],
        seats=[SeatAdvantage(*(round(figure, 3) + 0.0 for figure in seat)) for seat in seats],
        sides=[list(side) for side in counted.sides],
        by_seat=_by_seat(rated, rows, table) if seats else [],
    )


def _rows(rated: RatedGames, options: TableOptions) -> dict[int, Row]:
    """Return the rows by player, without their ratings."""
    counted, without_games, moved = rated.tally, rated.without_games, changes(rated)
    faults: Counter[int] = Counter()
    for entry in (entry for field in rated.fields for entry in field if entry.faults and not without_games):
        faults[entry.version.id] += entry.faults
    # If some games do not count, their faults are not shown.
    is_narrowed = options.where or counted.struck_out or counted.separated or counted.superseded
    return {
        player: Row(
            bot=version.name,
            version=version.short,
            games=int(counted.games[player]),
            wins=round(float(counted.wins[player].sum()), 6),
            faults=int(counted.faults[player].sum()) if is_narrowed else faults[version.id],
            change=rounded(moved.get(player, np.nan), 3),
            mean_score=rounded_score(_ratio(counted.scores[player].mean(), counted.places[player])),
            move_seconds=rounded(_ratio(counted.seconds[player] or np.nan, counted.decisions[player]), 7),
            status=status_of(version, rated.current[version.name] == player, player in rated.withdrawn),
        )
        for player, version in rated.versions.items()
        if player in rated.shown
    }


def _with_all_notes(table: Standings, rated: RatedGames, rows: dict[int, Row], options: TableOptions) -> Standings:
    counted, scores, tournaments, versions = rated.tally, rated.scores, rated.tournaments, rated.versions
    by_merit, names = not options.by_bracket, {player: version.name for player, version in versions.items()}
    caveats = [*doubts_of_the_games(tournaments, counted, table.rank_by), *table.caveats * by_merit]
    rated_deals = np.bincount(counted.deals.tournaments, minlength=len(tournaments))
    caveats += notes.unlike_conditions([one for one, deals in zip(tournaments, rated_deals, strict=True) if deals])
    footnotes = [*notes.disqualifications(versions.values(), counted.struck_out), *notes.superseded(counted.superseded)]
    footnotes += notes.separations(counted.separated)
    footnotes += notes.repeats(tournaments[0], counted, names)
    if by_merit and any(row.status == "withdrawn" for row in rows.values()):
        footnotes.append(notes.WITHDRAWN)
    if not (options.all_versions or options.by_competitor):
        shown = {name: versions[player] for name, player in rated.current.items()}
        footnotes += notes.trials(() if options.last_field else rated.fields[-1], shown, tournaments[-1].id)
    if rated.charged is not None:
        footnotes += score_notes(counted, rated.charged, {one.name: one.owner for one in versions.values()}, table)
    else:
        footnotes += blurred_mean(rated.elo, [names[player] for player in range(len(names))], rated.shown)
        if options.anchors and counted.played and not rated.anchoring.used:
            footnotes.append(
                f"The anchor {options.anchors[0].name} has no rated game here, so the mean rating is 1500."
            )
        footnotes += [*scale_notes(rated, rows), *notes.stand_ins(table.rows, tournaments[-1].rules.game)]
    if by_merit and (differ := _disagreement(rated, rows, names)):
        if scores:
            footnotes.append(f"{differ} This table is by score.")
        else:
            advice = pointer(f" If the score is what counts, use {setting('rank_by', 'score')}.")
            caveats.append(f"{differ} This table is by place.{advice}")
    footnotes += notes.pairings(tournaments, not scores and len(counted.sides) > 1)
    footnotes += [*notes.params(versions[one] for one in rows), *notes.trust_notes_of_all(tournaments, rated.fields)]
    return with_notes(with_caveats(table, caveats), footnotes)


def _disagreement(rated: RatedGames, rows: dict[int, Row], names: dict[int, str]) -> str | None:
    counted, elo = rated.tally, rated.elo
    shown = [player for player, row in rows.items() if row.rank and row.group == 1 and row.elo is not None]
    means = rated.scores.value if rated.scores else counted.scores.sum(axis=1) / np.maximum(counted.places, 1)
    is_any_apart = any(best > 1 for best, _ in elo.rank_ranges(shown))
    if not (is_any_apart and high_scores_win(counted) and may_disagree(elo.value, means, shown)):
        return None
    scores = rated.scores or rate_scores(counted, charged_scores(counted, rated.field), shown, rated.field)
    return disagreement({"place": elo, "score": scores}, shown, names)


def _by_seat(rated: RatedGames, rows: dict[int, Row], table: Standings) -> list[SeatResult]:
    counted = rated.tally
    totals = counted.scores if rated.charged is None else charged_totals(counted, rated.charged)
    players = {(row.bot, row.version): player for player, row in rows.items()}
    return [
        SeatResult(
            bot=row.bot,
            version=row.version,
            seat=seats[0],
            games=int(games),
            wins=round(float(counted.wins[player, side]), 6),
            mean_score=rounded_score(totals[player, side] / games) or 0.0,
        )
        for row in table.rows
        if (games := counted.places[player := players[row.bot, row.version]])
        for side, seats in enumerate(counted.sides)
    ]


def _ratio(total: float, count: float) -> float:
    return total / count if count else np.nan
