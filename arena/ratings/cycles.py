"""Detection of cycles in head-to-head results, such as A beats B, B beats C and C beats A, which ratings cannot show.

The results form a directed graph, with an edge from the winner of each pair to its loser.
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

# The maximum probability that randomness makes any pair's lead look significant in the wrong direction.
_FALSE_CYCLE_PROBABILITY = 0.05
_MAX_STANDARD_ERROR_SHRINK_FACTOR = (
    4  # Ties and rotations are assumed to shrink a lead's standard error by less than this factor.
)


def find_significant_cycle(results: Results, players: Sequence[int]) -> list[int]:
    """Return a cycle of players in which each beats the next by a significant margin, or an empty list.

    The cycle is a shortest one through the first of `players` that is on any cycle.
    """
    chosen = np.asarray(players, np.intp)
    pairs = Pairs.of(among(results.wins, chosen))
    if len(pairs.first) < 3:
        return []
    z, lead = -NormalDist().inv_cdf(_FALSE_CYCLE_PROBABILITY / len(pairs.first)), np.abs(pairs.won - pairs.lost)
    edges = np.where(pairs.won > pairs.lost, (pairs.first, pairs.second), (pairs.second, pairs.first))
    # Reading the deals again is slow, so the pairs' totals are used first to rule out as many edges as possible.
    kept = _drop_edges_outside_cycles(
        edges, np.flatnonzero((lead >= z**2) & (lead > z * np.sqrt(pairs.met) / _MAX_STANDARD_ERROR_SHRINK_FACTOR))
    )
    if len(kept):
        kept = kept[lead[kept] > z * _standard_errors_of_leads(results, chosen[edges[:, kept]])]
    return [int(chosen[place]) for place in _find_shortest_cycle(edges[:, _drop_edges_outside_cycles(edges, kept)])]


def _drop_edges_outside_cycles(edges: Integers, kept: Integers) -> Integers:
    """Return the subset of the edge indexes `kept` whose edges lie on a cycle, or on a path between two cycles."""
    while True:
        winners, losers = edges[:, kept]
        if (goes_on := np.isin(winners, losers) & np.isin(losers, winners)).all():
            return kept
        kept = kept[goes_on]


def _standard_errors_of_leads(results: Results, edges: Integers) -> Floats:
    """Return the standard error of each pair's wins minus losses, clustered by deal, if the two were equally strong."""
    players = np.unique(edges)
    numbers = np.full(results.count + 1, -1, np.int32)
    numbers[players] = range(len(players))
    squares = pair_squares(replace(results, count=len(players), players=numbers[results.players])).leads
    return np.asarray(np.sqrt(squares[*np.sort(numbers[edges], axis=0)]), float)


def _find_shortest_cycle(edges: Integers) -> list[int]:
    """Return a shortest cycle through the lowest-numbered player that is on one, by breadth-first search, or `[]`."""
    beaten: defaultdict[int, list[int]] = defaultdict(list)
    for winner, loser in sorted(edges.T.tolist()):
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
