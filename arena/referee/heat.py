"""The plain data that goes into a heat and comes out of it."""

from math import inf
from typing import NamedTuple

from msgspec import Struct

from arena.games.ruleset import RulesetSpec
from arena.records import GameRecord, Limits, Program, Role, Script, Seating
from arena.referee.bot_protocol import MAX_GAMES_AT_ONCE


class Keep(Struct, frozen=True):
    """The memory budget for one machine's idle bot processes, and the number of workers that share it."""

    size: int | None = None  # In bytes. None means half of the machine's memory.
    workers: int = 1


class Heat(Struct, frozen=True, tag=True):
    """A unit of work for a worker: one seating of bots, and the deals that it must play."""

    rules: RulesetSpec
    limits: Limits
    seats: list[Program]
    deals: list[bytes]
    hidden: list[str] = []  # Paths that no bot may read, even if they are inside a runtime's directories.
    # The role of each seat. If roles are given, the processes are kept for later heats. Until a `Release`, those heats
    # must differ only in their seats and deals. Without roles, the processes start and end with the heat.
    roles: Seating = ()
    keep: Keep = Keep()
    # No more deals begin after this much play. With roles, a streak of faults has the same effect.
    seconds: float = inf
    games_at_once: int = MAX_GAMES_AT_ONCE
    time_moves: bool = False  # Report the seconds of every move.
    scripts: list[Script] = []  # A script for each deal, if the games follow recorded games.


class Release(Struct, frozen=True, tag=True):
    """An order to a worker to end its idle bot processes: all of them, or only those of `bots`."""

    bots: list[int] | None = None


class SeatReport(Struct):
    """The log, number of starts and timings of one seat's processes in a heat."""

    log: str = ""
    games: int = 0  # The number of games that the bot offered to play at once, or 0 if it never became ready.
    starts: int = 0
    start_seconds: float = 0.0  # The time that was charged for its slowest start.
    seconds: float = 0.0  # The wall time of its turns, including Arena's work on them.
    restart_seconds: float = 0.0  # The part of `seconds` that was spent restarting the bot.
    thinking_seconds: float = 0.0  # The part of `seconds` in which the bot itself ran or slept.
    move_seconds: list[float] = []


class HeatReport(Struct):
    """A worker's report at the end of a heat or a release: where the time went, and which processes were ended."""

    seats: list[SeatReport] = []
    start_seconds: float = 0.0  # The wall time spent starting and ending processes, before and after play.
    play_seconds: float = 0.0
    start_wait: float = 0.0  # The part of `start_seconds` in which the worker and its bots waited for a core.
    play_wait: float = 0.0  # The part of `play_seconds` in which they waited for a core.
    ended: list[tuple[Role, str]] = []  # The roles that no longer have a kept process, each with the rest of its log.
    crowded: bool = False  # Some of those processes were ended because there was no room to keep them.


class HeatResult(NamedTuple):
    """All the game records of a finished heat, with its report."""

    records: list[GameRecord]  # In the order of the heat's deals.
    report: HeatReport
