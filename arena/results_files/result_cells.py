"""Reading one column that says who won a game of two sides, or the two columns of scores."""

import re
from contextlib import suppress
from math import isfinite

from arena.results_files.choices import Choices, option
from arena.results_files.column_names import plain, side_of
from arena.results_files.row_file import Cells, RowFile, number_in_cell
from arena.results_files.words import DRAWS, NO_RESULT, cached_key, compared, is_no_result, sets_won, two_scores

WON, LOST = ("win", "won", "w"), ("loss", "lost", "lose", "l")
_POINTS = {"1": 1.0, "0": 0.0, "0.5": 0.5, "0,5": 0.5}
_OTHER_SIDE = {"home": "away", "away": "home"}
_NAME_OR_SIDE = "may be a player's name or stand for a side, here and"
_DATE_OR_TIME = re.compile(r"\d+[-. ]+[a-z]{3}\b.*|[a-z]{3}[-. ]+\d+|\d+([/.:])\d+\1\d+.*|\d{4}-\d\d-\d\d.*")


class UnclearError(Exception):
    """A role, and what is wrong with its cell. Another column may still decide the row."""


class ResultColumn:
    """A column `winner` or `result`."""

    def __init__(self, file: RowFile, role: str, choices: Choices) -> None:
        self._file, self._role, self._choices = file, role, choices
        self._place, self._a, self._b = (file.columns[one] for one in (role, "a", "b"))
        one, other = side_of(file.name("a")), side_of(file.name("b"))
        self._sides = one or _OTHER_SIDE.get(other or ""), other or _OTHER_SIDE.get(one or "")
        self._words = self._vocabulary()
        self._meanings: dict[str, float | None] = {}  # Of the words that have been seen.
        self._first_lines: dict[str, int] = {}  # For each way of writing a result.

    def outcome(self, row: Cells) -> float | None:
        word, one = cached_key(row[self._place]), cached_key(row[self._a])
        is_name = word and (word == one or word == cached_key(row[self._b]))
        if not is_name and word in self._meanings:
            return self._meanings[word]
        if is_name:
            if self._meaning(word) not in (None, word == one):
                self._use_way("a name", "a side", _NAME_OR_SIDE)
            return float(word == one)
        meaning = self._meaning(word)
        if meaning is None and word not in NO_RESULT and not (word == "0-0" and "white" in self._sides):
            raise UnclearError(self._role, f"is unclear. {self._advice(word)}")
        if meaning in (0, 1):
            self._use_way("a side", "a name", _NAME_OR_SIDE)
            if (digit := word.removesuffix(".0")) in ("0", "2"):
                self._use_way(digit, "2" if digit == "0" else "0", "cannot have both 0 and 2, which it has here and")
        self._meanings[word] = meaning
        return meaning

    def has_seen(self, *words: str) -> bool:
        return any(word in self._meanings or f"{word}.0" in self._meanings for word in words)

    def has_draws(self) -> bool:
        return 0.5 in self._meanings.values()

    def check_numbers(self) -> None:
        """Refuse a column whose 0s and 1s could be read in two ways. Call this after the last row."""
        if self._sides not in (("0", "1"), ("1", "2")) or self._choices.names("result"):
            return
        if self._role == "result":
            is_unclear = self.has_seen("0", *["1"] * (self._sides[0] == "0")) and not self.has_seen("0.5", "0,5")
        else:
            is_unclear = self._sides[0] == "0" and self.has_seen("1") and not self.has_seen("0")
        if is_unclear:
            message = f"the {self._file.name(self._role)} is unclear. {self._zero_or_one()}"
            raise self._file.error(message, self._first_lines["a side"])

    def _vocabulary(self) -> dict[str, float]:
        """Return the outcome that each word stands for. A word that could stand for either side is left out."""
        file, (one, other) = self._file, self._sides
        words = dict.fromkeys((*DRAWS, "x"), 0.5)
        if plain(file.name(self._role)) == "score" and not self._choices.names(self._role):
            return words  # A single number may be a margin.
        if one == "0":
            words |= {"0": 1.0, "1": 0.0}
        else:
            words |= {"1": 0.0, "2": 1.0} if one == "away" else {"1": 1.0, "2": 0.0}
        if "home" not in self._sides:  # There A is the away side.
            words |= {"a": 1.0, "b": 0.0}
        for role, side, points in ("a", one, 1.0), ("b", other, 0.0):
            names = [plain(file.name(role)), *([side] if side else ())]
            words |= {name + ending: points for name in names for ending in ("", "win", "wins", "won")}
            words |= {name[0]: points for name in names if side and name.startswith((side, "visit"))}
        if self._role == "result":
            has_points = one == "0" or words.get("1") == 1 or self._has_points()
            for word, points in (dict.fromkeys(WON, 1.0) | dict.fromkeys(LOST, 0.0)).items():
                if words.setdefault(word, points) != points:  # L is a loss or the left side.
                    del words[word]
            words |= _POINTS if has_points else {}
        return words

    def _has_points(self) -> bool:
        """Tell whether 1 is a point for the side `a`, in a file where it could also be the number of the side `b`."""
        cells = (cached_key(row[self._place]).removesuffix(".0") for row in self._file.rows())
        is_named = self._choices.names("result") and "home" not in self._sides
        return next((cell != "2" for cell in cells if cell in ("0", "0.5", "0,5", "2")), is_named)

    def _meaning(self, word: str) -> float | None:
        if not word[:1].isdigit() or word[-1].isalpha():
            return self._words.get(plain(word)) if word[:1].isalnum() or word == "=" else None
        if not (scores := two_scores(word) or sets_won(word)):
            return self._words.get(word.removesuffix(".0"))
        refuse_unclear_order(self._file, self._choices)
        if "white" in self._sides and not any(scores):  # Both forfeited.
            return None
        return compared(*scores[:: -1 if self._sides[1] == "white" else 1])

    def _use_way(self, way: str, other_way: str, problem: str) -> None:
        """Record a way of writing results, and refuse a file that also uses the conflicting way."""
        self._first_lines.setdefault(way, self._file.line)
        if line := self._first_lines.get(other_way):
            name = self._file.name(self._role)
            raise self._file.error(f"the {name} {problem} on line {line}. Write results like 1-0.")

    def _advice(self, word: str) -> str:
        if word in ("0", "0.0"):
            return f"{self._zero_or_one()} If 0 is a draw, write draw."
        if _DATE_OR_TIME.fullmatch(word):
            return (
                "A spreadsheet seems to have turned a score into a date or a time. Use the original file, or import"
                " that column as text."
            )
        if re.fullmatch(r"0[.,]\d+|[\d.,]+ ?%", word):
            return "A share of wins does not say how the games ended. Use the columns a,b,wins,draws,losses."
        sides = " or ".join(map(self._file.name, "ab"))
        return f"Write the winner's name, {sides}, draw, or a score such as 1-0."

    def _zero_or_one(self) -> str:
        one, other, name = map(self._file.name, ("a", "b", self._role))
        return (
            f"If 1 means that {one} won, give {option(f'a={one},b={other},result={name}')}."
            f" If 1 means that {other} won, give {option(f'a={other},b={one},result={name}')}."
        )


def refuse_unclear_order(file: RowFile, choices: Choices) -> None:
    """Refuse scores that name no side, if they could go by the order of the columns or have the home side first."""
    if "a" not in choices.columns and side_of(file.name("a")) == "home" and file.columns["a"] > file.columns["b"]:
        home, away = map(file.name, "ab")
        raise file.error(
            f"{away} comes before {home}, so the first score may be either's. If it is that of {away}, give"
            f" {option(f'a={away},b={home}')}, and otherwise exchange the two."
        )


def read_scores(file: RowFile, row: Cells) -> tuple[float, float] | None:
    """Return the scores of the two sides, or None if one is missing."""
    if is_no_result(row[file.columns["score_a"]]) or is_no_result(row[file.columns["score_b"]]):
        return None
    return read_score(file, row, "score_a"), read_score(file, row, "score_b")


def read_score(file: RowFile, row: Cells, role: str) -> float:
    cell = row[file.columns[role]].strip().replace("\u2212", "-")
    if file.delimiter in ("", ","):  # There a point is a decimal point.
        with suppress(ValueError):
            if isfinite(score := float(cell)):
                return score
    try:
        return number_in_cell(cell.removeprefix("-"), file.delimiter) * (-1 if cell.startswith("-") else 1)
    except ValueError as error:
        problem = "is not a number. Write it in digits, or NA for a game that was not played."
        raise UnclearError(role, str(error) if "mark" in str(error) else problem) from None
