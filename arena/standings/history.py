"""Ratings over time: each bot's rating after each tournament, on the scale of the present standings."""

from collections.abc import Mapping
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.league.tournaments import StoredTournament
from arena.ratings import Pairs
from arena.ratings.bradley_terry import fit
from arena.ratings.intervals import approximate_standard_errors
from arena.ratings.matrices import Floats, Integers, Matrix
from arena.ratings.pairs import find_groups
from arena.ratings.threads import map_in_threads
from arena.standings.rated import RatedGames

_MIN_HISTORY_POINTS, _MAX_HISTORY_POINTS = 8, 40
_MAX_PAIRS_IN_ALL_FITS = 20_000_000  # A history with more pairs of players than this gets fewer points.
_FIT_TOLERANCE_ELO = 0.1
# An earlier version's rating is uncertain if its standard error against the bot's present version exceeds both limits.
# The second is a multiple of the usual error between two present bots.
_MAX_VERSION_ERROR_ELO, _MAX_MULTIPLE_OF_USUAL_ERROR = 50, 2.5


class History(NamedTuple):
    """Each bot's rating after each of a series of tournaments, for the chart of ratings over time."""

    tournaments: list[StoredTournament]
    elo: dict[str, list[float | None]]  # By bot: the rating, after each tournament, of the version that it had then.
    has_gaps: bool = False  # True if some versions are left out, because too few games link them to the present ones.


def rating_history(rated: RatedGames, played: Mapping[str, Mapping[int, int]]) -> History:
    """Compute each bot's rating after each tournament, or after evenly spaced tournaments if there are many.

    `played` maps each bot to its version id in each tournament. The history is empty for standings that are ranked by
    score, because a chart of Elo could contradict their order.
    """
    tournaments, games = rated.tournaments, rated.tally
    if len(tournaments) < 2 or rated.scores:
        return History([], {name: [] for name in played})
    pairs = sum(len(group.pairs.first) for group in games.results.groups)
    points = min(
        len(tournaments), _MAX_HISTORY_POINTS, max(_MIN_HISTORY_POINTS, _MAX_PAIRS_IN_ALL_FITS // max(pairs, 1))
    )
    places = np.linspace(0, len(tournaments) - 1, points).round().astype(int).tolist()
    players = _player_of_each_bot_over_time(rated, played, places)

    def ratings_at(point: int, wins: Matrix) -> Floats:
        field = np.isin(np.arange(games.results.count), players[:, point])
        groups = [rated.elo.matchups._replace(field=field).weigh(group) for group in find_groups(Pairs.of(wins))]
        return _shift_to_present_scale(fit(groups, rated.elo.value, _FIT_TOLERANCE_ELO), rated)

    wins = accumulate(games.results_of(done + 1, place + 1).wins for done, place in pairwise([-1, *places[:-1]]))
    earlier = map_in_threads(lambda one: ratings_at(*one), enumerate(wins), games.results.count)
    columns = [elo[own] for elo, own in zip(chain(earlier, [rated.elo.value]), players.T, strict=True)]
    lines = np.where(players < 0, np.nan, np.column_stack(columns))
    weakly_linked = _mark_weakly_linked_versions(
        rated, players, np.array([rated.current[name] for name in played], np.intp)
    ) & np.isfinite(lines)
    drawn = [
        [None if np.isnan(elo) else elo for elo in line] for line in np.where(weakly_linked, np.nan, lines).tolist()
    ]
    return History(
        [tournaments[place] for place in places], dict(zip(played, drawn, strict=True)), bool(weakly_linked.any())
    )


def _player_of_each_bot_over_time(
    rated: RatedGames, played: Mapping[str, Mapping[int, int]], places: list[int]
) -> Integers:
    """Return the player that each bot had after each tournament in `places`, or -1 before the bot first played."""
    numbers = {version.id: player for player, version in rated.versions.items()}
    players = np.full((len(played), len(places)), -1)
    for row, versions in zip(players, played.values(), strict=True):
        own = [(place, versions[one.id]) for place, one in enumerate(rated.tournaments) if one.id in versions]
        latest = np.searchsorted([place for place, _ in own], places, "right")
        row[:] = [numbers[own[count - 1][1]] if count else -1 for count in latest]
    return players


def _shift_to_present_scale(elo: Floats, rated: RatedGames) -> Floats:
    """Shift earlier ratings, group by group, so that on average they match the same players' present ratings.

    Without this, newcomers would move the mean, and seem to change every other bot's strength.
    """
    shift, groups = rated.elo.value - elo, rated.elo.group + 1
    known = np.isfinite(shift)
    counts, totals = (np.bincount(groups, figures) for figures in (known, np.where(known, shift, 0)))
    return np.asarray(elo + (totals / np.maximum(counts, 1))[groups], float)


def _mark_weakly_linked_versions(rated: RatedGames, players: Integers, today: Integers) -> NDArray[np.bool_]:
    """Mark the earlier versions that too few games link to their bot's present version to be charted beside it.

    `players` has a row for each bot, and `today` has each bot's present player.
    """
    now = today.repeat(players.shape[1])
    then = np.where(players.ravel() < 0, now, players.ravel())
    if np.array_equal(then, now):
        return np.zeros(players.shape, bool)
    first, second = np.concatenate([then, today[1:]]), np.concatenate([now, today[:-1]])
    errors, rivals = np.split(
        approximate_standard_errors(rated.tally.results, rated.elo.value, first, second), [len(then)]
    )
    usual = np.median(rivals[np.isfinite(rivals)]) if np.isfinite(rivals).any() else 0
    # A bot that has not played yet has no error.
    errors = np.where(rated.elo.group[now] < 0, 0, errors).reshape(players.shape)
    uncertain = errors > max(_MAX_VERSION_ERROR_ELO, _MAX_MULTIPLE_OF_USUAL_ERROR * usual)
    # A weak link makes most of the field uncertain. A single uncertain version is more likely a very weak one, which is
    # worth showing.
    return np.asarray(np.isinf(errors) | uncertain & (2 * uncertain.sum(axis=0) > (players >= 0).sum(axis=0)))
