"""Turning standings by competitor into a grade sheet, with a row and optionally points for every student."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arena.errors import BadInputError
from arena.hints import setting
from arena.league.bots import Version, all_versions, versions_in_fields
from arena.league.competitors import all_competitors
from arena.league.database import LeagueDatabase
from arena.league.students import all_contacts, lateness
from arena.league.tournaments import find_tournament
from arena.league.uploads import unfinished_uploads
from arena.standings.notes import Note, NoteKind
from arena.standings.options import TableOptions
from arena.standings.overall import has_result
from arena.standings.table import GradeRow, Row, Standings, warnings_for_grading, with_notes
from arena.text import listed

_POINTS_RANGE_PATTERN = re.compile(r"(?:(\d{1,6}(?:\.\d+)?)\s*(?:-|\.\.|to)\s*)?(\d{1,6}(?:\.\d+)?)")


def grade_sheet(league: LeagueDatabase, table: Standings, options: TableOptions) -> Standings:
    """Turn standings by competitor into a grade sheet with one row for each student.

    Students with no games get a row too. Each member of a group gets a copy of the group's row.
    """
    if not (competitors := {one.id: one for one in all_competitors(league)}):
        raise BadInputError(
            "this league has no competitors: all its bots are the organiser's. Submit each with"
            f" {setting('competitor')}, or from a class's export."
        )
    versions = {(one.name, one.short): one for one in all_versions(league).values() if one.owner}
    entered = {one.name: one for one in versions.values() if one.entered}
    bot_by_owner = {
        one.owner: one for one in sorted(entered.values(), key=lambda one: not (one.retired or one.disqualified))
    }
    contacts, late = all_contacts(league), lateness(league)
    final_ranks, final_warnings = _read_final_ranks(league, table.final)
    places, unplaced = {row.competitor: place for place, row in enumerate(table.rows)}, len(table.rows)

    played = {one.files_submission for one in versions_in_fields(league, table.tournaments).values()}
    unplayed = [one for one in entered.values() if not (one.submission in played or one.retired or one.disqualified)]
    waiting = {competitors[one.owner].name for one in unplayed if one.owner and options.latest_only}

    unchecked = {one.competitor: one.name for one in unfinished_uploads(league) if options.latest_only}

    placed = []
    for student in (one for one in competitors.values() if not one.is_group):
        owner, contact = competitors[student.member_of or student.id], contacts[student.id]
        place = places.get(owner.name, unplaced)
        row = (
            table.rows[place]
            if place < unplaced
            else _row_for_student_without_games(bot_by_owner.get(owner.id), options.beats is not None)
        )
        if owner.id in unchecked and row.status != "disqualified":  # That upload is their latest submission.
            place, row = (
                unplaced,
                _row_for_student_without_games(Version.unstored(unchecked[owner.id]), options.beats is not None),
            )
        version = versions.get((row.bot, row.version or ""))
        if version and version.files_submission != entered[row.bot].submission and not row.status:
            row = replace(row, status="replaced")
        graded = GradeRow(
            **vars(replace(row, competitor=student.name, final_rank=final_ranks.get(owner.name))),
            id=contact.canvas_id or contact.roster_id or None,
            email=contact.email or None,
            username=contact.username or None,
            late=late.get(version.id) if version else None,
            team=owner.name if owner.is_group else None,
        )
        placed.append((place, graded))
    placed.sort(key=lambda pair: pair[0])
    order, rows = [place for place, _ in placed], [row for _, row in placed]
    notes = [Note(NoteKind.UNSETTLED_GRADES, warning) for warning in _warnings_about_students(rows, waiting, options)]
    return replace(
        with_notes(table, [*notes, *(Note(NoteKind.FINAL_RANKS, warning) for warning in final_warnings)]),
        rows=[*rows],
        head_to_head=np.pad(table.head_to_head, (0, 1))[np.ix_(order, order)],
    )


def students_where(rows: list[GradeRow], holds: Callable[[GradeRow], object]) -> str:
    """Return the names of the students whose row meets a condition, joined by semicolons."""
    return "; ".join(row.competitor or "" for row in rows if holds(row))


def _warnings_about_students(rows: list[GradeRow], waiting: set[str], options: TableOptions) -> Iterator[str]:
    """Yield warnings that name the students whose rows may still change.

    `waiting` holds the competitors with a submitted bot that has not played.
    """
    if few := students_where(rows, lambda row: row.provisional):
        yield f"These students have few games, and may deserve a better rank. Play more before you grade: {few}."
    if replaced := students_where(rows, lambda row: row.status == "replaced"):
        yield f"These students have submitted again since, and their row shows the version that played: {replaced}."
    if idle := students_where(rows, lambda row: row.status == "not played"):
        yield (
            f"The latest submission of these students has not played here: {idle}. Run a tournament, which also says"
            " if a bot cannot be built. The other students' ranks may then change."
        )
    if several := students_where(rows, lambda row: row.games and (row.team or row.competitor) in waiting):
        yield f"These students have a second bot that has not played yet, which may change their row: {several}."
    if not options.latest_only and any(row.team for row in rows):
        yield "Each student has the row of the group that they are in today."


def _read_final_ranks(
    league: LeagueDatabase, final: Standings | None
) -> tuple[dict[str | None, int | None], list[str]]:
    """Return each competitor's rank in the final, and the warnings that go with those ranks."""
    if not final:
        return {}, []
    if not has_result(league, find_tournament(league, final.tournaments[0])):
        return {}, [
            f"The final, tournament {final.tournaments[0]}, has not been played to its end, so it gives no ranks."
        ]
    caveats = [f"In the final: {caveat}" for caveat in warnings_for_grading(final)]
    if level := [row.competitor or "" for row in final.rows if row.level_with_next]:
        caveats.append(f"In the final, these are too close to the next rank to call: {listed(level, '; ')}.")
    return {row.competitor: row.rank for row in final.rows}, caveats


def _row_for_student_without_games(bot: Version | None, with_verdict: bool) -> Row:
    """Return the row of a student with no games, whose status says why. `with_verdict` also fills in `beats`."""
    status = "no bot" if not bot else "disqualified" if bot.disqualified else "retired" if bot.retired else "not played"
    verdict = "undecided" if status in ("not played", "retired") else "no"
    return Row(
        bot=bot.name if bot else "",
        version=(bot and bot.short) or None,
        games=0,
        wins=0,
        status=status,
        beats=verdict if with_verdict else None,
    )


class Points(NamedTuple):
    """The range of points that a grade sheet awards."""

    minimum: float
    maximum: float


def read_points(given: object) -> Points:
    """Parse a range of points such as "4-10" or (4, 10). A single number such as 10 means the range from 0."""
    text = "-".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
    if not (found := _POINTS_RANGE_PATTERN.fullmatch(text.strip())):
        raise BadInputError(
            f"{setting('points')} takes the maximum points, such as 10, or a range, such as 4-10 or 2.5-5,"
            f' not "{text[:80]}".'
        )
    return Points(*sorted(map(float, found.groups("0"))))


def with_points(sheet: Standings, points: Points, beats: str | None, is_latest: bool) -> Standings:
    """Return the grade sheet with points for beating the bot `beats` or, if that is None, for each student's rank.

    A row that is not decided yet gets no points. `is_latest` says that the sheet shows the present standings, and not a
    final or an earlier week.
    """
    rows = [row for row in sheet.rows if isinstance(row, GradeRow)]
    ranked = [row for row in rows if row.rank]
    if beats is None and len({row.group for row in ranked}) > 1:
        raise BadInputError(
            "some of the bots have no games that connect them, so their ranks cannot be compared. Run a tournament"
            " of all the bots, and then ask for points again."
        )
    waiting = students_where(rows, lambda row: row.status == "not played")
    if waiting and is_latest and beats is None:
        raise BadInputError(
            f"everybody's rank can still change, because the latest submission of these students has not played:"
            f" {waiting}. Run a tournament, or retire a bot that cannot play, and then ask for points again."
        )
    last = len({row.team or row.competitor for row in ranked})

    def earned(row: GradeRow) -> float | None:
        if row.status == "no bot":  # The student may have handed in something that could not be matched to them.
            return None
        if row.status == "disqualified":
            return 0.0
        if row.status == "withdrawn":
            return points.minimum
        if beats is not None:
            return {"yes": points.maximum, "no": points.minimum}.get(row.beats or "")
        if not row.rank:
            return None
        return round(points.maximum - (points.maximum - points.minimum) * (row.rank - 1) / max(last - 1, 1), 2)

    rows = [replace(row, points=earned(row)) for row in rows]
    remarks = {
        "No points, because their bot has no decided result here. Play more, or grade these by hand": lambda row: (
            row.points is None and row.status != "no bot"
        ),
        "No points, because they have no bot. See what they handed in, if anything, and grade it by hand": lambda row: (
            row.status == "no bot"
        ),
        "0 points, because their bot is disqualified": lambda row: row.status == "disqualified",
        "The fewest points, because their bot kept failing and was withdrawn": lambda row: row.status == "withdrawn",
        "Late, with no points taken off": lambda row: row.late == "yes" and row.points,
        "Points for a draft that was not submitted in Moodle": lambda row: row.late == "draft" and row.points,
    }
    caveats = [f"{what}: {names}." for what, holds in remarks.items() if (names := students_where(rows, holds))]
    return replace(with_notes(sheet, (Note(NoteKind.POINTS, caveat) for caveat in caveats)), rows=[*rows])
