"""The ranges of values that `arena tune` searches, and their parser."""

import json
from collections.abc import Mapping
from math import floor, log10
from typing import Any, NamedTuple

from arena.config.per_bot import parse_params
from arena.config.values import one_or_many
from arena.errors import BadInputError
from arena.hints import hint

_MAX_TUNED_PARAMS = 100
_MAX_RANGE_END_MAGNITUDE = 2**53
_VALUE_PRECISION_DIGITS = 3  # A value is rounded to about a thousandth of its range.


class Range(NamedTuple):
    """The lowest and highest value that one param may take. If both are integers, only integers are tried."""

    key: str
    low: float
    high: float

    @property
    def is_whole(self) -> bool:
        """True if both ends are integers, so that the param takes only integer values."""
        return type(self.low) is type(self.high) is int

    @property
    def grain(self) -> float:
        """The gap between neighbouring integer values, as a fraction of the range. It is 0 if the values are floats."""
        return self.is_whole / (self.high - self.low)

    def value_at(self, share: float) -> float:
        """Return the value at a given fraction of the way from `low` to `high`, suitably rounded."""
        exact = self.low + float(share) * (self.high - self.low)
        value = (
            floor(exact + 0.5)
            if self.is_whole
            else round(exact, _VALUE_PRECISION_DIGITS - round(log10(self.high - self.low)))
        )
        return min(max(value, self.low), self.high) + (0 if self.is_whole else 0.0)

    def share_of(self, value: object) -> float:
        """Return a value's position in the range, where `low` is 0 and `high` is 1. A non-number gives 0.5."""
        return (value - self.low) / (self.high - self.low) if isinstance(value, int | float) else 0.5

    def __str__(self) -> str:
        return f"{self.key} from {self.low} to {self.high}{' in whole numbers' * self.is_whole}"


def read_ranges(given: Any) -> list[Range]:
    """Parse and validate ranges from texts such as `depth=1:5`, or from a mapping such as `{"depth": (1, 5)}`."""
    flag, example = hint("--range", "`ranges`"), hint("--range greed=0.0:2.5", 'ranges={"greed": (0.0, 2.5)}')
    items = (
        given.items() if isinstance(given, Mapping) else [str(one).partition("=")[::2] for one in one_or_many(given)]
    )
    if not 0 < len(items) <= _MAX_TUNED_PARAMS:
        raise BadInputError(
            f"give a range for each param to tune, up to {_MAX_TUNED_PARAMS} of them. For example: {example}"
        )
    ranges: dict[str, Range] = {}
    for key, ends in items:
        key, numbers = str(key).strip(), _parse_range_ends(ends)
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


def _parse_range_ends(ends: Any) -> list[float]:
    """Parse the ends of a range as `--param` parses a value. Return an empty list unless all are numbers."""
    try:
        given = [f"end={text}" for text in (ends.split(":") if isinstance(ends, str) else ends)]
        numbers = [json.loads(one.value) for one in parse_params(given)]
    except (BadInputError, TypeError):
        return []
    return numbers if all(type(one) in (int, float) and abs(one) <= _MAX_RANGE_END_MAGNITUDE for one in numbers) else []
