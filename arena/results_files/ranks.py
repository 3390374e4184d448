"""Reading a player's rank in a game: a number, or a word for a player who did not finish or did not start."""

import re
from math import inf

from arena.results_files.choices import Choices
from arena.results_files.column_names import plain
from arena.results_files.row_file import Cells, RowFile, number_in_cell
from arena.results_files.words import BLANKS, NO_RESULT, cached_key

LAST = inf  # Below all who finished.
ABSENT = -1.0  # The player took no part.
BLANK = -2.0  # The cell is empty, or the like.
UNFINISHED = -3.0  # The game has no result.
_LAST = ("nc", "dnf", "dq", "dsq", "dqf", "ret", "retired", "disqualified", "notclassified", "ex", "wd", "cut", "mc")
_ABSENT = ("dns", "dnq", "dnpq", "dnp", "dna")
_ERGAST = dict.fromkeys("rden", LAST) | dict.fromkeys("wf", ABSENT)
_MARKED = re.compile(r"(?:t-?|=|#|p)?(\d{1,9})(?:st|nd|rd|th)?=?")  # Such as T2, =2 or 2nd.


class Ranks:
    """The meanings of the cells in a file's columns of ranks."""

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file, self._known = file, dict[str, float]()
        blank = {"last": LAST, "skip": UNFINISHED}.get(choices.blank, BLANK)
        self._words = dict.fromkeys(NO_RESULT, UNFINISHED) | dict.fromkeys(BLANKS, blank)
        self._words |= dict.fromkeys(_LAST, LAST) | dict.fromkeys(_ABSENT, ABSENT)
        if "rank" in file.columns and plain(file.name("rank")) == "positiontext":
            self._words |= _ERGAST

    def of(self, row: Cells, role: str) -> float:
        """Return a rank of 0 or more, or one of the negative constants above."""
        cell = row[self._file.columns[role]]
        if (rank := self._known.get(cell)) is None:
            rank = self._read(row, role, cached_key(cell))
            if len(self._known) < 10_000:
                self._known[cell] = rank
        return rank

    def word(self, cell: str) -> float | None:
        """Return the meaning of a cell that holds a word such as DNF in place of a number."""
        return self._words.get(word := cached_key(cell), self._words.get(plain(word)) if word[:1].isalpha() else None)

    def _read(self, row: Cells, role: str, word: str) -> float:
        if (meaning := self.word(word)) is not None:
            return meaning
        if marked := _MARKED.fullmatch(word):
            return float(marked[1])
        try:
            return number_in_cell(word, self._file.delimiter)
        except ValueError as error:
            advice = " Write DNF for a player who did not finish, and DNS for one who did not start."
            raise self._file.bad_cell(row, role, str(error) + advice * word[:1].isalpha()) from None
