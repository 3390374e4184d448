"""The `Option` class, with which a game declares each of its options and parses the user's value for it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from arena.errors import BadInputError
from arena.hints import match_name

# Sums of numbers up to this size stay exact as floats, in JavaScript and in the league.
_DEFAULT_MAX_MAGNITUDE = 10**12


class Option(NamedTuple):
    """One option of a game, with its default, its help text and its allowed values.

    A game lists its options in `settings`, and reads their values from `self.options`. An option has the type of its
    `default`: bool, int, float, str, or a dict of those. `choices` restricts a str. `minimum` and `maximum` restrict a
    number.
    """

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    minimum: int | None = None
    maximum: int | None = None

    def parse(self, value: object) -> Any:
        """Convert a value, or its text, to the option's type. Raise `ValueError` if the value is not allowed.

        For a dict option, the given entries replace those of the default, and the other entries remain.
        """
        if not isinstance(self.default, dict):
            return self._parse_scalar(self.name, value, self.default)
        if not isinstance(value, Mapping):
            key, example = next(iter(self.default.items()))
            raise BadInputError(f'option "{self.name}" is a map. Set one entry at a time: {self.name}.{key}={example}')
        merged = dict(self.default)
        for given, entry in value.items():
            key = match_name(f'key of "{self.name}"', given, merged)
            merged[key] = self._parse_scalar(f"{self.name}.{key}", entry, merged[key])
        return merged

    def _parse_scalar(self, name: str, value: object, default: object) -> Any:
        text = str(value).strip()
        if isinstance(default, bool):
            return value if isinstance(value, bool) else _parse_bool(name, text)
        if not isinstance(default, int | float):
            return match_name(f'value of "{name}"', text, self.choices) if self.choices else text
        low = -_DEFAULT_MAX_MAGNITUDE if self.minimum is None else self.minimum
        high = _DEFAULT_MAX_MAGNITUDE if self.maximum is None else self.maximum
        try:
            number = type(default)(text)
        except ValueError:
            kind = "a whole number" if isinstance(default, int) else "a number"
            raise BadInputError(f'option "{name}" is {kind}, such as {default}, not "{value}".') from None
        if not low <= number <= high:
            raise BadInputError(f'option "{name}" goes from {low:,} to {high:,}, not {value}.')
        return number


def _parse_bool(name: str, text: str) -> bool:
    from arena.text import parse_boolean_word  # Imported late: bots import this module, and their start-up is timed.

    if (meaning := parse_boolean_word(text)) is None:
        raise BadInputError(f'option "{name}" is true or false, not "{text}".')
    return meaning
