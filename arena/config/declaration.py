"""The class with which each setting is declared."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Protocol, TypeVar, cast

from arena.games.registry import own_limits
from arena.hints import flag_name

T = TypeVar("T")


class _HasGivenSettings(Protocol):
    """An object that holds the values of the settings that were given, as `Settings` does."""

    @property
    def given(self) -> Mapping[str, Any]: ...


def _convert_tuple_to_string_list(value: Any) -> Any:
    return [*map(str, value)] if isinstance(value, tuple) else value


@dataclass
class Setting(Generic[T]):
    """The declaration of one setting, from which its flag, file key, keyword, help and validation are derived.

    It is a descriptor in the class `Settings`. Reading the attribute returns the value that was given, or else the
    default.
    """

    section: str  # The heading in --help. Commands choose their settings by section.
    metavar: str  # The value's placeholder in --help. It is empty for a flag that takes no value.
    parse: Callable[[Any], Any]  # Parses text or a Python value. Its `ValueError` says what was expected.
    example: str  # An example value, written as TOML.
    help: str
    _: KW_ONLY
    default: Any = None  # The default value, as a user would write it.
    # Turns a parsed value back into data that `parse` accepts.
    write: Callable[[Any], Any] = _convert_tuple_to_string_list
    repeats: bool = False  # The flag may be given several times.
    adds: bool = False  # The flag adds to the value in a file or the contest, and does not replace it.
    is_stored: bool = True  # False if the contest never stores the setting, so that it applies to one command.
    is_flag_only: bool = False  # True if the setting has no effect in a tournament file.
    game_may_set: bool = False  # A game from another system may have a default of its own.
    pairing: str | None = None  # The name of the pairing that this setting belongs to, if any.
    keyword: str = ""

    def __set_name__(self, _: type, name: str) -> None:
        self.keyword = name

    def __get__(self, settings: _HasGivenSettings, _: type) -> T:
        return self.value_in(settings)

    def value_in(self, settings: _HasGivenSettings) -> T:
        """Return this setting's value in `settings`, or else the game's default for it, or else its usual default."""
        if self.keyword in settings.given:
            return cast(T, settings.given[self.keyword])
        if self.game_may_set and self.keyword in (own := own_limits(settings.given.get("game", ""))):
            return cast(T, own[self.keyword])
        return cast(T, None if self.default is None else self.parse(self.default))

    @property
    def key(self) -> str:
        """The setting's name in a tournament file, which is also its flag without the dashes."""
        return flag_name(self.keyword)

    @property
    def help_with_default(self) -> str:
        """The setting's help text, followed by its default value if it has one."""
        text = f"{self.help} Default: {self.default}." if self.default else self.help
        return f"{text} A game from another system may have its own default." if self.game_may_set else text
