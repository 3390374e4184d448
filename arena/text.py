"""Text utilities: decoding users' files, escaping untrusted text, and formatting counts, times and sizes."""

import codecs
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from arena.errors import BadInputError

# Control codes, line separators, the marks that reverse the direction of text, and lone surrogates.
_UNSAFE_CHARACTER_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """Decode bytes as UTF-8, UTF-16 or UTF-32, and normalise the line endings.

    Any byte that is invalid in that encoding is read as Windows-1252.
    """
    return data.decode(json.detect_encoding(data), "as-windows-1252").replace("\r\n", "\n").replace("\r", "\n")


def _decode_invalid_bytes_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    stray = error.object[error.start : error.end]
    return "".join(bytes([byte]).decode("windows-1252", "ignore") or chr(byte) for byte in stray), error.end


codecs.register_error("as-windows-1252", _decode_invalid_bytes_as_windows_1252)


def read_text(path: Path) -> str:
    """Read and decode a file that the user named. Raise `BadInputError` if it cannot be read."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from None


def read_limited(path: Path, max_bytes: int, what: str, fix: str) -> str:
    """Read and decode a file that the user named, and raise `BadInputError` if it exceeds a size limit.

    A file that is too large is refused without being read. A pipe is refused once it has supplied too much. In the
    error message, `what` names the kind of file and `fix` is the advice.
    """
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size <= max_bytes and len(data := file.read(max_bytes + 1)) <= max_bytes:
                return decode(data)
    except OSError as error:
        raise unreadable(path, error) from None
    raise BadInputError(f"{path} is over {short_size(max_bytes)}, the limit for {what}. {fix}")


def unreadable(path: Path, error: OSError) -> BadInputError:
    """Return the error to raise for a file that the user named and that cannot be read."""
    fix = "Check its permissions" if isinstance(error, PermissionError) else "Check the path"
    return BadInputError(f"{path}: cannot be read ({(error.strerror or 'unknown cause').lower()}). {fix}.")


def parse_boolean_word(word: str) -> bool | None:
    """Parse a word such as yes, off, t or 0 as a boolean. Return None for any other word."""
    from click.types import BoolParamType

    return BoolParamType.str_to_bool(word) if word.strip() else None  # Click would read an empty word as false.


def name_key(name: str) -> str:
    """Normalise a name for comparison, so that letter case and the encoding of accents make no difference."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def escape_controls(text: str) -> str:
    """Replace control characters, including newlines, with visible escapes, so that text is safe in a terminal."""
    if text.isprintable():
        return text
    return _UNSAFE_CHARACTER_PATTERN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def escape_controls_in_lines(text: str) -> str:
    """Replace control characters with visible escapes, but keep the line breaks and turn tabs into spaces."""
    return "\n".join(escape_controls(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))


def indented(text: str | Iterable[str], prefix: str = "    ") -> list[str]:
    """Return the lines of a text, each with `prefix` in front."""
    lines = text.replace("\r\n", "\n").rstrip("\n").split("\n") if isinstance(text, str) else text
    return [(prefix + line).rstrip(" ") for line in lines]


def counted(number: int, noun: str) -> str:
    """Format a number with a singular or plural noun, as in `1 game` or `2,000 games`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], between: str = ", ", most: int = 8) -> str:
    """Join names into a list for a message, and shorten a long list, as in `a, b, c and 4 more`."""
    return between.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def short_time(seconds: float) -> str:
    """Format a short duration in s, ms or µs, with two or three digits, as in `1.5 s` or `250 ms`."""
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.0009995 else (1e6, "µs")
    return f"{seconds * scale:.{0 if seconds * scale >= 9.95 else 1}f} {unit}"


def long_time(seconds: float) -> str:
    """Format a long duration in seconds, minutes or hours, as in `45 s`, `12 min` or `7 h 05 min`."""
    minutes = round(seconds / 60)
    if seconds < 99.5:
        return f"{max(seconds, 1):.0f} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"


def short_size(size: int) -> str:
    """Format a number of bytes in KB or MB, as in `12 KB` or `100.1 MB`.

    The size is rounded up, so that a size over a limit never looks equal to the limit.
    """
    return f"{-(-size // 1024):,} KB" if size < 2**20 else f"{-(-size * 10 // 2**20) / 10:,.10g} MB"
