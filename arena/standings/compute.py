"""The standings as data: ratings joined with what else is known of each bot."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from arena.errors import BadInputError, unknown
from arena.league.bots import Version
from arena.league.database import LeagueDatabase
from arena.league.rulesets import StoredRuleset
from arena.league.tournaments import StoredTournament, entries
from arena.ratings import Ratings, Results, fit, head_to_head, rate, seat_advantage
from arena.standings.selection import Anchor
from arena.standings.tally import Tally, tally
from arena.text import name_key


@dataclass(frozen=True)
class Row:
    """The figures of an unrated bot are None, and so are those that results from elsewhere do not have."""

    player: int  # Its number in the results.
    bot: str
    games: int
    wins: float
    version: Version | None = None
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    level_with_next: bool = False  # It cannot be told apart from the next row.
    group: int | None = None
    elo: float | None = None
    low: float | None = None
    high: float | None = None
    change: float | None = None
    mean_score: float | None = None
    move_seconds: float | None = None
    faults: int = 0  # In all its games, rated or not.
    status: str = ""  # "withdrawn", "retired" or "replaced".


@dataclass(frozen=True)
class Standings:
    title: str
    games: int  # Rated ones.
    rows: list[Row]
    head_to_head: NDArray[np.float64]  # How often a row placed above another, with a tie as a half.
    ruleset: StoredRuleset | None = None
    tournaments: Sequence[StoredTournament] = ()
    seats: Sequence[tuple[float, float, float]] = ()  # Each seat's Elo above the average seat, with its interval.
    above: list[str] = field(default_factory=list)  # Sentences to read before the table,
    below: list[str] = field(default_factory=list)  # and after it.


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

    fixed = _anchored(anchor, latest)
    ratings = rate(counted.results, anchor=fixed)
    before = _before_last_tournament(counted, ratings, fixed)
    rows = []
    for player, entry in last.items():
        version = entry.version
        is_latest = latest[version.name] == player
        if is_latest or all_versions:
            change = (
                ratings.elo[player] - before[earlier[version.name]] if is_latest and version.name in earlier else np.nan
            )
            status = "withdrawn" if entry.withdrawn else "replaced" if not is_latest else "retired" * version.retired
            row = Row(player, version.name, int(counted.games[player]), float(counted.wins[player]), version)
            rows.append(
                replace(
                    row,
                    change=_number(change),
                    mean_score=_ratio(counted.score[player], counted.seats[player]),
                    move_seconds=_ratio(counted.seconds[player], counted.decisions[player]),
                    faults=faults[version.id],
                    status=status,
                )
            )
    ruleset = tournaments[0].ruleset
    games = len(counted.results.deals)
    ranked = _ranked(str(ruleset), games, rows, counted.results, ratings)
    if ruleset.pure_luck:
        ranked.above.insert(
            0, "This is a game of pure luck: no bot has a choice to make, so only faults can set them apart."
        )
    if any(row.status == "withdrawn" for row in rows):
        ranked.below.append("A withdrawn bot kept failing. Its games of that tournament are listed, but not rated.")
    ranked.below.extend(_warnings(tournaments))
    seats = seat_advantage(counted.results) if games else []
    return replace(ranked, ruleset=ruleset, tournaments=tournaments, seats=seats)


def outside_standings(
    title: str, names: Sequence[str], results: Results, prior: float, anchor: Anchor | None
) -> Standings:
    """Of results from elsewhere."""
    fixed = _anchored(anchor, {name: player for player, name in enumerate(names)})
    ratings = rate(results, prior, fixed)
    weights = np.ones(len(results.deals)) if results.weights is None else results.weights
    seated = results.players >= 0
    ranks = np.where(seated, results.ranks, np.inf)
    first = ranks == ranks.min(axis=1, keepdims=True)
    shares = first / first.sum(axis=1, keepdims=True) * weights[:, None]
    wins = np.bincount(results.players[seated], shares[seated], results.count)
    ordered = np.sort(results.players, axis=1)
    distinct = np.diff(ordered, axis=1, prepend=-1) != 0
    games = np.bincount(ordered[distinct], weights[np.nonzero(distinct)[0]], results.count)
    rows = [Row(player, name, round(games[player]), float(wins[player])) for player, name in enumerate(names)]
    return _ranked(title, round(weights.sum()), rows, results, ratings)


def _anchored(anchor: Anchor | None, players: dict[str, int]) -> tuple[int, float] | None:
    if anchor is None:
        return None
    names = (
        [anchor.name] if anchor.name in players else [one for one in players if name_key(one) == name_key(anchor.name)]
    )
    if not names:
        raise BadInputError(f"--anchor: {unknown('bot', anchor.name, players)}")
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


def _ranked(title: str, games: int, rows: list[Row], results: Results, ratings: Ratings) -> Standings:
    group, elo = ratings.group.tolist(), np.nan_to_num(ratings.elo).round(6).tolist()
    rows = sorted(rows, key=lambda row: (group[row.player] < 0, group[row.player], -elo[row.player], name_key(row.bot)))
    order = [row.player for row in rows]
    groups: dict[int, list[Row]] = {}
    for place, (row, plausible) in enumerate(zip(rows, ratings.rank_ranges(order), strict=True)):
        player = row.player
        if group[player] >= 0:
            better = groups.setdefault(group[player], [])
            follower = next((one for one in order[place + 1 : place + 2] if group[one] == group[player]), None)
            rows[place] = replace(
                row,
                rank=better[-1].rank if better and elo[better[-1].player] == elo[player] else len(better) + 1,
                rank_range=plausible,
                level_with_next=follower is not None and not ratings.apart(player, follower),
                group=len(groups),
                elo=float(ratings.elo[player]),
                low=float(ratings.low[player]),
                high=float(ratings.high[player]),
            )
            better.append(rows[place])
    above = []
    if len(groups) > 1:
        above.append("These groups never met, so ratings and ranks compare only within a group.")
        above += (f"Group {one[0].group}: {', '.join(row.bot for row in one)}." for one in groups.values())
    return Standings(title, games, rows, head_to_head(results)[np.ix_(order, order)], above=above)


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


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _ratio(total: float, count: float) -> float | None:
    return float(total / count) if count else None
