"""The maximum-likelihood fit, by Newton's method. A strength is a rating in natural log-odds.

Bradley and Terry, "Rank analysis of incomplete block designs: I", Biometrika 39 (1952).
"""

import math

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings.groups import find_groups, has_finite_fit
from arena.ratings.results import Floats, Integers

ELO = 400 / math.log(10)  # Points for one unit of strength.
MEAN = 1500.0
DEFAULT_PRIOR = 1.0  # Drawn games for each player.

_PRIORS = (0.001, 1_000_000)  # Below this, the information in a perfect score is lost in rounding.
_LONGEST_STEP = 4.0  # For a pair that met. Beyond it the curvature, on which a step relies, has changed fifty-fold.
_MOST_STEPS = 500


def fit(wins: Floats, prior: float = DEFAULT_PRIOR, anchor: tuple[int, float] | None = None) -> Floats:
    """Each player's Elo from a head-to-head table, or NaN for one who met nobody. See `rate` for the rest."""
    wins = np.array(wins, dtype=float)
    np.fill_diagonal(wins, 0)
    groups = find_groups(wins)
    return to_elo(fit_strengths(wins, groups, prior), groups, anchor)


def fit_strengths(wins: Floats, groups: list[Integers], prior: float) -> Floats:
    """Strengths with a mean of zero in each group. A player in no group has zero."""
    if prior != 0 and not _PRIORS[0] <= prior <= _PRIORS[1]:
        raise BadInputError(
            f"a prior of {prior:g} is out of range. Give {setting('prior', 0)}, or {_PRIORS[0]} to {_PRIORS[1]:,}."
        )
    strengths = np.zeros(len(wins))
    for members in groups:
        table = wins[np.ix_(members, members)]
        if prior == 0 and not has_finite_fit(table):
            raise BadInputError(
                "with a prior of 0 some ratings are infinite, because a player or a set of players never lost to "
                f"the rest, or never beat them. Leave out {setting('prior')}, "
                f"or give one above 0, such as {DEFAULT_PRIOR:g}."
            )
        strengths[members] = _maximise(with_prior(table, prior))
    return strengths


def to_elo(strengths: Floats, groups: list[Integers], anchor: tuple[int, float] | None) -> Floats:
    elo = np.full(len(strengths), np.nan)
    if anchor is not None and not any(anchor[0] in members for members in groups):
        raise BadInputError("the anchor has no rated game against another player. Choose an anchor that has.")
    if anchor is not None and not math.isfinite(anchor[1]):
        raise BadInputError(f"the anchor's rating is {anchor[1]}. Give a number, such as 1000.")
    for members in groups:
        if anchor is not None and anchor[0] in members:
            elo[members] = anchor[1] + ELO * (strengths[members] - strengths[anchor[0]])
        else:
            elo[members] = MEAN + ELO * strengths[members]
    return elo


def with_prior(wins: Floats, prior: float) -> Floats:
    """One group's table with drawn games added. Each player brings half of `prior`, spread over its opponents."""
    met = (wins + wins.T) > 0
    share = prior / 2 / met.sum(axis=1)
    return np.where(met, wins + (share[:, None] + share) / 2, 0.0)


def chance(lead: Floats) -> Floats:
    """The chance of placing above a player who is weaker by `lead`."""
    return np.asarray(1 / (1 + np.exp(np.minimum(-lead, 700))))


def laplacian(links: Floats) -> Floats:
    """The matrix of the sum, over pairs, of a pair's link times its squared difference."""
    return np.asarray(np.diag(links.sum(axis=1)) - links)


def grounded(information: Floats) -> Floats:
    """An invertible information matrix, in which the best-known player is held in place.

    Only differences can be known, and these stay as they were. Holding the mean instead would let one barely known
    player swamp the rest with rounding errors.
    """
    held = information.diagonal().argmax()
    information = information.copy()
    information[held, held] *= 2
    return information


def _maximise(wins: Floats) -> Floats:
    count = len(wins)
    first, second = np.nonzero(np.triu(wins + wins.T))
    won, lost = wins[first, second], wins[second, first]

    def misfit(lead: Floats) -> float:
        return float(won @ np.logaddexp(0, -lead) + lost @ np.logaddexp(0, lead))

    strengths = np.zeros(count)
    links = np.zeros((count, count))
    for _ in range(_MOST_STEPS):
        lead = strengths[first] - strengths[second]
        above, below = chance(lead), chance(-lead)
        surprise = won * below - lost * above
        slope = np.bincount(first, surprise, count) - np.bincount(second, surprise, count)
        links[first, second] = links[second, first] = (won + lost) * above * below
        step = np.linalg.solve(grounded(laplacian(links)), slope)
        change = step[first] - step[second]
        longest = np.abs(change).max()
        # Stopping before the step keeps level results exactly level. The second test is for counts so large that
        # rounding moves the step: it is then under a billionth of a standard error.
        if longest < 1e-10 or slope @ step < 1e-18:
            break
        size = min(1.0, _LONGEST_STEP / longest)
        # A step that changes no lead by more than 1 always gains, so only a longer one needs the check.
        while size * longest > 1 and misfit(lead + size * change) > misfit(lead):
            size /= 2
        strengths += size * step
    return strengths - float(strengths.mean())
