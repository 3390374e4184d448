"""Write a grade sheet's points as a CSV file that Canvas or Moodle imports."""

from collections.abc import Mapping
from dataclasses import dataclass

from arena.errors import BadInputError
from arena.reports.tables import csv_lines
from arena.standings.grade_sheet import students_where
from arena.standings.table import GradeRow, Standings, warnings_for_grading

GRADEBOOKS = ("canvas", "moodle")
_ROSTER_SOURCE_BY_SYSTEM = {"canvas": "Canvas's gradebook", "moodle": "Moodle's list of participants"}


@dataclass(frozen=True)
class Gradebook:
    """A CSV file of points for Canvas or Moodle, with warnings to read before importing it. This class is public."""

    csv: str
    left_out: list[str]  # The students who are not in the file.
    warnings: list[str]


def make_gradebook(sheet: Standings, system: str, assignment: str | None, canvas_ids: Mapping[str, str]) -> Gradebook:
    """Build the file that Canvas or Moodle imports, from a grade sheet with points.

    A student with no points is left out, because an empty cell would erase a grade that the gradebook already has.
    """
    rows = [row for row in sheet.rows if isinstance(row, GradeRow) and row.points is not None]
    if not rows:
        raise BadInputError("no student has points yet, because no result is decided. Play more, and try again.")
    if system == "canvas":  # Canvas requires these three columns, in this order.
        header, keys = ["Student", "ID", "Section"], [canvas_ids.get(row.competitor or "") for row in rows]
    elif any(row.email for row in rows):  # Moodle finds every student by the same column.
        header, keys = ["Student", "Email address"], [row.email for row in rows]
    else:
        header, keys = ["Student", "Username"], [row.username for row in rows]
    what = "Canvas id" if system == "canvas" else "email address"
    fix = f"Submit the latest export again, with {_ROSTER_SOURCE_BY_SYSTEM[system]} as the roster."
    if not any(keys):
        raise BadInputError(f"the league has no student's {what}, so the file could not be imported. {fix}")
    key_of = dict(zip(rows, keys, strict=True))
    cells = [[*[row.competitor, key, ""][: len(header)], f"{row.points:z.10g}"] for row, key in key_of.items() if key]
    unknown = students_where(rows, lambda row: not key_of[row])
    warnings = [f"Not in the file, because the league has no {what} for them: {unknown}. {fix}"] if unknown else []
    text = "".join(csv_lines([[*header, assignment or "Bot contest"], *cells]))
    left_out = [row.competitor or "" for row in sheet.rows if not (isinstance(row, GradeRow) and key_of.get(row))]
    return Gradebook(text, left_out, [*warnings_for_grading(sheet), *warnings])
