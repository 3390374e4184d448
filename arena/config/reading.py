"""Making a `TournamentConfig`: a tournament file, with flags or keywords laid over it."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from msgspec import ValidationError, convert

from arena.config.keywords import AnyPath, RunKeywords
from arena.config.settings import SETTINGS
from arena.config.toml import read_toml
from arena.config.tournament import BotText, TournamentConfig
from arena.errors import BadInputError
from arena.games.registry import is_game_file
from arena.hints import game_options, match_name, setting, unknown
from arena.text import read_limited

TournamentFile = AnyPath | TournamentConfig  # The second is one that has been read already.
_MOST_BYTES = 2**20
_BY_KEY = {one.key: one for one in SETTINGS.values()}


def configure(
    keywords: Mapping[str, Any],
    file: TournamentFile | None = None,
    bots: AnyPath | Iterable[AnyPath] = (),
    allowed: type = RunKeywords,
) -> TournamentConfig:
    """A keyword that is None was not given. A path among `bots` that ends in .toml is the tournament file."""
    for keyword in keywords.keys() - allowed.__annotations__.keys():
        error = unknown("setting", keyword, allowed.__annotations__)
        raise BadInputError(f"{error} A game's own settings go in a map: {game_options({'rules': 'advanced'})}")
    texts = bot_texts(bots)
    field = tuple(text for text in texts if not text.lower().endswith(".toml"))
    files = [*([] if file is None else [file]), *(text for text in texts if text not in field)]
    if len(files) > 1:
        raise BadInputError(f"{files[0]} and {files[1]} are both tournament files. Give one.")
    config = _read_file(files[0]) if files else TournamentConfig()
    given = {
        keyword: _parse(keyword, value, setting(keyword), Path())
        for keyword, value in keywords.items()
        if value is not None and keyword != "options"
    }
    for keyword in [keyword for keyword in given if SETTINGS[keyword].repeats]:
        if added := given.pop(keyword):
            config = replace(config, optional_targets=config.optional_targets - set(added))
            given[keyword] = getattr(config, keyword) + added
    if keywords.get("options") is not None:
        config = _with_options(config, keywords["options"], setting("options"))
    if field:
        config = replace(config, bots=field, bots_folder=Path())
    return replace(config, **given, given=config.given | set(given))


def path_of(value: object, what: str) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise BadInputError(f"{what} is a path, not {value!r:.80}.")
    return Path(os.path.expanduser(value))


def read_number(keyword: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise BadInputError(f"{setting(keyword)} takes a number, not {value!r:.80}.") from None


def one_or_many(bots: object) -> list[object]:
    if bots is None:
        return []
    return list(bots) if isinstance(bots, Iterable) and not isinstance(bots, str | bytes | Mapping) else [bots]


def bot_texts(bots: AnyPath | Iterable[AnyPath]) -> list[str]:
    """One bot or several, each as it would be typed. A `Path` stays a path even if it looks like a name."""
    texts = []
    for bot in one_or_many(bots):
        if not isinstance(bot, str | os.PathLike):
            raise BadInputError(f"a bot is a path, NAME=PATH, a submitted name or a house bot, not {bot!r:.80}.")
        texts.append(bot if isinstance(bot, str) else os.path.join(os.curdir, bot))
    return texts


def _parse(keyword: str, value: Any, where: str, folder: Path) -> Any:
    try:
        parsed = SETTINGS[keyword].parse(value)
    except BadInputError as error:
        raise BadInputError(f"{where} {error}") from None
    except ValueError as error:
        wanted = "a game's name, or the path of its .py file" if keyword == "game" else error
        raise BadInputError(f'{where} takes {wanted}, not "{value}".') from None
    if "\0" in str(value):
        raise BadInputError(f"{where} has a NUL character in it. Remove it.")
    if keyword in ("also", "challenger"):
        return tuple(BotText(text, folder) for text in parsed)
    is_file = keyword == "game" and is_game_file(parsed)
    return os.path.abspath(folder / os.path.expanduser(parsed)) if is_file else parsed


def _with_options(config: TournamentConfig, given: Any, where: str) -> TournamentConfig:
    """`given` is a map, or texts such as `rules=advanced`. A name such as `values.gold` sets one entry of a map."""
    try:
        given = convert(given, dict[str, Any] | list[str])
    except ValidationError:
        example = '{"rules": "advanced"}' if where == setting("options") else '[set], and under it rules = "advanced"'
        raise BadInputError(f"{where} takes a table of options: write {example}.") from None
    options = dict(config.options)
    for path, value in given.items() if isinstance(given, dict) else (_split_option(text, where) for text in given):
        name, _, key = path.lower().partition(".")
        earlier = options.pop(name, None)
        options[name] = {**(earlier if isinstance(earlier, dict) else {}), key: value} if key else value
    return replace(config, options=MappingProxyType(options))


def _split_option(text: str, where: str) -> tuple[str, Any]:
    path, equals, raw = (part.strip() for part in text.partition("="))
    if not equals or not path:
        raise BadInputError(f'{where} takes OPTION=VALUE, such as rules=advanced, not "{text}".')
    if not raw.startswith("{"):
        return path, raw.strip("\"'")
    try:
        return path, json.loads(raw) if ":" in raw else read_toml(f"map = {raw}", where)["map"]
    except (ValueError, RecursionError):
        advice = f"Set one entry at a time: {path}.KEY=VALUE."
        raise BadInputError(f"{where} {text}: cannot read this map. {advice}") from None


def _read_file(given: TournamentFile) -> TournamentConfig:
    if isinstance(given, TournamentConfig):
        return given
    file = path_of(given, "a tournament file")
    table = read_toml(read_limited(file, _MOST_BYTES, "a tournament file", "Shorten it."), str(file))
    config = TournamentConfig(file=file, bots_folder=file.parent)
    try:
        for written, value in table.items():
            key = match_name("key", written, (*_BY_KEY, "bots", "set"))
            if key == "bots":
                config = replace(config, bots=convert(value, tuple[str, ...]))
            elif key == "set":
                config = _with_options(config, value, '"set"')
            else:
                keyword = _BY_KEY[key].keyword
                parsed = {keyword: _parse(keyword, value, f'"{key}"', file.parent)}
                config = replace(config, **parsed, given=config.given | {keyword})
    except ValidationError:
        raise BadInputError(f'{file}: "bots" takes a list, such as ["me.py", "greedy"].') from None
    except BadInputError as error:
        raise BadInputError(f"{file}: {error}") from None
    return config.with_optional_targets()
