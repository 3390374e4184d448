"""The .toml file that describes a referee command. `arena/referee/external/command.py` plays it."""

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
_Text = Annotated[str, Meta(pattern="^[^\0]*$")]
_Seats = Annotated[int, Meta(ge=1, le=60)]
_Amount = str | float | None


class RefereeFile(Struct, rename="kebab", frozen=True):
    command: _Text
    name: _Text = ""
    files: list[_Text] | _Text = []
    players: _Seats | Annotated[list[_Seats], Meta(min_length=2, max_length=2)] = 2
    result: str = "json"
    replay: _Text = ""
    timeout: str | float = "5m"
    rank_by: str = "place"
    minimize: bool = False
    error_score: float | None = None  # The score with which the referee reports an invalid answer.
    has_clock: bool = True  # Whether the referee has time limits of its own.
    move_time: _Amount = None
    bank: _Amount = None
    start_time: _Amount = None
    memory: _Amount = None


class CommandGame(RefereeGame):
    """A game that a referee command plays. A bot is whatever program that command expects."""

    bot_kind = "command"
    settings = (TEAMS,)
    referee: ClassVar[RefereeFile]
    timeout: ClassVar[float]
    pattern: ClassVar[re.Pattern[str] | None]  # For a `result` that is a regular expression.


_KEYS = RefereeFile.__struct_encode_fields__


def read_referee_file(text: str, origin: str) -> RefereeFile:
    table = read_toml(text, origin)
    try:
        if not any(key.lower() == "command" for key in table):
            raise BadInputError('a game\'s .toml file needs a command, such as: command = "./referee {seed} {bots}"')
        return convert({match_name("key", key, _KEYS): value for key, value in table.items()}, RefereeFile)
    except ValidationError as error:
        raise BadInputError(f"{origin}: {str(error).replace('$.', '')}. Correct that key.") from None
    except BadInputError as error:
        raise BadInputError(f"{origin}: {error}") from None


def command_class(path: str, referee: RefereeFile, default_name: str) -> type[CommandGame]:
    try:
        members = _members(referee, default_name)
        rank_by = match_name("rank-by", referee.rank_by, ("place", "score"))
    except BadInputError as error:
        raise BadInputError(f"{path}: {error}") from None
    return type("CommandGame", (CommandGame,), {"path": path, **members}, rank_by=rank_by)


def _members(referee: RefereeFile, default_name: str) -> dict[str, Any]:
    fewest, most = sorted(referee.players) if isinstance(referee.players, list) else [referee.players] * 2
    _check_placeholders(referee.command, fewest, most)
    parsers: Mapping[str, Callable[[Any], float]] = {
        "move_time": _positive_seconds,
        "bank": parse_seconds,
        "start_time": _positive_seconds,
        "memory": lambda size: parse_size(size, least="32MB"),
    }
    limits = {key: _parsed(referee, key, parse) for key, parse in parsers.items() if getattr(referee, key) is not None}
    return {
        "__doc__": CommandGame.__doc__,
        "name": referee.name.strip() or default_name,
        "min_players": fewest,
        "max_players": most,
        "default_players": min(max(fewest, 2), most),
        "limits": limits,
        "referee": referee,
        "timeout": _parsed(referee, "timeout", _positive_seconds),
        "pattern": None if referee.result.lower() in ("json", "scores") else _pattern(referee.result),
    }


def _positive_seconds(value: Any) -> float:
    return parse_seconds(value, may_be_zero=False)


def _parsed(referee: RefereeFile, field: str, parse: Callable[[Any], float]) -> float:
    try:
        return parse(value := getattr(referee, field))
    except ValueError as error:
        raise BadInputError(f'"{field.replace("_", "-")}" takes {error}, not "{value}".') from None


def _check_placeholders(command: str, fewest: int, most: int) -> None:
    for word in re.findall(r"(?<!\$)\{(\w{3,9})\}", PLACEHOLDER.sub("", command)):
        if meant := get_close_matches(word.lower(), ("seed", "out", "players", "bots"), 1, 0.75):
            raise BadInputError(
                f"its command has {{{word}}}, which Arena does not fill in. Did you mean {{{meant[0]}}}?"
            )
    found = {name for name in PLACEHOLDER.findall(command) if name.startswith("bot")}
    numbered = {f"bot{number}" for number in range(1, fewest + 1)}
    if not (found - numbered == {"bots"} or (found == numbered and fewest == most)):
        each = " ".join(f"{{{name}}}" for name in sorted(numbered))
        raise BadInputError(
            "its command must start each bot. Put {bots} where the referee takes the bots' commands"
            + (f", or {each}. Check that `players` is right too." if fewest == most else ".")
        )


def _pattern(text: str) -> re.Pattern[str]:
    advice = '"result" is "json", "scores", or a regular expression such as \'Score = (?P<score>\\d+)\'.'
    try:
        pattern = re.compile(re.sub(r"\(\?<(?=[a-z])", "(?P<", text), re.M)  # Other languages leave out the P.
    except (re.error, RecursionError, OverflowError) as error:
        raise BadInputError(f"its regular expression is not valid: {error}. {advice}") from None
    if "score" not in pattern.groupindex:
        raise BadInputError(f'"{text}" has no group named score. {advice}')
    return pattern
