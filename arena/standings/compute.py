"""Working out the standings: ratings joined with what else is known of each bot."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import shorten

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInputError
from arena.hints import setting, unknown
from arena.league.database import LeagueDatabase
from arena.league.tournaments import Entry, StoredTournament, entries
from arena.ratings import Ratings, Results, fit, head_to_head, rate_players, seat_advantage
from arena.records import HOPELESS_GAMES, RankBy
from arena.standings.by_score import charged_scores, rate_scores, score_notes, unequal_opponents
from arena.standings.doubts import disagreement, doubts_of_the_games, high_scores_win, may_disagree
from arena.standings.ranking import ranked, rounded, rounded_score
from arena.standings.selection import Anchor
from arena.standings.table import Row, SeatAdvantage, SeatResult, Standings
from arena.standings.tally import Tally, shares_of_wins, tally
from arena.standings.where import Where, deals_where, where_text
from arena.text import name_key

_WITHDRAWN = (
    f"A withdrawn bot had a fault in each of its last {HOPELESS_GAMES} games. It has no rank until it plays one without"
    " a fault."
)


def league_standings(
    league: LeagueDatabase,
    tournaments: Sequence[StoredTournament],
    anchor: Anchor | None = None,
    all_versions: bool = False,
    rank_by: RankBy | None = None,
    where: Where = (),
) -> Standings:
    """Over tournaments of one ruleset. Every version is rated; only each bot's latest is shown, unless asked."""
    ruleset, ids = tournaments[0].ruleset, [one.id for one in tournaments]
    rank_by = rank_by or ruleset.rank_by
    with league.reading():
        counted = tally(league, tournaments, deals_where(league, ids, where) if where else None)
        fields = [entries(league, one.id) for one in tournaments]
    number = {version: player for player, version in enumerate(counted.versions)}
    last = {number[entry.version.id]: entry for one in fields for entry in one}
    latest = {entry.version.name: number[entry.version.id] for one in fields for entry in one}
    earlier = {entry.version.name: number[entry.version.id] for one in fields[:-1] for entry in one}
    faults: Counter[int] = Counter()
    for entry in (entry for one in fields for entry in one):
        faults[entry.version.id] += entry.faults

    hopeless = _hopeless(tournaments, fields)

    fixed = _anchored(anchor, latest)
    elo = rate_players(counted.results, anchor=fixed)
    before = _before_last_tournament(counted, len(tournaments), elo, fixed)
    rows = {}
    for player, entry in last.items():
        version = entry.version
        is_latest = latest[version.name] == player
        if is_latest or all_versions:
            change = (
                elo.value[player] - before[earlier[version.name]] if is_latest and version.name in earlier else np.nan
            )
            status = "replaced" if not is_latest else "retired" * version.retired
            rows[player] = Row(
                bot=version.name,
                version=version.short,
                games=int(counted.games[player]),
                wins=round(float(counted.wins[player].sum()), 6),
                faults=int(counted.faults[player].sum()) if where else faults[version.id],
                change=rounded(change, 3),
                mean_score=rounded_score(_ratio(counted.scores[player].mean(), counted.places[player])),
                move_seconds=rounded(_ratio(counted.seconds[player], counted.decisions[player]), 7),
                status="withdrawn" if version.id in hopeless else status or None,
            )
    scores = rate_scores(counted, elo.group) if rank_by == "score" else None
    title = str(ruleset) + f", where {where_text(where)}" * bool(where)
    table = ranked(title, counted.played, rows, counted.results, elo, scores)

    names = {player: entry.version.name for player, entry in last.items()}
    caveats = [*doubts_of_the_games(ruleset, counted, names, rank_by), *table.caveats]
    footnotes = [_WITHDRAWN] * any(row.status == "withdrawn" for row in rows.values())
    if scores:
        caveats += unequal_opponents(counted, scores, fields, rows)
        footnotes += score_notes(counted, table.rows)
    if differ := _disagreement(counted, elo, scores, rows, names):
        if scores:
            footnotes.append(f"{differ} This table is by score.")
        else:
            by_score = setting("rank_by", "score")
            caveats.append(f"{differ} This table is by place. If the score is what counts, use {by_score}.")
    seats = seat_advantage(counted.results) if counted.played and len(counted.sides) > 1 else []
    return replace(
        table,
        ruleset=str(ruleset),
        tournaments=ids,
        notes=[*caveats, *footnotes, *_params([last[one] for one in rows]), *_warnings(tournaments)],
        caveats=caveats,
        seats=[SeatAdvantage(*(round(figure, 3) for figure in seat)) for seat in seats],
        sides=[list(side) for side in counted.sides],
        by_seat=_by_seat(counted, rows, table) if seats else [],
    )


def _disagreement(
    counted: Tally, elo: Ratings, scores: Ratings | None, rows: dict[int, Row], names: dict[int, str]
) -> str | None:
    shown = [player for player, row in rows.items() if row.rank and row.group == 1 and row.elo is not None]
    means = charged_scores(counted).sum(axis=1) / np.maximum(counted.places, 1)
    if not (high_scores_win(counted) and may_disagree(elo.value, means, shown)):
        return None
    return disagreement({"place": elo, "score": scores or rate_scores(counted, elo.group)}, shown, names)


def _by_seat(counted: Tally, rows: dict[int, Row], table: Standings) -> list[SeatResult]:
    totals = charged_scores(counted) if table.rank_by == "score" else counted.scores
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


def _hopeless(tournaments: Sequence[StoredTournament], fields: Sequence[Sequence[Entry]]) -> set[int]:
    """Versions that were withdrawn, or failed all through some short tournaments, and have not played soundly since."""
    failed: Counter[int] = Counter()  # Games in a row.
    for tournament, field in zip(tournaments, fields, strict=True):
        for version, games, faults, withdrawn in field:
            if withdrawn:
                failed[version.id] = HOPELESS_GAMES
            else:  # An entry counts a game once for each of its seats.
                failed[version.id] = failed[version.id] + min(games, tournament.games) if faults == games else 0
    return {version for version, games in failed.items() if games >= HOPELESS_GAMES}


def outside_standings(
    title: str, names: Sequence[str], results: Results, prior: float, anchor: Anchor | None
) -> Standings:
    """Of results from elsewhere."""
    fixed = _anchored(anchor, {name: player for player, name in enumerate(names)})
    ratings = rate_players(results, prior, fixed)
    weights = np.ones(len(results.deals)) if results.weights is None else results.weights
    wins = shares_of_wins(results)
    ordered = np.sort(results.players, axis=1)
    distinct = np.diff(ordered, axis=1, prepend=-1) != 0
    games = np.bincount(ordered[distinct], weights[np.nonzero(distinct)[0]], results.count)
    rows = {
        player: Row(bot=name, games=round(games[player]), wins=round(float(wins[player]), 6))
        for player, name in enumerate(names)
    }
    return ranked(title, round(weights.sum()), rows, results, ratings)


def _anchored(anchor: Anchor | None, players: dict[str, int]) -> tuple[int, float] | None:
    if anchor is None:
        return None
    names = (
        [anchor.name] if anchor.name in players else [one for one in players if name_key(one) == name_key(anchor.name)]
    )
    if not names:
        raise BadInputError(f"{setting('anchor')}: {unknown('bot', anchor.name, players)}")
    return players[names[0]], anchor.elo


def _before_last_tournament(
    counted: Tally, tournaments: int, now: Ratings, anchor: tuple[int, float] | None
) -> NDArray[np.float64]:
    """The earlier ratings, on today's scale: newcomers move the mean, and that is no change in anybody's strength."""
    if tournaments < 2:
        return np.full(len(now.value), np.nan)
    before = fit(head_to_head(counted.results) - head_to_head(counted.results_of(tournaments - 1, tournaments)))
    shift = now.value - before
    if anchor and np.isfinite(shift[anchor[0]]):
        return before + float(shift[anchor[0]])
    for group in set(now.group[np.isfinite(shift)]):
        before[now.group == group] += np.nanmean(shift[now.group == group])
    return before


def _params(shown: Sequence[Entry]) -> Iterator[str]:
    for version in (entry.version for entry in shown):
        if params := json.loads(version.params):
            listed = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in params.items())
            yield f"{version.name} ({version.digest[:7]}) played with {shorten(listed, 200)}."


def _warnings(tournaments: Sequence[StoredTournament]) -> list[str]:
    where: dict[str, list[int]] = {}
    for tournament in tournaments:
        for warning in tournament.warnings:
            where.setdefault(warning, []).append(tournament.id)
    return [
        warning
        if len(ids) == len(tournaments)
        else f"In tournament{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}: {warning}"
        for warning, ids in where.items()
    ]


def _ratio(total: float, count: float) -> float:
    return total / count if count else np.nan
