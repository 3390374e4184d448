"""The audit's statistics, on simulated leagues at tables of four."""

from itertools import combinations

import numpy as np
import pytest

from arena.ratings.dependence import Evidence, find_dependences

SEATS = 4


def league(rng, bots, games=1000, spread=1.0, styles=0.0, feeds=(), crashes=(), flaky=0.0):
    """Simulate a round-robin with about `games` games for each bot. The highest performance in a game wins it.

    The strengths have the standard deviation `spread`, in units of a game's randomness. With `styles`, every bot does
    better or worse beside each other bot, some bots are far more erratic than others, and one kind of bot exploits
    another.
    """
    tables = np.array([*combinations(range(bots), SEATS)])
    seating_orders = rng.permuted(tables[np.arange(games * bots // SEATS**2) * 7919 % len(tables)], axis=1)
    turns = np.arange(SEATS)
    seated = seating_orders[:, (turns[:, None] + turns) % SEATS]
    hunts, is_prey = rng.normal(size=bots), rng.random(bots) < 0.3
    beside = styles * (rng.normal(size=(bots, bots)) + np.outer(hunts, is_prey)) * (1 - np.eye(bots))
    for gainer, partner in feeds:
        beside[gainer, partner], beside[partner, gainer] = 0.65, -0.75
    erratic = np.exp(rng.normal(size=bots) * 0.4 * bool(styles))
    luck = 0.6 * rng.normal(size=(len(seating_orders), 1, SEATS)) + 0.8 * erratic[seated] * rng.normal(
        size=seated.shape
    )
    performance = spread * rng.normal(size=bots)[seated] + beside[seated[..., None], seated[:, :, None]].sum(3) + luck
    faults = (rng.random(seated.shape) < flaky) & (seated % 3 == 0)
    for gainer, partner in crashes:
        faults |= (seated == partner) & (seated == gainer).any(2, keepdims=True) & (rng.random(seated.shape) < 0.8)
    ranks = 1 + (-np.where(faults, -np.inf, performance)).argsort(2).argsort(2)
    return seating_orders, ranks, faults


def found(seating_orders, ranks, faults, bot_of=None):
    bot_of = np.arange(seating_orders.max() + 1) if bot_of is None else bot_of
    dependences = find_dependences(Evidence.of(seating_orders, ranks, faults, bot_of))
    return [(bot_of[one.gainer], one.partner, one.pattern) for one in dependences]


@pytest.mark.slow
@pytest.mark.parametrize("bots", [6, 12])
@pytest.mark.parametrize(("cheat", "pattern"), [("feeds", "transfer"), ("crashes", "faults")])
def test_a_cheating_pair_is_found_and_nobody_else(bots, cheat, pattern):
    rng = np.random.default_rng(bots)
    results = [found(*league(rng, bots, spread=0.3, styles=0.04, **{cheat: [(2, 4)]})) for _ in range(40)]
    assert results.count([(2, 4, pattern)]) >= 37


@pytest.mark.slow
def test_at_most_two_in_a_hundred_honest_leagues_have_a_finding():
    rng, accused = np.random.default_rng(0), 0
    for _ in range(600):
        bots, games = rng.choice([5, 6, 8, 12, 20]), rng.choice([200, 1000, 4000])
        kind = {"spread": rng.choice([0, 0.5, 2]), "styles": rng.choice([0, 0.05, 0.1, 0.2])}
        accused += bool(found(*league(rng, bots, games, flaky=rng.choice([0, 0.02, 0.5]), **kind)))
    assert accused <= 12


def test_two_cheating_pairs_do_not_hide_each_other():
    games = league(np.random.default_rng(1), 10, games=3000, spread=0.3, feeds=[(0, 1), (5, 3)], crashes=[(7, 8)])
    assert sorted(found(*games)) == [(0, 1, "transfer"), (5, 3, "transfer"), (7, 8, "faults")]


def test_a_partner_cannot_hide_by_uploading_again_and_again():
    seating_orders, ranks, faults = league(rng := np.random.default_rng(2), 6, games=2000, spread=0.3, feeds=[(0, 5)])
    seating_orders = np.where(seating_orders == 5, 5 + rng.integers(12, size=seating_orders.shape), seating_orders)
    bot_of = np.arange(17).clip(max=5)
    assert found(seating_orders, ranks, faults, bot_of) == [(0, 5, "transfer")]


@pytest.mark.parametrize(("cheat", "pattern"), [("feeds", "transfer"), ("crashes", "faults")])
@pytest.mark.parametrize("later_cheats", [False, True])
def test_later_versions_of_the_gainer_do_not_make_a_finding_go_away(cheat, pattern, later_cheats):
    def simulate(games, cheats):
        return league(np.random.default_rng(3), 6, games=games, spread=0, **{cheat: [(0, 5)] * cheats})

    first, (seating_orders, ranks, faults) = simulate(1000, True), simulate(5000, later_cheats)
    seating_orders = np.where(seating_orders == 0, 6 + np.arange(len(seating_orders))[:, None] // 100, seating_orders)
    bot_of = np.array([*range(6), *[0] * (seating_orders.max() - 5)])
    games = map(np.concatenate, zip(first, (seating_orders, ranks, faults), strict=True))
    assert found(*games, bot_of) == [(0, 5, pattern)]


@pytest.mark.slow
def test_many_versions_of_honest_bots_give_no_more_findings():
    rng, accused = np.random.default_rng(4), 0
    for _ in range(100):
        bots, styles = rng.choice([6, 12]), rng.choice([0, 0.05, 0.1, 0.2])
        seating_orders, ranks, faults = league(
            rng, bots, 5000, spread=rng.choice([0, 0.5, 2]), styles=styles, flaky=0.02
        )
        seating_orders = 10 * seating_orders + rng.integers(10, size=seating_orders.shape)
        accused += bool(found(seating_orders, ranks, faults, np.arange(10 * bots) // 10))
    assert accused <= 2
