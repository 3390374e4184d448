"""The interval of a habit's cost."""

import numpy as np
import pytest

from arena.review.habits import estimate


@pytest.mark.parametrize(("deals", "counted", "priced"), [(200, 1, 1), (200, 0.5, 0.3), (20, 1, 1)])
def test_the_interval_holds_the_truth(deals, counted, priced):
    """A habit occurs twice in each of a deal's four games. It costs 3 each time, and a deal's moves are correlated."""
    rng, held = np.random.default_rng(1), 0
    for _ in range(1000):
        in_counted = rng.binomial(4, counted, deals)
        times, others = rng.poisson(2 * in_counted), rng.poisson(2 * (4 - in_counted))
        played = rng.binomial(times + others, priced)
        gains = played * rng.normal(3, 5, deals) + np.sqrt(played) * rng.normal(0, 10, deals)
        found = estimate(in_counted, times, played, gains)
        held += found.bound(0.025) < 6 < found.bound(0.975)
    assert 930 <= held <= 975


def test_a_few_moves_give_no_bound():
    found = estimate(*np.array([[1, 1, 1, 5.0]] * 4).T)
    assert (found.cost, found.bound(0.025), found.p_value) == (5, -np.inf, 1)
