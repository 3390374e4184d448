"""Parsing TOML safely, with advice about the mistakes that people commonly make in it."""

import re
import tomllib
import unicodedata
from typing import Any

from arena.errors import BadInputError

_MAX_NESTING_DEPTH = 32
# The memory that tomllib needs grows with the square of a dotted key's length, so long keys are rejected first. The
# empty alternative is for Python before 3.11.5, which loses its position when a possessive group fails to repeat.
_KEY_SEGMENT_PATTERN = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.|)*+"|'[^'\n]*+')[ \t]*+"""
_OVERLONG_DOTTED_KEY_PATTERN = re.compile(
    rf"(?m)(?:^[ \t]*+\[{{0,2}}+|[{{,])(?:{_KEY_SEGMENT_PATTERN}\.){{{_MAX_NESTING_DEPTH + 1}}}"
)
_ADVICE_BY_ERROR_PATTERN = {
    "overwrite|twice|Duplicate|mutate|redefine": "Give each key once.",
    "Unescaped|hex value|Unicode": "Paths need / in place of \\.",
    "Unclosed|Expected '\\]": "Close the bracket, and put commas between the items of a list.",
    "date": "Write a date like 2027-03-31, and a time like 07:00:00.",
    "Invalid value|Expected newline|string|character|Expected \"'": "Text needs straight quotes around it.",
}


def _name_invisible_character_at_error(text: str, error: str) -> str | None:
    """Return the Unicode name of the character at which parsing failed, if it is invisible or looks like a space."""
    if place := re.search(r"at line (\d+), column (\d+)\)$", error):
        line, column = int(place[1]) - 1, int(place[2]) - 1
        character = text.split("\n")[line][column : column + 1]
        if character.strip(" ") and unicodedata.category(character) in ("Zs", "Cf"):
            return unicodedata.name(character, "hidden character").lower()
    return None


def read_toml(text: str, name: str) -> dict[str, Any]:
    """Parse TOML text. If it is invalid, raise `BadInputError` with the file's `name` and advice on the mistake."""
    try:
        table = None if _OVERLONG_DOTTED_KEY_PATTERN.search(text) else tomllib.loads(text)
    except RecursionError:
        table = None
    except tomllib.TOMLDecodeError as error:
        raise BadInputError(
            f"{name}: not valid TOML: {error}. {_suggest_fix_for_syntax_error(text, str(error))}"
        ) from None
    except ValueError:
        raise BadInputError(f"{name}: a number in it has thousands of digits. Write a shorter one.") from None
    if table is None or _is_nested_too_deeply(table):
        raise BadInputError(
            f"{name}: it is nested over {_MAX_NESTING_DEPTH} levels deep, the limit. Flatten its lists and keys."
        )
    return table


def _is_nested_too_deeply(table: dict[str, Any]) -> bool:
    level: list[Any] = [table]
    for _ in range(_MAX_NESTING_DEPTH + 1):
        inner = (one.values() if isinstance(one, dict) else one for one in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
    return bool(level)


def _suggest_fix_for_syntax_error(text: str, error: str) -> str:
    if unseen := _name_invisible_character_at_error(text, error):
        return f"There is a {unseen} there, as pasted text often has. Type that line again."
    return next(
        (hint for cause, hint in _ADVICE_BY_ERROR_PATTERN.items() if re.search(cause, error)),
        "Write each line as key = value.",
    )
