"""Reading TOML, with a hint for the mistakes that people make in it."""

import re
import tomllib
import unicodedata
from typing import Any

from arena.errors import BadInputError

_DEEPEST = 32
# The parser takes the square of a dotted key's length in memory, so it is never given a long one.
# The empty choice is for Pythons before 3.11.5, which lose their place when a possessive group fails to repeat.
_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.|)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?m)(?:^[ \t]*+\[{{0,2}}+|[{{,])(?:{_PART}\.){{{_DEEPEST + 1}}}")
_HINTS = {
    "overwrite|twice|Duplicate|mutate|redefine": "Give each key once.",
    "Unescaped|hex value|Unicode": "Paths need / in place of \\.",
    "Unclosed|Expected '\\]": "Close the bracket, and put commas between the items of a list.",
    "date": "Write a date like 2027-03-31, and a time like 07:00:00.",
    "Invalid value|Expected newline|string|character|Expected \"'": "Text needs straight quotes around it.",
}


def _unseen_character(text: str, error: str) -> str | None:
    """The name of the character that the parser stopped at, if it looks like a space or like nothing."""
    if place := re.search(r"at line (\d+), column (\d+)\)$", error):
        line, column = int(place[1]) - 1, int(place[2]) - 1
        character = text.split("\n")[line][column : column + 1]
        if character.strip(" ") and unicodedata.category(character) in ("Zs", "Cf"):
            return unicodedata.name(character, "hidden character").lower()
    return None


def read_toml(text: str, name: str) -> dict[str, Any]:
    try:
        table = None if _LONG_KEY.search(text) else tomllib.loads(text)
    except RecursionError:
        table = None
    except tomllib.TOMLDecodeError as error:
        raise BadInputError(f"{name}: not valid TOML: {error}. {_hint(text, str(error))}") from None
    except ValueError:
        raise BadInputError(f"{name}: a number in it has thousands of digits. Write a shorter one.") from None
    if table is None or _is_too_deep(table):
        raise BadInputError(f"{name}: it is nested over {_DEEPEST} levels deep, the limit. Flatten its lists and keys.")
    return table


def _is_too_deep(table: dict[str, Any]) -> bool:
    level: list[Any] = [table]
    for _ in range(_DEEPEST + 1):
        inner = (one.values() if isinstance(one, dict) else one for one in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
    return bool(level)


def _hint(text: str, error: str) -> str:
    if unseen := _unseen_character(text, error):
        return f"There is a {unseen} there, as pasted text often has. Type that line again."
    return next((hint for cause, hint in _HINTS.items() if re.search(cause, error)), "Write each line as key = value.")
