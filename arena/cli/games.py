"""`arena games`."""

import sys
from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.flags import league_flag
from arena.cli.result_flags import format_flag, selection_flags
from arena.reports.games import format_games
from arena.standings.games import bots_with_several_versions
from arena.standings.selection import read_selection
from arena.streams import stdout_is_abandoned


@click.command("games")
@format_flag
@selection_flags
@click.option("--bot", metavar="NAME", help="Only this bot's games.")
@click.option("--faults", is_flag=True, help="Only games with a fault.")
@league_flag
def command(
    form: str,
    bot: str | None,
    faults: bool,
    tournament: int | None,
    since: str | None,
    through: str | None,
    folder: Path,
    **settings: Any,
) -> None:
    """List the games, rated or not, of all tournaments of the latest one's ruleset.

    JSON has one object a line. CSV has one row for each seat, and `arena rate` reads it.
    """
    games = League(folder).games(
        bot=bot, faults=faults, tournament=tournament, since=since, through=through, **settings
    )
    wanted = read_selection(tournament, since, through, settings)
    for text in format_games(games, form, bots_with_several_versions(folder, wanted) if form == "csv" else ()):
        sys.stdout.write(text)
        if stdout_is_abandoned():
            break
