"""Reading a setting as people write it. Each parser takes text or a typed value; its error says what is wanted."""

import os
import re
from datetime import timedelta
from decimal import Decimal
from typing import Any, get_args

from msgspec import ValidationError, convert

from arena.records import PairingName
from arena.text import truth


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


def parse_count_or_zero(value: Any) -> int:
    return parse_count(value, 10_000, 0)


def parse_seconds(value: Any) -> float:
    units = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
    units |= {"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        value = format(Decimal(repr(float(value))), "f")  # Not as 1e-05.
    text = str(value).lower()
    parts = re.findall(r"(\d{1,9}(?:\.\d+)?|\.\d+) *([a-z]*)", text)
    names = [unit if unit in units else unit.removesuffix("s") or "s" for _, unit in parts]
    lacks_a_unit = len(parts) > 1 and not all(unit for _, unit in parts)  # As in "1h30" or "1 30m".
    is_all_read = "".join(map("".join, parts)) == text.replace(" ", "")
    if not parts or not is_all_read or not set(names) <= units.keys() or lacks_a_unit:
        raise ValueError("a time, such as 0.5, 50ms, 90s, 10m or 1h30m")
    seconds = float(sum(float(number) * units[name] for (number, _), name in zip(parts, names, strict=True)))
    if seconds > 366 * 86400:
        raise ValueError("a time of a year or less")
    return round(seconds, 9)  # So that 9ms equals 0.009.


def parse_positive_seconds(value: Any) -> float:
    if (seconds := parse_seconds(value)) <= 0:
        raise ValueError("a time above zero")
    return seconds


def _bytes(value: Any) -> int | None:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])i?)?b?", str(value).strip().lower())
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else None


def parse_size(value: Any) -> int:
    if not 32 * 2**20 <= (size := _bytes(value) or 0) <= 2**44:
        raise ValueError("a size of 32MB or more, with its unit, such as 512MB or 2GB")
    return size


def parse_bot_size(value: Any) -> int:
    if not 2**20 <= (size := _bytes(value) or 0) <= 2**36:
        raise ValueError("a size from 1MB to 64GB, with its unit, such as 500MB")
    return size


def parse_size_or_zero(value: Any) -> int:
    if (size := _bytes(value)) is None or not (size == 0 or 2**20 <= size <= 2**44):
        raise ValueError("0, or a size of 1MB or more, with its unit, such as 512MB or 8GB")
    return size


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


def parse_pairing(value: Any) -> str:
    name = re.sub(r"[ _-]", "", str(value).lower())
    for known in (names := get_args(PairingName)):
        if known.replace("-", "") == name:
            return str(known)
    raise ValueError(f"one of {', '.join(names)}")


def parse_bots(value: Any) -> tuple[str, ...]:
    """A `Path` stays a path even if it looks like a name."""
    bots = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(bot, str | os.PathLike) and str(bot).strip() for bot in bots):
        raise ValueError('a bot, or a list such as ["me.py", "greedy"]')
    return tuple(bot if isinstance(bot, str) else os.path.join(os.curdir, bot) for bot in bots)


def parse_names(value: Any) -> tuple[str, ...]:
    try:
        return convert(re.findall(r"[^,\s]+", value) if isinstance(value, str) else value, tuple[str, ...])
    except ValidationError:
        raise ValueError('a list of names, such as ["numpy", "scipy"]') from None
