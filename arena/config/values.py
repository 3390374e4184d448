"""Parsers for the values of settings. Each takes text or a Python value, and its `ValueError` says what it expects."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import ValidationError, convert

from arena.errors import BadInputError
from arena.hints import hint
from arena.text import truth
from arena.toml import read_toml

_IN_TOML, _IN_PYTHON = '[set], and under it rules = "advanced"', '{"rules": "advanced"}'


class BotText(NamedTuple):
    """A bot as it was typed, and the folder from which its path starts."""

    text: str
    folder: Path = Path()

    def __str__(self) -> str:
        """Return a text that means the same bot in any working directory."""
        for name, path in ("", self.text), (self.text[: self.text.find("=") + 1], self.text.partition("=")[2]):
            found = self.folder / os.path.expanduser(path)
            if path and (name or os.sep in path or found.suffix) and os.path.exists(found):
                return name + os.path.abspath(found)
        return self.text


def one_or_many(items: object) -> list[object]:
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping) else [items]


def parse_text(value: Any) -> str:
    if isinstance(value, bool | list | tuple | dict | type) or not str(value).strip():
        raise ValueError("some text")
    return str(value).strip()


def parse_count(value: Any, most: int = 10**9, least: int = 1) -> int:
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    text = re.sub(r"[_,](?=\d{3}\b)", "", str(value).strip())
    if not re.fullmatch(r"\d{1,10}", text) or not least <= int(text) <= most:
        raise ValueError(f"a whole number from {least} to {most:,}")
    return int(text)


def parse_time_of_day(value: Any) -> str:
    match = re.fullmatch(r"(\d{1,2})(?:[:.](\d\d)(?::(\d\d))?)? ?([ap]m)?", str(value).strip().lower())
    if match and (match[2] or match[4]):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if hour <= (12 if match[4] else 23) and minute < 60 and second < 60:
            hour = hour % 12 + 12 * (match[4] == "pm") if match[4] else hour
            return f"{hour:02}:{minute:02}:{second:02}"
    raise ValueError("a time of day, such as 07:00")


def parse_switch(value: Any) -> bool:
    if (meaning := truth(str(value))) is None:
        raise ValueError("on or off")
    return meaning


def parse_choice(choices: Iterable[str], value: Any) -> str:
    for choice in choices:
        if choice.replace("-", "") == re.sub(r"[ _-]", "", str(value).lower()):
            return choice
    raise ValueError(f"one of {', '.join(choices)}")


def parse_bots(value: Any) -> tuple[BotText, ...]:
    """Read one bot or a list of them. A `Path` stays a path even if it looks like a name."""
    bots = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(bot, str | os.PathLike) and str(bot).strip() for bot in bots):
        raise ValueError('a list of bots, such as ["me.py", "greedy"]')
    return tuple(BotText(bot if isinstance(bot, str) else os.path.join(os.curdir, bot)) for bot in bots)


def parse_names(value: Any) -> tuple[str, ...]:
    if value == "none":  # As an empty list is shown.
        return ()
    try:
        return convert(re.findall(r"[^,\s]+", value) if isinstance(value, str) else value, tuple[str, ...])
    except ValidationError:
        raise ValueError('a list of names, such as ["numpy", "scipy"]') from None


def parse_options(value: Any) -> dict[str, Any]:
    """Read a map, or texts such as `rules=advanced`. A name such as `values.gold` sets one entry of a map."""
    try:
        given = convert(value, dict[str, Any] | list[str])
    except ValidationError:
        raise BadInputError(f"takes a table of options, such as {hint(_IN_TOML, _IN_PYTHON)}.") from None
    options: dict[str, Any] = {}
    for path, entry in given.items() if isinstance(given, dict) else map(_split_option, given):
        name, _, key = path.lower().partition(".")
        options = combine(options, {name: {key: entry} if key else entry})
    return options


def _split_option(text: str) -> tuple[str, Any]:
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
    """Merge two lists or two maps. The later entries come last, so that they take precedence."""
    if isinstance(earlier, tuple):
        replaced = {one[:2] for one in later}  # A param replaces an earlier one with the same bot and key.
        return (*(one for one in earlier if one[:2] not in replaced), *later)
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    kept = {key: entry for key, entry in earlier.items() if key not in later}
    return kept | {key: combine(earlier.get(key), entry) for key, entry in later.items()}
