"""Detection of pairs of bots that may be colluding. docs/reference/fair-play.md gives the method and its limits.

The measure is a *presence effect*: how much better a bot does against the same third bots when one other bot is at the
table. Strength and ordinary matchup effects cancel in it. Honest styles of play have presence effects too. So a pair is
reported only if its effects stand out from those of the other pairs, as well as from random noise.

A *place* is a position in a table's seating order. A bot keeps its place through all the rotations of a deal.
"""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from arena.ratings.bradley_terry import ELO_PER_LOG_ODDS
from arena.ratings.matrices import Flags, Floats, Integers

Pattern = Literal["faults", "transfer", "gain", "loss"]
_FALSE_ALARM_PROBABILITY = 0.002  # The probability, shared among all pairs, that randomness alone passes a test.
_MIN_SUSPICIOUS_Z_SCORE = 4.2
# The threshold is this much higher if only one of the two bots shows an effect, as is more common in honest play.
_ONE_BOT_EFFECT_Z_PENALTY = 1.5
_MIN_DEALS_WITH_AND_WITHOUT_PARTNER = 10
_MIN_HONEST_EFFECT_STDEV_ELO = 20.0
# This minimum applies if only one bot sits out each table, because few pairs then show the standard deviation.
_MIN_HONEST_EFFECT_STDEV_ELO_IN_SMALL_FIELD = 60.0
_QUANTILE_FOR_EFFECT_STDEV = 0.8
_MIN_TRANSFER_EFFECT_ELO = 50.0  # In a transfer, one bot gains at least this much and the other loses as much.
_MIN_ELO_TO_FLAG_ONE_SIDED_COLLUSION = 150.0
_MIN_EXTRA_FAULT_RATE = 0.2  # The rate is a share of the games.
_MIN_NONZERO_WEIGHT = 1e-9  # A smaller weight is a rounding error.
_MAX_SUSPECT_PAIRS_TESTED = 8  # The search ends once this many pairs have failed the final test.


class Evidence(NamedTuple):
    """The outcomes and faults in which to look for collusion.

    The arrays have a row for each deal, and a column for each place in its table's seating order. No bot has two places
    in one deal.
    """

    versions: Integers
    bots: Integers
    # The bot of each version. This array has no row for each deal. Bots and versions are numbered from 0.
    bot_of: Integers
    outcomes: Floats  # The share of the deal's games in which each place beat each other place (a third axis).
    faults: Floats  # The share of the deal's games in which each place had a fault.

    @classmethod
    def of(cls, seating_orders: Integers, ranks: Integers, faults: Flags, bot_of: Integers) -> "Evidence":
        """Build the evidence from each deal's seating order and results, leaving out deals in which a bot has two
        places.

        `ranks` and `faults` are indexed by deal, rotation and side.
        """
        rotations = np.arange(seating_orders.shape[1])
        by_place = slice(None), rotations[:, None], (rotations - rotations[:, None]) % len(rotations)
        ranks, outcomes = ranks[by_place], np.zeros((*seating_orders.shape, len(rotations)))
        for rotation in rotations:
            mine, theirs = ranks[:, rotation, :, None], ranks[:, rotation, None, :]
            outcomes += ((mine < theirs) + 0.5 * (mine == theirs)) / len(rotations)
        whole = cls(seating_orders, bot_of[seating_orders], bot_of, outcomes, faults[by_place].mean(axis=1))
        return whole.only(np.asarray(np.diff(np.sort(whole.bots, axis=1), axis=1).all(axis=1)))

    def only(self, deals: Flags) -> "Evidence":
        """Return the evidence from the deals that this mask selects."""
        return Evidence(self.versions[deals], self.bots[deals], self.bot_of, self.outcomes[deals], self.faults[deals])

    def without_pair(self, version: int, bot: int) -> "Evidence":
        """Return the evidence without the deals in which `bot` sat with any version of the bot that `version` belongs
        to.
        """
        return self.only(~((self.bots == self.bot_of[version]).any(axis=1) & (self.bots == bot).any(axis=1)))

    @property
    def by_version(self) -> "_SeatOccupants":
        """The occupant of each place in each deal, identified by its version."""
        return _SeatOccupants(self.versions, self.bot_of)

    @property
    def by_bot(self) -> "_SeatOccupants":
        """The occupant of each place in each deal, identified by its bot."""
        return _SeatOccupants(self.bots, np.arange(self.bot_of.max() + 1))


class _SeatOccupants(NamedTuple):
    """The occupant of each place in each deal, identified either by version number or by bot number."""

    places: Integers
    bot_of: Integers  # The bot that each of those numbers belongs to.


class Dependence(NamedTuple):
    """A suspicious pair: the version `gainer` profits from the presence of any version of the bot `partner`."""

    gainer: int
    partner: int
    pattern: Pattern
    gain: float  # The partner's effect on the gainer, in Elo.
    # The Elo that the partner loses when the gainer is present. For the pattern `faults`, its extra fault rate.
    loss: float


class _PresenceEffects(NamedTuple):
    """Matrices of the effect that each column's presence has on each row's results, and of its standard error.

    An unknown effect has an infinite standard error.
    """

    size: Floats
    error: Floats

    @property
    def transposed(self) -> "_PresenceEffects":
        return _PresenceEffects(self.size.T, self.error.T)


def find_dependences(evidence: Evidence) -> Iterator[Dependence]:
    """Yield the pairs of bots whose results suggest collusion, the most significant first.

    Every version is examined, so a new upload does not make a finding go away. A cheating pair also distorts the
    effects of the bots that it meets. So after each pair, the search goes on without the deals that the pair shared.
    """
    min_z = max(
        _MIN_SUSPICIOUS_Z_SCORE,
        NormalDist().inv_cdf(1 - _FALSE_ALARM_PROBABILITY / max(len(evidence.bot_of) * evidence.bot_of.max(), 1)),
    )
    while len(evidence.bots) and (
        found := _find_collusion_by_faults(evidence, min_z) or _find_collusion_by_results(evidence, min_z)
    ):
        yield found
        evidence = evidence.without_pair(found.gainer, found.partner)


def _find_collusion_by_faults(evidence: Evidence, min_z: float) -> Dependence | None:
    """Return the most significant pair in which one bot has more faults when the other is present, or None."""
    if not evidence.faults.any():
        return None
    residuals, weights = _subtract_category_means(evidence.versions, evidence.faults)
    size, error = _compare_deals_with_and_without(
        evidence.by_bot, evidence.by_version, residuals[:, :, None], weights[:, :, None]
    ).transposed
    z = np.where(size >= _MIN_EXTRA_FAULT_RATE, size / error, 0)
    gainer, partner = divmod(int(z.argmax()), z.shape[1])
    return Dependence(gainer, partner, "faults", 0, size[gainer, partner]) if z.max() >= min_z else None


def _find_collusion_by_results(evidence: Evidence, min_z: float) -> Dependence | None:
    """Return the most significant pair in which one bot's presence changes the other's results, or None.

    Each suspect pair is tested again, against the standard deviation of the effects in the deals that it did not share.
    """
    if (seats := evidence.bots.shape[1]) < 3:
        return None
    gains, losses = _estimate_presence_gains_and_losses(evidence)
    min_stdev = (
        _MIN_HONEST_EFFECT_STDEV_ELO_IN_SMALL_FIELD
        if len(np.unique(evidence.bots)) <= seats + 1
        else _MIN_HONEST_EFFECT_STDEV_ELO
    )
    z_scores = _z_scores_by_pattern(gains, losses, min_stdev)
    best = np.stack([*z_scores.values()]).max(axis=0)
    for cell in np.argsort(-best, axis=None)[
        : min(np.count_nonzero(best >= min_z), _MAX_SUSPECT_PAIRS_TESTED)
    ].tolist():
        pair = divmod(cell, best.shape[1])
        others, _ = _estimate_presence_gains_and_losses(evidence.without_pair(*pair))
        for pattern, z in _z_scores_by_pattern(gains, losses, max(_estimate_effect_stdev(others), min_stdev)).items():
            if z[pair] >= min_z:
                return Dependence(pair[0], pair[1], pattern, gains.size[pair], losses.size[pair])
    return None


def _z_scores_by_pattern(
    gains: _PresenceEffects, losses: _PresenceEffects, honest_stdev: float
) -> dict[Pattern, Floats]:
    """Return each pair's z-score for each pattern of collusion: transfer, gain and loss.

    `honest_stdev` is the standard deviation of honest presence effects.
    """

    def one_bot_z_scores(effects: _PresenceEffects, other: _PresenceEffects) -> Floats:
        is_large = (effects.size >= _MIN_ELO_TO_FLAG_ONE_SIDED_COLLUSION) & (other.size > -_MIN_TRANSFER_EFFECT_ELO)
        return np.where(is_large, effects.size / np.hypot(effects.error, honest_stdev) - _ONE_BOT_EFFECT_Z_PENALTY, 0)

    together = (gains.size + losses.size) / np.sqrt(gains.error**2 + losses.error**2 + 2 * honest_stdev**2)
    transfer = np.where(np.minimum(gains.size, losses.size) >= _MIN_TRANSFER_EFFECT_ELO, together, 0)
    return {"transfer": transfer, "gain": one_bot_z_scores(gains, losses), "loss": one_bot_z_scores(losses, gains)}


def _estimate_effect_stdev(effects: _PresenceEffects) -> float:
    """Estimate the standard deviation of the true presence effects, from a quantile so that a few cheats do not raise
    it.
    """
    known = np.isfinite(effects.error)
    normal_quantile = NormalDist().inv_cdf((1 + _QUANTILE_FOR_EFFECT_STDEV) / 2)
    needed = (effects.size[known] / normal_quantile) ** 2 - effects.error[known] ** 2
    return float(np.sqrt(max(np.quantile(needed, _QUANTILE_FOR_EFFECT_STDEV), 0))) if known.any() else 0.0


def _estimate_presence_gains_and_losses(evidence: Evidence) -> tuple[_PresenceEffects, _PresenceEffects]:
    """Return how much each version gains when each other bot is at its table, and how much that bot loses.

    Both effects are in Elo, and are indexed by gainer and partner.
    """
    versions = evidence.versions.astype(np.int64)
    matchups = versions[:, :, None] * (versions.max(initial=0) + 1) + versions[:, None, :]
    residuals, weights = _subtract_category_means(matchups, evidence.outcomes)
    means = evidence.outcomes - residuals
    weights = weights * means * (1 - means) * ~np.eye(versions.shape[1], dtype=bool) / ELO_PER_LOG_ODDS
    gains = _compare_deals_with_and_without(evidence.by_version, evidence.by_bot, residuals, weights)
    return gains, _compare_deals_with_and_without(evidence.by_bot, evidence.by_version, -residuals, weights).transposed


def _subtract_category_means(categories: Integers, values: Floats) -> tuple[Floats, Floats]:
    """Subtract from each value the mean of its category. Return the residuals, and the share of variance that each
    keeps.
    """
    _, category, sizes = np.unique(categories.ravel(), return_inverse=True, return_counts=True)
    means = np.bincount(category, values.ravel()) / sizes
    return values - means[category].reshape(values.shape), 1 - 1 / sizes[category].reshape(values.shape)


def _compare_deals_with_and_without(
    subjects: _SeatOccupants, others: _SeatOccupants, residuals: Floats, weights: Floats
) -> _PresenceEffects:
    """Estimate presence effects: each subject's mean residual in deals with another bot, minus that in deals without
    it.

    If `others` identifies versions, "with" means with that version, and "without" means without any version of its bot.
    `residuals` and `weights` have a third axis for the opponent, or one of length 1. Results against the other bot
    itself are left out of the comparison.
    """
    rows, bots = len(subjects.bot_of), others.bot_of.max() + 1
    two_places = ~np.eye(subjects.places.shape[1], dtype=bool)

    def sums_by_pair(values: Floats, places: Integers, columns: int) -> Floats:
        cells = (subjects.places.astype(np.intp)[:, :, None] * columns + places[:, None, :])[:, two_places]
        by_pair = np.broadcast_to(values, (len(places), *two_places.shape))[:, two_places]
        return np.bincount(cells.ravel(), by_pair.ravel(), rows * columns).reshape(rows, columns).astype(float)

    def with_each(values: Floats) -> Floats:
        return sums_by_pair(values, others.places, len(others.bot_of))

    def without_each(values: Floats) -> Floats:
        with_its_bot = sums_by_pair(values, others.bot_of[others.places], bots)[:, others.bot_of]
        return np.asarray(np.bincount(subjects.places.ravel(), values.ravel(), rows)[:, None] - with_its_bot)

    total, weight = residuals.sum(axis=2, keepdims=True), weights.sum(axis=2, keepdims=True)
    own, own_weight = (total - residuals, weight - weights) if residuals.shape[2] > 1 else (total, weight)
    weight_with, weight_without, ones = with_each(own_weight), without_each(weight), np.ones_like(total)
    is_known = np.minimum(with_each(ones), without_each(ones)) >= _MIN_DEALS_WITH_AND_WITHOUT_PARTNER
    is_known &= np.minimum(weight_with, weight_without) > _MIN_NONZERO_WEIGHT
    weight_with, weight_without = np.where(is_known, weight_with, np.inf), np.where(is_known, weight_without, np.inf)
    size = with_each(own) / weight_with - without_each(total) / weight_without
    # The variance is clustered by deal. The league's pooled variance is a floor, since a few deals may all agree.
    variance = with_each(own**2) / weight_with**2 + without_each(total**2) / weight_without**2
    pooled_variance = (total**2).sum() / max(weight.sum(), _MIN_NONZERO_WEIGHT)
    variance = np.maximum(variance, pooled_variance / weight_with + pooled_variance / weight_without)
    return _PresenceEffects(size, np.where(variance > 0, np.sqrt(variance), np.inf))
