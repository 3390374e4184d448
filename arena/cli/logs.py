"""`arena logs`."""

from pathlib import Path

import click

from arena.cli.flags import league_flag
from arena.errors import unknown
from arena.league.bots import all_versions
from arena.league.database import LeagueDatabase
from arena.league.tournaments import process_logs
from arena.text import escape_controls_in_lines, name_key
from arena.tournament.conditions import say


@click.command("logs")
@click.argument("name")
@click.option("--heats", type=click.IntRange(1, 10**6), default=5, metavar="N", help="How many heats. Default: 5.")
@league_flag
def command(name: str, heats: int, folder: Path) -> None:
    """Show what a bot's processes printed in its latest heats. `arena replay` shows prints turn by turn."""
    with LeagueDatabase(folder) as league:
        versions = all_versions(league).values()
        its_own = [version for version in versions if name_key(version.name) == name_key(name)]
        if not its_own:
            raise unknown("bot", name, [version.name for version in versions])
        logs = [
            (*log, version.short) for version in its_own for log in reversed(process_logs(league, version.id, heats))
        ]
    for tournament, text, version in sorted(logs, key=lambda log: log[0])[-heats:]:
        click.echo(f"==== tournament {tournament}, version {version}\n{escape_controls_in_lines(text.rstrip())}")
    if not logs:
        say(f"{its_own[0].name} has printed nothing.")
