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
_NO_WEIGHT = 1e-9  # Less is an error of rounding.
_MOST_REJECTED = 8  # Candidates that may fail the last test before the search ends.


class Evidence(NamedTuple):
    """A row for each deal, and a column for each place at its table. No bot has two places."""

    versions: Integers
    bots: Integers
    bot_of: Integers  # By version, and not by deal. Both are numbered from 0.
    outcomes: Floats  # With a third axis: the share of the deal's games in which this place beat that one.
    faults: Floats  # The share of the deal's games.

    @classmethod
    def of(cls, circles: Integers, ranks: Integers, faults: Flags, bot_of: Integers) -> "Evidence":
        """`ranks` and `faults` are by deal, rotation and side."""
        turns = np.arange(circles.shape[1])
        by_place = slice(None), turns[:, None], (turns - turns[:, None]) % len(turns)
        ranks, outcomes = ranks[by_place], np.zeros((*circles.shape, len(turns)))
        for turn in turns:
            mine, theirs = ranks[:, turn, :, None], ranks[:, turn, None, :]
            outcomes += ((mine < theirs) + 0.5 * (mine == theirs)) / len(turns)
        whole = cls(circles, bot_of[circles], bot_of, outcomes, faults[by_place].mean(axis=1))
        return whole.only(np.asarray(np.diff(np.sort(whole.bots, axis=1), axis=1).all(axis=1)))

    def only(self, deals: Flags) -> "Evidence":
        return Evidence(self.versions[deals], self.bots[deals], self.bot_of, self.outcomes[deals], self.faults[deals])

    def without_pair(self, version: int, bot: int) -> "Evidence":
        """Leave out the deals that any version of the first's bot shared with the second."""
        return self.only(~((self.bots == self.bot_of[version]).any(axis=1) & (self.bots == bot).any(axis=1)))

    @property
    def by_version(self) -> "_Numbering":
        return _Numbering(self.versions, self.bot_of)

    @property
    def by_bot(self) -> "_Numbering":
        return _Numbering(self.bots, np.arange(self.bot_of.max() + 1))


class _Numbering(NamedTuple):
    """Who has each place of each deal: either its version or its bot."""

    places: Integers
    bot_of: Integers  # By number.


class Dependence(NamedTuple):
    """The version `gainer` profits from the bot `partner`, in any of its versions."""

    gainer: int
    partner: int
    pattern: Pattern
    gain: float  # Elo: the partner's effect on the gainer.
    loss: float  # Elo: how much worse the partner does beside the gainer. For `faults`, its extra share of faults.


class _Effects(NamedTuple):
    """The effect of each column's presence on each row. An unknown effect has an infinite error."""

    size: Floats
    error: Floats

    @property
    def reversed(self) -> "_Effects":
        return _Effects(self.size.T, self.error.T)


def find_dependences(evidence: Evidence) -> Iterator[Dependence]:
    """Yield the suspicious pairs. Every version is examined, so a new upload does not make a finding go away.

    A cheating pair also distorts the effects of the bots that it meets. So the clearest pair is taken first, and the
    search goes on without the deals that it shared.
    """
    least_z = max(
        _LEAST_Z, NormalDist().inv_cdf(1 - _FALSE_ALARMS / max(len(evidence.bot_of) * evidence.bot_of.max(), 1))
    )
    while len(evidence.bots) and (
        found := _fault_dependence(evidence, least_z) or _result_dependence(evidence, least_z)
    ):
        yield found
        evidence = evidence.without_pair(found.gainer, found.partner)


def _fault_dependence(evidence: Evidence, least_z: float) -> Dependence | None:
    if not evidence.faults.any():
        return None
    residuals, weights = _residuals(evidence.versions, evidence.faults)
    size, error = _contrast(evidence.by_bot, evidence.by_version, residuals[:, :, None], weights[:, :, None]).reversed
    z = np.where(size >= _LEAST_FAULTS, size / error, 0)
    gainer, partner = divmod(int(z.argmax()), z.shape[1])
    return Dependence(gainer, partner, "faults", 0, size[gainer, partner]) if z.max() >= least_z else None


def _result_dependence(evidence: Evidence, least_z: float) -> Dependence | None:
    if (seats := evidence.bots.shape[1]) < 3:
        return None
    gains, losses = _presence_effects(evidence)
    least_spread = _LEAST_SPREAD_OF_FEW if len(np.unique(evidence.bots)) <= seats + 1 else _LEAST_SPREAD
    scores = _scores(gains, losses, least_spread)
    best = np.max([*scores.values()], axis=0)
    for cell in np.argsort(-best, axis=None)[: min(np.count_nonzero(best >= least_z), _MOST_REJECTED)].tolist():
        pair = divmod(cell, best.shape[1])
        others, _ = _presence_effects(evidence.without_pair(*pair))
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


def _presence_effects(evidence: Evidence) -> tuple[_Effects, _Effects]:
    """Return, in Elo and by (gainer, partner), what the gainer gains from the partner and what the partner loses."""
    versions = evidence.versions.astype(np.int64)
    matchups = versions[:, :, None] * (versions.max(initial=0) + 1) + versions[:, None, :]
    residuals, weights = _residuals(matchups, evidence.outcomes)
    means = evidence.outcomes - residuals
    weights = weights * means * (1 - means) * ~np.eye(versions.shape[1], dtype=bool) / ELO
    gains = _contrast(evidence.by_version, evidence.by_bot, residuals, weights)
    return gains, _contrast(evidence.by_bot, evidence.by_version, -residuals, weights).reversed


def _residuals(kinds: Integers, values: Floats) -> tuple[Floats, Floats]:
    """Subtract from each value the mean of its kind. Also return the share of its variance that is left."""
    _, kind, sizes = np.unique(kinds.ravel(), return_inverse=True, return_counts=True)
    means = np.bincount(kind, values.ravel()) / sizes
    return values - means[kind].reshape(values.shape), 1 - 1 / sizes[kind].reshape(values.shape)


def _contrast(subjects: _Numbering, others: _Numbering, residuals: Floats, weights: Floats) -> _Effects:
    """Compare each subject's residuals in the deals with each of the others to those in the deals without its bot.

    The last two arguments have a third axis for the opponent, or one of length 1. A result against the other itself
    is left out of the comparison.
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
    is_known = np.minimum(with_each(ones), without_each(ones)) >= _FEWEST_DEALS
    is_known &= np.minimum(weight_with, weight_without) > _NO_WEIGHT
    weight_with, weight_without = np.where(is_known, weight_with, np.inf), np.where(is_known, weight_without, np.inf)
    size = with_each(own) / weight_with - without_each(total) / weight_without
    # Whole deals are the unit of evidence. The league's usual variance is a floor, since a few deals may all agree.
    variance = with_each(own**2) / weight_with**2 + without_each(total**2) / weight_without**2
    usual = (total**2).sum() / max(weight.sum(), _NO_WEIGHT)
    variance = np.maximum(variance, usual / weight_with + usual / weight_without)
    return _Effects(size, np.where(variance > 0, np.sqrt(variance), np.inf))
