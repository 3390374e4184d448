"""Finding the tables that only play the same few games again and again. Each of those games is evidence only once.

Bots that choose at random also repeat games, if the game is small, and each of those is fresh evidence. So a table
repeats only if the same start nearly always leads to the same game. A start is all of a deal's luck and its opening.
Its starts must also be few, or have so little effect that only a handful of different games come of them.
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers
from arena.ratings.results import row_checksums

FEW_STARTS = 50
_TIMES_EACH = 4  # A table shows that its starts are few once it has had each this often, on average.
_HANDFUL = 8  # Of different deals, each of which must also have been played this often, on average.
_EXCEPTIONS = 0.05  # This share of a table's deals may differ, as when a bot thinks against the clock.
_DEALS_TO_STOP = 30  # And as many again for each exception.


class Checksums(NamedTuple):
    """The arrays have an item for each deal at each table."""

    tables: Integers
    starts: Integers
    moves: Integers
    scores: Integers


class Repeats(NamedTuple):
    """The arrays have an item for each deal at each table."""

    table: Integers  # Numbered from 0.
    evidence: Floats  # How many deals this one is worth. At a table that repeats, they add up to its different deals.
    is_new: Flags  # The deal is not at a table that repeats, or is the first of its kind there.
    exhausted: Flags  # The table has repeated for so long that it should play no more.

    @classmethod
    def none(cls, deals: int) -> "Repeats":
        return cls(np.zeros(deals, int), np.ones(deals), np.ones(deals, bool), np.zeros(deals, bool))


def find_repeats(sums: Checksums, has_many_moves: bool, cautiously: bool = False) -> Repeats:
    """Find the deals that repeat others.

    In a game of one move each, the same few results under different luck are ordinary, and no repeats. `cautiously`
    also counts a table as repeating until it has played enough to show that it does not.
    """
    plays = _combined(sums.moves, sums.scores)
    if np.diff(np.sort(plays)).all():
        return Repeats.none(len(plays))
    _, table, deals = np.unique(sums.tables, return_inverse=True, return_counts=True)
    start, first_starts = _numbered(table, sums.starts)
    play, firsts = _numbered(start, plays)
    usual = np.zeros(len(first_starts), int)  # By start: how often it led to its most usual game.
    np.maximum.at(usual, start[firsts], np.bincount(play))
    starts, exceptions = np.bincount(table[first_starts]), deals - np.bincount(table[first_starts], usual)
    allowed = _EXCEPTIONS * deals + 2 if cautiously else np.maximum(_EXCEPTIONS * deals, deals >= _HANDFUL)
    is_fixed = exceptions <= allowed

    has_no_luck = len(np.unique(sums.starts[sums.starts != 0])) <= 1  # Format 1 stored no starts.
    has_few_starts = (starts <= FEW_STARTS) & (cautiously | (deals >= (2 if has_no_luck else _TIMES_EACH) * starts))
    is_new = ~(is_fixed & has_few_starts)[table]
    is_new[first_starts] = True
    if has_many_moves:
        first_plays = _numbered(table, plays)[1]
        different = np.bincount(table[first_plays])
        # If the same moves led to different scores, then the luck decides games.
        is_handful = (different == np.bincount(table[_numbered(table, sums.moves)[1]])) & (different <= _HANDFUL)
        is_handful &= is_fixed & (different < starts) & (cautiously | (deals >= _HANDFUL * different))
        is_new[is_handful[table]] = False
        is_new[first_plays[is_handful[table[first_plays]]]] = True
    different = np.bincount(table, is_new)
    exhausted = (different * _TIMES_EACH <= deals) & (deals - exceptions >= _DEALS_TO_STOP * (1 + exceptions))
    return Repeats(table, (different / deals)[table], is_new, exhausted[table])


def _numbered(groups: Integers, values: Integers) -> tuple[Integers, Integers]:
    """Number the different values within each group. Return each item's number, and each number's first item."""
    _, firsts, numbers = np.unique(_combined(groups, values), return_index=True, return_inverse=True)
    return numbers, firsts


def _combined(one: Integers, other: Integers) -> Integers:
    return row_checksums(np.stack([one, other], axis=1)).view(np.int64)
