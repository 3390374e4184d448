"""Simulations that compare the standings from uneven schedules with the true order of a full round-robin."""

from collections.abc import Callable
from functools import partial

import numpy as np

from arena.ratings.bradley_terry import ELO_PER_LOG_ODDS
from arena.ratings.matrices import Floats
from scripts.simulated_league import SimulatedLeague, World

Generator = np.random.Generator
BOTS = 10
GAMES = 4000  # This is the length of a tournament at two seats. One at four seats has half as many games.


def _make_field_without_matchup_effects(rng: Generator) -> World:
    return World.of_elo(rng.normal(0, 100, BOTS))


def _make_field_with_matchup_effects(rng: Generator, leads: Floats) -> World:
    """Return a field of random strengths, with these pairwise leads in Elo added as matchup effects."""
    return World(_make_field_without_matchup_effects(rng).against + leads / 2 / ELO_PER_LOG_ODDS)


def _make_field_with_random_matchups(rng: Generator) -> World:
    leads = np.triu(rng.normal(0, 80, (BOTS, BOTS)), 1)
    return _make_field_with_matchup_effects(rng, leads - leads.T)


def _make_rock_paper_scissors_field(rng: Generator) -> World:
    """Return a field whose styles beat each other in a cycle, like rock, paper and scissors.

    Bots with neighbouring numbers have similar styles.
    """
    styles = np.sort(rng.uniform(0, 2 * np.pi, BOTS))
    return _make_field_with_matchup_effects(rng, 150 * np.sin(styles[:, None] - styles))


def _make_field_whose_best_bot_only_crushes_weak_ones(rng: Generator) -> World:
    """Return a field whose best bot nearly always beats the weak bots, but loses 35 to 65 against the next two."""
    elo = np.array([0, 140, 110, *rng.normal(0, 15, BOTS - 3)])
    leads = elo[:, None] - elo
    leads[0] = [0, -108, -108, *[800] * (BOTS - 3)]
    leads[:, 0] = -leads[0]
    return _make_shuffled_field_from_leads(rng, leads)


def _make_field_where_second_beats_best(rng: Generator) -> World:
    """Return a field in which leads add up, except that the second bot beats the best by 100 Elo."""
    elo = np.array([250, 190, *rng.normal(0, 60, BOTS - 2)])
    leads = elo[:, None] - elo
    leads[0, 1], leads[1, 0] = -100, 100
    return _make_shuffled_field_from_leads(rng, leads)


def _make_shuffled_field_from_leads(rng: Generator, leads: Floats) -> World:
    order = rng.permutation(BOTS)
    return World(leads[np.ix_(order, order)] / 2 / ELO_PER_LOG_ODDS)


def _make_field_with_additive_opponent_effects(rng: Generator) -> World:
    """Return a field, ranked by score, in which an opponent lowers every bot's score by the same amount.

    Opponents with higher numbers lower it more.
    """
    return World(rng.normal(0, 0.5, (BOTS, 1)) - np.sort(rng.normal(0, 0.7, BOTS)), by_score=True)


def _make_prisoners_dilemma_field(rng: Generator) -> World:
    """Return a field, ranked by score, of prisoner's dilemma strategies that react to the opponent's last move.

    Bots with higher numbers defect more often.
    """
    after_kind, after_unkind = rng.beta(0.6, 0.4, BOTS).clip(0.01, 0.99), rng.beta(0.4, 0.6, BOTS).clip(0.01, 0.99)
    order = np.argsort(-after_kind - after_unkind)
    base, slope = after_unkind[order, None], (after_kind - after_unkind)[order, None]
    kind = (base + slope * base.T) / (1 - slope * slope.T)  # How often the row's bot cooperates with the column's.
    payoffs = 3 * kind * kind.T + 5 * (1 - kind) * kind.T + (1 - kind) * (1 - kind.T)
    return World(4 * payoffs, by_score=True)


WORLDS: dict[str, Callable[[Generator], World]] = {
    "By place, leads add up": _make_field_without_matchup_effects,
    "By place, random matchups": _make_field_with_random_matchups,
    "By place, a circle of styles": _make_rock_paper_scissors_field,
    "By place, the best only crushes the weak": _make_field_whose_best_bot_only_crushes_weak_ones,
    "By place, the second beats the best": _make_field_where_second_beats_best,
    "By score, opponents cost all alike": _make_field_with_additive_opponent_effects,
    "By score, the prisoner's dilemma": _make_prisoners_dilemma_field,
}


def _play_two_overlapping_round_robins(league: SimulatedLeague, games: int) -> range:
    league.play(games, "round-robin", range(7))
    league.play(games, "round-robin", range(3, BOTS))
    return range(BOTS)


def _play_long_then_short_round_robin(league: SimulatedLeague, games: int) -> range:
    league.play(2 * games, "round-robin", range(7))
    league.play(games // 8, "round-robin")
    return range(BOTS)


def _play_tournaments_with_replaced_bots(league: SimulatedLeague, games: int) -> range:
    """Play two tournaments, with three bots replaced in the second, and return the bots that are still listed."""
    _play_two_overlapping_round_robins(league, games)
    return range(3, BOTS)


def _play_gauntlet(league: SimulatedLeague, games: int) -> range:
    league.play(games, "gauntlet", [4, *range(4), *range(5, BOTS)])
    return range(BOTS)


def _play_pairing_among_all_bots(pairing: str, league: SimulatedLeague, games: int) -> range:
    league.play(games if pairing == "ladder" else 10 * games, pairing)  # Other pairings stop after their rounds.
    return range(BOTS)


# A number stands for a ladder with a podium of that size.
SCHEDULES: dict[str, Callable[[SimulatedLeague, int], range] | int] = {
    "Two fields": _play_two_overlapping_round_robins,
    "A short night": _play_long_then_short_round_robin,
    "New versions": _play_tournaments_with_replaced_bots,
    "Gauntlet": _play_gauntlet,
    "Swiss": partial(_play_pairing_among_all_bots, "swiss"),
    "Knockout": partial(_play_pairing_among_all_bots, "knockout"),
    "Ladder": partial(_play_pairing_among_all_bots, "ladder"),
    "Podium 1": 1,
    "Podium 3": 3,
}


def is_exempt(world: str, schedule: str) -> bool:
    """Return whether a case is excused from the bounds, because its games cannot reveal the matchup effects.

    That is so for a gauntlet that is ranked by place, in which the challenger's opponents never meet each other.
    """
    return (
        schedule == "Gauntlet"
        and world.startswith("By place")
        and WORLDS[world] is not _make_field_without_matchup_effects
    )


def trial(world: str, seats: int, schedule: str, number: int) -> tuple[float, bool]:
    """Simulate one schedule, and measure its standings against the true order.

    Return the share of rank ranges that cover the true rank, and whether a wrong podium was called settled. A ladder
    with a podium calls it settled by stopping. Any other schedule does so by giving its first bot the rank range 1 to
    1.
    """
    rng = np.random.default_rng([seats, number, *world.encode(), *schedule.encode()])
    league, games, plan = SimulatedLeague(WORLDS[world](rng), rng, seats), 2 * GAMES // seats, SCHEDULES[schedule]
    has_stopped = isinstance(plan, int) and league.play(2 * games, "ladder", podium=plan) < 2 * games
    field, podium = (range(BOTS), plan) if isinstance(plan, int) else (plan(league, games), 1)
    ratings, truth = league.ratings(list(field)), league.world.true_order(field, seats)
    ranges = ratings.rank_ranges(truth)
    is_settled = has_stopped if isinstance(plan, int) else (1, 1) in ranges
    is_wrong = sorted(field, key=lambda bot: -ratings.value[bot])[:podium] != truth[:podium]
    held = np.mean([best <= rank <= worst for rank, (best, worst) in enumerate(ranges, 1)])
    return float(held), is_settled and is_wrong
