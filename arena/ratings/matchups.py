"""How much each pair of players counts, so that a fit estimates a full round-robin of the field.

A plain fit gives every game the same weight, which is right if leads add up. But a bot can do better against one
opponent than the two ratings explain. That is a matchup effect. More games between the two do not average it away, so
a plain fit then depends on who happened to meet whom. This module weighs the pairs to prevent that, and works out the
error that is left. In a balanced round-robin all weights are equal, and no error is left.

Williams, "Extra-binomial variation in logistic linear models", Applied Statistics 31 (1982).
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.bradley_terry import chance, fit_group, links_of
from arena.ratings.clustering import PairSquares
from arena.ratings.groups import Group
from arena.ratings.inverse import Inverse
from arena.ratings.matrices import Flags, Floats, Integers, among, dense
from arena.ratings.pairs import Pairs

_LEAST_WEIGHT = 1e-3  # For a pair outside the field, so that its players stay connected.
_DETECTED_Z = 1.645  # Matchup effects are detected at the 5% level.
# Like bots have like matchups, so the errors of a lopsided schedule add up more than independent ones would.
_SAFETY_FACTOR = 36.0
_WILD_VARIANCE = 0.5  # The factor goes no further. At this, a pair's result is next to unpredictable.
UNTESTED_VARIANCE = 0.25  # To assume where the games cannot show matchups. It is about 170 Elo either way.
_FEW_MEETINGS = 20  # Up to here, luck alone leaves the intervals about as wide as such effects would.
_FAINT_PRIOR = 0.05


class Matchups(NamedTuple):
    """What decides the weights of the pairs."""

    field: Flags  # By player: whether it belongs to the round-robin.
    # Of a matchup effect, as a multiple of one game's variance. So a pair is worth at most 1 / variance games.
    variance: float = 0.0

    def weigh(self, group: Group) -> Group:
        """Return the group with a weight on each pair, or unchanged if all pairs count alike."""
        pairs, field = group.pairs, self.field[group.members]
        worth = 1 / (self.variance + 1 / pairs.weighted(pairs.met))
        if pairs.repeated is not None and pairs.repeated.any() and not pairs.repeated.all():
            # A pair that repeats its games is known no better than from one deal, but is a full part of a round-robin.
            worth = np.where(pairs.repeated, np.maximum(worth, np.median(worth[~pairs.repeated])), worth)
        if self.variance and field.sum() > 1:
            worth = worth * _relevance(pairs, self.variance * pairs.met / (1 + self.variance * pairs.met), field)
        weights = worth / pairs.met
        if pairs.weights is None and np.ptp(weights) < 1e-12:
            return group
        return group._replace(pairs=pairs._replace(weights=weights))


def is_round_robin(pairs: Pairs, field: Flags) -> bool:
    """Return whether only the field has played, with every pair meeting equally often."""
    is_whole = field.all() and 2 * len(pairs.first) == pairs.players * (pairs.players - 1)
    return bool(is_whole and np.ptp(pairs.met) <= 1e-9 * pairs.met.max())


def may_hide_matchups(pairs: Pairs, seats: float) -> bool:
    """Return whether so few pairs have met, as in a knockout, that nearly any results fit, yet look precise."""
    enough = pairs.players * min(round(seats) - 1, (pairs.players - 1) / 2)
    return bool((len(pairs.first) < enough or pairs.players == 2) and pairs.met.max() > _FEW_MEETINGS)


def _relevance(pairs: Pairs, known: Floats, field: Flags) -> Floats:
    """Return a factor for each pair. Games against outsiders count only as far as games in the field are lacking.

    `known` says how much of each pair's matchup effect its games reveal, from 0 to 1.
    """
    first, second, others = field[pairs.first], field[pairs.second], field.sum() - 1
    lacking = 1 - pairs.totals(known * (first & second)) / others
    factors = np.maximum(lacking / (lacking + pairs.totals(known) / others), _LEAST_WEIGHT)
    return np.where(first == second, 1, factors[np.where(first, pairs.first, pairs.second)])


def matchup_variance(group: Group, strengths: Floats, squares: PairSquares, seats: float) -> float:
    """Return the variance to assume for one group's matchup effects, or 0 if none is detected.

    An effect shows as a pair's deals agreeing with each other better than they agree with the plain fit. So a pair
    that had only one deal says nothing. `seats` is the mean size of a table.
    """
    (members, pairs), met = group, group.pairs.met
    leads, mixed, meetings = (one[members[pairs.first], members[pairs.second]] for one in squares)
    informative, mean = np.maximum(1 - meetings / met**2, 0).round(9), (pairs.won - pairs.lost) / met
    if len(met) < pairs.players or not informative.any():
        return 0.0
    # How far a pair's deals stray from their own mean, as a multiple of what independent games would.
    above = chance(pairs.gaps(strengths))
    noise = (
        (leads - 2 * mean * mixed + mean**2 * meetings).sum() / 4 / (informative @ (met * above * (1 - above)) + 1e-9)
    )
    # Pairs that share their tables share most of their luck too, and the fit absorbs that part.
    shared = min((seats - 2) / max(2 * len(met) / pairs.players - 1, 1), 1)
    noise, noise_freedom = max(noise * (1 - 2 / 3 * shared), 0.05), float((met**2 / meetings - 1).clip(min=0).sum())

    def is_too_small(variance: float, strengths: Floats) -> bool:
        """Return whether the pairs stray from the fit by more than chance and matchups of this variance explain."""
        above = chance(pairs.gaps(strengths))
        expected_squares = met * above * (1 - above) * (noise + variance * met)
        # The added 1 keeps a single upset, where almost none was expected, from counting as a matchup.
        strays = informative @ ((pairs.won - met * above) ** 2 / (expected_squares + 1))
        shares = expected_squares / (expected_squares + 1)
        freedom = max(informative @ shares * (1 - (pairs.players - 1) / len(met)), 1)
        return bool(strays > freedom * _chi_squared_ratio(max(1 / (1 / freedom + 1 / noise_freedom), 1)))

    if not is_too_small(0, strengths):
        return 0.0
    # A prior draws lopsided results inwards, and that is no matchup.
    if not is_too_small(0, strengths := fit_group(pairs, _FAINT_PRIOR, strengths, 1e-3)):
        return 0.0
    # The variance is the least that fits. So it starts from zero, and a false alarm changes little.
    low, high = np.log(0.001 * noise / pairs.met.max()), np.log(2)
    for _ in range(8):
        middle = (low + high) / 2
        weighted = pairs._replace(weights=noise / (noise + np.exp(middle) * pairs.met))
        strengths = fit_group(weighted, _FAINT_PRIOR, strengths, 1e-3)
        low, high = (middle, high) if is_too_small(np.exp(middle), strengths) else (low, middle)
    # At a larger table, an opponent also changes how a player fares against the others there.
    return float(min(np.exp(high) * _SAFETY_FACTOR * (seats / 2) ** 2, max(np.exp(high), _WILD_VARIANCE)))


def _chi_squared_ratio(freedom: float) -> float:
    """Return how many times its mean a chi-squared variable must be to count (Wilson and Hilferty's approximation)."""
    return float((1 - 2 / (9 * freedom) + _DETECTED_Z * np.sqrt(2 / (9 * freedom))) ** 3)


def round_robin_covariance(
    pairs: Pairs, strengths: Floats, inverse: Inverse, field: Integers, players: Integers, origin: Floats
) -> Floats:
    """Return the part of the matchup effects' covariance that a round-robin would have too, which is not an error.

    It is for a variance of 1. Its rows are `players`, each measured from the mean with the weights `origin`.
    """
    lead = strengths[field, None] - strengths[field]
    links = chance(lead) * chance(-lead) + 1e-9
    whole = np.diag(links.sum(axis=1)) - links
    played = dense(among(pairs.matrix(pairs.weighted(links_of(pairs, strengths))), field))
    moves = inverse.columns(field).T
    wins = (field[:, None] == players) - origin[field, None]
    half = np.linalg.pinv(whole, 1e-12, hermitian=True) @ wins
    cross = half.T @ (
        (np.diag(played.sum(axis=1)) - played) @ (moves[:, players] - (moves @ origin)[:, None]) - wins / 2
    )
    return np.asarray(cross + cross.T)
