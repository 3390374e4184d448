"""The `arena run` command, which plays a tournament."""

from pathlib import Path
from typing import Any

import click

from arena.api import prepare_run
from arena.cli.exits import INTERRUPTED
from arena.cli.flags import GroupedCommand, league_flag, setting_flags
from arena.cli.progress import ProgressDisplay, say
from arena.config.reading import read_given
from arena.config.settings import FOR_RUN
from arena.league.database import LeagueDatabase
from arena.league.tournaments import find_tournament
from arena.reports.faults import fault_report
from arena.text import counted


@click.command("run", cls=GroupedCommand)
@click.argument("arguments", metavar="[FILE.toml] [BOT]...", nargs=-1)
@setting_flags(FOR_RUN)
@click.option("--new", is_flag=True, help="Start a new tournament instead of resuming an interrupted one.")
@click.option(
    "--same-rules",
    is_flag=True,
    help="Rate this tournament together with the earlier games, although its move time, its bank or the game's code"
    " differs. Without this flag, such a tournament gets a standings table of its own.",
)
@league_flag
def command(arguments: tuple[str, ...], new: bool, same_rules: bool, folder: Path, **settings: Any) -> None:
    """Play a tournament, by default a round-robin, and then print the standings.

    Each BOT is a path, NAME=PATH, a submitted bot's name, an earlier version such as me@-1, or a house bot (random,
    greedy, tactician or search, which come with Arena). With no BOT, the bots in the tournament file or the contest
    play, or else every submitted bot.

    FILE.toml is a tournament file: a file of settings, such as `arena new cup.toml` creates. The file and the flags
    override the contest's stored settings for this tournament. If a tournament is interrupted, run the same command
    again to resume it.

    \b
    Examples:
      arena run me.py greedy random --deals 50
      arena run cup.toml --until 07:00
    """
    # These are imported here, so that --help does not wait for NumPy and Trio.
    from arena.blocking import run_blocking
    from arena.cli.standings import format_run_standings
    from arena.standings.table import notes_without_room

    interrupted = False
    with ProgressDisplay() as display:
        given = read_given(settings, FOR_RUN, None, arguments)
        run = prepare_run(folder.absolute(), given, new, same_rules, display)
        try:
            run_blocking(run.play, display)
        except KeyboardInterrupt:
            if not run.tournament:
                raise
            interrupted = True
    assert run.tournament
    with LeagueDatabase(folder) as database:
        tournament = find_tournament(database, run.tournament)
        faults = fault_report(database, tournament.id)
    for note in notes_without_room(standings := run.standings()):  # Some apply only to this run, so say them now.
        say(note)
    click.echo(format_run_standings(standings, folder, tournament, given.file) + (faults and f"\n{faults}"), nl=False)
    if not tournament.finished:
        say(
            f"Interrupted after {counted(tournament.games, 'game')}. The same command resumes{', without --new' * new}."
        )
    if interrupted:
        raise click.exceptions.Exit(INTERRUPTED)
