"""The words and scores with which a cell says how a game ended. An outcome is the first side's points: 1, 0.5 or 0."""

import re
from functools import lru_cache

from arena.text import name_key

BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}  # MySQL writes \N.
NOT_PLAYED = {"aborted", "nostart", "created", "started", "unknownfinish", "unfinished", "unterminated", "ongoing"}
NOT_PLAYED |= {"scheduled", "postponed", "cancelled", "canceled", "void", "unplayed", "not played", "no result"}
NO_RESULT = BLANKS | NOT_PLAYED | {"*", "?", "tbd"}
NO_RESULT |= {one + mark + other for one, other in ("+-", "-+", "--") for mark in ("", "/", ":")}  # Forfeits.
DRAWS = ("draw", "drawn", "tie", "tied", "d", "=", "1/2", "1/2-1/2", "0.5-0.5", "tie(bothbad)", "bothbad")
NOBODY = ("?", "bye", "tbd")
_POINTS = r"(1/2|\d{1,9}(?:[.,]\d{1,9})?)"
_TWO_SCORES = re.compile(rf"{_POINTS} *[-\u2013\u2014\u2212:] *{_POINTS}")
_SET = re.compile(r"(\d\d?)[-\u2013:](\d\d?)(?:\(\d\d?(?:[-\u2013:]\d\d?)?\))?")
_SAYS_DRAW = re.compile(r"(?:draw|drawn|tie|tied)(?: .*)?")


@lru_cache(maxsize=1 << 14)
def cached_key(cell: str) -> str:
    """Return the form in which a cell is compared with names and words."""
    return name_key(cell).replace("\u2044", "/")  # Normalising a one-character half leaves this slash.


def is_no_result(cell: str) -> bool:
    return cached_key(cell) in NO_RESULT


@lru_cache(maxsize=1 << 10)
def says_draw(cell: str) -> bool:
    """Tell whether a result or a status is a draw, such as `tie`, `1/2 - 1/2` or `Draw by repetition`."""
    word = cached_key(cell)
    return word in DRAWS or two_scores(word) == (0.5, 0.5) or bool(_SAYS_DRAW.fullmatch(word) and "break" not in word)


@lru_cache(maxsize=1 << 10)
def two_scores(word: str) -> tuple[float, ...] | None:
    """Read a result such as `2:1` or `1/2-1/2`."""
    if not (found := _TWO_SCORES.fullmatch(word)):
        return None
    return tuple(0.5 if part == "1/2" else float(part.replace(",", ".")) for part in found.groups())


def sets_won(word: str) -> tuple[int, int] | None:
    """Count each side's sets in a result such as `4-6 7-6(5) 6-2`. Return None unless one side won two and the most."""
    sets = [_SET.fullmatch(part) for part in re.split(r"[ ,;]+", word)]
    outcomes = [compared(int(found[1]), int(found[2])) if found else 0.5 for found in sets]
    won, lost = outcomes.count(1), outcomes.count(0)
    return (won, lost) if won != lost and won + lost == len(sets) > 1 else None


def compared(one: float, other: float) -> float:
    """Return the outcome of a game that the higher score wins."""
    return ((one > other) + (one >= other)) / 2
