"""Tests that compare ratings from uneven schedules with a full round-robin. scripts/calibrate.py measures more."""

from itertools import combinations

import numpy as np
import pytest

from arena.ratings import Results, ScoreRows, fit, mean_scores, rate_players
from arena.ratings.fault_scores import charge_faults
from scripts.uneven_schedules import SCHEDULES, WORLDS, is_exempt, trial


def matches(count, odds, games):
    """Build exactly the expected results. `odds` and `games` take two players, the lower-numbered first."""
    pairs = [pair for pair in combinations(range(count), 2) if games(*pair)]
    players = np.array([order for pair in pairs for order in (pair, pair[::-1])])
    weights = np.array([games(*pair) * share for pair in pairs for share in (odds(*pair), 1 - odds(*pair))])
    return Results(count, players, np.tile([1, 2], (len(players), 1)), np.arange(len(players)), weights)


def bully(one, other):
    return {(0, 1): 0.35, (0, 2): 0.35, (1, 2): 0.55}.get((one, other), [0.99, 0.68, 0.65, 0.5, 0.5, 0.5, 0.5][one])


def test_a_balanced_round_robin_gets_the_plain_fit_even_with_a_circle():
    results = matches(8, bully, lambda *_: 400)
    assert rate_players(results).value == pytest.approx(fit(results.groups, np.zeros(8), 1e-9), abs=1e-6)


def test_many_more_games_among_the_leaders_leave_the_ratings_of_a_round_robin():
    even = rate_players(matches(8, bully, lambda *_: 400))
    results = matches(8, bully, lambda _, other: 20_000 if other < 3 else 400)
    assert fit(results.groups, np.zeros(8), 1e-9).argmax() == 1  # The plain fit has the wrong winner.
    uneven = rate_players(results)
    assert uneven.value == pytest.approx(even.value, abs=1) and uneven.rank_ranges(range(8))[0] == (1, 1)
    assert rate_players(results, prior=0).value.argmax() == 1


def test_games_against_a_player_that_is_not_listed_do_not_change_the_order():
    results = matches(9, lambda one, other: bully(one, other) if other < 8 else 0.99 if one else 0.01, lambda *_: 4000)
    even, listed = rate_players(matches(8, bully, lambda *_: 4000)), rate_players(results, shown=range(8))
    assert np.diff(listed.value[:8]) == pytest.approx(np.diff(even.value), abs=2)


def test_where_leads_add_up_an_uneven_schedule_keeps_the_plain_fit():
    results = matches(6, lambda one, other: 1 / (1 + 1.3 ** (other - one)), lambda one, other: 50 * (1 + one * other))
    assert rate_players(results).value == pytest.approx(fit(results.groups, np.zeros(6), 1e-9), abs=1e-6)


def test_one_pair_s_own_games_do_not_tell_it_apart_when_the_rest_of_the_field_does_not():
    results = matches(8, lambda *pair: 0.45 if pair == (0, 1) else 0.5, lambda *pair: 20_000 if pair == (0, 1) else 50)
    ratings = rate_players(results)
    assert not ratings.apart(0, 1) and ratings.is_unconfirmed(1, 0)
    assert rate_players(results, prior=0).apart(0, 1)


@pytest.mark.slow
@pytest.mark.parametrize("world", WORLDS)
def test_ranges_hold_the_true_ranks_under_every_schedule(world):
    cases = [(seats, schedule) for seats in (2, 4) for schedule in SCHEDULES if not is_exempt(world, schedule)]
    held, wrong = np.mean([trial(world, seats, schedule, 0) for seats, schedule in cases], axis=0)
    assert held >= 0.93 and wrong == 0


def test_alone_one_bot_s_wild_night_does_not_reach_the_others():
    rng = np.random.default_rng(0)
    deals = rng.normal(0, 300, 300)
    played = {0: range(200), 1: range(100, 300), 2: range(300)}
    scores = {0: deals + 2, 1: deals, 2: deals + rng.normal(0, 1e6, 300)}
    rows = [(player, scores[player][deal], deal) for player, own in played.items() for deal in own]
    players, scores, labels = map(np.array, zip(*rows, strict=True))
    found = mean_scores(ScoreRows(players[:, None], scores[:, None], labels, np.ones(700)), np.zeros(3, int), (0, 0))
    assert found.value[0] - found.value[1] == pytest.approx(2, abs=0.01) and found.apart(0, 1)


def price(quitter, stand_in, *others, listed=None):
    """Return the score that a failing bot gets for its one fault, among bots with these scores."""
    bots = [[stand_in, *quitter], *others]
    players, scores = np.repeat(range(len(bots)), [*map(len, bots)]), np.concatenate(bots).astype(float)
    charged = charge_faults(players, scores, np.arange(len(scores)) == 0, range(len(bots))[:listed])
    assert np.array_equal(charged[1:], scores[1:])
    return charged[0]


@pytest.mark.parametrize(
    ("stand_in", "others", "expected"),
    [
        (8, [[5] * 100], 5),  # A fault scores no more than the lowest game.
        (2, [[5] * 100], 2),  # A fault scores no more than the stand-in did.
        (0, [[10] * 70 + [-50] * 30, [5] * 100], -50),  # Failing is no better than finishing the bad deals.
        (-95, [[10] * 98 + [-100] * 2, [5] * 100], -100),
        (10, [[10] * 70 + [-50] * 30], -50),
        (0, [[5] * 100, [4] * 99 + [-80]], 0),  # A single outlier is ignored.
        (0, [[5] * 100, [4] * 99 + [-1e5], [4] * 99 + [-1e9]], 0),
        (0, [[5] * 100, [-1e5] * 100], 0),  # A bot whose scores are all outliers is ignored.
        (0, [[-1e5] * 100], 0),
    ],
)
def test_a_fault_gets_the_lowest_score_that_is_no_outlier(stand_in, others, expected):
    assert price([10] * 99, stand_in, *others) == expected


def test_a_ruinous_bot_does_not_escape_its_own_scores_by_failing():
    assert price([-1e5] * 99, 0, [5] * 100, [10] * 100) == -1e5


def test_versions_that_are_no_longer_listed_do_not_set_the_price():
    assert price([10] * 99, 0, [5] * 100, *[[-1e5] * 100] * 4, listed=2) == 0


def test_a_bracket_tells_apart_only_what_matchups_could_not_explain():
    results = matches(4, lambda *_: 0.6, lambda *pair: 2000 * (pair in [(0, 3), (1, 2), (0, 1)]))
    assert rate_players(results).rank_ranges(range(4))[0] == (1, 1)
    assert rate_players(results, assume_untested_matchups=True).rank_ranges(range(4)) == [(1, 4)] * 4


def test_old_versions_do_not_widen_the_intervals_of_a_whole_round_robin():
    odds = np.random.default_rng(0).uniform(0.1, 0.9, (8, 8))
    all_games = matches(8, lambda *pair: odds[pair], lambda one, other: 2000 * (other < 5 or one > 2))
    night, rated = (
        rate_players(matches(5, lambda *pair: odds[pair], lambda *_: 2000)),
        rate_players(all_games, shown=range(5)),
    )
    assert (rated.high - rated.low)[:5] == pytest.approx(night.high - night.low, rel=0.1)
