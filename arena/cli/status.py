"""The `arena status` command, which shows the state of the league's tournaments."""

from datetime import datetime
from pathlib import Path

import click

from arena.cli.flags import league_flag
from arena.league.competitors import all_competitors
from arena.league.database import LeagueDatabase
from arena.league.tournaments import all_tournaments, latest_tournament, running_tournament
from arena.league.uploads import unfinished_uploads
from arena.reports.faults import fault_report
from arena.reports.tables import TextTable, document
from arena.tournament.progress import progress_of


@click.command("status")
@league_flag
def command(folder: Path) -> None:
    """List the league's tournaments, and show the progress of the one that is running.

    The command also lists uploads that have not been checked yet, and the faults (such as crashes and timeouts) in the
    latest tournament. It is safe to run during a tournament.

    \b
    Example:
      arena status
    """
    with LeagueDatabase(folder) as league, league.reading():
        running, latest = running_tournament(league), latest_tournament(league)
        rows = [
            [
                str(one.id),
                f"{datetime.fromtimestamp(one.started):%Y-%m-%d %H:%M}",
                str(one.own_ruleset) + (f" ({one.kind})" if one.kind else ""),
                f"{one.games:,}",
                one.state(running.id if running else None),
            ]
            for one in all_tournaments(league, comparisons=True)
        ]
        now = f"Tournament {running.id} is running: {progress_of(running)}." if running else "Nothing is running."
        if league.has_ladder() and not (running and running.state(running.id) == "running"):
            now = "The continuous ladder is resting until a bot needs games."
        tables = [TextTable([">Tournament", "Began", "Ruleset", ">Games", "State"], rows)] if rows else []
        senders = {one.id: one.name for one in all_competitors(league)}
        waiting = [
            [one.name, senders.get(one.competitor, ""), f"{datetime.fromtimestamp(one.received):%Y-%m-%d %H:%M:%S}"]
            for one in unfinished_uploads(league)
        ]
        heading = "These uploads have not been checked yet. The server checks them, or else the next `arena run` does."
        uploads: list[str | TextTable] = [heading, TextTable(["Bot", "Competitor", "Received"], waiting)]
        click.echo(document([*tables, now, *uploads * bool(waiting)], "table"), nl=False)
        if latest and (report := fault_report(league, latest.id)):
            click.echo("\n" + report, nl=False)
