"""`arena games`."""

import sys
from pathlib import Path
from typing import Any

import click

from arena.cli.flags import league_flag
from arena.cli.result_flags import format_flag, selection, selection_flags
from arena.errors import unknown
from arena.league.database import LeagueDatabase
from arena.league.games import games_of
from arena.league.tournaments import entries
from arena.reports.games import format_games
from arena.standings.selection import select
from arena.text import name_key


@click.command("games")
@format_flag
@selection_flags
@click.option("--bot", metavar="NAME", help="Only this bot's games.")
@click.option("--faults", is_flag=True, help="Only games with a fault.")
@league_flag
def command(form: str, bot: str | None, faults: bool, folder: Path, **flags: Any) -> None:
    """List the games, rated or not, of all tournaments of the latest one's ruleset.

    JSON has one object a line. CSV has one row for each seat, and `arena rate` reads it.
    """
    wanted = selection(flags)
    with LeagueDatabase(folder) as league, league.reading():
        tournaments = [one.id for one in select(league, wanted)]
        versions = [entry.version for number in tournaments for entry in entries(league, number)]
        games = games_of(league, tournaments, faults)
        if bot is not None:
            its_own = {version for version in versions if name_key(version.name) == name_key(bot)}
            if not its_own:
                raise unknown("bot", bot, [version.name for version in versions])
            games = (game for game in games if not its_own.isdisjoint(game.bots))
        sys.stdout.writelines(format_games(games, versions, form))
