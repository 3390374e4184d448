"""Parsing and formatting of durations and sizes. For invalid input, a parser's `ValueError` says what it expects."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Any


def parse_seconds(value: Any, may_be_zero: bool = True) -> float:
    """Parse a duration, such as 0.5, "50ms", "1h30m" or a `timedelta`, and return it in seconds."""
    units = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
    units |= {"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        value = format(Decimal(repr(float(value))), "f")  # Avoid an exponent, as in 1e-05.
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
    if not (round(seconds, 9) or may_be_zero):
        raise ValueError("a time above zero")
    return round(seconds, 9)  # Rounding makes 9ms equal to 0.009.


def _parse_size_in_bytes(value: Any) -> int:
    """Parse a size such as "512MB" into bytes. Return -1 if the value is not a size."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])i?)?b?", str(value).strip().lower())
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else -1


def parse_size(value: Any, minimum: str = "1MB", maximum: str = "16TB", may_be_zero: bool = False) -> int:
    """Parse a size such as "512MB" into bytes, and check that it lies between `minimum` and `maximum`."""
    if not (
        _parse_size_in_bytes(minimum) <= (size := _parse_size_in_bytes(value)) <= _parse_size_in_bytes(maximum)
        or (may_be_zero and size == 0)
    ):
        raise ValueError(
            f"{'0, or ' * may_be_zero}a size from {minimum} to {maximum}, with its unit, such as 512MB or 2GB"
        )
    return size


def write_size(size: int) -> str:
    """Format a number of bytes exactly, in GB, MB or B, so that `parse_size` can read it back."""
    return f"{size}B" if size % 2**20 else f"{size >> 20}MB" if size % 2**30 or not size else f"{size >> 30}GB"
