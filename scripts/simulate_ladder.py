"""Measure what a ladder gains over a round-robin, using the real pairings and ratings on simulated games.

docs/measurements.md has the figures.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from tabulate import tabulate

from arena.ratings import EloRatings
from arena.ratings.matrices import Floats
from scripts.simulated_league import SimulatedLeague, World

SEATS, BOTS, NEW_BOTS, PODIUM = 4, 30, 3, 3
ELO_STANDARD_DEVIATION = 100  # The standard deviation of the bots' Elo.
# Each item is a number of seats and a ladder's number of games. A round-robin gets three times as many games.
LADDER_GAMES = (4, 1000), (4, 4000), (2, 4000), (2, 16_000)
KNOWN_GAMES, SHORT_GAMES = 8000, 600


def league_with_elo(elo: Floats, rng: np.random.Generator, seats: int = SEATS) -> SimulatedLeague:
    """Return an empty simulated league whose bots have these true Elo ratings."""
    return SimulatedLeague(World.of_elo(elo), rng, seats)


def play(league: SimulatedLeague, games: int, ladder: bool, podium: int | None = None) -> int:
    """Play a simulated ladder or round-robin of up to `games` games, and return the number that were played."""
    options = {"podium": podium} if podium and ladder else {}
    return league.play(games, "ladder" if ladder else "round-robin", (), **options)


def ratings_and_coverage(elo: Floats, league: SimulatedLeague) -> tuple[EloRatings, Floats]:
    """Return the league's ratings, and for each bot 1 if its interval covers its true Elo, or else 0."""
    ratings = league.ratings()
    assert isinstance(ratings, EloRatings)
    truth = elo + np.mean((ratings.value - elo)[~ratings.is_uncertain])
    return ratings, np.asarray((ratings.low <= truth) & (truth <= ratings.high), float)


def podium_trial(games: int, ladder: bool, seats: int, trial: int) -> list[float]:
    """Simulate one tournament, and return three percentages that measure how well it found the podium.

    They are 100 or 0 for an exactly right podium, the coverage of all the intervals, and the coverage of the podium's
    intervals.
    """
    rng = np.random.default_rng([1, trial])
    play(
        league := league_with_elo(elo := rng.normal(0, ELO_STANDARD_DEVIATION, BOTS), rng, seats), games, ladder, PODIUM
    )
    ratings, held = ratings_and_coverage(elo, league)
    first = np.argsort(-ratings.value)[:PODIUM]
    return [100 * np.array_equal(first, np.argsort(-elo)[:PODIUM]), 100 * held.mean(), 100 * held[first].mean()]


def newcomers_trial(games: int, ladder: bool, podium: int | None, trial: int) -> list[float]:
    """Simulate new bots joining a field that is already rated, and measure their intervals.

    Return the mean width of the new bots' intervals, the percentage coverage of all the intervals, and that of the new
    bots' intervals.
    """
    rng = np.random.default_rng([2, trial])
    league = league_with_elo(elo := rng.normal(0, ELO_STANDARD_DEVIATION, BOTS + NEW_BOTS), rng)
    league.play(KNOWN_GAMES, "round-robin", range(BOTS))
    play(league, games, ladder, podium)
    ratings, held = ratings_and_coverage(elo, league)
    return [(ratings.high - ratings.low)[BOTS:].mean(), 100 * held.mean(), 100 * held[BOTS:].mean()]


def short_trial(podium: int | None, trial: int) -> list[float]:
    """Simulate a short first ladder at two seats, and measure its intervals and its bias.

    Return the percentage coverage of the intervals, and the estimated leads as a percentage of the true ones.
    """
    rng = np.random.default_rng([4, trial])
    play(
        league := league_with_elo(elo := rng.normal(0, ELO_STANDARD_DEVIATION, BOTS), rng, 2), SHORT_GAMES, True, podium
    )
    ratings, held = ratings_and_coverage(elo, league)
    return [100 * held.mean(), 100 * np.polyfit(elo, ratings.value, 1)[0]]


def tie_trial(games: int, trial: int) -> list[float]:
    """Simulate a ladder whose best two bots are equal. Return `[100]` if it calls first place settled, or `[0]`."""
    league = league_with_elo(np.array([200.0, 200, 0, 0, 0, 0]), np.random.default_rng([3, trial]))
    return [100 * (play(league, games, True, 1) < games)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    with ProcessPoolExecutor() as pool:

        def means(trial: Callable[[int], list[float]], count: int = trials) -> list[str]:
            return [f"{mean:.1f}" for mean in np.mean(list(pool.map(trial, range(count), chunksize=10)), axis=0)]

        names = {False: "Round-robin", True: f"Ladder, podium {PODIUM}"}
        tournaments = [(seats, games, ladder) for seats, games in LADDER_GAMES for ladder in (False, True)]
        rows = [
            [str(seats), names[ladder], f"{games:,}", *means(partial(podium_trial, games, ladder, seats))]
            for seats, few, ladder in tournaments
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
