"""Plain records that cross folders."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Struct

T = TypeVar("T")
FaultKind = Literal["start", "crash", "timeout", "illegal", "protocol", "memory"]
Verdict = Literal["stronger", "weaker", "equal", "undecided"]
WireFormat = Literal["msgpack", "jsonl"]
RankBy = Literal["place", "score"]
Sides = tuple[tuple[int, ...], ...]  # The seats of each team, rising. Without teams, each seat is a side.
Circle = tuple[int, ...]  # Bots in order round a table, one for each side. Each of its rotations is a seating.
CONTINUOUS = "continuous"  # The name of the pairing in the tournaments that `arena serve --continuous` plays.
DEFAULT_MOVE_TIME, BANK_IN_MOVES = 1, 5
REFEREES_MOVE_TIME = 0  # As a move time: the game's referee says how long each turn may take.


def each_for_itself(players: int) -> Sides:
    return tuple((seat,) for seat in range(players))


def by_seat(by_side: Sequence[T], sides: Sides) -> list[T]:
    """Expand a list with one item for each side to a list with one item for each seat."""
    held = {seat: one for one, side in zip(by_side, sides, strict=True) for seat in side}
    return [held[seat] for seat in range(len(held))]


LOG_CUT = "[no more of this game's log is kept]"  # It ends the last print that is kept of a seat.


class Limits(Struct, frozen=True):
    """What a bot may use: seconds, and bytes of memory."""

    move_time: float
    bank: float
    start_time: float
    memory: int
    sandbox: bool = True


class Grants(Struct, frozen=True):
    """What the organiser has opened for one bot."""

    processes: bool = False
    network: bool = False
    variables: tuple[str, ...] = ()  # Only their names. A value is read on the machine that starts the bot.

    @classmethod
    def from_words(cls, words: Collection[str]) -> "Grants":
        """Read words as --allow takes them: processes, network and env:NAME."""
        variables = sorted(word.removeprefix("env:") for word in words if word.startswith("env:"))
        return cls("processes" in words, "network" in words, tuple(variables))


def sandbox_warnings(is_on: bool, missing: Mapping[str, str]) -> list[str]:
    """Describe the gaps in a sandbox. `missing` maps what a protection prevents to why the machine lacks it."""
    if not is_on:
        return ["The sandbox is off: bots can do whatever the organiser can."]
    return [f"Nothing stops a bot from {action}: {reason}." for action, reason in missing.items()]


class Program(Struct, frozen=True):
    """A bot, ready to run."""

    folder: str
    command: list[str]  # `python SCRIPT.py` means the arena's own Python.
    packages: str = ""  # A folder of Python packages that the bot declared.
    listed: bool = False  # Both folders are the files of listed ones, as in listing.py.
    protocol: WireFormat = "msgpack"
    params: dict[str, Any] = {}
    grants: Grants = Grants()
    sees_game: bool = True  # It may read a game's file, and the code of installed games.
    allowed_packages: tuple[str, ...] | None = None  # Of those beside Arena, the only ones that it may import.


class Fault(Struct, frozen=True, array_like=True):
    """A bot's failure in one game. `turn` counts the game's decisions, by all seats, from 1."""

    seat: int
    kind: FaultKind
    turn: int
    message: str


class ReplayFile(Struct, frozen=True, array_like=True):
    """What a referee wrote of one game, for the game's own viewer."""

    suffix: str
    size: int
    compressed: bytes  # With zlib.


class Branch(Struct, frozen=True, array_like=True):
    """The turn at which a scripted game leaves its record. The bots play on from there."""

    turn: int
    choice: int | bytes | None  # What to play in that turn, as `Stepper.choose` takes it. None keeps the recorded move.
    luck: bytes  # It stands in for the deal from that turn on.


class Script(Struct, frozen=True, array_like=True):
    """Has a game follow recorded moves, to its end or to a branch, whatever the bots answer."""

    moves: bytes
    following: list[int]  # These seats' bots are sent all their turns. Any other bot's first turn has all its events.
    without_bot: list[int]  # These seats' bots are sent nothing. After a branch, the game's fallback plays them.
    branch: Branch | None = None


class Difference(Struct, frozen=True, array_like=True):
    """A turn in which a bot chose another action than the recorded one."""

    turn: int
    seat: int
    choice: int | bytes  # The advised one.
    kinds: tuple[str, str]  # Of the recorded action, and of the advised one.
    words: tuple[str, str]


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
    start: int = 0  # A checksum of its luck and its opening: of all in it that no bot chose.
    replay: ReplayFile | None = None
    differences: list[Difference] = []  # Under a script: in all turns that it follows, or only at its branch.


class Role(NamedTuple):
    """What a bot's process plays for its whole life. No deal comes to one role twice, so no process meets it twice."""

    bot: int
    seat: int
    copy: int  # Tells apart the games of one deal in which this bot has this seat.


Seating = tuple[Role, ...]


def for_each_seat(seating: Seating, sides: Sides) -> Seating:
    """Expand a seating with a role for each side, so that each seat of a team has its own role and process."""
    return tuple(role._replace(seat=seat) for seat, role in enumerate(by_seat(seating, sides)))


class Table(Struct, frozen=True, array_like=True):
    """A circle of bots, by their places in the field, and the numbers of the deals that it plays in one round."""

    number: int
    circle: Circle
    first: int
    stop: int
    step: int  # A table that has several circles gives them its deals in turn.

    @property
    def deals(self) -> range:
        return range(self.first, self.stop, self.step)

    @property
    def deals_of(self) -> int:
        """The table whose deals it plays. Bots that play alone all get those of the first."""
        return self.number if len(self.circle) > 1 else 0

    @property
    def seatings(self) -> list[Seating]:
        """The rotations of the circle, each with a role for every side."""
        places = [(bot, self.circle[:place].count(bot)) for place, bot in enumerate(self.circle)]
        return [
            tuple(Role(bot, seat, copy) for seat, (bot, copy) in enumerate(places[turn:] + places[:turn]))
            for turn in range(len(places))
        ]


class PairingPlan(Struct, frozen=True):
    """How a tournament chooses its tables. Leagues store this."""

    name: str
    is_uneven: bool = False  # Some bots may meet stronger opponents than others do.
    challengers: list[int] = []  # By their places in the field.
    options: dict[str, int] = {}
    separated: list[tuple[int, int]] = []  # The places of the bots that were separated when it began.


class Match(Struct, frozen=True):
    """One table of a knockout or, with one bot and a `remark`, a bot that passes a round or leaves without play."""

    round: int
    bots: list[int]  # The best first, once there are points.
    through: int  # So many of them go on. Of the last table, only the winner does.
    points: list[float] = []
    remark: str = ""


class Round(Struct, frozen=True):
    """Tables that are stored together, and played out before the next ones are chosen. Leagues store this."""

    stage: int  # With a table's number and a deal's, it names the deal. A change in the field begins a new stage.
    bots: list[int]  # The stage's field. In a knockout, those that are not out yet.
    deals: int | None  # For each table in the whole stage. None plays on until the deadline.
    reached: int  # The stage's deals, over all its tables, up to the end of this round,
    later: int | None  # and those after it.
    tables: list[Table]  # In an order of which any beginning is near balance. A knockout ends with a round of none.
    bracket: list[Match] = []  # A knockout's, up to and with this round.

    @classmethod
    def single(cls, stage: int, tables: list[Table]) -> "Round":
        """Make a round that is a whole stage."""
        bots = sorted({bot for table in tables for bot in table.circle})
        return cls(stage, bots, None, sum(len(table.deals) for table in tables), None, tables)


class Assignment(NamedTuple):
    """A heat, as the schedule sees it."""

    table: int  # Its place in the schedule's tables.
    rotation: int  # Its place in the table's seatings.
    seating: Seating
    numbers: list[int]  # Of the table's deals.
    seconds: float = 0.0  # How long their play is expected to take.
    scripts: Sequence[Script] = ()  # One for each number, in a review.

    @property
    def name(self) -> tuple[int, int, int]:
        """No other heat in play has it."""
        return self.table, self.rotation, self.numbers[0]


class LogPiece(NamedTuple):
    """What a bot's process wrote in one heat, or at its end."""

    worker: int  # Any number that no other worker has.
    role: Role
    text: str


class FinishedGame(NamedTuple):
    """A record, with its place in the tournament."""

    heat: Assignment
    deal: bytes
    record: GameRecord
