"""`arena retire`."""

from pathlib import Path

import click

from arena.cli.flags import league_flag
from arena.league.bots import retire
from arena.league.database import LeagueDatabase
from arena.text import escape_controls


@click.command("retire")
@click.argument("name")
@league_flag
def command(name: str, folder: Path) -> None:
    """Leave a submitted bot out of later tournaments. Its games stay, and submitting it again brings it back."""
    with LeagueDatabase(folder) as league:
        click.echo(escape_controls(f"{retire(league, name).name} is retired. Its games stay."))
