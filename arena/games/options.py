"""A game's options: each one's default, help and allowed values stand once, in an `Option`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from arena.errors import BadInputError
from arena.hints import match_name

_LARGEST = 10**12  # Sums of such numbers stay exact as floats, in JavaScript and in the league.


class Option(NamedTuple):
    """One setting of a game. Its type is that of `default`: bool, int, float, str, or a dict of those."""

    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    minimum: int | None = None
    maximum: int | None = None

    def parse(self, value: object) -> Any:
        """The value in its proper type, from a typed value or from text. A dict is laid over the default."""
        if not isinstance(self.default, dict):
            return self._scalar(self.name, value, self.default)
        if not isinstance(value, Mapping):
            key, example = next(iter(self.default.items()))
            raise BadInputError(f'option "{self.name}" is a map. Set one entry at a time: {self.name}.{key}={example}')
        merged = dict(self.default)
        for given, entry in value.items():
            key = match_name(f'key of "{self.name}"', given, merged)
            merged[key] = self._scalar(f"{self.name}.{key}", entry, merged[key])
        return merged

    def _scalar(self, name: str, value: object, default: object) -> Any:
        text = str(value).strip()
        if isinstance(default, bool):
            return value if isinstance(value, bool) else _truth(name, text)
        if not isinstance(default, int | float):
            return match_name(f'value of "{name}"', text, self.choices) if self.choices else text
        low = -_LARGEST if self.minimum is None else self.minimum
        high = _LARGEST if self.maximum is None else self.maximum
        try:
            number = type(default)(text)
        except ValueError:
            kind = "a whole number" if isinstance(default, int) else "a number"
            raise BadInputError(f'option "{name}" is {kind}, such as {default}, not "{value}".') from None
        if not low <= number <= high:
            raise BadInputError(f'option "{name}" goes from {low:,} to {high:,}, not {value}.')
        return number


def _truth(name: str, text: str) -> bool:
    from arena.text import truth  # Bots import this module, and their start-up is timed.

    if (meaning := truth(text)) is None:
        raise BadInputError(f'option "{name}" is true or false, not "{text}".')
    return meaning
