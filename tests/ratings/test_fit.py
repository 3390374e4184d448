import choix
import numpy as np
import pytest

from arena.errors import BadInputError
from arena.ratings import Pairs, Results, bradley_terry, head_to_head
from arena.ratings.pairs import find_groups

ELO_PER_LOG_ODDS = 400 / np.log(10)


def fit(wins, *arguments):
    return bradley_terry.fit(find_groups(Pairs.of(wins)), np.zeros(len(wins)), 1e-8, *arguments)


def test_stiglers_journal_citations_as_agresti_fits_them():
    wins = np.array([[0, 730, 498, 221], [33, 0, 68, 17], [320, 813, 0, 142], [284, 276, 325, 0]])
    assert fit(wins, 0, {0: 0}) / ELO_PER_LOG_ODDS == pytest.approx([0, -2.9491, -0.4796, 0.2690], abs=5e-5)


@pytest.mark.parametrize("count", [2, 7, 40])
def test_agrees_with_choix(count):
    rng = np.random.default_rng(count)
    strengths = rng.normal(size=count)
    wins = rng.poisson(20 / (1 + np.exp(strengths - strengths[:, None]))) * (1 - np.eye(count))
    theirs = choix.ilsr_pairwise_dense(wins, tol=1e-12, max_iter=1000)
    assert fit(wins, 0) == pytest.approx(1500 + ELO_PER_LOG_ODDS * (theirs - theirs.mean()), abs=1e-6)


def test_odds_of_ten_to_one_are_400_points():
    assert fit(np.array([[0, 10], [1, 0]]), 0) == pytest.approx([1700, 1300])


def test_the_prior_is_one_drawn_game_between_two_players():
    assert fit(np.array([[0, 4.5], [0, 0]])) == pytest.approx([1700, 1300])


def test_a_long_ladder_of_sweeps_converges():
    steps = np.diff(fit(np.eye(150, k=1) * 1e6))[1:-1]
    assert steps == pytest.approx(-400 * np.log10((1e6 + 0.25) / 0.25))


@pytest.mark.parametrize("wins", [[[0, 3], [0, 0]], [[0, 1, 1, 0], [1, 0, 0, 1], [0, 0, 0, 1], [0, 0, 1, 0]]])
def test_an_infinite_plain_fit_is_refused_with_the_fix(wins):
    with pytest.raises(BadInputError, match=r"infinite.*Leave out `prior`"):
        fit(np.array(wins), 0)


@pytest.mark.parametrize("prior", [-1, 1e-9, np.inf, np.nan])
def test_a_prior_out_of_range_is_refused(prior):
    with pytest.raises(BadInputError, match="Give prior=0"):
        fit(np.ones((2, 2)), prior)


def test_a_large_field_agrees_with_choix_too():
    rng, count = np.random.default_rng(0), 1100
    strengths, (one, other) = rng.normal(size=count), rng.integers(count, size=(2, 20 * count))
    wins = np.zeros((count, count))
    wins[one, other] = 1 + rng.poisson(9 / (1 + np.exp(strengths[other] - strengths[one])))
    wins = (wins + (wins.T > 0)) * (1 - np.eye(count))
    theirs = choix.ilsr_pairwise_dense(wins, tol=1e-11, max_iter=1000)
    assert fit(wins, 0) == pytest.approx(1500 + ELO_PER_LOG_ODDS * (theirs - theirs.mean()), abs=1e-6)


def test_pairs_count_ties_as_halves_and_skip_own_and_empty_seats():
    players, ranks = np.array([[0, 1, 0, 2], [2, -1, 1, -1]]), np.array([[1, 2, 4, 2], [1, 0, 2, 0]])
    results = Results(3, players, ranks, np.arange(2), np.array([1.0, 3.0]))
    head_to_head(results, range(3))[:] = 0  # Changing the returned matrix must not change the cached one.
    assert head_to_head(results, range(3)).tolist() == [[0, 1, 1], [1, 0, 0.5], [1, 3.5, 0]]


@pytest.mark.parametrize(
    "change",
    [{"count": 1}, {"ranks": np.ones((1, 3))}, {"deals": np.arange(2)}, {"weights": np.array([-1.0])}],
)
def test_results_that_do_not_fit_are_refused(change):
    good = {"count": 2, "players": np.array([[0, 1]]), "ranks": np.array([[1, 2]]), "deals": np.arange(1)}
    with pytest.raises(BadInputError):
        Results(**good | change)


def test_a_chain_of_versions_that_each_met_the_one_before():
    won = np.random.default_rng(0).choice([1, 2, 1000], 1199)
    elo = fit(np.diag(won, 1) + np.eye(1200, k=-1), 0)
    assert np.diff(elo) == pytest.approx(-400 * np.log10(won), abs=1e-6)
