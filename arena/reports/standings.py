"""Formatting standings as text, CSV and JSON. The site uses the same formats for its numbers."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields
from math import floor, log10
from statistics import median_low
from typing import Any

from arena.league.bots import SHOWN_DIGEST_LENGTH
from arena.reports.bracket import bracket_parts
from arena.reports.tables import TextTable, csv_lines, document, without_negative_zero
from arena.standings.table import GradeRow, Row, SeatResult, Standings, has_many_groups
from arena.text import counted, short_time

SEVERAL_SEATS_REMARK = "A bot could fill several seats of a game, so its total can be higher."
_MAX_HEAD_TO_HEAD_BOTS_IN_TEXT = 16  # A wider table does not fit a terminal.
_MAX_HEAD_TO_HEAD_BOTS_IN_JSON = 1000  # This many bots already make a million numbers.
_CellFormatterByHeader = dict[str, Callable[[Row], object]]


def format_standings(standings: Standings, form: str, details: bool | None = None, details_hint: str = "") -> str:
    """Format standings and their notes in one of `FORMATS`.

    If `details` is true, add the list of details, the head-to-head table and the seat tables. If it is None, add only
    those tables that fit. `details_hint` is a last line that says where to find the details that were left out.
    """
    if form == "json":
        fits = len(standings.rows) <= _MAX_HEAD_TO_HEAD_BOTS_IN_JSON
        return json.dumps(standings_json(standings, fits if details is None else details), indent=2) + "\n"
    if form == "csv":
        keys = _csv_column_names(standings.rows)
        return "".join(csv_lines([keys, *([getattr(row, key) for key in keys] for row in standings.rows)]))
    parts = [
        part for table in _standings_tables_to_print(standings) for part in _table_with_notes(table, bool(details))
    ]
    if details or not _is_grade_sheet(standings):
        parts += _head_to_head_and_seat_tables(standings, details)
    if details_hint and not details and has_details(standings):
        parts.append(details_hint)
    return document(parts, form)


def has_bots_in_several_seats(standings: Standings) -> bool:
    """Return whether some bots filled several sides of one game, as they do when there are more sides than bots."""
    return bool(standings.by_seat) and sum(one.games for one in standings.by_seat) > sum(
        row.games for row in standings.rows
    )


def has_details(standings: Standings) -> bool:
    """Return whether the standings, or the final that is printed with them, have any details."""
    return any(table.details for table in _standings_tables_to_print(standings))


def _standings_tables_to_print(standings: Standings) -> list[Standings]:
    """Return the final, if there is one, and then the standings. A grade sheet has a column for the final instead."""
    return [standings.final, standings] if standings.final and not _is_grade_sheet(standings) else [standings]


def _is_grade_sheet(standings: Standings) -> bool:
    return any(row.competitor for row in standings.rows)


def _head_to_head_and_seat_tables(standings: Standings, details: bool | None) -> list[str | TextTable]:
    """Return these tables with their headings: all if `details` is true, and those that fit if it is None."""
    parts: list[str | TextTable] = []
    rated = [place for place, row in enumerate(standings.rows) if row.elo is not None]
    if rated and (len(rated) <= _MAX_HEAD_TO_HEAD_BOTS_IN_TEXT if details is None else details):
        parts += [
            f"Head to head: how often each row {beat_verb(standings)} each column, in %",
            _build_head_to_head_table(standings, rated),
        ]
    if standings.seats and details is not False:
        seats = [
            [seat_name(side), signed(one.elo), f"{signed(one.low)} to {signed(one.high)}"]
            for side, one in zip(standings.sides, standings.seats, strict=True)
        ]
        parts += [
            "The advantage of each seat over the average seat",
            TextTable([">Seat", ">Elo", ">95% interval"], seats),
        ]
    if standings.by_seat and (len(standings.rows) <= _MAX_HEAD_TO_HEAD_BOTS_IN_TEXT if details is None else details):
        parts += [
            f"Each bot's {'mean score' if standings.rank_by == 'score' else 'wins'} by seat"
            + f". {SEVERAL_SEATS_REMARK}" * has_bots_in_several_seats(standings),
            _build_by_seat_table(standings),
        ]
    return parts


def _csv_column_names(rows: Sequence[Row]) -> list[str]:
    """Return the names of the CSV's columns. Only a grade sheet gets the columns about students."""
    usual = [one.name for one in fields(Row) if one.name not in ("competitor", "final_rank", "beats", "newer_version")]
    if not any(row.competitor for row in rows):
        return usual + [key for key in ("beats", "newer_version") if any(getattr(row, key) for row in rows)]
    personal = [one.name for one in fields(GradeRow)[len(fields(Row)) :]]
    return ["competitor", *usual, "final_rank", *["beats"] * any(row.beats for row in rows), *personal]


def _table_with_notes(standings: Standings, with_details: bool) -> list[str | TextTable]:
    """Return one standings table with its bracket, heading, caveats, legend and other notes."""
    parts: list[str | TextTable] = [*bracket_parts(standings), heading(standings), *standings.caveats]
    if standings.rows:
        parts.append(_build_standings_text_table(standings))
    if any(row.level_with_next for row in standings.rows):
        parts.append("A rank with ? is too close to the next to call. Range gives the ranks that a bot could have.")
    parts += footnotes(standings)
    return [*parts, "Details", *standings.details] if with_details and standings.details else parts


def heading(standings: Standings) -> str:
    """Return the line above a standings table, which gives its title and its numbers of games and tournaments."""
    over = f" in {counted(len(standings.tournaments), 'tournament')}" if standings.tournaments else ""
    by = ", ranked by mean score" if standings.rank_by == "score" else ""
    return f"{standings.title}: {counted(standings.games, 'rated game')}{over}{by}"


def footnotes(standings: Standings) -> list[str]:
    """Return the notes that go below a standings table, which are those that are not caveats."""
    return [note for note in standings.notes if note not in standings.caveats]


def signed(elo: float) -> str:
    """Format an Elo difference as a whole number with its sign, or as 0."""
    return f"{round(elo):+}" if round(elo) else "0"


def format_change(row: Row) -> str:
    """Format a row's change in Elo, as the difference between the two ratings after rounding."""
    return "" if row.change is None or row.elo is None else signed(round(row.elo) - round(row.elo - row.change))


def row_labels(row: Row) -> list[str]:
    """Return the labels of a row, such as "withdrawn" and "provisional"."""
    return [
        mark
        for mark in (row.status, "provisional" * row.provisional, "has a newer version" * bool(row.newer_version))
        if mark
    ]


def score_text(score: float) -> str:
    """Format a score with two decimals, or with none if it is 1,000 or more."""
    return _format_with_decimals(score, 2 * (abs(score) < 1000))


def _format_with_decimals(score: float, decimals: int) -> str:
    return f"{score:z,.{decimals}f}" if abs(score) < 1e15 else f"{score:.3g}"


def score_format(standings: Standings) -> Callable[[float], str]:
    """Return the function that formats all the scores of a standings table.

    Standings that are ranked by score get enough decimals to show their narrowest interval.
    """
    if standings.rank_by == "place":
        return score_text
    rows = standings.rows
    sizes = [row.score_high - row.score_low for row in rows if row.score_low is not None and row.score_high is not None]
    least = min(filter(None, sizes or [abs(row.mean_score or 0) / 100 for row in rows]), default=1)
    usual = median_low([abs(row.mean_score) for row in rows if row.mean_score] or [1])
    decimals = max(min(-floor(log10(least)), 5 - floor(log10(usual))), 2 * (usual < 1000))
    return lambda score: _format_with_decimals(score, decimals)


def merit_format(standings: Standings) -> Callable[[float], str]:
    """Return the function that formats the figure by which the standings are ranked: the mean score or the Elo."""
    return score_format(standings) if standings.rank_by == "score" else lambda elo: str(round(elo))


def win_rate(standings: Standings, row: Row) -> str:
    """Format a row's wins as a percentage of its games.

    Return an empty string if the bot has no games, or played alone on deals that no other bot played.
    """
    if not row.wins and len(standings.sides) == 1:
        place = standings.rows.index(row)
        if not standings.head_to_head[:, place].any():
            return ""
    return f"{row.wins / row.games:.1%}" if row.games else ""


def beat_verb(standings: Standings) -> str:
    """Return the verb for beating another bot: "placed above", or "outscored" in a one-player game."""
    return "outscored" if len(standings.sides) == 1 else "placed above"


def seat_name(side: Sequence[int]) -> str:
    """Format a side's seats, as `0` for one seat or `0+2` for a team."""
    return "+".join(map(str, side))


def seat_rows(standings: Standings) -> list[tuple[str, list[str]]]:
    """Return each bot's name with its formatted result on each side: its mean score or its win rate."""
    results, size, score = standings.by_seat, len(standings.sides), score_format(standings)

    def cell(one: SeatResult) -> str:
        return score(one.mean_score) if standings.rank_by == "score" else f"{one.wins / one.games:.1%}"

    return [(results[at].bot, [*map(cell, results[at : at + size])]) for at in range(0, len(results), size)]


def _build_by_seat_table(standings: Standings) -> TextTable:
    headers = [f">Seat{'s' * (len(side) > 1)} {seat_name(side)}" for side in standings.sides]
    return TextTable(["Bot", *headers], [[bot, *cells] for bot, cells in seat_rows(standings)])


def _format_rank_range(row: Row) -> str:
    return str(row.best_rank) if row.best_rank == row.worst_rank else f"{row.best_rank}-{row.worst_rank}"


def _build_standings_text_table(standings: Standings) -> TextTable:
    """Return the rows of the standings as a text table, leaving out the columns that are empty."""
    rows = standings.rows
    many_groups = has_many_groups(rows)
    score = score_format(standings)

    def mean(row: Row) -> str:
        return "" if row.mean_score is None else score(row.mean_score)

    merit: _CellFormatterByHeader = {
        ">Elo": lambda row: "-" if row.elo is None else f"{row.elo:z.0f}",
        ">95% interval": lambda row: row.low is not None and f"{row.low:z.0f} to {row.high:z.0f}",
        ">Change": format_change,
    }
    if standings.rank_by == "score":
        merit = {
            ">Score": lambda row: mean(row) or "-",
            ">95% interval": lambda row: " to ".join(
                score(end) for end in (row.score_low, row.score_high) if end is not None
            ),
        }
    columns: _CellFormatterByHeader = {
        ">Group": lambda row: many_groups and row.group,
        "Rank": lambda row: f"{row.rank}{'?' * row.level_with_next}" if row.rank else "-",
        "Range": lambda row: row.best_rank and _format_rank_range(row),
        "Competitor": lambda row: row.competitor,
        "Team": lambda row: isinstance(row, GradeRow) and row.team,
        "Bot": lambda row: row.bot,
        "Version": lambda row: row.version and row.version[:SHOWN_DIGEST_LENGTH],
        **merit,
        ">Games": lambda row: f"{row.games:,}",
        ">Wins": lambda row: win_rate(standings, row),
        **({} if ">Score" in merit else {">Score": mean}),
        ">Faults": lambda row: row.version and f"{row.faults:,}",
        ">Move": lambda row: row.move_seconds is not None and short_time(row.move_seconds),
        ">Final": lambda row: row.final_rank,
        "Beats": lambda row: row.beats,
        ">Points": lambda row: isinstance(row, GradeRow) and row.points is not None and f"{row.points:z.10g}",
        "Late": lambda row: isinstance(row, GradeRow) and row.late != "no" and row.late,
        "Status": lambda row: ", ".join(row_labels(row)),
    }
    cells = {header: [str(cell(row) or "") for row in rows] for header, cell in columns.items()}
    filled = {header: column for header, column in cells.items() if any(column)}
    return TextTable(list(filled), list(zip(*filled.values(), strict=True)))


def share_above(standings: Standings, one: int, other: int) -> float | None:
    """Return the share of their games in which row `one` placed above row `other`, or None if they never met."""
    won, lost = standings.head_to_head[one, other], standings.head_to_head[other, one]
    return float(won / (won + lost)) if won + lost else None


def _build_head_to_head_table(standings: Standings, rated: list[int]) -> TextTable:
    rows = []
    for one in rated:
        shares = [share_above(standings, one, other) for other in rated]
        cells = ["" if share is None else f"{100 * share:.0f}" for share in shares]
        rows.append([f"({one + 1})", standings.rows[one].bot, *cells])
    return TextTable([">", "Bot", *(f">({one + 1})" for one in rated)], rows)


def standings_json(standings: Standings, with_tables: bool = True) -> dict[str, Any]:
    """Return the standings as a dictionary for JSON. `with_tables` adds the head-to-head and seat results."""
    whole: dict[str, Any] = {
        "ruleset": standings.ruleset,
        "games": standings.games,
        "standings": without_negative_zero([asdict(row) for row in standings.rows]),
        "tournaments": standings.tournaments,
        "notes": standings.notes,
        "details": standings.details,
        "rank_by": standings.rank_by,
        "sides": standings.sides,
        "bracket": without_negative_zero([asdict(table) for table in standings.bracket]),
        "final": standings.final and standings_json(standings.final, with_tables),
    }
    if with_tables:
        whole["head_to_head"] = standings.head_to_head.tolist()
        whole["seats"] = without_negative_zero([asdict(seat) for seat in standings.seats])
        whole["by_seat"] = without_negative_zero([asdict(one) for one in standings.by_seat])
    return whole
