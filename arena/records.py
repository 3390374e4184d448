"""Plain records that cross folders."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

FaultKind = Literal["start", "crash", "timeout", "illegal", "protocol", "memory"]
Verdict = Literal["stronger", "weaker", "equal", "undecided"]
Circle = tuple[int, ...]  # Bots in order round a table. Each of its rotations is a seating.


class Limits(Struct, frozen=True):
    """What a bot may use: seconds, and bytes of memory."""

    move_time: float
    bank: float
    start_time: float
    memory: int
    sandbox: bool = True


class Program(Struct, frozen=True):
    """A bot, ready to run."""

    folder: str
    command: list[str]  # `python SCRIPT.py` means the arena's own Python.
    packages: str = ""  # A folder of Python packages that the bot declared.


class FaultTally(Struct):
    """A bot's games in a tournament so far, and in how many of them it had a fault."""

    games: int = 0
    faults: int = 0

    @property
    def keeps_failing(self) -> bool:
        return self.faults >= 10 and self.faults * 2 > self.games


class Fault(Struct, frozen=True, array_like=True):
    """A bot's failure in one game. `turn` counts the game's decisions, by all seats, from 1."""

    seat: int
    kind: FaultKind
    turn: int
    message: str


class GameRecord(Struct, array_like=True):
    """A finished game. Its lists are in seat order."""

    index: int  # Its place in the heat's deals.
    moves: bytes
    scores: list[float]
    ranks: list[int]
    decisions: list[int]
    seconds: list[float]
    stats: dict[str, Any]
    faults: list[Fault]
    logs: list[tuple[int, int, str]]  # What bots printed: (turn, seat, text).


class Assignment(NamedTuple):
    """A heat, as the schedule sees it."""

    stage: int
    table: int
    circle: Circle  # Places in the tournament's field.
    rotation: int
    numbers: list[int]  # Of the table's deals.

    @property
    def seating(self) -> Circle:
        return self.circle[self.rotation :] + self.circle[: self.rotation]


class FinishedGame(NamedTuple):
    """A record, with its place in the tournament."""

    heat: Assignment
    deal: bytes
    record: GameRecord
