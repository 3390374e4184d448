"""Elo ratings with confidence intervals. This module combines the Bradley-Terry fit with its sandwich variance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.ratings.bradley_terry import (
    DEFAULT_PRIOR,
    ELO_PER_LOG_ODDS,
    MEAN,
    Anchors,
    anchor_of,
    fit_strengths,
    members_counted_in_mean,
    pair_information,
    to_elo,
    with_prior,
)
from arena.ratings.clustering import ClusterSums, pair_squares, sum_residuals_by_deal
from arena.ratings.crowding import find_crowding
from arena.ratings.inverse import Inverse, invert
from arena.ratings.likelihood import Z_95
from arena.ratings.matchups import (
    UNTESTED_MATCHUP_VARIANCE,
    Matchups,
    is_round_robin,
    matchup_variance,
    may_hide_matchups,
    round_robin_covariance,
)
from arena.ratings.matrices import MAX_SMALL_FIELD, Flags, Floats, Integers
from arena.ratings.pairs import Group, Pairs
from arena.ratings.ratings import EloRatings, places_among
from arena.ratings.results import Results
from arena.ratings.sandwich import Sandwich

# A player is *uncertain* if its standard error is over this many times the usual one. Uncertain players are left out of
# the mean from which intervals are measured.
_UNCERTAIN_STANDARD_ERROR_RATIO = 2.5


def rate_players(
    results: Results,
    prior: float = DEFAULT_PRIOR,
    anchors: Anchors | None = None,
    z: float = Z_95,
    shown: Sequence[int] | None = None,
    also: Sequence[int] = (),
    with_errors: bool = False,
    field: Sequence[int] | None = None,
    failing: Sequence[int] = (),
    assume_untested_matchups: bool = False,
) -> EloRatings:
    """Estimate the Elo ratings, with 95% intervals, that a full round-robin of `field` would give.

    Only the players in `shown` or `also` get intervals. By default everybody is shown, and the field is those who are
    shown. `prior` is a number of drawn games for each player, and 0 gives the plain maximum-likelihood fit. `z` changes
    only which players are told apart. `with_errors` makes `EloRatings.errors` available. If too few pairs met for
    matchup effects to be tested, none are assumed, unless `assume_untested_matchups` is set.

    Each group has a mean of 1500, over its players who are not `failing`. An interval is for the difference from the
    mean of those players, leaving out the uncertain ones and, with matchup effects, those outside the field. A group
    with one of the `anchors` is shifted to match it, and its intervals are for the difference from the anchor.
    """
    count = results.count
    is_shown = np.ones(count, bool) if shown is None else np.isin(np.arange(count), shown)
    in_field = is_shown if field is None else np.isin(np.arange(count), field)
    is_measured = is_shown | np.isin(np.arange(count), [*also, *(anchors or ())])
    options = _RatingOptions(prior, anchors or {}, z, is_shown, is_measured, in_field, failing, with_errors)
    ratings = _fit_ratings_and_intervals(
        results, options, untested_variance=UNTESTED_MATCHUP_VARIANCE * assume_untested_matchups
    )
    if not prior or not (crowding := find_crowding(results, in_field)):
        return ratings
    return ratings.checked_by(
        _fit_ratings_and_intervals(crowding.reweighted, options, ratings.matchups), crowding.first, crowding.second
    )


class _RatingOptions(NamedTuple):
    """The arguments of `rate_players`, with its lists of players turned into masks."""

    prior: float
    anchors: Anchors
    z: float
    is_shown: Flags
    is_measured: Flags
    in_field: Flags
    failing: Sequence[int]
    with_errors: bool


def _fit_ratings_and_intervals(
    results: Results, options: _RatingOptions, matchups: Matchups | None = None, untested_variance: float = 0
) -> EloRatings:
    """Fit the ratings once and compute their intervals, without checking for pairs that met unusually often."""
    (prior, anchors, z, is_shown, is_measured, in_field, failing, with_errors), count = options, results.count
    groups, matchups, strengths, cluster_sums = _fit_with_matchup_weights(
        results, prior, in_field, matchups, untested_variance
    )
    elo = to_elo(strengths, groups, anchors, failing)
    place, side = places_among(count, np.flatnonzero(is_measured)), is_measured.sum() + 1
    (low, high), error_of_mean = np.full((2, count), np.nan), np.zeros(count)
    above, is_uncertain = np.zeros((side, side), bool), np.zeros(count, bool)
    errors = np.full((side, side), np.inf, np.float32) if with_errors else None
    for members, pairs in groups:
        if not len(measured := np.flatnonzero(is_measured[members])):
            continue
        own_field, own_strengths = np.flatnonzero(in_field[members]), strengths[members]
        variance = 0 if is_round_robin(pairs, in_field[members]) else matchups.variance
        sandwich = Sandwich(pairs, prior, own_strengths, cluster_sums.among(members), variance)
        unweighted_inverse = sandwich.inverse  # How well each player is known must not depend on the pairs' weights.
        if pairs.weights is not None:
            unweighted_inverse = invert(
                pairs, pair_information(with_prior(pairs._replace(weights=None), prior), own_strengths)
            )
        is_uncertain[members] = _find_uncertain_players(
            pairs, own_strengths, unweighted_inverse, np.flatnonzero(is_shown[members])
        )
        anchor, counted = anchor_of(members, anchors), members_counted_in_mean(members, failing)
        known = counted & ~is_uncertain[members] if (counted & ~is_uncertain[members]).any() else counted
        # With matchup effects, comparisons with earlier versions are far less certain than those within the field.
        reference = known & in_field[members] if variance and (known & in_field[members]).any() else known
        reference = reference if anchor is None else members == anchor
        players, origin, round_robin_part = members[measured], reference / reference.sum(), None
        if variance and 1 < len(own_field) <= MAX_SMALL_FIELD:
            round_robin_part = variance * round_robin_covariance(
                pairs, own_strengths, sandwich.inverse, own_field, measured, origin
            )
        for places, own, leads in sandwich.measure(measured, origin, round_robin_part):
            these, so_far = players[places], players[: places.stop]
            low[these], high[these] = (
                elo[these] + ELO_PER_LOG_ODDS * own.distance_to_bound(direction) for direction in (-1, 1)
            )
            lead, cells = strengths[so_far, None] - strengths[these], (place[so_far, None], place[these])
            is_apart = leads.rejects(-lead, z)
            above[cells], above.T[cells] = is_apart & (lead > 0), is_apart & (lead < 0)
            if errors is not None:
                errors[cells] = errors.T[cells] = ELO_PER_LOG_ODDS * np.sqrt(leads.variance)
        if anchor is not None:
            low[anchor] = high[anchor] = elo[anchor]
        elif (known != counted).any():
            means = known / known.sum() - counted / counted.sum()
            error_of_mean[members] = ELO_PER_LOG_ODDS * np.sqrt(abs(means @ unweighted_inverse.times(means)))
    return EloRatings(elo, low, high, results.group, place, above, is_uncertain, error_of_mean, matchups, errors)


def _fit_with_matchup_weights(
    results: Results, prior: float, field: Flags, matchups: Matchups | None, untested_variance: float
) -> tuple[list[Group], Matchups, Floats, ClusterSums]:
    """Fit the strengths with all games weighted equally, then reweight the pairs and refit if the schedule was uneven.

    Return the weighted groups, the matchup model, the strengths and the sums of their residuals.
    """
    groups = results.groups
    strengths = fit_strengths(groups, prior, np.zeros(results.count))
    cluster_sums = sum_residuals_by_deal(results, strengths)
    uneven = [group for group in groups if prior and not is_round_robin(group.pairs, field[group.members])]
    if uneven and not matchups:
        squares, seats = pair_squares(results), [float(cluster_sums.seats[group.members].mean()) for group in uneven]
        found = [
            matchup_variance(group, strengths[group.members], squares, size)
            for group, size in zip(uneven, seats, strict=True)
        ]
        # The first group is the largest.
        is_untested = uneven[0] is groups[0] and may_hide_matchups(groups[0].pairs, seats[0])
        matchups = Matchups(field, max(*found, untested_variance * is_untested))
    matchups = matchups or Matchups(field)
    if uneven and (matchups.variance or results.repeated is not None):
        groups = [matchups.weigh(group) for group in groups]
        strengths = fit_strengths(groups, prior, strengths)
        cluster_sums = sum_residuals_by_deal(results, strengths, groups)
    return groups, matchups, strengths, cluster_sums


def _find_uncertain_players(pairs: Pairs, strengths: Floats, inverse: Inverse, shown: Integers) -> NDArray[np.bool_]:
    """Return a mask of the players whose standard error is far larger than is usual among the `shown` players.

    Examples are a player that always loses, one that has hardly played, and one that is connected to the shown players
    only through such a player.
    """
    if len(shown) < 2:
        return np.zeros(pairs.players, bool)
    best = shown[pairs.totals(pair_information(pairs, strengths))[shown].argmax()]
    variances = inverse.variances(np.full(pairs.players, best), np.arange(pairs.players))
    # The lower quartile is used because most of a class's bots may be broken.
    usual = np.quantile(variances[shown[shown != best]], 0.25, method="lower")
    return np.asarray(variances > _UNCERTAIN_STANDARD_ERROR_RATIO**2 * usual)


def approximate_standard_errors(results: Results, elo: Floats, first: Integers, second: Integers) -> Floats:
    """Return approximate standard errors, in Elo, of the rating differences between `first` and `second`.

    Every meeting of a pair is treated as an independent game, which is cheap however many differences are asked for.
    The error is infinite for players in different groups.
    """
    errors = np.where(first == second, 0, np.inf)
    for members, pairs in results.groups:
        if (these := np.isin(first, members) & np.isin(second, members) & (first != second)).any():
            inverse = invert(pairs, pair_information(with_prior(pairs, DEFAULT_PRIOR), elo[members] / ELO_PER_LOG_ODDS))
            variances = inverse.variances(*np.searchsorted(members, (first[these], second[these])))
            errors[these] = ELO_PER_LOG_ODDS * np.sqrt(variances)
    return errors


def seat_advantage(results: Results) -> list[tuple[float, float, float]]:
    """Return each seat's advantage over the average seat in Elo, with its 95% interval, as (elo, low, high).

    The fit ignores who sat where, so each player must have had each seat about equally often.
    """
    seats = rate_players(results.by_seat())
    return [
        (float(elo - MEAN), float(low - MEAN), float(high - MEAN))
        for elo, low, high in zip(seats.value, seats.low, seats.high, strict=True)
    ]
