"""Ratings with their intervals, put together from the fit and its uncertainty."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.ratings.bradley_terry import (
    DEFAULT_PRIOR,
    ELO,
    MEAN,
    Anchors,
    anchor_of,
    fit_strengths,
    in_the_mean,
    links_of,
    to_elo,
    with_prior,
)
from arena.ratings.clustering import Scatter, pair_squares, scatter_by_deal
from arena.ratings.crowding import find_crowding
from arena.ratings.groups import Group
from arena.ratings.inverse import Inverse, invert
from arena.ratings.likelihood import Z_95
from arena.ratings.matchups import (
    UNTESTED_VARIANCE,
    Matchups,
    is_round_robin,
    matchup_variance,
    may_hide_matchups,
    round_robin_covariance,
)
from arena.ratings.matrices import SMALL, Flags, Floats, Integers
from arena.ratings.pairs import Pairs
from arena.ratings.ratings import EloRatings, places_among
from arena.ratings.results import Results
from arena.ratings.sandwich import Sandwich

_BLURRED = 2.5  # Times the usual standard error. A player beyond it is left out of the mean that intervals are from.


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
    doubt_untested: bool = False,
) -> EloRatings:
    """Estimate the ratings of a full round-robin of `field`. Give intervals to those who are `shown` or in `also`.

    By default everybody is shown, and the field is those who are shown. `prior` is a number of drawn games for each
    player, and 0 gives the plain maximum-likelihood fit. A larger `z` changes only who is `apart`. Where the games
    cannot show whether leads add up, they are taken to, unless `doubt_untested` is set.

    Each group has a mean of 1500, over its players who are not `failing`. An interval is of the difference to the mean
    of those of them who are not blurred, and with matchup effects only of those in the field. A group with one of the
    `anchors` is shifted to suit, and its intervals are of the difference to the anchor.
    """
    count = results.count
    is_shown = np.ones(count, bool) if shown is None else np.isin(np.arange(count), shown)
    in_field = is_shown if field is None else np.isin(np.arange(count), field)
    is_measured = is_shown | np.isin(np.arange(count), [*also, *(anchors or ())])
    request = _Request(prior, anchors or {}, z, is_shown, is_measured, in_field, failing, with_errors)
    ratings = _rate(results, request, untested=UNTESTED_VARIANCE * doubt_untested)
    if not prior or not (crowding := find_crowding(results, in_field)):
        return ratings
    return ratings.checked_by(_rate(crowding.evened, request, ratings.matchups), crowding.first, crowding.second)


class _Request(NamedTuple):
    prior: float
    anchors: Anchors
    z: float
    is_shown: Flags
    is_measured: Flags
    in_field: Flags
    failing: Sequence[int]
    with_errors: bool


def _rate(results: Results, request: _Request, matchups: Matchups | None = None, untested: float = 0) -> EloRatings:
    (prior, anchors, z, is_shown, is_measured, in_field, failing, with_errors), count = request, results.count
    groups, matchups, strengths, scatter = _fit_round_robin(results, prior, in_field, matchups, untested)
    elo = to_elo(strengths, groups, anchors, failing)
    place, side = places_among(count, np.flatnonzero(is_measured)), is_measured.sum() + 1
    (low, high), drift = np.full((2, count), np.nan), np.zeros(count)
    above, blurred = np.zeros((side, side), bool), np.zeros(count, bool)
    errors = np.full((side, side), np.inf, np.float32) if with_errors else None
    for members, pairs in groups:
        if not len(measured := np.flatnonzero(is_measured[members])):
            continue
        own_field, own_strengths = np.flatnonzero(in_field[members]), strengths[members]
        variance = 0 if is_round_robin(pairs, in_field[members]) else matchups.variance
        sandwich = Sandwich(pairs, prior, own_strengths, scatter.among(members), variance)
        plain = sandwich.inverse  # How well each is known does not depend on the weights.
        if pairs.weights is not None:
            plain = invert(pairs, links_of(with_prior(pairs._replace(weights=None), prior), own_strengths))
        blurred[members] = _blurred(pairs, own_strengths, plain, np.flatnonzero(is_shown[members]))
        anchor, counted = anchor_of(members, anchors), in_the_mean(members, failing)
        known = counted & ~blurred[members] if (counted & ~blurred[members]).any() else counted
        # With matchups, how the field compares with earlier versions is far less sure than how its own members do.
        reference = known & in_field[members] if variance and (known & in_field[members]).any() else known
        reference = reference if anchor is None else members == anchor
        players, origin, round_robin_part = members[measured], reference / reference.sum(), None
        if variance and 1 < len(own_field) <= SMALL:
            round_robin_part = variance * round_robin_covariance(
                pairs, own_strengths, sandwich.inverse, own_field, measured, origin
            )
        for places, own, leads in sandwich.measure(measured, origin, round_robin_part):
            these, so_far = players[places], players[: places.stop]
            low[these], high[these] = (elo[these] + ELO * own.reach(direction) for direction in (-1, 1))
            lead, cells = strengths[so_far, None] - strengths[these], (place[so_far, None], place[these])
            is_apart = leads.rejects(-lead, z)
            above[cells], above.T[cells] = is_apart & (lead > 0), is_apart & (lead < 0)
            if errors is not None:
                errors[cells] = errors.T[cells] = ELO * np.sqrt(leads.variance)
        if anchor is not None:
            low[anchor] = high[anchor] = elo[anchor]
        elif (known != counted).any():
            means = known / known.sum() - counted / counted.sum()
            drift[members] = ELO * np.sqrt(abs(means @ plain.times(means)))
    return EloRatings(elo, low, high, results.group, place, above, blurred, drift, matchups, errors)


def _fit_round_robin(
    results: Results, prior: float, field: Flags, matchups: Matchups | None, untested: float
) -> tuple[list[Group], Matchups, Floats, Scatter]:
    """Fit all games alike. Where the pairs met unevenly, then weigh the pairs and fit again."""
    groups = results.groups
    strengths = fit_strengths(groups, prior, np.zeros(results.count))
    scatter = scatter_by_deal(results, strengths)
    uneven = [one for one in groups if prior and not is_round_robin(one.pairs, field[one.members])]
    if uneven and not matchups:
        squares, seats = pair_squares(results), [float(scatter.seats[one.members].mean()) for one in uneven]
        found = [
            matchup_variance(one, strengths[one.members], squares, its) for one, its in zip(uneven, seats, strict=True)
        ]
        is_untested = uneven[0] is groups[0] and may_hide_matchups(groups[0].pairs, seats[0])  # The largest group.
        matchups = Matchups(field, max(*found, untested * is_untested))
    matchups = matchups or Matchups(field)
    if uneven and (matchups.variance or results.repeated is not None):
        groups = [matchups.weigh(group) for group in groups]
        strengths = fit_strengths(groups, prior, strengths)
        scatter = scatter_by_deal(results, strengths, groups)
    return groups, matchups, strengths, scatter


def _blurred(pairs: Pairs, strengths: Floats, inverse: Inverse, shown: Integers) -> NDArray[np.bool_]:
    """Such as one that always loses, has hardly played, or is tied to those who are shown only by one like that."""
    if len(shown) < 2:
        return np.zeros(pairs.players, bool)
    best = shown[pairs.totals(links_of(pairs, strengths))[shown].argmax()]
    variances = inverse.variances(np.full(pairs.players, best), np.arange(pairs.players))
    usual = np.quantile(variances[shown[shown != best]], 0.25, method="lower")  # Most of a class may be broken.
    return np.asarray(variances > _BLURRED**2 * usual)


def rough_errors(results: Results, elo: Floats, first: Integers, second: Integers) -> Floats:
    """The standard errors of these differences, in Elo, if each pair's meeting were a game of its own.

    They cost little, however many are asked for. Between two groups they are infinite.
    """
    errors = np.where(first == second, 0, np.inf)
    for members, pairs in results.groups:
        if (these := np.isin(first, members) & np.isin(second, members) & (first != second)).any():
            inverse = invert(pairs, links_of(with_prior(pairs, DEFAULT_PRIOR), elo[members] / ELO))
            variances = inverse.variances(*np.searchsorted(members, (first[these], second[these])))
            errors[these] = ELO * np.sqrt(variances)
    return errors


def seat_advantage(results: Results) -> list[tuple[float, float, float]]:
    """Each seat's Elo above the average seat, with its 95% interval: (elo, low, high).

    It takes no account of who sat where, so it needs each player to have had each seat about equally often.
    """
    seats = rate_players(results.by_seat())
    return [
        (float(elo - MEAN), float(low - MEAN), float(high - MEAN))
        for elo, low, high in zip(seats.value, seats.low, seats.high, strict=True)
    ]
