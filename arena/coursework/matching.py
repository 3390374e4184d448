"""Match an export's hand-ins to the students and groups of a roster.

An uncertain match is never made, because it could give a student the wrong grade.

A roster's group column may list tutorial groups whose members work alone. So that column counts only if the hand-ins
are named after those groups, or if the column is called "team".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from arena.coursework.exports import TEST_STUDENT_NAME_PATTERN, Export, Handin
from arena.coursework.names import could_be_same_person, labelled, normalise_name, spellings, unaccented
from arena.coursework.roster import RosterRow
from arena.league.students import Contact, Identity
from arena.text import listed, name_key

# Moodle is absent because its participant numbers change from one assignment to the next.
_IDENTITY_KIND_BY_SYSTEM = {"canvas": "canvas", "classroom": "github"}
_AMBIGUOUS_NAME_MESSAGE = 'several students are called "{}", and the export does not say which this is. Give {}.'
_AMBIGUOUS_NAME_ADVICE_BY_SYSTEM = {
    "canvas": "Canvas's gradebook as the roster, or add its column ID",
    "moodle": "this assignment's grading worksheet as the roster, with the students' names revealed",
    "classroom": "a roster with the column github_username",
}
# Moodle gives every directory this name when marking is anonymous.
_MOODLE_ANONYMOUS_NAMES = (
    "participant",
    "teilnehmerin",
)

# Moodle's worksheet shows "Default group", or a whole sentence, for a student in no group or in several.
_MOODLE_NO_GROUP_PATTERN = re.compile(r"default group|standard-?gruppe|(\S+ ){3,}\S+\.")


@dataclass(eq=False)
class Student:
    """A student, or a group of students if `is_group` is set, with their row in the roster and their hand-in."""

    name: str  # The name that their competitor will have.
    row: RosterRow | None = None
    handin: Handin | None = None
    identities: list[Identity] = field(default_factory=list)
    has_namesake: bool = False
    under_another_name: bool = False  # True if the export's name for them differs from the roster's.
    problem: str = ""  # The reason why they could not be identified, if any.
    competitor: int | None = None
    bot: str = ""
    notes: list[str] = field(default_factory=list)
    contact: Contact = field(default_factory=Contact)
    group: str | None = None  # The roster's name for their group. "" means no group, and None keeps the stored one.
    is_group: bool = False
    members: list["Student"] = field(default_factory=list)  # A group's members that are in this export or roster.


def is_test_student(handin: Handin, roster: Iterable[RosterRow]) -> bool:
    """Return whether a hand-in in Canvas's export comes from the Test Student, the account of a lecturer's Student
    View.
    """
    return bool(TEST_STUDENT_NAME_PATTERN.fullmatch(handin.name)) or any(
        row.is_test and row.id == handin.id for row in roster
    )


def match_students(export: Export, roster: Sequence[RosterRow], known_groups: Collection[str] = ()) -> list[Student]:
    """Match an export's hand-ins to a roster.

    Return a student for each row of the roster, and a student or a group for each hand-in that matches no row.
    """
    test_rows, roster = [row for row in roster if row.is_test], [row for row in roster if not row.is_test]
    handins = [one for one in export.handins if export.system != "canvas" or not is_test_student(one, test_rows)]
    named = _match_handins_to_groups(handins, roster, known_groups)
    students = _match_individual_handins_to_roster(
        replace(export, handins=[one for one in handins if one not in named]), roster
    )
    _fill_in_contact_details(students, export)

    active = {name_key(group) for groups in (known_groups, *named.values()) for group in groups}
    is_group_export = bool(named) or any(
        _is_named_group_then_student(one.handin, one.row) for one in students if one.handin and one.row
    )
    for student in students:
        if student.row and (groups := _working_groups_of_student(student.row, active, is_group_export)) is not None:
            student.group = groups[0] if len(groups) == 1 else None if groups else ""
            if len(groups) > 1:
                student.problem = (
                    f'the roster has them in the groups {listed(groups)}. Add a column "team" that names one.'
                )
    for handin, groups in named.items():
        if len(groups) == 1:
            students.append(Student(groups[0], handin=handin, is_group=True))
        else:
            problem = f"this could be the group {' or '.join(groups)}. Rename one, and download the export again."
            students.append(Student(labelled(handin.name, handin.id), handin=handin, problem=problem))
    return students


def _fill_in_contact_details(students: list[Student], export: Export) -> None:
    """Fill in each student's contact details from the roster and the export.

    The roster's ids count as Canvas ids if a Canvas export has some of them and contradicts none.
    """
    in_export = {handin.id for handin in export.handins if export.system == "canvas"}
    agree = all(one.row.id in ("", one.handin.id) for one in students if one.row and one.handin)
    are_canvas_ids = agree and any(one.row.id in in_export for one in students if one.row)
    for student in students:
        contact = student.row.contact if student.row else Contact()
        if student.handin and export.system == "canvas":
            contact = contact._replace(canvas_id=student.handin.id)
        elif student.row and are_canvas_ids:
            contact = contact._replace(canvas_id=student.row.id)
        elif student.handin and export.system == "classroom" and not contact.username:
            contact = contact._replace(username=student.handin.id)
        student.contact = contact


def _match_individual_handins_to_roster(export: Export, roster: Iterable[RosterRow]) -> list[Student]:
    """Match the hand-ins of individual students to the roster's rows, first by id and then by name.

    Return a student for each row, and for each hand-in that matches no row.
    """
    students = [Student(row.name, row, identities=list(row.identities.items())) for row in roster]
    duplicates = _find_duplicate_names(student.name for student in students)
    for student in students:
        if name_key(student.name) in duplicates and student.row:
            student.name, student.has_namesake = labelled(student.name, student.row.label), True
    shared = _find_duplicate_names(handin.name for handin in export.handins)

    left, ambiguous = _match_handins_by_name(export, *_match_handins_by_id(export, students))
    for student in students:
        if (
            student.handin
            and export.system != "classroom"
            and unaccented(normalise_name(student.handin.name)) not in _index_students_by_name([student], unaccented)
        ):
            student.notes.append(f"handed in as {student.handin.name}")
            student.under_another_name = True

    for handin in left:
        has_namesake = name_key(handin.name) in shared
        students.append(Student(labelled(handin.name, handin.id * has_namesake), None, handin, [], has_namesake))
        if handin in ambiguous or (has_namesake and export.system == "moodle"):
            students[-1].problem = _AMBIGUOUS_NAME_MESSAGE.format(
                handin.name, _AMBIGUOUS_NAME_ADVICE_BY_SYSTEM[export.system]
            )
    for student in students:
        if student.handin and (kind := _IDENTITY_KIND_BY_SYSTEM.get(export.system)):
            student.identities.insert(0, (kind, name_key(student.handin.id)))
        elif student.handin and not (student.has_namesake or student.problem):
            student.identities.append(("moodle", name_key(student.handin.name)))
    return students


def _match_handins_by_id(export: Export, students: list[Student]) -> tuple[list[Handin], list[Student]]:
    """Give each student the hand-in that has their id.

    Return the unmatched hand-ins, and the students without an id, who may still be matched by name.
    """
    ids = {
        student: name_key(
            {"canvas": row.id, "moodle": row.participant}.get(export.system, row.identities.get("github", ""))
        )
        for student in students
        if (row := student.row)
    }
    times = Counter(ids.values())
    by_id = {student_id: student for student, student_id in ids.items() if student_id and times[student_id] == 1}
    hits = {handin: by_id[name_key(handin.id)] for handin in export.handins if name_key(handin.id) in by_id}
    if export.system == "moodle":  # A group's directory has the group's id, which may equal any participant's number.
        hits = {
            handin: student
            for handin, student in hits.items()
            if student.row
            and (
                normalise_name(handin.name) in _MOODLE_ANONYMOUS_NAMES
                or could_be_same_person(handin.name, student.row.name)
            )
        }
    if export.system != "classroom":  # The ids may be only row numbers, or come from another assignment's worksheet.
        by_name = _index_students_by_name(students, str)
        conflicts = sum(
            student not in (by_name.get(normalise_name(handin.name)) or [student]) for handin, student in hits.items()
        )
        if 2 * conflicts >= len(hits):
            return list(export.handins), students
    for handin, student in hits.items():
        student.handin = handin
    return [handin for handin in export.handins if handin not in hits], [one for one in students if not ids[one]]


def _index_students_by_name(students: list[Student], fold: Callable[[str], str]) -> dict[str, list[Student]]:
    """Index students by each spelling of their name and by each login, after applying `fold` to those keys."""
    found: dict[str, list[Student]] = {}
    for student in students:
        assert student.row
        logins = {normalise_name(value.partition("@")[0]) for value in student.row.identities.values()} - {""}
        for spelling in set(map(fold, spellings(student.row.name) | logins)):
            found.setdefault(spelling, []).append(student)
    return found


def _match_handins_by_name(export: Export, left: list[Handin], rows: list[Student]) -> tuple[list[Handin], set[Handin]]:
    """Give each student the hand-in that has their name, where the match is unique.

    Return the unmatched hand-ins, and those of them whose match is ambiguous. Two names may differ only in an accent,
    so exact matches are made first. In a group assignment, Moodle may put the group and a hyphen before each student's
    name.
    """
    has_groups = export.system == "moodle" and all("-" in handin.name for handin in export.handins)
    ambiguous: set[Handin] = set()
    passes: list[tuple[Callable[[str], str], bool]] = [(str, False), (unaccented, False), (unaccented, True)]
    for fold, after_a_group in passes if has_groups else passes[:-1]:
        by_name = _index_students_by_name([row for row in rows if not row.handin], fold)
        offers = {}
        for handin in (one for one in left if one not in ambiguous):
            starts = [found.end() for found in re.finditer("-", handin.name)] if after_a_group else [0]
            offers[handin] = next(
                filter(None, (by_name.get(fold(normalise_name(handin.name[at:]))) for at in starts)), []
            )
        wanted = Counter(row for matching_rows in offers.values() for row in matching_rows)
        for handin, matching_rows in offers.items():
            if len(matching_rows) == 1 and wanted[matching_rows[0]] == 1:
                matching_rows[0].handin = handin
            elif matching_rows:
                ambiguous.add(handin)
        matched = {row.handin for row in rows}
        left = [handin for handin in left if handin not in matched]
    return left, ambiguous


def _find_duplicate_names(names: Iterable[str]) -> set[str]:
    return {key for key, count in Counter(map(name_key, names)).items() if count > 1}


def _match_handins_to_groups(
    handins: Sequence[Handin], roster: Sequence[RosterRow], known: Collection[str]
) -> dict[Handin, list[str]]:
    """Return, for each hand-in that is named after a group, the groups that its name fits.

    `known` are the league's existing groups. Exports drop punctuation, so a name can fit several groups.
    """
    groups, members = defaultdict[str, dict[str, str]](dict), defaultdict[str, list[RosterRow]](list)
    for group in (*known, *(group for row in roster for group in row.groups)):
        groups[normalise_name(group) or name_key(group)][name_key(group)] = group
    for row in roster:
        for spelling in spellings(row.name) | {
            normalise_name(row.contact.username),
            normalise_name(row.identities.get("github", "")),
        }:
            members[spelling].append(row)
    found = {}
    for handin in handins:
        fitting = groups[key := normalise_name(handin.name) or name_key(handin.name)]
        is_students_name = members[key] and not any(key in map(normalise_name, row.groups) for row in members[key])
        if fitting and not is_students_name:
            exact = fitting.get(name_key(handin.name))
            found[handin] = [exact] if exact else [*fitting.values()]
    return found


def _is_named_group_then_student(handin: Handin, row: RosterRow) -> bool:
    """Return whether a hand-in is named GROUP-STUDENT. Older Moodle releases name each member's copy like that."""
    return bool(row.participant) and any(name_key(handin.name).startswith(f"{name_key(one)}-") for one in row.groups)


def _working_groups_of_student(row: RosterRow, active: Collection[str], is_group_export: bool) -> list[str] | None:
    """Return the groups that a student works in, or None if the roster does not say.

    `active` has the normalised names of the groups that have handed something in, now or earlier.
    """
    if row.group_column == "team":
        return [*row.groups]
    if not (row.group_column and is_group_export):
        return None
    lists_every_group = row.group_column == "groups"  # Moodle's list of participants includes tutorial groups.
    return [
        group
        for group in row.groups
        if name_key(group) in active or not (lists_every_group or _MOODLE_NO_GROUP_PATTERN.fullmatch(name_key(group)))
    ]
