"""The outcome of a game of two sides, decided from all the columns that say how the game ended."""

import re
from collections.abc import Callable, Iterator

from arena.errors import BadInputError
from arena.results_files.column_names import SCORES, Choices, columns_flag, normalise_name, side_of
from arena.results_files.layouts import WINS
from arena.results_files.result_cells import (
    LOST,
    WON,
    ResultColumn,
    UnclearCellError,
    read_scores,
    refuse_unclear_order,
)
from arena.results_files.row_file import Cells, RowFile
from arena.results_files.words import (
    BLANKS,
    NOT_PLAYED,
    UNKNOWN_PLAYER_WORDS,
    is_no_result,
    normalise_cell,
    outcome_from_scores,
    says_draw,
)
from arena.text import counted, parse_boolean_word

# A game with one of these statuses and no winner is a draw. On Lichess, that includes running out of time against a
# bare king.
_DRAW_IF_NO_WINNER_STATUS_PATTERN = re.compile(
    r"stalemate|repetition|threefold|insufficient|agree|(fifty|50)move|outoftime|^timeout$"
)


class Outcomes:
    """A reader of the outcome of each row in a file of two-sided games.

    `of(row)` returns the first side's points, or None if the game has no result. A `draw` or `status` column takes
    priority. After that, the first of the winner, the result and the scores that is not blank decides.
    """

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file, self._choices = file, choices
        self._draw_index, self._status_index = file.columns.get("draw"), file.columns.get("status")
        self._columns: list[ResultColumn] = []
        self._readers: dict[str, Callable[[Cells], float | None]] = {}
        # For each role, the first line with each combination of the decided outcome and that column's outcome.
        self._conflicts: dict[str, dict[tuple[float, float], int]] = {}
        self._overruled_count = self._first_blank_winner_line = 0
        self.of: Callable[[Cells], float | None] = self._read_winner_loser_outcome
        if file.shape == WINS:
            return
        self.of = self._read_outcome_from_all_result_columns
        for role in "winner", "result":
            if role in file.columns:
                self._columns.append(ResultColumn(file, role, choices))
                self._readers[role] = self._columns[-1].outcome
        if file.columns.keys() >= {*SCORES}:
            self._readers["score_a"] = self._read_outcome_from_scores
            self._outcome_cache: dict[tuple[str, str], float | None] = {}
            if side_of(file.name("score_a")) != "home":
                refuse_unclear_order(file, choices)

    def uses_win_loss_words(self) -> bool:
        """Return whether the results are words such as `W` and `loss`, as in a list of each player's own games."""
        return any(column.has_seen(*WON) and column.has_seen(*LOST) for column in self._columns)

    def check(self) -> None:
        """Raise an error if the file's results are ambiguous or contradict each other. Call this after the last row."""
        for column in self._columns[:1]:
            column.check_numbers()
        if self._first_blank_winner_line and not self._columns[0].has_draws():
            raise blank_winner_error(self._file, self._first_blank_winner_line)
        for role, lines in self._conflicts.items():
            self._raise_if_columns_disagree_on_winner(role, lines)

    def notes(self) -> Iterator[str]:
        """Yield a note if any row's scores or result disagreed with the column that decided the game."""
        if self._overruled_count:
            first = self._file.name(next(iter(self._readers)))
            yield (
                f"In {counted(self._overruled_count, 'row')} the {first} disagrees with the score or result."
                f" The {first} was used."
            )

    def _read_winner_loser_outcome(self, row: Cells) -> float | None:
        columns = self._file.columns
        if (winner := row[columns["winner"]]) == row[columns["loser"]] and is_no_result(winner):
            return None  # If only one of the two cells is such a word, it may be a player's name.
        if self._status_index is not None:
            if normalise_cell(status := row[self._status_index]) in NOT_PLAYED:
                return None
            if _status_means_draw(status) or normalise_cell(status) == "stalemate":
                return 0.5
        if "result" in columns:
            if says_draw(result := row[columns["result"]]) or (
                result == "0.5" and self._file.name("result") != "score"
            ):
                return 0.5
            if normalise_cell(result) in NOT_PLAYED or result == "*":
                return None
        return 0.5 if self._draw_index is not None and self._draw_column_is_true(row) else 1.0

    def _read_outcome_from_all_result_columns(self, row: Cells) -> float | None:
        status = "" if self._status_index is None else normalise_cell(row[self._status_index])
        if status in NOT_PLAYED:
            return None
        is_drawn = (status and _status_means_draw(status)) or (
            self._draw_index is not None and self._draw_column_is_true(row)
        )
        outcome, unclear = 0.5 if is_drawn else None, None
        for role, read in self._readers.items():
            try:
                said = read(row)
            except UnclearCellError as error:
                unclear = unclear or error
                continue
            if outcome is None:
                outcome = said
            # In a row that is marked as drawn, the winner column is only a placeholder.
            elif said is not None and not (is_drawn and role == "winner"):
                self._conflicts.setdefault(role, {}).setdefault((outcome, said), self._file.line)
                self._overruled_count += said != outcome
        if outcome is not None:
            return outcome
        if unclear:
            raise self._file.bad_cell(row, *unclear.args)
        return self._decide_outcome_for_blank_winner(row, status) if [*self._readers] == ["winner"] else None

    def _read_outcome_from_scores(self, row: Cells) -> float | None:
        cells = row[self._file.columns["score_a"]], row[self._file.columns["score_b"]]
        if cells not in self._outcome_cache:
            if len(self._outcome_cache) > 10_000:
                self._outcome_cache.clear()
            scores = read_scores(self._file, row)
            self._outcome_cache[cells] = outcome_from_scores(*scores) if scores else None
        return self._outcome_cache[cells]

    def _decide_outcome_for_blank_winner(self, row: Cells, status: str) -> float | None:
        one, other, winner = (normalise_cell(row[self._file.columns[role]]) for role in ("a", "b", "winner"))
        if winner not in BLANKS or {one, other} & {"", *UNKNOWN_PLAYER_WORDS}:
            return None
        if self._choices.blank == "draw" or _DRAW_IF_NO_WINNER_STATUS_PATTERN.search(normalise_name(status)):
            return 0.5
        if self._choices.blank != "skip" and self._draw_index is None:
            self._first_blank_winner_line = self._first_blank_winner_line or self._file.line
        return None

    def _draw_column_is_true(self, row: Cells) -> bool:
        cell = row[self._file.columns["draw"]]
        return not is_no_result(cell) and (says_draw(cell) or self._file.truth(row, "draw", columns_flag("draw=")))

    def _raise_if_columns_disagree_on_winner(self, role: str, lines: dict[tuple[float, float], int]) -> None:
        """Raise an error if a column contradicts an earlier one about who won, unless one rule explains every row."""
        first = next(iter(self._readers))
        # Equal scores may still have a winner, as after a shoot-out.
        decided = {pair: line for pair, line in lines.items() if pair[1] != 0.5}
        if all(outcome == 1 - said for outcome, said in decided) and role == "score_a":
            return  # The lower score wins.
        if all(said == 1 and outcome != 0.5 for outcome, said in decided) and role == "result":
            return  # The winner's score is written first.
        if wrong := [line for (outcome, said), line in decided.items() if outcome != said]:
            name = self._file.name(first)
            said = "scores" if role == "score_a" else self._file.name(role)
            ignore = "score_a=,score_b=" if role == "score_a" else f"{role}="
            raise self._file.error(
                f"the {said} and another column disagree about who won. Correct the row."
                + (f" To use only the {name}, give {columns_flag(ignore)}." if role != first else ""),
                min(wrong),
            )


def _status_means_draw(status: str) -> bool:
    """Return whether a status cell says that the game was drawn."""
    return len(status.strip()) > 1 and says_draw(status)  # As a status, a lone D could also mean done or disqualified.


def blank_winner_error(file: RowFile, line: int) -> BadInputError:
    """Return the error for a blank winner, which asks the user whether it means a draw or an unplayed game."""
    return file.error(
        f"the {file.name('winner')} is blank, which may be a draw or a game that was not played. For draws, give"
        f" {columns_flag('blank=draw')}. To leave such games out, give {columns_flag('blank=skip')}.",
        line,
    )


def ignore_draw_column_unless_boolean(file: RowFile, choices: Choices) -> None:
    """Stop reading a `draw` or `tie` column if it holds numbers that are not true or false, such as betting odds.

    The number of a cup tie is another example.
    """
    if "draw" not in file.columns or choices.has_column_for("draw"):
        return
    if file.shape == WINS and normalise_name(file.name("draw")) != "tie":
        return
    line, place, is_flag = file.line, file.columns["draw"], normalise_name(file.name("draw")) != "tie"
    for row in file.rows():
        if (cell := row[place].strip().removesuffix(".0")) != "1" and not is_no_result(cell):
            is_flag = parse_boolean_word(cell) is not None or not cell[0].isdigit()
            break
        is_flag |= cell != "1"
    file.line = line
    if not is_flag:
        del file.columns["draw"]
