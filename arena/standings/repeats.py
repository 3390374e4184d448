"""Finding the tables of bots that play the same few games again and again. Each such game is evidence only once.

Bots that choose at random also repeat games if the game is small, but each of those games is fresh evidence. So a table
counts as repeating only if the same start nearly always leads to the same game. A *start* is all of a deal's random
numbers together with its opening. The table's starts must also be few, or matter so little that they lead to only a
handful of different games.
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers
from arena.ratings.results import row_checksums

FEW_STARTS = 50
_MIN_PLAYS_PER_START = 4  # A table's starts are known to be few once it has played each this often, on average.
_MAX_DIFFERENT_GAMES_AT_REPEATING_TABLE = (
    8  # Each of these games must also have been played this many times, on average.
)
_MAX_SHARE_OF_DIFFERING_DEALS = 0.05  # Some deals may differ, as when a bot thinks until its time runs out.
_MIN_REPEATED_DEALS_TO_STOP = 30  # Each deal that differed raises the minimum by the same number.


class Checksums(NamedTuple):
    """Checksums of the bots, the start, the moves and the scores of each deal. Repeats are found by comparing them."""

    tables: Integers
    starts: Integers
    moves: Integers
    scores: Integers


class Repeats(NamedTuple):
    """The result of the search for repeated games. Each array has an item for each deal that a table of bots played."""

    table: Integers  # The number of the deal's table, from 0.
    evidence: Floats  # The deal's weight. At a repeating table, the weights add up to the number of distinct deals.
    is_new: Flags  # True unless the deal repeats an earlier one at a repeating table.
    exhausted: Flags  # True if the table has repeated for so long that it should play no more.

    @classmethod
    def none(cls, deals: int) -> "Repeats":
        """Return the result for a number of deals of which none is a repeat."""
        return cls(np.zeros(deals, int), np.ones(deals), np.ones(deals, bool), np.zeros(deals, bool))


def find_repeats(sums: Checksums, has_many_moves: bool, cautiously: bool = False) -> Repeats:
    """Find the deals that only repeat other deals of the same bots, and give each deal a weight as evidence.

    In a game of one move each, different random numbers often give the same few results, and those are not repeats.
    With `cautiously`, a table also counts as repeating until it has played enough to show that it does not.
    """
    plays = _combine_checksums(sums.moves, sums.scores)
    if np.diff(np.sort(plays)).all():
        return Repeats.none(len(plays))
    _, table, deals = np.unique(sums.tables, return_inverse=True, return_counts=True)
    start, first_starts = _number_distinct_values(table, sums.starts)
    play, firsts = _number_distinct_values(start, plays)
    usual = np.zeros(len(first_starts), int)  # For each start: how often it led to its most common game.
    np.maximum.at(usual, start[firsts], np.bincount(play))
    starts, exceptions = np.bincount(table[first_starts]), deals - np.bincount(table[first_starts], usual)
    allowed = (
        _MAX_SHARE_OF_DIFFERING_DEALS * deals + 2
        if cautiously
        else np.maximum(_MAX_SHARE_OF_DIFFERING_DEALS * deals, deals >= _MAX_DIFFERENT_GAMES_AT_REPEATING_TABLE)
    )
    is_fixed = exceptions <= allowed

    has_no_randomness = len(np.unique(sums.starts[sums.starts != 0])) <= 1  # Format 1 stored no starts.
    has_few_starts = (starts <= FEW_STARTS) & (
        cautiously | (deals >= (2 if has_no_randomness else _MIN_PLAYS_PER_START) * starts)
    )
    is_new = ~(is_fixed & has_few_starts)[table]
    is_new[first_starts] = True
    if has_many_moves:
        first_plays = _number_distinct_values(table, plays)[1]
        different = np.bincount(table[first_plays])
        # If the same moves led to different scores, then randomness decides games.
        is_handful = (different == np.bincount(table[_number_distinct_values(table, sums.moves)[1]])) & (
            different <= _MAX_DIFFERENT_GAMES_AT_REPEATING_TABLE
        )
        is_handful &= (
            is_fixed
            & (different < starts)
            & (cautiously | (deals >= _MAX_DIFFERENT_GAMES_AT_REPEATING_TABLE * different))
        )
        is_new[is_handful[table]] = False
        is_new[first_plays[is_handful[table[first_plays]]]] = True
    new_deals = np.bincount(table, is_new)
    exhausted = (new_deals * _MIN_PLAYS_PER_START <= deals) & (
        deals - exceptions >= _MIN_REPEATED_DEALS_TO_STOP * (1 + exceptions)
    )
    return Repeats(table, (new_deals / deals)[table], is_new, exhausted[table])


def _number_distinct_values(groups: Integers, values: Integers) -> tuple[Integers, Integers]:
    """Number the different values within each group. Return each item's number, and each number's first item."""
    _, firsts, numbers = np.unique(_combine_checksums(groups, values), return_index=True, return_inverse=True)
    return numbers, firsts


def _combine_checksums(one: Integers, other: Integers) -> Integers:
    """Combine two arrays into one that has a checksum for each pair of items."""
    return row_checksums(np.stack([one, other], axis=1)).view(np.int64)
