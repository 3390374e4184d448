"""The declarations of all settings of a contest or a tournament, and the sets of settings that each command accepts.

To add a setting, declare it in `Settings`. Its help text appears in `--help`, in the starter tournament file and in the
manual, so it must make sense alone.
"""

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

# The sections of the settings. Each value is a heading in --help.
LENGTH, RULES, FIELD, SITE, RATINGS = "How long to play", "The game", "Who plays whom", "The contest", "The ratings"
LIMITS, TRUST, TUNING, MACHINES = "Limits on each bot", "Trust", "Tuning and testing", "Cores and machines"
_declare_size_limit = partial(Setting[int], LIMITS, "SIZE", write=write_size)
_declare_bot_list_setting = partial(Setting[tuple[BotText, ...]], FIELD, "BOT", parse_bots, default=(), repeats=True)
_declare_date_time_setting = partial(Setting[datetime | None], SITE, "TIME", parse_moment, write=write_moment)
_parse_positive_seconds = partial(parse_seconds, may_be_zero=False)


@dataclass(frozen=True)
class Settings:
    """A set of parsed settings, with one attribute for each. Times are in seconds, and sizes are in bytes."""

    # The values that were given, by keyword. Every other setting has its default.
    given: Mapping[str, Any] = field(default_factory=dict)

    game = Setting[str](
        RULES,
        "NAME",
        parse_text,
        '"cover-cover"',
        "The game to play: the name of a built-in or installed game, or the path of a game's .py or .toml file. For a"
        " game from another system, write openspiel:NAME, kaggle:NAME, pettingzoo:MODULE or codingame:FILE.jar.",
        default=DEFAULT_GAME,
    )
    players = Setting[int | None](
        RULES, "N", parse_count, "4", "The number of players in each game. Each game has its own default."
    )
    options = Setting[dict[str, Any]](
        RULES,
        "OPTION=VALUE",
        values.parse_options,
        '{ rules = "advanced" }',
        "Set an option of the game, such as rules=advanced. You can set several. `arena rules` lists the game's"
        " options.",
        default={},
        repeats=True,
        adds=True,
    )
    openings = Setting[int](
        RULES,
        "N",
        partial(parse_count, minimum=0, maximum=10_000),
        "2",
        "Start each game with this many random moves. This adds variety to a game that has no randomness of its own,"
        " such as chess. Games with random openings get a standings table of their own. Default: 0.",
        default=0,
    )

    deals = Setting[int | None](
        LENGTH,
        "N",
        parse_count,
        "250",
        "The number of deals that each table (a group of bots that play together) plays. A deal is one shuffle of the"
        " cards (or one set of random numbers), and is played once for each rotation of the seats. Default: as many as"
        " fit in the time limit or, without a time limit, about 1,000 games for each bot. In a knockout or a Swiss"
        " tournament, the default is 100. A ladder plays the same total as a round-robin, but divides it unevenly.",
    )
    duration = Setting[float | None](
        LENGTH, "TIME", _parse_positive_seconds, '"8h"', "Stop playing after this much time, such as 90s, 10m or 1h30m."
    )
    until = Setting[str | None](
        LENGTH,
        "HH:MM",
        values.parse_time_of_day,
        '"07:00"',
        "Stop playing at this local time of day, such as 07:00. A time that has already passed today means tomorrow.",
    )

    bots = _declare_bot_list_setting(
        '["me.py", "greedy"]',
        "The bots that play. Each is a path, NAME=PATH, a submitted bot's name or a house bot (one that comes with"
        " Arena). Default: all submitted bots.",
    )
    also = _declare_bot_list_setting(
        '["greedy"]',
        "Add a bot to those that would play anyway, such as the house bot greedy for reference. Give a path or a name."
        " You can add several.",
        adds=True,
    )
    top = Setting[int | None](
        FIELD, "N", parse_count, "8", "Let only this many bots play: those that rank highest in the current standings."
    )
    final = Setting[bool | None](
        FIELD,
        "",
        parse_switch,
        "true",
        "Play the tournament as a final. A final is rated on its own games only, and is shown above the overall"
        " standings as the result of the competition.",
        is_stored=False,
    )
    pairing = Setting[str](
        FIELD,
        "NAME",
        partial(values.parse_choice, PAIRINGS),
        '"ladder"',
        "The way to choose who plays whom. In a `round-robin`, all bots meet equally often. In a `gauntlet`, one bot"
        " plays in every game. A `ladder` gives most games to the bots whose ranks are most uncertain. A `knockout`"
        " eliminates bots round by round. In a `swiss` tournament, bots with similar results meet in each round.",
        default=DEFAULT_PAIRING,
    )

    move_time = Setting[float](
        LIMITS,
        "SECONDS",
        _parse_positive_seconds,
        "0.1",
        "The time limit for each move, in seconds or with a unit, such as 0.5 or 50ms.",
        default=DEFAULT_MOVE_TIME,
        game_may_set=True,
    )
    bank = Setting[float | None](
        LIMITS,
        "SECONDS",
        parse_seconds,
        "5",
        "Extra time that a bot may spend in each game on moves that exceed the move time, in seconds or with a unit. A"
        " bot that runs out of it has a timeout, and ranks last in that game. Default: 5 times the move time.",
        game_may_set=True,
    )
    start_time = Setting[float](
        LIMITS,
        "SECONDS",
        _parse_positive_seconds,
        "30",
        "The time limit for a bot's process to start, in seconds or with a unit, such as 30 or 2m.",
        default=10,
        game_may_set=True,
    )
    memory = _declare_size_limit(
        partial(parse_size, minimum="32MB"),
        '"1GB"',
        "The memory limit for each bot, with a unit, such as 256MB or 2GB.",
        default="512MB",
        game_may_set=True,
    )
    bot_size = _declare_size_limit(
        partial(parse_size, maximum="64GB"),
        '"500MB"',
        "The maximum total size of one bot's files, with a unit, such as 500MB.",
        default="100MB",
    )
    packages = Setting[tuple[str, ...] | None](
        LIMITS,
        "NAMES",
        values.parse_names,
        '["numpy"]',
        "The Python packages that bots may use, such as numpy,scipy. `none` allows only those that come with Arena."
        " Default: any package.",
    )

    sandbox = Setting[bool](
        TRUST,
        "on|off",
        parse_switch,
        "false",
        "Run the bots in a sandbox (`on`), which keeps them away from your files and the network, or without one"
        " (`off`). If competitors' bots play, only the flag can turn the sandbox off, and a tournament file cannot.",
        default="on",
        is_stored=False,
    )
    quota = Setting[int](
        TRUST,
        "SIZE",
        parse_size,
        '"5GB"',
        "The disk space that each competitor may use for stored bot versions, builds and packages, with a unit, such"
        " as 5GB.",
        default="2GB",
        write=write_size,
    )
    allow = Setting[tuple[Grant, ...]](
        TRUST,
        "BOT=WHAT",
        parse_grants,
        '["llm=network", "llm=env:API_KEY"]',
        "Give a bot that you trust a permission (a grant) that the sandbox normally denies, such as llm=network. The"
        " grants are `processes` (start other programs), `network`, and `env:NAME` (read that environment variable)."
        " `none` removes the bot's grants. Write * in place of the bot's name for every bot. You can give several.",
        default=(),
        repeats=True,
        adds=True,
    )
    param = Setting[tuple[Param, ...]](
        TUNING,
        "BOT.KEY=VALUE",
        parse_params,
        '["me.depth=3"]',
        "Set a parameter that a bot reads from turn.params, such as me.depth=3. The value is a number, true, false,"
        " JSON or text. You can set several. The same files with other parameters count as another version of the bot.",
        default=(),
        repeats=True,
        adds=True,
    )
    seed = Setting[str | None](
        TUNING,
        "TEXT",
        parse_text,
        '"test"',
        "Any text, from which the deals are derived, so that the same seed gives the same deals again. Use it only for"
        " testing, because a bot could guess the seed and so know the hidden cards.",
        is_stored=False,
    )

    jobs = Setting[int | None](
        MACHINES,
        "N",
        partial(parse_count, maximum=4096),
        "4",
        "The number of worker processes that play games at the same time. Default: one for each CPU core, or fewer"
        " for a referee command that has its own clock.",
    )
    keep = Setting[int | None](
        MACHINES,
        "SIZE",
        partial(parse_size, may_be_zero=True),
        '"8GB"',
        "The memory that idle bot processes may use on each machine, with a unit, such as 8GB. Reusing a process saves"
        " starting the bot again. 0 restarts the bots for each heat (a batch of games). Default: half of the machine's"
        " memory.",
        write=write_size,
    )
    cluster = Setting[str | None](
        MACHINES,
        "ADDRESS",
        parse_text,
        '"scheduler:8786"',
        "Play on several machines, through the scheduler at this address, such as 10.0.0.1:8786. See `arena cluster`."
        " `local` starts a cluster on this machine, to try it out.",
    )
    unsafe_cluster = Setting[bool | None](
        MACHINES,
        "",
        parse_switch,
        "true",
        "Allow a cluster that listens on the network without TLS encryption. Anybody on that network can then run code"
        " on the cluster. This works only as a flag, and is ignored in a tournament file.",
        is_stored=False,
        is_flag_only=True,
    )

    title = Setting[str](
        SITE,
        "TEXT",
        parse_text,
        '"Spring Cup"',
        "The name of the competition, which every page of the web site shows.",
        default="Arena",
    )
    notice = Setting[str | None](
        SITE,
        "TEXT",
        parse_text,
        '"The final is on Friday."',
        "A message to show on every page of the web site, such as an announcement.",
    )
    closes = _declare_date_time_setting(
        '"2027-03-31 23:59 Europe/London"',
        'The deadline after which the server accepts no uploads, such as "2027-03-31 23:59 Europe/London". Without a'
        " time zone, this machine's is used.",
    )
    freeze = _declare_date_time_setting(
        '"2027-03-31 23:59 Europe/London"',
        'Hide from the web site all tournaments that begin after this time, such as "2027-03-31 23:59 Europe/London".'
        " Your terminal still shows them. Without a time zone, this machine's is used.",
    )
    share_game = Setting[bool | None](
        SITE,
        "[on|off]",
        parse_switch,
        "true",
        "`on` lets competitors download the file of a game that you wrote, and lets their bots read it. `off` stops"
        " the site from offering the practice pack (a download for testing bots under the contest's rules), even for a"
        " built-in game. Default: your own game's file stays secret.",
    )
    human_play = Setting[str](
        SITE,
        "house|all|off",
        partial(values.parse_choice, ("house", "all", "off")),
        '"all"',
        "The bots that visitors to the live site may play against: `house` for the bots that come with Arena, `all`"
        " for the entered bots too, or `off` for none. Visitors can play your own game only if you share it.",
        default="house",
    )

    anchor = Setting[tuple[Anchor, ...]](
        RATINGS,
        "NAME=ELO",
        parse_anchors,
        '["random=1000"]',
        "Fix a bot's Elo rating, such as random=1000, and rate the other bots relative to it. If some groups of bots"
        " have never met, give one anchor for each group. Default: the mean rating is 1500.",
        default=(),
        repeats=True,
    )
    rank_by = Setting[RankBy | None](
        RATINGS,
        "place|score",
        partial(values.parse_choice, ("place", "score")),
        '"score"',
        "The way to rank the bots: `place` uses an Elo rating that is computed from their finishing places, and"
        " `score` uses their mean score. Each game has its own default.",
    )
    min_games = Setting[int](
        RATINGS,
        "N",
        partial(parse_count, minimum=0),
        "20",
        "List only the bots that have played at least this many games. The other bots' games still count in the"
        " ratings. Default: 0.",
        default=0,
    )

    @property
    def rules(self) -> RulesetSpec:
        """The game, the number of players, the game's options and the number of random opening moves."""
        return RulesetSpec(self.game, self.players, dict(self.options), self.openings)

    @property
    def limits(self) -> Limits:
        """The time and memory limits on each bot, with the default bank filled in."""
        bank = round(BANK_IN_MOVES * self.move_time, 9) if self.bank is None else self.bank
        return Limits(self.move_time, bank, self.start_time, self.memory, self.sandbox)

    @property
    def challengers(self) -> list[BotText]:
        """The bots that are named by a pairing's own settings, such as `--challenger`."""
        lists = (own for key, own in self.given.items() if SETTINGS[key].pairing and isinstance(own, tuple))
        return [bot for own in lists for bot in own]

    def deadline(self, now: datetime) -> float | None:
        """Return the timestamp at which play must stop: the earlier of `duration` and `until`, or None for neither.

        `now` is the local time.
        """
        ends = [now.timestamp() + self.duration] if self.duration else []
        if self.until:
            end = datetime.fromisoformat(f"{now.date()}T{self.until}")
            ends.append((end if end > now else end + timedelta(days=1)).timestamp())
        return min(ends, default=None)

    def is_closed(self) -> bool:
        """Return whether the deadline for uploads has passed."""
        return self.closes is not None and time.time() > self.closes.timestamp()

    def is_frozen(self) -> bool:
        """Return whether the freeze has begun, so that the site hides new tournaments."""
        return self.freeze is not None and time.time() > self.freeze.timestamp()

    def only(self, keywords: Collection[str]) -> "Settings":
        """Return a copy that has only the settings with these keywords."""
        return Settings({keyword: value for keyword, value in self.given.items() if keyword in keywords})

    def without(self, keywords: Collection[str]) -> "Settings":
        """Return a copy in which the settings with these keywords have their defaults again."""
        return self.only(self.given.keys() - set(keywords))

    def __or__(self, other: "Settings") -> "Settings":
        return Settings({**self.given, **other.given})

    def with_flags(self, flags: "Settings") -> "Settings":
        """Return these settings overridden by a command's flags. A flag such as `--allow` adds to the earlier value."""
        both = (keyword for keyword in flags.given if keyword in self.given and SETTINGS[keyword].adds)
        return self | flags | Settings({one: values.combine(self.given[one], flags.given[one]) for one in both})


SETTINGS: dict[str, Setting[Any]] = {name: one for name, one in vars(Settings).items() if isinstance(one, Setting)}
for _pairing_name, (_, _pairing_options) in PAIRINGS.items():
    for _option_keyword, _option_metavar, _option_example, _option_help in _pairing_options:
        _declare_pairing_option: Any = (
            partial(_declare_bot_list_setting, adds=True)
            if _option_metavar == "BOT"
            else partial(Setting, FIELD, _option_metavar, parse_count)
        )
        SETTINGS[_option_keyword] = _declare_pairing_option(
            _option_example,
            f"With --pairing {_pairing_name}: {_option_help}",
            pairing=_pairing_name,
            keyword=_option_keyword,
        )


def keywords_in(*sections: str) -> set[str]:
    """Return the keywords of all settings in these sections."""
    return {keyword for keyword, one in SETTINGS.items() if one.section in sections}


# The settings that each command takes as flags, and each Python call as keywords.
RULES_AND_LIMITS = keywords_in(RULES, LIMITS)  # The conditions that a competitor writes a bot for.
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
