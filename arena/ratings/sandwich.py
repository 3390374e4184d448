"""The cluster-robust (sandwich) variance of differences in strength within one group, corrected for small samples.

The clustered variance is too small with few deals. It is zero when every deal is split evenly, or one player wins them
all. So a share of the variance that independent games would have is added, and that share shrinks as the evidence
grows. The idea is from Morel, Bokossa and Neerchal, "Small sample correction for the variance of GEE estimators",
Biometrical Journal 45 (2003). Here each pair has its own share, since one part of a field can be known far better than
another.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from arena.ratings.bradley_terry import win_probability, with_prior
from arena.ratings.clustering import ClusterSums
from arena.ratings.inverse import Inverse, invert, variance_of_difference
from arena.ratings.likelihood import Likelihood
from arena.ratings.matrices import MAX_SMALL_FIELD, Floats, Integers, fastest_form
from arena.ratings.pairs import Pairs
from arena.ratings.threads import map_in_threads

# This is the weight, in deals, of the assumption that games are independent. If n deals are all split evenly, one side
# might still win 3 in n outright (the rule of three). With this weight, the interval extends about that far.
_INDEPENDENCE_PRIOR_DEALS = 4.0
# The prior shrinks a one-sided estimate towards zero, and the outer end of its interval by about twice as much. Without
# a correction, that end misses the true value in over 10% of matches in which the weaker side expects under one win.
_PRIOR_BIAS_ALLOWANCE_FACTOR = 2.0
_PLAYERS_PER_BATCH = 64
_MIN_REMAINING_VARIANCE_SHARE = 1e-9
_MAX_CONDITION_NUMBER_FOR_FLOAT32 = 1000  # Above this condition number, single precision is not accurate enough.


class Sandwich:
    """The sandwich estimator for one group's strengths, from which their approximate likelihoods are computed.

    The work is done on *influence* vectors, which are columns of the inverse information matrix or differences of such
    columns. An influence vector gives the change in every strength that one more win for a player would cause.
    """

    def __init__(
        self, pairs: Pairs, prior: float, strengths: Floats, cluster_sums: ClusterSums, matchup_variance: float
    ) -> None:
        lead = pairs.gaps(strengths)
        above, below = win_probability(lead), win_probability(-lead)
        information = with_prior(pairs, prior).met * above * below
        self.inverse = invert(pairs, information)
        self._condition_number = _estimate_condition_number(pairs.totals(information), self.inverse)
        correction = _small_sample_correction(
            pairs, prior, self.inverse.variances(pairs.first, pairs.second), cluster_sums
        )
        matchups = matchup_variance * pairs.weighted(pairs.met) ** 2 * above * below
        self._meat_matrix = fastest_form(
            cluster_sums.products + pairs.laplacian(pairs.weighted(information) * correction + matchups)
        )
        # For an influence vector v, the third derivative is the sum over pairs of skew_term * (v[first] - v[second])³.
        skew_terms = information * (below - above)
        self._skew_matrix, self._skew_by_player = (
            fastest_form(pairs.matrix(skew_terms, -1)),
            pairs.totals(skew_terms, -1),
        )
        # This gradient times an influence vector is the size of the Newton step that removing the prior would cause.
        self._gradient_without_prior = pairs.totals(pairs.weighted(pairs.won * below - pairs.lost * above), -1)
        evenness = (
            pairs.totals(pairs.weighted(pairs.met)) / _typical_game_weight_by_player(pairs) / pairs.totals(pairs.met)
        )
        self._degrees_of_freedom = np.maximum(cluster_sums.deals * evenness, _INDEPENDENCE_PRIOR_DEALS)

    def measure(
        self, players: Integers, weights: Floats, round_robin_part: Floats | None
    ) -> Iterator[tuple[slice, Likelihood, Likelihood]]:
        """Yield, in batches, the approximate likelihoods of the players' strengths and of the differences between them.

        Each batch is a slice of `players`, the likelihoods of their strengths, and the likelihoods of the leads. A
        strength is measured from the mean of all players with these `weights`. The leads have a row for each player up
        to the end of the slice, and a column for each player in the slice. A lead is the row's strength minus the
        column's. `round_robin_part` is the covariance that a round-robin would have too, and is subtracted.

        The work for the leads grows with the cube of the number of players. So in a large field, a lead's skew comes
        from its two players alone, and single precision is used wherever it is accurate enough.
        """
        count, is_exact = len(self._gradient_without_prior), len(players) <= MAX_SMALL_FIELD
        reference = np.flatnonzero(weights)
        origin = self.inverse.times(weights)[:, None]
        origin_meat_product, origin_skewed = self._meat_matrix @ origin, self._skew_matrix @ origin
        freedom = self._degrees_of_freedom[players]
        own_freedom = freedom.clip(max=self._degrees_of_freedom[reference[0]]) if len(reference) == 1 else freedom
        precision = float if is_exact or self._condition_number > _MAX_CONDITION_NUMBER_FOR_FLOAT32 else np.float32
        skew_terms, all_influences = (
            self._skew_matrix.astype(precision, copy=False),
            np.empty((len(players), count), precision),
        )
        all_meat_products, all_cross_terms = np.empty_like(all_influences), np.empty((len(players) * is_exact, count))
        model_variances, variances, third_derivatives, prior_biases = np.empty((4, len(players)))

        def measure_batch(these: slice) -> Likelihood:
            """Return the likelihoods of a slice of players' strengths, and fill in their rows of the enclosing method's
            arrays.
            """
            influence, diagonal = self.inverse.columns(players[these]), (players[these], np.arange(len(players[these])))
            meat_product, skewed = self._meat_matrix @ influence, skew_terms @ influence.astype(precision, copy=False)
            all_influences[these], all_meat_products[these] = influence.T, meat_product.T
            model_variances[these], variances[these] = (
                influence[diagonal],
                _column_dot_products(influence, meat_product),
            )
            third_derivatives[these], prior_biases[these] = (
                self._third_derivatives(influence, skewed),
                self._gradient_without_prior @ influence,
            )
            if is_exact:
                all_cross_terms[these] = (
                    influence * (self._skew_by_player[:, None] * influence - 2 * skewed) + skew_terms @ influence**2
                ).T

            centred = influence - origin
            is_reference = (len(reference) == 1) & (players[these] == reference[0])
            model_variance = _make_safe_to_divide_by(centred[diagonal] - weights @ centred, is_reference)
            own_variance = _column_dot_products(centred, meat_product - origin_meat_product)
            if round_robin_part is not None:
                own_variance = np.maximum(
                    own_variance - round_robin_part.diagonal()[these], _MIN_REMAINING_VARIANCE_SHARE * own_variance
                )
            return Likelihood(
                _make_safe_to_divide_by(own_variance, is_reference),
                self._third_derivatives(centred, skewed - origin_skewed) / model_variance**2,
                _make_safe_to_divide_by(np.ptp(centred, axis=0) / model_variance, is_reference),
                own_freedom[these],
                _PRIOR_BIAS_ALLOWANCE_FACTOR * (self._gradient_without_prior @ centred),
            )

        batches = [
            slice(start, min(start + _PLAYERS_PER_BATCH, len(players)))
            for start in range(0, len(players), _PLAYERS_PER_BATCH)
        ]
        for these, own in zip(batches, [*map_in_threads(measure_batch, batches, count)], strict=True):
            so_far, influence = slice(these.stop), all_influences[these].T
            third = third_derivatives[so_far, None] - third_derivatives[these]
            if is_exact:  # These are the cross terms in the cube of a difference.
                third -= 3 * (all_cross_terms[so_far] @ influence - all_influences[so_far] @ all_cross_terms[these].T)
            shared = all_influences[so_far] @ all_meat_products[these].T
            lead_variance = variance_of_difference(variances[so_far, None], variances[these], shared)
            if round_robin_part is not None:
                round_robin_variance = (
                    round_robin_part.diagonal()[so_far, None]
                    + round_robin_part.diagonal()[these]
                    - 2 * round_robin_part[so_far, these]
                )
                lead_variance = np.maximum(
                    lead_variance - round_robin_variance, _MIN_REMAINING_VARIANCE_SHARE * lead_variance
                )
            leads = Likelihood(
                lead_variance,
                third
                / variance_of_difference(
                    model_variances[so_far, None], model_variances[these], influence[players[so_far]]
                )
                ** 2,
                np.ones(()),  # The scale is 1, since no pair's lead changes more than that of the two players.
                np.minimum(freedom[so_far, None], freedom[these]),
                _PRIOR_BIAS_ALLOWANCE_FACTOR * (prior_biases[so_far, None] - prior_biases[these]),
            )
            yield these, own, leads

    def _third_derivatives(self, influence: Floats, skewed: Floats) -> Floats:
        """Return the third derivative of the negative log-likelihood along each column of `influence`.

        `skewed` is the matrix of the pairs' skew terms times `influence`.
        """
        return _column_dot_products(influence * influence, self._skew_by_player[:, None] * influence - 3 * skewed)


def _small_sample_correction(pairs: Pairs, prior: float, model_variance: Floats, cluster_sums: ClusterSums) -> Floats:
    """Return each pair's small-sample correction: the variance to add, as a multiple of the pair's information."""

    def mean(values: Floats) -> Floats:
        return (values[pairs.first] + values[pairs.second]) / 2

    # The evidence is the number of evenly matched deals that would give as much information about this difference. A
    # perfect score counts as two games for each game of the prior, but shows nothing about how deals vary, so that much
    # is subtracted.
    evidence = np.maximum(4 / model_variance / mean(_typical_game_weight_by_player(pairs)) - 2 * prior, 0)
    evidence /= mean(pairs.totals(pairs.met) / cluster_sums.deals)
    # A random rank among n seats has (n + 1) / 3 times the variance of n - 1 independent comparisons.
    within_a_game = (mean(cluster_sums.seats) + 1) / 3
    # A deal in a results file can have far more games than a league has rotations, and one player may win them all.
    games = pairs.totals(pairs.met) / cluster_sums.deals / (cluster_sums.seats - 1)
    within_a_deal = np.maximum(mean(games / cluster_sums.seats**2), 1)
    return within_a_game * within_a_deal * _INDEPENDENCE_PRIOR_DEALS / (_INDEPENDENCE_PRIOR_DEALS + evidence)


def _estimate_condition_number(information: Floats, inverse: Inverse) -> float:
    """Estimate the condition number of the information matrix, with which rounding errors grow.

    The estimate is the largest variance of a difference from the best-known player, as a multiple of that player's own
    variance. It is large in a long chain of players, or where few games link two well-known sets.
    """
    best = np.full(len(information), information.argmax())
    return float(information.max() * inverse.variances(best, np.arange(len(information))).max())


def _typical_game_weight_by_player(pairs: Pairs) -> Floats:
    """Return, for each player, the weight of the games that make up most of its evidence."""
    counted = pairs.weighted(pairs.met)
    return pairs.totals(pairs.weighted(counted)) / pairs.totals(counted)


def _make_safe_to_divide_by(values: Floats, is_reference: NDArray[np.bool_]) -> Floats:
    """Return the values raised to a tiny positive minimum, so that they are safe to divide by.

    The reference player's value, which is zero and is never shown, becomes 1.
    """
    positive = np.maximum(values, 1e-30)
    return np.where(is_reference, 1, positive)


def _column_dot_products(one: Floats, other: Floats) -> Floats:
    """Return the dot product of each column of one matrix with the same column of the other."""
    return np.asarray(np.einsum("ij,ij->j", one, other))
