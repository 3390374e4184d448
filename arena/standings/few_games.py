"""Handling players with too few games, which are either marked as provisional or left out of the standings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from arena.ratings import Ratings, Results, head_to_head
from arena.ratings.matrices import Integers
from arena.standings.notes import Note, NoteKind
from arena.standings.table import Row
from arena.text import counted, listed

_GAMES_THAT_ARE_ALWAYS_ENOUGH = 30
_MIN_SHARE_OF_USUAL_GAMES = 1 / 3
_MIN_GAMES_ONCE_OTHERS_HAVE_ENOUGH = 3  # This applies once any player has `_GAMES_THAT_ARE_ALWAYS_ENOUGH` games.
# A player is provisional if it met at most the first share of the others, while the median player met the second.
_FEW_OPPONENTS_SHARE, _USUAL_OPPONENTS_SHARE = 1 / 2, 2 / 3


def with_provisional(rows: Mapping[int, Row], groups: Integers, min_games: int = 0) -> dict[int, Row]:
    """Return the rows, which are by player, with those marked as provisional that have few games for their group.

    A player with fewer than `min_games` games is provisional however many the others have.
    """
    played: defaultdict[int, list[int]] = defaultdict(list)
    for player, row in rows.items():
        played[groups[player]].append(row.games)
    enough = {group: max(_games_needed_not_to_be_provisional(games), min_games) for group, games in played.items()}
    return {
        player: replace(row, provisional=bool(0 < row.games < enough[groups[player]]) and row.status != "withdrawn")
        for player, row in rows.items()
    }


def with_few_opponents(rows: Mapping[int, Row], field: Sequence[int], results: Results) -> dict[int, Row]:
    """Return the rows with those marked as provisional that met far fewer opponents than most players did.

    The mean score of such a player is mostly an estimate.
    """
    wins, groups = head_to_head(results, field), results.group[list(field)]
    rivals = (groups[:, None] == groups).sum(axis=1) - 1
    shares = (wins + wins.T > 0).sum(axis=1) / np.maximum(rivals, 1)
    is_compared = (groups >= 0) & (rivals > 0)
    usual = np.median(shares[is_compared]) if is_compared.any() else 0
    lacking = np.array(field)[
        is_compared & (shares <= _FEW_OPPONENTS_SHARE) & (usual >= _USUAL_OPPONENTS_SHARE)
    ].tolist()
    return {**rows, **{player: replace(rows[player], provisional=True) for player in lacking}}


def _games_needed_not_to_be_provisional(games: Sequence[int]) -> float:
    """Return how many games a player needs in order not to be provisional, given each player's number of games.

    The usual number is a median that is weighted by games, so a crowd of players with one game each cannot set it.
    """
    ordered = np.sort(games)
    usual = int(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)])
    return min(
        _GAMES_THAT_ARE_ALWAYS_ENOUGH,
        max(
            _MIN_SHARE_OF_USUAL_GAMES * usual,
            _MIN_GAMES_ONCE_OTHERS_HAVE_ENOUGH * (max(games) >= _GAMES_THAT_ARE_ALWAYS_ENOUGH),
        ),
    )


def demote_provisional_players(order: Sequence[int], rows: Mapping[int, Row], by: Ratings) -> list[int]:
    """Reorder one group's players, given best first, so that no provisional player is ranked too high.

    A provisional player moves down until it is clearly better than the next player that is not provisional.
    """
    players, known = np.array(order), np.flatnonzero([not rows[one].provisional for one in order])

    def position(place: int) -> float:
        if not rows[player := order[place]].provisional:
            return place
        beaten = np.flatnonzero(by.clearly_below(player, players[known]) & (known > place))
        return float(known[beaten[0]] if len(beaten) else len(order)) - 0.5

    return [order[place] for place in sorted(range(len(order)), key=position)]


def provisional_notes(rows: Sequence[Row]) -> Iterator[Note]:
    """Yield a note that names the provisional bots, if there are any."""
    if names := [*dict.fromkeys(row.bot for row in rows if row.provisional)]:
        yield Note(
            NoteKind.FEW_GAMES,
            f"Provisional, with too few games or opponents: {listed(names)}. A provisional rank is cautious, and may"
            " rise with more games.",
            f"the rank of {listed(names)} is provisional",
        )


def drop_rows_with_few_games(rows: Mapping[int, Row], min_games: int) -> tuple[dict[int, Row], list[Note]]:
    """Return the rows with at least `min_games` games, and a note that names the others if there are any."""
    names = [row.bot for row in rows.values() if row.games < min_games]
    note = Note(
        NoteKind.MISSING_BOTS,
        f"Not listed, with fewer than {counted(min_games, 'game')}: {listed(names)}. Their games still count for their"
        " opponents.",
    )
    return {player: row for player, row in rows.items() if row.games >= min_games}, [note] if names else []
