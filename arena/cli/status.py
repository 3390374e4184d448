"""`arena status`."""

from datetime import datetime
from pathlib import Path

import click

from arena.cli.flags import league_flag
from arena.league.database import LeagueDatabase
from arena.league.tournaments import all_tournaments, latest_tournament, running_tournament
from arena.reports.faults import fault_report
from arena.reports.tables import TextTable, document
from arena.tournament.progress import progress_of


@click.command("status")
@league_flag
def command(folder: Path) -> None:
    """Show how far the running tournament has come, list all tournaments, and report the latest one's faults."""
    with LeagueDatabase(folder) as league, league.reading():
        running, latest = running_tournament(league), latest_tournament(league)
        rows = [
            [
                str(one.id),
                f"{datetime.fromtimestamp(one.started):%Y-%m-%d %H:%M}",
                str(one.ruleset) + (f" ({one.kind})" if one.kind else ""),
                f"{one.games:,}",
                one.state(running.id if running else None),
            ]
            for one in all_tournaments(league)
        ]
        now = f"Tournament {running.id} is running: {progress_of(running)}." if running else "Nothing is running."
        tables = [TextTable([">Tournament", "Began", "Ruleset", ">Games", "State"], rows)] if rows else []
        click.echo(document([*tables, now], "table"), nl=False)
        if latest and (report := fault_report(league, latest.id)):
            click.echo("\n" + report, nl=False)
