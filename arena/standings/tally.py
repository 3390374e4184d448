"""The rated games of some tournaments, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arena.league.database import LeagueDatabase
from arena.league.deals import count_deals, rated_deals, versions_in
from arena.league.tournaments import StoredTournament
from arena.ratings import Results

_SEAT = np.dtype([("rank", "u1"), ("fault", "?"), ("score", "<f8"), ("seconds", "<f4"), ("decisions", "<u4")])


@dataclass(frozen=True)
class Tally:
    """`results` numbers the players by their place in `versions`. So do the totals, over their rated games."""

    versions: list[int]
    results: Results
    ends: list[int]  # For each tournament, the row of `results` at which its games end.
    games: NDArray[np.float64]
    seats: NDArray[np.float64]  # More than `games` for a bot that took several seats of a game.
    wins: NDArray[np.float64]
    score: NDArray[np.float64]
    seconds: NDArray[np.float64]
    decisions: NDArray[np.float64]

    def rows(self, start: int, stop: int) -> Results:
        whole = self.results
        return Results(whole.count, whole.players[start:stop], whole.ranks[start:stop], whole.deals[start:stop])


def tally(league: LeagueDatabase, tournaments: Sequence[StoredTournament]) -> Tally:
    """The tournaments share a ruleset. Call it while `league.reading()`."""
    size = tournaments[0].ruleset.players
    ids = [one.id for one in tournaments]
    versions = versions_in(league, ids)
    numbers = np.zeros(max(versions) + 1, np.int32)
    numbers[versions] = range(len(versions))
    most = count_deals(league, ids)
    players, ranks = np.empty((most, size, size), np.int32), np.empty((most, size, size), np.uint8)
    labels = np.empty(most, np.int64)
    totals = np.zeros((6, len(versions)))
    places = (np.arange(size)[:, None] + np.arange(size)) % size  # In the circle, by rotation and seat.
    done, ends = 0, []
    for tournament in tournaments:
        for rows in rated_deals(league, tournament.id):
            these = slice(done, done + len(rows))
            labels[these], packed_circles, packed = zip(*rows, strict=True)
            circles = numbers[np.frombuffer(b"".join(packed_circles), "<u4").reshape(-1, size)]
            results = np.frombuffer(b"".join(packed), _SEAT).reshape(-1, size, size)
            players[these], ranks[these] = circles[:, places], results["rank"]
            first = ranks[these] == 1
            ordered = np.sort(circles, axis=1)
            distinct = ordered[np.diff(ordered, axis=1, prepend=-1) != 0]
            totals[0] += size * np.bincount(distinct, minlength=len(versions))
            totals[1] += size * np.bincount(circles.ravel(), minlength=len(versions))
            figures = (
                first / first.sum(axis=2, keepdims=True),
                results["score"],
                results["seconds"],
                results["decisions"],
            )
            seated = players[these].ravel().astype(np.intp)
            for total, figure in zip(totals[2:], figures, strict=True):
                total += np.bincount(seated, figure.ravel(), len(versions))
            done = these.stop
        ends.append(done * size)
    whole = Results(
        len(versions), players[:done].reshape(-1, size), ranks[:done].reshape(-1, size), labels[:done].repeat(size)
    )
    return Tally(versions, whole, ends, *totals)
