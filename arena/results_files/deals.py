"""Reading the column `deal`, whose label is shared by games that had the same luck."""

from array import array

import numpy as np

from arena.ratings.matrices import Integers
from arena.results_files.choices import option
from arena.results_files.row_file import Cells, RowFile


class Deals:
    """The deal of each game. A game without a label gets a negative number of its own."""

    def __init__(self, file: RowFile) -> None:
        self._file = file
        self._numbers: dict[str, int] = {}
        self._deals = array("q")

    def add(self, row: Cells, games: float = 1) -> None:
        """Record the deal of a row that stands for this many games."""
        if (label := row[self._file.columns["deal"]].strip()) in ("", "?"):
            self._deals.append(-1 - len(self._deals))
        elif games > 1:
            raise self._file.error(
                f"this row stands for several independent games, so they cannot share a {self._file.name('deal')}."
                f" Give each game its own row, or give {option('deal=')}."
            )
        else:
            self._deals.append(self._numbers.setdefault(label, len(self._numbers)))

    def labels(self, games: int) -> Integers:
        """Return the deals, which are all different if the file has no such column."""
        return np.asarray(self._deals) if self._deals else -1 - np.arange(games)
