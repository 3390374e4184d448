"""`arena run`."""

from pathlib import Path
from typing import Any

import click

from arena.api import League
from arena.cli.exits import INTERRUPTED
from arena.cli.flags import league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import ProgressDisplay, say
from arena.config.keywords import RunKeywords
from arena.league.database import LeagueDatabase
from arena.league.tournaments import find_tournament
from arena.reports.faults import fault_report
from arena.text import counted


@click.command("run", cls=GroupedCommand)
@click.argument("arguments", metavar="[FILE.toml] [BOT]...", nargs=-1)
@setting_flags(RunKeywords)
@click.option("--new", is_flag=True, help="Start afresh, and do not resume an interrupted tournament.")
@click.option("--same-rules", is_flag=True, help="The game's file has changed, but rate it with its earlier results.")
@league_flag
def command(arguments: tuple[str, ...], new: bool, folder: Path, **settings: Any) -> None:
    """Play a tournament, by default a round-robin, then print its standings.

    A BOT is a path, NAME=PATH, a submitted name, an earlier version such as me@-1, or a house bot: random, greedy,
    tactician or search. With no BOT, the field is that of the file, or else every submitted bot. After an interruption
    the same command resumes.
    """
    # These are imported here, so that --help does not wait for NumPy and Trio.
    from arena.reports.standings import format_standings
    from arena.tournament.run import standings_of_run

    league, interrupted = League(folder), False
    with ProgressDisplay() as display:
        try:
            standings = league.run(arguments, new=new, progress=display, **settings)
        except KeyboardInterrupt:
            if not (display.latest and display.latest.tournament):  # None has begun.
                raise
            standings, interrupted = standings_of_run(folder, display.latest.tournament), True
    assert display.latest and display.latest.tournament
    with LeagueDatabase(folder) as database:
        tournament = find_tournament(database, display.latest.tournament)
        faults = fault_report(database, tournament.id)
    click.echo(format_standings(standings, "table", details=False) + (faults and f"\n{faults}"), nl=False)
    if not tournament.finished:
        say(
            f"Interrupted after {counted(tournament.games, 'game')}. The same command resumes{', without --new' * new}."
        )
    if interrupted:
        raise click.exceptions.Exit(INTERRUPTED)
