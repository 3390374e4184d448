"""Matching what was handed in to the rows of a roster. A doubtful match is never made: it would give a wrong grade."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from arena.coursework.exports import Export, Handin
from arena.coursework.roster import RosterRow
from arena.league.students import Identity
from arena.programs.source import LONGEST_NAME
from arena.text import escape_controls, name_key

_KINDS = {"canvas": "canvas", "classroom": "github"}  # Moodle's numbers change from one assignment to the next.
_NAMESAKES = 'several students are called "{}", and the export does not say which this is. Give {}.'
_HOW_TO_TELL = {
    "canvas": "Canvas's gradebook as the roster, or add its column ID",
    "moodle": "this assignment's grading worksheet as the roster, with the students' names revealed",
    "classroom": "a roster with the column github_username",
}


@dataclass(eq=False)
class Student:
    name: str  # To be their name as a competitor.
    row: RosterRow | None = None
    handin: Handin | None = None
    identities: list[Identity] = field(default_factory=list)
    has_namesake: bool = False
    under_another_name: bool = False  # Than the roster has.
    problem: str = ""  # Why it is not known who this is.
    competitor: int | None = None
    bot: str = ""
    notes: list[str] = field(default_factory=list)


def plain(name: str) -> str:
    """Without letter case, spaces and punctuation."""
    return "".join(sign for sign in name_key(name) if unicodedata.category(sign)[0] in "LMN")


def spellings(name: str) -> set[str]:
    """Ada Lovelace is "Lovelace, Ada" on a roster, and lovelaceada in the names of Canvas's files."""
    words = [plain(word) for word in re.split(r"[\s,]+", name)]
    return {"".join(words[turn:] + words[:turn]) for turn in range(len(words))} - {""}


def _unaccented(name: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))


def match_students(export: Export, roster: Iterable[RosterRow]) -> list[Student]:
    """One for each row, and one for each handin that is on none."""
    students = [Student(row.name, row, identities=list(row.identities.items())) for row in roster]
    twice = _repeated(student.name for student in students)
    for student in students:
        if name_key(student.name) in twice and student.row:
            student.name, student.has_namesake = labelled(student.name, student.row.label), True
    shared = _repeated(handin.name for handin in export.handins)

    left, doubtful = _match_by_name(export, *_match_by_id(export, students))
    for student in students:
        if (
            student.handin
            and export.system != "classroom"
            and _unaccented(plain(student.handin.name)) not in _by_name([student], _unaccented)
        ):
            student.notes.append(f"handed in as {student.handin.name}")
            student.under_another_name = True

    for handin in left:
        has_namesake = name_key(handin.name) in shared
        students.append(Student(labelled(handin.name, handin.id * has_namesake), None, handin, [], has_namesake))
        if handin in doubtful or (has_namesake and export.system == "moodle"):
            students[-1].problem = _NAMESAKES.format(handin.name, _HOW_TO_TELL[export.system])
    for student in students:
        if student.handin and (kind := _KINDS.get(export.system)):
            student.identities.insert(0, (kind, name_key(student.handin.id)))
        elif student.handin and not (student.has_namesake or student.problem):
            student.identities.append(("moodle", name_key(student.handin.name)))
    return students


def _match_by_id(export: Export, students: list[Student]) -> tuple[list[Handin], list[Student]]:
    """Returns the handins that are left, and the rows that may yet be matched by name: those with no such id."""
    ids = {
        student: name_key(
            {"canvas": row.id, "moodle": row.participant}.get(export.system, row.identities.get("github", ""))
        )
        for student in students
        if (row := student.row)
    }
    times = Counter(ids.values())
    by_id = {its_id: student for student, its_id in ids.items() if its_id and times[its_id] == 1}
    hits = {handin: by_id[name_key(handin.id)] for handin in export.handins if name_key(handin.id) in by_id}
    if export.system != "classroom":  # The roster may number its rows, or be the worksheet of another assignment.
        by_name = _by_name(students, str)
        against = sum(student not in (by_name.get(plain(handin.name)) or [student]) for handin, student in hits.items())
        if 2 * against >= len(hits):
            return list(export.handins), students
    for handin, student in hits.items():
        student.handin = handin
    return [handin for handin in export.handins if handin not in hits], [one for one in students if not ids[one]]


def _by_name(students: list[Student], fold: Callable[[str], str]) -> dict[str, list[Student]]:
    """By each spelling of a name, and by each login."""
    found: dict[str, list[Student]] = {}
    for student in students:
        assert student.row
        logins = {plain(value.partition("@")[0]) for value in student.row.identities.values()} - {""}
        for spelling in set(map(fold, spellings(student.row.name) | logins)):
            found.setdefault(spelling, []).append(student)
    return found


def _match_by_name(export: Export, left: list[Handin], rows: list[Student]) -> tuple[list[Handin], set[Handin]]:
    """Returns the handins that are still left, and those of them that might be any of several students.

    Two names may differ in an accent alone, so those that agree in all go first. In a group assignment, Moodle may put
    the group before each student's name, with a hyphen.
    """
    has_groups = export.system == "moodle" and all("-" in handin.name for handin in export.handins)
    doubtful: set[Handin] = set()
    passes: list[tuple[Callable[[str], str], bool]] = [(str, False), (_unaccented, False), (_unaccented, True)]
    for fold, after_a_group in passes if has_groups else passes[:-1]:
        by_name = _by_name([row for row in rows if not row.handin], fold)
        offers = {}
        for handin in (one for one in left if one not in doubtful):
            starts = [found.end() for found in re.finditer("-", handin.name)] if after_a_group else [0]
            offers[handin] = next(filter(None, (by_name.get(fold(plain(handin.name[at:]))) for at in starts)), [])
        wanted = Counter(row for its_rows in offers.values() for row in its_rows)
        for handin, its_rows in offers.items():
            if len(its_rows) == 1 and wanted[its_rows[0]] == 1:
                its_rows[0].handin = handin
            elif its_rows:
                doubtful.add(handin)
        matched = {row.handin for row in rows}
        left = [handin for handin in left if handin not in matched]
    return left, doubtful


def _repeated(names: Iterable[str]) -> set[str]:
    return {key for key, count in Counter(map(name_key, names)).items() if count > 1}


def labelled(name: str, label: str) -> str:
    ending = f" ({label[-24:]})" if label else ""
    return escape_controls(name)[: LONGEST_NAME - len(ending)].strip() + ending
