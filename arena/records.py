"""Plain data types that several of Arena's packages share, such as a game's record and a round of a tournament."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Struct

T = TypeVar("T")
FaultKind = Literal["start", "crash", "timeout", "illegal", "protocol", "memory"]
Verdict = Literal["stronger", "weaker", "equal", "undecided"]
WireFormat = Literal["msgpack", "jsonl"]
RankBy = Literal["place", "score"]
# The seats of each side, in ascending order. A side is a team or, in a game without teams, one seat.
Sides = tuple[tuple[int, ...], ...]
# The bots in their order around a table, one for each side. Each rotation of this order is a seating.
Circle = tuple[int, ...]
CONTINUOUS = "continuous"  # The name of the pairing in the tournaments that `arena serve --continuous` plays.
DEFAULT_MOVE_TIME, BANK_IN_MOVES = 1, 5  # The default move time in seconds, and the default bank as a multiple of it.
REFEREES_MOVE_TIME = 0  # This move time means that the game's own referee sets the time limit of each turn.


def sides_without_teams(players: int) -> Sides:
    """Return the sides of a game without teams, in which each seat is a side of its own."""
    return tuple((seat,) for seat in range(players))


def by_seat(by_side: Sequence[T], sides: Sides) -> list[T]:
    """Expand a list with one item for each side to a list with one item for each seat."""
    held = {seat: one for one, side in zip(by_side, sides, strict=True) for seat in side}
    return [held[seat] for seat in range(len(held))]


LOG_CUT = "[no more of this game's log is kept]"  # The note that ends a seat's log when it is cut short.


class Limits(Struct, frozen=True):
    """The limits on each bot: its times in seconds, its memory in bytes, and whether it runs in the sandbox."""

    move_time: float
    bank: float
    start_time: float
    memory: int
    sandbox: bool = True


class Grants(Struct, frozen=True):
    """The permissions that the organiser has given one bot beyond what the sandbox normally allows."""

    processes: bool = False
    network: bool = False
    # The names of environment variables. Their values are read on the machine that starts the bot.
    variables: tuple[str, ...] = ()

    @classmethod
    def from_words(cls, words: Collection[str]) -> "Grants":
        """Build the grants from the words that `--allow` takes: processes, network and env:NAME."""
        variables = sorted(word.removeprefix("env:") for word in words if word.startswith("env:"))
        return cls("processes" in words, "network" in words, tuple(variables))


def sandbox_warnings(is_on: bool, missing: Mapping[str, str]) -> list[str]:
    """Return a warning for each protection that the sandbox lacks, or a single warning if the sandbox is off.

    `missing` maps the action that a protection prevents to the reason why this machine lacks the protection.
    """
    if not is_on:
        return ["The sandbox is off: bots can do whatever the organiser can."]
    return [f"Nothing stops a bot from {action}: {reason}." for action, reason in missing.items()]


class Program(Struct, frozen=True):
    """A bot that is built and ready to run: its directory, its command, its params and its permissions."""

    folder: str
    command: list[str]  # In `python SCRIPT.py`, "python" means the interpreter that runs Arena.
    packages: str = ""  # The directory of the Python packages that the bot declared.
    listed: bool = False  # Both directories have a listing by which damage is detected. See listing.py.
    protocol: WireFormat = "msgpack"
    params: dict[str, Any] = {}
    grants: Grants = Grants()
    sees_game: bool = True  # The bot may read a game's file, and the code of installed games.
    # The packages installed beside Arena that the bot may import. None allows all of them.
    allowed_packages: tuple[str, ...] | None = None


class Fault(Struct, frozen=True, array_like=True):
    """A bot's failure in one game, such as a crash or a timeout.

    `turn` is numbered from 1, over the decisions of all seats.
    """

    seat: int
    kind: FaultKind
    turn: int
    message: str


class ReplayFile(Struct, frozen=True, array_like=True):
    """A file that a game's own referee wrote about one game, for that game's own viewer."""

    suffix: str
    size: int
    compressed: bytes  # The file's contents, compressed with zlib.


class Branch(Struct, frozen=True, array_like=True):
    """The turn at which a scripted game stops following its recorded moves, so that the bots play on from there."""

    turn: int
    # The action to play in that turn, as `Stepper.choose` takes it. None keeps the recorded move.
    choice: int | bytes | None
    luck: bytes  # The seed of the random numbers from that turn on, in place of the deal.


class Script(Struct, frozen=True, array_like=True):
    """The recorded moves that a game must follow, whatever the bots answer, up to its end or up to a `Branch`."""

    moves: bytes
    # The seats whose bots are sent all their turns. Any other bot gets all earlier events with its first turn.
    following: list[int]
    # The seats whose bots are sent nothing. After a branch, the game's fallback plays these seats.
    without_bot: list[int]
    branch: Branch | None = None


class Difference(Struct, frozen=True, array_like=True):
    """A turn of a scripted game in which a bot chose a different action from the recorded one."""

    turn: int
    seat: int
    choice: int | bytes  # The action that the adviser chose.
    kinds: tuple[str, str]  # The kinds of the recorded action and of the advised action.
    words: tuple[str, str]


class GameRecord(Struct, array_like=True):
    """The moves and results of one finished game. Its lists of scores, ranks, decisions and times are by seat."""

    index: int  # The index of the game's deal among the heat's deals.
    moves: bytes
    scores: list[float]
    ranks: list[int]
    decisions: list[int]
    seconds: list[float]
    stats: dict[str, Any]
    faults: list[Fault]
    logs: list[tuple[int, int, str]]  # The bots' printed output, as (turn, seat, text).
    start: int = 0  # A checksum of all that no bot chose: the game's random numbers and its opening.
    replay: ReplayFile | None = None
    # The differences in a scripted game: in every turn that follows the record, or only at its branch.
    differences: list[Difference] = []


class Role(NamedTuple):
    """The bot and the seat that one process plays for its whole life.

    No role is given the same deal twice, so no process can recognise a deal that it has already played.
    """

    bot: int
    seat: int
    copy: int  # Distinguishes the games of one deal in which this bot has this seat.


Seating = tuple[Role, ...]


def for_each_seat(seating: Seating, sides: Sides) -> Seating:
    """Expand a seating with a role for each side, so that each seat of a team has its own role and process."""
    return tuple(role._replace(seat=seat) for seat, role in enumerate(by_seat(seating, sides)))


class Table(Struct, frozen=True, array_like=True):
    """A group of bots in a seating order, with the range of deals that they play together in one round.

    `circle` is the seating order. It identifies each bot by its index in the tournament's field.
    """

    number: int
    circle: Circle
    first: int
    stop: int
    step: int  # If the same bots use several seating orders, those orders take the deals in turn.

    @property
    def deals(self) -> range:
        """The numbers of the deals that this table plays in the round."""
        return range(self.first, self.stop, self.step)

    @property
    def deals_of(self) -> int:
        """The number of the table whose deals this table plays.

        That is its own number, except that all bots which play alone get the deals of table 0.
        """
        return self.number if len(self.circle) > 1 else 0

    @property
    def seatings(self) -> list[Seating]:
        """All rotations of the seating order, each with a role for every side."""
        places = [(bot, self.circle[:place].count(bot)) for place, bot in enumerate(self.circle)]
        return [
            tuple(Role(bot, seat, copy) for seat, (bot, copy) in enumerate(places[turn:] + places[:turn]))
            for turn in range(len(places))
        ]


class PairingPlan(Struct, frozen=True):
    """The name and the options of the pairing that chooses a tournament's tables. It is stored in the league."""

    name: str
    is_uneven: bool = False  # Some bots may meet stronger opponents than others do.
    challengers: list[int] = []  # The challengers' indices in the field.
    options: dict[str, int] = {}
    separated: list[tuple[int, int]] = []  # The pairs of bots, by index, that were separated when the tournament began.


class Match(Struct, frozen=True):
    """One entry in a knockout's bracket, which is normally a table with its bots and their points.

    An entry with one bot and a `remark` is a bot that has a bye, or that leaves without playing.
    """

    round: int
    bots: list[int]  # The best bot comes first, once there are points.
    through: int  # The number of bots that go on to the next round. At the last table, only the winner does.
    points: list[float] = []
    remark: str = ""


class Round(Struct, frozen=True):
    """A set of tables that are all played before the next ones are chosen. It is stored in the league.

    A stage is a run of rounds with the same field. A change in the field begins a new stage.
    """

    stage: int  # The stage's number. With a table's number and a deal's number, it identifies a deal.
    bots: list[int]  # The stage's field. In a knockout, these are the bots that are still in.
    deals: int | None  # The number of deals for each table in the whole stage. None plays on until the deadline.
    reached: int  # The number of the stage's deals, over all its tables, up to the end of this round.
    later: int | None  # The number of the stage's deals after this round.
    # The tables, ordered so that every prefix is nearly balanced. A knockout ends with a round that has no tables.
    tables: list[Table]
    bracket: list[Match] = []  # A knockout's bracket, up to and including this round.

    @classmethod
    def single(cls, stage: int, tables: list[Table]) -> "Round":
        """Return a round that makes up a whole stage by itself."""
        bots = sorted({bot for table in tables for bot in table.circle})
        return cls(stage, bots, None, sum(len(table.deals) for table in tables), None, tables)


class Assignment(NamedTuple):
    """The schedule's description of one heat: a seating, and the numbers of the deals that it is to play."""

    table: int  # The table's index in the schedule.
    rotation: int  # The seating's index in the table's seatings.
    seating: Seating
    numbers: list[int]  # The numbers of the deals to play.
    seconds: float = 0.0  # The expected duration of the heat.
    scripts: Sequence[Script] = ()  # In a review, a script for each deal.

    @property
    def name(self) -> tuple[int, int, int]:
        """A key that identifies this heat among all the heats in progress."""
        return self.table, self.rotation, self.numbers[0]


class LogPiece(NamedTuple):
    """The output that a bot's process wrote during one heat, or when it ended."""

    worker: int  # A number that identifies the worker.
    role: Role
    text: str


class FinishedGame(NamedTuple):
    """A finished game's record, together with its heat and its deal."""

    heat: Assignment
    deal: bytes
    record: GameRecord
