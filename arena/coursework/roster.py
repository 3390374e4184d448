"""Read a roster: a list of the class, as a course system exports it or as a lecturer types it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from arena.coursework.exports import MAX_STUDENTS, TEST_STUDENT_NAME_PATTERN
from arena.coursework.names import normalise_name
from arena.errors import BadInputError
from arena.league.competitors import competitor_name
from arena.league.students import Contact
from arena.programs.source import checked_name
from arena.results_files.csv_file import CsvFile
from arena.results_files.row_file import Cells, Shapes, quotable
from arena.text import listed, name_key, read_limited

_STUDENT_NAME_HEADERS = (
    ("competitor",),
    ("student",),
    ("full name",),
    ("first name", "last name"),
    ("first name", "surname"),
    ("firstname", "lastname"),
    ("first_name", "last_name"),
    ("student name",),
    ("identifier", "github_username"),  # GitHub's column "name" holds the profile's name, so it comes later.
    ("name",),
    ("github_username",),
    ("username",),
)
_HEADERS_BY_COLUMN_KIND = {
    "bot": ("bot", "bot name", "bot_name", "pseudonym"),
    "canvas": ("canvas id", "canvas_id", "canvas_user_id"),
    "id": ("id", "id number"),
    "github": ("github_username", "github username", "github"),
    "email": ("email", "email address", "e-mail"),
    "earlier email": ("earlier email",),
    "login": ("sis login id", "username", "login", "login_id"),
    "identifier": ("identifier",),
    "status": ("status",),
    "modified": ("last modified (submission)",),
    "group": ("team", "group", "group name", "group_name", "groups"),
    "section": ("section",),
}
_GERMAN_TO_ENGLISH_HEADERS = {
    "vollständiger name": "full name",
    "vorname": "first name",
    "nachname": "last name",
    "e-mail-adresse": "email address",
    "anmeldename": "username",
    "id-nummer": "id number",
    "gruppe": "group",
    "gruppen": "groups",
    "zuletzt geändert (abgabe)": "last modified (submission)",
}
_KNOWN_HEADERS = [
    name
    for names in (*_STUDENT_NAME_HEADERS, *_HEADERS_BY_COLUMN_KIND.values(), _GERMAN_TO_ENGLISH_HEADERS)
    for name in names
]
# This lets the header "Login ID" match login_id.
_HEADERS_BY_NORMALISED_NAME = {normalise_name(name): name for name in reversed(_KNOWN_HEADERS)}
_STABLE_IDENTITY_KINDS = ("github", "email", "login")  # The column "id" is absent because it may be only a row number.
_LATENESS_STATUS_PATTERNS = {  # For each value of `RosterRow.late`, the statuses that mean it. The first match counts.
    "draft": r"^(draft|reopened|entwurf|erneut geöffnet)",
    "yes": r"\b(late|zu spät|später|verspätet)\b",
    "no": r"^(submitted|zur bewertung abgegeben)",
}
_MAX_ROSTER_BYTES = 20 * 2**20


class RosterRow(NamedTuple):
    """One student's row in a roster, with their name, contact details, groups and submission status."""

    name: str
    bot: str
    contact: Contact
    identities: dict[str, str]  # The GitHub username, email and login, by kind.
    earlier_email: str
    participant: str  # The student's number in one Moodle assignment, from its grading worksheet.
    late: str | None  # "yes", "no" or "draft", if the row's status says.
    submission_cells: str  # The cells that describe one submission. They change when the student submits again.
    groups: tuple[str, ...]
    group_column: str  # The header above `groups`, or "" if the roster has no such column.
    is_test: bool  # True for Canvas's Test Student.

    @property
    def id(self) -> str:
        """The student's Canvas id, or else the value in the roster's id column."""
        return self.contact.canvas_id or self.contact.roster_id

    @property
    def label(self) -> str:
        """The username, email or id that distinguishes this student from another with the same name."""
        return next(iter(self.identities.values()), self.id)


class _RosterHeaderRules(Shapes):
    """The rules for recognising the column headers of a roster, in English or German."""

    def roles(self, header: Sequence[str]) -> list[str]:
        """Return the standard English name of each column in a header."""
        names = [
            name if name in _KNOWN_HEADERS else _HEADERS_BY_NORMALISED_NAME.get(normalise_name(name), name)
            for name in map(name_key, header)
        ]
        english = _GERMAN_TO_ENGLISH_HEADERS | ({"id": "identifier"} if "vollständiger name" in names else {})
        return [english.get(name, name) for name in names]

    def refusal(self, header: Sequence[str]) -> str:
        """Return the error message for a header that has no column of students' names."""
        return (
            f"found no column of names among {listed([quotable(name) for name in header if name]) or 'its cells'}."
            ' Call that column "name", or download the file again with the course system set to English or German.'
            ' If the file has no header, begin it with a line such as "name,bot".'
        )


def read_roster(path: Path) -> list[RosterRow]:
    """Read a roster's CSV file, and return a row for each student.

    A row that is repeated exactly is skipped if it has an id. Raise `BadInputError` for any other duplicate.
    """
    text = read_limited(path, _MAX_ROSTER_BYTES, "a roster", "Give a list of the class.")
    optional = tuple(name for names in _HEADERS_BY_COLUMN_KIND.values() for name in names)
    file = CsvFile(path, text, _RosterHeaderRules(dict.fromkeys(_STUDENT_NAME_HEADERS, optional)))
    rows: list[RosterRow] = []
    # The line number and row in which each unique value first appeared.
    lines: dict[tuple[str, ...], tuple[int, RosterRow]] = {}
    for cells in file.rows():
        if not (row := _parse_roster_row(file, cells)):
            continue
        unique_values: dict[tuple[str, ...], str] = {("student", name_key(row.name), row.label): row.name}
        unique_values |= {(kind, value): value for kind, value in row.identities.items()}
        bot = ("bot", name_key(row.bot))
        # The members of a group may share a bot name.
        if row.bot and not (bot in lines and row.groups and lines[bot][1].groups == row.groups):
            unique_values[bot] = row.bot
        if not (duplicate := next((key for key in unique_values if key in lines), None)):
            lines |= dict.fromkeys(unique_values, (file.line, row))
            rows.append(row)
        elif lines[duplicate][1] != row or not row.label:
            fix = (
                "Remove one row or, if they are two people, add a column of emails"
                if duplicate[0] == "student"
                else "Change one"
            )
            raise file.error(
                f'the {duplicate[0]} "{unique_values[duplicate]}" is also on line {lines[duplicate][0]}. {fix}.'
            )
        if len(rows) > MAX_STUDENTS:
            raise file.error(f"more than {MAX_STUDENTS:,} students, the limit. Split the class.")
    if not rows:
        raise BadInputError(f"{path} names no student. Put one on each line below the header.")
    if sum(row.is_test for row in rows) > 1:  # Real students have hashes as logins here too, so only the name counts.
        return [row._replace(is_test=bool(TEST_STUDENT_NAME_PATTERN.fullmatch(row.name))) for row in rows]
    return rows


def _parse_roster_row(file: CsvFile, cells: Cells) -> RosterRow | None:
    """Parse one row of a roster. Return None for a row that is not a student, such as Canvas's "Points Possible"."""

    def column(kind: str) -> str:
        return next((name for name in _HEADERS_BY_COLUMN_KIND[kind] if name in file.columns), "")

    def cell(kind: str) -> str:
        name = column(kind)
        return " ".join(file.label(cells, name).split()) if name and cells[file.columns[name]].strip() else ""

    parts = file.shape[:1] if file.shape[0] == "identifier" else file.shape
    name = " ".join(" ".join(cells[file.columns[part]] for part in parts).split())
    has_details = cell("bot") or normalise_name("".join(map(cell, ("canvas", "id", *_STABLE_IDENTITY_KINDS))))
    if name_key(name) == "points possible" or (normalise_name(name) in ("", "total") and not has_details):
        return None
    known_as = {kind: cell(kind).removeprefix("@") for kind in _STABLE_IDENTITY_KINDS if cell(kind)}
    username, number = known_as.get("login") or known_as.get("github", ""), cell("id").removesuffix(".0")
    is_gradebook = file.shape == ("student",) and column("id") == "id" and bool(column("section"))
    contact = Contact(cell("canvas").removesuffix(".0") or number * is_gradebook, number, cell("email"), username)
    try:
        if not (name := name or username or contact.email):
            raise BadInputError("the student's name is missing. Fill it in, or remove the row.")
        name, bot = competitor_name(name), cell("bot") and checked_name(cell("bot"), "Choose another.")
    except BadInputError as error:
        raise file.error(str(error)) from None
    participant = re.fullmatch(r"\D+(\d+)", cell("identifier")) if file.shape == ("full name",) else None
    groups = cell("group").split(", ") if column("group") == "groups" else [cell("group")]
    return RosterRow(
        name=name,
        bot=bot,
        contact=contact,
        identities={kind: name_key(value) for kind, value in known_as.items()},
        earlier_email=name_key(cell("earlier email")),
        participant=participant[1] if participant else "",
        late=next(
            (late for late, words in _LATENESS_STATUS_PATTERNS.items() if re.search(words, name_key(cell("status")))),
            None,
        ),
        submission_cells=" ".join(map(cell, ("identifier", "status", "modified"))),
        groups=tuple(re.sub(r"^(\d+)\.0$", r"\1", group) for group in groups if group.strip("-")),
        group_column=column("group"),
        # In other languages the Test Student has another name, but its login is always a SHA-1 hash.
        is_test=bool(
            TEST_STUDENT_NAME_PATTERN.fullmatch(name) or (is_gradebook and re.fullmatch("[0-9a-f]{40}", username))
        ),
    )
