"""Measures what a ladder gains over a round-robin, with the real pairings and ratings and simulated games.

docs/measurements.md has its figures.
"""

import argparse
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from types import SimpleNamespace
from typing import cast

import numpy as np
from tabulate import tabulate

from arena.pairing.ladder import SETTLED_Z, Ladder
from arena.pairing.pairing import Evidence, History, Terms, meetings_among
from arena.pairing.round_robin import RoundRobin
from arena.ratings import EloRatings, Results, rate_players
from arena.ratings.bradley_terry import ELO
from arena.ratings.matrices import Floats

SEATS, BOTS, NEW_BOTS, PODIUM = 4, 30, 3, 3
SPREAD = 100  # The standard deviation of the bots' Elo.
KNOWN_GAMES, SHORT_GAMES = 8000, 600


class Season:
    """Ranks go by strength plus Gumbel luck, under which each pair follows the Elo formula exactly."""

    def __init__(self, elo: Floats, rng: np.random.Generator, seats: int = SEATS) -> None:
        self.elo, self._rng, self._seats = elo, rng, seats
        self.players = self._ranks = np.zeros((0, seats), int)

    def _results(self) -> Results:
        return Results(len(self.elo), self.players, self._ranks, np.arange(len(self.players)) // self._seats)

    def ratings(self) -> EloRatings:
        return rate_players(self._results())

    def evidence(self, field: Sequence[int] = ()) -> Evidence:
        results, field = self._results(), list(field or range(len(self.elo)))
        return Evidence(
            rate_players(results, z=SETTLED_Z, with_errors=True),
            field,
            meetings_among(results, field),
            np.zeros(len(field)),
        )

    def play(self, games: int, ladder: bool, podium: int | None = None, field: Sequence[int] = ()) -> int:
        """Among these bots, or all. Returns the games that it played."""
        field = field or range(len(self.elo))
        terms = Terms(self._seats, [None] * len(field), str(self._rng.random()), endless=True)
        history = cast(History, SimpleNamespace(evidence=lambda _: self.evidence(field)))
        pairing = (Ladder if ladder else RoundRobin)(
            terms._replace(options={"podium": podium} if podium else {}), history
        )
        left, last = games // self._seats, None
        while left and (last := pairing.next_round(range(len(field)), last)):
            laps = range(len(last.tables[0].deals))
            circles = np.array([table.circle for lap in laps for table in last.tables if lap < len(table.deals)][:left])
            circles = np.array(field)[circles]
            seated = np.stack([np.roll(circles, -turn, 1) for turn in range(self._seats)], 1).reshape(-1, self._seats)
            ranks = (-self.elo[seated] / ELO - self._rng.gumbel(size=seated.shape)).argsort().argsort() + 1
            self.players, self._ranks = np.vstack([self.players, seated]), np.vstack([self._ranks, ranks])
            left -= len(circles)
        return (games // self._seats - left) * self._seats

    def covered(self, ratings: EloRatings) -> Floats:
        truth = self.elo + np.mean((ratings.value - self.elo)[~ratings.blurred])
        return np.asarray((ratings.low <= truth) & (truth <= ratings.high), float)


def podium_trial(games: int, ladder: bool, trial: int) -> list[float]:
    """Whether the podium is exactly right, the share of intervals that hold the truth, and that of the podium's."""
    rng = np.random.default_rng([1, trial])
    season = Season(rng.normal(0, SPREAD, BOTS), rng)
    season.play(games, ladder, PODIUM)
    first = np.argsort(-(ratings := season.ratings()).value)[:PODIUM]
    covered = season.covered(ratings)
    return [
        100 * np.array_equal(first, np.argsort(-season.elo)[:PODIUM]),
        100 * covered.mean(),
        100 * covered[first].mean(),
    ]


def newcomers_trial(games: int, ladder: bool, podium: int | None, trial: int) -> list[float]:
    """The mean width of the new versions' intervals, the share of all intervals that hold the truth, and of theirs."""
    rng = np.random.default_rng([2, trial])
    season = Season(rng.normal(0, SPREAD, BOTS + NEW_BOTS), rng)
    season.play(KNOWN_GAMES, False, field=range(BOTS))
    season.play(games, ladder, podium)
    covered = season.covered(ratings := season.ratings())
    return [(ratings.high - ratings.low)[BOTS:].mean(), 100 * covered.mean(), 100 * covered[BOTS:].mean()]


def short_trial(podium: int | None, trial: int) -> list[float]:
    """A class's first night, at two seats. The share of intervals that hold the truth, and how Elo is stretched."""
    rng = np.random.default_rng([4, trial])
    season = Season(rng.normal(0, SPREAD, BOTS), rng, 2)
    season.play(SHORT_GAMES, True, podium)
    ratings = season.ratings()
    return [100 * season.covered(ratings).mean(), 100 * np.polyfit(season.elo, ratings.value, 1)[0]]


def tie_trial(games: int, trial: int) -> list[float]:
    """Whether a ladder calls the first place settled, though the best two are equal."""
    season = Season(np.array([200.0, 200, 0, 0, 0, 0]), np.random.default_rng([3, trial]))
    return [100 * (season.play(games, True, 1) < games)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    with ProcessPoolExecutor() as pool:

        def means(trial: Callable[[int], list[float]], count: int = trials) -> list[str]:
            return [f"{mean:.1f}" for mean in np.mean(list(pool.map(trial, range(count), chunksize=10)), axis=0)]

        names = {False: "Round-robin", True: f"Ladder, podium {PODIUM}"}
        nights = [(games * (1 if ladder else 4), ladder) for games in (1000, 4000) for ladder in (False, True)]
        rows = [[names[ladder], f"{games:,}", *means(partial(podium_trial, games, ladder))] for games, ladder in nights]
        headers = ["Pairing", "Games", "Podium exactly right", "Intervals that hold", "Those of the podium"]
        print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n", flush=True)

        cases = [(names[False], 3000, False, None), ("Ladder", 1000, True, None), (names[True], 1000, True, PODIUM)]
        rows = [
            [name, f"{games:,}", *means(partial(newcomers_trial, games, ladder, podium), trials // 4)]
            for name, games, ladder, podium in cases
        ]
        headers = ["Pairing", "Games", "Width of the new intervals", "Intervals that hold", "Those of the new"]
        print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n", flush=True)
        for name, podium in ("Ladder", None), (names[True], PODIUM):
            held, scale = means(partial(short_trial, podium), trials // 4)
            print(f"{name}, two seats, {SHORT_GAMES} games: {held}% hold, and leads are {scale}% of the true ones.")
        (wrong,) = means(partial(tie_trial, 20_000))
        print(f"A tie for first was called settled within 20,000 games in {wrong}% of trials.")


if __name__ == "__main__":
    main()
