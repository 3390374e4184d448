"""The plain data that goes into a heat and comes out of it."""

from typing import Any, Literal

from msgspec import Struct

from arena.games import Ruleset

FaultKind = Literal["start", "crash", "timeout", "illegal", "protocol", "memory"]


class RulesetSpec(Struct, frozen=True):
    """A ruleset as it travels. `game` is what `--game` takes."""

    game: str
    players: int | None
    options: dict[str, Any] = {}

    def load(self) -> Ruleset:
        return Ruleset(self.game, self.players, self.options)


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


class BotProcessError(Exception):
    """A bot's process has failed and cannot go on."""

    def __init__(self, kind: FaultKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message


class BuildError(Exception):
    """A bot cannot be made ready to run. The message, which follows its name, says why and how to mend it."""


class ForkServerError(SystemExit):
    """Ends a worker, with nothing scored. If the arena is still there, it has the heat played again."""
