"""The score that a bot gets for a game in which it had a fault, where bots are ranked by score.

The score is the lowest of any game, so that failing is no better than playing badly. Outliers are left out, so that
another bot's disastrous game does not set it. It is also never above what the stand-in scored in that game. The bot
could have played the stand-in's moves itself, so it gains nothing by failing.
"""

from collections.abc import Sequence

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers

_SCORE_SHARE_TRIMMED_PER_TAIL = 0.05  # A bot's usual scores are those left after trimming this share from each end.
# A score is an outlier if it is this far below a typical bot's usual scores, in multiples of the usual scores' range.
_OUTLIER_DISTANCE_FOR_RARE_SCORE = 1
_USUAL_SCORE_OUTLIER_RANGES = 10  # This wider limit applies to the low end of another bot's usual scores.


def charge_faults(players: Integers, scores: Floats, faults: Flags, field: Sequence[int]) -> Floats:
    """Return the scores, with the score of each game that had a fault lowered to a penalty score.

    The three arrays have the same shape, with an item for each side in each game. The penalty depends only on the games
    of the `field`, and on the failing player's own games.
    """
    if not faults.any():
        return scores
    count = int(players.max()) + 1
    lows, highs = _score_quantiles_by_player(
        players[~faults], scores[~faults], count, _SCORE_SHARE_TRIMMED_PER_TAIL, 1 - _SCORE_SHARE_TRIMMED_PER_TAIL
    )
    (stand_ins,) = _score_quantiles_by_player(players[faults], scores[faults], count, 0.5)
    lows, highs = np.fmin(lows, stand_ins), np.fmax(highs, stand_ins)
    if not (in_field := np.isin(np.arange(count), field) & np.isfinite(lows)).any():
        in_field = np.isfinite(lows)
    usual, ordered = np.sort(lows[in_field]), np.sort(scores[in_field[players]])
    # For each player, this is the low end of its own usual scores or of the median bot's, whichever is lower.
    low = np.fmin(lows, usual[len(usual) // 2])
    width = highs[in_field].max() - low
    lowest_rare = ordered[np.searchsorted(ordered, low - _OUTLIER_DISTANCE_FOR_RARE_SCORE * width)]
    lowest_usual = usual[
        np.searchsorted(usual, np.where(width > 0, low - _USUAL_SCORE_OUTLIER_RANGES * width, -np.inf))
    ]
    penalties = np.minimum(np.minimum(lowest_rare, lowest_usual), low)
    return np.where(faults, np.minimum(scores, penalties[players]), scores)


def _score_quantiles_by_player(players: Integers, scores: Floats, count: int, *shares: float) -> list[Floats]:
    """Return an array for each requested quantile, holding that quantile of each player's scores, or NaN if it has
    none.
    """
    ordered, sizes = np.append(scores[np.lexsort((scores, players))], np.nan), np.bincount(players, minlength=count)
    starts = sizes.cumsum() - sizes
    return [ordered[np.where(sizes > 0, starts + np.round(share * (sizes - 1)).astype(int), -1)] for share in shares]
