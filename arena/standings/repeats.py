"""Finding the tables that only play the same few games again and again. Each of those games is evidence only once.

Bots that choose at random also repeat games, if the game is small, and each of those is fresh evidence. So a table
repeats only if its deals start in a few ways, and the same start nearly always leads to the same game. A start is all
of a deal's luck and its random opening.
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers
from arena.ratings.results import row_checksums

FEW_STARTS = 50
_TIMES_EACH = 4  # A table shows that its starts are few once it has had each this often, on average.
_STRAYS = 0.05  # This share of its deals may differ, as when a bot thinks against the clock.
_DEALS_WITHOUT_EFFECT = 8  # So many identical deals show that a game's luck has no effect on it.
_DEALS_TO_STOP = 30  # And as many again for each deal that strayed.


class Repeats(NamedTuple):
    """The arrays have an item for each deal at each table."""

    table: Integers  # Numbered from 0.
    copies: Floats  # How much evidence the deal is. At a table that repeats, they add up to its different deals.
    is_new: Flags  # The deal is not at a table that repeats, or is the first of its kind there.
    exhausted: Flags  # The table has repeated for so long that it should play no more.


def find_repeats(
    tables: Integers, starts: Integers, plays: Integers, has_many_moves: bool, on_suspicion: bool = False
) -> Repeats:
    """Find repeats from checksums: of each deal's table, of its start, and of its moves and scores.

    In a game of one move each, the same moves and scores under different luck are an ordinary result, and no repeat.
    `on_suspicion` also takes in the tables that have played too few deals to show that they do not repeat.
    """
    if np.diff(np.sort(plays)).all():
        is_new = np.ones(len(plays), bool)
        return Repeats(np.zeros(len(plays), int), np.ones(len(plays)), is_new, ~is_new)
    _, first_deals, table, deals = np.unique(tables, return_index=True, return_inverse=True, return_counts=True)
    start, first_starts = _numbered(table, starts)
    play, first_plays = _numbered(start, plays)
    usual = np.zeros(len(first_starts), int)  # By start: how often it led to its most usual game.
    np.maximum.at(usual, start[first_plays], np.bincount(play))
    different, strays = np.bincount(table[first_starts]), deals - np.bincount(table[first_starts], usual)

    has_no_luck = len(np.unique(starts[starts != 0])) <= 1  # Format 1 stored no starts.
    are_few = (different <= FEW_STARTS) & (on_suspicion | (deals >= (2 if has_no_luck else _TIMES_EACH) * different))
    is_new = ~(are_few & (strays <= _STRAYS * deals))[table]
    is_new[first_starts] = True
    if has_many_moves:
        is_one_game = np.bincount(table[_numbered(table, plays)[1]]) == 1
        is_new[(is_one_game & (on_suspicion | (deals >= _DEALS_WITHOUT_EFFECT)))[table]] = False
        is_new[first_deals] = True
    different = np.bincount(table, is_new)
    exhausted = (different * _TIMES_EACH <= deals) & (deals - strays >= _DEALS_TO_STOP * (1 + strays))
    return Repeats(table, (different / deals)[table], is_new, exhausted[table])


def find_solo_repeats(
    players: Integers, deals: Integers, starts: Integers, plays: Integers, has_many_moves: bool
) -> Repeats:
    """Find repeats where bots play alone. They are compared on shared deals, so all who had a deal are its table."""
    labels, deal = np.unique(deals, return_inverse=True)
    sums = np.zeros((len(labels), 3), np.int64)
    for column, figures in enumerate((np.ones_like(starts), starts, plays)):
        np.add.at(sums[:, column], deal, _checksums(players, figures))
    found = find_repeats(sums[:, 0], sums[:, 1], sums[:, 2], has_many_moves)
    return Repeats(found.table[deal], found.copies[deal], found.is_new[deal], found.exhausted[deal])


def _numbered(groups: Integers, values: Integers) -> tuple[Integers, Integers]:
    """Number the different values within each group. Return each item's number, and each number's first item."""
    _, firsts, numbers = np.unique(_checksums(groups, values), return_index=True, return_inverse=True)
    return numbers, firsts


def _checksums(groups: Integers, values: Integers) -> Integers:
    return row_checksums(np.stack([groups + 1, values, groups, groups], axis=1)).view(np.int64)
