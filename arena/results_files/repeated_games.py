"""Detection of games that a results file lists twice, either as a repeated row or once from each side."""

from array import array
from operator import itemgetter

import numpy as np

from arena.errors import BadInputError
from arena.ratings.matrices import Integers
from arena.ratings.results import Results, row_checksums
from arena.results_files.column_names import Choices, columns_flag, normalise_name, round_columns
from arena.results_files.left_out import LeftOut
from arena.results_files.row_file import Cells, RowFile, is_rounded
from arena.results_files.words import is_no_result

# A column called `game` or `match` may instead hold a kind of game, or a series.
_UNIQUE_GAME_ID_COLUMN_NAMES = ("id", "gameid", "matchid")


class GameIds:
    """A collector of the ids in the `game` column of a two-sided file, used to remove games that are listed twice."""

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file, self._is_named_by_user, self._column_index = (
            file,
            choices.has_column_for("game"),
            file.columns["game"],
        )
        self._key_of = itemgetter(self._column_index, *round_columns(file, choices))
        self._details_of = itemgetter(self._column_index, *file.unread())
        self._id_hashes, self._detail_hashes, self._lines = array("q"), array("q"), array("i")

    def add(self, row: Cells) -> None:
        """Record a row's game id, its unread cells and its line number."""
        cell, line = row[self._column_index], self._file.line
        is_missing = not cell.isdigit() and (is_no_result(cell) if len(cell) < 5 else "E+" in cell and is_rounded(cell))
        self._id_hashes.append(len(self._lines) if is_missing else hash(self._key_of(row)))
        self._detail_hashes.append(hash(self._details_of(row)))
        self._lines.append(line)

    def without_repeats(self, results: Results, uses_win_loss_words: bool, left_out: LeftOut) -> Results:
        """Return the results with one row for each game id, and record the dropped rows in `left_out`.

        If two different games have the same label, the labels are not ids, and every row is kept.
        """
        order = np.argsort(hashes := np.asarray(self._id_hashes), kind="stable")
        is_repeat = hashes[order[1:]] == hashes[order[:-1]]
        later, earlier = order[1:][is_repeat], order[:-1][is_repeat]
        if not len(later):
            return results
        name, one, other = (
            self._file.name("game"),
            _games_as_integer_rows(results, later),
            _games_as_integer_rows(results, earlier),
        )
        is_mirrored = (one == _swap_sides(other)).all(axis=1)
        if len(different := later[~is_mirrored & (one != other).any(axis=1)]):
            if self._is_named_by_user:
                raise self._file.error(
                    f"an earlier row has the same {name}, but other players or another result. Correct one of them.",
                    self._lines[different.min()],
                )
            return results
        details = np.asarray(self._detail_hashes)
        if not self._is_named_by_user and np.any(~is_mirrored & (details[later] != details[earlier])):
            return results  # The rows differ in a column such as `map` or `judge`, so they are different games.
        if not self._is_named_by_user and normalise_name(name) == "matchid" and not is_mirrored.all():
            raise self._file.error(
                f"an earlier row has the same {name} and result. If the rows are one game, give"
                f" {columns_flag(f'game={name}')}. If they are games of a series, give {columns_flag('game=')}.",
                self._lines[later[~is_mirrored].min()],
            )
        if not self._is_named_by_user and normalise_name(name) not in _UNIQUE_GAME_ID_COLUMN_NAMES:
            if not is_mirrored.all() or 2 * len(later) != len(order):
                return results
            if not uses_win_loss_words:
                raise self._file.error(
                    f"each {name} has two rows, with the sides exchanged and the same winner. If the two rows are one"
                    f" game, give {columns_flag(f'game={name}')}. If they are two games, give {columns_flag('game=')}.",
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
    """Raise an error if every game seems to be listed twice, once from each side."""
    games = _games_as_integer_rows(results, np.arange(len(results.deals)))
    if len(games) > 1 and np.array_equal(np.sort(row_checksums(games)), np.sort(row_checksums(_swap_sides(games)))):
        raise BadInputError(
            f"{file.path}: every row is repeated with the sides exchanged, so each game seems to be listed from both"
            f" sides. Keep one row for each game. If they are different games, give {columns_flag('game=')}."
        )


def refuse_doubled_draws(file: RowFile, choices: Choices, results: Results) -> None:
    """Raise an error if draws seem to be counted twice, because both rows of each pair have the same number of them."""
    draws = _games_as_integer_rows(results, np.flatnonzero(results.ranks[:, 0] == results.ranks[:, 1]))
    has_twin = np.isin(row_checksums(draws), row_checksums(_swap_sides(draws)))
    has_other_row = np.isin(row_checksums(draws[:, :2]), row_checksums(draws[:, 1::-1]))
    if has_twin.any() and np.array_equal(has_twin, has_other_row) and not choices.has_column_for("draws"):
        raise BadInputError(
            f"{file.path}: both rows of a pair have the same draws. If those are the same games, keep the number on one"
            f" row. If they are different games, give {columns_flag('draws=' + file.name('draws'))}."
        )


def _games_as_integer_rows(results: Results, rows: Integers) -> Integers:
    """Return these rows of the results as integers, for comparison: the two players, their two ranks, and the count."""
    assert results.weights is not None
    return np.column_stack([results.players[rows], results.ranks[rows], results.weights[rows].view(np.int64)])


def _swap_sides(games: Integers) -> Integers:
    return games[:, [1, 0, 3, 2, 4]]
