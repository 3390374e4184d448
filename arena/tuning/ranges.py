"""The ranges that `arena tune` searches."""

import json
from collections.abc import Mapping
from math import floor, log10
from typing import Any, NamedTuple

from arena.config.per_bot import parse_params
from arena.config.values import one_or_many
from arena.errors import BadInputError
from arena.hints import hint

MOST_RANGES = 100
_LARGEST = 2**53
_DIGITS = 3  # A value is rounded to about a thousandth of its range.


class Range(NamedTuple):
    """The values that one param may take. If both ends are whole numbers, so is every value."""

    key: str
    low: float
    high: float

    @property
    def is_whole(self) -> bool:
        return type(self.low) is type(self.high) is int

    @property
    def grain(self) -> float:
        """The share of the range between one value and the next, or 0 if there are fractions."""
        return self.is_whole / (self.high - self.low)

    def value_at(self, share: float) -> float:
        """Return the value that lies at a share of the way from `low` to `high`."""
        exact = self.low + float(share) * (self.high - self.low)
        value = floor(exact + 0.5) if self.is_whole else round(exact, _DIGITS - round(log10(self.high - self.low)))
        return min(max(value, self.low), self.high) + (0 if self.is_whole else 0.0)

    def share_of(self, value: object) -> float:
        """Return where a value lies in the range, from 0 to 1. Anything but a number lies in the middle."""
        return (value - self.low) / (self.high - self.low) if isinstance(value, int | float) else 0.5

    def __str__(self) -> str:
        return f"{self.key} from {self.low} to {self.high}{' in whole numbers' * self.is_whole}"


def read_ranges(given: Any) -> list[Range]:
    """Read texts such as `depth=1:5`, or a map such as `{"depth": (1, 5)}`."""
    flag, example = hint("--range", "`ranges`"), hint("--range greed=0.0:2.5", 'ranges={"greed": (0.0, 2.5)}')
    items = (
        given.items() if isinstance(given, Mapping) else [str(one).partition("=")[::2] for one in one_or_many(given)]
    )
    if not 0 < len(items) <= MOST_RANGES:
        raise BadInputError(f"give a range for each param to tune, up to {MOST_RANGES} of them. For example: {example}")
    ranges: dict[str, Range] = {}
    for key, ends in items:
        key, numbers = str(key).strip(), _numbers(ends)
        if not (key and key.isprintable() and len(numbers) == 2):
            shown = f"{key}={ends}".strip("=")
            raise BadInputError(f'{flag} takes a name and two numbers, such as {example}, not "{shown:.80}".')
        if "." in key:
            raise BadInputError(f'{flag} takes the name of a param alone, with no bot and no dot, not "{key:.80}".')
        if numbers[0] >= numbers[1]:
            raise BadInputError(f"the range of {key} must run from a lower number to a higher one, as in {example}")
        if key in ranges:
            raise BadInputError(f"{flag} names {key} twice. Give it one range.")
        ranges[key] = Range(key, *numbers)
    return [*ranges.values()]


def _numbers(ends: Any) -> list[float]:
    """Read each end as `--param` reads a value. Return nothing unless all are numbers."""
    try:
        given = [f"end={text}" for text in (ends.split(":") if isinstance(ends, str) else ends)]
        numbers = [json.loads(one.value) for one in parse_params(given)]
    except (BadInputError, TypeError):
        return []
    return numbers if all(type(one) in (int, float) and abs(one) <= _LARGEST for one in numbers) else []
