"""Cycles in the head-to-head table, such as A beats B beats C beats A, which no single number can show.

The standings call one a circle. In the code that word is taken: it is the bots round a table.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from arena.ratings.clustering import pair_squares
from arena.ratings.matrices import Floats, Integers, among
from arena.ratings.pairs import Pairs
from arena.ratings.results import Results

_FALSE_CYCLES = 0.05  # At most this chance that luck makes any pair's lead look clear in the wrong direction.
_MOST_CANCELLED = 4  # Ties and rotations are not taken to make a lead's error this many times smaller.


def clear_cycle(results: Results, players: Sequence[int]) -> list[int]:
    """A shortest cycle through the first of these players that is on one: each clearly beats the next. Or nothing."""
    chosen = np.asarray(players, np.intp)
    pairs = Pairs.of(among(results.wins, chosen))
    if len(pairs.first) < 3:
        return []
    z, lead = -NormalDist().inv_cdf(_FALSE_CYCLES / len(pairs.first)), np.abs(pairs.won - pairs.lost)
    steps = np.where(pairs.won > pairs.lost, (pairs.first, pairs.second), (pairs.second, pairs.first))
    # Reading the deals again is slow, so the totals first rule out what they can.
    kept = _within_cycles(steps, np.flatnonzero((lead >= z**2) & (lead > z * np.sqrt(pairs.met) / _MOST_CANCELLED)))
    if len(kept):
        kept = kept[lead[kept] > z * _errors_of_leads(results, chosen[steps[:, kept]])]
    return [int(chosen[place]) for place in _shortest_cycle(steps[:, _within_cycles(steps, kept)])]


def _within_cycles(steps: Integers, kept: Integers) -> Integers:
    """Those of the kept steps, from a winner to a loser, that lie on cycles or between them."""
    while True:
        winners, losers = steps[:, kept]
        if (goes_on := np.isin(winners, losers) & np.isin(losers, winners)).all():
            return kept
        kept = kept[goes_on]


def _errors_of_leads(results: Results, steps: Integers) -> Floats:
    """The standard error of each pair's wins less its losses, were the two equal. Deals are the unit of evidence."""
    players = np.unique(steps)
    numbers = np.full(results.count + 1, -1, np.int32)
    numbers[players] = range(len(players))
    squares = pair_squares(replace(results, count=len(players), players=numbers[results.players])).leads
    return np.asarray(np.sqrt(squares[*np.sort(numbers[steps], axis=0)]), float)


def _shortest_cycle(steps: Integers) -> list[int]:
    beaten: defaultdict[int, list[int]] = defaultdict(list)
    for winner, loser in sorted(steps.T.tolist()):
        beaten[winner].append(loser)
    for start in list(beaten):
        before, queue = {start: start}, deque([start])
        while queue:
            if start in beaten[last := queue.popleft()]:
                cycle = [last]
                while cycle[-1] != start:
                    cycle.append(before[cycle[-1]])
                return cycle[::-1]
            queue += (new := [loser for loser in beaten[last] if loser not in before])
            before |= dict.fromkeys(new, last)
    return []
