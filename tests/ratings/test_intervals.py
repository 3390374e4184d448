import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

from arena.ratings import Results, rate_players, seat_advantage
from arena.ratings.clustering import sum_residuals_by_deal

pytestmark = pytest.mark.filterwarnings("error")
ELO_PER_LOG_ODDS = 400 / np.log(10)


def matches(count, *rows):
    """Build results from rows of winner, loser and number of games."""
    table = np.array(rows)
    ranks = np.tile([1, 2], (len(rows), 1))
    return Results(count, table[:, :2].astype(int), ranks, np.arange(len(rows)), table[:, 2].astype(float))


def untidy(count, games, seed=0):
    """Build random results with ties, empty seats, players in two seats, and deals whose rows are scattered."""
    rng = np.random.default_rng(seed)
    players = rng.integers(-1, count, size=(games, 4))
    ranks = rng.integers(1, 4, size=(games, 4)) + players % 3
    return Results(count, players, ranks, rng.integers(games // 3, size=games))


def figures(ratings):
    return np.array([ratings.value, ratings.low, ratings.high])


@pytest.mark.parametrize("seats", [2, 3, 4, 6])
@pytest.mark.parametrize("deals", [1, 7, 300])
def test_deals_that_all_split_are_exactly_level_but_not_certain(seats, deals):
    players = np.tile([np.roll(np.arange(seats), turn) for turn in range(seats)], (deals, 1))
    ranks = np.tile(np.arange(seats), (len(players), 1))
    ratings = rate_players(Results(seats, players, ranks, np.arange(deals).repeat(seats)))
    assert ratings.value.tolist() == [1500.0] * seats
    assert np.all(ratings.high - 1500 > 200 / deals)
    assert ratings.high - 1500 == pytest.approx(1500 - ratings.low)
    assert ratings.rank_ranges(range(seats)) == [(1, seats)] * seats


def test_a_perfect_score_is_finite_and_open_above():
    ratings = rate_players(matches(2, (0, 1, 100)), anchors={1: 0})
    assert ratings.value[0] == pytest.approx(400 * np.log10(201))
    assert 550 < ratings.low[0] < 650  # The exact binomial bound is 570.
    assert 1700 < ratings.high[0] < 2500


@pytest.mark.parametrize("games", [5, 40, 100])
def test_exact_coverage_of_a_match_at_every_gap(games):
    fits = [rate_players(matches(2, (0, 1, won), (1, 0, games - won)), anchors={1: 0}) for won in range(games + 1)]
    low, high = np.array([(ratings.low[0], ratings.high[0]) for ratings in fits]).T
    gaps = np.arange(0, 1500, 5)[:, None]
    chances = stats.binom.pmf(np.arange(games + 1), games, 1 / (1 + 10 ** (-gaps / 400)))
    assert (chances * ((low <= gaps) & (gaps <= high))).sum(axis=1).min() > 0.93
    assert [ratings.apart(0, 1) for ratings in fits] == ((low > 0) | (high < 0)).tolist()


def test_many_independent_games_give_the_profile_likelihood_interval():
    rows = [(0, 1, 3000), (1, 0, 200), (1, 2, 900), (2, 1, 700), (0, 2, 2000), (2, 0, 110)]
    ratings = rate_players(matches(3, *rows), prior=0, anchors={2: 0})

    def profile(elo):
        def misfit(free):
            strengths = [elo / ELO_PER_LOG_ODDS, free, 0]
            return sum(n * np.logaddexp(0, strengths[loser] - strengths[winner]) for winner, loser, n in rows)

        return 2 * optimize.minimize_scalar(misfit).fun

    for end in ratings.low[0], ratings.high[0]:
        assert profile(end) - profile(ratings.value[0]) == pytest.approx(3.84, abs=0.05)


def test_repeating_each_game_within_its_deal_adds_no_certainty():
    once = untidy(4, 3000)
    thrice = Results(4, *(part.repeat(3, axis=0) for part in (once.players, once.ranks, once.deals)))
    assert figures(rate_players(thrice)) == pytest.approx(figures(rate_players(once)), abs=0.2)


@pytest.mark.parametrize("count", [5, 400])
def test_both_ways_of_summing_deals_agree_with_plain_loops(count):
    results, strengths = untidy(count, 9000), np.linspace(-1, 1, count)
    residuals = np.zeros((3000, count))
    for players, ranks, deal in zip(results.players.tolist(), results.ranks.tolist(), results.deals, strict=True):
        seats = [(player, rank) for player, rank in zip(players, ranks, strict=True) if player >= 0]
        for player, rank in seats:
            for other, place in seats:
                if other != player:
                    won = ((rank < place) + (rank <= place)) / 2
                    residuals[deal, player] += won - 1 / (1 + np.exp(strengths[other] - strengths[player]))
    assert np.allclose(sum_residuals_by_deal(results, strengths).products, residuals.T @ residuals)


@pytest.mark.parametrize(("count", "games"), [(6, 40), (6, 20_000), (150, 400)])
def test_order_numbering_and_labels_do_not_matter(count, games):
    results, rng = untidy(count, games), np.random.default_rng(1)
    rows, numbers = np.argsort(results.deals), np.append(rng.permutation(count), -1)
    labels = rng.integers(-(2**63), 2**63 - 1, size=games)
    players = numbers[results.players[rows, ::-1]].astype(np.int16)
    other = Results(count, players, results.ranks[rows, ::-1].astype(np.uint8), labels[results.deals[rows]])
    assert figures(rate_players(other))[:, numbers[:-1]] == pytest.approx(
        figures(rate_players(results)), abs=1e-5, nan_ok=True
    )


@pytest.mark.parametrize("count", [4, 150])
def test_a_weight_is_that_many_independent_copies(count):
    copies = np.arange(300) % 4
    weighted = replace(untidy(count, 300), deals=np.arange(300), weights=copies.astype(float))
    players, ranks = weighted.players.repeat(copies, axis=0), weighted.ranks.repeat(copies, axis=0)
    spelled_out = Results(count, players, ranks, np.arange(len(players)))
    assert figures(rate_players(weighted)) == pytest.approx(figures(rate_players(spelled_out)), nan_ok=True)


def test_groups_that_never_met_are_rated_apart():
    results = matches(6, (0, 1, 90), (1, 0, 10), (2, 3, 50), (3, 4, 50), (4, 3, 50))
    ratings = rate_players(results, anchors={1: 1000})
    assert ratings.group.tolist() == [1, 1, 0, 0, 0, -1]
    assert figures(ratings)[:, 1].tolist() == [1000] * 3
    assert ratings.value[2:5].mean() == pytest.approx(1500)
    assert np.isnan(figures(ratings)[:, 5]).all()
    assert not ratings.apart(2, 1)
    assert ratings.rank_ranges(range(6)) == [(1, 1), (2, 2), (1, 1), (2, 3), (2, 3), (1, 6)]
    assert ratings.rank_ranges([4, 1]) == [(1, 1), (1, 1)]
    assert ratings.rank_ranges([]) == []


@pytest.mark.parametrize("prior", [0.001, 1])
def test_a_bot_that_always_loses_does_not_widen_the_other_intervals(prior):
    ratings = rate_players(matches(3, (1, 2, 502_000), (2, 1, 498_000), (1, 0, 10**6), (2, 0, 10**6)), prior)
    alone = rate_players(matches(2, (0, 1, 502_000), (1, 0, 498_000)))
    assert (ratings.high - ratings.low)[1:] == pytest.approx(alone.high - alone.low, rel=0.01)
    assert ratings.is_uncertain.tolist() == [True, False, False] and ratings.value.mean() == pytest.approx(1500)
    assert ratings.rank_ranges(range(3)) == [(3, 3), (1, 1), (2, 2)]


def test_one_game_between_two_well_known_sets_says_little():
    ratings = rate_players(matches(4, (0, 1, 5000), (1, 0, 5000), (2, 3, 5000), (3, 2, 5000), (0, 2, 1)))
    assert not ratings.apart(1, 3)


@pytest.mark.parametrize(("count", "shape"), [(0, (0, 0)), (2, (0, 4)), (1, (3, 2)), (1, (3, 1))])
def test_results_without_a_pair_leave_everyone_unrated(count, shape):
    results = Results(count, np.zeros(shape, dtype=int), np.ones(shape, dtype=int), np.arange(shape[0]))
    assert rate_players(results).group.tolist() == [-1] * count
    assert len(seat_advantage(results)) == shape[1]


def test_seat_advantage_is_clustered_by_deal():
    players = np.tile([[0, 1], [1, 0]], (1100, 1))
    ranks = np.repeat([[1, 2], [2, 1]], [2000, 200], axis=0)
    first, second = seat_advantage(Results(2, players, ranks, np.arange(1100).repeat(2)))
    # This is the standard error for 1,100 deals, not for 2,200 games.
    error = ELO_PER_LOG_ODDS / 2 * np.sqrt(1 / 1000 + 1 / 100)
    assert first == pytest.approx((200, 200 - 1.96 * error, 200 + 1.96 * error), abs=1.5)
    assert second == pytest.approx((-first[0], -first[2], -first[1]))


def test_the_calibration_scripts_first_case_is_covered():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "calibrate.py"))
    assert all(92 < share < 98 for share in script["coverage"](script["CASES"][0], seats=4, deals=200, trials=120))
