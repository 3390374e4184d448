"""Parse the .toml file that describes a referee command. `arena/referee/external/command.py` runs the command."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct, ValidationError, convert

from arena.errors import BadInputError
from arena.games.outside.base import TEAMS, RefereeGame
from arena.hints import match_name
from arena.toml import read_toml
from arena.units import parse_seconds, parse_size

PLACEHOLDER = re.compile(r"(?<!\$)\{(seed|out|players|bots|bot[0-9]{1,2})\}")
_TextWithoutNul = Annotated[str, Meta(pattern="^[^\0]*$")]
_SeatCount = Annotated[int, Meta(ge=1, le=60)]
_OptionalDurationOrSize = str | float | None


class RefereeFile(Struct, rename="kebab", frozen=True):
    """The contents of a referee command's .toml file, with one field for each key."""

    command: _TextWithoutNul
    name: _TextWithoutNul = ""
    files: list[_TextWithoutNul] | _TextWithoutNul = []
    players: _SeatCount | Annotated[list[_SeatCount], Meta(min_length=2, max_length=2)] = 2
    result: str = "json"
    replay: _TextWithoutNul = ""
    timeout: str | float = "5m"
    rank_by: str = "place"
    minimize: bool = False
    error_score: float | None = None  # The score with which the referee reports an invalid answer.
    has_clock: bool = True  # True if the referee enforces its own time limits.
    move_time: _OptionalDurationOrSize = None
    bank: _OptionalDurationOrSize = None
    start_time: _OptionalDurationOrSize = None
    memory: _OptionalDurationOrSize = None


class CommandGame(RefereeGame):
    """A game that a referee command plays. A bot is whatever program that command expects."""

    bot_kind = "command"
    settings = (TEAMS,)
    referee: ClassVar[RefereeFile]
    timeout: ClassVar[float]
    pattern: ClassVar[re.Pattern[str] | None]  # This is set if `result` is a regular expression.


_REFEREE_FILE_KEYS = RefereeFile.__struct_encode_fields__


def read_referee_file(text: str, origin: str) -> RefereeFile:
    """Parse the text of a referee's .toml file. Raise `BadInputError`, naming the file `origin`, if it is invalid."""
    table = read_toml(text, origin)
    try:
        if not any(key.lower() == "command" for key in table):
            raise BadInputError('a game\'s .toml file needs a command, such as: command = "./referee {seed} {bots}"')
        return convert({match_name("key", key, _REFEREE_FILE_KEYS): value for key, value in table.items()}, RefereeFile)
    except ValidationError as error:
        raise BadInputError(f"{origin}: {str(error).replace('$.', '')}. Correct that key.") from None
    except BadInputError as error:
        raise BadInputError(f"{origin}: {error}") from None


def command_class(path: str, referee: RefereeFile, default_name: str) -> type[CommandGame]:
    """Validate a referee's settings, and create the `CommandGame` subclass for them."""
    try:
        members = _build_class_attributes(referee, default_name)
        rank_by = match_name("rank-by", referee.rank_by, ("place", "score"))
    except BadInputError as error:
        raise BadInputError(f"{path}: {error}") from None
    return type("CommandGame", (CommandGame,), {"path": path, **members}, rank_by=rank_by)


def _build_class_attributes(referee: RefereeFile, default_name: str) -> dict[str, Any]:
    """Validate a referee's settings, and return the class attributes of its `CommandGame` subclass."""
    min_players, max_players = sorted(referee.players) if isinstance(referee.players, list) else [referee.players] * 2
    _validate_command_placeholders(referee.command, min_players, max_players)
    parsers: Mapping[str, Callable[[Any], float]] = {
        "move_time": _parse_positive_seconds,
        "bank": parse_seconds,
        "start_time": _parse_positive_seconds,
        "memory": lambda size: parse_size(size, minimum="32MB"),
    }
    limits = {
        key: _parse_referee_field(referee, key, parse)
        for key, parse in parsers.items()
        if getattr(referee, key) is not None
    }
    return {
        "__doc__": CommandGame.__doc__,
        "name": referee.name.strip() or default_name,
        "min_players": min_players,
        "max_players": max_players,
        "default_players": min(max(min_players, 2), max_players),
        "limits": limits,
        "referee": referee,
        "timeout": _parse_referee_field(referee, "timeout", _parse_positive_seconds),
        "pattern": None if referee.result.lower() in ("json", "scores") else _compile_result_pattern(referee.result),
    }


def _parse_positive_seconds(value: Any) -> float:
    return parse_seconds(value, may_be_zero=False)


def _parse_referee_field(referee: RefereeFile, field: str, parse: Callable[[Any], float]) -> float:
    """Parse one field of a referee's file with `parse`. Raise `BadInputError` if the value is invalid."""
    try:
        return parse(value := getattr(referee, field))
    except ValueError as error:
        raise BadInputError(f'"{field.replace("_", "-")}" takes {error}, not "{value}".') from None


def _validate_command_placeholders(command: str, min_players: int, max_players: int) -> None:
    """Raise `BadInputError` if the command has a misspelt placeholder, or lacks those that start the bots."""
    for word in re.findall(r"(?<!\$)\{(\w{3,9})\}", PLACEHOLDER.sub("", command)):
        if meant := get_close_matches(word.lower(), ("seed", "out", "players", "bots"), 1, 0.75):
            raise BadInputError(
                f"its command has {{{word}}}, which Arena does not fill in. Did you mean {{{meant[0]}}}?"
            )
    found = {name for name in PLACEHOLDER.findall(command) if name.startswith("bot")}
    numbered = {f"bot{number}" for number in range(1, min_players + 1)}
    if not (found - numbered == {"bots"} or (found == numbered and min_players == max_players)):
        each = " ".join(f"{{{name}}}" for name in sorted(numbered))
        raise BadInputError(
            "its command must start each bot. Put {bots} where the referee takes the bots' commands"
            + (f", or {each}. Check that `players` is right too." if min_players == max_players else ".")
        )


def _compile_result_pattern(text: str) -> re.Pattern[str]:
    """Compile the regular expression that finds scores in a referee's output. It must have a group named `score`."""
    advice = (
        '"result" is "json", "scores", or a regular expression such as \'Score = (?P<score>\\d+)\'.'
        " The expression has one group named score, and matches once for each seat."
    )
    try:
        pattern = re.compile(re.sub(r"\(\?<(?=[a-z])", "(?P<", text), re.M)  # Other languages omit the P.
    except (re.error, RecursionError, OverflowError) as error:
        raise BadInputError(f"its regular expression is not valid: {error}. {advice}") from None
    if "score" not in pattern.groupindex:
        raise BadInputError(f'"{text}" has no group named score. {advice}')
    return pattern
