"""The parsers for a bot's configuration: its bot.toml (the manifest), and the inline metadata of a script."""

import re
import shlex
from typing import Annotated, Any, NamedTuple, get_args

from msgspec import Meta, Struct, ValidationError, convert

from arena.errors import BadInputError
from arena.hints import match_name
from arena.records import WireFormat
from arena.toml import read_toml

MANIFEST = "bot.toml"
# The limit for bot.toml and for inline metadata. The TOML parser's memory use grows with the square of a dotted key's
# length.
MAX_CONFIG_CHARACTERS = 8192
_MAX_EXCLUDE_PATTERNS = 100
_METADATA_BLOCK_START, _METADATA_BLOCK_END = re.compile(r"^# /// script\n", re.M), "\n# ///\n"  # As in PEP 723.
_NON_COMMENT_LINE_PATTERN = re.compile(r"^(?!#(?: |$))", re.M)
_TextWithoutNul = Annotated[str, Meta(pattern="^[^\0]*$")]
_ERROR_ADVICE_BY_KEY = {"exclude": 'Give a list, such as ["target", "*.log"]', "protocol": 'Give "msgpack" or "jsonl"'}


class _ManifestKeys(Struct):
    """The keys that a bot.toml may have, with their types and defaults."""

    command: _TextWithoutNul | list[_TextWithoutNul] = ""
    build: _TextWithoutNul | list[_TextWithoutNul] = ""
    protocol: str = "msgpack"
    exclude: _TextWithoutNul | list[_TextWithoutNul] = []


class Manifest(NamedTuple):
    """A parsed bot.toml: the commands that start and build the bot, its protocol format, and the files to exclude."""

    command: list[str]  # Empty if Arena must infer the command from the files.
    build: list[str]
    protocol: WireFormat = "msgpack"
    exclude: tuple[str, ...] = ()


class InlineMetadata(Struct, rename="kebab"):
    """The packages and the Python version that a script declares in its `# /// script` block (PEP 723)."""

    dependencies: list[str] = []
    requires_python: str = ""


def _parse_toml_within_limit(text: str, origin: str) -> dict[str, Any]:
    if len(text) > MAX_CONFIG_CHARACTERS:
        raise BadInputError(f"{origin} is longer than {MAX_CONFIG_CHARACTERS:,} characters, the limit. Shorten it.")
    return read_toml(text, origin)


def read_manifest(text: str, origin: str) -> Manifest:
    """Parse and validate the text of a bot.toml. `origin` names the file in error messages."""
    table = _parse_toml_within_limit(text.replace("\xa0", " "), origin)
    try:
        given = {match_name("key", key, _ManifestKeys.__struct_fields__): value for key, value in table.items()}
        keys = convert({key: value for key, value in given.items() if value}, _ManifestKeys)
        command = shlex.split(keys.command) if isinstance(keys.command, str) else keys.command
        if not command and (keys.build or not given.keys() & {"protocol", "exclude"}):
            raise BadInputError('it needs a command, such as: command = "python bot.py"')
        protocol = convert(match_name("protocol", keys.protocol, get_args(WireFormat)), WireFormat)
    except ValidationError as error:
        advice = next((text for key, text in _ERROR_ADVICE_BY_KEY.items() if f"$.{key}" in str(error)), None)
        raise BadInputError(
            f"{origin}: {error}. {advice or 'Give a command as text, or as a list of words'}."
        ) from None
    except ValueError as error:
        raise BadInputError(f"{origin}: {error}") from None
    exclude = (keys.exclude,) if isinstance(keys.exclude, str) else tuple(keys.exclude)
    if len(exclude) > _MAX_EXCLUDE_PATTERNS:
        raise BadInputError(f"{origin}: `exclude` has more than {_MAX_EXCLUDE_PATTERNS} patterns. Merge some with *.")
    build = ["sh", "-c", keys.build] if keys.build and isinstance(keys.build, str) else list(keys.build)
    return Manifest(command, build, protocol, exclude)


class Excluded:
    """A matcher for the paths that a bot.toml's `exclude` patterns leave out. The syntax is that of .gitignore."""

    def __init__(self, patterns: tuple[str, ...] = (), origin: str = MANIFEST) -> None:
        self._matcher, self._has_negated_patterns = None, any(pattern.startswith("!") for pattern in patterns)
        if patterns:
            from pathspec import GitIgnoreSpec  # Imported here because it is slow, and few bots have patterns.

            lines = [re.sub(r"^(!?)\./", r"\1/", pattern.replace("\\", "/")) for pattern in patterns]
            try:
                self._matcher = GitIgnoreSpec.from_lines(lines, backend="re2")
            except Exception as error:  # pathspec, re and re2 each raise their own exception class.
                raise BadInputError(
                    f"{origin}: `exclude` has a bad pattern ({error}). {_ERROR_ADVICE_BY_KEY['exclude']}."
                ) from None

    def __contains__(self, path: str) -> bool:
        """Return whether a path is excluded. The path of a directory must end in a slash.

        If there is a `!` pattern, no directory is excluded as a whole, because a file in it may be included again.
        """
        if not self._matcher or path.lower() == MANIFEST or (path.endswith("/") and self._has_negated_patterns):
            return False
        return self._matcher.match_file(path.encode(errors="replace").decode())


def read_inline_metadata(script: str, origin: str) -> InlineMetadata:
    """Parse a script's `# /// script` block (PEP 723). Return empty metadata if the script has none.

    The block ends at the last `# ///` line among the consecutive comment lines that follow its start.
    """
    script, blocks, end = script + "\n", [], 0
    while start := _METADATA_BLOCK_START.search(script, end):
        end = after.start() if (after := _NON_COMMENT_LINE_PATTERN.search(script, start.end())) else len(script)
        if (closing := script.rfind(_METADATA_BLOCK_END, start.end(), end)) >= 0:
            blocks.append(script[start.end() : closing + 1])
    if len(blocks) > 1:
        raise BadInputError(f"{origin} appears {len(blocks)} times. Merge the blocks into one.")
    text = re.sub(r"(?m)^# ?", "", blocks[0][: 3 * MAX_CONFIG_CHARACTERS + 3]) if blocks else ""
    try:
        return convert(_parse_toml_within_limit(text, origin), InlineMetadata)
    except ValidationError:
        raise BadInputError(f'{origin}: write it as dependencies = ["numpy"] and requires-python = ">=3.11".') from None
