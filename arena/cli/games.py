"""The `arena games` command, which lists recorded games or their turns."""

import sys
from pathlib import Path
from typing import Any

import click

from arena.cli.flags import GroupedCommand, format_flag, league_flag, selection_flags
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
@click.option("--bot", metavar="NAME", help="List only the games in which this bot played.")
@click.option(
    "--faults",
    is_flag=True,
    help="List only the games in which a bot had a fault, such as a crash, a timeout or an illegal move.",
)
@click.option("--losses", is_flag=True, help="With --bot: list only the games in which that bot did not finish first.")
@click.option(
    "--opponent", metavar="NAME", help="With --bot: list only the games in which that bot played against this opponent."
)
@click.option(
    "--turns",
    is_flag=True,
    help="List every decision in the games, with what the bot saw and what it chose. The output is JSON, unless you"
    " give --format csv.",
)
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
    """List the recorded games, with their ids, bots and results.

    The list has the games of the contest's tournaments, rated or not, and those of `arena compare --record`. To see a
    game, pass its id to `arena replay`. JSON output has one object on each line. CSV output has one row for each seat
    of each game, and `arena rate` can read it.

    \b
    Examples:
      arena games --bot me --losses
      arena games --tournament 3 --turns --format csv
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
