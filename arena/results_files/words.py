"""The words and score notations that results files use to say how a game ended.

An *outcome* is the first side's points: 1, 0.5 or 0.
"""

import re
from functools import lru_cache

from arena.text import name_key

BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}  # MySQL writes \N for a missing value.
NOT_PLAYED = {"aborted", "nostart", "created", "started", "unknownfinish", "unfinished", "unterminated", "ongoing"}
NOT_PLAYED |= {"scheduled", "postponed", "cancelled", "canceled", "void", "unplayed", "not played", "no result"}
NO_RESULT = BLANKS | NOT_PLAYED | {"*", "?", "tbd"}
NO_RESULT |= {one + mark + other for one, other in ("+-", "-+", "--") for mark in ("", "/", ":")}  # Forfeits.
DRAWS = ("draw", "drawn", "tie", "tied", "d", "=", "1/2", "1/2-1/2", "0.5-0.5", "tie(bothbad)", "bothbad")
UNKNOWN_PLAYER_WORDS = ("?", "bye", "tbd")
_SINGLE_SCORE_PATTERN = r"(1/2|\d{1,9}(?:[.,]\d{1,9})?)"
_TWO_SCORES_PATTERN = re.compile(rf"{_SINGLE_SCORE_PATTERN} *[-\u2013\u2014\u2212:] *{_SINGLE_SCORE_PATTERN}")
_TENNIS_SET_SCORE_PATTERN = re.compile(r"(\d\d?)[-\u2013:](\d\d?)(?:\(\d\d?(?:[-\u2013:]\d\d?)?\))?")
_DRAW_PHRASE_PATTERN = re.compile(r"(?:draw|drawn|tie|tied)(?: .*)?")


@lru_cache(maxsize=1 << 14)
def normalise_cell(cell: str) -> str:
    """Normalise a cell's letter case and Unicode form, so that it can be compared with names and known words."""
    # Normalising the single character for one half produces this fraction slash.
    return name_key(cell).replace("\u2044", "/")


def is_no_result(cell: str) -> bool:
    """Return whether a cell is blank, or says that the game was not played or has no result."""
    return normalise_cell(cell) in NO_RESULT


@lru_cache(maxsize=1 << 10)
def says_draw(cell: str) -> bool:
    """Return whether a result or status cell means a draw, as `tie`, `1/2 - 1/2` and `Draw by repetition` do."""
    word = normalise_cell(cell)
    return (
        word in DRAWS
        or parse_two_scores(word) == (0.5, 0.5)
        or bool(_DRAW_PHRASE_PATTERN.fullmatch(word) and "break" not in word)
    )


@lru_cache(maxsize=1 << 10)
def parse_two_scores(word: str) -> tuple[float, ...] | None:
    """Parse a result such as `2:1` or `1/2-1/2` into two numbers, or return None if it has another form."""
    if not (found := _TWO_SCORES_PATTERN.fullmatch(word)):
        return None
    return tuple(0.5 if part == "1/2" else float(part.replace(",", ".")) for part in found.groups())


def sets_won(word: str) -> tuple[int, int] | None:
    """Count the sets that each side won in a result such as `4-6 7-6(5) 6-2`.

    Return None unless there are at least two sets, each has a winner, and one side won more of them.
    """
    sets = [_TENNIS_SET_SCORE_PATTERN.fullmatch(part) for part in re.split(r"[ ,;]+", word)]
    outcomes = [outcome_from_scores(int(found[1]), int(found[2])) if found else 0.5 for found in sets]
    won, lost = outcomes.count(1), outcomes.count(0)
    return (won, lost) if won != lost and won + lost == len(sets) > 1 else None


def outcome_from_scores(one: float, other: float) -> float:
    """Return the first side's points (1, 0.5 or 0) in a game with these two scores, where the higher score wins."""
    return ((one > other) + (one >= other)) / 2
