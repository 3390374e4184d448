"""The maximum-likelihood fit, by Newton's method. A strength is a rating in natural log-odds.

Bradley and Terry, "Rank analysis of incomplete block designs: I", Biometrika 39 (1952).
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings.groups import Group, has_finite_fit
from arena.ratings.matrices import Flags, Floats, Integers, solve
from arena.ratings.pairs import Pairs

ELO = 400 / math.log(10)  # Points for one unit of strength.
MEAN = 1500.0
DEFAULT_PRIOR = 1.0  # Drawn games for each player.
Anchors = Mapping[int, float]  # The rating of at most one player in each group.

_PRIORS = (0.001, 1_000_000)  # Below this, the information in a perfect score is lost in rounding.
_LONGEST_STEP = 4.0  # For a pair that met. Beyond it the curvature, on which a step relies, has changed fifty-fold.
_MOST_STEPS = 500
_LAST_STEP = 1e-10


def fit(
    groups: list[Group],
    near: Floats,
    within: float,
    prior: float = DEFAULT_PRIOR,
    anchors: Anchors | None = None,
    failing: Sequence[int] = (),
) -> Floats:
    """Return each player's Elo, to `within` so many points, or NaN for one who met nobody.

    It is quick if it starts from ratings that are `near`. `rate_players` explains the other arguments.
    """
    return to_elo(fit_strengths(groups, prior, np.nan_to_num(near) / ELO, within / ELO), groups, anchors or {}, failing)


def fit_strengths(groups: list[Group], prior: float, start: Floats, last_step: float = _LAST_STEP) -> Floats:
    """Strengths with a mean of zero in each group. A player in no group keeps its `start`."""
    if prior != 0 and not _PRIORS[0] <= prior <= _PRIORS[1]:
        raise BadInputError(
            f"a prior of {prior:g} is out of range. Give {setting('prior', 0)}, or {_PRIORS[0]} to {_PRIORS[1]:,}."
        )
    strengths = start.copy()
    for members, pairs in groups:
        if prior == 0 and not has_finite_fit(pairs):
            raise BadInputError(
                "with a prior of 0 some ratings are infinite, because a player or a set of players never lost to "
                f"the rest, or never beat them. Leave out {setting('prior')}, "
                f"or give one above 0, such as {DEFAULT_PRIOR:g}."
            )
        strengths[members] = fit_group(pairs, prior, start[members], last_step)
    return strengths


def to_elo(strengths: Floats, groups: list[Group], anchors: Anchors, failing: Sequence[int]) -> Floats:
    elo = np.full(len(strengths), np.nan)
    for members, _ in groups:
        if (anchor := anchor_of(members, anchors)) is None:
            centre = 0 if (counted := in_the_mean(members, failing)).all() else strengths[members[counted]].mean()
            elo[members] = MEAN + ELO * (strengths[members] - centre)
        else:
            elo[members] = anchors[anchor] + ELO * (strengths[members] - strengths[anchor])
    return elo


def in_the_mean(members: Integers, failing: Sequence[int]) -> Flags:
    """Return which of a group's members count in its mean of 1500: those that are not failing, or else all."""
    working = ~np.isin(members, failing)
    return working if working.any() else ~working


def anchor_of(members: Integers, anchors: Anchors) -> int | None:
    return next((anchor for anchor in anchors if anchor in members), None)


def with_prior(pairs: Pairs, prior: float) -> Pairs:
    """Add drawn games to one group's pairs, and apply their weights.

    Each player brings half of `prior`, spread over its opponents.
    """
    share = prior / 2 / pairs.totals(np.ones(len(pairs.first)))
    added = (share[pairs.first] + share[pairs.second]) / 2
    return pairs._replace(won=pairs.weighted(pairs.won + added), lost=pairs.weighted(pairs.lost + added), weights=None)


def chance(lead: Floats) -> Floats:
    """The chance of placing above a player who is weaker by `lead`."""
    return np.asarray(1 / (1 + np.exp(np.minimum(-lead, 700))))


def links_of(pairs: Pairs, strengths: Floats) -> Floats:
    """Return how much each pair's games tell about its lead. The pairs' weights play no part."""
    lead = pairs.gaps(strengths)
    return pairs.met * chance(lead) * chance(-lead)


def fit_group(pairs: Pairs, prior: float, strengths: Floats, last_step: float) -> Floats:
    """Fit one group's strengths, starting from `strengths`."""
    pairs = with_prior(pairs, prior)
    won, lost, met = pairs.won, pairs.lost, pairs.met

    def misfit(lead: Floats) -> float:
        return float(won @ np.logaddexp(0, -lead) + lost @ np.logaddexp(0, lead))

    for _ in range(_MOST_STEPS):
        lead = pairs.gaps(strengths)
        above, below = chance(lead), chance(-lead)
        slope = pairs.totals(won * below - lost * above, -1)
        step = solve(pairs.information(met * above * below), slope)
        change = pairs.gaps(step)
        longest = np.abs(change).max()
        # Stopping before the step keeps level results exactly level. The second test is for counts so large that
        # rounding moves the step: it is then under a billionth of a standard error.
        if longest < _LAST_STEP or slope @ step < 1e-18:
            break
        size = min(1.0, _LONGEST_STEP / longest)
        # A step that changes no lead by more than 1 always gains, so only a longer one needs the check.
        while size * longest > 1 and misfit(lead + size * change) > misfit(lead):
            size /= 2
        strengths = strengths + size * step
        # The next step would be about this one's square or, after a sparse solve, a thousandth of it.
        if longest**2 < last_step and longest < 1000 * last_step:
            break
    if not abs(slope @ step) < 1e-6 and longest > 1000 * last_step:
        raise np.linalg.LinAlgError("rounding keeps the fit from its peak")
    return strengths - float(strengths.mean())
