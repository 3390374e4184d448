"""A roster: a list of the class, as a system exports it or as a lecturer types it."""

import re
from pathlib import Path
from typing import NamedTuple

from arena.coursework.exports import MOST_STUDENTS
from arena.errors import BadInputError
from arena.league.competitors import competitor_name
from arena.programs.source import checked_name
from arena.results_files.csv_file import CsvFile
from arena.results_files.row_file import Cells, Shapes
from arena.text import name_key, read_limited

_NAMES = (
    ("competitor",),
    ("student",),
    ("full name",),
    ("first name", "last name"),
    ("first name", "surname"),
    ("firstname", "lastname"),
    ("first_name", "last_name"),
    ("student name",),
    ("identifier", "github_username"),  # GitHub's own "name" is that of the profile.
    ("name",),
    ("github_username",),
)
_COLUMNS = {
    "bot": ("bot", "bot name", "bot_name", "pseudonym"),
    "id": ("canvas id", "canvas_id", "id"),
    "github": ("github_username", "github username", "github"),
    "email": ("email", "email address", "e-mail"),
    "login": ("sis login id", "username", "login"),
    "identifier": ("identifier",),
    "status": ("status",),
}
_LASTING = ("github", "email", "login")  # An "id" may be only the number of a row.
_NOT_STUDENTS = ("points possible", "student, test", "test student")  # Rows of Canvas's gradebook.
_MOST_BYTES = 20 * 2**20


class RosterRow(NamedTuple):
    name: str
    bot: str
    id: str  # Perhaps Canvas's.
    participant: str  # Moodle's number in one assignment, from its grading worksheet.
    identities: dict[str, str]  # By kind.
    late: bool

    @property
    def label(self) -> str:
        """What tells it from a namesake."""
        return next(iter(self.identities.values()), self.id)


def read_roster(path: Path) -> list[RosterRow]:
    text = read_limited(path, _MOST_BYTES, "a roster", "Give a list of the class.")
    optional = tuple(name for names in _COLUMNS.values() for name in names)
    file = CsvFile(path, text, Shapes(dict.fromkeys(_NAMES, optional), 'a line such as "name,bot"'))
    rows: list[RosterRow] = []
    lines: dict[tuple[str, ...], tuple[int, RosterRow]] = {}  # By what may come only once.
    for cells in file.rows():
        if not (row := _row(file, cells)):
            continue
        marks: dict[tuple[str, ...], str] = {("student", name_key(row.name), row.label): row.name}
        marks |= {
            (kind, name_key(value)): value for kind, value in (*row.identities.items(), ("bot", row.bot)) if value
        }
        if not (again := next((mark for mark in marks if mark in lines), None)):
            lines |= dict.fromkeys(marks, (file.line, row))
            rows.append(row)
        elif lines[again][1] != row or not row.label:
            fix = (
                "Remove one row or, if they are two people, add a column of emails"
                if again[0] == "student"
                else "Change one"
            )
            raise file.error(f'the {again[0]} "{marks[again]}" is also on line {lines[again][0]}. {fix}.')
        if len(rows) > MOST_STUDENTS:
            raise file.error(f"more than {MOST_STUDENTS:,} students, the limit. Split the class.")
    if not rows:
        raise BadInputError(f"{path} names no student. Put one on each line below the header.")
    return rows


def _row(file: CsvFile, cells: Cells) -> RosterRow | None:
    def cell(kind: str) -> str:
        column = next((name for name in _COLUMNS[kind] if name in file.columns), None)
        return file.label(cells, column) if column and cells[file.columns[column]].strip() else ""

    parts = file.shape[:1] if file.shape[0] == "identifier" else file.shape
    name = " ".join(" ".join(cells[file.columns[part]] for part in parts).split())
    if name_key(name) in _NOT_STUDENTS or not (re.search(r"\w", name) or any(map(cell, ("bot", "id", *_LASTING)))):
        return None
    participant = re.fullmatch(r"\D+ (\d+)", cell("identifier")) if file.shape == ("full name",) else None
    identities = {kind: name_key(cell(kind).removeprefix("@")) for kind in _LASTING if cell(kind)}
    bot, number, late = cell("bot"), cell("id").removesuffix(".0"), bool(re.search(r"\blate\b", cell("status"), re.I))
    try:
        if not name:
            raise BadInputError("the student's name is missing. Fill it in, or remove the row.")
        name, bot = competitor_name(name), bot and checked_name(bot, "Choose another.")
    except BadInputError as error:
        raise file.error(str(error)) from None
    return RosterRow(name, bot, number, participant[1] if participant else "", identities, late)
