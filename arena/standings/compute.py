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
from arena.records import HOPELESS_GAMES
from arena.standings.selection import Anchor
from arena.standings.table import Row, SeatAdvantage, Standings
from arena.standings.tally import Tally, tally
from arena.text import name_key

_PURE_LUCK = "This is a game of pure luck: no bot has a choice to make, so only faults can set them apart."
_WITHDRAWN = (
    f"A withdrawn bot had a fault in each of its last {HOPELESS_GAMES} games. It has no rank until it plays one without"
    " a fault."
)


def league_standings(
    league: LeagueDatabase,
    tournaments: Sequence[StoredTournament],
    anchor: Anchor | None = None,
    all_versions: bool = False,
) -> Standings:
    """Over tournaments of one ruleset. Every version is rated; only each bot's latest is shown, unless asked."""
    with league.reading():
        counted = tally(league, tournaments)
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
    ratings = rate_players(counted.results, anchor=fixed)
    before = _before_last_tournament(counted, ratings, fixed)
    rows = {}
    for player, entry in last.items():
        version = entry.version
        is_latest = latest[version.name] == player
        if is_latest or all_versions:
            change = (
                ratings.elo[player] - before[earlier[version.name]] if is_latest and version.name in earlier else np.nan
            )
            status = "replaced" if not is_latest else "retired" * version.retired
            rows[player] = Row(
                bot=version.name,
                version=version.short,
                games=int(counted.games[player]),
                wins=round(float(counted.wins[player]), 6),
                faults=faults[version.id],
                change=_rounded(change, 3),
                mean_score=_ratio(counted.score[player], counted.seats[player], 4),
                move_seconds=_ratio(counted.seconds[player], counted.decisions[player], 7),
                status="withdrawn" if version.id in hopeless else status or None,
            )
    ruleset = tournaments[0].ruleset
    games = len(counted.results.deals)
    ranked = _ranked(str(ruleset), games, rows, counted.results, ratings)
    caveats = [*[_PURE_LUCK] * ruleset.pure_luck, *ranked.caveats]
    any_withdrawn = any(row.status == "withdrawn" for row in rows.values())
    seats = seat_advantage(counted.results) if games else []
    return replace(
        ranked,
        ruleset=str(ruleset),
        tournaments=[one.id for one in tournaments],
        notes=[*caveats, *[_WITHDRAWN] * any_withdrawn, *_params([last[one] for one in rows]), *_warnings(tournaments)],
        caveats=caveats,
        seats=[SeatAdvantage(*(round(figure, 3) for figure in seat)) for seat in seats],
    )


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
    seated = results.players >= 0
    ranks = np.where(seated, results.ranks, np.inf)
    first = ranks == ranks.min(axis=1, keepdims=True)
    shares = first / first.sum(axis=1, keepdims=True) * weights[:, None]
    wins = np.bincount(results.players[seated], shares[seated], results.count)
    ordered = np.sort(results.players, axis=1)
    distinct = np.diff(ordered, axis=1, prepend=-1) != 0
    games = np.bincount(ordered[distinct], weights[np.nonzero(distinct)[0]], results.count)
    rows = {
        player: Row(bot=name, games=round(games[player]), wins=round(float(wins[player]), 6))
        for player, name in enumerate(names)
    }
    return _ranked(title, round(weights.sum()), rows, results, ratings)


def _anchored(anchor: Anchor | None, players: dict[str, int]) -> tuple[int, float] | None:
    if anchor is None:
        return None
    names = (
        [anchor.name] if anchor.name in players else [one for one in players if name_key(one) == name_key(anchor.name)]
    )
    if not names:
        raise BadInputError(f"{setting('anchor')}: {unknown('bot', anchor.name, players)}")
    return players[names[0]], anchor.elo


def _before_last_tournament(counted: Tally, now: Ratings, anchor: tuple[int, float] | None) -> NDArray[np.float64]:
    """The earlier ratings, on today's scale: newcomers move the mean, and that is no change in anybody's strength."""
    if len(counted.ends) < 2:
        return np.full(len(now.elo), np.nan)
    before = fit(head_to_head(counted.results) - head_to_head(counted.rows(*counted.ends[-2:])))
    shift = now.elo - before
    if anchor and np.isfinite(shift[anchor[0]]):
        return before + float(shift[anchor[0]])
    for group in set(now.group[np.isfinite(shift)]):
        before[now.group == group] += np.nanmean(shift[now.group == group])
    return before


def _ranked(title: str, games: int, rows: dict[int, Row], results: Results, ratings: Ratings) -> Standings:
    """`rows` are by the players' numbers in the results."""
    group, elo = ratings.group.tolist(), np.nan_to_num(ratings.elo).round(6).tolist()
    withdrawn = {one for one in rows if rows[one].status == "withdrawn"}
    order = sorted(
        rows, key=lambda one: (one in withdrawn, group[one] < 0, group[one], -elo[one], name_key(rows[one].bot))
    )
    rated = [one for one in order if group[one] >= 0]
    numbers = {one: number for number, one in enumerate(dict.fromkeys(group[one] for one in rated), 1)}
    for player in rated:
        rating, low, high = (_rounded(figure[player], 3) for figure in (ratings.elo, ratings.low, ratings.high))
        rows[player] = replace(rows[player], group=numbers[group[player]], elo=rating, low=low, high=high)
    ranked = [one for one in rated if one not in withdrawn]
    groups: dict[int, list[int]] = {}
    for place, (player, (best, worst)) in enumerate(zip(ranked, ratings.rank_ranges(ranked), strict=True)):
        better = groups.setdefault(group[player], [])
        follower = next((one for one in ranked[place + 1 : place + 2] if group[one] == group[player]), None)
        rows[player] = replace(
            rows[player],
            rank=rows[better[-1]].rank if better and elo[better[-1]] == elo[player] else len(better) + 1,
            best_rank=best,
            worst_rank=worst,
            level_with_next=follower is not None and not ratings.apart(player, follower),
        )
        better.append(player)
    caveats = []
    if len(groups) > 1:
        caveats.append("These groups never met, so ratings and ranks compare only within a group.")
        for number, members in enumerate(groups.values(), 1):
            caveats.append(f"Group {number}: {', '.join(rows[one].bot for one in members)}.")
    return Standings(
        title=title,
        games=games,
        rows=[rows[player] for player in order],
        notes=list(caveats),
        caveats=caveats,
        head_to_head=head_to_head(results)[np.ix_(order, order)],
    )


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


def _rounded(value: float, digits: int) -> float | None:
    return None if np.isnan(value) else round(float(value), digits) + 0.0  # The sum turns -0.0 into 0.0.


def _ratio(total: float, count: float, digits: int) -> float | None:
    return _rounded(total / count, digits) if count else None
