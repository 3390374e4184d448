"""Parsing and formatting of moments. A moment is a date and a time with a time zone, such as a deadline."""

import re
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from arena.errors import BadInputError

_DATE_TIME_PATTERN = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ,]+(\d\d?)((?::\d\d){1,2}(?:\.\d+)?) *(.*))?", re.I | re.ASCII
)
_DATE_TIME_EXAMPLE = '"2027-03-31 23:59 Europe/London", or with UTC or +01:00 as the zone'


def parse_moment(given: object) -> datetime:
    """Parse a date and time. If it has no time zone, use this machine's."""
    moment = given if isinstance(given, datetime) else _parse_date_time_text(str(given).strip())
    if not 1971 < moment.year < 9000:
        raise BadInputError(f"is in the year {moment.year}. Write it like {_DATE_TIME_EXAMPLE}.")
    if not (isinstance(given, datetime) and given.tzinfo) and _is_during_clock_change(moment):
        raise BadInputError(
            f"is when the clocks change, so {moment:%Y-%m-%d %H:%M} comes twice or never. Give an offset in place of a"
            " zone, such as +01:00."
        )
    return moment if moment.tzinfo else moment.astimezone()


def _is_during_clock_change(moment: datetime) -> bool:
    """Return whether this local time occurs twice or never, because the clocks change."""
    return moment.replace(fold=0).timestamp() != moment.replace(fold=1).timestamp()


def _parse_date_time_text(text: str) -> datetime:
    found = _DATE_TIME_PATTERN.fullmatch(text)
    if found and not found[4]:
        raise BadInputError(f'needs a time: does {text} mean the start of that day or its end? Write "{text} 23:59".')
    if found:
        year, month, day, hour, rest, zone = found.groups()
        offset = zone.upper() if re.fullmatch(r"[zZ]|[-+]\d\d(:?\d\d)?", zone) else ""
        try:
            moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}{offset}")
            return (
                moment
                if offset or not zone
                else moment.replace(tzinfo=ZoneInfo(_time_zones_by_lowercase_name()[zone.lower()]))
            )
        except (ValueError, KeyError, OSError):
            pass
    raise BadInputError(f'takes a date and a 24-hour time, such as {_DATE_TIME_EXAMPLE}; not "{text[:80]}".')


@cache
def _time_zones_by_lowercase_name() -> dict[str, str]:
    return {known.lower(): known for known in available_timezones()}


def moment_text(moment: datetime) -> str:
    """Format a date and time with its offset from UTC, as in `2027-03-31 23:59 +01:00`."""
    precision = "auto" if moment.second or moment.microsecond else "minutes"
    return re.sub(r"(?=[-+]\d\d:\d\d$)", " ", moment.isoformat(" ", precision))


def write_moment(moment: datetime) -> str:
    """Format a date and time for storage, with the name of its time zone if it has one, or else with its offset."""
    zone = getattr(moment.tzinfo, "key", None)
    return (
        f"{moment_text(moment.replace(tzinfo=None))} {zone}"
        if zone and not _is_during_clock_change(moment)
        else moment_text(moment)
    )


def iso_time(timestamp: float) -> str:
    """Format a Unix timestamp as ISO 8601 in UTC, as in `2027-03-31T22:59:00+00:00`."""
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")
