"""Parsers for the cells that say who won a game of two sides: a winner, a result, or two scores."""

import re
from contextlib import suppress
from math import isfinite

from arena.results_files.column_names import Choices, columns_flag, normalise_name, side_of
from arena.results_files.row_file import Cells, RowFile, parse_number
from arena.results_files.words import (
    DRAWS,
    NO_RESULT,
    is_no_result,
    normalise_cell,
    outcome_from_scores,
    parse_two_scores,
    sets_won,
)

WON, LOST = ("win", "won", "w"), ("loss", "lost", "lose", "l")
_POINTS_BY_RESULT_TEXT = {"1": 1.0, "0": 0.0, "0.5": 0.5, "0,5": 0.5}
_OPPOSITE_OF_HOME_OR_AWAY = {"home": "away", "away": "home"}
_AMBIGUOUS_NAME_OR_SIDE_MESSAGE = "may be a player's name or stand for a side, here and"
_DATE_OR_TIME_PATTERN = re.compile(r"\d+[-. ]+[a-z]{3}\b.*|[a-z]{3}[-. ]+\d+|\d+([/.:])\d+\1\d+.*|\d{4}-\d\d-\d\d.*")


class UnclearCellError(Exception):
    """An error for a cell that cannot be understood. Its arguments are the column's role and the problem.

    The caller may ignore the error if another column decides the row.
    """


class ResultColumn:
    """A parser for a `winner` or `result` column, which turns each cell into the first side's points."""

    def __init__(self, file: RowFile, role: str, choices: Choices) -> None:
        self._file, self._role, self._choices = file, role, choices
        self._column_index, self._a_index, self._b_index = (file.columns[one] for one in (role, "a", "b"))
        one, other = side_of(file.name("a")), side_of(file.name("b"))
        self._sides = (
            one or _OPPOSITE_OF_HOME_OR_AWAY.get(other or ""),
            other or _OPPOSITE_OF_HOME_OR_AWAY.get(one or ""),
        )
        self._outcome_by_word = self._build_outcome_by_word()
        self._seen_outcomes: dict[str, float | None] = {}  # The outcome for each word that has been seen.
        self._first_lines: dict[str, int] = {}  # The first line that uses each notation for a result.

    def outcome(self, row: Cells) -> float | None:
        """Return the first side's points according to this column, or None if the cell gives no result.

        Raise `UnclearCellError` if the cell cannot be understood.
        """
        word, one = normalise_cell(row[self._column_index]), normalise_cell(row[self._a_index])
        is_name = word and (word == one or word == normalise_cell(row[self._b_index]))
        if not is_name and word in self._seen_outcomes:
            return self._seen_outcomes[word]
        if is_name:
            if self._parse_outcome(word) not in (None, word == one):
                self._record_notation_or_raise_on_conflict("a name", "a side", _AMBIGUOUS_NAME_OR_SIDE_MESSAGE)
            return float(word == one)
        meaning = self._parse_outcome(word)
        if meaning is None and word not in NO_RESULT and not (word == "0-0" and "white" in self._sides):
            raise UnclearCellError(self._role, f"is unclear. {self._advice_for_unclear_result(word)}")
        if meaning in (0, 1):
            self._record_notation_or_raise_on_conflict("a side", "a name", _AMBIGUOUS_NAME_OR_SIDE_MESSAGE)
            if (digit := word.removesuffix(".0")) in ("0", "2"):
                self._record_notation_or_raise_on_conflict(
                    digit, "2" if digit == "0" else "0", "cannot have both 0 and 2, which it has here and"
                )
        self._seen_outcomes[word] = meaning
        return meaning

    def has_seen(self, *words: str) -> bool:
        """Return whether any of these words has occurred in the column so far."""
        return any(word in self._seen_outcomes or f"{word}.0" in self._seen_outcomes for word in words)

    def has_draws(self) -> bool:
        return 0.5 in self._seen_outcomes.values()

    def check_numbers(self) -> None:
        """Raise an error if the column's 0s and 1s could be either points or a player's number. Call this after the
        last row.
        """
        if self._sides not in (("0", "1"), ("1", "2")) or self._choices.has_column_for("result"):
            return
        if self._role == "result":
            is_unclear = self.has_seen("0", *["1"] * (self._sides[0] == "0")) and not self.has_seen("0.5", "0,5")
        else:
            is_unclear = self._sides[0] == "0" and self.has_seen("1") and not self.has_seen("0")
        if is_unclear:
            message = f"the {self._file.name(self._role)} is unclear. {self._advice_for_ambiguous_zero_or_one()}"
            raise self._file.error(message, self._first_lines["a side"])

    def _build_outcome_by_word(self) -> dict[str, float]:
        """Return the outcome that each accepted word stands for. A word that could mean either side is left out."""
        file, (one, other) = self._file, self._sides
        words = dict.fromkeys((*DRAWS, "x"), 0.5)
        if normalise_name(file.name(self._role)) == "score" and not self._choices.has_column_for(self._role):
            return words  # A single number may be a winning margin, so it cannot name a side.
        if one == "0":
            words |= {"0": 1.0, "1": 0.0}
        else:
            words |= {"1": 0.0, "2": 1.0} if one == "away" else {"1": 1.0, "2": 0.0}
        if "home" not in self._sides:  # With home and away sides, A means away.
            words |= {"a": 1.0, "b": 0.0}
        for role, side, points in ("a", one, 1.0), ("b", other, 0.0):
            names = [normalise_name(file.name(role)), *([side] if side else ())]
            words |= {name + ending: points for name in names for ending in ("", "win", "wins", "won")}
            words |= {name[0]: points for name in names if side and name.startswith((side, "visit"))}
        if self._role == "result":
            has_points = one == "0" or words.get("1") == 1 or self._result_column_holds_points()
            for word, points in (dict.fromkeys(WON, 1.0) | dict.fromkeys(LOST, 0.0)).items():
                if words.setdefault(word, points) != points:  # L could mean a loss or the left side.
                    del words[word]
            words |= _POINTS_BY_RESULT_TEXT if has_points else {}
        return words

    def _result_column_holds_points(self) -> bool:
        """Return whether a result of 1 is a point for side `a`, in a file where it could also be the number of side
        `b`.
        """
        cells = (normalise_cell(row[self._column_index]).removesuffix(".0") for row in self._file.rows())
        is_named = self._choices.has_column_for("result") and "home" not in self._sides
        return next((cell != "2" for cell in cells if cell in ("0", "0.5", "0,5", "2")), is_named)

    def _parse_outcome(self, word: str) -> float | None:
        if not word[:1].isdigit() or word[-1].isalpha():
            return self._outcome_by_word.get(normalise_name(word)) if word[:1].isalnum() or word == "=" else None
        if not (scores := parse_two_scores(word) or sets_won(word)):
            return self._outcome_by_word.get(word.removesuffix(".0"))
        refuse_unclear_order(self._file, self._choices)
        if "white" in self._sides and not any(scores):  # In chess, 0-0 means that both players forfeited.
            return None
        return outcome_from_scores(*scores[:: -1 if self._sides[1] == "white" else 1])

    def _record_notation_or_raise_on_conflict(self, notation: str, other_notation: str, problem: str) -> None:
        """Record that the file uses a notation for results, and raise an error if it also uses the conflicting
        notation.
        """
        self._first_lines.setdefault(notation, self._file.line)
        if line := self._first_lines.get(other_notation):
            name = self._file.name(self._role)
            raise self._file.error(f"the {name} {problem} on line {line}. Write results like 1-0.")

    def _advice_for_unclear_result(self, word: str) -> str:
        if word in ("0", "0.0"):
            return f"{self._advice_for_ambiguous_zero_or_one()} If 0 is a draw, write draw."
        if _DATE_OR_TIME_PATTERN.fullmatch(word):
            return (
                "A spreadsheet seems to have turned a score into a date or a time. Use the original file, or import"
                " that column as text."
            )
        if re.fullmatch(r"0[.,]\d+|[\d.,]+ ?%", word):
            return "A share of wins does not say how the games ended. Use the columns a,b,wins,draws,losses."
        sides = " or ".join(map(self._file.name, "ab"))
        return f"Write the winner's name, {sides}, draw, or a score such as 1-0."

    def _advice_for_ambiguous_zero_or_one(self) -> str:
        one, other, name = map(self._file.name, ("a", "b", self._role))
        return (
            f"If 1 means that {one} won, give {columns_flag(f'a={one},b={other},result={name}')}."
            f" If 1 means that {other} won, give {columns_flag(f'a={other},b={one},result={name}')}."
        )


def refuse_unclear_order(file: RowFile, choices: Choices) -> None:
    """Raise an error if the away column comes before the home column, so that it is unclear whose score is written
    first.
    """
    if "a" not in choices.columns and side_of(file.name("a")) == "home" and file.columns["a"] > file.columns["b"]:
        home, away = map(file.name, "ab")
        raise file.error(
            f"{away} comes before {home}, so the first score could belong to either. If it belongs to {away}, give"
            f" {columns_flag(f'a={away},b={home}')}. Otherwise give {columns_flag(f'a={home},b={away}')}."
        )


def read_scores(file: RowFile, row: Cells) -> tuple[float, float] | None:
    """Return the scores of the two sides, or None if one is missing."""
    if is_no_result(row[file.columns["score_a"]]) or is_no_result(row[file.columns["score_b"]]):
        return None
    return read_score(file, row, "score_a"), read_score(file, row, "score_b")


def read_score(file: RowFile, row: Cells, role: str) -> float:
    """Parse one score, which may be negative. Raise `UnclearCellError` if the cell is not a number."""
    cell = row[file.columns[role]].strip().replace("\u2212", "-")
    if file.delimiter in ("", ","):  # In JSON and in comma-separated files, a full stop is always a decimal point.
        with suppress(ValueError):
            if isfinite(score := float(cell)):
                return score
    try:
        return parse_number(cell.removeprefix("-"), file.delimiter) * (-1 if cell.startswith("-") else 1)
    except ValueError as error:
        problem = "is not a number. Write it in digits, or NA for a game that was not played."
        raise UnclearCellError(role, str(error) if "mark" in str(error) else problem) from None
