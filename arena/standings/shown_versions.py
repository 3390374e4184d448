"""Choosing the version of each bot that has a row in the standings, and the status of that row."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace

from arena.league.bots import Version
from arena.league.tournaments import Entry, StoredTournament
from arena.standings.table import Row, Standings
from arena.withdrawal import STREAK_LIMIT, FaultStreaks


def shown_versions(fields: Sequence[Sequence[Entry]], trials: bool = False) -> dict[str, Version]:
    """Return the version that has each bot's row: its latest submission that has played, or else what played last.

    With `trials`, a version from the last field has the row, even if it was never submitted.
    """
    shown: dict[str, Version] = {}
    played = {entry.version.id for field in fields for entry in field if entry.games}

    def priority(version: Version) -> tuple[object, ...]:
        return version.id in played, *_submission_sort_key(version)

    for version in (entry.version for field in fields for entry in field):
        if (other := shown.get(version.name)) is not version and (not other or priority(version) >= priority(other)):
            shown[version.name] = version
    last = sorted((entry.version for entry in (fields[-1] if trials else ())), key=_submission_sort_key)
    return shown | {version.name: version for version in last if not version.submission}


def _submission_sort_key(version: Version) -> tuple[int, bool]:
    """Return a sort key that is highest for the version with the latest submitted files, preferring it to a trial."""
    return version.files_submission or 0, bool(version.submission)


def status_of(version: Version, is_shown: bool, is_withdrawn: bool) -> str | None:
    """Return the status of a version's row, such as "withdrawn" or "trial", or None for an ordinary row."""
    marks: Iterable[tuple[str, bool]] = (
        ("disqualified", version.disqualified),
        ("withdrawn", is_withdrawn),
        ("trial", version.is_trial),
        ("replaced", not is_shown),
        ("retired", version.retired),
    )
    return next((status for status, holds in marks if holds), None)


def withdrawn_versions(tournaments: Sequence[StoredTournament], fields: Sequence[Sequence[Entry]]) -> set[int]:
    """Return the ids of the versions whose streak of faults has reached the limit. A streak may span tournaments."""
    streaks = FaultStreaks()
    for tournament, field in zip(tournaments, fields, strict=True):
        for entry in field:
            games = min(entry.games, tournament.games)  # An entry counts a game once for each of its seats.
            faulted = entry.withdrawn or entry.faults == entry.games
            streaks.add(entry.version.id, faulted, STREAK_LIMIT if entry.withdrawn else games)
    return set(streaks.failing)


def with_retirements(table: Standings, retired: Container[str]) -> Standings:
    """Return the standings with exactly these bots marked as retired. No figure changes."""
    rows = [
        replace(row, status="retired" if row.bot in retired else None) if row.status in (None, "retired") else row
        for row in table.rows
    ]
    return replace(table, rows=rows, final=table.final and with_retirements(table.final, retired))


def with_newer_versions(table: Standings, versions: Mapping[str, Sequence[Version]]) -> Standings:
    """Return the standings with `newer_version` set for each bot that has entered a version which has not played.

    `versions` has all the versions of each bot.
    """

    def newer(row: Row) -> str | None:
        own = versions.get(row.bot, ())
        shown = next((one for one in own if one.short == row.version), None)
        entered = next((one for one in own if one.entered), None)
        if row.status not in (None, "withdrawn") or not (shown and entered):
            return None
        return entered.short if (entered.submission or 0) > (shown.files_submission or 0) else None

    return replace(table, rows=[replace(row, newer_version=newer(row)) for row in table.rows])
