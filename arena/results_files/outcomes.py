"""How a row of two named sides says who won. An outcome is the first side's points: 1, 0.5 or 0."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from math import isfinite

from arena.errors import BadInputError
from arena.hints import setting
from arena.results_files.layouts import SCORES, plain, side_of
from arena.results_files.row_file import Cells, RowFile, number_in_cell
from arena.text import counted, name_key

_NO_RESULT = {"", "*", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none", "tbd", "unfinished"}
_NO_RESULT |= {one + mark + other for one, other in ("+-", "-+", "--") for mark in ("", "/", ":")}  # Forfeits.
DRAWS = ("draw", "drawn", "tie", "tied", "d", "=", "1/2", "1/2-1/2", "0.5-0.5", "tie(bothbad)", "bothbad")
_RESULTS = dict.fromkeys(("1.0", "win", "won", "w"), 1.0) | dict.fromkeys(("0", "0.0", "loss", "lost", "l"), 0.0)
_RESULTS |= {"0.5": 0.5, "0,5": 0.5}
_NAME_OR_SIDE = "may be a player's name or stand for a side, here and"
_POINTS = r"(1/2|\d{1,9}(?:[.,]\d{1,9})?)"
_TWO_SCORES = re.compile(rf"{_POINTS} *[-\u2013\u2014\u2212:] *{_POINTS}")


@lru_cache(maxsize=1 << 14)
def cached_key(cell: str) -> str:
    return name_key(cell).replace("\u2044", "/")  # What is left of a one-character half.


def is_no_result(cell: str) -> bool:
    return cached_key(cell) in _NO_RESULT


class Outcomes:
    """The first of a row's winner, result and scores that says anything decides it."""

    def __init__(self, file: RowFile, has_named_sides: bool) -> None:
        """Unless the user `has_named_sides`, scores that name no side could go by the order of the columns."""
        self._file, self._places = file, (file.columns["a"], file.columns["b"])
        self._roles = [role for role in ("winner", "result", "score_a") if role in file.columns]
        if "score_a" in self._roles and "score_b" not in file.columns:
            self._roles.pop()
        self._sides = one, other = side_of(file.name("a")), side_of(file.name("b"))
        self._words = dict.fromkeys((*DRAWS, "x"), 0.5) | {"a": 1.0, "b": 0.0, "1": 1.0, "2": 0.0}
        for role, side, points in ("a", one, 1.0), ("b", other, 0.0):
            self._words |= dict.fromkeys([plain(file.name(role)), *([side, side[0]] if side else ())], points)
        self._is_turned = not has_named_sides and one == "home" and self._places[0] > self._places[1]
        if self._is_turned and "score_a" in self._roles and side_of(file.name("score_a")) != one:
            raise self._unclear_order()
        self._meanings: dict[tuple[str, str], float | None] = {}
        self._first_lines: dict[str, int] = {}  # By way of reading a cell.
        self._overruled: list[int] = []  # Lines.

    def of(self, row: Cells) -> float | None:
        """None if the game has no result."""
        said, unclear = [], None
        for role in self._roles:
            try:
                outcome = self._of_scores(row) if role == "score_a" else self._of_word(row, role)
            except _UnclearError as error:
                unclear = unclear or error
            else:
                said += [] if outcome is None else [outcome]
        if unclear and not said:
            raise self._file.bad_cell(row, *unclear.args)
        if said and said[0] != said[-1]:
            self._overruled.append(self._file.line)
        return said[0] if said else None

    def doubts(self) -> Iterator[str]:
        if lines := self._overruled:
            yield (
                f"In {counted(len(lines), 'row')}, from line {lines[0]}, the {self._file.name(self._roles[0])} is not"
                " what the score or result says. It is taken as it stands."
            )

    def _of_word(self, row: Cells, role: str) -> float | None:
        word, one = cached_key(row[self._file.columns[role]]), cached_key(row[self._places[0]])
        is_name = word and (word == one or word == cached_key(row[self._places[1]]))
        if not is_name and (role, word) in self._meanings:  # It has been checked.
            return self._meanings[role, word]
        meaning = self._meaning(word, role)
        if is_name:
            if meaning not in (None, word == one):
                self._use_way("a name", "a side", role, _NAME_OR_SIDE)
            return float(word == one)
        if meaning is None and word not in _NO_RESULT and not (word == "0-0" and "white" in self._sides):
            sides = " or ".join(map(self._file.name, "ab"))
            raise _UnclearError(role, f"is unclear. Write the winner's name, {sides}, draw, or a score such as 1-0.")
        if meaning in (0, 1):
            self._use_way("a side", "a name", role, _NAME_OR_SIDE)
            if word in ("0", "2"):
                self._use_way(
                    word, "2" if word == "0" else "0", role, "cannot have both 0 and 2, which it has here and"
                )
        self._meanings[role, word] = meaning
        return meaning

    def _use_way(self, way: str, other_way: str, role: str, problem: str) -> None:
        """A file may use either of two ways, and not both."""
        self._first_lines.setdefault(way, self._file.line)
        if line := self._first_lines.get(other_way):
            raise self._file.error(f"the {self._file.name(role)} {problem} on line {line}. Write results like 1-0.")

    def _meaning(self, word: str, role: str) -> float | None:
        if role == "result" and word in _RESULTS:
            return _RESULTS[word]
        if not (scores := _two_scores(word)):
            return self._words.get(plain(word)) if word[:1].isalnum() or word == "=" else None
        if self._is_turned:
            raise self._unclear_order()
        if "white" in self._sides and not any(scores):  # Both forfeited.
            return None
        return _compared(*scores[:: -1 if self._sides[1] == "white" else 1])

    def _of_scores(self, row: Cells) -> float | None:
        if any(is_no_result(row[self._file.columns[role]]) for role in SCORES):
            return None
        return _compared(*(self._score(row, role) for role in SCORES))

    def _score(self, row: Cells, role: str) -> float:
        cell, delimiter = row[self._file.columns[role]].strip().replace("\u2212", "-"), self._file.delimiter
        with suppress(ValueError):
            if delimiter in ("", ",") and isfinite(score := float(cell)):  # There a point is a decimal one.
                return score
        try:
            return number_in_cell(cell.removeprefix("-"), delimiter) * (-1 if cell.startswith("-") else 1)
        except ValueError as error:
            problem = "is not a number. Write it in digits, or NA for a game that was not played."
            raise _UnclearError(role, str(error) if "mark" in str(error) else problem) from None

    def _unclear_order(self) -> BadInputError:
        home, away = map(self._file.name, "ab")
        return self._file.error(
            f"{away} comes before {home}, so the first score may be either's. If it is that of {away}, give"
            f" {setting('columns', f'a={away},b={home}')}, and otherwise exchange the two."
        )


class _UnclearError(Exception):
    """A role, and what is wrong with its cell. Another column may yet decide the row."""


def _two_scores(word: str) -> list[float] | None:
    if not (found := _TWO_SCORES.fullmatch(word)):
        return None
    return [0.5 if part == "1/2" else float(part.replace(",", ".")) for part in found.groups()]


def _compared(one: float, other: float) -> float:
    return ((one > other) + (one >= other)) / 2
