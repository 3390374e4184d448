"""The maximum-likelihood fit of the Bradley-Terry model, by Newton's method.

A *strength* is a rating in natural log-odds, and a *lead* is one player's strength minus another's.

Bradley and Terry, "Rank analysis of incomplete block designs: I", Biometrika 39 (1952).
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.ratings.matrices import Flags, Floats, Integers, solve
from arena.ratings.pairs import Group, Pairs, has_finite_fit

ELO_PER_LOG_ODDS = 400 / math.log(10)
MEAN = 1500.0  # The mean Elo rating of a group that has no anchor.
DEFAULT_PRIOR = 1.0  # The number of drawn games that the prior adds for each player.
Anchors = Mapping[int, float]  # Fixed Elo ratings by player, with at most one player in each group.

# With a smaller prior, the information in a perfect score is lost in rounding.
_MIN_PRIOR_GAMES, _MAX_PRIOR_GAMES = 0.001, 1_000_000
# A Newton step relies on the Hessian, which changes fifty-fold when the lead of a pair that met changes by this much.
_MAX_STEP_LOG_ODDS = 4.0
_MAX_NEWTON_STEPS = 500
_FIT_TOLERANCE_LOG_ODDS = 1e-10


def fit(
    groups: list[Group],
    start_elo: Floats,
    tolerance_elo: float,
    prior: float = DEFAULT_PRIOR,
    anchors: Anchors | None = None,
    failing: Sequence[int] = (),
) -> Floats:
    """Fit the Bradley-Terry model, and return each player's Elo rating, or NaN for a player who met nobody.

    The fit starts from the ratings `start_elo`, and is quick if they are close. The result is accurate to
    `tolerance_elo` points. `rate_players` explains the other arguments.
    """
    return to_elo(
        fit_strengths(groups, prior, np.nan_to_num(start_elo) / ELO_PER_LOG_ODDS, tolerance_elo / ELO_PER_LOG_ODDS),
        groups,
        anchors or {},
        failing,
    )


def fit_strengths(
    groups: list[Group], prior: float, start: Floats, tolerance: float = _FIT_TOLERANCE_LOG_ODDS
) -> Floats:
    """Fit every group, and return the strengths in log-odds, with a mean of zero in each group.

    A player who is in no group keeps its value from `start`.
    """
    if prior != 0 and not _MIN_PRIOR_GAMES <= prior <= _MAX_PRIOR_GAMES:
        raise BadInputError(
            f"a prior of {prior:g} is out of range. Give {setting('prior', 0)}, "
            f"or {_MIN_PRIOR_GAMES} to {_MAX_PRIOR_GAMES:,}."
        )
    strengths = start.copy()
    for members, pairs in groups:
        if prior == 0 and not has_finite_fit(pairs):
            raise BadInputError(
                "with a prior of 0 some ratings are infinite, because a player or a set of players never lost to "
                f"the rest, or never beat them. Leave out {setting('prior')}, "
                f"or give one above 0, such as {DEFAULT_PRIOR:g}."
            )
        strengths[members] = fit_group(pairs, prior, start[members], tolerance)
    return strengths


def to_elo(strengths: Floats, groups: list[Group], anchors: Anchors, failing: Sequence[int]) -> Floats:
    """Convert strengths to Elo ratings, shifting each group to match its anchor or to have a mean of 1500."""
    elo = np.full(len(strengths), np.nan)
    for members, _ in groups:
        if (anchor := anchor_of(members, anchors)) is None:
            centre = (
                0
                if (counted := members_counted_in_mean(members, failing)).all()
                else strengths[members[counted]].mean()
            )
            elo[members] = MEAN + ELO_PER_LOG_ODDS * (strengths[members] - centre)
        else:
            elo[members] = anchors[anchor] + ELO_PER_LOG_ODDS * (strengths[members] - strengths[anchor])
    return elo


def members_counted_in_mean(members: Integers, failing: Sequence[int]) -> Flags:
    """Return a mask of the group's members who count in its mean of 1500.

    Failing members are left out, unless all members are failing.
    """
    working = ~np.isin(members, failing)
    return working if working.any() else ~working


def anchor_of(members: Integers, anchors: Anchors) -> int | None:
    """Return the member of a group whose rating is fixed as an anchor, or None."""
    return next((anchor for anchor in anchors if anchor in members), None)


def with_prior(pairs: Pairs, prior: float) -> Pairs:
    """Return one group's pairs with the prior's drawn games added, and with the weights multiplied into the counts.

    Each player contributes half of `prior`, spread over its opponents.
    """
    share = prior / 2 / pairs.totals(np.ones(len(pairs.first)))
    added = (share[pairs.first] + share[pairs.second]) / 2
    return pairs._replace(won=pairs.weighted(pairs.won + added), lost=pairs.weighted(pairs.lost + added), weights=None)


def win_probability(lead: Floats) -> Floats:
    """Return the probability of placing above a player who is weaker by `lead` log-odds (the logistic function)."""
    return np.asarray(1 / (1 + np.exp(np.minimum(-lead, 700))))


def pair_information(pairs: Pairs, strengths: Floats) -> Floats:
    """Return the Fisher information that each pair's games give about its lead, ignoring the pairs' weights."""
    lead = pairs.gaps(strengths)
    return pairs.met * win_probability(lead) * win_probability(-lead)


def fit_group(pairs: Pairs, prior: float, strengths: Floats, tolerance: float) -> Floats:
    """Fit one group's strengths by Newton's method, starting from `strengths`. The result has a mean of zero."""
    pairs = with_prior(pairs, prior)
    won, lost, met = pairs.won, pairs.lost, pairs.met

    def negative_log_likelihood(lead: Floats) -> float:
        return float(won @ np.logaddexp(0, -lead) + lost @ np.logaddexp(0, lead))

    for _ in range(_MAX_NEWTON_STEPS):
        lead = pairs.gaps(strengths)
        above, below = win_probability(lead), win_probability(-lead)
        gradient = pairs.totals(won * below - lost * above, -1)
        step = solve(pairs.information_matrix(met * above * below), gradient)
        change = pairs.gaps(step)
        longest = np.abs(change).max()
        # Stopping before the step is taken keeps equal ratings exactly equal. The second test handles counts so large
        # that rounding errors disturb the step, which is then under a billionth of a standard error.
        if longest < _FIT_TOLERANCE_LOG_ODDS or gradient @ step < 1e-18:
            break
        size = min(1.0, _MAX_STEP_LOG_ODDS / longest)
        # A step that changes no lead by more than 1 always raises the likelihood. Only a longer one is checked.
        while size * longest > 1 and negative_log_likelihood(lead + size * change) > negative_log_likelihood(lead):
            size /= 2
        strengths = strengths + size * step
        # The next step would be about the square of this one or, after a sparse solve, a thousandth of it.
        if longest**2 < tolerance and longest < 1000 * tolerance:
            break
    if not abs(gradient @ step) < 1e-6 and longest > 1000 * tolerance:
        raise np.linalg.LinAlgError("rounding errors keep the fit from converging")
    return strengths - float(strengths.mean())
