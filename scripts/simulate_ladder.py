"""Measures what a ladder gains over a round-robin, with the real pairings and ratings and simulated games.

docs/measurements.md has its figures.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from tabulate import tabulate

from arena.ratings import EloRatings
from arena.ratings.matrices import Floats
from scripts.simulated_season import Season, World

SEATS, BOTS, NEW_BOTS, PODIUM = 4, 30, 3, 3
SPREAD = 100  # The standard deviation of the bots' Elo.
LADDER_GAMES = (4, 1000), (4, 4000), (2, 4000), (2, 16_000)  # By seats. A round-robin gets three times as many.
KNOWN_GAMES, SHORT_GAMES = 8000, 600


def season_of(elo: Floats, rng: np.random.Generator, seats: int = SEATS) -> Season:
    return Season(World.of_elo(elo), rng, seats)


def play(season: Season, games: int, ladder: bool, podium: int | None = None) -> int:
    options = {"podium": podium} if podium and ladder else {}
    return season.play(games, "ladder" if ladder else "round-robin", (), **options)


def covered(elo: Floats, season: Season) -> tuple[EloRatings, Floats]:
    """Return the ratings, and whether each interval holds the truth."""
    ratings = season.ratings()
    assert isinstance(ratings, EloRatings)
    truth = elo + np.mean((ratings.value - elo)[~ratings.blurred])
    return ratings, np.asarray((ratings.low <= truth) & (truth <= ratings.high), float)


def podium_trial(games: int, ladder: bool, seats: int, trial: int) -> list[float]:
    """Whether the podium is exactly right, the share of intervals that hold the truth, and that of the podium's."""
    rng = np.random.default_rng([1, trial])
    play(season := season_of(elo := rng.normal(0, SPREAD, BOTS), rng, seats), games, ladder, PODIUM)
    ratings, held = covered(elo, season)
    first = np.argsort(-ratings.value)[:PODIUM]
    return [100 * np.array_equal(first, np.argsort(-elo)[:PODIUM]), 100 * held.mean(), 100 * held[first].mean()]


def newcomers_trial(games: int, ladder: bool, podium: int | None, trial: int) -> list[float]:
    """The mean width of the new versions' intervals, the share of all intervals that hold the truth, and of theirs."""
    rng = np.random.default_rng([2, trial])
    season = season_of(elo := rng.normal(0, SPREAD, BOTS + NEW_BOTS), rng)
    season.play(KNOWN_GAMES, "round-robin", range(BOTS))
    play(season, games, ladder, podium)
    ratings, held = covered(elo, season)
    return [(ratings.high - ratings.low)[BOTS:].mean(), 100 * held.mean(), 100 * held[BOTS:].mean()]


def short_trial(podium: int | None, trial: int) -> list[float]:
    """A class's first night, at two seats. The share of intervals that hold the truth, and how Elo is stretched."""
    rng = np.random.default_rng([4, trial])
    play(season := season_of(elo := rng.normal(0, SPREAD, BOTS), rng, 2), SHORT_GAMES, True, podium)
    ratings, held = covered(elo, season)
    return [100 * held.mean(), 100 * np.polyfit(elo, ratings.value, 1)[0]]


def tie_trial(games: int, trial: int) -> list[float]:
    """Whether a ladder calls the first place settled, though the best two are equal."""
    season = season_of(np.array([200.0, 200, 0, 0, 0, 0]), np.random.default_rng([3, trial]))
    return [100 * (play(season, games, True, 1) < games)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    with ProcessPoolExecutor() as pool:

        def means(trial: Callable[[int], list[float]], count: int = trials) -> list[str]:
            return [f"{mean:.1f}" for mean in np.mean(list(pool.map(trial, range(count), chunksize=10)), axis=0)]

        names = {False: "Round-robin", True: f"Ladder, podium {PODIUM}"}
        nights = [(seats, games, ladder) for seats, games in LADDER_GAMES for ladder in (False, True)]
        rows = [
            [str(seats), names[ladder], f"{games:,}", *means(partial(podium_trial, games, ladder, seats))]
            for seats, few, ladder in nights
            for games in [few if ladder else 3 * few]
        ]
        headers = ["Seats", "Pairing", "Games", "Podium exactly right", "Intervals that hold", "Those of the podium"]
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
