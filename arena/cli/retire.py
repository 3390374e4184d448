"""The `arena retire` command, which leaves a bot out of future tournaments."""

from pathlib import Path

import click

from arena.cli.flags import league_flag
from arena.league.database import LeagueDatabase
from arena.league.rulings import retire
from arena.text import escape_controls


@click.command("retire")
@click.argument("name")
@league_flag
def command(name: str, folder: Path) -> None:
    """Leave a submitted bot out of future tournaments.

    NAME is the bot's name. Its games still count in the standings. You can bring the bot back with `arena submit`, but
    its competitor cannot.

    \b
    Example:
      arena retire old-bot
    """
    with LeagueDatabase(folder) as league:
        version = retire(league, name)
    other = " Its competitor cannot bring it back. To stop all their uploads, revoke their token."
    click.echo(escape_controls(f"{version.name} is retired. Its games stay.{other * bool(version.owner)}"))
