"""Text from users and bots: reading it however it was saved, and showing it without effect."""

import codecs
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from arena.errors import BadInputError

# Control codes, line separators, the marks that reverse the direction of text, and lone surrogates.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """Return text with plain newlines, from UTF-8, UTF-16 or UTF-32. Any byte that does not fit is Windows-1252."""
    return data.decode(json.detect_encoding(data), "as-windows-1252").replace("\r\n", "\n").replace("\r", "\n")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    stray = error.object[error.start : error.end]
    return "".join(bytes([byte]).decode("windows-1252", "ignore") or chr(byte) for byte in stray), error.end


codecs.register_error("as-windows-1252", _as_windows_1252)


def read_text(path: Path) -> str:
    """The text of a file that the user named."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from None


def read_limited(path: Path, most_bytes: int, what: str, fix: str) -> str:
    """`read_text`, but a larger file is refused at once, and a pipe once it has given so much."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size <= most_bytes and len(data := file.read(most_bytes + 1)) <= most_bytes:
                return decode(data)
    except OSError as error:
        raise unreadable(path, error) from None
    raise BadInputError(f"{path} is over {short_size(most_bytes)}, the limit for {what}. {fix}")


def unreadable(path: Path, error: OSError) -> BadInputError:
    """The error for a file that the user named and that cannot be opened."""
    fix = "Check its permissions" if isinstance(error, PermissionError) else "Check the path"
    return BadInputError(f"{path}: cannot be read ({(error.strerror or 'unknown cause').lower()}). {fix}.")


def truth(word: str) -> bool | None:
    """What a word such as yes, off, t or 0 means, or None if it is no such word."""
    from click.types import BoolParamType

    return BoolParamType.str_to_bool(word) if word.strip() else None  # To click, nothing means false.


def name_key(name: str) -> str:
    """Names that differ only in letter case, or in how an accent is encoded, are one name."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def escape_controls(text: str) -> str:
    """One line that a terminal shows and does not obey: control codes are spelled out."""
    if text.isprintable():
        return text
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def escape_controls_in_lines(text: str) -> str:
    """Like `escape_controls`, but line breaks stay and tabs become spaces."""
    return "\n".join(escape_controls(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))


def indented(text: str | Iterable[str], prefix: str = "    ") -> list[str]:
    lines = text.replace("\r\n", "\n").rstrip("\n").split("\n") if isinstance(text, str) else text
    return [(prefix + line).rstrip(" ") for line in lines]


def counted(number: int, noun: str) -> str:
    """`1 game`, `2,000 games`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], between: str = ", ", most: int = 8) -> str:
    """`a, b, c and 4 more`."""
    return between.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def short_time(seconds: float) -> str:
    """Three figures at most, in the unit that suits."""
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.0009995 else (1e6, "µs")
    return f"{seconds * scale:.{0 if seconds * scale >= 9.95 else 1}f} {unit}"


def long_time(seconds: float) -> str:
    """`45 s`, `12 min`, `7 h 05 min`."""
    minutes = round(seconds / 60)
    if seconds < 99.5:
        return f"{max(seconds, 1):.0f} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02} min"


def short_size(size: int) -> str:
    """`12 KB`, `100 MB`, `100.1 MB`. It is rounded up, so that what is over a limit never looks equal to it."""
    return f"{-(-size // 1024):,} KB" if size < 2**20 else f"{-(-size * 10 // 2**20) / 10:,.10g} MB"
