import numpy as np
import pytest

from arena.errors import BadInputError
from arena.ratings import SequentialTest

pytestmark = pytest.mark.filterwarnings("error")


def decide(a, b, step=100, **settings):
    test = SequentialTest(**settings)
    for start in range(0, len(a), step):
        batch = slice(start, start + step)
        if test.add(a[batch], b[batch]).verdict != "undecided":
            break
    return test.result


def test_direct_shares_give_the_elo_of_their_odds():
    share = np.tile([1.0] * 10 + [0.0], 500)
    result = SequentialTest(direct=True).add(share, 1 - share)
    assert (result.verdict, result.deals) == ("stronger", 5500)
    assert result.lead == pytest.approx(400, abs=0.5)
    assert 350 < result.low < 400 < result.high < 450
    mirror = SequentialTest(direct=True).add(1 - share, share)
    assert mirror.verdict == "weaker"
    assert (mirror.low, mirror.lead, mirror.high) == pytest.approx((-result.high, -result.lead, -result.low))


def test_shares_against_the_same_opponents_give_the_difference_of_their_elos():
    result = SequentialTest(direct=False).add(np.full(5000, 10 / 11), np.full(5000, 0.5))
    assert result.lead == pytest.approx(400, abs=0.5)


def test_a_sweep_has_a_finite_estimate_and_no_upper_end():
    result = decide(np.ones(99), np.zeros(99), step=1, direct=True)
    assert result.verdict == "stronger"
    assert 6 <= result.deals <= 10  # Five in a row happen by chance more often than 2.5% of the time.
    assert 0 < result.low < result.lead < result.high == np.inf


def test_identical_bots_end_only_once_rare_differences_are_ruled_out():
    result = decide(np.full(2000, 0.5), np.full(2000, 0.5), step=5, direct=True, margin=10)
    assert (result.verdict, result.lead) == ("equal", 0)
    swept = 2 / (1 + 10 ** (-10 / 400)) - 1  # A bot that sweeps this share of deals is ahead by the margin.
    assert 1e-4 < (1 - swept) ** result.deals < 0.025


@pytest.mark.parametrize("share", [0.0, 1.0])
def test_opponents_that_decide_every_game_decide_nothing(share):
    result = decide(np.full(500, share), np.full(500, share), direct=False)
    assert (result.verdict, result.lead, result.low, result.high) == ("undecided", 0, -np.inf, np.inf)


@pytest.mark.parametrize(("shares", "chances"), [([0, 1], [0.5, 0.5]), ([0, 0.51], [1 / 51, 50 / 51])])
def test_equal_bots_are_seldom_told_apart(shares, chances):
    runs = np.random.default_rng(0).choice(shares, p=chances, size=(60, 600))
    assert sum(decide(a, 1 - a, step=60, direct=True, margin=0).verdict != "undecided" for a in runs) <= 4


def test_no_deals_decide_nothing():
    assert SequentialTest(direct=True).add([], []).verdict == "undecided"


@pytest.mark.parametrize(
    ("settings", "batch"),
    [
        ({"alpha": 5}, ([1], [0])),
        ({"margin": -1}, ([1], [0])),
        ({}, ([2], [-1])),
        ({}, ([np.nan], [0])),
        ({}, ([1], [1])),
        ({}, ([1, 1], [0])),
    ],
)
def test_bad_input_is_refused(settings, batch):
    with pytest.raises(BadInputError):
        SequentialTest(direct=True, **settings).add(*batch)
