"""The standings as data. These classes are public, and have the fields of the JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from arena.records import RankBy


@dataclass(frozen=True, kw_only=True)
class Row:
    """The figures of an unrated bot are None, and so are those that results from elsewhere do not have.

    The fields are in the order of the CSV's columns.
    """

    rank: int | None = None
    bot: str
    version: str | None = None
    elo: float | None = None
    low: float | None = None
    high: float | None = None
    games: int
    wins: float
    faults: int = 0  # Also in games that are not rated yet.
    best_rank: int | None = None
    worst_rank: int | None = None
    level_with_next: bool = False  # It cannot be told apart from the next row.
    group: int | None = None
    change: float | None = None
    mean_score: float | None = None
    move_seconds: float | None = None
    status: str | None = None  # docs/readers.md lists them.
    score_low: float | None = None  # The 95% interval of `mean_score`, in a table that is ranked by it.
    score_high: float | None = None
    provisional: bool = False  # It has few games, so it may be ranked lower than its rating would put it.
    competitor: str | None = None  # This and the next are only in a table by competitor.
    final_rank: int | None = None
    beats: str | None = None  # "yes", "no" or "undecided", if that was asked of some bot.
    newer_version: str | None = None  # The version that its bot has entered since, which has not played yet.


@dataclass(frozen=True, kw_only=True)
class GradeRow(Row):
    """A student's row in a grade sheet. It has personal data, so the site never makes one."""

    id: str | None = None  # Canvas's user id, or else the roster's id.
    email: str | None = None
    username: str | None = None
    late: str | None = None  # "yes", "no" or "draft", if an export or a worksheet said.
    team: str | None = None  # The group whose bot this is.
    points: float | None = None


@dataclass(frozen=True)
class SeatAdvantage:
    """A seat's Elo above the average seat, with its 95% interval."""

    elo: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class SeatResult:
    """One bot in one seat. A team goes by its first seat."""

    bot: str
    version: str | None
    seat: int
    games: int
    wins: float
    mean_score: float


@dataclass(frozen=True, kw_only=True)
class BracketTable:
    """One table of a knockout or, with one bot, a bye or a departure. Once it is played, the best is first."""

    round: int
    bots: list[str]
    seeds: list[int]
    points: list[float]  # Empty until it is decided.
    through: int  # So many go on. At the last table that is the winner alone.
    remark: str


@dataclass(frozen=True, kw_only=True)
class Standings:
    title: str  # The ruleset, or the name of the file of results.
    ruleset: str | None = None
    games: int  # Rated ones.
    rows: list[Row]
    tournaments: list[int] = field(default_factory=list)
    notes: list[str]
    caveats: list[str] = field(repr=False)  # Those of the notes that must be read before the table.
    # How often a row placed above another, with a tie as a half.
    head_to_head: NDArray[np.float64] = field(repr=False, compare=False)
    seats: list[SeatAdvantage] = field(default_factory=list)  # One for each side.
    sides: list[list[int]] = field(default_factory=list)  # The seats of each team, or else each seat alone.
    by_seat: list[SeatResult] = field(default_factory=list, repr=False)
    rank_by: RankBy = "place"
    bracket: list[BracketTable] = field(default_factory=list, repr=False)
    final: "Standings | None" = field(default=None, repr=False)  # The contest's result, rated on its own games.


def with_caveats(table: Standings, caveats: list[str]) -> Standings:
    """Return the table with its caveats replaced. The caveats are also the first of its notes."""
    return replace(table, caveats=caveats, notes=[*caveats, *table.notes[len(table.caveats) :]])


def with_notes(table: Standings, notes: Iterable[str]) -> Standings:
    """Return the table with these notes appended."""
    return replace(table, notes=[*table.notes, *notes])


def has_many_groups(rows: Sequence[Row]) -> bool:
    """Return whether the bots fall into groups that never met, so that each group has ranks of its own."""
    return any((row.group or 0) > 1 for row in rows)
