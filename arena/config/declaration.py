"""How a setting is declared. Its flag, its key in a file, its keyword, its help and its check all come from this."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Protocol, TypeVar, cast

from arena.games.registry import own_limits
from arena.hints import flag_name

T = TypeVar("T")


class _HasValues(Protocol):
    @property
    def given(self) -> Mapping[str, Any]: ...


def _as_plain_data(value: Any) -> Any:
    return [*map(str, value)] if isinstance(value, tuple) else value


@dataclass
class Setting(Generic[T]):
    """An attribute of `Settings`. Reading the attribute gives the setting's value, or else its default."""

    section: str  # The heading in --help. Commands choose their settings by section.
    metavar: str  # Empty for a flag that takes no value.
    parse: Callable[[Any], Any]  # Takes text or a Python value. Its `ValueError` says what was expected.
    example: str  # As TOML.
    help: str
    _: KW_ONLY
    default: Any = None  # As a user would write it.
    write: Callable[[Any], Any] = _as_plain_data  # The reverse of `parse`.
    repeats: bool = False  # The flag may be given several times.
    adds: bool = False  # The flag adds to what a file or the contest says, and does not replace it.
    is_stored: bool = True  # False if the setting only ever holds for one command.
    game_may_set: bool = False  # A game from another system may have a default of its own.
    pairing: str | None = None  # The pairing whose option this is.
    keyword: str = ""

    def __set_name__(self, _: type, name: str) -> None:
        self.keyword = name

    def __get__(self, settings: _HasValues, _: type) -> T:
        return self.value_in(settings)

    def value_in(self, settings: _HasValues) -> T:
        if self.keyword in settings.given:
            return cast(T, settings.given[self.keyword])
        if self.game_may_set and self.keyword in (own := own_limits(settings.given.get("game", ""))):
            return cast(T, own[self.keyword])
        return cast(T, None if self.default is None else self.parse(self.default))

    @property
    def key(self) -> str:
        """The name in a tournament file, and of the flag."""
        return flag_name(self.keyword)

    @property
    def help_with_default(self) -> str:
        text = f"{self.help} Default: {self.default}." if self.default else self.help
        return f"{text[:-1]}, or the game's own." if self.game_may_set else text
