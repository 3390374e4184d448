"""`arena logs`."""

from pathlib import Path

import click

from arena.cli.flags import league_flag
from arena.cli.progress import say
from arena.hints import unknown
from arena.league.bot_refs import versions_called
from arena.league.bots import all_versions
from arena.league.database import LeagueDatabase
from arena.league.logs import latest_logs
from arena.text import escape_controls_in_lines


@click.command("logs")
@click.argument("name")
@click.option("--heats", type=click.IntRange(1, 10**6), default=5, metavar="N", help="How many logs. Default: 5.")
@league_flag
def command(name: str, heats: int, folder: Path) -> None:
    """Show the latest logs of a bot's processes. `arena replay` shows prints turn by turn."""
    with LeagueDatabase(folder) as league, league.reading():
        versions = all_versions(league)
        if not (called := versions_called(league, name)):
            raise unknown("bot", name, [version.name for version in versions.values()])
        logs = latest_logs(league, called, heats)
    for tournament, version, text in reversed(logs):
        click.echo(f"==== tournament {tournament}, version {versions[version].short}")
        click.echo(escape_controls_in_lines(text.rstrip()))
    if not logs:
        say(f"{called[-1].name} has printed nothing.")
