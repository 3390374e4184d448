"""The uncertainty of differences within one group: a sandwich variance, corrected for small samples.

The clustered variance is too small with few deals, and is zero when every deal splits or one player wins them all.
So a share of the variance that independent games would have is added, which fades as the evidence grows. The idea
is that of Morel, Bokossa and Neerchal, "Small sample correction for the variance of GEE estimators", Biometrical
Journal 45 (2003). Here each pair has its own share, since one part of a field can be known far better than another.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from arena.ratings.bradley_terry import chance, with_prior
from arena.ratings.clustering import Scatter
from arena.ratings.inverse import Inverse, invert, variance_of_difference
from arena.ratings.likelihood import Likelihood
from arena.ratings.matrices import SMALL, Floats, Integers, quickest
from arena.ratings.pairs import Pairs
from arena.ratings.threads import map_in_threads

# The weight, in deals, of the assumption that games are independent. If n deals all split, a side might still sweep
# 3 in n (the rule of three), and with this weight the interval reaches about that far.
_ASSUMED_DEALS = 4.0
# The prior draws a lopsided estimate inwards, and the outer end of its interval by about twice as much. Left there,
# that end misses the truth in over 10% of matches in which the weaker side expects less than one win.
_SLACK = 2.0
_PLAYERS_AT_ONCE = 64
_ROUNDING = 1e-9
_MOST_CONDITION = 1000  # For single precision.


class Sandwich:
    """Works on columns of moves. A column says how all strengths move with one player's wins, minus another's."""

    def __init__(
        self, pairs: Pairs, prior: float, strengths: Floats, scatter: Scatter, matchup_variance: float
    ) -> None:
        lead = pairs.gaps(strengths)
        above, below = chance(lead), chance(-lead)
        links = with_prior(pairs, prior).met * above * below
        self.inverse = invert(pairs, links)
        self._condition = _condition(pairs.totals(links), self.inverse)
        assumed = _assumed_share(pairs, prior, self.inverse.variances(pairs.first, pairs.second), scatter)
        matchups = matchup_variance * pairs.weighted(pairs.met) ** 2 * above * below
        self._products = quickest(scatter.products + pairs.laplacian(pairs.weighted(links) * assumed + matchups))
        # With v for the moves, a third derivative is the sum over pairs of the bend times (v[first] - v[second])³.
        bends = links * (below - above)
        self._bends, self._own_bends = quickest(pairs.matrix(bends, -1)), pairs.totals(bends, -1)
        # Times the moves, this is how far one step of Newton's method would go if the prior were taken away.
        self._pull = pairs.totals(pairs.weighted(pairs.won * below - pairs.lost * above), -1)
        evenness = pairs.totals(pairs.weighted(pairs.met)) / _usual_weights(pairs) / pairs.totals(pairs.met)
        self._freedom = np.maximum(scatter.deals * evenness, _ASSUMED_DEALS)

    def measure(
        self, players: Integers, weights: Floats, round_robin_part: Floats | None
    ) -> Iterator[tuple[slice, Likelihood, Likelihood]]:
        """Yield batches: a slice of `players`, the likelihoods of their strengths, and the likelihoods of the leads.

        A strength is measured from the mean of all players with these `weights`. The leads have a row for each player
        up to the end of the slice, and a column for each player in the slice. A lead is the row's strength minus the
        column's. `round_robin_part` is the covariance that a round-robin would have too. It is subtracted.

        Leads take work that grows with the cube of the players. So beyond a small field a lead's skew is that of its
        two players alone, and the work is in single precision wherever that is enough.
        """
        count, is_exact = len(self._pull), len(players) <= SMALL
        reference = np.flatnonzero(weights)
        origin = self.inverse.times(weights)[:, None]
        origin_spread, origin_bent = self._products @ origin, self._bends @ origin
        freedom = self._freedom[players]
        own_freedom = freedom.clip(max=self._freedom[reference[0]]) if len(reference) == 1 else freedom
        precision = float if is_exact or self._condition > _MOST_CONDITION else np.float32
        bends, all_moves = self._bends.astype(precision, copy=False), np.empty((len(players), count), precision)
        all_spreads, all_curves = np.empty_like(all_moves), np.empty((len(players) * is_exact, count))
        plains, variances, thirds, pulls = np.empty((4, len(players)))

        def measure_each(these: slice) -> Likelihood:
            """Return the likelihoods of these players' strengths, and fill in their rows of the arrays above."""
            moves, diagonal = self.inverse.columns(players[these]), (players[these], np.arange(len(players[these])))
            spread, bent = self._products @ moves, bends @ moves.astype(precision, copy=False)
            all_moves[these], all_spreads[these] = moves.T, spread.T
            plains[these], variances[these] = moves[diagonal], _column_dots(moves, spread)
            thirds[these], pulls[these] = self._third_derivatives(moves, bent), self._pull @ moves
            if is_exact:
                all_curves[these] = (moves * (self._own_bends[:, None] * moves - 2 * bent) + bends @ moves**2).T

            less = moves - origin
            is_reference = (len(reference) == 1) & (players[these] == reference[0])
            plain = _safe_divisor(less[diagonal] - weights @ less, is_reference)
            own_variance = _column_dots(less, spread - origin_spread)
            if round_robin_part is not None:
                own_variance = np.maximum(own_variance - round_robin_part.diagonal()[these], _ROUNDING * own_variance)
            return Likelihood(
                _safe_divisor(own_variance, is_reference),
                self._third_derivatives(less, bent - origin_bent) / plain**2,
                _safe_divisor(np.ptp(less, axis=0) / plain, is_reference),
                own_freedom[these],
                _SLACK * (self._pull @ less),
            )

        batches = [
            slice(start, min(start + _PLAYERS_AT_ONCE, len(players)))
            for start in range(0, len(players), _PLAYERS_AT_ONCE)
        ]
        for these, own in zip(batches, [*map_in_threads(measure_each, batches, count)], strict=True):
            so_far, moves = slice(these.stop), all_moves[these].T
            third = thirds[so_far, None] - thirds[these]
            if is_exact:  # The cube of a difference, multiplied out.
                third -= 3 * (all_curves[so_far] @ moves - all_moves[so_far] @ all_curves[these].T)
            shared = all_moves[so_far] @ all_spreads[these].T
            lead_variance = variance_of_difference(variances[so_far, None], variances[these], shared)
            if round_robin_part is not None:
                less_by = (
                    round_robin_part.diagonal()[so_far, None]
                    + round_robin_part.diagonal()[these]
                    - 2 * round_robin_part[so_far, these]
                )
                lead_variance = np.maximum(lead_variance - less_by, _ROUNDING * lead_variance)
            leads = Likelihood(
                lead_variance,
                third / variance_of_difference(plains[so_far, None], plains[these], moves[players[so_far]]) ** 2,
                np.ones(()),  # Within a difference of two players, no pair moves more than theirs.
                np.minimum(freedom[so_far, None], freedom[these]),
                _SLACK * (pulls[so_far, None] - pulls[these]),
            )
            yield these, own, leads

    def _third_derivatives(self, moves: Floats, bent: Floats) -> Floats:
        """Return the third derivative for each column. `bent` is the bends times the moves."""
        return _column_dots(moves * moves, self._own_bends[:, None] * moves - 3 * bent)


def _assumed_share(pairs: Pairs, prior: float, plain: Floats, scatter: Scatter) -> Floats:
    """Return the variance to add for each pair, as a multiple of its information."""

    def mean(values: Floats) -> Floats:
        return (values[pairs.first] + values[pairs.second]) / 2

    # The number of evenly matched deals that would tell as much about this difference. A sweep is worth two games for
    # each game of the prior, but shows nothing of how deals vary, so that much is taken off.
    evidence = np.maximum(4 / plain / mean(_usual_weights(pairs)) - 2 * prior, 0)
    evidence /= mean(pairs.totals(pairs.met) / scatter.deals)
    # A random place among n seats varies (n + 1) / 3 times as much as n - 1 independent pairs would.
    within_a_game = (mean(scatter.seats) + 1) / 3
    # A deal in a file can have far more games than a league's rotations, and those may all go one way.
    games = pairs.totals(pairs.met) / scatter.deals / (scatter.seats - 1)
    within_a_deal = np.maximum(mean(games / scatter.seats**2), 1)
    return within_a_game * within_a_deal * _ASSUMED_DEALS / (_ASSUMED_DEALS + evidence)


def _condition(information: Floats, inverse: Inverse) -> float:
    """Return the largest variance of a difference to the best-known player, as a multiple of that player's own.

    Rounding errors grow with it. It is large in a long chain, or where few games link two well-known sets.
    """
    best = np.full(len(information), information.argmax())
    return float(information.max() * inverse.variances(best, np.arange(len(information))).max())


def _usual_weights(pairs: Pairs) -> Floats:
    """Return, for each player, the weight of the games that make up most of its evidence."""
    counted = pairs.weighted(pairs.met)
    return pairs.totals(pairs.weighted(counted)) / pairs.totals(counted)


def _safe_divisor(values: Floats, is_reference: NDArray[np.bool_]) -> Floats:
    """Make the values safe to divide by. The reference player's value is zero, and is never shown."""
    positive = np.maximum(values, 1e-30)
    return np.where(is_reference, 1, positive)


def _column_dots(one: Floats, other: Floats) -> Floats:
    """Return the dot product of each pair of columns."""
    return np.asarray(np.einsum("ij,ij->j", one, other))
