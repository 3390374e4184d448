"""The optimiser and the ranges, with no games."""

import numpy as np
import pytest

from arena.tuning.ranges import Range, read_ranges
from arena.tuning.spsa import Outcome, Spsa


def optimum(merit, ranges, noise, deals=1000, seed=0):
    rng, spsa = np.random.default_rng(seed), Spsa([0.5] * len(ranges), [one.grain for one in ranges], str(seed))

    def values(point):
        return [one.value_at(share) for one, share in zip(ranges, point, strict=True)]

    while spsa.deals < deals:
        trial = len(spsa.outcomes)
        first, second = (merit(*values(point)) for point in spsa.candidates(trial, max(trial - 3, 0)))
        leads = first - second + rng.normal(0, noise, spsa.trial_deals(spsa.deals))
        spsa.add(Outcome(len(leads), leads.sum(), leads @ leads))
    return values(spsa.best)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_no_step_size_depends_on_the_ranges_or_the_scores(scale):
    ranges = [Range("small", 0.0, 0.001), Range("large", -5000.0, 5000.0), Range("depth", 0, 20)]

    def merit(small, large, depth):
        return -scale * ((small / 0.001 - 0.8) ** 2 + (large / 10_000 + 0.2) ** 2 + (depth / 20 - 0.35) ** 2)

    small, large, depth = optimum(merit, ranges, 0.1 * scale, 2000)
    assert (small, large) == (pytest.approx(0.0008, abs=0.00005), pytest.approx(-2000, abs=500))
    assert depth == 7 and type(depth) is int


@pytest.mark.parametrize("seed", range(3))
def test_it_reaches_the_ends_of_a_range_and_looks_beyond_a_plateau(seed):
    assert optimum(lambda on: on, [Range("on", 0, 1)], 1, seed=seed) == [1]
    assert optimum(lambda depth: -depth, [Range("depth", 1, 10)], 1, seed=seed) == [1]
    assert optimum(lambda share: share > 0.93, [Range("share", 0.0, 1.0)], 0, seed=seed)[0] > 0.93


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("depth=1:5", ("depth", 1, 5, True)),
        ([" greed = -1 : 2.5 "], ("greed", -1, 2.5, False)),
        (["rate=1e-4:.5"], ("rate", 0.0001, 0.5, False)),
        ({"depth": (np.int64(1), 5)}, ("depth", 1, 5, True)),
        ({"greed": (0.0, 1.0)}, ("greed", 0, 1, False)),
    ],
)
def test_ranges(given, expected):
    (found,) = read_ranges(given)
    assert (*found, found.is_whole) == expected


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([], "give a range for each param"),
        *[(text, "a name and two numbers") for text in ("x", "x=1", "=1:2", "x=1:2:3", "x=0,5:1", "x=0:inf", "x=1-5")],
        ({"x": 3}, "a name and two numbers"),
        ({"x": (False, True)}, "a name and two numbers"),
        ("me.x=1:2", "with no bot and no dot"),
        ("x=2:2", "from a lower number to a higher one"),
        (["x=1:2", "x=1:3"], "names x twice"),
    ],
)
def test_bad_ranges(given, words):
    with pytest.raises(ValueError, match=words):
        read_ranges(given)
