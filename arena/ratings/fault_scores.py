"""What a game with a fault scores, where bots are ranked by score.

The score is the lowest of any game, so that failing is no better than playing badly. Outliers are left out, so that
another bot's ruinous game does not set it. It is also never above what the stand-in made in that game: the bot could
have played the stand-in's moves itself, so it gains nothing by failing.
"""

from collections.abc import Sequence

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers

_RARE = 0.05  # A bot's usual scores are all but this share at each end.
# A score is an outlier if it lies this many times the width of the usual scores below them.
_RARE_OUTLIER, _USUAL_OUTLIER = 1, 10


def charge_faults(players: Integers, scores: Floats, faults: Flags, field: Sequence[int]) -> Floats:
    """Return the scores, with those of faults replaced. The arrays have one shape, and an item for each side's game.

    Only the games of the `field`, and the failing player's own, have a say in the price.
    """
    if not faults.any():
        return scores
    count = int(players.max()) + 1
    lows, highs = _quantiles(players[~faults], scores[~faults], count, _RARE, 1 - _RARE)
    (stand_ins,) = _quantiles(players[faults], scores[faults], count, 0.5)
    lows, highs = np.fmin(lows, stand_ins), np.fmax(highs, stand_ins)
    if not (in_field := np.isin(np.arange(count), field) & np.isfinite(lows)).any():
        in_field = np.isfinite(lows)
    usual, ordered = np.sort(lows[in_field]), np.sort(scores[in_field[players]])
    low = np.fmin(lows, usual[len(usual) // 2])  # By player: the low end of its own scores, or of a typical bot's.
    width = highs[in_field].max() - low
    lowest_rare = ordered[np.searchsorted(ordered, low - _RARE_OUTLIER * width)]
    lowest_usual = usual[np.searchsorted(usual, np.where(width > 0, low - _USUAL_OUTLIER * width, -np.inf))]
    prices = np.minimum(np.minimum(lowest_rare, lowest_usual), low)
    return np.where(faults, np.minimum(scores, prices[players]), scores)


def _quantiles(players: Integers, scores: Floats, count: int, *shares: float) -> list[Floats]:
    """Return each player's score at each of these shares of its scores, or NaN if it has none."""
    ordered, sizes = np.append(scores[np.lexsort((scores, players))], np.nan), np.bincount(players, minlength=count)
    starts = sizes.cumsum() - sizes
    return [ordered[np.where(sizes > 0, starts + np.round(share * (sizes - 1)).astype(int), -1)] for share in shares]
