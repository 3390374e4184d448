"""Mean scores and their intervals. scripts/calibrate.py measures the coverage in full."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from arena.ratings import ScoreRows, mean_scores
from arena.ratings.sequential import SequentialScoreTest


def rated(seating_orders, scores, deals=None, field=None):
    seating_orders, scores = np.array(seating_orders), np.array(scores, dtype=float)
    deals = np.arange(len(seating_orders)) if deals is None else np.array(deals)
    rows = ScoreRows(seating_orders, scores, deals, np.ones(len(deals)))
    return mean_scores(rows, np.zeros(seating_orders.max() + 1, int), (scores.min(), scores.max()), field=field)


def test_without_skew_it_is_student_s_interval():
    scores = np.random.default_rng(0).normal(size=(10, 2))
    scores = np.vstack([scores, -scores]) + np.array([5, 1e9])
    found = rated([[0, 1]] * 20, scores)
    low, high = stats.t.interval(0.95, 19, scores.mean(axis=0), stats.sem(scores))
    assert [*found.low, *found.high] == pytest.approx([*low, *high], abs=1e-3)


@pytest.mark.parametrize("lead", np.linspace(0, 1, 11))
def test_bots_that_share_their_deals_are_told_apart_as_by_a_paired_test(lead):
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=30) * 100 + rng.normal(size=(2, 30))
    found = rated([[0]] * 30 + [[1]] * 30, np.concatenate([a + lead, b])[:, None], [*range(30)] * 2)
    assert found.apart(0, 1) == (stats.ttest_rel(a + lead, b).pvalue < 0.05)


def test_a_deal_that_is_played_twice_is_no_more_evidence():
    scores = np.random.default_rng(2).normal(size=(20, 2))
    once, twice = rated([[0, 1]] * 20, scores), rated([[0, 1]] * 40, np.tile(scores, (2, 1)), [*range(20)] * 2)
    assert twice.low == pytest.approx(once.low)


def test_opponents_count_equally_though_one_table_is_a_lap_ahead():
    seating_orders = [[0, 2]] * 15 + [[1, 2]] * 10 + [[0, 1]] * 10
    found = rated(seating_orders, [[1, 2]] * 25 + [[3, 3]] * 10)
    assert found.value == pytest.approx([2, 2, 2]) and not found.apart(0, 1)


def test_a_sweep_leaves_room_for_what_has_not_been_seen():
    found = rated([[0, 1]] * 10, [[1, 0]] * 10)
    assert [*found.low, *found.high] == pytest.approx([0.7, 0, 1, 0.3])


def test_the_sequential_test_counts_earlier_faults_at_a_later_low():
    test = SequentialScoreTest(None, 0.05)
    for scores in ([[[np.nan], [5.0]]] * 20, [[[-5.0], [-5.0]]] * 20):
        result = test.add(np.nan_to_num(scores, nan=9), np.isnan(scores))
        assert (result.verdict == "undecided") == (result.deals < 30)
    assert (result.verdict, result.lead, test.margin) == ("weaker", -5, pytest.approx(0.1))


def test_one_freak_score_does_not_widen_the_margin():
    scores = np.tile([[[0.0], [1.0]], [[0.0], [9.0]]], (2000, 1, 1))
    scores[0, 1] = 1e6
    test = SequentialScoreTest(None, 0.05)
    assert test.add(scores, scores < 0).verdict == "undecided" and test.margin == pytest.approx(0.09)


def test_one_bot_s_vast_scores_leave_the_others_intervals_alone():
    scores = np.random.default_rng(0).normal([9, 3, 0], 1, (50, 3))
    plain, vast = (rated([[0, 1, 2]] * 50, scores * [1, 1, size]) for size in (1, 1e40))
    assert vast.low[:2] == pytest.approx(plain.low[:2]) and vast.apart(0, 1)


def dilemma(pairs, defects, deals=30):
    """Rate a prisoner's dilemma in which each player either always defects or never does."""
    payoff = {(True, True): 1, (True, False): 5, (False, True): 0, (False, False): 3}
    scores = [[payoff[defects[a], defects[b]], payoff[defects[b], defects[a]]] for a, b in pairs] * deals
    return rated(pairs * deals, scores + np.random.default_rng(0).normal(0, 0.1, (len(scores), 2)))


def test_a_lead_that_comes_from_other_opponents_is_taken_out():
    found = dilemma([(0, 2), (0, 3), (1, 2), (1, 3), (2, 3)], [True, True, True, False], deals=300)
    assert found.value == pytest.approx([7 / 3] * 3 + [0], abs=0.2)  # The plain means of the first two are 3.
    assert found.rank_ranges(range(4)) == [(1, 3)] * 3 + [(4, 4)]


def test_a_whole_round_robin_has_the_plain_means():
    found = dilemma(list(combinations(range(4), 2)), [True, True, False, False])
    assert found.value == pytest.approx([11 / 3, 11 / 3, 1, 1], abs=0.02) and np.all(found.high - found.low < 0.06)
