"""Reading and writing a moment, such as a deadline."""

import re
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from arena.errors import BadInputError

_FORM = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ,]+(\d\d?)((?::\d\d){1,2}(?:\.\d+)?) *(.*))?", re.I | re.ASCII
)
_EXAMPLE = '"2027-03-31 23:59 Europe/London", or with UTC or +01:00 as the zone'


def parse_moment(given: object) -> datetime:
    """Return a time with a zone: the one that was given, or else this machine's."""
    moment = given if isinstance(given, datetime) else _parse_text(str(given).strip())
    if not 1971 < moment.year < 9000:
        raise BadInputError(f"is in the year {moment.year}. Write it like {_EXAMPLE}.")
    if not (isinstance(given, datetime) and given.tzinfo) and _is_ambiguous(moment):
        raise BadInputError(
            f"is when the clocks change, so {moment:%Y-%m-%d %H:%M} comes twice or never. Give an offset in place of a"
            " zone, such as +01:00."
        )
    return moment if moment.tzinfo else moment.astimezone()


def _is_ambiguous(moment: datetime) -> bool:
    return moment.replace(fold=0).timestamp() != moment.replace(fold=1).timestamp()


def _parse_text(text: str) -> datetime:
    found = _FORM.fullmatch(text)
    if found and not found[4]:
        raise BadInputError(f'needs a time: does {text} mean the start of that day or its end? Write "{text} 23:59".')
    if found:
        year, month, day, hour, rest, zone = found.groups()
        offset = zone.upper() if re.fullmatch(r"[zZ]|[-+]\d\d(:?\d\d)?", zone) else ""
        try:
            moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}{offset}")
            return moment if offset or not zone else moment.replace(tzinfo=ZoneInfo(_zones()[zone.lower()]))
        except (ValueError, KeyError, OSError):
            pass
    raise BadInputError(f'takes a date and a 24-hour time, such as {_EXAMPLE}; not "{text[:80]}".')


@cache
def _zones() -> dict[str, str]:
    return {known.lower(): known for known in available_timezones()}


def moment_text(moment: datetime) -> str:
    """Format a time like `2027-03-31 23:59 +01:00`."""
    precision = "auto" if moment.second or moment.microsecond else "minutes"
    return re.sub(r"(?=[-+]\d\d:\d\d$)", " ", moment.isoformat(" ", precision))


def write_moment(moment: datetime) -> str:
    """Format a time like `moment_text`, but with the zone's name if it has one."""
    zone = getattr(moment.tzinfo, "key", None)
    return (
        f"{moment_text(moment.replace(tzinfo=None))} {zone}"
        if zone and not _is_ambiguous(moment)
        else moment_text(moment)
    )


def iso_time(timestamp: float) -> str:
    """Format a timestamp like `2027-03-31T22:59:00+00:00`."""
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")
