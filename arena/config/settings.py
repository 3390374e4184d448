"""Every setting of a contest or a tournament. To add one, declare it in `Settings`, and use it."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from arena.config import values
from arena.config.declaration import Setting
from arena.config.moments import parse_moment, write_moment
from arena.config.per_bot import Anchor, Grant, Param, parse_anchors, parse_grants, parse_params
from arena.config.values import BotText, parse_bots, parse_count, parse_switch, parse_text
from arena.games.registry import DEFAULT_GAME
from arena.games.ruleset import RulesetSpec
from arena.pairing.registry import DEFAULT_PAIRING, PAIRINGS
from arena.records import BANK_IN_MOVES, DEFAULT_MOVE_TIME, Limits, RankBy
from arena.units import parse_seconds, parse_size, write_size

LENGTH, RULES, FIELD, SITE, RATINGS = "How long to play", "The game", "Who plays whom", "The contest", "The ratings"
LIMITS, TRUST, TUNING, MACHINES = "Limits on each bot", "Trust", "Tuning and testing", "Cores and machines"
_Size = partial(Setting[int], LIMITS, "SIZE", write=write_size)
_Bots = partial(Setting[tuple[BotText, ...]], FIELD, "BOT", parse_bots, default=(), repeats=True)
_Moment = partial(Setting[datetime | None], SITE, "TIME", parse_moment, write=write_moment)
_seconds_above_zero = partial(parse_seconds, may_be_zero=False)


@dataclass(frozen=True)
class Settings:
    """A set of parsed settings. Times are in seconds, and sizes are in bytes."""

    given: Mapping[str, Any] = field(default_factory=dict)  # By keyword. Every other setting has its default.

    game = Setting[str](
        RULES,
        "NAME",
        parse_text,
        '"cover-cover"',
        "A game's name, its .py or .toml file, openspiel:NAME, kaggle:NAME, pettingzoo:MODULE or codingame:FILE.jar.",
        default=DEFAULT_GAME,
    )
    players = Setting[int | None](RULES, "N", parse_count, "4", "Seats at each table. Each game has its own default.")
    options = Setting[dict[str, Any]](
        RULES,
        "OPTION=VALUE",
        values.parse_options,
        '{ rules = "advanced" }',
        "Change an option of the game; `arena rules` lists them.",
        default={},
        repeats=True,
        adds=True,
    )
    openings = Setting[int](
        RULES,
        "N",
        partial(parse_count, least=0, most=10_000),
        "2",
        "Make the first N decisions of each deal at random, for a game without luck. Such games are rated apart.",
        default=0,
    )

    deals = Setting[int | None](
        LENGTH, "N", parse_count, "250", "Deals for each table. Default: until the deadline, or 1,000 games a bot."
    )
    duration = Setting[float | None](LENGTH, "TIME", _seconds_above_zero, '"8h"', "Stop after this long, such as 10m.")
    until = Setting[str | None](LENGTH, "HH:MM", values.parse_time_of_day, '"07:00"', "Stop at this local time.")

    bots = _Bots(
        '["me.py", "greedy"]', "The field: paths, NAME=PATH, submitted names or house bots. Default: all submitted."
    )
    also = _Bots('["greedy"]', "Add a bot to the field.", adds=True)
    top = Setting[int | None](FIELD, "N", parse_count, "8", "Play only the best N of the field, by the standings.")
    final = Setting[bool | None](
        FIELD, "", parse_switch, "true", "Rate this tournament apart, and show it as the result.", is_stored=False
    )
    pairing = Setting[str](
        FIELD,
        "NAME",
        partial(values.parse_choice, PAIRINGS),
        '"ladder"',
        f"Who plays whom: {', '.join(PAIRINGS)}.",
        default=DEFAULT_PAIRING,
    )

    move_time = Setting[float](
        LIMITS,
        "SECONDS",
        _seconds_above_zero,
        "0.1",
        "Time for each move.",
        default=DEFAULT_MOVE_TIME,
        game_may_set=True,
    )
    bank = Setting[float | None](
        LIMITS,
        "SECONDS",
        parse_seconds,
        "5",
        "Extra time that a bot may use in each game. Default: 5 move times.",
        game_may_set=True,
    )
    start_time = Setting[float](
        LIMITS, "SECONDS", _seconds_above_zero, "30", "Time for a bot to start.", default=10, game_may_set=True
    )
    memory = _Size(
        partial(parse_size, least="32MB"), '"1GB"', "Memory for each bot.", default="512MB", game_may_set=True
    )
    bot_size = _Size(
        partial(parse_size, most="64GB"), '"500MB"', "The most that a bot's files may hold.", default="100MB"
    )
    packages = Setting[tuple[str, ...] | None](
        LIMITS, "NAMES", values.parse_names, '["numpy"]', "The only Python packages that bots may use. Default: any."
    )

    sandbox = Setting[bool](
        TRUST,
        "on|off",
        parse_switch,
        "false",
        "Confine the bots. For competitors' bots, only the flag can turn this off, and a file cannot.",
        default="on",
        is_stored=False,
    )
    quota = Setting[int](
        TRUST,
        "SIZE",
        parse_size,
        '"5GB"',
        "Disk space for one competitor's stored versions, builds and packages.",
        default="2GB",
        write=write_size,
    )
    allow = Setting[tuple[Grant, ...]](
        TRUST,
        "BOT=WHAT",
        parse_grants,
        '["llm=network", "llm=env:API_KEY"]',
        "Grant processes, network or env:NAME to a bot that you trust; * is every bot. `none` takes its grants away.",
        default=(),
        repeats=True,
        adds=True,
    )
    param = Setting[tuple[Param, ...]](
        TUNING,
        "BOT.KEY=VALUE",
        parse_params,
        '["me.depth=3"]',
        "Give a bot a value, which it reads in turn.params. Other params make another version.",
        default=(),
        repeats=True,
        adds=True,
    )
    seed = Setting[str | None](
        TUNING, "TEXT", parse_text, '"test"', "Repeat the same deals. For tests: a bot could guess it.", is_stored=False
    )

    jobs = Setting[int | None](
        MACHINES, "N", partial(parse_count, most=4096), "4", "Worker processes. Default: one for each core."
    )
    keep = Setting[int | None](
        MACHINES,
        "SIZE",
        partial(parse_size, may_be_zero=True),
        '"8GB"',
        "Memory for idle bot processes on each machine; 0 starts them afresh for each heat. Default: half of it.",
        write=write_size,
    )
    cluster = Setting[str | None](
        MACHINES, "ADDRESS", parse_text, '"scheduler:8786"', "Play on a Dask cluster; `local` starts one here."
    )
    unsafe_cluster = Setting[bool | None](
        MACHINES,
        "",
        parse_switch,
        "true",
        "Allow a cluster that is on the network without TLS. This counts only as a flag, never in a file.",
        is_stored=False,
    )

    title = Setting[str](SITE, "TEXT", parse_text, '"Spring Cup"', "The name on every page.", default="Arena")
    notice = Setting[str | None](SITE, "TEXT", parse_text, '"The final is on Friday."', "A message on every page.")
    closes = _Moment('"2027-03-31 23:59 Europe/London"', "The deadline for uploads: a date, a time and perhaps a zone.")
    freeze = _Moment('"2027-03-31 23:59 Europe/London"', "The site shows no tournament that began after this time.")
    share_game = Setting[bool | None](
        SITE,
        "[on|off]",
        parse_switch,
        "true",
        "Let competitors download your own game's file, and let their bots read it. `off` offers no practice pack.",
    )
    human_play = Setting[str](
        SITE,
        "house|all|off",
        partial(values.parse_choice, ("house", "all", "off")),
        '"all"',
        "Whom visitors to the live site may play: the house bots, all entered bots too, or nobody.",
        default="house",
    )

    anchor = Setting[tuple[Anchor, ...]](
        RATINGS,
        "NAME=ELO",
        parse_anchors,
        '["random=1000"]',
        "Fix a bot's rating, in place of a mean of 1500. Repeat it for groups that never met.",
        default=(),
        repeats=True,
    )
    rank_by = Setting[RankBy | None](
        RATINGS,
        "place|score",
        partial(values.parse_choice, ("place", "score")),
        '"score"',
        "Rank by Elo from the places, or by mean score. Default: as the game says.",
    )
    min_games = Setting[int](
        RATINGS, "N", partial(parse_count, least=0), "20", "List only bots with N games or more.", default=0
    )

    @property
    def rules(self) -> RulesetSpec:
        return RulesetSpec(self.game, self.players, dict(self.options), self.openings)

    @property
    def limits(self) -> Limits:
        bank = round(BANK_IN_MOVES * self.move_time, 9) if self.bank is None else self.bank
        return Limits(self.move_time, bank, self.start_time, self.memory, self.sandbox)

    @property
    def challengers(self) -> list[BotText]:
        """The bots that a pairing's own options name, such as --challenger."""
        lists = (own for key, own in self.given.items() if SETTINGS[key].pairing and isinstance(own, tuple))
        return [bot for own in lists for bot in own]

    def deadline(self, now: datetime) -> float | None:
        """Return the earlier of `duration` and `until`, as a timestamp. `now` is local time."""
        ends = [now.timestamp() + self.duration] if self.duration else []
        if self.until:
            end = datetime.fromisoformat(f"{now.date()}T{self.until}")
            ends.append((end if end > now else end + timedelta(days=1)).timestamp())
        return min(ends, default=None)

    def is_closed(self) -> bool:
        """Return whether the deadline for uploads has passed."""
        return self.closes is not None and time.time() > self.closes.timestamp()

    def is_frozen(self) -> bool:
        return self.freeze is not None and time.time() > self.freeze.timestamp()

    def only(self, keywords: Collection[str]) -> "Settings":
        return Settings({keyword: value for keyword, value in self.given.items() if keyword in keywords})

    def without(self, keywords: Collection[str]) -> "Settings":
        return self.only(self.given.keys() - set(keywords))

    def __or__(self, other: "Settings") -> "Settings":
        return Settings({**self.given, **other.given})

    def with_flags(self, flags: "Settings") -> "Settings":
        """Override these settings with flags. A flag such as --allow adds to the earlier value."""
        both = (keyword for keyword in flags.given if keyword in self.given and SETTINGS[keyword].adds)
        return self | flags | Settings({one: values.combine(self.given[one], flags.given[one]) for one in both})


SETTINGS: dict[str, Setting[Any]] = {name: one for name, one in vars(Settings).items() if isinstance(one, Setting)}
for _name, (_, _options) in PAIRINGS.items():
    for _keyword, _metavar, _example, _help in _options:
        _declare: Any = (
            partial(_Bots, adds=True) if _metavar == "BOT" else partial(Setting, FIELD, _metavar, parse_count)
        )
        SETTINGS[_keyword] = _declare(_example, f"With --pairing {_name}: {_help}", pairing=_name, keyword=_keyword)


def keywords_in(*sections: str) -> set[str]:
    return {keyword for keyword, one in SETTINGS.items() if one.section in sections}


# The settings that each command takes as flags, and each Python call as keywords.
RULES_AND_LIMITS = keywords_in(RULES, LIMITS)  # What a competitor writes a bot for.
FOR_CHECK = keywords_in(RULES, LIMITS, TRUST, TUNING)
FOR_SUBMIT = FOR_CHECK - {"seed"}
FOR_COMPARE = FOR_CHECK | keywords_in(LENGTH, MACHINES) - {"cluster", "unsafe_cluster", "until"}
FOR_TUNE = FOR_COMPARE | {"cluster", "unsafe_cluster"}
FOR_REVIEW = FOR_CHECK - keywords_in(RULES) | {"duration", "jobs", "keep"}
FOR_RUN = FOR_CHECK | keywords_in(LENGTH, FIELD, MACHINES) - {"bots"}
FOR_GAMES = keywords_in(RULES) | {"move_time", "bank"}
FOR_STANDINGS = FOR_GAMES | keywords_in(RATINGS)
FOR_RATE = {"anchor", "min_games"}
FOR_PUBLISH = keywords_in(SITE, RATINGS) - {"human_play"}
FOR_SERVE = RULES_AND_LIMITS | keywords_in(SITE, RATINGS, TRUST) | {"jobs", "keep"}
FOR_CONTEST = {keyword for keyword, one in SETTINGS.items() if one.is_stored}
