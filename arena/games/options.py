"""A game's options: each one's default, help and allowed values stand once, in an `Option`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from arena.errors import BadInputError, unknown

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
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
            if text.lower() not in _TRUTH:
                raise BadInputError(f'option "{name}" is true or false, not "{value}".')
            return _TRUTH[text.lower()]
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


def match_name(what: str, given: object, known: Mapping[str, object] | tuple[str, ...]) -> str:
    """The known name that was meant, whatever its letter case and its choice of hyphen or underscore."""

    def plain(name: object) -> str:
        return str(name).strip().lower().replace("_", "-")

    for name in known:
        if plain(name) == plain(given):
            return name
    raise unknown(what, given, known)
