"""Players with too few games: those that are provisional, and those that a table leaves out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from arena.ratings import Ratings, Results, head_to_head
from arena.ratings.matrices import Integers
from arena.standings.table import Row
from arena.text import counted, listed

_ENOUGH_GAMES = 30
_SHARE_OF_USUAL = 1 / 3
_FEWEST_GAMES = 3  # Once anybody has enough.
_FEW_OPPONENTS, _USUAL_OPPONENTS = 1 / 2, 2 / 3  # As shares of the other players.


def with_provisional(rows: Mapping[int, Row], groups: Integers, least: int = 0) -> dict[int, Row]:
    """`rows` are by player. One with fewer than `least` games is provisional whatever the others have played."""
    played: defaultdict[int, list[int]] = defaultdict(list)
    for player, row in rows.items():
        played[groups[player]].append(row.games)
    enough = {group: max(_enough(games), least) for group, games in played.items()}
    return {
        player: replace(row, provisional=bool(0 < row.games < enough[groups[player]]) and row.status != "withdrawn")
        for player, row in rows.items()
    }


def with_few_opponents(rows: Mapping[int, Row], field: Sequence[int], results: Results) -> dict[int, Row]:
    """Mark as provisional the players whose mean score is mostly an estimate, where that of most others is not."""
    wins, groups = head_to_head(results, field), results.group[list(field)]
    rivals = (groups[:, None] == groups).sum(axis=1) - 1
    shares = (wins + wins.T > 0).sum(axis=1) / np.maximum(rivals, 1)
    is_compared = (groups >= 0) & (rivals > 0)
    usual = np.median(shares[is_compared]) if is_compared.any() else 0
    lacking = np.array(field)[is_compared & (shares <= _FEW_OPPONENTS) & (usual >= _USUAL_OPPONENTS)].tolist()
    return {**rows, **{player: replace(rows[player], provisional=True) for player in lacking}}


def _enough(games: Sequence[int]) -> float:
    """The usual number is the median over all places at a table, so a crowd who played once each does not set it."""
    ordered = np.sort(games)
    usual = int(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)])
    return min(_ENOUGH_GAMES, max(_SHARE_OF_USUAL * usual, _FEWEST_GAMES * (max(games) >= _ENOUGH_GAMES)))


def held_back(order: Sequence[int], rows: Mapping[int, Row], by: Ratings) -> list[int]:
    """Of one group, by merit. A provisional player moves down until it is clearly above the next that is not."""
    players, known = np.array(order), np.flatnonzero([not rows[one].provisional for one in order])

    def position(place: int) -> float:
        if not rows[player := order[place]].provisional:
            return place
        beaten = np.flatnonzero(by.clearly_below(player, players[known]) & (known > place))
        return float(known[beaten[0]] if len(beaten) else len(order)) - 0.5

    return [order[place] for place in sorted(range(len(order)), key=position)]


def provisional_note(rows: Sequence[Row]) -> Iterator[str]:
    if any(row.provisional for row in rows):
        yield "A provisional player has few games or opponents, so it is ranked only as high as its games clearly show."


def with_enough_games(rows: Mapping[int, Row], least: int) -> tuple[dict[int, Row], list[str]]:
    """The rows that stay, and a note of the others."""
    names = [row.bot for row in rows.values() if row.games < least]
    note = f"Not listed, with fewer than {counted(least, 'game')}: {listed(names)}. Their games count for the rest."
    return {player: row for player, row in rows.items() if row.games >= least}, [note] if names else []
