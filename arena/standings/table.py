"""The standings as data. These classes are public, and their fields are the keys of the JSON."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from arena.records import RankBy
from arena.standings.notes import Note, NoteKind, by_importance, choose_notes


@dataclass(frozen=True, kw_only=True)
class Row:
    """One bot's row in a standings table: its rank, its rating and its totals.

    A figure is None if the bot is unrated, or if a file of results does not supply it. The fields are in the order of
    the CSV's columns.
    """

    rank: int | None = None
    bot: str
    version: str | None = None
    elo: float | None = None
    low: float | None = None
    high: float | None = None
    games: int
    wins: float
    faults: int = 0  # This includes faults in games that are not rated yet.
    best_rank: int | None = None
    worst_rank: int | None = None
    level_with_next: bool = False  # True if the games do not show whether this bot or the next is better.
    group: int | None = None
    change: float | None = None
    mean_score: float | None = None
    move_seconds: float | None = None
    status: str | None = None  # docs/reference/standings.md lists the values.
    score_low: float | None = None  # The 95% interval of `mean_score`, in standings that are ranked by score.
    score_high: float | None = None
    provisional: bool = False  # True if the bot has few games. It may then rank lower than its rating suggests.
    competitor: str | None = None  # This and `final_rank` are set only in standings by competitor.
    final_rank: int | None = None
    beats: str | None = None  # "yes", "no" or "undecided", if the user named a bot to beat.
    newer_version: str | None = None  # A version of this bot that was entered later, and has not played yet.


@dataclass(frozen=True, kw_only=True)
class GradeRow(Row):
    """A student's row in a grade sheet. It holds personal data, so the site never creates one."""

    id: str | None = None  # Canvas's user id, or else the roster's id.
    email: str | None = None
    username: str | None = None
    late: str | None = None  # "yes", "no" or "draft", if an export or a worksheet gave this information.
    team: str | None = None  # The group whose bot this is.
    points: float | None = None


@dataclass(frozen=True)
class SeatAdvantage:
    """The advantage of one seat over the average seat in Elo, with its 95% interval."""

    elo: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class SeatResult:
    """One bot's games, wins and mean score in one seat. A team is identified by its first seat."""

    bot: str
    version: str | None
    seat: int
    games: int
    wins: float
    mean_score: float


@dataclass(frozen=True, kw_only=True)
class BracketTable:
    """One table of a knockout's bracket. Once it has been played, its bots are ordered from best to worst.

    An entry with only one bot records a bye, or that the bot left the tournament.
    """

    round: int
    bots: list[str]
    seeds: list[int]
    points: list[float]  # This is empty until the table is decided.
    through: int  # The number of bots that advance. At the last table only the winner does.
    remark: str


@dataclass(frozen=True, kw_only=True)
class Standings:
    """A standings table: the ranked rows, their notes, and the head-to-head and seat results."""

    title: str  # The ruleset, or the name of the file of results.
    ruleset: str | None = None
    games: int  # The number of rated games.
    rows: list[Row]
    tournaments: list[int] = field(default_factory=list)
    notes: list[str] = field(init=False)  # At most three, the most important first.
    caveats: list[str] = field(init=False, repr=False)  # The notes that must be read before the rows.
    details: list[str] = field(init=False, repr=False)  # Everything else that there is to say about the rows.
    # The number of times that each row placed above each other row. A tie counts as a half.
    head_to_head: NDArray[np.float64] = field(repr=False, compare=False)
    seats: list[SeatAdvantage] = field(default_factory=list)  # One item for each side.
    sides: list[list[int]] = field(default_factory=list)  # The seats of each team, or else each seat alone.
    by_seat: list[SeatResult] = field(default_factory=list, repr=False)
    rank_by: RankBy = "place"
    bracket: list[BracketTable] = field(default_factory=list, repr=False)
    final: "Standings | None" = field(default=None, repr=False)  # The contest's result, rated on its own games.
    _all_notes: Sequence[Note] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        """Derive `notes`, `caveats` and `details`, so that no standings table can have too many notes."""
        for name, texts in choose_notes(self._all_notes)._asdict().items():
            object.__setattr__(self, name, texts)


def with_notes(table: Standings, notes: Iterable[Note]) -> Standings:
    """Return the standings table with these notes added. The most important three of all its notes are shown."""
    return replace(table, _all_notes=(*table._all_notes, *notes))


def with_left_out_bots(table: Standings, names: Collection[str]) -> Standings:
    """Return the standings table with a note that names the bots that could not run in the latest tournament."""
    if not names:
        return table
    verb, pronoun = ("was", "it") if len(names) == 1 else ("were", "they")
    fact = f"{', '.join(names)} {verb} left out of this tournament, because {pronoun} could not run"
    # This note is not stored, so no later command can show it. Its summary therefore holds the whole fact.
    return with_notes(table, [Note(NoteKind.MISSING_BOTS, f"{fact}. The reason is at the start of this run.", fact)])


def warnings_for_grading(table: Standings) -> list[str]:
    """Return the full text of each note that a grader must read, even if the standings table has no room for it."""
    return [
        note.text
        for note in by_importance(table._all_notes)
        if note.is_caveat or note.kind is NoteKind.POSSIBLE_CHEATING
    ]


def notes_without_room(table: Standings) -> list[str]:
    """Return the full text of the notes that the standings table only names in a few words."""
    texts = (note.text for note in by_importance(table._all_notes) if note.kind is not NoteKind.DETAIL)
    return [text for text in texts if not any(text in shown for shown in table.notes)]


def has_many_groups(rows: Sequence[Row]) -> bool:
    """Return whether the bots fall into groups that never met, so that each group has ranks of its own."""
    return any((row.group or 0) > 1 for row in rows)
