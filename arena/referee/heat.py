"""The plain data that goes into a heat and comes out of it."""

from typing import NamedTuple

from msgspec import Struct

from arena.games.ruleset import RulesetSpec
from arena.records import FaultTally, GameRecord, Limits, Program


class Heat(Struct, frozen=True):
    """One seating playing a run of deals, on fresh processes."""

    rules: RulesetSpec
    limits: Limits
    seats: list[Program]
    deals: list[bytes]
    hidden: list[str] = []  # Paths that no bot may read, even if they lie within a runtime's folders.
    tallies: list[FaultTally] = []  # By seat. If given, the heat ends as soon as a bot keeps failing.
    games_at_once: int = 256  # However many the bots offer to play.
    time_moves: bool = False  # Report the seconds of every move.


class SeatReport(Struct):
    """What became of one seat's processes."""

    log: str = ""
    games: int = 0  # How many at once the bot offered to play; 0 if it never said.
    start_seconds: float = 0.0
    move_seconds: list[float] = []
    keeps_failing: bool = False


class HeatReport(Struct):
    """The end of a heat."""

    seats: list[SeatReport]
    start_seconds: float  # Wall time that went to starting and ending processes.
    play_seconds: float


class HeatResult(NamedTuple):
    records: list[GameRecord]  # In the order of the heat's deals.
    report: HeatReport
