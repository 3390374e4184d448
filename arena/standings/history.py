"""Ratings over time: what the standings said after each tournament, on today's scale."""

from collections.abc import Mapping
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.league.tournaments import StoredTournament
from arena.ratings import Pairs
from arena.ratings.bradley_terry import fit
from arena.ratings.groups import find_groups
from arena.ratings.intervals import rough_errors
from arena.ratings.matrices import Floats, Integers, Matrix
from arena.ratings.threads import map_in_threads
from arena.standings.rated import RatedGames

_FEWEST_POINTS, _MOST_POINTS = 8, 40
_MOST_PAIRS = 20_000_000  # In all the fits together. A long season gets fewer points.
_WITHIN = 0.1  # Elo.
# A version is vague if its error against its bot's present one is over this much Elo, and over so many times the usual
# error between two bots of today.
_LOOSE_ELO, _LOOSE_TIMES = 50, 2.5


class History(NamedTuple):
    tournaments: list[StoredTournament]
    elo: dict[str, list[float | None]]  # By bot, after each of them: that of the version that it had by then.
    has_gaps: bool = False  # Some versions are too loosely tied to today's to be put on its scale.


def rating_history(rated: RatedGames, played: Mapping[str, Mapping[int, int]]) -> History:
    """`played` has each bot's version by tournament.

    It is empty for a table that is ranked by score, whose order a chart of Elo would belie.
    """
    tournaments, games = rated.tournaments, rated.tally
    if len(tournaments) < 2 or rated.scores:
        return History([], {name: [] for name in played})
    pairs = sum(len(group.pairs.first) for group in games.results.groups)
    points = min(len(tournaments), _MOST_POINTS, max(_FEWEST_POINTS, _MOST_PAIRS // max(pairs, 1)))
    places = np.linspace(0, len(tournaments) - 1, points).round().astype(int).tolist()
    players = _players_then(rated, played, places)

    def ratings_at(point: int, wins: Matrix) -> Floats:
        field = np.isin(np.arange(games.results.count), players[:, point])
        groups = [rated.elo.matchups._replace(field=field).weigh(group) for group in find_groups(Pairs.of(wins))]
        return _on_todays_scale(fit(groups, rated.elo.value, _WITHIN), rated)

    wins = accumulate(games.results_of(done + 1, place + 1).wins for done, place in pairwise([-1, *places[:-1]]))
    earlier = map_in_threads(lambda one: ratings_at(*one), enumerate(wins), games.results.count)
    columns = [elo[own] for elo, own in zip(chain(earlier, [rated.elo.value]), players.T, strict=True)]
    lines = np.where(players < 0, np.nan, np.column_stack(columns))
    loose = _is_loose(rated, players, np.array([rated.current[name] for name in played], np.intp)) & np.isfinite(lines)
    drawn = [[None if np.isnan(elo) else elo for elo in line] for line in np.where(loose, np.nan, lines).tolist()]
    return History([tournaments[place] for place in places], dict(zip(played, drawn, strict=True)), bool(loose.any()))


def _players_then(rated: RatedGames, played: Mapping[str, Mapping[int, int]], places: list[int]) -> Integers:
    """By bot, after each of these tournaments: its version's player, or -1 before it had one."""
    numbers = {version.id: player for player, version in rated.versions.items()}
    players = np.full((len(played), len(places)), -1)
    for row, versions in zip(players, played.values(), strict=True):
        own = [(place, versions[one.id]) for place, one in enumerate(rated.tournaments) if one.id in versions]
        latest = np.searchsorted([place for place, _ in own], places, "right")
        row[:] = [numbers[own[count - 1][1]] if count else -1 for count in latest]
    return players


def _on_todays_scale(elo: Floats, rated: RatedGames) -> Floats:
    """Newcomers move the mean, and that is no change in anybody's strength."""
    shift, groups = rated.elo.value - elo, rated.elo.group + 1
    known = np.isfinite(shift)
    counts, totals = (np.bincount(groups, figures) for figures in (known, np.where(known, shift, 0)))
    return np.asarray(elo + (totals / np.maximum(counts, 1))[groups], float)


def _is_loose(rated: RatedGames, players: Integers, today: Integers) -> NDArray[np.bool_]:
    """For each of `players`, whose rows are the bots of `today`."""
    now = today.repeat(players.shape[1])
    then = np.where(players.ravel() < 0, now, players.ravel())
    if np.array_equal(then, now):
        return np.zeros(players.shape, bool)
    first, second = np.concatenate([then, today[1:]]), np.concatenate([now, today[:-1]])
    errors, rivals = np.split(rough_errors(rated.tally.results, rated.elo.value, first, second), [len(then)])
    usual = np.median(rivals[np.isfinite(rivals)]) if np.isfinite(rivals).any() else 0
    errors = np.where(rated.elo.group[now] < 0, 0, errors).reshape(players.shape)  # One that has yet to play.
    vague = errors > max(_LOOSE_ELO, _LOOSE_TIMES * usual)
    # A loose tie blurs most of the field alike. One vague version is likelier a hopeless one, and worth showing.
    return np.asarray(np.isinf(errors) | vague & (2 * vague.sum(axis=0) > (players >= 0).sum(axis=0)))
