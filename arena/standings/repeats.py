"""Finding the tables that only play the same few games again and again.

Bots that choose at random also repeat games, if the game is small, and each of those is fresh evidence. What marks the
others is that the same luck and opening always lead to the same game.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Integers
from arena.ratings.results import row_checksums
from arena.standings.tally import Deals

_FEWEST_REPEATS = 8  # Games. Fewer could be chance.
_FEW, _EACH = 50, 4  # At most so many different deals, each played at least so often on average.
_ALWAYS = 0.95  # A bot that thinks against the clock strays now and then.


class Repetition(NamedTuple):
    players: list[int]
    games: int
    different: int


def repetitions(deals: Deals) -> list[Repetition]:
    """The table with the most games is first."""
    plays = np.sort(deals.plays)
    if not np.any(plays[1:] == plays[:-1]):
        return []
    rotations, tables = deals.circles.shape[1], row_checksums(deals.circles)
    order = np.argsort(tables, kind="stable")
    _, firsts, sizes = np.unique(tables[order], return_index=True, return_counts=True)
    found = []
    for first, size in zip(firsts[sizes >= _EACH], sizes[sizes >= _EACH], strict=True):
        rows = order[first : first + size]
        if different := different_games(deals.starts[rows], deals.plays[rows], rotations):
            players = list(dict.fromkeys(deals.circles[rows[0]].tolist()))
            found.append(Repetition(players, len(rows) * rotations, different))
    return sorted(found, key=lambda one: (-one.games, one.players))


def different_games(starts: Integers, plays: Integers, rotations: int) -> int | None:
    """Of one table, from the checksums of its deals. None unless it only repeats them."""
    different = _different_deals(starts, plays) if len(plays) >= _EACH else None
    return different * rotations if different and (len(plays) - different) * rotations >= _FEWEST_REPEATS else None


def _different_deals(starts: Integers, plays: Integers) -> int | None:
    """None unless they are few, and no bot's own chance has a part in them."""
    times = np.unique(plays, return_counts=True)[1]
    if times.max() >= _ALWAYS * len(plays):
        return len(times)
    if len(np.unique(starts)) > min(_FEW, len(starts) / _EACH):
        return None
    usual: Counter[int] = Counter()  # How often each start led to its most usual play.
    for (start, _), count in Counter(zip(starts.tolist(), plays.tolist(), strict=True)).items():
        usual[start] = max(usual[start], count)
    return len(times) if usual.total() >= _ALWAYS * len(plays) else None
