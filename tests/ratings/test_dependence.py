"""The audit's statistics, on simulated leagues at tables of four."""

from itertools import combinations

import numpy as np
import pytest

from arena.ratings.dependence import Evidence, find_dependences

SEATS = 4


def league(rng, bots, games=1000, spread=1.0, styles=0.0, feeds=(), crashes=(), flaky=0.0):
    """A round-robin with about so many `games` for each bot. The highest performance in a game wins it.

    Strengths have this `spread`, in units of a game's luck. With `styles`, every bot does better or worse beside
    each other bot, some bots are far more erratic than others, and one kind of bot preys on another.
    """
    tables = np.array([*combinations(range(bots), SEATS)])
    circles = rng.permuted(tables[np.arange(games * bots // SEATS**2) * 7919 % len(tables)], axis=1)
    turns = np.arange(SEATS)
    seated = circles[:, (turns[:, None] + turns) % SEATS]
    hunts, is_prey = rng.normal(size=bots), rng.random(bots) < 0.3
    beside = styles * (rng.normal(size=(bots, bots)) + np.outer(hunts, is_prey)) * (1 - np.eye(bots))
    for gainer, partner in feeds:
        beside[gainer, partner], beside[partner, gainer] = 0.65, -0.75
    erratic = np.exp(rng.normal(size=bots) * 0.4 * bool(styles))
    luck = 0.6 * rng.normal(size=(len(circles), 1, SEATS)) + 0.8 * erratic[seated] * rng.normal(size=seated.shape)
    performance = spread * rng.normal(size=bots)[seated] + beside[seated[..., None], seated[:, :, None]].sum(3) + luck
    faults = (rng.random(seated.shape) < flaky) & (seated % 3 == 0)
    for gainer, partner in crashes:
        faults |= (seated == partner) & (seated == gainer).any(2, keepdims=True) & (rng.random(seated.shape) < 0.8)
    ranks = 1 + (-np.where(faults, -np.inf, performance)).argsort(2).argsort(2)
    return circles, ranks, faults


def found(circles, ranks, faults, bot_of=None, is_current=None):
    versions = circles.max() + 1
    bot_of = np.arange(versions) if bot_of is None else bot_of
    evidence = Evidence.of(
        circles, ranks, faults, bot_of, np.ones(versions, bool) if is_current is None else is_current
    )
    return [(one.gainer, one.partner, one.pattern) for one in find_dependences(evidence, bot_of.max() + 1)]


@pytest.mark.parametrize("bots", [6, 12])
@pytest.mark.parametrize(("cheat", "pattern"), [("feeds", "transfer"), ("crashes", "faults")])
def test_a_cheating_pair_is_found_and_nobody_else(bots, cheat, pattern):
    rng = np.random.default_rng(bots)
    results = [found(*league(rng, bots, spread=0.3, styles=0.04, **{cheat: [(2, 4)]})) for _ in range(40)]
    assert results.count([(2, 4, pattern)]) >= 37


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
    circles, ranks, faults = league(rng := np.random.default_rng(2), 6, games=2000, spread=0.3, feeds=[(0, 5)])
    circles = np.where(circles == 5, 5 + rng.integers(12, size=circles.shape), circles)
    bot_of = np.arange(17).clip(max=5)
    assert found(circles, ranks, faults, bot_of, np.arange(17) <= 5) == [(0, 5, "transfer")]


def test_what_an_earlier_version_gained_is_no_finding():
    circles, ranks, faults = league(np.random.default_rng(3), 6, games=2000, spread=0.3, feeds=[(0, 5)])
    assert found(circles, ranks, faults, is_current=np.arange(6) > 0) == []
