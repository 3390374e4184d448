"""The standings in each format."""

import json
from collections.abc import Callable
from typing import Any

from arena.reports.tables import TextTable, csv_lines, document
from arena.standings.compute import Row, Standings
from arena.text import counted, short_time

_HEAD_TO_HEAD_BOTS = 16  # More do not fit a terminal.


def format_standings(standings: Standings, form: str, details: bool | None = None) -> str:
    """`details` are the head-to-head table and the seats' advantage. By default they are shown if they fit."""
    if form == "json":
        return json.dumps(standings_json(standings, details is not False), indent=2) + "\n"
    if form == "csv":
        rows = [_row_json(row) for row in standings.rows]
        return "".join(csv_lines([list(rows[0]), *(list(row.values()) for row in rows)]))
    parts: list[str | TextTable] = [heading(standings), *standings.above, _main_sheet(standings)]
    if any(row.level_with_next for row in standings.rows):
        parts.append("A rank marked ? cannot be told apart from the next one.")
    parts += standings.below
    rated = sum(row.elo is not None for row in standings.rows)
    if rated and (rated <= _HEAD_TO_HEAD_BOTS if details is None else details):
        parts += [
            "Head to head: how often each row placed above each column, in %",
            _head_to_head_sheet(standings, rated),
        ]
    if standings.seats and details is not False:
        seats = [
            [str(seat), signed(elo), f"{signed(low)} to {signed(high)}"]
            for seat, (elo, low, high) in enumerate(standings.seats)
        ]
        parts += [
            "The advantage of each seat over the average seat",
            TextTable([">Seat", ">Elo", ">95% interval"], seats),
        ]
    return document(parts, form)


def heading(standings: Standings) -> str:
    over = f" in {counted(len(standings.tournaments), 'tournament')}" if standings.tournaments else ""
    return f"{standings.title}: {counted(standings.games, 'rated game')}{over}"


def signed(elo: float) -> str:
    return f"{round(elo):+}" if round(elo) else "0"


def score_text(score: float) -> str:
    return f"{score:,.0f}" if abs(score) >= 1000 else f"{score:.2f}"


def _span(best: int, worst: int) -> str:
    return str(best) if best == worst else f"{best}-{worst}"


def _main_sheet(standings: Standings) -> TextTable:
    rows = standings.rows
    many_groups = any((row.group or 0) > 1 for row in rows)
    columns: dict[str, Callable[[Row], object]] = {
        ">Group": lambda row: many_groups and row.group,
        "Rank": lambda row: f"{row.rank}{'?' * row.level_with_next}" if row.rank else "-",
        "Range": lambda row: row.rank_range and _span(*row.rank_range),
        "Bot": lambda row: row.bot,
        "Version": lambda row: row.version and row.version.digest[:7],
        ">Elo": lambda row: "-" if row.elo is None else f"{row.elo:.0f}",
        ">95% interval": lambda row: row.low is not None and f"{row.low:.0f} to {row.high:.0f}",
        ">Change": lambda row: row.change is not None and signed(row.change),
        ">Games": lambda row: f"{row.games:,}",
        ">Wins": lambda row: row.games and f"{row.wins / row.games:.1%}",
        ">Score": lambda row: row.mean_score is not None and score_text(row.mean_score),
        ">Faults": lambda row: row.version and f"{row.faults:,}",
        ">Move": lambda row: row.move_seconds is not None and short_time(row.move_seconds),
        "Status": lambda row: row.status,
    }
    cells = {header: [str(cell(row) or "") for row in rows] for header, cell in columns.items()}
    filled = {header: column for header, column in cells.items() if any(column)}
    return TextTable(list(filled), list(zip(*filled.values(), strict=True)))


def share_above(standings: Standings, one: int, other: int) -> float | None:
    """How often one row placed above another, from 0 to 1, or None if they never met."""
    won, lost = standings.head_to_head[one, other], standings.head_to_head[other, one]
    return float(won / (won + lost)) if won + lost else None


def _head_to_head_sheet(standings: Standings, rated: int) -> TextTable:
    rows = []
    for one, row in enumerate(standings.rows[:rated]):
        shares = [share_above(standings, one, other) for other in range(rated)]
        rows.append([f"({one + 1})", row.bot, *("" if share is None else f"{100 * share:.0f}" for share in shares)])
    return TextTable([">", "Bot", *(f">({one + 1})" for one in range(rated))], rows)


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits) + 0.0


def _row_json(row: Row) -> dict[str, Any]:
    best, worst = row.rank_range or (None, None)
    return {
        "rank": row.rank,
        "bot": row.bot,
        "version": row.version and row.version.short,
        "elo": _rounded(row.elo, 3),
        "low": _rounded(row.low, 3),
        "high": _rounded(row.high, 3),
        "games": row.games,
        "wins": _rounded(row.wins, 6),
        "faults": row.faults,
        "best_rank": best,
        "worst_rank": worst,
        "level_with_next": row.level_with_next,
        "group": row.group,
        "change": _rounded(row.change, 3),
        "mean_score": _rounded(row.mean_score, 4),
        "move_seconds": _rounded(row.move_seconds, 7),
        "status": row.status or None,
    }


def standings_json(standings: Standings, details: bool = True) -> dict[str, Any]:
    whole: dict[str, Any] = {
        "ruleset": standings.title if standings.ruleset else None,
        "games": standings.games,
        "standings": [_row_json(row) for row in standings.rows],
        "tournaments": [one.id for one in standings.tournaments],
        "notes": [*standings.above, *standings.below],
    }
    if details:
        whole["head_to_head"] = standings.head_to_head.tolist()
        whole["seats"] = [
            dict(zip(("elo", "low", "high"), (round(one, 3) for one in seat), strict=True)) for seat in standings.seats
        ]
    return whole
