"""Grouping the games of a results file into deals, by its `deal` column or by finding the game pairs in a PGN file.

A deal is a set of games that shared their randomness, such as an opening, and so are not independent. A *game pair* is
two chess games with the same players and opening, and with the colours exchanged. Rating a game pair as one deal gives
the pentanomial interval that engine testers use.
"""

from array import array
from collections.abc import Iterator

import numpy as np

from arena.ratings.matrices import Integers
from arena.ratings.results import row_checksums
from arena.results_files.column_names import columns_flag
from arena.results_files.pgn_file import BOOK_MOVES, PgnFile
from arena.results_files.row_file import Cells, RowFile
from arena.text import counted

_STANDARD_START_FEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
_UNKNOWN_TAG_VALUES = ("", "?", "-")


class Deals:
    """A collector of each game's deal number, read from the `deal` column.

    A game without a label gets a negative number of its own.
    """

    def __init__(self, file: RowFile) -> None:
        self._file = file
        self._number_by_label: dict[str, int] = {}
        self._deals = array("q")

    def add(self, row: Cells, games: float = 1) -> None:
        """Record the deal of a row that stands for `games` games. Refuse a deal label on a row of several games."""
        if (label := row[self._file.columns["deal"]].strip()) in ("", "?"):
            self._deals.append(-1 - len(self._deals))
        elif games > 1:
            raise self._file.error(
                f"this row stands for several independent games, so they cannot share a {self._file.name('deal')}."
                f" Give each game its own row, or give {columns_flag('deal=')}."
            )
        else:
            self._deals.append(self._number_by_label.setdefault(label, len(self._number_by_label)))

    def labels(self, games: int) -> Integers:
        """Return the deal number of each game. If the file has no `deal` column, every game has a different number."""
        return np.asarray(self._deals) if self._deals else -1 - np.arange(games)


class GamePairs:
    """A finder of the game pairs in a PGN file: two games with the same players and opening, and the colours exchanged.

    It stores each tag that is used for pairing as a hash, which is 0 if the game lacks the tag.
    """

    def __init__(self, file: PgnFile) -> None:
        self._file, self._players_and_tag_hashes, self._pair_count = file, array("q"), 0

    def add(self, white: int, black: int) -> None:
        """Record the players and tags of the PGN file's current game."""
        tag = self._file.tags.get
        fen, book, name = tag("fen", _STANDARD_START_FEN), tag(BOOK_MOVES), tag("opening", "")
        number = tag("round", "").partition(".")[0]  # The games of round 3 may be 3.1 and 3.2.
        start = hash((fen, book)) if book or fen != _STANDARD_START_FEN else 0
        round_ = 0 if number in _UNKNOWN_TAG_VALUES else hash(number)
        opening = 0 if name in _UNKNOWN_TAG_VALUES else hash((name, tag("variation")))
        self._players_and_tag_hashes.extend((white, black, hash(tag("event", "")), start, round_, opening))

    def deals(self) -> Integers:
        """Return a deal number for each game, which the two games of a pair share.

        The games may be out of order, as they are when several are played at once.
        """
        white, black, event, start, round_, opening = np.asarray(self._players_and_tag_hashes).reshape(-1, 6).T
        deals, is_single = np.arange(len(white)), np.ones(len(white), dtype=bool)
        players = np.minimum(white, black), np.maximum(white, black)
        for has_tags, tags, needs_two in (
            (start != 0, (start, round_), False),
            (start != 0, (start,), False),  # Some testers give each game its own round.
            # A round of more than two games does not show which shared an opening.
            ((start == 0) & (round_ != 0), (round_,), True),
            ((start == 0) & (opening != 0), (opening,), False),
        ):
            games = np.flatnonzero(has_tags & is_single)
            keys = row_checksums(np.column_stack([column[games] for column in (*players, event, *tags)]))
            one, other = _pair_games_with_opposite_colours(keys.view(np.int64), (white < black)[games], needs_two)
            deals[games[other]] = games[one]
            is_single[games[one]] = is_single[games[other]] = False
            self._pair_count += len(one)
        return deals

    def notes(self) -> Iterator[str]:
        """Yield a note that says how many game pairs were found, if there were any."""
        if self._pair_count:
            yield (
                f"Found {counted(self._pair_count, 'pair')} of games with the colours exchanged and the same opening or"
                f" round. Each pair is rated as one deal. To rate the games as independent, give"
                f" {columns_flag('deal=')}."
            )


def _pair_games_with_opposite_colours(keys: Integers, colours: Integers, needs_two: bool) -> tuple[Integers, Integers]:
    """Pair the games that have the same key and opposite colours, in file order, and return the two arrays of indexes.

    With `needs_two`, only keys that have exactly two games are paired.
    """
    order = np.lexsort((colours, keys))
    _, starts, group, sizes = np.unique(keys[order], return_index=True, return_inverse=True, return_counts=True)
    first_colour = np.bincount(group[~colours[order]], minlength=len(sizes))[group]
    nth = np.arange(len(keys)) - starts[group]
    is_paired = nth < np.minimum(first_colour, sizes[group] - first_colour)
    places = np.flatnonzero(is_paired & (sizes[group] == 2) if needs_two else is_paired)
    return order[places], order[places + first_colour[places]]
