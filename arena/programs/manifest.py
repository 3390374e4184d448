"""Reading a bot's configuration: its bot.toml, and the inline metadata of a script."""

import re
import shlex
from typing import Annotated, Any, NamedTuple, get_args

from msgspec import Meta, Struct, ValidationError, convert

from arena.errors import BadInputError
from arena.hints import match_name
from arena.records import WireFormat
from arena.toml import read_toml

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


def _table(text: str, origin: str) -> dict[str, Any]:
    if len(text) > MOST_CHARACTERS:
        raise BadInputError(f"{origin} is longer than {MOST_CHARACTERS:,} characters, the limit. Shorten it.")
    return read_toml(text, origin)


def read_manifest(text: str, origin: str) -> Manifest:
    table = _table(text.replace("\xa0", " "), origin)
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
    """The paths that the `exclude` patterns leave out. The patterns are those of .gitignore."""

    def __init__(self, patterns: tuple[str, ...] = (), origin: str = MANIFEST) -> None:
        self._spec, self._has_exceptions = None, any(pattern.startswith("!") for pattern in patterns)
        if patterns:
            from pathspec import GitIgnoreSpec  # It is slow to import, and few bots have patterns.

            lines = [re.sub(r"^(!?)\./", r"\1/", pattern.replace("\\", "/")) for pattern in patterns]
            try:
                self._spec = GitIgnoreSpec.from_lines(lines, backend="re2")
            except Exception as error:  # pathspec, re and re2 each raise a class of their own.
                raise BadInputError(f"{origin}: `exclude` has a bad pattern ({error}). {_ADVICE['exclude']}.") from None

    def __contains__(self, path: str) -> bool:
        """Test a path. A directory ends in a slash, and is never excluded whole if there is a `!` pattern."""
        if not self._spec or path.lower() == MANIFEST or (path.endswith("/") and self._has_exceptions):
            return False
        return self._spec.match_file(path.encode(errors="replace").decode())


def read_inline_metadata(script: str, origin: str) -> InlineMetadata:
    """Read a script's PEP 723 block, which runs to the last closing line of its run of comments."""
    script, blocks, end = script + "\n", [], 0
    while start := _BLOCK_START.search(script, end):
        end = after.start() if (after := _NO_COMMENT.search(script, start.end())) else len(script)
        if (closing := script.rfind(_BLOCK_END, start.end(), end)) >= 0:
            blocks.append(script[start.end() : closing + 1])
    if len(blocks) > 1:
        raise BadInputError(f"{origin} is there {len(blocks)} times. Merge them into one.")
    text = re.sub(r"(?m)^# ?", "", blocks[0][: 3 * MOST_CHARACTERS + 3]) if blocks else ""
    try:
        return convert(_table(text, origin), InlineMetadata)
    except ValidationError:
        raise BadInputError(f'{origin}: write it as dependencies = ["numpy"] and requires-python = ">=3.11".') from None
