"""What a bot says of itself: its bot.toml, and a script's inline metadata."""

import re
import shlex
from fnmatch import translate
from typing import Annotated, Any, NamedTuple, get_args

from msgspec import Meta, Struct, ValidationError, convert

from arena.config.toml import read_toml
from arena.errors import BadInputError
from arena.hints import match_name
from arena.records import WireFormat

MANIFEST = "bot.toml"
MOST_CHARACTERS = 8192  # Of either. TOML's parser takes the square of a dotted key's length in memory.
_MOST_PATTERNS = 100
_BLOCK_START, _BLOCK_END = re.compile(r"^# /// script\n", re.M), "\n# ///\n"  # PEP 723.
_NO_COMMENT = re.compile(r"^(?!#(?: |$))", re.M)
_Text = Annotated[str, Meta(pattern="^[^\0]*$")]
_ADVICE = {"exclude": 'Give a list, such as ["target", "*.log"]', "protocol": 'Give "msgpack" or "jsonl"'}


class _Keys(Struct):
    command: _Text | list[_Text] = ""
    build: _Text | list[_Text] = ""
    protocol: str = "msgpack"
    exclude: _Text | list[_Text] = []


class Manifest(NamedTuple):
    command: list[str]  # Empty if it is to be told from the files.
    build: list[str]
    protocol: WireFormat = "msgpack"
    exclude: tuple[str, ...] = ()


class InlineMetadata(Struct, rename="kebab"):
    dependencies: list[str] = []
    requires_python: str = ""


def _table(text: str, origin: str, limited: bool) -> dict[str, Any]:
    if limited and len(text) > MOST_CHARACTERS:
        raise BadInputError(f"{origin} is longer than {MOST_CHARACTERS:,} characters, the limit. Shorten it.")
    return read_toml(text, origin)


def read_manifest(text: str, origin: str, limited: bool = True) -> Manifest:
    table = _table(text.replace("\xa0", " "), origin, limited)
    try:
        given = {match_name("key", key, _Keys.__struct_fields__): value for key, value in table.items()}
        keys = convert({key: value for key, value in given.items() if value}, _Keys)
        command = shlex.split(keys.command) if isinstance(keys.command, str) else keys.command
        if not command and (keys.build or not given.keys() & {"protocol", "exclude"}):
            raise BadInputError('it needs a command, such as: command = "python bot.py"')
        protocol = convert(match_name("protocol", keys.protocol, get_args(WireFormat)), WireFormat)
    except ValidationError as error:
        advice = next((text for key, text in _ADVICE.items() if f"$.{key}" in str(error)), None)
        raise BadInputError(
            f"{origin}: {error}. {advice or 'Give a command as text, or as a list of words'}."
        ) from None
    except ValueError as error:
        raise BadInputError(f"{origin}: {error}") from None
    exclude = (keys.exclude,) if isinstance(keys.exclude, str) else tuple(keys.exclude)
    if len(exclude) > _MOST_PATTERNS:
        raise BadInputError(f"{origin}: `exclude` has more than {_MOST_PATTERNS} patterns. Merge some with *.")
    build = ["sh", "-c", keys.build] if keys.build and isinstance(keys.build, str) else list(keys.build)
    return Manifest(command, build, protocol, exclude)


class Excluded:
    """The paths that some patterns leave out, much as in .gitignore. Each part of a path is matched as a line."""

    def __init__(self, patterns: tuple[str, ...] = ()) -> None:
        self._pattern = re.compile("|".join(map(_as_regex, patterns)) or "(?!)", re.M)

    def __contains__(self, path: str) -> bool:
        return path.lower() != MANIFEST and bool(self._pattern.search(path.replace("/", "\n")))


def _as_regex(pattern: str) -> str:
    pattern = pattern.replace("\\", "/").removesuffix("/**").rstrip("/")
    start = "^" if "/" not in pattern or pattern.startswith("**/") else r"\A"
    pieces = re.sub(r"^(\*\*|\.)?/", "", pattern).split("/**/", 1)
    globs = (translate(piece.replace("/", "\n")).removeprefix("(?s:")[: -len(r")\Z")] for piece in pieces)
    return start + r"\n(?:.*\n)*".join(globs) + "$"


def read_inline_metadata(script: str, origin: str, limited: bool = True) -> InlineMetadata:
    """A block runs to the last closing line of its run of comments."""
    script, blocks, end = script + "\n", [], 0
    while start := _BLOCK_START.search(script, end):
        end = after.start() if (after := _NO_COMMENT.search(script, start.end())) else len(script)
        if (closing := script.rfind(_BLOCK_END, start.end(), end)) >= 0:
            blocks.append(script[start.end() : closing + 1])
    if len(blocks) > 1:
        raise BadInputError(f"{origin} is there {len(blocks)} times. Merge them into one.")
    text = re.sub(r"(?m)^# ?", "", blocks[0][: 3 * MOST_CHARACTERS + 3 if limited else None]) if blocks else ""
    try:
        return convert(_table(text, origin, limited), InlineMetadata)
    except ValidationError:
        raise BadInputError(f'{origin}: write it as dependencies = ["numpy"] and requires-python = ">=3.11".') from None
