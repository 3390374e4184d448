"""Every setting of a tournament. The flags, the keys of the file and the starter file all come from here."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple


class Setting(NamedTuple):
    key: str
    metavar: str
    parse: Callable[[Any], Any]  # Takes text or a TOML value. Its ValueError says what is wanted.
    default: str | None
    example: str  # As TOML.
    help: str


def _text(value: Any) -> str:
    if isinstance(value, bool | list | dict) or not str(value).strip():
        raise ValueError("some text")
    return str(value).strip()


def _count(value: Any, most: int = 10**9) -> int:
    text = re.sub(r"[_,](?=\d{3}\b)", "", str(value).strip())
    if not re.fullmatch(r"\d{1,10}", text) or not 1 <= int(text) <= most:
        raise ValueError(f"a whole number from 1 to {most:,}")
    return int(text)


def _seconds(value: Any) -> float:
    units = {"ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
    units |= {"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
    text = str(value).lower().replace(" ", "")
    parts = re.findall(r"(\d{1,9}(?:\.\d+)?|\.\d+)([a-z]*)", text)
    names = [unit if unit in units else unit.removesuffix("s") or "s" for _, unit in parts]
    bare_tail = len(parts) > 1 and not all(unit for _, unit in parts)  # 1h30 could mean minutes or seconds.
    if not parts or "".join(map("".join, parts)) != text or not set(names) <= units.keys() or bare_tail:
        raise ValueError("a time, such as 0.5, 50ms, 90s, 10m or 1h30m")
    seconds = float(sum(float(number) * units[name] for (number, _), name in zip(parts, names, strict=True)))
    if seconds > 366 * 86400:
        raise ValueError("a time of a year or less")
    return seconds


def _some_seconds(value: Any) -> float:
    if (seconds := _seconds(value)) <= 0:
        raise ValueError("a time above zero")
    return seconds


def _size(value: Any) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])i?)?b?", str(value).strip().lower())
    size = int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else 0
    if not 32 * 2**20 <= size <= 2**44:
        raise ValueError("a size of 32MB or more, with its unit, such as 512MB or 2GB")
    return size


def _time_of_day(value: Any) -> str:
    match = re.fullmatch(r"(\d{1,2})(?:[:.](\d\d)(?::(\d\d))?)? ?([ap]m)?", str(value).strip().lower())
    if match and (match[2] or match[4]):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if hour <= (12 if match[4] else 23) and minute < 60 and second < 60:
            hour = hour % 12 + 12 * (match[4] == "pm") if match[4] else hour
            return f"{hour:02}:{minute:02}:{second:02}"
    raise ValueError("a time of day, such as 07:00")


def _switch(value: Any) -> bool:
    truth = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
    if (word := str(value).strip().lower()) not in truth:
        raise ValueError("on or off")
    return truth[word]


def _names(value: Any) -> list[str]:
    names = value if isinstance(value, list) else re.findall(r"[^,\s]+", str(value))
    if not isinstance(value, list | str) or not all(isinstance(name, str) for name in names):
        raise ValueError('a list of names, such as ["numpy", "scipy"]')
    return names


_ALL = (
    Setting(
        "game", "NAME", _text, "cover-your-assets", '"cover-cover"', "The game: a name, a .py file, or openspiel:NAME."
    ),
    Setting("players", "N", _count, None, "4", "Seats at each table. Each game has its own default."),
    Setting(
        "deals",
        "N",
        _count,
        None,
        "250",
        "Deals for each table. Default: until the deadline, or about 1,000 games for each bot.",
    ),
    Setting("for", "TIME", _some_seconds, None, '"8h"', "Stop after this long, such as 10m or 8h."),
    Setting("until", "HH:MM", _time_of_day, None, '"07:00"', "Stop at this local time."),
    Setting("seed", "TEXT", _text, None, '"test"', "Repeat the same deals. For testing only: a bot could guess it."),
    Setting("move-time", "SECONDS", _some_seconds, "1", "0.1", "Time for each move."),
    Setting(
        "bank",
        "SECONDS",
        _seconds,
        None,
        "5",
        "Time that a bot may spend beyond the move time in each game. Default: 5 move times.",
    ),
    Setting("start-time", "SECONDS", _some_seconds, "10", "30", "Time for a bot to start."),
    Setting("memory", "SIZE", _size, "512MB", '"1GB"', "Memory for each bot."),
    Setting(
        "sandbox", "on|off", _switch, "on", "false", "Confine the bots. Switch it off only for bots that you trust."
    ),
    Setting(
        "packages", "NAMES", _names, None, '["numpy"]', "The only Python packages that bots may declare. Default: any."
    ),
    Setting("jobs", "N", lambda value: _count(value, 4096), None, "4", "Worker processes. Default: one for each core."),
    Setting(
        "cluster", "ADDRESS", _text, None, '"tcp://scheduler:8786"', "Play on a Dask cluster; `local` starts one here."
    ),
)
SETTINGS = {setting.key: setting for setting in _ALL}
RULES = ("game", "players")
LIMITS = ("move-time", "bank", "start-time", "memory", "sandbox")
BOTS_HELP = "The field: paths (from this file), NAME=PATH, submitted names or house bots. Default: every submitted bot."
SET_HELP = "Change an option of the game; `arena rules` lists them."


def starter_file() -> str:
    """A tournament file with every key, explained and commented out."""
    lines = [
        "# A tournament for Arena. Play it with: arena run FILE.toml",
        "# A flag overrides the key of its name.",
        "",
    ]
    lines += [f"# {BOTS_HELP}", '# bots = ["random", "greedy", "tactician"]', ""]
    for setting in _ALL:
        default = f" Default: {setting.default}." if setting.default else ""
        lines += [f"# {setting.help}{default}", f"# {setting.key} = {setting.example}", ""]
    return "\n".join([*lines, f"# {SET_HELP}", "[set]", '# rules = "advanced"', ""])
