"""What the user asked for: a tournament file with flags laid over it."""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from arena.config.settings import SETTINGS
from arena.errors import BadInputError
from arena.games.options import match_name
from arena.games.registry import is_game_file
from arena.referee.heat import Limits, RulesetSpec
from arena.text import read_text

_BANK_IN_MOVES = 5


@dataclass(frozen=True)
class TournamentConfig:
    given: dict[str, Any] = field(default_factory=dict)  # Settings by key, checked; no defaults.
    options: dict[str, Any] = field(default_factory=dict)  # The game's, not yet checked.
    bots: list[str] = field(default_factory=list)
    folder: Path = Path()  # Where the paths of bots start from.

    def __getitem__(self, key: str) -> Any:
        setting = SETTINGS[key]
        return self.given.get(key, setting.default and setting.parse(setting.default))

    @property
    def rules(self) -> RulesetSpec:
        return RulesetSpec(self["game"], self["players"], self.options)

    @property
    def limits(self) -> Limits:
        bank = self.given.get("bank", _BANK_IN_MOVES * self["move-time"])
        return Limits(self["move-time"], bank, self["start-time"], self["memory"], self["sandbox"])

    def deadline(self, now: datetime) -> float | None:
        """The earlier of `for` and `until`, as a timestamp. `now` is local time."""
        ends = [now.timestamp() + self["for"]] if self["for"] else []
        if self["until"]:
            end = datetime.combine(now.date(), time.fromisoformat(self["until"]))
            ends.append((end if end > now else end + timedelta(days=1)).timestamp())
        return min(ends, default=None)


def define(
    file: Path | None, flags: Mapping[str, Any], options: Iterable[str], bots: Iterable[str] = ()
) -> TournamentConfig:
    """`flags` are by key, with None for one that was not given. `options` are `OPTION=VALUE`."""
    base = _read_file(file) if file else TournamentConfig()
    given = {key: _parse(key, value, f"--{key}", Path()) for key, value in flags.items() if value is not None}
    merged = dict(base.options)
    for text in options:
        _set_option(merged, text)
    field_of_bots = list(bots)
    folder = Path() if field_of_bots else base.folder
    return TournamentConfig(base.given | given, merged, field_of_bots or base.bots, folder)


def _parse(key: str, value: Any, where: str, folder: Path) -> Any:
    try:
        parsed = SETTINGS[key].parse(value)
    except ValueError as error:
        raise BadInputError(f'{where} takes {error}, not "{value}".') from None
    if "\0" in str(value):
        raise BadInputError(f"{where} has a NUL character in it. Remove it.")
    return os.path.abspath(folder / os.path.expanduser(parsed)) if key == "game" and is_game_file(parsed) else parsed


def _set_option(options: dict[str, Any], text: str) -> None:
    path, equals, raw = (part.strip() for part in text.partition("="))
    if not equals or not path:
        raise BadInputError(f'--set takes OPTION=VALUE, such as --set rules=advanced, not "{text}".')
    value: Any = raw.strip("\"'")
    if raw.startswith("{"):
        try:
            value = json.loads(raw) if ":" in raw else tomllib.loads(f"map = {raw}")["map"]
        except (ValueError, RecursionError):
            raise BadInputError(
                f"--set {text}: cannot read this map. Set one entry at a time: {path}.KEY=VALUE."
            ) from None
    name, _, key = path.lower().partition(".")
    earlier = options.pop(name, None)
    options[name] = {**(earlier if isinstance(earlier, dict) else {}), key: value} if key else value


def _unseen_character(text: str, error: str) -> str | None:
    """The name of the character that the parser stopped at, if it looks like a space or like nothing."""
    if place := re.search(r"at line (\d+), column (\d+)\)$", error):
        line, column = int(place[1]) - 1, int(place[2]) - 1
        character = text.split("\n")[line][column : column + 1]
        if character.strip(" ") and unicodedata.category(character) in ("Zs", "Cf"):
            return unicodedata.name(character, "hidden character").lower()
    return None


def read_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "Text needs straight quotes around it, and paths need / in place of \\."
        if re.search("overwrite|twice", str(error)):
            hint = "Give each key once."
        elif unseen := _unseen_character(text, str(error)):
            hint = f"There is a {unseen} there, as pasted text often has. Type that line again."
        raise BadInputError(f"{name}: not valid TOML: {error}. {hint}") from None


def _read_file(file: Path) -> TournamentConfig:
    table = read_toml(read_text(file), str(file))
    given: dict[str, Any] = {}
    options: dict[str, Any] = {}
    bots: list[str] = []
    try:
        for written, value in table.items():
            key = match_name("key", written, (*SETTINGS, "bots", "set"))
            if key == "bots":
                if not isinstance(value, list) or not all(isinstance(bot, str) for bot in value):
                    raise BadInputError('"bots" takes a list, such as ["me.py", "greedy"].')
                bots = value
            elif key != "set":
                given[key] = _parse(key, value, f'"{key}"', file.parent)
            elif isinstance(value, dict):
                options = {name.lower(): option for name, option in value.items()}
            elif isinstance(value, list) and all(isinstance(text, str) for text in value):
                for text in value:
                    _set_option(options, text)
            else:
                raise BadInputError('"set" is a table: write [set], and under it lines such as rules = "advanced".')
    except BadInputError as error:
        raise BadInputError(f"{file}: {error}") from None
    return TournamentConfig(given, options, bots, file.parent)
