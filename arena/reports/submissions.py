"""Reports on many submissions at once: several bots, or the export of a whole class."""

from collections import Counter
from collections.abc import Sequence

from arena.coursework.results import ClassReport, StudentResult
from arena.reports.tables import TextTable, document
from arena.text import counted, escape_controls, listed
from arena.workbench.submission import Submission

_REJECTED_STATUSES = ("failed", "unreadable")
_LABEL_BY_STATUS = {
    "failed": "failed its check",
    "forced": "entered by force",
    "unreadable": "could not be read",
    "missing": "not in this export",
}


def format_submissions(submissions: Sequence[Submission]) -> str:
    """Format the results of submitting several bots: each failure in full, and then a table of all the bots."""
    failures = [f"==== {escape_controls(one.bot)}\n{one}\n\n" for one in submissions if not one.passed]
    rows = [[one.bot, _LABEL_BY_STATUS.get(one.status, one.status), one.version or ""] for one in submissions]
    summary = f"{counted(len(rows) - len(failures), 'bot')} passed and {len(failures)} failed."
    return "".join(failures) + document([TextTable(["Bot", "Result", "Version in play"], rows), summary], "table")


def format_class(report: ClassReport) -> str:
    """Format the results of submitting a class's export.

    The failures come first, then a row for each student, and last the lists of students who need attention.
    """
    students = report.students
    failures = {  # The members of a group share one report, so the dictionary removes duplicates.
        f"==== {escape_controls(one.team or one.competitor)}\n{one.report}\n\n": None
        for one in students
        if one.status in (*_REJECTED_STATUSES, "forced")
    }
    rows = [
        [
            one.competitor,
            one.bot,
            _LABEL_BY_STATUS.get(one.status, one.status),
            one.version or "",
            _format_student_remarks(one),
        ]
        for one in students
    ]
    groups = {tuple(sorted([one.team or one.competitor, *one.identical_to])) for one in students if one.identical_to}
    named = {
        "Not entered": [
            one.competitor + (" (an earlier version stays)" if one.version and one.status in _REJECTED_STATUSES else "")
            for one in students
            if one.status in (*_REJECTED_STATUSES, "retired", "disqualified")
        ],
        "Entered by force": [one.competitor for one in students if one.status == "forced"],
        "Submitted before, so that their later version stays": [
            one.competitor for one in students if one.status == "superseded"
        ],
        "Late": [one.competitor for one in students if one.late],
        "Drafts, which the student has not submitted in Moodle": [one.competitor for one in students if one.draft],
        "Missing from the roster": [one.competitor for one in students if one.on_roster is False],
        "On the roster, with no bot and nothing in this export": [
            one.competitor for one in students if one.status == "missing" and not one.version
        ],
        "Identical": [" = ".join(group) for group in sorted(groups)],
    }
    counts = Counter(_LABEL_BY_STATUS.get(one.status, one.status).removesuffix(" its check") for one in students)
    results = ", ".join(f"{count:,} {result}" for result, count in counts.most_common())
    summary = f"{counted(len(students), 'student')}: {results}."
    lines = [summary, *(f"{heading}: {'; '.join(names)}." for heading, names in named.items() if names), *report.notes]
    table = document([TextTable(["Student", "Bot", "Result", "Version in play", "Notes"], rows)], "table")
    return "".join([*failures, table, "\n", *(f"{escape_controls(line)}\n" for line in lines)])


def _format_student_remarks(student: StudentResult) -> str:
    marks = {
        f"in {student.team}": student.team not in (None, student.competitor),
        "late": student.late,
        "draft": student.draft,
        "not on the roster": student.on_roster is False,
        f"identical to {listed(student.identical_to, most=3)}": student.identical_to,
    }
    return "; ".join([*(mark for mark, holds in marks.items() if holds), *student.notes])
