"""Deciding a game of two sides from all the columns that say how it ended."""

import re
from collections.abc import Callable, Iterator

from arena.errors import BadInputError
from arena.results_files.choices import Choices, option
from arena.results_files.column_names import SCORES, plain, side_of
from arena.results_files.layouts import WINS
from arena.results_files.result_cells import LOST, WON, ResultColumn, UnclearError, read_scores, refuse_unclear_order
from arena.results_files.row_file import Cells, RowFile
from arena.results_files.words import BLANKS, NOBODY, NOT_PLAYED, cached_key, compared, is_no_result, says_draw
from arena.text import counted, truth

# A game that ended so is a draw if it has no winner. On Lichess, that includes a flag fall against a bare king.
_FINISHED = re.compile(r"stalemate|repetition|threefold|insufficient|agree|(fifty|50)move|outoftime|^timeout$")


class Outcomes:
    """The outcome of each row: the first side's points, or None if the game has no result.

    A column `draw` or `status` goes first. Then the first of the winner, the result and the scores that says anything
    decides.
    """

    def __init__(self, file: RowFile, choices: Choices) -> None:
        self._file, self._choices = file, choices
        self._draw, self._status = file.columns.get("draw"), file.columns.get("status")
        self._columns: list[ResultColumn] = []
        self._readers: dict[str, Callable[[Cells], float | None]] = {}
        self._conflicts: dict[str, dict[tuple[float, float], int]] = {}  # The first line with each two outcomes.
        self._overruled = self._first_blank = 0
        self.of: Callable[[Cells], float | None] = self._of_winner_and_loser
        if file.shape == WINS:
            return
        self.of = self._of_sides
        for role in "winner", "result":
            if role in file.columns:
                self._columns.append(ResultColumn(file, role, choices))
                self._readers[role] = self._columns[-1].outcome
        if file.columns.keys() >= {*SCORES}:
            self._readers["score_a"] = self._of_scores
            self._by_scores: dict[tuple[str, str], float | None] = {}
            if side_of(file.name("score_a")) != "home":
                refuse_unclear_order(file, choices)

    def is_said_of_one_side(self) -> bool:
        """Tell whether results are words such as `W` and `loss`, as in a list of each player's own games."""
        return any(column.has_seen(*WON) and column.has_seen(*LOST) for column in self._columns)

    def check(self) -> None:
        """Refuse a file whose results turned out to be ambiguous. Call this after the last row."""
        for column in self._columns[:1]:
            column.check_numbers()
        if self._first_blank and not self._columns[0].has_draws():
            raise blank_winner_error(self._file, self._first_blank)
        for role, lines in self._conflicts.items():
            self._check_agreement(role, lines)

    def notes(self) -> Iterator[str]:
        if self._overruled:
            first = self._file.name(next(iter(self._readers)))
            yield f"In {counted(self._overruled, 'row')} the {first} is not what the score or result says, and decides."

    def _of_winner_and_loser(self, row: Cells) -> float | None:
        columns = self._file.columns
        if (winner := row[columns["winner"]]) == row[columns["loser"]] and is_no_result(winner):
            return None  # One such cell alone may be somebody's name.
        if self._status is not None:
            if cached_key(status := row[self._status]) in NOT_PLAYED:
                return None
            if _is_drawn(status) or cached_key(status) == "stalemate":
                return 0.5
        if "result" in columns:
            if says_draw(result := row[columns["result"]]) or (
                result == "0.5" and self._file.name("result") != "score"
            ):
                return 0.5
            if cached_key(result) in NOT_PLAYED or result == "*":
                return None
        return 0.5 if self._draw is not None and self._is_marked_drawn(row) else 1.0

    def _of_sides(self, row: Cells) -> float | None:
        status = "" if self._status is None else cached_key(row[self._status])
        if status in NOT_PLAYED:
            return None
        is_drawn = (status and _is_drawn(status)) or (self._draw is not None and self._is_marked_drawn(row))
        outcome, unclear = 0.5 if is_drawn else None, None
        for role, read in self._readers.items():
            try:
                said = read(row)
            except UnclearError as error:
                unclear = unclear or error
                continue
            if outcome is None:
                outcome = said
            elif said is not None and not (is_drawn and role == "winner"):  # Beside a flag, a winner is only filler.
                self._conflicts.setdefault(role, {}).setdefault((outcome, said), self._file.line)
                self._overruled += said != outcome
        if outcome is not None:
            return outcome
        if unclear:
            raise self._file.bad_cell(row, *unclear.args)
        return self._of_blank_winner(row, status) if [*self._readers] == ["winner"] else None

    def _of_scores(self, row: Cells) -> float | None:
        cells = row[self._file.columns["score_a"]], row[self._file.columns["score_b"]]
        if cells not in self._by_scores:
            if len(self._by_scores) > 10_000:
                self._by_scores.clear()
            scores = read_scores(self._file, row)
            self._by_scores[cells] = compared(*scores) if scores else None
        return self._by_scores[cells]

    def _of_blank_winner(self, row: Cells, status: str) -> float | None:
        one, other, winner = (cached_key(row[self._file.columns[role]]) for role in ("a", "b", "winner"))
        if winner not in BLANKS or {one, other} & {"", *NOBODY}:
            return None
        if self._choices.blank == "draw" or _FINISHED.search(plain(status)):
            return 0.5
        if self._choices.blank != "skip" and self._draw is None:
            self._first_blank = self._first_blank or self._file.line
        return None

    def _is_marked_drawn(self, row: Cells) -> bool:
        cell = row[self._file.columns["draw"]]
        return not is_no_result(cell) and (says_draw(cell) or self._file.truth(row, "draw", option("draw=")))

    def _check_agreement(self, role: str, lines: dict[tuple[float, float], int]) -> None:
        """Refuse a column that contradicts an earlier one, unless it does so by one rule in every row."""
        first = next(iter(self._readers))
        decided = {pair: line for pair, line in lines.items() if pair[1] != 0.5}  # A shoot-out follows equal scores.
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
                + (f" To go by the {name} alone, give {option(ignore)}." if role != first else ""),
                min(wrong),
            )


def _is_drawn(status: str) -> bool:
    return len(status.strip()) > 1 and says_draw(status)  # As a status, D may as well mean done or disqualified.


def blank_winner_error(file: RowFile, line: int) -> BadInputError:
    return file.error(
        f"the {file.name('winner')} is blank, which may be a draw or a game that was not played. For draws, give"
        f" {option('blank=draw')}. To leave such games out, give {option('blank=skip')}.",
        line,
    )


def drop_unless_flag(file: RowFile, choices: Choices) -> None:
    """Stop reading a column `draw` or `tie` that holds other numbers: betting odds, or the number of a cup tie."""
    if "draw" not in file.columns or choices.names("draw"):
        return
    if file.shape == WINS and plain(file.name("draw")) != "tie":
        return
    line, place, is_flag = file.line, file.columns["draw"], plain(file.name("draw")) != "tie"
    for row in file.rows():
        if (cell := row[place].strip().removesuffix(".0")) != "1" and not is_no_result(cell):
            is_flag = truth(cell) is not None or not cell[0].isdigit()
            break
        is_flag |= cell != "1"
    file.line = line
    if not is_flag:
        del file.columns["draw"]
