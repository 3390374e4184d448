"""Reading the settings that one command was given: its flags or keywords, and its tournament file."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from textwrap import wrap
from typing import Any, NamedTuple

from arena.config.settings import RATINGS, SETTINGS, SITE, Settings, keywords_in
from arena.config.values import BotText, one_or_many
from arena.errors import BadInputError
from arena.games.registry import game_path, is_game_file
from arena.hints import game_options, match_name, setting, unknown
from arena.text import read_limited
from arena.toml import read_toml

AnyPath = str | os.PathLike[str]
_MAX_TOURNAMENT_FILE_BYTES = 2**20
_KEYWORD_BY_FILE_KEY = {one.key: keyword for keyword, one in SETTINGS.items()}


class Given(NamedTuple):
    """The settings that one command was given, kept apart by their source: its flags and its tournament file.

    `path` is the path of the tournament file, if there was one.
    """

    flags: Settings = Settings()
    file: Settings = Settings()
    path: Path | None = None

    @property
    def settings(self) -> Settings:
        """The tournament file's settings, overridden by the flags."""
        return self.file.with_flags(self.flags)

    @property
    def describes_play(self) -> bool:
        """True if a tournament file was given that has settings other than those of the site.

        A rule that such a file leaves out has its default value.
        """
        return bool(self.path and self.file.without(keywords_in(SITE, RATINGS)).given)


def read_given(
    keywords: Mapping[str, Any], allowed: Collection[str], file: AnyPath | None = None, bots: object = ()
) -> Given:
    """Parse and validate a command's keywords and its tournament file.

    `allowed` has the keywords that the command accepts. A path among `bots` that ends in .toml is taken as the
    tournament file.
    """
    for keyword in keywords.keys() - set(allowed):
        error = unknown("setting", keyword, sorted(allowed))
        raise BadInputError(f"{error} A game's own settings go in a map: {game_options({'rules': 'advanced'})}")
    texts = bot_texts(bots)
    field = tuple(BotText(text) for text in texts if not text.lower().endswith(".toml"))
    files = [*([] if file is None else [file]), *(text for text in texts if text.lower().endswith(".toml"))]
    if len(files) > 1:
        raise BadInputError(f"{files[0]} and {files[1]} are both tournament files. Give one.")
    path = path_of(files[0], "a tournament file") if files else None
    from_file = _read_tournament_file(path) if path else Settings()
    flags = {
        keyword: parse_setting(keyword, value, setting(keyword))
        for keyword, value in keywords.items()
        if value is not None and not (SETTINGS[keyword].repeats and isinstance(value, tuple) and not value)
    }
    return Given(Settings(flags | ({"bots": field} if field else {})), from_file, path)


def parse_setting(keyword: str, value: Any, where: str, folder: Path = Path()) -> Any:
    """Parse the value of one setting, and raise `BadInputError` if it is invalid.

    `where` is the setting's name in error messages. Relative paths in the value start from `folder`.
    """
    try:
        parsed = SETTINGS[keyword].parse(value)
    except BadInputError as error:
        raise BadInputError(f"{where} {error}") from None
    except ValueError as error:
        wanted = "a game's name, or the path of its file" if keyword == "game" else error
        raise BadInputError(f'{where} takes {wanted}, not "{value!s:.200}".') from None
    if "\0" in str(value):
        raise BadInputError(f"{where} has a NUL character in it. Remove it.")
    if SETTINGS[keyword].metavar == "BOT":
        return tuple(bot._replace(folder=folder) for bot in parsed)
    is_file = keyword == "game" and is_game_file(parsed)
    return os.path.abspath(folder / os.path.expanduser(game_path(parsed))) if is_file else parsed


def keyword_of(key: object) -> str:
    """Return the Python keyword of a setting, given either its key in a tournament file or the keyword itself."""
    return (
        key
        if isinstance(key, str) and key in SETTINGS
        else _KEYWORD_BY_FILE_KEY[match_name("key", key, _KEYWORD_BY_FILE_KEY)]
    )


def _read_tournament_file(path: Path) -> Settings:
    table = read_toml(read_limited(path, _MAX_TOURNAMENT_FILE_BYTES, "a tournament file", "Shorten it."), str(path))
    if "command" in table:
        raise BadInputError(
            f"{path} describes a game, and is not a tournament file. Give it as {setting('game', str(path))}"
        )
    try:
        values = {keyword_of(key): value for key, value in table.items()}
        return Settings(
            {one: parse_setting(one, value, f'"{SETTINGS[one].key}"', path.parent) for one, value in values.items()}
        )
    except BadInputError as error:
        raise BadInputError(f"{path}: {error}") from None


def starter_file() -> str:
    """Return the text of a tournament file in which every setting is explained and commented out."""
    lines = ["# Settings for Arena. Store them with `arena contest FILE`, or play with `arena run FILE`."]
    for declared in SETTINGS.values():
        if declared.is_flag_only:
            continue
        explanation = wrap(declared.help_with_default, 100, break_long_words=False, break_on_hyphens=False)
        lines += ["", *(f"# {line}" for line in explanation), f"# {declared.key} = {declared.example}"]
    return "\n".join(lines) + "\n"


def path_of(value: object, what: str) -> Path:
    """Convert a value to a path, with `~` expanded. `what` names the value in the error if it is not a path."""
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise BadInputError(f"{what} is a path, not {value!r:.80}.")
    return Path(os.path.expanduser(value))


def read_number(keyword: str, value: Any) -> float:
    """Convert the value of a keyword to a float, or raise `BadInputError`."""
    try:
        return float(value)
    except (TypeError, ValueError):
        raise BadInputError(f"{setting(keyword)} takes a number, not {value!r:.80}.") from None


def bot_texts(bots: object) -> list[str]:
    """Convert one bot or several to the strings that a user would type on the command line.

    A `Path` stays a path even if it looks like a bot's name.
    """
    texts = []
    for bot in one_or_many(bots):
        if not isinstance(bot, str | os.PathLike):
            raise BadInputError(f"a bot is a path, NAME=PATH, a submitted name or a house bot, not {bot!r:.80}.")
        texts.append(bot if isinstance(bot, str) else os.path.join(os.curdir, bot))
    return texts
