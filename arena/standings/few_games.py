"""Players with too few games: those that are provisional, and those that a table leaves out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from arena.ratings.matrices import Integers
from arena.standings.table import Row
from arena.text import counted, listed

_ENOUGH_GAMES = 30
_SHARE_OF_USUAL = 1 / 3


def with_provisional(rows: Mapping[int, Row], groups: Integers, least: int = 0) -> dict[int, Row]:
    """`rows` are by player. One with fewer than `least` games is provisional whatever the others have played."""
    played: defaultdict[int, list[int]] = defaultdict(list)
    for player, row in rows.items():
        played[groups[player]].append(row.games)
    enough = {group: min(_ENOUGH_GAMES, _SHARE_OF_USUAL * _usual(games)) for group, games in played.items()}
    return {
        player: replace(row, provisional=True) if _is_short(row, groups[player], enough, least) else row
        for player, row in rows.items()
    }


def _is_short(row: Row, group: int, enough: Mapping[int, float], least: int) -> bool:
    return bool(group >= 0 and row.status != "withdrawn" and row.games < max(enough[group], least))


def _usual(games: Sequence[int]) -> int:
    """The median over all places at a table, so that a crowd who played once each does not set the standard."""
    ordered = np.sort(games)
    return int(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)])


def provisional_note(rows: Sequence[Row]) -> Iterator[str]:
    if any(row.provisional for row in rows):
        yield "A provisional player has too few games for a rank. It is listed after those that have one."


def with_enough_games(rows: Mapping[int, Row], least: int) -> tuple[dict[int, Row], list[str]]:
    """The rows that stay, and a note of the others."""
    names = [row.bot for row in rows.values() if row.games < least]
    note = f"Not listed, with fewer than {counted(least, 'game')}: {listed(names)}. Their games count for the rest."
    return {player: row for player, row in rows.items() if row.games >= least}, [note] * bool(names)
