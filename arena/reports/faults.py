"""The table of each bot's faults in a tournament, as text."""

from arena.league.database import LeagueDatabase
from arena.league.tournaments import entries, fault_counts
from arena.reports.tables import TextTable, document


def fault_report(league: LeagueDatabase, tournament: int) -> str:
    """Format a table of each bot's faults in a tournament. Return an empty string if there were none."""
    field = {entry.version.id: entry for entry in entries(league, tournament)}
    rows = [
        [
            field[fault.version].version.name + " (withdrawn)" * field[fault.version].withdrawn,
            fault.kind,
            f"{fault.times:,}",
            f"game {fault.game}, turn {fault.turn}",
            _shorten_fault_message(fault.message),
        ]
        for fault in fault_counts(league, tournament)
    ]
    table = TextTable(["Bot", "Fault", ">Times", "First in", "What happened"], rows)
    advice = "`arena replay ID` shows a game with the whole message."
    return document([f"Faults in tournament {tournament}", table, advice], "table") if rows else ""


def _shorten_fault_message(message: str) -> str:
    """Shorten a fault's message to one line: the last line of a traceback, or the first line of anything else."""
    lines = message.strip().splitlines() or [""]
    line = lines[-1 if "Error" in lines[-1] or message.startswith("Traceback") else 0]
    return line if len(line) <= 70 else line[:67] + "..."
