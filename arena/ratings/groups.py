"""Who can be compared with whom.

Ford, "Solution of a ranking problem from binary comparisons", American Mathematical Monthly 64 (1957).
"""

import numpy as np
from numpy.typing import NDArray

from arena.ratings.results import Floats, Integers


def find_groups(wins: Floats) -> list[Integers]:
    """The sets of players that games connect: the largest first, then the one that played most."""
    met = (wins + wins.T) > 0
    left = met.sum(axis=1) > 0
    groups: list[Integers] = []
    while left.any():
        members = np.flatnonzero(_reached(met, int(left.argmax())))
        left[members] = False
        groups.append(members)
    return sorted(groups, key=lambda members: (-len(members), -wins[members].sum()))


def has_finite_fit(wins: Floats) -> bool:
    """Ford's condition for one group: a chain of wins leads from every player to every other."""
    return bool(_reached(wins > 0, 0).all() and _reached(wins.T > 0, 0).all())


def _reached(links: NDArray[np.bool_], start: int) -> NDArray[np.bool_]:
    reached = np.zeros(len(links), dtype=bool)
    reached[start] = True
    frontier = reached
    while frontier.any():
        frontier = links[frontier].any(axis=0) & ~reached
        reached |= frontier
    return reached
