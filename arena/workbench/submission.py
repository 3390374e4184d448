"""Submitting a bot: it is entered only if it passes its check."""

from dataclasses import dataclass

from arena.league.bots import Version, check_may_enter, enter, find_submitted
from arena.league.prepare import Preparer
from arena.league.source import Source
from arena.league.store import League
from arena.referee.worker import Worker
from arena.text import inert
from arena.workbench.checkup import Checkup, Trial, check_bot


@dataclass(frozen=True)
class Submission:
    checkup: Checkup
    version: Version | None  # The one that is now entered under this name, which may be an earlier one.
    changed: bool

    @property
    def outcome(self) -> str:
        name, version = inert(self.checkup.name), self.version
        if not self.checkup.passed:
            return f"{name} was not entered." + (f" Its version {version.short} stays." if version else "")
        assert version
        return (
            f"{name} is entered, as version {version.short}."
            if self.changed
            else f"{name} is unchanged: version {version.short} is already entered."
        )

    def __str__(self) -> str:
        return f"{self.checkup}\n{self.outcome}"


def submit(
    league: League, source: Source, trial: Trial, preparer: Preparer, worker: Worker, owner: int | None = None
) -> Submission:
    """`owner` is the competitor who sent it, or None for the organiser."""
    check_may_enter(league, source.name, owner)
    checkup = check_bot(source, trial, preparer, worker)
    if checkup.passed:
        return Submission(checkup, *enter(league, source, owner))
    if not league.one("SELECT 1 FROM versions WHERE digest = ?", source.digest):  # Else a run may be using it.
        preparer.discard(source)
    return Submission(checkup, find_submitted(league, source.name), False)
