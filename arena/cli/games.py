"""`arena games`."""

import sys
from pathlib import Path
from typing import Any

import click

from arena.cli.flags import format_flag, league_flag, selection_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import say
from arena.config.reading import read_given
from arena.errors import BadInputError
from arena.reports.games import format_games, format_turns
from arena.standings.games import GameFilter, bots_with_several_versions, list_games
from arena.standings.selection import read_selection
from arena.streams import stdout_is_abandoned
from arena.workbench.turns import list_turns


@click.command("games", cls=GroupedCommand)
@format_flag()
@selection_flags
@click.option("--bot", metavar="NAME", help="Only this bot's games.")
@click.option("--faults", is_flag=True, help="Only games with a fault.")
@click.option("--losses", is_flag=True, help="Only games in which the bot of --bot was not first.")
@click.option("--opponent", metavar="NAME", help="Only games in which the bot of --bot met this one.")
@click.option("--turns", is_flag=True, help="List each decision of these games, as JSON or CSV. Default: JSON.")
@league_flag
def command(
    form: str,
    bot: str | None,
    faults: bool,
    losses: bool,
    opponent: str | None,
    turns: bool,
    tournament: int | None,
    since: str | None,
    through: str | None,
    folder: Path,
    **settings: Any,
) -> None:
    """List the games, rated or not, of the contest's tournaments and of recorded comparisons.

    JSON has one object a line. CSV has one row for each seat, and `arena rate` reads it.
    """
    wanted = read_selection(tournament, since, through, read_given(settings, settings).flags)
    only = GameFilter(bot, faults, losses, opponent)
    if not turns:
        games = list_games(folder, wanted, only)
        texts = format_games(games, form, bots_with_several_versions(folder, wanted) if form == "csv" else ())
    elif form not in ("table", "json", "csv"):
        raise BadInputError("turns are too large for a table. Give --format json or --format csv.")
    else:
        texts = format_turns(list_turns(folder, wanted, only, say), "csv" if form == "csv" else "json")
    for text in texts:
        sys.stdout.write(text)
        if stdout_is_abandoned():
            break
