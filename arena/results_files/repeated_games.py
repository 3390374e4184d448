"""Finding games that a file lists twice: as a repeated row, or once from each side."""

from array import array
from operator import itemgetter

import numpy as np

from arena.errors import BadInputError
from arena.ratings.matrices import Integers
from arena.ratings.results import Results, row_checksums
from arena.results_files.choices import Choices, option
from arena.results_files.column_names import plain, round_columns
from arena.results_files.left_out import LeftOut
from arena.results_files.row_file import Cells, RowFile, is_rounded
from arena.results_files.words import is_no_result

_IDENTIFIERS = ("id", "gameid", "matchid")  # A `game` or a `match` may be a kind of game, or a series of games.


class GameIds:
    """The column `game` in a layout of two sides."""

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file, self._is_named, self._place = file, choices.names("game"), file.columns["game"]
        self._key_of = itemgetter(self._place, *round_columns(file, choices))
        self._details_of = itemgetter(self._place, *file.unread())
        self._hashes, self._details, self._lines = array("q"), array("q"), array("i")

    def add(self, row: Cells) -> None:
        cell, line = row[self._place], self._file.line
        is_missing = not cell.isdigit() and (is_no_result(cell) if len(cell) < 5 else "E+" in cell and is_rounded(cell))
        self._hashes.append(len(self._lines) if is_missing else hash(self._key_of(row)))
        self._details.append(hash(self._details_of(row)))
        self._lines.append(line)

    def without_repeats(self, results: Results, is_said_of_one_side: bool, left_out: LeftOut) -> Results:
        """Keep one row of each game. If two different games have one label, the labels are not ids, and all stay."""
        order = np.argsort(hashes := np.asarray(self._hashes), kind="stable")
        is_repeat = hashes[order[1:]] == hashes[order[:-1]]
        later, earlier = order[1:][is_repeat], order[:-1][is_repeat]
        if not len(later):
            return results
        name, one, other = self._file.name("game"), _games(results, later), _games(results, earlier)
        is_mirrored = (one == _mirror(other)).all(axis=1)
        if len(different := later[~is_mirrored & (one != other).any(axis=1)]):
            if self._is_named:
                raise self._file.error(
                    f"an earlier row has the same {name}, but other players or another result. Correct one of them.",
                    self._lines[different.min()],
                )
            return results
        details = np.asarray(self._details)
        if not self._is_named and np.any(~is_mirrored & (details[later] != details[earlier])):
            return results  # They differ in a column such as `map` or `judge`.
        if not self._is_named and plain(name) == "matchid" and not is_mirrored.all():
            raise self._file.error(
                f"an earlier row has the same {name} and result. If the rows are one game, give"
                f" {option(f'game={name}')}. If they are games of a series, give {option('game=')}.",
                self._lines[later[~is_mirrored].min()],
            )
        if not self._is_named and plain(name) not in _IDENTIFIERS:
            if not is_mirrored.all() or 2 * len(later) != len(order):
                return results
            if not is_said_of_one_side:
                raise self._file.error(
                    f"each {name} has two rows, with the sides exchanged and the same winner. If the two rows are one"
                    f" game, give {option(f'game={name}')}. If they are two games, give {option('game=')}.",
                    self._lines[later.min()],
                )
        for row in np.sort(later).tolist():
            left_out.add(f"whose {name} and result are already on an earlier line", self._lines[row])
        assert results.weights is not None
        kept = np.delete(np.arange(len(order)), later)
        return Results(
            results.count, results.players[kept], results.ranks[kept], results.deals[kept], results.weights[kept]
        )


def refuse_mirrored_rows(file: RowFile, results: Results) -> None:
    """Refuse a file in which every row has a twin with the sides exchanged and the same result."""
    games = _games(results, np.arange(len(results.deals)))
    if len(games) > 1 and np.array_equal(np.sort(row_checksums(games)), np.sort(row_checksums(_mirror(games)))):
        raise BadInputError(
            f"{file.path}: every row has a twin with the sides exchanged, so each game seems to be listed from both"
            f" sides. Keep one row of each twin. If they are different games, give {option('game=')}."
        )


def refuse_doubled_draws(file: RowFile, choices: Choices, results: Results) -> None:
    """Refuse a file in which the two rows of a pair always have the same number of draws."""
    draws = _games(results, np.flatnonzero(results.ranks[:, 0] == results.ranks[:, 1]))
    has_twin = np.isin(row_checksums(draws), row_checksums(_mirror(draws)))
    has_other_row = np.isin(row_checksums(draws[:, :2]), row_checksums(draws[:, 1::-1]))
    if has_twin.any() and np.array_equal(has_twin, has_other_row) and not choices.names("draws"):
        raise BadInputError(
            f"{file.path}: both rows of a pair have the same draws. If those are the same games, keep the number on one"
            f" row. If they are different games, give {option('draws=' + file.name('draws'))}."
        )


def _games(results: Results, rows: Integers) -> Integers:
    """Return these games as whole numbers: the two players, their two ranks, and the count."""
    assert results.weights is not None
    return np.column_stack([results.players[rows], results.ranks[rows], results.weights[rows].view(np.int64)])


def _mirror(games: Integers) -> Integers:
    return games[:, [1, 0, 3, 2, 4]]
