"""The standings in each format."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields
from math import floor, log10
from statistics import median_low
from typing import Any

from arena.league.bots import SHOWN_DIGEST
from arena.reports.bracket import bracket_parts
from arena.reports.tables import TextTable, csv_lines, document, without_negative_zero
from arena.standings.table import GradeRow, Row, SeatResult, Standings, has_many_groups
from arena.text import counted, short_time

_HEAD_TO_HEAD_BOTS = 16  # More do not fit a terminal.
_HEAD_TO_HEAD_IN_JSON = 1000  # That is already a million numbers.
_Columns = dict[str, Callable[[Row], object]]


def format_standings(standings: Standings, form: str, details: bool | None = None) -> str:
    """`details` are the head-to-head table and those of the seats. By default they are shown if they fit."""
    if form == "json":
        fits = len(standings.rows) <= _HEAD_TO_HEAD_IN_JSON
        return json.dumps(standings_json(standings, fits if details is None else details), indent=2) + "\n"
    if form == "csv":
        keys = _csv_columns(standings.rows)
        return "".join(csv_lines([keys, *([getattr(row, key) for key in keys] for row in standings.rows)]))
    is_grade_sheet = any(row.competitor for row in standings.rows)
    parts = [*(_with_notes(standings.final) if standings.final and not is_grade_sheet else ()), *_with_notes(standings)]
    if is_grade_sheet and not details:
        return document(parts, form)
    rated = [place for place, row in enumerate(standings.rows) if row.elo is not None]
    if rated and (len(rated) <= _HEAD_TO_HEAD_BOTS if details is None else details):
        parts += [
            f"Head to head: how often each row {beat(standings)} each column, in %",
            _head_to_head(standings, rated),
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
    if standings.by_seat and (len(standings.rows) <= _HEAD_TO_HEAD_BOTS if details is None else details):
        parts += [f"Each bot's {'mean score' if standings.rank_by == 'score' else 'wins'} by seat", _by_seat(standings)]
    return document(parts, form)


def _csv_columns(rows: Sequence[Row]) -> list[str]:
    """Return the columns. Those of a grade sheet are added only to a grade sheet."""
    usual = [one.name for one in fields(Row) if one.name not in ("competitor", "final_rank", "beats", "newer_version")]
    if not any(row.competitor for row in rows):
        return usual + [key for key in ("beats", "newer_version") if any(getattr(row, key) for row in rows)]
    personal = [one.name for one in fields(GradeRow)[len(fields(Row)) :]]
    return ["competitor", *usual, "final_rank", *["beats"] * any(row.beats for row in rows), *personal]


def _with_notes(standings: Standings) -> list[str | TextTable]:
    parts: list[str | TextTable] = [*bracket_parts(standings), heading(standings), *standings.caveats]
    if standings.rows:
        parts.append(_main_table(standings))
    if any(row.level_with_next for row in standings.rows):
        parts.append("A rank marked ? cannot be told apart from the next one.")
    return [*parts, *footnotes(standings)]


def heading(standings: Standings) -> str:
    over = f" in {counted(len(standings.tournaments), 'tournament')}" if standings.tournaments else ""
    by = ", ranked by mean score" if standings.rank_by == "score" else ""
    return f"{standings.title}: {counted(standings.games, 'rated game')}{over}{by}"


def footnotes(standings: Standings) -> list[str]:
    return [note for note in standings.notes if note not in standings.caveats]


def signed(elo: float) -> str:
    return f"{round(elo):+}" if round(elo) else "0"


def change_text(row: Row) -> str:
    """The difference of the two ratings as they were printed."""
    return "" if row.change is None or row.elo is None else signed(round(row.elo) - round(row.elo - row.change))


def marks(row: Row) -> list[str]:
    return [
        mark
        for mark in (row.status, "provisional" * row.provisional, "has a newer version" * bool(row.newer_version))
        if mark
    ]


def score_text(score: float) -> str:
    return _with_decimals(score, 2 * (abs(score) < 1000))


def _with_decimals(score: float, decimals: int) -> str:
    return f"{score:z,.{decimals}f}" if abs(score) < 1e15 else f"{score:.3g}"


def score_format(standings: Standings) -> Callable[[float], str]:
    """For all scores of a table. One that is ranked by them gets the decimals that show its narrowest interval."""
    if standings.rank_by == "place":
        return score_text
    rows = standings.rows
    sizes = [row.score_high - row.score_low for row in rows if row.score_low is not None and row.score_high is not None]
    least = min(filter(None, sizes or [abs(row.mean_score or 0) / 100 for row in rows]), default=1)
    usual = median_low([abs(row.mean_score) for row in rows if row.mean_score] or [1])
    decimals = max(min(-floor(log10(least)), 5 - floor(log10(usual))), 2 * (usual < 1000))
    return lambda score: _with_decimals(score, decimals)


def merit_format(standings: Standings) -> Callable[[float], str]:
    """For what a table is ranked by."""
    return score_format(standings) if standings.rank_by == "score" else lambda elo: str(round(elo))


def win_rate(standings: Standings, row: Row) -> str:
    """Empty for a bot that played alone, on deals that no other had."""
    if not row.wins and len(standings.sides) == 1:
        place = standings.rows.index(row)
        if not standings.head_to_head[:, place].any():
            return ""
    return f"{row.wins / row.games:.1%}" if row.games else ""


def beat(standings: Standings) -> str:
    return "outscored" if len(standings.sides) == 1 else "placed above"


def seat_name(side: Sequence[int]) -> str:
    """`0`, or `0+2` for a team."""
    return "+".join(map(str, side))


def seat_rows(standings: Standings) -> list[tuple[str, list[str]]]:
    """Each bot, with what it did on each side: by what the table is ranked by."""
    results, size, score = standings.by_seat, len(standings.sides), score_format(standings)

    def cell(one: SeatResult) -> str:
        return score(one.mean_score) if standings.rank_by == "score" else f"{one.wins / one.games:.1%}"

    return [(results[at].bot, [*map(cell, results[at : at + size])]) for at in range(0, len(results), size)]


def _by_seat(standings: Standings) -> TextTable:
    headers = [f">Seat{'s' * (len(side) > 1)} {seat_name(side)}" for side in standings.sides]
    return TextTable(["Bot", *headers], [[bot, *cells] for bot, cells in seat_rows(standings)])


def _span(row: Row) -> str:
    return str(row.best_rank) if row.best_rank == row.worst_rank else f"{row.best_rank}-{row.worst_rank}"


def _main_table(standings: Standings) -> TextTable:
    rows = standings.rows
    many_groups = has_many_groups(rows)
    score = score_format(standings)

    def mean(row: Row) -> str:
        return "" if row.mean_score is None else score(row.mean_score)

    merit: _Columns = {
        ">Elo": lambda row: "-" if row.elo is None else f"{row.elo:z.0f}",
        ">95% interval": lambda row: row.low is not None and f"{row.low:z.0f} to {row.high:z.0f}",
        ">Change": change_text,
    }
    if standings.rank_by == "score":
        merit = {
            ">Score": lambda row: mean(row) or "-",
            ">95% interval": lambda row: " to ".join(
                score(end) for end in (row.score_low, row.score_high) if end is not None
            ),
        }
    columns: _Columns = {
        ">Group": lambda row: many_groups and row.group,
        "Rank": lambda row: f"{row.rank}{'?' * row.level_with_next}" if row.rank else "-",
        "Range": lambda row: row.best_rank and _span(row),
        "Competitor": lambda row: row.competitor,
        "Team": lambda row: isinstance(row, GradeRow) and row.team,
        "Bot": lambda row: row.bot,
        "Version": lambda row: row.version and row.version[:SHOWN_DIGEST],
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
        "Status": lambda row: ", ".join(marks(row)),
    }
    cells = {header: [str(cell(row) or "") for row in rows] for header, cell in columns.items()}
    filled = {header: column for header, column in cells.items() if any(column)}
    return TextTable(list(filled), list(zip(*filled.values(), strict=True)))


def share_above(standings: Standings, one: int, other: int) -> float | None:
    """How often one row placed above another, from 0 to 1, or None if they never met."""
    won, lost = standings.head_to_head[one, other], standings.head_to_head[other, one]
    return float(won / (won + lost)) if won + lost else None


def _head_to_head(standings: Standings, rated: list[int]) -> TextTable:
    rows = []
    for one in rated:
        shares = [share_above(standings, one, other) for other in rated]
        cells = ["" if share is None else f"{100 * share:.0f}" for share in shares]
        rows.append([f"({one + 1})", standings.rows[one].bot, *cells])
    return TextTable([">", "Bot", *(f">({one + 1})" for one in rated)], rows)


def standings_json(standings: Standings, details: bool = True) -> dict[str, Any]:
    whole: dict[str, Any] = {
        "ruleset": standings.ruleset,
        "games": standings.games,
        "standings": without_negative_zero([asdict(row) for row in standings.rows]),
        "tournaments": standings.tournaments,
        "notes": standings.notes,
        "rank_by": standings.rank_by,
        "sides": standings.sides,
        "bracket": without_negative_zero([asdict(table) for table in standings.bracket]),
        "final": standings.final and standings_json(standings.final, details),
    }
    if details:
        whole["head_to_head"] = standings.head_to_head.tolist()
        whole["seats"] = without_negative_zero([asdict(seat) for seat in standings.seats])
        whole["by_seat"] = without_negative_zero([asdict(one) for one in standings.by_seat])
    return whole
