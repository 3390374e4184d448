"""One report on many submissions."""

from collections.abc import Sequence

from arena.reports.tables import TextTable, document
from arena.text import counted, escape_controls
from arena.workbench.submission import Submission

_RESULTS = {"failed": "failed its check", "unreadable": "could not be read"}


def format_submissions(submissions: Sequence[Submission]) -> str:
    """What is wrong comes first, and the table last."""
    failures = [f"==== {escape_controls(one.bot)}\n{one}\n\n" for one in submissions if not one.passed]
    rows = [[one.bot, _RESULTS.get(one.status, one.status), one.version or ""] for one in submissions]
    summary = f"{counted(len(rows) - len(failures), 'bot')} passed and {len(failures)} failed."
    return "".join(failures) + document([TextTable(["Bot", "Result", "Version in play"], rows), summary], "table")
