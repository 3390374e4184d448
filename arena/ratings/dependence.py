"""Finding pairs of bots whose results depend on each other. docs/fair-play.md gives the method and its limits.

The measure is a *presence effect*: how much better a bot does against the same third bots when one other bot is at
the table. Strength and ordinary matchups cancel in it. Honest styles have presence effects too, so a pair is reported
only if its effects stand out from those of the other pairs, as well as from chance.
"""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from arena.ratings.bradley_terry import ELO
from arena.ratings.matrices import Flags, Floats, Integers

Pattern = Literal["faults", "transfer", "gain", "loss"]
_FALSE_ALARMS = 0.002  # The chance, shared among all pairs, that luck alone passes a test.
_LEAST_Z = 4.2
_ONE_SIDED_Z = 1.5  # Is added where only one of the two bots shows an effect, as honest styles more often do.
_FEWEST_DEALS = 10  # That a bot must have played with the other, and also without it.
_LEAST_SPREAD = 20.0  # Elo. Honest presence effects are taken to have at least this standard deviation,
_LEAST_SPREAD_OF_FEW = 60.0  # and this much if only one bot sits out each table, since few pairs then show it.
_SPREAD_QUANTILE = 0.8
_LEAST_TRANSFER, _LEAST_ALONE = 50.0, 150.0  # Elo: for each bot of a transfer, and for an effect on one bot.
_LEAST_FAULTS = 0.2  # As a share of the games.
_MOST_REJECTED = 8  # Candidates that may fail the last test before the search ends.


class Evidence(NamedTuple):
    """A row for each deal, and a column for each place at its table. No bot has two places."""

    versions: Integers
    bots: Integers  # Numbered from 0.
    is_current: Flags  # The version is the one that its bot is ranked by.
    outcomes: Floats  # With a third axis: the share of the deal's games in which this place beat that one.
    faults: Floats  # The share of the deal's games.

    @classmethod
    def of(cls, circles: Integers, ranks: Integers, faults: Flags, bot_of: Integers, is_current: Flags) -> "Evidence":
        """`ranks` and `faults` are by deal, rotation and side. The last two arguments are by version."""
        turns = np.arange(circles.shape[1])
        by_place = slice(None), turns[:, None], (turns - turns[:, None]) % len(turns)
        ranks, outcomes = ranks[by_place], np.zeros((*circles.shape, len(turns)))
        for turn in turns:
            mine, theirs = ranks[:, turn, :, None], ranks[:, turn, None, :]
            outcomes += ((mine < theirs) + 0.5 * (mine == theirs)) / len(turns)
        whole = cls(circles, bot_of[circles], is_current[circles], outcomes, faults[by_place].mean(axis=1))
        return whole.only(np.asarray(np.diff(np.sort(whole.bots, axis=1), axis=1).all(axis=1)))

    def only(self, deals: Flags) -> "Evidence":
        return Evidence._make(array[deals] for array in self)

    def without_pair(self, one: int, other: int) -> "Evidence":
        return self.only(~((self.bots == one).any(axis=1) & (self.bots == other).any(axis=1)))


class Dependence(NamedTuple):
    """The current version of the bot `gainer` profits from the bot `partner`."""

    gainer: int
    partner: int
    pattern: Pattern
    gain: float  # Elo: the partner's effect on the gainer.
    loss: float  # Elo: how much worse the partner does beside the gainer. For `faults`, its extra share of faults.


class _Effects(NamedTuple):
    """For each bot and each other bot: the second's effect on the first. An unknown effect has an infinite error."""

    size: Floats
    error: Floats

    @property
    def reversed(self) -> "_Effects":
        return _Effects(self.size.T, self.error.T)


def find_dependences(evidence: Evidence, count: int) -> Iterator[Dependence]:
    """Yield the suspicious pairs among `count` bots.

    A cheating pair also distorts the effects of the bots that it meets. So the clearest pair is taken first, and the
    search goes on without the deals that it shared.
    """
    least_z = max(_LEAST_Z, NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(count * (count - 1), 1)))
    while len(evidence.bots) and (
        found := _fault_dependence(evidence, count, least_z) or _result_dependence(evidence, count, least_z)
    ):
        yield found
        evidence = evidence.without_pair(found.gainer, found.partner)


def _fault_dependence(evidence: Evidence, count: int, least_z: float) -> Dependence | None:
    if not evidence.faults.any():
        return None
    residuals, weights = _residuals(evidence.versions, evidence.faults)
    as_gainer = np.where(evidence.is_current, evidence.bots, count)
    size, error = _contrast(evidence.bots, as_gainer, residuals[:, :, None], weights[:, :, None], count).reversed
    z = np.where(size >= _LEAST_FAULTS, size / error, 0)
    gainer, partner = divmod(int(z.argmax()), count)
    return Dependence(gainer, partner, "faults", 0, size[gainer, partner]) if z.max() >= least_z else None


def _result_dependence(evidence: Evidence, count: int, least_z: float) -> Dependence | None:
    if (seats := evidence.bots.shape[1]) < 3:
        return None
    gains, losses = _presence_effects(evidence, count)
    least_spread = _LEAST_SPREAD_OF_FEW if len(np.unique(evidence.bots)) <= seats + 1 else _LEAST_SPREAD
    scores = _scores(gains, losses, least_spread)
    best = np.max([*scores.values()], axis=0)
    for cell in np.argsort(-best, axis=None)[: min(np.count_nonzero(best >= least_z), _MOST_REJECTED)].tolist():
        pair = divmod(cell, count)
        others, _ = _presence_effects(evidence.without_pair(*pair), count)
        for pattern, z in _scores(gains, losses, max(_spread(others), least_spread)).items():
            if z[pair] >= least_z:
                return Dependence(pair[0], pair[1], pattern, gains.size[pair], losses.size[pair])
    return None


def _scores(gains: _Effects, losses: _Effects, spread: float) -> dict[Pattern, Floats]:
    """Return how far each pair stands out in each pattern, in standard errors. `spread` is that of honest effects."""

    def alone(effects: _Effects, other: _Effects) -> Floats:
        is_large = (effects.size >= _LEAST_ALONE) & (other.size > -_LEAST_TRANSFER)
        return np.where(is_large, effects.size / np.hypot(effects.error, spread) - _ONE_SIDED_Z, 0)

    together = (gains.size + losses.size) / np.sqrt(gains.error**2 + losses.error**2 + 2 * spread**2)
    transfer = np.where(np.minimum(gains.size, losses.size) >= _LEAST_TRANSFER, together, 0)
    return {"transfer": transfer, "gain": alone(gains, losses), "loss": alone(losses, gains)}


def _spread(effects: _Effects) -> float:
    """Estimate the standard deviation of the true effects, from a quantile so that a few cheats do not raise it."""
    known = np.isfinite(effects.error)
    reach = NormalDist().inv_cdf((1 + _SPREAD_QUANTILE) / 2)
    needed = (effects.size[known] / reach) ** 2 - effects.error[known] ** 2
    return float(np.sqrt(max(np.quantile(needed, _SPREAD_QUANTILE), 0))) if known.any() else 0.0


def _presence_effects(evidence: Evidence, count: int) -> tuple[_Effects, _Effects]:
    """Return, in Elo and by (gainer, partner), what the gainer gains from the partner and what the partner loses."""
    versions = evidence.versions.astype(np.int64)
    matchups = versions[:, :, None] * (versions.max(initial=0) + 1) + versions[:, None, :]
    residuals, weights = _residuals(matchups, evidence.outcomes)
    means = evidence.outcomes - residuals
    weights = weights * means * (1 - means) * ~np.eye(versions.shape[1], dtype=bool) / ELO
    as_gainer = np.where(evidence.is_current, evidence.bots, count)
    gains = _contrast(as_gainer, evidence.bots, residuals, weights, count)
    return gains, _contrast(evidence.bots, as_gainer, -residuals, weights, count).reversed


def _residuals(kinds: Integers, values: Floats) -> tuple[Floats, Floats]:
    """Subtract from each value the mean of its kind. Also return the share of its variance that is left."""
    _, kind, sizes = np.unique(kinds.ravel(), return_inverse=True, return_counts=True)
    means = np.bincount(kind, values.ravel()) / sizes
    return values - means[kind].reshape(values.shape), 1 - 1 / sizes[kind].reshape(values.shape)


def _contrast(subjects: Integers, present: Integers, residuals: Floats, weights: Floats, count: int) -> _Effects:
    """Compare each subject's residuals in the deals with each other bot to those in the deals without it.

    The first two arguments number each place's bot, with `count` for a place to ignore. The next two have a third
    axis for the opponent, or one of length 1. A result against the other bot itself is left out of the comparison.
    """
    size, others = count + 1, ~np.eye(subjects.shape[1], dtype=bool)
    cells = (subjects.astype(np.intp)[:, :, None] * size + present[:, None, :])[:, others].ravel()

    def with_each(values: Floats) -> Floats:
        by_pair = np.broadcast_to(values, (len(subjects), *others.shape))[:, others].ravel()
        return np.bincount(cells, by_pair, size * size).reshape(size, size)[:count, :count].astype(float)

    def without_each(values: Floats) -> Floats:
        return np.asarray(np.bincount(subjects.ravel(), values.ravel(), size)[:count, None] - with_each(values))

    total, weight = residuals.sum(axis=2, keepdims=True), weights.sum(axis=2, keepdims=True)
    own, own_weight = (total - residuals, weight - weights) if residuals.shape[2] > 1 else (total, weight)
    weight_with, weight_without, ones = with_each(own_weight), without_each(weight), np.ones_like(total)
    is_known = (np.minimum(with_each(ones), without_each(ones)) >= _FEWEST_DEALS) & (weight_with * weight_without > 0)
    share = weight_with / np.where(is_known, weight_with + weight_without, np.inf)
    information = np.where(is_known, weight_with * (1 - share), 1)
    # Whole deals are the unit of evidence. The league's usual variance is a floor, since a few deals may all agree.
    variance = (1 - share) ** 2 * with_each(own**2) + share**2 * without_each(total**2)
    variance = np.maximum(variance, information * (total**2).sum() / max(weight.sum(), 1e-12))
    error = np.where(is_known & (variance > 0), np.sqrt(variance) / information, np.inf)
    return _Effects(np.where(is_known, with_each(own) / information, 0), error)
