"""Which of a bot's versions has its row, and how that row is marked."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from arena.league.bots import Version
from arena.league.tournaments import Entry, StoredTournament
from arena.standings.table import Standings
from arena.withdrawal import STREAK_LIMIT, FaultStreaks


def shown_versions(fields: Sequence[Sequence[Entry]], trials: bool = False) -> dict[str, Version]:
    """By bot. Of a submitted bot it is the latest submission that has played, and of any other what played last.

    With `trials`, the last field has its rows whatever it is.
    """
    shown: dict[str, Version] = {}
    for version in (entry.version for field in fields for entry in field):
        if (other := shown.get(version.name)) is not version and (not other or _claim(version) >= _claim(other)):
            shown[version.name] = version
    return shown | {entry.version.name: entry.version for entry in (fields[-1] if trials else ())}


def _claim(version: Version) -> tuple[int, bool]:
    return version.files_submission or 0, bool(version.submission)


def status_of(version: Version, is_shown: bool, is_withdrawn: bool) -> str | None:
    marks: Iterable[tuple[str, bool]] = (
        ("disqualified", version.disqualified),
        ("withdrawn", is_withdrawn),
        ("trial", version.is_trial),
        ("replaced", not is_shown),
        ("retired", version.retired),
    )
    return next((status for status, holds in marks if holds), None)


def withdrawn_versions(tournaments: Sequence[StoredTournament], fields: Sequence[Sequence[Entry]]) -> set[int]:
    """Return the versions whose fault streak, which may span several tournaments, has reached the limit."""
    streaks = FaultStreaks()
    for tournament, field in zip(tournaments, fields, strict=True):
        for entry in field:
            games = min(entry.games, tournament.games)  # An entry counts a game once for each of its seats.
            faulted = entry.withdrawn or entry.faults == entry.games
            streaks.add(entry.version.id, faulted, STREAK_LIMIT if entry.withdrawn else games)
    return set(streaks.failing)


def with_retirements(table: Standings, retired: Container[str]) -> Standings:
    """The table once just these bots are retired, which changes none of its figures."""
    rows = [
        replace(row, status="retired" if row.bot in retired else None) if row.status in (None, "retired") else row
        for row in table.rows
    ]
    return replace(table, rows=rows, final=table.final and with_retirements(table.final, retired))
