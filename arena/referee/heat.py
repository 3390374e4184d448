"""The plain data that goes into a heat and comes out of it."""

from math import inf
from typing import NamedTuple

from msgspec import Struct

from arena.games.ruleset import RulesetSpec
from arena.records import GameRecord, Limits, Program, Role, Script, Seating
from arena.referee.wire import MOST_GAMES


class Keep(Struct, frozen=True):
    """The memory for the idle processes of one machine, and among how many workers it is shared."""

    size: int | None = None  # None is half of what the machine has.
    workers: int = 1


class Heat(Struct, frozen=True, tag=True):
    """One seating playing a run of deals."""

    rules: RulesetSpec
    limits: Limits
    seats: list[Program]
    deals: list[bytes]
    hidden: list[str] = []  # Paths that no bot may read, even if they lie within a runtime's folders.
    # By seat. With roles, processes are kept for later heats, which until a `Release` must differ only in their
    # seats and deals. With none, the processes are fresh, and end with the heat.
    roles: Seating = ()
    keep: Keep = Keep()
    seconds: float = inf  # After this much play it begins no more deals; nor, with roles, after many faults.
    games_at_once: int = MOST_GAMES
    time_moves: bool = False  # Report the seconds of every move.
    scripts: list[Script] = []  # For each deal, if its game follows a record.


class Release(Struct, frozen=True, tag=True):
    """In place of a heat: end the kept processes, or only those of some bots."""

    bots: list[int] | None = None


class SeatReport(Struct):
    """What became of one seat's processes."""

    log: str = ""
    games: int = 0  # How many at once the bot offered to play; 0 if it never said.
    starts: int = 0
    start_seconds: float = 0.0  # What its slowest start was charged.
    seconds: float = 0.0  # Wall time of its turns, with the arena's work on them.
    restart_seconds: float = 0.0  # Of `seconds`, what went to starting it again.
    thinking_seconds: float = 0.0  # Of `seconds`, what the bot itself used or slept.
    move_seconds: list[float] = []


class HeatReport(Struct):
    """The end of a heat, or of a release."""

    seats: list[SeatReport] = []
    start_seconds: float = 0.0  # Wall time that went to starting and ending processes, before and after play.
    play_seconds: float = 0.0
    start_wait: float = 0.0  # Of `start_seconds`, the time in which the worker and its bots waited for a core.
    play_wait: float = 0.0  # The same, of `play_seconds`.
    ended: list[tuple[Role, str]] = []  # The roles that no longer have a kept process, each with the rest of its log.
    crowded: bool = False  # Some of those were ended for want of room.


class HeatResult(NamedTuple):
    records: list[GameRecord]  # In the order of the heat's deals.
    report: HeatReport
