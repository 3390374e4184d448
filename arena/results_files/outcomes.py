"""How a row of two named sides says who won. An outcome is the first side's points: 1, 0.5 or 0."""

import re
from contextlib import suppress
from functools import lru_cache
from math import isfinite

from arena.results_files.layouts import SCORES, plain
from arena.results_files.row_file import Cells, RowFile, read_number
from arena.text import name_key

_NO_RESULT = frozenset(("", "*", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none", "tbd", "unfinished"))
_DRAWS = ("draw", "drawn", "tie", "tied", "d", "x", "=", "1/2", "tie(bothbad)", "bothbad")
_RESULTS = {"1": 1.0, "0": 0.0, "0.5": 0.5, "0,5": 0.5, "1.0": 1.0, "0.0": 0.0}
_RESULTS |= {"win": 1.0, "w": 1.0, "loss": 0.0, "l": 0.0}
_POINTS = r"(1/2|\d{1,9}(?:[.,]\d{1,9})?)"
_TWO_SCORES = re.compile(rf"{_POINTS} *[-\u2013\u2014\u2212:] *{_POINTS}")

cached_key = lru_cache(maxsize=1 << 14)(name_key)


def is_no_result(cell: str) -> bool:
    return cached_key(cell) in _NO_RESULT


class Outcomes:
    def __init__(self, file: RowFile) -> None:
        self._file, self._role = file, file.shape[-1]
        self._places = [file.columns[role] for role in file.shape]
        one, other = (plain(file.name(role)) for role in "ab")
        self._sides = {"a": 1.0, "b": 0.0} | ({"1": 1.0, "2": 0.0} if self._role == "winner" else {})
        if one.startswith("home"):
            self._sides = {"home": 1.0, "h": 1.0, "away": 0.0, "a": 0.0}
        self._sides |= dict.fromkeys(_DRAWS, 0.5) | {one: 1.0, other: 0.0}
        self._is_chess = one.startswith("white")
        self._meanings: dict[str, float | None] = {}
        self._by_side = self._contrary = 0  # The first line with a word for a side, and the first with two meanings.

    def of(self, row: Cells) -> float | None:
        """None if the game has no result."""
        if self._file.shape == SCORES:
            if is_no_result(row[self._places[2]]) or is_no_result(row[self._places[3]]):
                return None
            return _compared(self._score(row, "score_a"), self._score(row, "score_b"))
        one, other, word = (cached_key(row[place]) for place in self._places)
        if word not in self._meanings:
            self._meanings[word] = self._meaning(word)
        meaning = self._meanings[word]
        if word and word in (one, other):
            if meaning is not None and meaning != (word == one):
                self._contrary = self._contrary or self._file.line
            meaning = float(word == one)
        elif meaning is None and word not in _NO_RESULT and not (self._is_chess and word == "0-0"):
            sides = " or ".join(self._file.name(role) for role in "ab")
            raise self._file.bad_cell(
                row, self._role, f"is unclear. Write the winner's name, {sides}, draw, or a score such as 1-0."
            )
        elif meaning is not None and meaning != 0.5:
            self._by_side = self._by_side or self._file.line
        if self._by_side and self._contrary:
            raise self._file.error(
                f"the {self._file.name(self._role)} may be a player's name, or stand for a side as on line"
                f" {self._by_side}. Write results like 1-0.",
                self._contrary,
            )
        return meaning

    def _meaning(self, word: str) -> float | None:
        word = word.replace("\u2044", "/")  # What is left of a one-character half.
        if self._role == "result" and word in _RESULTS:
            return _RESULTS[word]
        if scores := _TWO_SCORES.fullmatch(word):
            one, other = (0.5 if part == "1/2" else float(part.replace(",", ".")) for part in scores.groups())
            return None if self._is_chess and not one + other else _compared(one, other)  # In chess, both forfeited.
        return self._sides.get(plain(word)) if word[:1].isalnum() or word == "=" else None

    def _score(self, row: Cells, role: str) -> float:
        cell, delimiter = row[self._file.columns[role]].strip().replace("\u2212", "-"), self._file.delimiter
        with suppress(ValueError):
            if delimiter in ("", ",") and isfinite(score := float(cell)):  # There a point is a decimal one.
                return score
        try:
            return read_number(cell.removeprefix("-"), delimiter) * (-1 if cell.startswith("-") else 1)
        except ValueError as error:
            problem = "is not a number. Write it in digits, or NA for a game that was not played."
            raise self._file.bad_cell(row, role, str(error) if "mark" in str(error) else problem) from None


def _compared(one: float, other: float) -> float:
    return ((one > other) + (one >= other)) / 2
