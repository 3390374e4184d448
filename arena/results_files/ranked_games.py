"""Collecting games of any number of players, each with a rank."""

from array import array

import numpy as np

from arena.ratings.matrices import Integers
from arena.ratings.results import Results
from arena.results_files.choices import option
from arena.results_files.left_out import NO_RESULT, LeftOut
from arena.results_files.players import MOST_PLAYERS
from arena.results_files.ranks import ABSENT, BLANK, UNFINISHED
from arena.results_files.row_file import RowFile

_MOST_SEATS = 100_000_000  # Every game is padded to the size of the largest.


class RankedGames:
    """The seats of all games. `sizes` and `lines` have an entry for each game, and the rest one for each seat."""

    def __init__(self, file: RowFile) -> None:
        self._file = file
        self.sizes, self.lines = array("i"), array("i")
        self.games, self.seats, self.players, self.ranks = array("i"), array("i"), array("i"), array("d")

    def new_game(self) -> int:
        self.sizes.append(0)
        self.lines.append(self._file.line)
        return len(self.sizes) - 1

    def add(self, game: int, player: int, rank: float) -> None:
        self.games.append(game)
        self.seats.append(self.sizes[game])
        self.sizes[game] += 1
        self.players.append(player)
        self.ranks.append(rank)

    def results(self, count: int, deals: Integers, left_out: LeftOut, counts: "array[float] | None" = None) -> Results:
        """Return the games that have a result, among `count` players."""
        shape = len(self.sizes), max(self.sizes, default=2)
        if shape[1] > MOST_PLAYERS or shape[0] * shape[1] > _MOST_SEATS:
            limit = f"over {MOST_PLAYERS:,}" if shape[1] > MOST_PLAYERS else "too many in so long a file"
            message = f"this game has {shape[1]:,} rows, {limit}. Give each game its own label."
            raise self._file.error(message, self.lines[self.sizes.index(shape[1])])
        ranks, cells = np.asarray(self.ranks), (np.asarray(self.games), np.asarray(self.seats))
        table, places = np.full(shape, -1, dtype=np.int16), np.zeros(shape, dtype=np.int32)
        table[cells] = self.players
        places[cells] = np.searchsorted(np.unique(ranks), ranks) + 1  # Only their order counts, so 2.5 is a rank too.
        dropped = self._without_result()
        for game in dropped.tolist():
            left_out.add(NO_RESULT, self.lines[game])
        kept = np.delete(np.arange(shape[0]), dropped) if len(dropped) else slice(None)
        return Results(count, table[kept], places[kept], deals[kept], np.asarray(counts)[kept] if counts else None)

    def _without_result(self) -> Integers:
        """Return the games that cannot be rated. Refuse a game in which only some players have no rank."""
        games, ranks = np.asarray(self.games), np.asarray(self.ranks)

        def seats_with(is_marked: Integers) -> Integers:
            return np.bincount(games[is_marked], minlength=len(self.sizes))

        has_blank, is_unfinished = seats_with(ranks == BLANK) > 0, seats_with(ranks == UNFINISHED) > 0
        has_finisher = seats_with((ranks >= 0) & np.isfinite(ranks)) > 0
        if len(unclear := np.flatnonzero(has_blank & has_finisher & ~is_unfinished)):
            raise self._file.error(
                "this game has a result for some of its players, but not for all. If the others did not finish, give"
                f" {option('blank=last')}. To leave such games out, give {option('blank=skip')}.",
                self.lines[unclear[0]],
            )
        return np.flatnonzero(is_unfinished | ~has_finisher | (seats_with(ranks != ABSENT) < 2))
