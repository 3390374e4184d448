"""Finding the game pairs in a PGN file: two games of the same players and opening, with the colours exchanged.

The two games of a pair share their luck, so they are one deal. That gives the pentanomial interval of engine testers.
"""

from array import array
from collections.abc import Iterator

import numpy as np

from arena.ratings.matrices import Integers
from arena.ratings.results import row_checksums
from arena.results_files.choices import option
from arena.results_files.pgn_file import BOOK_MOVES, PgnFile
from arena.text import counted

_USUAL_START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
_UNKNOWN = ("", "?", "-")


class GamePairs:
    """The tags by which games are paired. Each is kept as a hash, which is 0 if the game lacks it."""

    def __init__(self, file: PgnFile) -> None:
        self._file, self._games, self._pairs = file, array("q"), 0

    def add(self, white: int, black: int) -> None:
        """Record the game that the file is at."""
        tag = self._file.tags.get
        fen, book, name = tag("fen", _USUAL_START), tag(BOOK_MOVES), tag("opening", "")
        number = tag("round", "").partition(".")[0]  # The games of round 3 may be 3.1 and 3.2.
        start = hash((fen, book)) if book or fen != _USUAL_START else 0
        round_ = 0 if number in _UNKNOWN else hash(number)
        opening = 0 if name in _UNKNOWN else hash((name, tag("variation")))
        self._games.extend((white, black, hash(tag("event", "")), start, round_, opening))

    def deals(self) -> Integers:
        """Return a deal for each game. Games may be out of order, as they are when several are played at once."""
        white, black, event, start, round_, opening = np.asarray(self._games).reshape(-1, 6).T
        deals, is_single = np.arange(len(white)), np.ones(len(white), dtype=bool)
        players = np.minimum(white, black), np.maximum(white, black)
        for has_tags, tags, needs_two in (
            (start != 0, (start, round_), False),
            (start != 0, (start,), False),  # Some testers give each game its own round.
            ((start == 0) & (round_ != 0), (round_,), True),  # A round of many games says nothing of openings.
            ((start == 0) & (opening != 0), (opening,), False),
        ):
            games = np.flatnonzero(has_tags & is_single)
            keys = row_checksums(np.column_stack([column[games] for column in (*players, event, *tags)]))
            one, other = _pair_up(keys.view(np.int64), (white < black)[games], needs_two)
            deals[games[other]] = games[one]
            is_single[games[one]] = is_single[games[other]] = False
            self._pairs += len(one)
        return deals

    def notes(self) -> Iterator[str]:
        if self._pairs:
            yield (
                f"Found {counted(self._pairs, 'pair')} of games with the colours exchanged and the same opening or"
                f" round. Each pair is one deal. To rate the games as independent, give {option('deal=')}."
            )


def _pair_up(keys: Integers, colours: Integers, needs_two: bool) -> tuple[Integers, Integers]:
    """Among the games with one key, match the nth of one colour with the nth of the other. Return their indexes."""
    order = np.lexsort((colours, keys))
    _, starts, group, sizes = np.unique(keys[order], return_index=True, return_inverse=True, return_counts=True)
    first_colour = np.bincount(group[~colours[order]], minlength=len(sizes))[group]
    nth = np.arange(len(keys)) - starts[group]
    is_paired = nth < np.minimum(first_colour, sizes[group] - first_colour)
    places = np.flatnonzero(is_paired & (sizes[group] == 2) if needs_two else is_paired)
    return order[places], order[places + first_colour[places]]
