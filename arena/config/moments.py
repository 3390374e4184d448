"""Reading and writing a moment, such as a deadline."""

import re
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from arena.errors import BadInputError
from arena.hints import setting

_FORM = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ,]+(\d\d?)((?::\d\d){1,2}(?:\.\d+)?) *(.*))?", re.I | re.ASCII
)
_EXAMPLE = '"2027-03-31 23:59 Europe/London", or with UTC or +01:00 as the zone'


def read_moment(keyword: str, given: object) -> datetime | None:
    """It has a zone: that which was given, or else this machine's."""
    if given is None:
        return None
    moment = given if isinstance(given, datetime) else _parsed(setting(keyword), str(given).strip())
    if not 1971 < moment.year < 9000:
        raise BadInputError(f"{setting(keyword)} is in the year {moment.year}. Write it like {_EXAMPLE}.")
    if not (isinstance(given, datetime) and given.tzinfo) and (
        moment.replace(fold=0).timestamp() != moment.replace(fold=1).timestamp()
    ):
        raise BadInputError(
            f"{setting(keyword)}: the clocks change then, so {moment:%Y-%m-%d %H:%M} comes twice or never. Give an"
            " offset in place of a zone, such as +01:00."
        )
    return moment if moment.tzinfo else moment.astimezone()


def _parsed(where: str, text: str) -> datetime:
    found = _FORM.fullmatch(text)
    if found and not found[4]:
        raise BadInputError(f'{where}: does {text} mean the start of that day or its end? Add a time: "{text} 23:59".')
    if found:
        year, month, day, hour, rest, zone = found.groups()
        offset = zone.upper() if re.fullmatch(r"[zZ]|[-+]\d\d(:?\d\d)?", zone) else ""
        try:
            moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}{offset}")
            return moment if offset or not zone else moment.replace(tzinfo=ZoneInfo(_zones()[zone.lower()]))
        except (ValueError, KeyError, OSError):
            pass
    raise BadInputError(f'{where} takes a date and a 24-hour time, such as {_EXAMPLE}; not "{text[:80]}".')


@cache
def _zones() -> dict[str, str]:
    return {known.lower(): known for known in available_timezones()}


def moment_text(moment: datetime) -> str:
    """`2027-03-31 23:59 +01:00`."""
    return re.sub(r"(?=[-+]\d\d:\d\d$)", " ", moment.isoformat(" ", "seconds" if moment.second else "minutes"))


def iso_time(timestamp: float) -> str:
    """`2027-03-31T22:59:00+00:00`."""
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")
