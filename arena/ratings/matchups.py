"""Weights for the pairs of players, chosen so that the fit estimates a full round-robin of the field.

A plain fit gives every game the same weight, which is right if leads add up. But a bot can do better against one
opponent than the two ratings predict. That is a matchup effect, which is modelled as overdispersion. More games between
the two do not average it away, so a plain fit then depends on who happened to meet whom. This module weights the pairs
to prevent that, and computes the error that remains. In a balanced round-robin all weights are equal, and no error
remains.

Williams, "Extra-binomial variation in logistic linear models", Applied Statistics 31 (1982).
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.bradley_terry import fit_group, pair_information, win_probability
from arena.ratings.clustering import PairSquares
from arena.ratings.inverse import Inverse
from arena.ratings.matrices import Flags, Floats, Integers, among, dense
from arena.ratings.pairs import Group, Pairs

_MIN_WEIGHT_AGAINST_OUTSIDERS = 1e-3  # This minimum keeps players outside the field connected to it.
_MATCHUP_DETECTION_Z_SCORE = 1.645  # Matchup effects are detected at the 5% level.
# Similar bots have similar matchup effects, so an uneven schedule's errors add up more than independent ones would.
_MATCHUP_VARIANCE_SAFETY_FACTOR = 36.0
# The safety factor raises the variance no higher than this. Here a pair's result is already nearly unpredictable.
_MAX_INFLATED_MATCHUP_VARIANCE = 0.5
# This variance is assumed if the games cannot reveal matchup effects. It is about 170 Elo either way.
UNTESTED_MATCHUP_VARIANCE = 0.25
# Up to this many meetings, sampling error alone makes the intervals about as wide as such effects would.
_MAX_MEETINGS_TO_IGNORE_UNTESTED_MATCHUPS = 20
_WEAK_PRIOR_GAMES = 0.05


class Matchups(NamedTuple):
    """The model of matchup effects from which the pairs' weights are computed: the field, and the effects' variance."""

    field: Flags  # A mask of the players who belong to the round-robin.
    # The variance of a matchup effect, as a multiple of one game's variance. A pair is therefore worth at most 1 /
    # variance games.
    variance: float = 0.0

    def weigh(self, group: Group) -> Group:
        """Return the group with a weight on each pair, or unchanged if all pairs count alike."""
        pairs, field = group.pairs, self.field[group.members]
        effective_games = 1 / (self.variance + 1 / pairs.weighted(pairs.met))
        if pairs.repeated is not None and pairs.repeated.any() and not pairs.repeated.all():
            # A pair that repeats its games gives only one deal of evidence, but counts fully in a round-robin.
            effective_games = np.where(
                pairs.repeated,
                np.maximum(effective_games, np.median(effective_games[~pairs.repeated])),
                effective_games,
            )
        if self.variance and field.sum() > 1:
            effective_games = effective_games * _discount_games_against_outsiders(
                pairs, self.variance * pairs.met / (1 + self.variance * pairs.met), field
            )
        weights = effective_games / pairs.met
        if pairs.weights is None and np.ptp(weights) < 1e-12:
            return group
        return group._replace(pairs=pairs._replace(weights=weights))


def is_round_robin(pairs: Pairs, field: Flags) -> bool:
    """Return whether the games form a balanced round-robin: only the field played, and every pair met equally often."""
    is_whole = field.all() and 2 * len(pairs.first) == pairs.players * (pairs.players - 1)
    return bool(is_whole and np.ptp(pairs.met) <= 1e-9 * pairs.met.max())


def may_hide_matchups(pairs: Pairs, seats: float) -> bool:
    """Return whether too few pairs have met to test for matchup effects, although the ratings look precise.

    This happens in a knockout, where the model can fit nearly any results.
    """
    enough = pairs.players * min(round(seats) - 1, (pairs.players - 1) / 2)
    return bool(
        (len(pairs.first) < enough or pairs.players == 2)
        and pairs.met.max() > _MAX_MEETINGS_TO_IGNORE_UNTESTED_MATCHUPS
    )


def _discount_games_against_outsiders(pairs: Pairs, known: Floats, field: Flags) -> Floats:
    """Return a weight factor for each pair, which discounts games between the field and players outside it.

    Such games count only as far as the player lacks games within the field. `known` is the share of each pair's matchup
    effect that its games reveal, from 0 to 1.
    """
    first, second, others = field[pairs.first], field[pairs.second], field.sum() - 1
    lacking = 1 - pairs.totals(known * (first & second)) / others
    factors = np.maximum(lacking / (lacking + pairs.totals(known) / others), _MIN_WEIGHT_AGAINST_OUTSIDERS)
    return np.where(first == second, 1, factors[np.where(first, pairs.first, pairs.second)])


def matchup_variance(group: Group, strengths: Floats, squares: PairSquares, seats: float) -> float:
    """Estimate the variance of one group's matchup effects, with a safety factor. Return 0 if none are detected.

    An effect shows as a pair's deals agreeing with each other better than they agree with the plain fit. So a pair that
    played only one deal gives no evidence. `seats` is the mean number of seats at a table.
    """
    (members, pairs), met = group, group.pairs.met
    leads, mixed, meetings = (one[members[pairs.first], members[pairs.second]] for one in squares)
    informative, mean = np.maximum(1 - meetings / met**2, 0).round(9), (pairs.won - pairs.lost) / met
    if len(met) < pairs.players or not informative.any():
        return 0.0
    # The dispersion is the variance of a pair's deals about their own mean, relative to that of independent games.
    above = win_probability(pairs.gaps(strengths))
    dispersion = (
        (leads - 2 * mean * mixed + mean**2 * meetings).sum() / 4 / (informative @ (met * above * (1 - above)) + 1e-9)
    )
    # Pairs that share their tables share most of their randomness too, and the fit absorbs that part.
    shared = min((seats - 2) / max(2 * len(met) / pairs.players - 1, 1), 1)
    dispersion, dispersion_freedom = (
        max(dispersion * (1 - 2 / 3 * shared), 0.05),
        float((met**2 / meetings - 1).clip(min=0).sum()),
    )

    def rejects_variance(variance: float, strengths: Floats) -> bool:
        """Return whether a chi-squared test finds the residuals too large for matchup effects of this variance."""
        above = win_probability(pairs.gaps(strengths))
        expected_squares = met * above * (1 - above) * (dispersion + variance * met)
        # The added 1 keeps a single very unlikely upset from counting as a matchup effect.
        chi_squared = informative @ ((pairs.won - met * above) ** 2 / (expected_squares + 1))
        shares = expected_squares / (expected_squares + 1)
        freedom = max(informative @ shares * (1 - (pairs.players - 1) / len(met)), 1)
        return bool(
            chi_squared > freedom * _chi_squared_critical_ratio(max(1 / (1 / freedom + 1 / dispersion_freedom), 1))
        )

    if not rejects_variance(0, strengths):
        return 0.0
    # The prior shrinks one-sided results towards a draw, which must not be mistaken for a matchup effect.
    if not rejects_variance(0, strengths := fit_group(pairs, _WEAK_PRIOR_GAMES, strengths, 1e-3)):
        return 0.0
    # Bisect for the smallest variance that fits. That is near zero after a false alarm, which then changes little.
    low, high = np.log(0.001 * dispersion / pairs.met.max()), np.log(2)
    for _ in range(8):
        middle = (low + high) / 2
        weighted = pairs._replace(weights=dispersion / (dispersion + np.exp(middle) * pairs.met))
        strengths = fit_group(weighted, _WEAK_PRIOR_GAMES, strengths, 1e-3)
        low, high = (middle, high) if rejects_variance(np.exp(middle), strengths) else (low, middle)
    # At a larger table, an opponent also changes how a player fares against the others there.
    return float(
        min(
            np.exp(high) * _MATCHUP_VARIANCE_SAFETY_FACTOR * (seats / 2) ** 2,
            max(np.exp(high), _MAX_INFLATED_MATCHUP_VARIANCE),
        )
    )


def _chi_squared_critical_ratio(freedom: float) -> float:
    """Return the 5% critical value of a chi-squared variable divided by its mean, by Wilson and Hilferty's formula."""
    return float((1 - 2 / (9 * freedom) + _MATCHUP_DETECTION_Z_SCORE * np.sqrt(2 / (9 * freedom))) ** 3)


def round_robin_covariance(
    pairs: Pairs, strengths: Floats, inverse: Inverse, field: Integers, players: Integers, origin: Floats
) -> Floats:
    """Return the part of the ratings' covariance from matchup effects that a full round-robin would have too.

    That part is not an error, so the caller subtracts it. The result is for a matchup variance of 1. It has a row for
    each of `players`, whose strengths are measured from the mean with the weights `origin`.
    """
    lead = strengths[field, None] - strengths[field]
    information = win_probability(lead) * win_probability(-lead) + 1e-9
    whole = np.diag(information.sum(axis=1)) - information
    played = dense(among(pairs.matrix(pairs.weighted(pair_information(pairs, strengths))), field))
    influence = inverse.columns(field).T
    wins = (field[:, None] == players) - origin[field, None]
    half = np.linalg.pinv(whole, 1e-12, hermitian=True) @ wins
    cross = half.T @ (
        (np.diag(played.sum(axis=1)) - played) @ (influence[:, players] - (influence @ origin)[:, None]) - wins / 2
    )
    return np.asarray(cross + cross.T)
