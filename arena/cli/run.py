"""`arena run`."""

from pathlib import Path
from typing import Any

import click

from arena.api import prepare_run
from arena.cli.exits import INTERRUPTED
from arena.cli.flags import league_flag, setting_flags
from arena.cli.help import GroupedCommand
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
@click.option("--new", is_flag=True, help="Start afresh, and do not resume an interrupted tournament.")
@click.option(
    "--same-rules", is_flag=True, help="Rate it with the earlier games, although the game's code or the clock differs."
)
@league_flag
def command(arguments: tuple[str, ...], new: bool, same_rules: bool, folder: Path, **settings: Any) -> None:
    """Play a tournament, by default a round-robin, then print its standings.

    A BOT is a path, NAME=PATH, a submitted name, an earlier version such as me@-1, or a house bot: random, greedy,
    tactician or search. With no BOT, the field is that of the file, or else every submitted bot. The file and the
    flags override the contest for this tournament. After an interruption, the same settings resume it.
    """
    # These are imported here, so that --help does not wait for NumPy and Trio.
    from arena.blocking import run_blocking
    from arena.reports.standings import format_standings

    interrupted = False
    with ProgressDisplay() as display:
        run = prepare_run(folder.absolute(), read_given(settings, FOR_RUN, None, arguments), new, same_rules, display)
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
    click.echo(format_standings(run.standings(), "table", details=False) + (faults and f"\n{faults}"), nl=False)
    if not tournament.finished:
        say(
            f"Interrupted after {counted(tournament.games, 'game')}. The same command resumes{', without --new' * new}."
        )
    if interrupted:
        raise click.exceptions.Exit(INTERRUPTED)
