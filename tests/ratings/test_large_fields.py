"""Tests that compare the sparse methods with the dense ones, on results that both can handle."""

import numpy as np
import pytest

from arena.ratings import (
    Results,
    ScoreRows,
    clustering,
    inverse,
    matrices,
    mean_scores,
    rate_players,
    sandwich,
    threads,
)
from arena.ratings.cycles import find_significant_cycle

pytestmark = pytest.mark.filterwarnings("error")
COUNT, SHOWN = 300, [0, *range(280, 300)]


@pytest.fixture(scope="module")
def many_versions():
    """Return games in which each version meets others of about its own age, and meets player 0 at any time.

    Some versions never play, and two meet only each other.
    """
    rng = np.random.default_rng(0)
    seating_orders = rng.integers(6, COUNT - 20, size=(6000, 1)) + rng.random((6000, 21)).argsort()[:, :3]
    seating_orders[::10, 0], seating_orders[:40] = 0, (1, 2, 1)
    players = np.stack([np.roll(seating_orders, turn, axis=1) for turn in range(3)], axis=1).reshape(-1, 3)
    strengths = rng.normal(size=COUNT)
    ranks = (-strengths[players] - rng.gumbel(size=players.shape)).round().astype(int)
    return COUNT, players, ranks, np.arange(6000).repeat(3)


def as_if_large(monkeypatch, max_dense=inverse.MAX_DENSE_PLAYERS):
    for module in matrices, clustering, inverse:
        monkeypatch.setattr(module, "MAX_SMALL_FIELD", 10)
    monkeypatch.setattr(matrices, "_MAX_BUFFERED_VALUES", 1000)
    monkeypatch.setattr(inverse, "MAX_DENSE_PLAYERS", max_dense)


@pytest.mark.parametrize("anchors", [{}, {0: 1000}])
@pytest.mark.parametrize(("max_dense", "error"), [(5000, 1e-6), (10, 0.04)], ids=["whole", "factored"])
def test_the_rows_that_are_shown_get_the_same_figures(many_versions, monkeypatch, max_dense, error, anchors):
    small = rate_players(Results(*many_versions), anchors=anchors, shown=SHOWN)
    as_if_large(monkeypatch, max_dense)
    large = rate_players(Results(*many_versions), anchors=anchors, shown=SHOWN)
    assert large.value == pytest.approx(small.value, abs=1e-6, nan_ok=True)
    assert np.flatnonzero(np.isfinite(large.low)).tolist() == SHOWN
    assert (large.high - large.low)[SHOWN] == pytest.approx((small.high - small.low)[SHOWN], rel=error)
    assert np.abs(np.subtract(large.rank_ranges(SHOWN), small.rank_ranges(SHOWN))).sum() <= 2


def test_a_very_long_table_tells_nearly_the_same_players_apart(many_versions, monkeypatch):
    exact = rate_players(Results(*many_versions))
    monkeypatch.setattr(sandwich, "MAX_SMALL_FIELD", 10)
    rough = rate_players(Results(*many_versions))
    assert rough.low == pytest.approx(exact.low, abs=0.01, nan_ok=True)
    assert np.abs(np.subtract(rough.rank_ranges(range(COUNT)), exact.rank_ranges(range(COUNT)))).mean() < 0.5


def test_a_long_table_of_two_loosely_linked_sets_is_not_spoilt_by_rounding(monkeypatch):
    rng = np.random.default_rng(0)
    within = [
        (one + start, other + start) for start in (0, 20) for one in range(20) for other in range(20) if one != other
    ]
    players = np.array([*within, (0, 20), (20, 0)])
    strengths = rng.normal(size=40)
    weights = np.append(1e9 / (1 + np.exp(np.diff(strengths[players[:-2]])[:, 0])), [1, 1])
    results = Results(40, players, np.tile([0, 1], (len(players), 1)), np.arange(len(players)), weights)
    exact = rate_players(results)
    monkeypatch.setattr(sandwich, "MAX_SMALL_FIELD", 10)
    large = rate_players(results)
    assert large.low == pytest.approx(exact.low, abs=0.01) and large.high == pytest.approx(exact.high, abs=0.01)
    assert large.rank_ranges(range(40)) == exact.rank_ranges(range(40))


def test_threads_give_the_same_figures(many_versions, monkeypatch):
    alone = rate_players(Results(*many_versions))
    monkeypatch.setattr(threads, "MAX_SMALL_FIELD", 10)
    shared = rate_players(Results(*many_versions))
    assert np.array_equal([alone.low, alone.high], [shared.low, shared.high], equal_nan=True)


def test_one_game_between_two_well_known_sets_says_little_there_too(monkeypatch):
    chain = [(one, one + 1) for one in range(29) if one != 14]
    players = np.array([*chain, *(pair[::-1] for pair in chain), (14, 15)])
    games = 30, players, np.tile([1, 2], (len(players), 1)), np.arange(len(players)), np.array([5000.0] * 56 + [1])
    small = rate_players(Results(*games), anchors={0: 0})
    as_if_large(monkeypatch, 10)
    large = rate_players(Results(*games), anchors={0: 0})
    assert not large.apart(0, 29) and large.low[29] == pytest.approx(small.low[29], rel=0.001)


def test_mean_scores_are_the_same(many_versions, monkeypatch):
    seating_orders, rng = many_versions[1][::3], np.random.default_rng(1)
    scores = rng.normal(size=seating_orders.shape) - rng.normal(size=COUNT)[seating_orders].sum(axis=1, keepdims=True)
    games = (
        ScoreRows(seating_orders, scores, np.arange(len(seating_orders)), np.ones(len(seating_orders))),
        Results(*many_versions).group,
        (-20, 20),
    )
    small = mean_scores(*games, measured=SHOWN)
    as_if_large(monkeypatch)
    large = mean_scores(*games, measured=SHOWN)
    assert large.low[SHOWN] == pytest.approx(small.low[SHOWN], nan_ok=True)
    assert large.rank_ranges(SHOWN) == small.rank_ranges(SHOWN)


def test_equal_players_seldom_form_a_cycle():
    rng, found = np.random.default_rng(0), 0
    for _ in range(200):
        players = rng.random((300, 3)).argsort()[:, :2]
        found += bool(find_significant_cycle(Results(3, players, np.tile([1, 2], (300, 1)), np.arange(300)), range(3)))
    assert found <= 2
