"""The public classes that report the result of submitting a class's export."""

from dataclasses import dataclass
from typing import Literal

from arena.workbench.submission import Status

StudentStatus = Status | Literal["missing", "superseded", "retired", "disqualified"]


@dataclass(frozen=True, kw_only=True)
class StudentResult:
    """The result of submitting one student's bot, or their group's bot, from a class's export."""

    competitor: str
    bot: str
    # "missing" means that this export has nothing from the student. "superseded" means that these files were
    # submitted before, and that a later version stays entered.
    status: StudentStatus
    version: str | None  # The version that is now entered, which may come from an earlier export.
    late: bool
    draft: bool  # True if Moodle's worksheet says that the student has not pressed Submit.
    team: str | None  # The name of the group that owns the bot, if any.
    on_roster: bool | None  # None if there was no roster.
    identical_to: list[str]  # Other competitors with the same code, whether or not they are in this export.
    notes: list[str]  # Notes on how Arena identified the student and made a bot from their files.
    report: str  # The report of the bot's check.


@dataclass(frozen=True)
class ClassReport:
    """The result of submitting a class's export: a result for each student, and notes about the whole class."""

    students: list[StudentResult]
    notes: list[str]

    @property
    def passed(self) -> bool:
        """True if no student's submission failed its check or was unreadable."""
        return not any(student.status in ("failed", "unreadable") for student in self.students)
