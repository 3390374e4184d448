"""Submitting a bot: it is entered only if it passes its check."""

from dataclasses import dataclass

from arena.league.bots import Version, check_may_enter, enter, find_submitted
from arena.league.database import LeagueDatabase
from arena.programs.prepare import Preparer
from arena.programs.source import Source
from arena.text import escape_controls
from arena.workbench.bot_check import CheckReport, Conditions, check_bot
from arena.workers.worker import Worker


@dataclass(frozen=True)
class Submission:
    report: CheckReport
    version: Version | None  # The one that is now entered under this name, which may be an earlier one.
    changed: bool

    @property
    def outcome(self) -> str:
        name, version = escape_controls(self.report.name), self.version
        if not self.report.passed:
            return f"{name} was not entered." + (f" Its version {version.short} stays." if version else "")
        assert version
        return (
            f"{name} is entered, as version {version.short}."
            if self.changed
            else f"{name} is unchanged: version {version.short} is already entered."
        )

    def __str__(self) -> str:
        return f"{self.report}\n{self.outcome}"


def submit(
    league: LeagueDatabase,
    source: Source,
    conditions: Conditions,
    preparer: Preparer,
    worker: Worker,
    owner: int | None = None,
) -> Submission:
    """`owner` is the competitor who sent it, or None for the organiser."""
    check_may_enter(league, source.name, owner)
    report = check_bot(source, conditions, preparer, worker)
    if report.passed:
        return Submission(report, *enter(league, source, owner))
    if not league.one("SELECT 1 FROM versions WHERE digest = ?", source.digest):  # Else a run may be using it.
        preparer.discard(source)
    return Submission(report, find_submitted(league, source.name), False)
