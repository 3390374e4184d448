"""Games in which each player has a rank: parsing the ranks, and collecting the games.

A rank is a number, or a word for a player who did not finish or did not start.
"""

import re
from array import array
from math import inf

import numpy as np

from arena.ratings.matrices import Flags, Integers
from arena.ratings.results import Results
from arena.results_files.column_names import Choices, columns_flag, normalise_name
from arena.results_files.left_out import WITHOUT_RESULT, LeftOut
from arena.results_files.players import MAX_PLAYERS
from arena.results_files.row_file import Cells, RowFile, parse_number
from arena.results_files.words import BLANKS, NO_RESULT, normalise_cell

LAST = inf  # The player is ranked below all who finished.
ABSENT = -1.0  # The player took no part.
BLANK = -2.0  # The cell is empty, or holds a word such as NA.
UNFINISHED = -3.0  # The game has no result.
_DID_NOT_FINISH_WORDS = (
    "nc",
    "dnf",
    "dq",
    "dsq",
    "dqf",
    "ret",
    "retired",
    "disqualified",
    "notclassified",
    "ex",
    "wd",
    "cut",
    "mc",
)
_DID_NOT_START_WORDS = ("dns", "dnq", "dnpq", "dnp", "dna")
_RANK_BY_ERGAST_STATUS_LETTER = dict.fromkeys("rden", LAST) | dict.fromkeys("wf", ABSENT)
# This matches T2, =2, 2nd and the like.
_RANK_WITH_PREFIX_OR_SUFFIX_PATTERN = re.compile(r"(?:t-?|=|#|p)?(\d{1,9})(?:st|nd|rd|th)?=?")
_MAX_PADDED_SEATS_PER_FILE = 100_000_000  # Every game is padded to the size of the largest.


class Ranks:
    """A parser for the cells in a file's rank columns, which hold numbers or words such as DNF."""

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file, self._rank_cache = file, dict[str, float]()
        blank = {"last": LAST, "skip": UNFINISHED}.get(choices.blank, BLANK)
        self._rank_by_word = dict.fromkeys(NO_RESULT, UNFINISHED) | dict.fromkeys(BLANKS, blank)
        self._rank_by_word |= dict.fromkeys(_DID_NOT_FINISH_WORDS, LAST) | dict.fromkeys(_DID_NOT_START_WORDS, ABSENT)
        if "rank" in file.columns and normalise_name(file.name("rank")) == "positiontext":
            self._rank_by_word |= _RANK_BY_ERGAST_STATUS_LETTER

    def of(self, row: Cells, role: str) -> float:
        """Return the rank in a row's column: a number of 0 or more, `LAST`, `ABSENT`, `BLANK` or `UNFINISHED`."""
        cell = row[self._file.columns[role]]
        if (rank := self._rank_cache.get(cell)) is None:
            rank = self._parse_rank_cell(row, role, normalise_cell(cell))
            if len(self._rank_cache) < 10_000:
                self._rank_cache[cell] = rank
        return rank

    def word(self, cell: str) -> float | None:
        """Return the special rank that a word such as DNF stands for, or None if the cell holds no such word."""
        return self._rank_by_word.get(
            word := normalise_cell(cell), self._rank_by_word.get(normalise_name(word)) if word[:1].isalpha() else None
        )

    def _parse_rank_cell(self, row: Cells, role: str, word: str) -> float:
        if (meaning := self.word(word)) is not None:
            return meaning
        if marked := _RANK_WITH_PREFIX_OR_SUFFIX_PATTERN.fullmatch(word):
            return float(marked[1])
        try:
            return parse_number(word, self._file.delimiter)
        except ValueError as error:
            advice = " Write DNF for a player who did not finish, and DNS for one who did not start."
            raise self._file.bad_cell(row, role, str(error) + advice * word[:1].isalpha()) from None


class RankedGames:
    """A collector of games with any number of players, each of whom has a rank.

    `sizes` and `lines` have an entry for each game. The other arrays have an entry for each seat.
    """

    def __init__(self, file: RowFile) -> None:
        self._file = file
        self.sizes, self.lines = array("i"), array("i")
        self.games, self.seats, self.players, self.ranks = array("i"), array("i"), array("i"), array("d")

    def new_game(self) -> int:
        """Start an empty game at the file's current line, and return its number."""
        self.sizes.append(0)
        self.lines.append(self._file.line)
        return len(self.sizes) - 1

    def add(self, game: int, player: int, rank: float) -> None:
        """Add a player with this rank to the next seat of a game."""
        self.games.append(game)
        self.seats.append(self.sizes[game])
        self.sizes[game] += 1
        self.players.append(player)
        self.ranks.append(rank)

    def results(self, count: int, deals: Integers, left_out: LeftOut, counts: "array[float] | None" = None) -> Results:
        """Return the games that have a result, among `count` players. Record the other games in `left_out`."""
        shape = len(self.sizes), max(self.sizes, default=2)
        if shape[1] > MAX_PLAYERS or shape[0] * shape[1] > _MAX_PADDED_SEATS_PER_FILE:
            limit = f"over {MAX_PLAYERS:,}" if shape[1] > MAX_PLAYERS else "too many for a file with so many games"
            message = f"this game has {shape[1]:,} rows, {limit}. Give each game its own label."
            raise self._file.error(message, self.lines[self.sizes.index(shape[1])])
        ranks, cells = np.asarray(self.ranks), (np.asarray(self.games), np.asarray(self.seats))
        table, places = np.full(shape, -1, dtype=np.int16), np.zeros(shape, dtype=np.int32)
        table[cells] = self.players
        # Only the order of ranks matters, so 2.5 is a valid rank.
        places[cells] = np.searchsorted(np.unique(ranks), ranks) + 1
        dropped = self._find_games_without_result()
        for game in dropped.tolist():
            left_out.add(WITHOUT_RESULT, self.lines[game])
        kept = np.delete(np.arange(shape[0]), dropped) if len(dropped) else slice(None)
        return Results(count, table[kept], places[kept], deals[kept], np.asarray(counts)[kept] if counts else None)

    def _find_games_without_result(self) -> Integers:
        """Return the indexes of the games that cannot be rated. Raise an error if only some players of a game have a
        rank.
        """
        games, ranks = np.asarray(self.games), np.asarray(self.ranks)

        def seats_with(is_marked: Flags) -> Integers:
            return np.bincount(games[is_marked], minlength=len(self.sizes))

        has_blank, is_unfinished = seats_with(ranks == BLANK) > 0, seats_with(ranks == UNFINISHED) > 0
        has_finisher = seats_with((ranks >= 0) & np.isfinite(ranks)) > 0
        if len(unclear := np.flatnonzero(has_blank & has_finisher & ~is_unfinished)):
            raise self._file.error(
                "this game has a result for some of its players, but not for all. If the others did not finish, give"
                f" {columns_flag('blank=last')}. To leave such games out, give {columns_flag('blank=skip')}.",
                self.lines[unclear[0]],
            )
        return np.flatnonzero(is_unfinished | ~has_finisher | (seats_with(ranks != ABSENT) < 2))
