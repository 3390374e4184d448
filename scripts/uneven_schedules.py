"""Simulated tables whose bots did not all meet alike, held against the order of a full round-robin."""

from collections.abc import Callable
from functools import partial

import numpy as np

from arena.ratings.bradley_terry import ELO
from arena.ratings.matrices import Floats
from scripts.simulated_season import Season, World

Generator = np.random.Generator
BOTS = 10
GAMES = 4000  # In a night at two seats. A night at four has half as many.


def _leads_add_up(rng: Generator) -> World:
    return World.of_elo(rng.normal(0, 100, BOTS))


def _with_matchups(rng: Generator, leads: Floats) -> World:
    """Add these leads, in Elo, to those that follow from the bots' strengths."""
    return World(_leads_add_up(rng).against + leads / 2 / ELO)


def _random_matchups(rng: Generator) -> World:
    leads = np.triu(rng.normal(0, 80, (BOTS, BOTS)), 1)
    return _with_matchups(rng, leads - leads.T)


def _circle_of_styles(rng: Generator) -> World:
    """Return rock, paper and scissors, with styles in between. Neighbouring bots have like styles."""
    styles = np.sort(rng.uniform(0, 2 * np.pi, BOTS))
    return _with_matchups(rng, 150 * np.sin(styles[:, None] - styles))


def _crusher(rng: Generator) -> World:
    """Return a field whose best bot nearly always beats the weak, and loses 35 to 65 against the next two."""
    elo = np.array([0, 140, 110, *rng.normal(0, 15, BOTS - 3)])
    leads = elo[:, None] - elo
    leads[0] = [0, -108, -108, *[800] * (BOTS - 3)]
    leads[:, 0] = -leads[0]
    return _shuffled(rng, leads)


def _upset_at_the_top(rng: Generator) -> World:
    """Return a field in which leads add up, except that the second bot beats the best by 100 Elo."""
    elo = np.array([250, 190, *rng.normal(0, 60, BOTS - 2)])
    leads = elo[:, None] - elo
    leads[0, 1], leads[1, 0] = -100, 100
    return _shuffled(rng, leads)


def _shuffled(rng: Generator, leads: Floats) -> World:
    order = rng.permutation(BOTS)
    return World(leads[np.ix_(order, order)] / 2 / ELO)


def _opponents_cost_alike(rng: Generator) -> World:
    """Return scores in which the later opponents are the harsher."""
    return World(rng.normal(0, 0.5, (BOTS, 1)) - np.sort(rng.normal(0, 0.7, BOTS)), by_score=True)


def _dilemma(rng: Generator) -> World:
    """Return the payoffs of strategies that react to the last move. The later ones are the nastier."""
    after_kind, after_unkind = rng.beta(0.6, 0.4, BOTS).clip(0.01, 0.99), rng.beta(0.4, 0.6, BOTS).clip(0.01, 0.99)
    order = np.argsort(-after_kind - after_unkind)
    base, slope = after_unkind[order, None], (after_kind - after_unkind)[order, None]
    kind = (base + slope * base.T) / (1 - slope * slope.T)  # How often the row's bot cooperates with the column's.
    payoffs = 3 * kind * kind.T + 5 * (1 - kind) * kind.T + (1 - kind) * (1 - kind.T)
    return World(4 * payoffs, by_score=True)


WORLDS: dict[str, Callable[[Generator], World]] = {
    "By place, leads add up": _leads_add_up,
    "By place, random matchups": _random_matchups,
    "By place, a circle of styles": _circle_of_styles,
    "By place, the best only crushes the weak": _crusher,
    "By place, the second beats the best": _upset_at_the_top,
    "By score, opponents cost all alike": _opponents_cost_alike,
    "By score, the prisoner's dilemma": _dilemma,
}


def _two_fields(season: Season, games: int) -> range:
    season.play(games, "round-robin", range(7))
    season.play(games, "round-robin", range(3, BOTS))
    return range(BOTS)


def _short_night(season: Season, games: int) -> range:
    season.play(2 * games, "round-robin", range(7))
    season.play(games // 8, "round-robin")
    return range(BOTS)


def _new_versions(season: Season, games: int) -> range:
    """The last three bots replace the first three, which are no longer listed."""
    _two_fields(season, games)
    return range(3, BOTS)


def _gauntlet(season: Season, games: int) -> range:
    season.play(games, "gauntlet", [4, *range(4), *range(5, BOTS)])
    return range(BOTS)


def _everybody(pairing: str, season: Season, games: int) -> range:
    season.play(games if pairing == "ladder" else 10 * games, pairing)  # The others end after their rounds.
    return range(BOTS)


SCHEDULES: dict[str, Callable[[Season, int], range] | int] = {  # A number is the podium of a ladder.
    "Two fields": _two_fields,
    "A short night": _short_night,
    "New versions": _new_versions,
    "Gauntlet": _gauntlet,
    "Swiss": partial(_everybody, "swiss"),
    "Knockout": partial(_everybody, "knockout"),
    "Ladder": partial(_everybody, "ladder"),
    "Podium 1": 1,
    "Podium 3": 3,
}


def is_exempt(world: str, schedule: str) -> bool:
    """Return whether the games cannot show the matchups: by place, a gauntlet's opponents do not meet each other."""
    return schedule == "Gauntlet" and world.startswith("By place") and WORLDS[world] is not _leads_add_up


def trial(world: str, seats: int, schedule: str, number: int) -> tuple[float, bool]:
    """Return the share of rank ranges that hold the true rank, and whether a wrong podium is called settled.

    A ladder with a podium calls it settled by stopping. Any other table does so by giving its first bot the range 1.
    """
    rng = np.random.default_rng([seats, number, *world.encode(), *schedule.encode()])
    season, games, plan = Season(WORLDS[world](rng), rng, seats), 2 * GAMES // seats, SCHEDULES[schedule]
    has_stopped = isinstance(plan, int) and season.play(2 * games, "ladder", podium=plan) < 2 * games
    field, podium = (range(BOTS), plan) if isinstance(plan, int) else (plan(season, games), 1)
    ratings, truth = season.ratings(list(field)), season.world.true_order(field, seats)
    ranges = ratings.rank_ranges(truth)
    is_settled = has_stopped if isinstance(plan, int) else (1, 1) in ranges
    is_wrong = sorted(field, key=lambda bot: -ratings.value[bot])[:podium] != truth[:podium]
    held = np.mean([best <= rank <= worst for rank, (best, worst) in enumerate(ranges, 1)])
    return float(held), is_settled and is_wrong
