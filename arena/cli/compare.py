"""`arena compare`."""

from pathlib import Path
from typing import Any

import click

from arena.api import compare
from arena.cli.exits import CHECK_FAILED, INTERRUPTED
from arena.cli.flags import against_flag, file_flag, format_flag, league_flag, setting_flags
from arena.cli.help import GroupedCommand
from arena.cli.progress import ProgressDisplay, say
from arena.config.settings import FOR_COMPARE
from arena.reports.comparison import format_comparison, requirement_line
from arena.reports.tables import result_json


@click.command("compare", cls=GroupedCommand)
@click.argument("a")
@click.argument("b")
@against_flag
@click.option("--alpha", type=float, default=0.05, metavar="RATE", help="The chance of a wrong verdict. Default: 0.05.")
@click.option(
    "--margin",
    type=float,
    metavar="SIZE",
    help="Too small to matter. Default: 10 Elo or, in a game ranked by score, 1% of the range of the scores.",
)
@click.option(
    "--require",
    metavar="stronger|not-weaker",
    help="Exit with 1 unless this is shown of A, with no bot that keeps failing. not-weaker allows the margin.",
)
@click.option("--record", is_flag=True, help="Keep the games, unrated. The same command then continues the test.")
@click.option("--new", is_flag=True, help="With --record: begin the test again, and do not continue it.")
@format_flag(["table", "json"])
@setting_flags(FOR_COMPARE, deals="Stop after this many deals, of two games each. Default: at the verdict.")
@file_flag
@league_flag
def command(
    a: str, b: str, alpha: float, margin: float | None, require: str | None, form: str, folder: Path, **settings: Any
) -> None:
    """Play paired deals until it is clear whether A or B is the better, or that neither does beyond the margin.

    A and B are paths, NAME=PATH, submitted names, NAME@VERSION or house bots. Ctrl-C prints what is known so far.
    With --record, the result is also split by opponent, and lists deals in which the two played differently.
    """
    with ProgressDisplay() as display:
        try:
            result = compare(
                a, b, alpha=alpha, margin=margin, require=require, league=folder, progress=display, **settings
            )
        except KeyboardInterrupt:
            if not (display.latest and display.latest.comparison):
                raise
            result = display.latest.comparison
    click.echo(result_json(result) if form == "json" else format_comparison(result, alpha))
    if result.ended_by is None:
        raise click.exceptions.Exit(INTERRUPTED)
    if require:
        (say if form == "json" else click.echo)(requirement_line(result, require.strip().lower()))
    if result.ended_by == "faults" or result.passed is False:
        raise click.exceptions.Exit(CHECK_FAILED)
