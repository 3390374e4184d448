"""Text from users and bots: reading it however it was saved, and showing it without effect."""

import codecs
import re
import unicodedata
from pathlib import Path

from arena.errors import BadInputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # Before UTF-16, whose mark it begins with.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Control codes, line separators, the marks that reverse the direction of text, and lone surrogates.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """Text with plain newlines, from UTF-8, UTF-16, UTF-32 or, failing those, Windows-1252."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and len(data) > 1 and data[:2].count(0) == 1:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode(encoding or "cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """The text of a file that the user named."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: Path, error: OSError) -> BadInputError:
    """The error for a file that the user named and that cannot be opened."""
    fix = "Check its permissions" if isinstance(error, PermissionError) else "Check the path"
    return BadInputError(f"{path}: cannot be read ({(error.strerror or 'unknown cause').lower()}). {fix}.")


def name_key(name: str) -> str:
    """Names that differ only in letter case, or in how an accent is encoded, are one name."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def escape_controls(text: str) -> str:
    """One line that a terminal shows and does not obey: control codes are spelled out."""
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def escape_controls_in_lines(text: str) -> str:
    """Like `escape_controls`, but line breaks stay and tabs become spaces."""
    return "\n".join(escape_controls(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))


def counted(number: int, noun: str) -> str:
    """`1 game`, `2,000 games`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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
