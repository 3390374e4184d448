"""Parsers for the values of settings.

Each parser takes text or a Python value. For an invalid value it raises a `ValueError` that says what it expects.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import ValidationError, convert

from arena.errors import BadInputError
from arena.hints import hint
from arena.text import parse_boolean_word
from arena.toml import read_toml

_OPTIONS_EXAMPLE_IN_TOML, _OPTIONS_EXAMPLE_IN_PYTHON = '[set], and under it rules = "advanced"', '{"rules": "advanced"}'


class BotText(NamedTuple):
    """A bot's name or path as the user typed it, with the directory from which a relative path starts."""

    text: str
    folder: Path = Path()

    def __str__(self) -> str:
        """Return the bot's text with any path made absolute, so that it works from any directory."""
        for name, path in ("", self.text), (self.text[: self.text.find("=") + 1], self.text.partition("=")[2]):
            found = self.folder / os.path.expanduser(path)
            if path and (name or os.sep in path or found.suffix) and os.path.exists(found):
                return name + os.path.abspath(found)
        return self.text


def one_or_many(items: object) -> list[object]:
    """Return a list of the given items. A single item, such as a string, gives a list of one, and None gives []."""
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping) else [items]


def parse_text(value: Any) -> str:
    """Convert a value to a string without surrounding spaces. Reject an empty string, a boolean or a collection."""
    if isinstance(value, bool | list | tuple | dict | type) or not str(value).strip():
        raise ValueError("some text")
    return str(value).strip()


def parse_count(value: Any, maximum: int = 10**9, minimum: int = 1) -> int:
    """Parse a whole number from `minimum` to `maximum`. It may have thousands separators, as in 1,000."""
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    text = re.sub(r"[_,](?=\d{3}\b)", "", str(value).strip())
    if not re.fullmatch(r"\d{1,10}", text) or not minimum <= int(text) <= maximum:
        raise ValueError(f"a whole number from {minimum} to {maximum:,}")
    return int(text)


def parse_time_of_day(value: Any) -> str:
    """Parse a time of day, such as 07:00 or 7pm, and return it as HH:MM:SS."""
    match = re.fullmatch(r"(\d{1,2})(?:[:.](\d\d)(?::(\d\d))?)? ?([ap]m)?", str(value).strip().lower())
    if match and (match[2] or match[4]):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if hour <= (12 if match[4] else 23) and minute < 60 and second < 60:
            hour = hour % 12 + 12 * (match[4] == "pm") if match[4] else hour
            return f"{hour:02}:{minute:02}:{second:02}"
    raise ValueError("a time of day, such as 07:00")


def parse_switch(value: Any) -> bool:
    """Parse a word such as on, off, yes or false as a boolean."""
    if (meaning := parse_boolean_word(str(value))) is None:
        raise ValueError("on or off")
    return meaning


def parse_choice(choices: Iterable[str], value: Any) -> str:
    """Return the choice that a value names, ignoring letter case, spaces, hyphens and underscores."""
    for choice in choices:
        if choice.replace("-", "") == re.sub(r"[ _-]", "", str(value).lower()):
            return choice
    raise ValueError(f"one of {', '.join(choices)}")


def parse_bots(value: Any) -> tuple[BotText, ...]:
    """Parse one bot or a list of bots. A `Path` stays a path even if it looks like a bot's name."""
    bots = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(bot, str | os.PathLike) and str(bot).strip() for bot in bots):
        raise ValueError('a list of bots, such as ["me.py", "greedy"]')
    return tuple(BotText(bot if isinstance(bot, str) else os.path.join(os.curdir, bot)) for bot in bots)


def parse_names(value: Any) -> tuple[str, ...]:
    """Parse a list of names, or a text in which commas or spaces separate the names."""
    if value == "none":  # `arena contest` prints an empty list as "none".
        return ()
    try:
        return convert(re.findall(r"[^,\s]+", value) if isinstance(value, str) else value, tuple[str, ...])
    except ValidationError:
        raise ValueError('a list of names, such as ["numpy", "scipy"]') from None


def parse_options(value: Any) -> dict[str, Any]:
    """Parse a game's options from a mapping, or from texts such as `rules=advanced`.

    A dotted name, such as `values.gold`, sets one entry of an option that is itself a mapping.
    """
    try:
        given = convert(value, dict[str, Any] | list[str])
    except ValidationError:
        raise BadInputError(
            f"takes a table of options, such as {hint(_OPTIONS_EXAMPLE_IN_TOML, _OPTIONS_EXAMPLE_IN_PYTHON)}."
        ) from None
    options: dict[str, Any] = {}
    for path, entry in given.items() if isinstance(given, dict) else map(_parse_option_assignment, given):
        name, _, key = path.lower().partition(".")
        options = combine(options, {name: {key: entry} if key else entry})
    return options


def _parse_option_assignment(text: str) -> tuple[str, Any]:
    path, equals, raw = (part.strip() for part in text.partition("="))
    if not equals or not path:
        raise BadInputError(f'takes OPTION=VALUE, such as rules=advanced, not "{text}".')
    if not raw.startswith("{"):
        return path, raw.strip("\"'")
    try:
        return path, json.loads(raw) if ":" in raw else read_toml(f"map = {raw}", path)["map"]
    except (ValueError, RecursionError):
        raise BadInputError(f"{text}: cannot read this map. Set one entry at a time: {path}.KEY=VALUE.") from None


def combine(earlier: Any, later: Any) -> Any:
    """Merge a setting's earlier and later values, which are two tuples or two dicts.

    The later entries come last, so that they take precedence. Any other later value replaces the earlier one.
    """
    if isinstance(earlier, tuple):
        replaced = {one[:2] for one in later}  # A param replaces an earlier one with the same bot and key.
        return (*(one for one in earlier if one[:2] not in replaced), *later)
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    kept = {key: entry for key, entry in earlier.items() if key not in later}
    return kept | {key: combine(earlier.get(key), entry) for key, entry in later.items()}
