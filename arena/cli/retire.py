"""`arena retire`."""

from pathlib import Path

import click

from arena.cli.flags import league_flag
from arena.league.bots import retire
from arena.league.store import League
from arena.text import inert


@click.command("retire")
@click.argument("name")
@league_flag
def command(name: str, folder: Path) -> None:
    """Leave a submitted bot out of later tournaments. Its games stay, and submitting it again brings it back."""
    with League(folder) as league:
        click.echo(inert(f"{retire(league, name).name} is retired. Its games stay."))
