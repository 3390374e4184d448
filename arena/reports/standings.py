"""The standings in each format."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from arena.reports.tables import TextTable, csv_lines, document
from arena.standings.table import Row, Standings
from arena.text import counted, short_time

_HEAD_TO_HEAD_BOTS = 16  # More do not fit a terminal.


def format_standings(standings: Standings, form: str, details: bool | None = None) -> str:
    """`details` are the head-to-head table and the seats' advantage. By default they are shown if they fit."""
    if form == "json":
        return json.dumps(standings_json(standings, details is not False), indent=2) + "\n"
    if form == "csv":
        rows = [asdict(row) for row in standings.rows]
        return "".join(csv_lines([list(rows[0]), *(list(row.values()) for row in rows)]))
    parts: list[str | TextTable] = [heading(standings), *standings.caveats, _main_table(standings)]
    if any(row.level_with_next for row in standings.rows):
        parts.append("A rank marked ? cannot be told apart from the next one.")
    parts += footnotes(standings)
    rated = [place for place, row in enumerate(standings.rows) if row.elo is not None]
    if rated and (len(rated) <= _HEAD_TO_HEAD_BOTS if details is None else details):
        parts += [
            "Head to head: how often each row placed above each column, in %",
            _head_to_head_table(standings, rated),
        ]
    if standings.seats and details is not False:
        seats = [
            [str(seat), signed(one.elo), f"{signed(one.low)} to {signed(one.high)}"]
            for seat, one in enumerate(standings.seats)
        ]
        parts += [
            "The advantage of each seat over the average seat",
            TextTable([">Seat", ">Elo", ">95% interval"], seats),
        ]
    return document(parts, form)


def heading(standings: Standings) -> str:
    over = f" in {counted(len(standings.tournaments), 'tournament')}" if standings.tournaments else ""
    return f"{standings.title}: {counted(standings.games, 'rated game')}{over}"


def footnotes(standings: Standings) -> list[str]:
    return [note for note in standings.notes if note not in standings.caveats]


def signed(elo: float) -> str:
    return f"{round(elo):+}" if round(elo) else "0"


def score_text(score: float) -> str:
    return f"{score:,.0f}" if abs(score) >= 1000 else f"{score:.2f}"


def _span(row: Row) -> str:
    return str(row.best_rank) if row.best_rank == row.worst_rank else f"{row.best_rank}-{row.worst_rank}"


def _main_table(standings: Standings) -> TextTable:
    rows = standings.rows
    many_groups = any((row.group or 0) > 1 for row in rows)
    columns: dict[str, Callable[[Row], object]] = {
        ">Group": lambda row: many_groups and row.group,
        "Rank": lambda row: f"{row.rank}{'?' * row.level_with_next}" if row.rank else "-",
        "Range": lambda row: row.rank and _span(row),
        "Bot": lambda row: row.bot,
        "Version": lambda row: row.version and row.version[:7],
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


def _head_to_head_table(standings: Standings, rated: list[int]) -> TextTable:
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
        "standings": [asdict(row) for row in standings.rows],
        "tournaments": standings.tournaments,
        "notes": standings.notes,
    }
    if details:
        whole["head_to_head"] = standings.head_to_head.tolist()
        whole["seats"] = [asdict(seat) for seat in standings.seats]
    return whole
