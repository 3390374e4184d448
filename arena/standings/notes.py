"""The kinds of notes that a standings table can have, and the rule that shows at most three of them.

Code anywhere may attach a `Note` to a standings table. Only `choose_notes` decides which are shown with the table, and
which go to its details.
"""

from collections.abc import Iterable, Sequence
from enum import Enum
from itertools import groupby
from typing import NamedTuple

MAX_NOTES = 3


class NoteKind(Enum):
    """The subject of a note. The most important comes first, and notes of one kind are combined into one.

    Each value describes the kind in a few words, for when there is no room for the whole note.
    """

    # These are the caveats, which are printed above the standings table.
    FILE_ROWS_LEFT_OUT_OR_DOUBTFUL = "some games in the file were left out or may be misread"
    NO_RESULT = "this tournament has no valid result"
    UNSUITABLE_GAME = "this ranking may not suit the game"
    SEPARATE_GROUPS = "some groups of bots never met"
    UNSETTLED_GRADES = "some students' rows may change"
    POINTS = "some students' points need checking"
    FINAL_RANKS = "the ranks in the final are uncertain"
    MIXED_CONDITIONS = "the games had different rules or limits"
    SCORES_DISAGREE = "a ranking by score would have another winner"
    KNOCKOUT = "the ranks come from a knockout"
    NEGATED_SCORES = "the scores are shown with a minus sign"

    # These are printed below the standings table.
    HOW_FILE_WAS_READ = "some rows of the file needed interpreting"
    POSSIBLE_CHEATING = "cheating was possible"
    CYCLE = "some bots beat each other in a cycle"
    FEW_GAMES = "some bots have too few games or opponents"
    REPEATS = "repeated games count only once"
    GAMES_NOT_COUNTED = "the organiser has left some games out"
    MISSING_BOTS = "some bots are not listed"
    FAULTS = "some bots had many faults"
    PLACES_DISAGREE = "a ranking by place would have another winner"
    TRIALS = "some bots played a version that was not submitted"
    UNEQUAL_GRANTS = "some bots had extra permissions"
    SHIFTED_SCALE = "these ratings cannot be compared with earlier ones"
    VERSION_CHANGE = "some new versions are clearly better or worse"

    # This kind is shown only in the details.
    DETAIL = ""


_PRIORITY = {kind: place for place, kind in enumerate(NoteKind)}
_LAST_CAVEAT_KIND = NoteKind.NEGATED_SCORES


class Note(NamedTuple):
    """A fact about a standings table, in words that say what it means and what the reader can do about it."""

    kind: NoteKind
    text: str
    summary: str = ""  # A few words that replace the kind's own description.

    @property
    def is_caveat(self) -> bool:
        """True if the note must be read before the standings table."""
        return _PRIORITY[self.kind] <= _PRIORITY[_LAST_CAVEAT_KIND]


class ChosenNotes(NamedTuple):
    """The texts of a standings table's notes, divided by where they are shown."""

    notes: list[str]
    caveats: list[str]  # The first few of `notes`, which go above the standings table.
    details: list[str]


def detail(text: str) -> Note:
    """Return a note that is shown only in the details."""
    return Note(NoteKind.DETAIL, text)


def by_importance(notes: Iterable[Note]) -> list[Note]:
    """Sort notes with the most important kind first. Notes of one kind keep their order."""
    return sorted(notes, key=lambda note: _PRIORITY[note.kind])


def choose_notes(notes: Sequence[Note]) -> ChosenNotes:
    """Choose at most `MAX_NOTES` notes to show with a standings table, and put everything else in its details.

    If more kinds compete than fit, one note names each remaining kind in a few words. So no warning vanishes.
    A note that cheating was possible is always shown in full.
    """
    competing = by_importance(note for note in notes if note.kind is not NoteKind.DETAIL)
    shown = [_combine_notes([*same_kind]) for _, same_kind in groupby(competing, lambda note: note.kind)]
    overflow: list[Note] = []
    if len(shown) > MAX_NOTES:
        shown.sort(key=lambda note: note.kind is not NoteKind.POSSIBLE_CHEATING)
        in_full, overflow = shown[: MAX_NOTES - 1], shown[MAX_NOTES - 1 :]
        summaries = "; ".join(note.summary for note in overflow)
        summary = Note(overflow[0].kind, f"Other warnings: {summaries}. Read the details about this table.")
        shown = by_importance([*in_full, summary])
    return ChosenNotes(
        notes=[note.text for note in shown],
        caveats=[note.text for note in shown if note.is_caveat],
        details=[note.text for note in (*overflow, *(note for note in notes if note.kind is NoteKind.DETAIL))],
    )


def _combine_notes(notes: Sequence[Note]) -> Note:
    """Join notes of one kind into a single note, whose summary is always filled in."""
    summaries = dict.fromkeys(note.summary or note.kind.value for note in notes)
    return Note(notes[0].kind, " ".join(note.text for note in notes), "; ".join(summaries))
